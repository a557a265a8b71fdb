"""A server, a kernel and a page each take seconds to start, so tests share them.

Those that share one are in one `xdist_group`, which `--dist loadgroup` keeps on one worker.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
from playwright.sync_api import Page, sync_playwright

from tests.browser import samples
from tests.browser.driving import (
    CHROMIUM_FLAGS,
    WINDOW,
    choose,
    open_dashboard,
    open_data,
    open_demo,
    press,
    serving,
    upload,
)

# The hidden address bar of each window is a web page, which takes over a second to draw. The
# flag replaces Playwright's own, so the features after those are from its list.
UNUSED_FEATURES = """WebUIOmniboxPopup WebUIOmniboxAimPopup InitialWebUI WebUIReloadButton
    SpareRendererForSitePerProcess AvoidUnnecessaryBeforeUnloadCheckSync HttpsUpgrades MediaRouter
    DestroyProfileOnBrowserClose PaintHolding OptimizationHints NetworkTimeServiceQuerying
    AimEnabled PreconnectToSearch LensOverlay"""
THRIFT = ["--disable-gpu", f"--disable-features={','.join(UNUSED_FEATURES.split())}"]

_uploads = count()


class Server(NamedTuple):
    process: psutil.Process
    url: str
    errors: Path

    @property
    def root(self):
        """The address without the token."""
        return self.url.partition("?")[0]


class Tab(NamedTuple):
    page: Page
    kernel: psutil.Process
    problems: list


def find_chromium():
    """One on the PATH or, as None, Playwright's own, which is fetched on first use."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    if subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Browser tests need Chromium. Install it, so that it is on the PATH.")
    return None


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        flags = [*CHROMIUM_FLAGS, *THRIFT]
        yield playwright.chromium.launch(executable_path=find_chromium(), args=flags)


@pytest.fixture(scope="session")
def new_page(browser):
    @contextmanager
    def new_page(**options):
        with browser.new_context(**{"viewport": WINDOW, **options}) as context:
            yield context.new_page()
            for tab in context.pages:
                tab.goto("about:blank")  # a page that is merely killed cannot release its kernel

    return new_page


@pytest.fixture
def page(new_page):
    with new_page() as page:
        yield page


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    errors = tmp_path_factory.mktemp("server") / "errors"
    with errors.open("w") as log, serving(stderr=log) as (process, url):
        yield Server(psutil.Process(process.pid), url, errors)


@pytest.fixture(scope="session")
def tab(new_page, server):
    with new_page() as page:
        problems, own = [], (server.root, "blob:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "<rect>" in line.text and problems.append(line.text))
        page.on("request", lambda r: r.url.startswith(own) or problems.append(r.url))
        page.on("dialog", lambda dialog: dialog.accept())
        others = set(server.process.children())
        open_dashboard(page, server.url)
        (kernel,) = set(server.process.children()) - others
        yield Tab(page, kernel, problems)


@pytest.fixture
def screen(tab):
    """The shared page, as it was left. It must raise no script error and ask no other host."""
    tab.page.set_viewport_size(WINDOW)
    yield tab.page
    problems, tab.problems[:] = list(tab.problems), []
    assert problems == []


@pytest.fixture
def proteins(screen):
    open_demo(screen, "proteins")
    return screen


@pytest.fixture
def mail(screen):
    """Each upload ends differently, as the very same file would keep the last test's edits."""
    content = samples.mail().to_csv() + "\n" * next(_uploads)
    open_data(screen)
    upload(screen, "Open your own file", "mail.csv", content.encode())
    choose(screen, "Kind of id", "Name of the row")
    press(screen, "Explain this data")
    if screen.get_by_role("alert").count():  # the last test's work was carried over
        press(screen, "Undo")
    return screen
