"""Take the README's picture of the real dashboard.

Run: uv run python -m docs.screenshot
"""

import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import CHROMIUM_FLAGS, open_dashboard, press, serving, settled

with serving() as (_, url), sync_playwright() as playwright:
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS
    )
    page = browser.new_page(viewport={"width": 1366, "height": 1200}, device_scale_factor=1.5)
    open_dashboard(page, url)
    press(page, "Training rows", "tab")
    expect(page.locator(".nbx-row-card").first).to_be_visible()
    settled(page)
    page.mouse.move(0, 0)
    bottom = page.locator(".nbx-row-card").nth(1).bounding_box()["y"]
    clip = {"x": 0, "y": 0, "width": 1366, "height": bottom}
    page.screenshot(path=Path(__file__).with_name("dashboard.png"), clip=clip)
    page.goto("about:blank")
