"""Slow work, quick clicks and many tabs."""

import signal
from contextlib import contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import open_dashboard, press, segment, serving, settled

TABS = 3  # benchmarks/serving.py opens ten
PROGRESS = """() => [...document.querySelectorAll(".nbx [data-surface]")]
    .map((surface) => getComputedStyle(surface, "::after"))
    .filter((note) => note.content !== "none" && note.visibility === "visible")
    .map((note) => note.content).join()"""


@pytest.fixture
def server():
    with serving() as (process, url):
        yield psutil.Process(process.pid), url


@contextmanager
def stalled(server):
    """The kernel takes for as long as the block lasts."""
    (kernel,) = server.children()
    kernel.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        kernel.send_signal(signal.SIGCONT)


def shown(page):
    """The text of the screen and the lengths of its bars."""
    widths = page.locator(".nbx-graph rect.bar").evaluate_all(
        "bars => bars.map((bar) => Math.round(bar.getAttribute('width')))"
    )
    return page.locator(".nbx-verdict, .nbx-names, .nbx-marks").all_text_contents(), widths


def next_frames(page):
    page.evaluate("new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r)))")


def test_slow_work_shows_progress_until_it_is_done(server, page):
    process, url = server
    open_dashboard(page, url)
    with stalled(process):
        page.get_by_role("button", name="Next ›").click()
        assert "Working" in page.wait_for_function(PROGRESS).json_value()
    page.wait_for_function(f"() => !({PROGRESS})()")

    # A click on a bar goes through bqplot, so the kernel has to say that it is busy.
    page.locator(".nbx-graph .nbx-marks").evaluate("""(marks) => {
        const note = (changes) => changes.some((c) => c.oldValue === "true") && (wasBusy = true);
        window.wasBusy = false;
        const watched = { attributeFilter: ["aria-busy"], attributeOldValue: true };
        new MutationObserver(note).observe(marks, watched);
    }""")
    segment(page, 0, 0).click()
    page.wait_for_function("wasBusy")
    settled(page)


def test_a_burst_of_clicks_ends_as_the_same_clicks_do_one_by_one(server, page):
    process, url = server
    open_dashboard(page, url)
    for _ in range(12):
        press(page, "Next ›")
    place = page.locator(".nbx-place").inner_text()
    next_frames(page)
    one_by_one = shown(page)
    for _ in range(12):
        press(page, "‹ Previous")
    with stalled(process):
        page.get_by_role("button", name="Next ›").click(click_count=12)
    settled(page)
    expect(page.locator(".nbx-place")).to_have_text(place)
    next_frames(page)
    assert shown(page) == one_by_one


def test_a_burst_of_keys_ends_on_the_whole_text(server, page):
    process, url = server
    open_dashboard(page, url)
    box = page.get_by_placeholder("Search all features")
    with stalled(process):
        box.press_sequentially("potassium")
    settled(page)
    expect(box).to_have_value("potassium")
    found = page.locator(".nbx-feature").all_inner_texts()
    assert found
    assert all("potassium" in feature for feature in found)


def test_tabs_keep_their_own_state_and_closing_one_ends_only_its_kernel(server, page):
    process, url = server
    tabs, kernels = [page, *(page.context.new_page() for _ in range(TABS - 1))], []
    for tab in tabs:
        open_dashboard(tab, url)
        kernels += set(process.children()) - set(kernels)
    assert len(kernels) == TABS

    def place(tab):
        return int(tab.locator(".nbx-place").inner_text().split()[0].replace(",", ""))

    start = place(page)
    for first in range(TABS):
        for tab in tabs[first:]:
            press(tab, "Next ›")
    assert [place(tab) - start for tab in tabs] == list(range(1, TABS + 1))

    while tabs:
        with tabs[-1].expect_event("close"):
            tabs.pop().close(run_before_unload=True)
        assert psutil.wait_procs([kernels.pop()], timeout=30)[1] == []
        for tab in tabs:
            before = place(tab)
            press(tab, "Next ›")
            assert place(tab) == before + 1
