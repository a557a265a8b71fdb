import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import CHROMIUM_FLAGS, open_dashboard, serving


def find_chromium():
    """One on the PATH or, as None, Playwright's own, which is fetched on first use."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if path := next(filter(None, map(shutil.which, names)), None):
        return path
    if subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("Browser tests need Chromium. Install it, so that it is on the PATH.")
    return None


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    yield context.new_page()
    for tab in context.pages:
        tab.goto("about:blank")  # a page that is merely killed cannot release its kernel
    context.close()


@pytest.fixture(scope="module")
def proteins_url():
    with serving() as (_, url):
        yield url


@pytest.fixture
def proteins(page, proteins_url):
    """The demo, in a tab that must raise no script error and ask no other host."""
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    page.on(
        "request", lambda r: r.url.startswith((proteins_url, "blob:")) or problems.append(r.url)
    )
    page.on("dialog", lambda dialog: dialog.accept())
    open_dashboard(page, proteins_url)
    yield page
    assert problems == []
