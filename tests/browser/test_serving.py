"""`nbx serve` keeps to this machine and leaves nothing behind."""

import signal
import socket
import subprocess

import psutil
import pytest

from tests.browser.driving import NBX, STARTUP_MS, is_encrypted, open_dashboard, press, serving


@pytest.fixture
def server():
    with serving() as (process, url):
        yield psutil.Process(process.pid), url


@pytest.mark.parametrize("with_edits", [False, True])
def test_leaving_a_tab_ends_its_kernel(server, page, with_edits):
    process, url = server
    page.on("dialog", lambda dialog: dialog.accept())
    open_dashboard(page, url)
    if with_edits:
        press(page, "Suspect labels", "tab")
        press(page, "Accept")
    (kernel,) = process.children()
    with page.expect_event("close"):
        page.close(run_before_unload=True)
    assert psutil.wait_procs([kernel], timeout=30)[1] == []


def test_ctrl_c_ends_every_kernel(server, page):
    process, url = server
    open_dashboard(page, url)
    kernels = process.children()
    assert kernels
    process.send_signal(signal.SIGINT)
    assert psutil.wait_procs([process, *kernels], timeout=30)[1] == []


def test_it_listens_on_loopback_and_serves_no_files_and_no_other_host(server, page):
    process, url = server
    listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    assert page.request.get(url, headers={"Host": "other.invalid"}).status == 403
    assert not page.request.get(f"{url}voila/files/page.py").ok


def test_the_link_to_a_kernel_is_encrypted(server, page):
    process, url = server
    page.request.get(url, timeout=STARTUP_MS)
    assert is_encrypted(process)


def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        command = [NBX, "serve", "--no-browser", "--port", str(busy.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "Choose another with --port" in result.stderr
