"""Both network demos, against a calculation of their own."""

import math
import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    choose,
    download,
    expect_row,
    key,
    open_demo,
    point_at,
    press,
    segment,
    settled,
)
from tests.demos import by_hand
from tests.views.report.reading import Page

pytestmark = pytest.mark.xdist_group("screen")

FOCUS = 6  # features that the waterfall opens with
LAYER_IS_DRAWN = """(ratio) => {
    const [, first, second] = [...document.querySelectorAll(".nbx-graph g.bargroup")]
        .map((bar) => bar.querySelectorAll("rect.bar")[1]?.getBoundingClientRect().width);
    return Math.abs(second / first / ratio - 1) < 0.02;
}"""


def chance(value):
    return f"{value:.1%}"


def points(value):
    return f"{100 * value:+.1f} pts".replace("-", "−")


def dollars(value, sign=""):
    return f"{value:{sign},.0f}".replace("-", "−")


def largest_first(parts):
    return parts.sort_values(key=abs, ascending=False)


def steps(parts, shown=FOCUS):
    """The largest parts, and then the rest as one."""
    parts = largest_first(parts).tolist()
    return [*parts[:shown], sum(parts[shown:])]


def type_into(page, name, text):
    box = page.get_by_label(name, exact=True)
    box.fill(text)
    box.press("Enter")
    settled(page)


def expect_waterfall(page, amounts):
    expect(page.locator(".nbx-graph .nbx-names .nbx-number")).to_have_text(amounts)


def expect_parts(page, parts, spell=points):
    """Whichever features are drawn, each has its own part, and the rest their sum."""
    lines = page.locator(".nbx-graph .nbx-line")
    names = [text.split(" = ")[0] for text in lines.locator(".nbx-wrapped").all_inner_texts()[1:-2]]
    assert len(names) >= FOCUS
    wanted = [*parts[names], parts.drop(names).sum()]
    assert lines.locator(".nbx-number").all_inner_texts()[1:-1] == list(map(spell, wanted))


def expect_in_report(page, *texts):
    """Each list of texts stands in the downloaded page, in its order."""
    press(page, "Export")
    runs = [text.strip() for _, text in Page(download(page, "Report").decode()).runs]
    for wanted in texts:
        remaining = iter(runs)
        assert [text for text in wanted if text not in remaining] == []


def test_diabetes(screen):
    page, hand = screen, by_hand.diabetes()
    open_demo(page, "diabetes")
    verdict, graph, lower = (page.locator(f".nbx-{own}") for own in ("verdict", "graph", "lower"))
    chances = hand.predict(hand.inputs(hand.X.loc[hand.tests]))
    for part in (verdict, graph, page.locator(".nbx-selector")):
        expect(part).to_be_in_viewport(ratio=1)

    baseline, parts, output = hand.explain(hand.tests[0])
    parts = largest_first(parts)
    amounts = [chance(baseline), *map(points, steps(parts)), chance(output)]
    expect(verdict.locator(".nbx-answer")).to_have_text("Diabetes")
    expect_waterfall(page, amounts)
    # The three largest raise the chance, so they share a layer. Each starts where the last ends.
    page.wait_for_function(LAYER_IS_DRAWN, arg=float(parts.iloc[1] / parts.iloc[0]))
    second, third = (segment(page, row, 1).bounding_box() for row in (2, 3))
    assert third["x"] == pytest.approx(second["x"] + second["width"], abs=2)
    press(page, "How to read this")
    expect(graph).to_contain_text(re.compile(r"error: (0|\S+e−1\d)"))
    key(page, "Escape")

    names = ["No diabetes", "Diabetes"]
    twenty = {
        row: f"{chance(p)} / {names[hand.y[row]]}"
        for row, p in zip(hand.tests[:20], chances, strict=False)
    }
    press(page, "Twenty rows", "tab")
    expect(lower.locator(".nbx-line")).to_have_text([f"{row}{own}" for row, own in twenty.items()])
    expect_in_report(page, amounts, twenty.values())
    press(page, "Training rows", "tab")

    type_into(page, "glucose", "90")
    _, changed, after = hand.explain(hand.tests[0], glucose=90)
    expect(graph.locator(".nbx-line").last).to_have_text(f"This row{chance(output)}{chance(after)}")
    expect(graph.locator(".nbx-line", has_text="glucose")).to_contain_text(points(changed.glucose))
    expect_parts(page, changed)
    press(page, "Reset the what-if")

    # With a threshold, the contributions to the logit are scaled by another slope.
    press(page, "Options")
    type_into(page, "Threshold", "50%")
    z, z_root = (math.log(p / (1 - p)) for p in (output, baseline))
    slope = (output - 0.5) / z
    scaled = steps(parts * (z - z_root) / (output - baseline) * slope)
    expect_waterfall(page, ["50.0%", points(z_root * slope), *map(points, scaled), chance(output)])
    type_into(page, "Threshold", "")

    choose(page, "Method", "Floor")
    expect(graph).to_contain_text("least favourable input")
    key(page, "Escape")
    type_into(page, "Find a row", "236")  # a neuron is all but off
    expect_row(page, 236)
    expect(graph.locator(".nbx-caution")).to_contain_text("mostly cancel")
    press(page, "Options")
    choose(page, "Method", "Integrated gradients")
    key(page, "Escape")
    expect(graph.locator(".nbx-caution")).to_have_count(0)
    expect(graph.locator(".nbx-line").last).to_contain_text(chance(hand.explain(236)[2]))

    press(graph, "glucose = ")
    edge = re.search(r"glucose = over (\d+)”", lower.inner_text())
    above = (hand.training.glucose.drop(236, errors="ignore") > int(edge[1])).sum()
    expect(lower).to_contain_text(re.compile(f"All ({above}|{above + 1}) rows"))
    press(page, "Most similar", "tab")
    inputs = hand.inputs(hand.training)
    distances = ((inputs - hand.inputs(hand.X.loc[[236]]).iloc[0]) ** 2).sum(axis=1)
    press(lower, "Explain row")
    expect_row(page, distances.drop(236, errors="ignore").idxmin())

    press(page, "Model", "tab")
    right = ((chances > 0.5) == hand.y[hand.tests]).sum()
    expect(page.locator(".nbx-score", has_text="test rows")).to_contain_text(f"{right} of 154")


