"""`nbx serve` keeps to this machine."""

import os
import socket
import stat
import subprocess
from pathlib import Path
from urllib.request import url2pathname

import psutil
import pytest

from tests.browser.driving import NBX, expect_dashboard, is_encrypted, running

pytestmark = pytest.mark.xdist_group("servers")


def test_it_listens_on_loopback_and_serves_no_files_and_no_other_host(server, page):
    process, url, _ = server
    listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    assert page.request.get(url, headers={"Host": "other.invalid"}).status == 403
    assert not page.request.get(url.replace("?", "voila/files/page.py?")).ok


def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        command = [NBX, "serve", "--no-browser", "--port", str(busy.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "Choose another with --port" in result.stderr


def test_without_the_token_there_is_no_kernel_and_no_row(server, page):
    kernels = set(server.process.children())
    answer = page.request.get(server.root)
    assert (answer.status, "b0697" in answer.text()) == (403, False)
    assert set(server.process.children()) <= kernels


def test_it_opens_the_browser_through_a_file_that_only_the_owner_can_read(page):
    environment = {**os.environ, "BROWSER": "echo %s", "JUPYTER_TOKEN": "s3cret"}
    with running([NBX, "serve"], stdout=subprocess.PIPE, env=environment) as process:
        announcement, opened = process.stdout.readline(), process.stdout.readline().strip()
        assert "/?token=s3cret " in announcement
        assert opened.startswith("file://")
        assert "s3cret" not in opened
        path = Path(url2pathname(opened.removeprefix("file://")))
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        page.goto(opened, wait_until="commit")
        expect_dashboard(page)
        assert is_encrypted(psutil.Process(process.pid))
    assert not path.exists()
