"""The network screen without a browser, on networks small enough to work out by hand."""

import json
import random

import numpy as np
import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.report.reading import Page, lines_of, text_of
from tests.ui.screen import Screen

# The mean row is (3, 2), for which the line gives 500.
X = pd.DataFrame({"age": [1, 2, 3, 6], "dose": [0.0, 4, 4, 0]}, index=[7, 3, 9, 0])
LINE = nbx.Network([([200, -100], 100, "linear")])
CHANCE = nbx.Network([([2, -1], 0.5, "sigmoid")])
THREE = nbx.Network([([[1, 0, 3], [0, 2, -1]], [0, 0.5, 0], "softmax")])


def on_line():
    return Screen(nbx.dashboard(LINE, X, pd.Series([250, 100, 300, 1000], name="cost")))


def steps(screen):
    return screen.text("names").removeprefix("Feature and valueContribution")


def test_the_verdict_and_the_waterfall():
    screen = on_line()
    assert screen.texts("sentence") == [
        "Cost 300: the prediction is 200 below a typical row's 500, led by age = 1."
    ]
    assert "the model is 50 too high" in screen.text("standing")
    assert steps(screen) == "Baseline: a typical row500age = 1−400dose = 0+200This row300"
    screen.press("age = 1", "selector")
    assert "dose = 0+2001 other feature−400This row300" in steps(screen)


def test_a_what_if_outlives_a_change_of_method_and_can_be_undone():
    screen = on_line()
    screen.set("age", "4")
    assert screen.text("outcome") == "ResetBeforeAfterCost300900"
    screen.press("Floor")
    assert steps(screen) == "Baseline+100age = 4+200+800dose = 00This row300900"
    screen.press("↶ Undo")
    assert screen.dashboard.explanation.method == "reference"
    screen.set("age", "1.0")
    assert screen.dashboard.explanation.before is None


@pytest.mark.parametrize("text", ["", "many", "inf", "1,50,0", "1e308"])
def test_a_bad_value_gives_a_message_and_changes_nothing(text):
    screen = on_line()
    screen.set("age", text)
    assert "'age'" in screen.message or "overflows" in screen.message
    assert screen.dashboard.explanation.output == 300


@pytest.mark.parametrize("text", ["1,500", "$1,500.00", "1 500"])
def test_a_number_is_taken_as_the_screen_writes_it(text):
    plain, written = on_line(), on_line()
    plain.set("age", "1500")
    written.set("age", text)
    assert written.dashboard.explanation.output == plain.dashboard.explanation.output != 300


@pytest.mark.parametrize("text", ["0.5", "50", " 50 %"])
def test_a_threshold_on_a_chance_without_any_rows(text):
    screen = Screen(nbx.dashboard(CHANCE, reference=(0, 0)))
    screen.set("x0", "1")
    screen.set("x1", "0.5")
    screen.set("Threshold", text)
    assert "38.1 points above the threshold of 50.0%" in screen.text("sentence")
    assert steps(screen).startswith("Threshold50.0%Baseline+9.5 pts")
    screen.set("Threshold", "120")
    assert "between 0% and 100%" in screen.message


def test_two_labels_of_a_softmax():
    screen = Screen(nbx.dashboard(THREE, X, list("abcc")))
    assert screen.dashboard.explanation.labels == ("c", "a")  # logits 1, 0.5 and 3
    screen.choose("Second label", "b")
    assert screen.dashboard.explanation.output == 2.5
    screen.choose("Second label", "c")
    assert screen.dashboard.explanation.output == -2.5
    screen.press("Top two")
    assert screen.dashboard.explanation.output == 2


def test_parts_that_cancel_are_warned_of():
    screen = on_line()
    assert screen.texts("caution") == []
    screen.set("age", "2.1")  # -180 beside +200
    assert "The parts mostly cancel (95% of them)" in screen.text("caution")


