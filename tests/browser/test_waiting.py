"""Slow work and quick clicks."""

import signal
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.browser.driving import control, next_frames, open_demo, place, press, segment, settled
from tests.browser.samples import FIRST_PLACE

pytestmark = pytest.mark.xdist_group("screen")

PROGRESS = """() => [...document.querySelectorAll(".nbx [data-surface]")]
    .map((surface) => getComputedStyle(surface, "::after"))
    .filter((note) => note.content !== "none" && note.visibility === "visible")
    .map((note) => note.content).join()"""


@contextmanager
def stalled(kernel):
    """The kernel takes for as long as the block lasts."""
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


def test_slow_work_shows_progress_until_it_is_done(proteins, tab):
    page = proteins
    for name, role, note in [("Model", "tab", "Scoring"), ("mistakes", "button", "Working")]:
        with stalled(tab.kernel):
            control(page, name, role).click()
            assert note in page.wait_for_function(PROGRESS).json_value()
        page.wait_for_function(f"() => !({PROGRESS})()")

    press(page, "Explain", "tab")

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


def test_a_burst_of_clicks_ends_as_the_same_clicks_do_one_by_one(proteins, tab):
    page = proteins
    for _ in range(12):
        press(page, "Next row")
    next_frames(page)
    one_by_one = shown(page)
    open_demo(page, "proteins")
    with stalled(tab.kernel):
        control(page, "Next row").click(click_count=12)
    settled(page)
    assert place(page) == FIRST_PLACE + 12
    next_frames(page)
    assert shown(page) == one_by_one


def test_a_burst_of_clicks_within_one_frame_ends_on_the_last(mail):
    control(mail, "Next row").evaluate("button => { for (let i = 0; i < 25; i++) button.click() }")
    settled(mail)
    assert place(mail) == 26


def test_a_burst_of_keys_ends_on_the_whole_text(proteins, tab):
    box = proteins.get_by_label("Find a feature")
    with stalled(tab.kernel):
        box.press_sequentially("potassium")
    settled(proteins)
    expect(box).to_have_value("potassium")
    found = proteins.locator(".nbx-feature").all_inner_texts()
    assert found
    assert all("potassium" in feature for feature in found)
