"""Take the README's picture of the real dashboard.

Run: uv run python -m docs.screenshot
"""

import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import CHROMIUM_FLAGS, open_dashboard, serving, settled

with serving("--no-autosave") as (_, url), sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
    )
    page = browser.new_page(viewport={"width": 1366, "height": 768}, device_scale_factor=1.5)
    open_dashboard(page, url)
    expect(page.locator(".nbx-row").first).to_be_visible()
    settled(page)
    page.screenshot(path=Path(__file__).with_name("dashboard.png"))
    page.goto("about:blank")
