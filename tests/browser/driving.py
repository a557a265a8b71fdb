"""Starting the product and driving it, as a user would."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import expect

from nbx_widgets.demos import DEMOS

NBX = Path(sys.executable).with_name("nbx")
STARTUP_MS = 120_000
PATIENCE = 30  # seconds
WINDOW = {"width": 1366, "height": 768}
CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

# Woken by the change itself. Playwright's own waits poll, and ever more slowly.
_SETTLED = """(patience) => new Promise((resolve, reject) => {
    const check = () => document.querySelector(".nbx [aria-busy=true]") || end(resolve);
    const end = (how) => (watcher.disconnect(), clearTimeout(timer), how());
    const watcher = new MutationObserver(check);
    const timer = setTimeout(end, patience, () => reject(new Error("The kernel is still busy")));
    watcher.observe(document, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
    check();
})"""

# bqplot fits a figure to its box in its own time, and only while it is in view.
_FITTED = """() => [...document.querySelectorAll(".nbx-figure")].every((box) => {
    const width = (part) => box.querySelector(part)?.getBoundingClientRect().width;
    const { top, bottom } = box.getBoundingClientRect();
    const isInView = box.offsetWidth && top < innerHeight && bottom > 0;
    return !isInView || Math.abs(width(".plotarea_background") - width(".nbx-over-bars")) < 2;
})"""

expect.set_options(timeout=PATIENCE * 1000)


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


def expect_ended(*processes):
    assert psutil.wait_procs(processes, timeout=PATIENCE)[1] == []


def open_dashboard(page, url):
    page.goto(url, timeout=STARTUP_MS)
    expect_dashboard(page)


def expect_dashboard(scope):
    expect(scope.locator(".nbx-graph rect.bar").first).to_be_attached(timeout=STARTUP_MS)
    expect(scope.locator(".nbx-sentence")).to_be_visible()


def page_of(scope):
    """A scope is a page, or a part of one."""
    return getattr(scope, "page", scope)


def settled(scope):
    """Wait until the kernel has dealt with every click and key."""
    page_of(scope).evaluate(_SETTLED, PATIENCE * 1000)


def until(condition):
    """For what no event announces. Each try has to be a request, which paces the loop."""
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "It never came true"
    return outcome


def control(scope, name, role="button", **options):
    return scope.get_by_role(role, name=name, **options).first


def press(scope, name, role="button", **options):
    control(scope, name, role, **options).click()
    settled(scope)


def key(scope, *names):
    for name in names:
        page_of(scope).keyboard.press(name)
        settled(scope)


def tab_to(target, most=30, step="Tab"):
    """Move the focus to a control by one key alone."""
    for _ in range(most):
        if target.evaluate("own => own === document.activeElement"):
            return
        key(target, step)
    expect(target, f"It is more than {most} times {step} away").to_be_focused(timeout=1000)


def enter(scope, placeholder, text):
    box = scope.get_by_placeholder(placeholder)
    box.fill(text)
    box.press("Enter")
    settled(scope)


def search(scope, name, text):
    scope.get_by_role("searchbox", name=name).fill(text)
    settled(scope)


def next_frames(page):
    page.evaluate("new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))")


def figures_fitted(scope):
    page_of(scope).wait_for_function(_FITTED)


def segment(scope, row, layer, panel=".nbx-graph"):
    """In view, and where it will stay."""
    scope.locator(f"{panel} .nbx-figure").scroll_into_view_if_needed()
    figures_fitted(scope)
    return scope.locator(f"{panel} g.bargroup").nth(row).locator("rect.bar").nth(layer)


def point_at(bar, caption):
    """Until its tooltip shows. A new figure has none yet, and a hand does not keep still."""

    def is_shown():
        bar.page.mouse.move(0, 0)
        bar.hover()
        next_frames(bar.page)
        return tooltip.is_visible()

    tooltip = bar.page.locator(".nbx-tooltip", has_text=caption)
    until(is_shown)
    return tooltip


def choose(scope, name, option):
    scope.get_by_label(name, exact=True).select_option(label=option)
    settled(scope)


def download(scope, name=None):
    """Press the button of that name or, by Enter, the one that has the focus."""
    with page_of(scope).expect_download() as started:
        press(scope, name) if name else key(scope, "Enter")
    return Path(started.value.path()).read_bytes()


def upload(scope, button, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    scope.locator(".nbx-file", has_text=button).locator("input").set_input_files(file)


def open_data(scope):
    """The Data drawer, from any state, ready to give up whatever is unsaved."""
    if (close := scope.locator(".nbx-drawer [data-escape]")).count():
        close.click()
        settled(scope)
    scope.locator(".nbx-open-data").click()
    expect(scope.locator(".nbx-drawer .nbx-summary")).to_be_visible()
    if control(scope, "Discard", "switch", checked=False).count():
        press(scope, "Discard", "switch")


def open_demo(scope, name):
    """It forgets every choice, as a new tab would, at a tenth of the cost."""
    open_data(scope)
    press(scope.locator(".nbx-drawer"), DEMOS[name].title)
    expect_dashboard(scope)


def expect_data(scope, summary):
    open_data(scope)
    expect(scope.locator(".nbx-drawer .nbx-summary")).to_contain_text(summary)
    press(scope.locator(".nbx-drawer"), "Close")


def expect_row(scope, row):
    expect(scope.locator(".nbx-subject h2")).to_have_text(re.compile(rf"[Rr]ow {row}\b"))


def place(scope):
    """Of the row on screen, in the list that the arrows step through."""
    return int(scope.locator(".nbx-place").inner_text().split()[0].replace(",", ""))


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
