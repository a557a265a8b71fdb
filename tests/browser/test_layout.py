"""What is in view, and that it fits a window of any width."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.browser.driving import figures_fitted, next_frames, open_demo, press, settled

pytestmark = pytest.mark.xdist_group("screen")

WIDTHS = (1366, 900, 390)
BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
CONTROLS = """() => [...document.querySelectorAll(".nbx :is(button, input, select, textarea, a)")]
    .filter((own) => !own.closest("[role=tab], .nbx-words, .nbx-names, .nbx-feature, tbody"))
    .filter((own) => own.checkVisibility() && own.getBoundingClientRect().top < innerHeight)
    .map((own) => own.ariaLabel ?? own.textContent)"""
# What scrolls sideways, and what reaches past the window other than in a box made for scrolling.
OVERFLOWING = """() => {
    const frames = [document.documentElement, ...document.querySelectorAll(".nbx, .nbx-card")];
    const parts = document.querySelectorAll(".nbx :is(button, input, select, table, h2, svg)");
    const isOut = ({ left, right, width }) => width && (left < -1 || right > innerWidth + 1);
    return [
        ...frames.filter((own) => own.scrollWidth > own.clientWidth + 1),
        ...[...parts].filter((own) => !own.closest(".nbx-scrolls, .nbx-unseen, .nbx-tab-list"))
            .filter((own) => isOut(own.getBoundingClientRect())),
    ].map((own) => `${own.tagName}.${own.classList} ${own.innerText?.slice(0, 30)}`);
}"""


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 768})
    next_frames(page)  # for whatever listens to the window
    figures_fitted(page)


def overflowing(page, widths=WIDTHS):
    found = {}
    for width in widths:
        resize(page, width)
        found[width] = page.evaluate(OVERFLOWING)
    return {width: parts for width, parts in found.items() if parts}


def expect_ticks_whole_and_apart(figure, least):
    ticks = figure.locator(".nbx-grid-line span:visible")
    expect(ticks.nth(least - 1)).to_be_visible()
    boxes, frame = ticks.evaluate_all(BOXES), figure.bounding_box()
    assert all(left["right"] < right["left"] for left, right in pairwise(boxes))
    assert frame["x"] <= boxes[0]["left"]
    assert boxes[-1]["right"] <= frame["x"] + frame["width"]
    return ticks.all_inner_texts()


def test_the_first_view_holds_the_whole_answer_and_few_controls(proteins):
    page = proteins
    expect(page.locator(".nbx-title")).to_be_in_viewport(ratio=1)
    for part in ("cells", "own-label", "verdict", "graph", "selector"):
        expect(page.locator(f".nbx-{part}")).to_be_in_viewport(ratio=1)
    for at in range(3):
        expect(page.locator(".nbx-lower .nbx-row").nth(at)).to_be_in_viewport(ratio=1)
    controls = page.evaluate(CONTROLS)
    assert "Next row" in controls
    assert len(controls) <= 20, controls


def test_no_page_overflows(proteins):
    page, found = proteins, {"Explain": overflowing(proteins)}
    for name, role in [
        ("Model", "tab"),
        ("Matrix", "tab"),
        ("mistakes", "button"),
        ("Review", "tab"),
        ("Accept", "button"),
        ("Predict", "tab"),
        ("without a label", "button"),
        ("Data:", "button"),
    ]:
        press(page, name, role)
        found[name] = overflowing(page)
    assert {name: parts for name, parts in found.items() if parts} == {}


def test_no_tab_of_a_long_text_overflows(screen):
    open_demo(screen, "reviews")
    found = {}
    for tab in screen.locator(".nbx-strip").get_by_role("tab").all():
        tab.click()
        settled(screen)
        found[tab.inner_text()] = overflowing(screen)
    assert len(found) == 4
    assert {name: parts for name, parts in found.items() if parts} == {}


def test_the_axis_has_its_zero_at_every_width(proteins):
    for form in ("All labels", "For and against"):
        press(proteins, form, "tab")
        for width in WIDTHS:
            resize(proteins, width)
            figure = proteins.locator(".nbx-graph .nbx-figure")
            assert "0" in expect_ticks_whole_and_apart(figure, least=2), (form, width)


def test_long_axis_numbers_stay_whole_and_apart_in_a_narrow_window(screen):
    open_demo(screen, "housing")
    press(screen, "Twenty rows", "tab")
    expect(screen.locator(".nbx-lower rect.bar").first).to_be_attached()
    for width, least in [(700, 3), (390, 2)]:
        assert overflowing(screen, [width]) == {}
        expect_ticks_whole_and_apart(screen.locator(".nbx-graph .nbx-figure"), least)
        assert "0" in expect_ticks_whole_and_apart(screen.locator(".nbx-lower .nbx-figure"), least)
