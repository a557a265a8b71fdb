"""Edits outlive a reload, a kernel and a server; and a team is served behind a token."""

import re
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.driving import (
    control,
    expect_dashboard,
    expect_ended,
    key,
    open_dashboard,
    open_data,
    press,
    serving,
    upload,
)

RESUME = "Go on from there"
_OPENS = """(url) => new Promise((resolve) => {
    const socket = new WebSocket(url);
    socket.onopen = () => (resolve(true), socket.close());
    socket.onclose = () => resolve(false);
})"""


@pytest.fixture
def small(write):
    """What a server starts on: the quickest to open."""
    return write("text,label\nwin cash,spam\nwin now,spam\nteam lunch,ham\nlunch now,ham\n")


def decide(page, decision):
    """The edits, once this one is saved."""
    press(page, "Review", "tab")
    count = page.locator(".nbx-edit").count()
    key(page, decision)
    expect(page.locator(".nbx-edit")).to_have_count(count + 1)
    expect(page.locator(".nbx-saved")).to_have_text("Saved")
    return page.locator(".nbx-edit").all_text_contents()


def expect_back(page, edits):
    expect_dashboard(page)
    press(page, RESUME)
    expect(page.locator(".nbx-edit")).to_have_text(edits)


def test_edits_to_an_upload_outlive_a_reload_the_kernel_and_the_server(page, autosave, small):
    arguments, lost = (small, "--label", "label", "--text", "text"), page.locator(".nbx-lost")
    with serving(*arguments) as (process, url):
        open_dashboard(page, url)
        open_data(page)
        upload(page, "Open your own file", "mail.csv", samples.mail().to_csv().encode())
        press(page, "Explain this data")
        edits = decide(page, "r")
        (first,) = psutil.Process(process.pid).children()
        page.reload()
        expect_back(page, edits)

        edits = decide(page, "k")
        expect_ended(first)
        (kernel,) = psutil.Process(process.pid).children()
        kernel.kill()
        expect(lost).to_contain_text("stopped. To go on, reload the page. Your work is saved.")
        with page.expect_navigation():
            control(lost, "Reload").click()
        expect_back(page, edits)
        edits = decide(page, "r")
    expect(lost).to_contain_text("reload the page")
    with serving(*arguments) as (_, url):
        open_dashboard(page, url)
        expect_back(page, edits)
    assert len(edits) == 3


def test_a_team_needs_the_token_has_limited_tabs_and_no_shared_work(new_page, autosave, small):
    arguments = small, "--label", "label", "--text", "text", "--host", "127.0.0.1"
    with (
        serving(*arguments, "--max-tabs", "2") as (process, link),
        new_page() as ann,
        new_page() as bob,
    ):
        url, server = f"http://{urlsplit(link).netloc}/", psutil.Process(process.pid)
        with ann.expect_websocket() as opened:
            open_dashboard(ann, link)
        edits, websocket = decide(ann, "k"), opened.value.url.split("?")[0]

        kernel = re.search(r"api/kernels/([^/]+)", websocket)
        for address in (f"{url}?token=wrong", url):
            assert bob.goto(address).status == 403
            expect(bob.get_by_text("opens only from its whole link")).to_be_visible()
        assert bob.request.get(url + kernel[0]).status == 403
        assert bob.request.post(f"{url}voila/api/shutdown/{kernel[1]}").status == 403
        assert (bob.evaluate(_OPENS, websocket), ann.evaluate(_OPENS, websocket)) == (False, True)
        (anns_kernel,) = server.children()

        open_dashboard(bob, link)
        open_data(bob)
        expect(control(bob, RESUME)).to_have_count(0)
        full = bob.request.get(url)
        assert (full.status, "as many tabs as it allows" in full.text()) == (503, True)

        ann.reload()  # which needs no room for a third tab
        expect_back(ann, edits)
        expect_ended(anns_kernel)
