"""Starting the product and driving it, as a user would."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

NBX = Path(sys.executable).with_name("nbx")
STARTUP_MS = 120_000
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=30_000)


@contextmanager
def running(command, **options):
    process = subprocess.Popen(command, text=True, start_new_session=True, **options)
    with process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serving(*arguments, nbx=NBX, **options):
    """The real `nbx serve`: its process and its address."""
    with announced([nbx, "serve", "--no-browser", *arguments], **options) as server:
        yield server


@contextmanager
def announced(command, **options):
    """A server that prints its address first: its process and that address."""
    with running(command, stdout=subprocess.PIPE, **options) as process:
        line = process.stdout.readline()
        address = re.search(r"http://\S+", line)
        assert address, f"nbx serve printed {line!r}"
        yield process, address[0]


def is_encrypted(server):
    (kernel,) = server.children()
    arguments = kernel.cmdline()
    connection_file = Path(arguments[arguments.index("-f") + 1])
    return "curve_secretkey" in json.loads(connection_file.read_text())


def open_dashboard(page, url):
    page.goto(url, timeout=STARTUP_MS)
    expect(page.locator(".nbx-graph rect.bar").first).to_be_attached(timeout=STARTUP_MS)
    expect(page.locator(".nbx-sentence")).to_be_visible()


def settled(page):
    """Wait until the kernel has dealt with every click and key."""
    expect(page.locator(".nbx [aria-busy=true]")).to_have_count(0)


def press(scope, name, role="button", **options):
    scope.get_by_role(role, name=name, **options).first.click()
    settled(getattr(scope, "page", scope))


def key(page, *names):
    for name in names:
        page.keyboard.press(name)
        settled(page)


def enter(page, placeholder, text):
    box = page.get_by_placeholder(placeholder)
    box.fill(text)
    box.press("Enter")
    settled(page)


def segment(page, row, layer, panel=".nbx-graph"):
    return page.locator(f"{panel} g.bargroup").nth(row).locator("rect.bar").nth(layer)


def choose(page, name, option):
    page.get_by_label(name, exact=True).select_option(label=option)
    settled(page)


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return Path(started.value.path()).read_bytes()


def upload(page, control, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator(".nbx-file", has_text=control).locator("input").set_input_files(file)


@contextmanager
def jupyter(folder, *arguments, python=sys.executable):
    """A stock Jupyter server on a folder, with none of this user's settings: its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [python, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [f"--port={port}", "--IdentityProvider.token=", "--LabApp.news_url=None", *arguments]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--LabApp.extension_manager=readonly"]
    own = {f"JUPYTER_{kind}_DIR": str(folder / ".jupyter") for kind in ("CONFIG", "DATA")}
    path = os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    environment = {**os.environ, **own, "PATH": path}
    with running(command, cwd=folder, env=environment, stderr=subprocess.PIPE) as process:
        assert any("is running at" in line for line in process.stderr), "Jupyter did not start"
        threading.Thread(target=process.stderr.read, daemon=True).start()  # or the pipe fills up
        while not _is_listening(port):  # it announces itself just before it listens
            assert process.poll() is None, "Jupyter stopped"
        yield f"http://127.0.0.1:{port}/"


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
