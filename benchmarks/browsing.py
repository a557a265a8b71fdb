"""One server, set up as `nbx serve` sets it up, and tabs on it in Chromium."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from nbx_widgets.app.server import NOTEBOOK, serve
from tests.browser.driving import CHROMIUM_FLAGS, running

_ROOT = Path(__file__).parent.parent
_STOPWATCH = Path(__file__).with_name("stopwatch.js")


@dataclass(frozen=True)
class Site:
    browser: Browser
    server: psutil.Process
    url: str

    @contextmanager
    def tab(self, name: str) -> Iterator[Page]:
        """One of the pages of pages.py, once it is drawn, in a browser profile of its own."""
        with self.browser.new_context(viewport={"width": 1366, "height": 768}) as context:
            context.set_default_timeout(120_000)
            context.add_init_script(path=_STOPWATCH)
            page = context.new_page()
            page.goto(f"{self.url}&page={name}")
            page.evaluate("firstPaint")
            yield page
            page.goto("about:blank")  # a page that is merely killed cannot release its kernel

    def kernels_left(self) -> int:
        """After they have had time to shut down."""
        return len(psutil.wait_procs(self.server.children(), timeout=30)[1])


@contextmanager
def site() -> Iterator[Site]:
    command = [sys.executable, "-m", __name__]
    options = {"stdout": subprocess.PIPE, "env": {**os.environ, "PYTHONPATH": str(_ROOT)}}
    with running(command, **options) as server, sync_playwright() as playwright:
        url = re.search(r"http://\S+", server.stdout.readline())[0]
        chromium = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
        )
        yield Site(chromium, psutil.Process(server.pid), url)


if __name__ == "__main__":
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells[0].source = "from benchmarks.pages import page\npage()"
    with TemporaryDirectory() as folder:
        path = Path(folder, "pages.ipynb")
        nbformat.write(notebook, path)
        serve({}, port=0, open_browser=False, notebook=path)
