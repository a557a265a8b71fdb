"""Both network demos under the real `nbx serve`, against a calculation of their own."""

import math
import re
from contextlib import contextmanager
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, download, open_dashboard, press, segment, serving, settled
from tests.demos import by_hand
from tests.report.reading import Page

BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


@contextmanager
def watched(page, demo):
    """The demo, in a tab that must raise no script error and ask no other host."""
    problems = []
    page.on("pageerror", lambda error: problems.append(error))
    with serving("--demo", demo) as (_, url):
        page.on("request", lambda r: r.url.startswith((url, "blob:")) or problems.append(r.url))
        open_dashboard(page, url)
        yield
        assert problems == []
        page.goto("about:blank")


@pytest.fixture
def diabetes(page):
    with watched(page, "diabetes"):
        yield page


@pytest.fixture
def housing(page):
    with watched(page, "housing"):
        yield page


def chance(value):
    return f"{value:.1%}"


def points(value):
    return f"{100 * value:+.1f} pts".replace("-", "−")


def dollars(value, sign=""):
    return f"{value:{sign},.0f}".replace("-", "−")


def largest_first(parts):
    return parts.sort_values(key=abs, ascending=False)


def type_into(page, name, text):
    box = page.get_by_label(name, exact=True)
    box.fill(text)
    box.press("Enter")
    settled(page)


def expect_waterfall(page, amounts):
    expect(page.locator(".nbx-graph .nbx-names .nbx-number")).to_have_text(amounts)


def expect_in_report(page, *texts):
    """Each list of texts stands in the downloaded page, in its order."""
    press(page, "Export")
    runs = [text.strip() for _, text in Page(download(page, "Report").decode()).runs]
    for wanted in texts:
        remaining = iter(runs)
        assert [text for text in wanted if text not in remaining] == []