def test_housing(screen):
    page, hand = screen, by_hand.housing()
    open_demo(page, "housing")
    predicted = hand.predict(hand.inputs(hand.X.loc[hand.tests]))

    def amounts(row, shown=FOCUS):
        baseline, parts, output = hand.explain(row)
        own = [dollars(part, "+") for part in steps(parts, shown)]
        return [dollars(baseline), *own, dollars(output)]

    expect_waterfall(page, amounts(hand.tests[0]))

    # The last group's segment comes after a clear pad, seven negative parts and six positive.
    press(page, "Twenty rows", "tab")
    sale = ["Mo_Sold", "Year_Sold", "Sale_Type", "Sale_Condition"]
    place = int(predicted[:20].argmax())
    row = hand.tests[place]
    terms = segment(page, place, 1 + 7 + 6, ".nbx-lower")
    caption = f"Terms of sale: {dollars(hand.explain(row)[1][sale].sum(), '+')}"
    point_at(terms, caption)
    terms.click()
    expect(page.locator(".nbx-subject h2")).to_have_text(f"Test row {row}")
    expect(page.locator(".nbx-verdict")).to_contain_text(f"actually {dollars(hand.y[row])}")

    # By keyboard: another row of the figure, which keeps the focus; then one more feature.
    lines = page.locator(".nbx-lower .nbx-line")
    lines.first.focus()
    key(page, "ArrowDown", "Enter")
    expect_row(page, hand.tests[1])
    expect(lines.nth(1)).to_be_focused()
    key(page, "ArrowUp", "Enter")
    row = hand.tests[0]
    expect_waterfall(page, amounts(row))
    page.get_by_label("Find a feature").focus()
    key(page, *["ArrowDown"] * (FOCUS + 1), "Space")
    expect_waterfall(page, amounts(row, shown=FOCUS + 1))
    press(page.locator(".nbx-selector"), "Reset")

    twenty = zip(predicted[:20], hand.y[hand.tests], strict=False)
    expect_in_report(page, amounts(row), [f"{dollars(p)} / {dollars(y)}" for p, y in twenty])

    press(page, "Training rows", "tab")
    press(page, "63 more columns")
    choose(page, "Neighborhood", "Stone_Brook")
    _, changed, after = hand.explain(row, Neighborhood="Stone_Brook")
    expect(page.locator(".nbx-verdict .nbx-answer")).to_contain_text(dollars(after))
    expect_parts(page, changed, lambda part: dollars(part, "+"))

    press(page, "Model", "tab")
    error = (predicted - hand.y[hand.tests]).abs().mean()
    scores = page.locator(".nbx-score", has_text="test rows")
    expect(scores).to_contain_text(f"{dollars(error)} off on average")