def test_lists_and_the_training_context():
    screen = on_line()
    screen.choose("Rows to step through", "Largest misses")
    assert screen.text("standing").startswith("Row 0,")
    screen.press("age = 6", "names")
    assert "age = 6 is higher than in 3 of the 4 training rows (75%)" in screen.text("spread")
    screen.press("Nearest rows")
    assert "the actual value runs from 100 to 300" in screen.text("nearest")
    screen.press("Explain", "nearest")
    assert screen.text("standing").startswith("Row 9,")


def test_downloads_show_the_screen_and_keep_text_as_text():
    names = ["<b>a&b", "$5 and $6"]
    screen = Screen(nbx.dashboard(LINE, X.set_axis(names, axis=1), name="<i>"))
    screen.set(names[0], "4")
    screen.press("Export")
    assert json.loads(screen.press("Numbers")[1])["contributions"] == dict.fromkeys(names, 200)
    lines = lines_of(screen.press("Figure")[1].decode())
    assert {"<b>a&b = 4", "−400 → +200", "300 → 900", "Row by row"} <= set(lines)
    page = Page(screen.press("Report")[1].decode())
    assert "<b>a&b changed from 1 to 4" in page.text
    assert page.text.startswith("<i> · 4 training rows")


def test_without_rows_or_a_reference_it_asks_for_rows():
    with pytest.raises(nbx.NbxError, match="needs rows"):
        nbx.dashboard(LINE)


def test_floor_needs_neither():
    screen = Screen(nbx.dashboard(CHANCE, method="floor"))
    screen.set("x0", "1")
    screen.set("x1", "0.5")
    assert screen.dashboard.explanation.parts == pytest.approx([0.685310, 0.194487], abs=1e-6)
    screen.press("Reference")
    assert "compares with a typical row" in screen.message


def test_the_rows_figure_names_its_baseline_and_warns_of_inflated_rows():
    net = nbx.Network([([1, -1], 0, "relu"), ([1], 0, "sigmoid")])
    model = nbx.explainer(net, [[1.001, 1], [2, 0], [3, 0]], [0, 1, 1])
    plain, floor = (
        text_of(model.explain_row(1, method=name).to_svg("rows")) for name in ("reference", "floor")
    )
    assert "88.1% / 1" in plain  # sigmoid(2)
    assert "Baseline: a typical row" in plain
    assert "cancel" not in plain
    assert "Baseline: the biases" in floor
    assert "In 1 of these rows the parts mostly cancel" in floor


def test_floor_owns_up_where_it_loses_signs():
    falling = nbx.Network([([1], 0, "relu"), ([-1], 0, "sigmoid")])
    screen = Screen(nbx.dashboard(falling, [[1], [0], [3]], method="floor"))
    assert screen.dashboard.explanation.values[0] > 0
    assert "can still get a bar that raises it" in screen.text("legend")
    assert "can still" not in Screen(nbx.dashboard(CHANCE, X, method="floor")).text("legend")


def test_a_computed_value_is_shortened_and_a_typed_one_is_not():
    screen = Screen(nbx.dashboard(LINE, [[1 / 3, 12345.67], [1, 1]]))
    assert "x0 = 0.3333−" in steps(screen)
    assert "x1 = 12345.67" in steps(screen)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nbx.dashboard(demo="housing"),
        lambda: nbx.dashboard(THREE, np.ones((1, 2))),
        lambda: nbx.dashboard(CHANCE, X, [0, None, 1, 1], test=X),
        lambda: nbx.dashboard(LINE, reference=(0, 0)),
    ],
)
def test_no_sequence_of_clicks_fails(make):
    screen, rng = Screen(make()), random.Random(0)
    for _ in range(80):
        surface, node = rng.choice([(s, n) for s, n in screen.nodes() if n[2]])
        event, action = next(iter(node[2].items()))
        if action.startswith("open_menu('data'") or "disabled" in node[1]:
            continue
        texts = range(len(node[3])) if node[0] == "select" else ["0.4", "7", "", "-3e9"]
        screen.send(
            surface, action, **({} if event == "click" else {"value": str(rng.choice(texts))})
        )
        assert "did not work" not in screen.message, action
        assert abs(screen.dashboard.explanation.error) < 1e-4