def test_diabetes(diabetes):
    page, hand = diabetes, by_hand.diabetes()
    sentence, standing = page.locator(".nbx-sentence"), page.locator(".nbx-standing")
    chances = hand.predict(hand.inputs(hand.X.loc[hand.tests]))
    right = ((chances > 0.5) == hand.y[hand.tests]).mean()
    expect(page.locator(".nbx-summary")).to_contain_text(f"{right:.0%} right on 154 test rows")
    for part in (".nbx-graph", ".nbx-selector"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    baseline, parts, output = hand.explain(hand.tests[0])
    parts = largest_first(parts)
    amounts = [chance(baseline), *map(points, parts), chance(output)]
    expect(sentence).to_contain_text(f"Diabetes, {chance(output)}")
    expect_waterfall(page, amounts)
    expect(page.locator(".nbx-graph")).to_contain_text(re.compile(r"error: (0|\S+e−1\d)"))
    # The three largest raise the chance, so they share a layer. Each starts where the last ends.
    first, second, third = (segment(page, row, 1).bounding_box() for row in (1, 2, 3))
    assert second["width"] / first["width"] == pytest.approx(parts.iloc[1] / parts.iloc[0], 0.02)
    assert third["x"] == pytest.approx(second["x"] + second["width"], abs=2)

    names = ["No diabetes", "Diabetes"]
    twenty = [
        (str(row), chance(p), names[hand.y[row]])
        for row, p in zip(hand.tests[:20], chances, strict=False)
    ]
    expect(page.locator(".nbx-stacks .nbx-label-row")).to_have_text(list(map("".join, twenty)))
    expect_in_report(page, amounts, [f"{p} / {label}" for _, p, label in twenty])
    press(page, "Close")

    # With a threshold, the contributions to the logit are scaled by another slope.
    type_into(page, "Threshold", "50%")
    z, z_root = (math.log(p / (1 - p)) for p in (output, baseline))
    slope = (output - 0.5) / z
    scaled = parts * (z - z_root) / (output - baseline) * slope
    expect_waterfall(page, ["50.0%", points(z_root * slope), *map(points, scaled), chance(output)])
    type_into(page, "Threshold", "")

    type_into(page, "glucose", "90")
    _, changed, after = hand.explain(hand.tests[0], glucose=90)
    expect(page.locator(".nbx-outcome")).to_contain_text(f"Diabetes{chance(output)}{chance(after)}")
    expect_waterfall(page, [chance(baseline), *map(points, largest_first(changed)), chance(after)])
    press(page, "Reset")

    press(page, "Floor", "radio")
    expect(page.locator(".nbx-question")).to_contain_text("least favourable input")
    type_into(page, "Find a row by its id", "236")  # a neuron is all but off
    expect(page.locator(".nbx-graph .nbx-caution")).to_contain_text("mostly cancel")
    press(page, "Integrated gradients", "radio")
    expect(page.locator(".nbx-graph .nbx-caution")).to_have_count(0)
    expect(sentence).to_contain_text(chance(hand.explain(236)[2]))

    press(page, "glucose = ")
    below = (hand.training["glucose"] < hand.X.loc[236, "glucose"]).sum()
    expect(page.locator(".nbx-spread")).to_contain_text(f"higher than in {below} of the 614")
    press(page, "Nearest rows", "tab")
    inputs = hand.inputs(hand.training)
    distances = ((inputs - hand.inputs(hand.X.loc[[236]]).iloc[0]) ** 2).sum(axis=1)
    press(page.locator(".nbx-nearest"), "Explain")
    nearest = distances.drop(236, errors="ignore").idxmin()
    expect(standing).to_contain_text(f"Row {nearest}, a training row")


def test_housing(housing):
    page, hand = housing, by_hand.housing()
    predicted = hand.predict(hand.inputs(hand.X.loc[hand.tests]))
    error = (predicted - hand.y[hand.tests]).abs().mean()
    expect(page.locator(".nbx-summary")).to_contain_text(f"off by {dollars(error)} on average")

    def amounts(row, shown=8, **changes):
        baseline, parts, output = hand.explain(row, **changes)
        parts = largest_first(parts).tolist()
        steps = [dollars(part, "+") for part in [*parts[:shown], sum(parts[shown:])]]
        return [dollars(baseline), *steps, dollars(output)]

    expect_waterfall(page, amounts(hand.tests[0]))

    # The last group's segment comes after a clear pad, seven negative parts and six positive.
    sale = ["Mo_Sold", "Year_Sold", "Sale_Type", "Sale_Condition"]
    place = int(predicted[:20].argmax())
    row = hand.tests[place]
    terms = segment(page, place, 1 + 7 + 6, ".nbx-stacks")
    terms.hover(force=True)
    caption = f"Terms of sale: {dollars(hand.explain(row)[1][sale].sum(), '+')}"
    expect(page.locator(".nbx-tooltip", has_text=caption)).to_be_visible()
    terms.click(force=True)
    expect(page.locator(".nbx-standing")).to_contain_text(
        f"Row {row}, a test row. The actual value is {dollars(hand.y[row])}"
    )
    expect_waterfall(page, amounts(row))

    # By keyboard: a ninth feature, then the next row of the figure, which keeps the focus.
    page.get_by_placeholder("Search all features").focus()
    for key in ["ArrowDown"] * 9 + ["Space"]:
        page.keyboard.press(key)
    expect_waterfall(page, amounts(row, shown=9))
    press(page, "Back to the largest")
    lines = page.locator(".nbx-stacks .nbx-label-row")
    lines.first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    row = hand.tests[1]
    expect_waterfall(page, amounts(row))
    expect(lines.nth(1)).to_be_focused()

    twenty = zip(predicted[:20], hand.y[hand.tests], strict=False)
    expect_in_report(page, amounts(row), [f"{dollars(p)} / {dollars(y)}" for p, y in twenty])
    press(page, "Close")

    press(page, "+ 66 more")
    choose(page, "Neighborhood", "Stone_Brook")
    expect_waterfall(page, amounts(row, Neighborhood="Stone_Brook"))


def test_axis_numbers_stay_whole_and_apart_in_a_narrow_window(page):
    page.set_viewport_size({"width": 700, "height": 900})
    with watched(page, "housing"):
        for panel in (".nbx-graph", ".nbx-stacks"):
            figure = page.locator(f"{panel} .nbx-figure")
            ticks = figure.locator(".nbx-grid-line span:visible")
            expect(ticks.nth(2)).to_be_visible()
            boxes, frame = ticks.evaluate_all(BOXES), figure.bounding_box()
            assert all(left["right"] < right["left"] for left, right in pairwise(boxes))
            assert frame["x"] <= boxes[0]["left"]
            assert boxes[-1]["right"] <= frame["x"] + frame["width"]
