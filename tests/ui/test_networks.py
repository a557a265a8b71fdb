"""The network screen without a browser, on networks small enough to work out by hand."""

import json

import pandas as pd
import pytest

import nbx_widgets as nbx
from tests.ui.fitted import CHANCE, LINE, THREE, X
from tests.ui.screen import Screen
from tests.ui.tables import number
from tests.views.report.reading import Page, lines_of, text_of


def on_line():
    return Screen(nbx.dashboard(LINE, X, pd.Series([250, 100, 300, 1000], name="cost")))


def steps(screen):
    return list(screen.lines().items())


def test_the_verdict_and_the_waterfall():
    screen = on_line()
    assert screen.answer == "Cost 300"
    assert "200 below a typical row's 500, mostly because of “age = 1”" in screen.text("sentence")
    assert "50 too high" in screen.text("agreement")
    assert steps(screen) == [
        ("A typical row", "500"),
        ("age = 1", "−400"),
        ("dose = 0", "+200"),
        ("This row", "300"),
    ]
    screen.press("Draw age = 1")
    assert steps(screen)[1:3] == [("dose = 0", "+200"), ("everything else", "−400")]


def test_a_what_if_outlives_a_change_of_method_and_can_be_undone():
    screen = on_line()
    screen.set("age", "4")
    assert (screen.answer, screen.text("before")) == ("Cost 900", "before: Cost 300")
    screen.option("Method", "Floor")
    assert screen.texts("was") == ["+200", "300"]
    assert {"Baseline": "+100", "age = 4*": "+800", "This row": "900"}.items() <= set(steps(screen))
    screen.press("Undo")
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
    screen.ask(x0="1", x1="0.5")
    screen.option("Threshold", text)
    assert "reaches the threshold of 50%" in screen.text("sentence")
    assert steps(screen)[:2] == [("Threshold", "50.0%"), ("Baseline", "+9.5 pts")]
    assert steps(screen)[-1] == ("This row", "88.1%")  # sigmoid(2)
    screen.option("Threshold", "120")
    assert "between 0% and 100%" in screen.message


def test_the_decision_follows_the_threshold():
    screen = Screen(nbx.dashboard(CHANCE, X, ["no", "no", "yes", "yes"]))
    screen.ask(age="0", dose="2.52")  # sigmoid(-2.02) is 11.7%
    for threshold, answer in (("", "no"), ("10", "yes"), ("12", "no")):
        screen.option("Threshold", threshold)
        assert (screen.answer, screen.lines()["This row"]) == (answer, "11.7%")


def test_a_threshold_on_a_number_stays_for_the_next_row():
    screen = on_line()
    screen.option("Threshold", "250")
    assert "50 above the threshold of 250" in screen.text("sentence")
    screen.press("Next row")
    assert "150 below the threshold of 250" in screen.text("sentence")


def test_two_labels_of_a_softmax():
    screen = Screen(nbx.dashboard(THREE, X, list("abcc")))
    assert screen.dashboard.explanation.labels == ("c", "a")  # logits 1, 0.5 and 3
    screen.choose("Compared label", "b")
    assert screen.dashboard.explanation.output == 2.5
    screen.choose("Compared label", "c")
    assert screen.dashboard.explanation.output == -2.5
    screen.visit(7)
    assert screen.dashboard.explanation.output == 2


def test_after_a_what_if_that_makes_the_third_label_win_the_reasons_are_for_it():
    screen = Screen(nbx.dashboard(THREE, X, list("abcc")))
    screen.set("dose", "5")  # logits 1, 10.5 and -2; the mean row has 3, 4.5 and 7
    assert screen.answer == "b"
    assert "of a, mostly because of “dose = 5”" in screen.text("sentence")
    assert [number(size) for _, size in steps(screen)] == [1.5, 6, 2, 9.5]


def test_parts_that_cancel_are_warned_of():
    screen = on_line()
    assert screen.texts("caution") == []
    screen.set("age", "2.1")  # -180 beside +200
    assert "The parts mostly cancel (95% of them)" in screen.text("caution")


def test_lists_the_nearest_rows_and_twenty_rows():
    screen = on_line()
    screen.choose("Rows to step through", "Largest misses")
    assert screen.text("subject") == "Row 0"
    screen.press("Most similar")
    assert screen.listed() == ["9", "7", "3"]
    report = Page(screen.export("Report")[1].decode())
    assert "the actual value runs from 100 to 300" in report.text
    screen.press("Explain row 9")
    assert screen.text("subject") == "Row 9"
    screen.press("Twenty rows")
    rows = {"7": "300 / 250", "3": "100 / 100", "9": "300 / 300", "0": "1,300 / 1,000"}
    assert screen.lines(1) == rows
    screen.press("3", "names")
    assert screen.answer == "Cost 100"


def test_downloads_show_the_screen_and_keep_text_as_text():
    names = ["<b>a&b", "$5 and $6"]
    screen = Screen(nbx.dashboard(LINE, X.set_axis(names, axis=1), name="<i>"))
    screen.set(names[0], "4")
    screen.press("Twenty rows")
    assert json.loads(screen.export("Numbers")[1])["contributions"] == dict.fromkeys(names, 200)
    lines = lines_of(screen.export("Figure")[1].decode())
    assert {"<b>a&b = 4*", "−400 → +200", "300 → 900", "Row by row"} <= set(lines)
    page = Page(screen.export("Report")[1].decode())
    assert "<b>a&b changed from “1” to “4”" in page.text
    assert page.text.startswith("<i> · 4 training rows")


def test_without_rows_or_a_reference_it_asks_for_rows():
    with pytest.raises(nbx.NbxError, match="needs rows"):
        nbx.dashboard(LINE)


def test_floor_needs_neither():
    screen = Screen(nbx.dashboard(CHANCE, method="floor"))
    screen.ask(x0="1", x1="0.5")
    assert screen.dashboard.explanation.contributions.to_numpy() == pytest.approx(
        [0.685310, 0.194487], abs=1e-6
    )
    screen.option("Method", "Reference")
    assert "only Floor works" in screen.message


def test_the_rows_figure_names_its_baseline_and_warns_of_inflated_rows():
    net = nbx.Network([([1, -1], 0, "relu"), ([1], 0, "sigmoid")])
    model = nbx.explainer(net, [[1.001, 1], [2, 0], [3, 0]], [0, 1, 1])
    plain, floor = (
        text_of(model.explain_row(1, method=name).to_svg("rows")) for name in ("reference", "floor")
    )
    assert "88.1% / 1" in plain  # sigmoid(2)
    assert "the training rows' mean values" in plain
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
    assert {"x0 = 0.3333", "x1 = 12345.67"} <= set(screen.lines())
