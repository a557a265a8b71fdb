"""`nbx serve` keeps to this machine."""

import socket
import subprocess

import pytest

from tests.browser.driving import (
    NBX,
)

pytestmark = pytest.mark.xdist_group("servers")


def test_it_listens_on_loopback_and_serves_no_files_and_no_other_host(server, page):
    process, url, _ = server
    listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]
    assert page.request.get(url, headers={"Host": "other.invalid"}).status == 403
    assert not page.request.get(f"{url}voila/files/page.py").ok


def test_a_busy_port_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        command = [NBX, "serve", "--no-browser", "--port", str(busy.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "Choose another with --port" in result.stderr
