import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import nbx_widgets as nbx
from nbx_widgets.data.features import Changes
from nbx_widgets.views import palette
from nbx_widgets.views.report import documents
from tests.refit import mail
from tests.views.pictures import picture
from tests.views.report.reading import SVG, lines_of, parsed, text_of


def figure(*arguments, **choices):
    return documents.figure(picture(*arguments, **choices))


def many_labels(count):
    names = [f"label {number:02}" for number in range(count)] * 3
    frame = pd.DataFrame({"tags": [[name.upper(), "all"] for name in names], "y": names})
    return nbx.explainer(frame, label="y", tokens="tags").explain(["LABEL 40"])


def bars_in_row(svg, name):
    """The bars are the boxes that have a caption: (colour, left, right)."""
    row = next(g for g in parsed(svg).iter(f"{SVG}g") if name in (child.text for child in g))
    return [
        (box.get("fill"), float(box.get("x")), float(box.get("x")) + float(box.get("width")))
        for box in row.iter(f"{SVG}rect")
        if len(box)
    ]


def test_the_figure_has_the_worked_examples_numbers():
    svg = mail().explain("win lunch").to_svg()
    expected = {"ham, 90.5%", "90.5%", "9.5%", "lunch", "+2.17", "no team", "−0.83"}
    assert expected <= set(lines_of(svg))
    assert "total gain +3.26 bits = ham is 9.6 times likelier than spam" in text_of(svg)


def test_bars_are_to_the_scale_of_the_axis():
    svg = figure(mail().explain("win lunch"), ["lunch", None, "prize"], zoom=False)
    labels = parsed(svg).iterfind(f".//{SVG}text[@font-size='11'][@text-anchor='middle']")
    zero, one = (float(tick.get("x")) for tick in list(labels)[:2])
    ham, spam = bars_in_row(svg, "ham"), bars_in_row(svg, "spam")
    assert [bar[0] for bar in ham] == [palette.FOCUS[0], palette.FOCUS[2], palette.PRIOR]
    bits = (np.array([bar[1:] for bar in ham]) - zero) / (one - zero)
    expected = np.array([[0, 2.1699], [2.1699, 5.1699], [5.1699, 5.5849]])
    assert bits == pytest.approx(expected, abs=2e-3)
    assert (ham[-1][2] - spam[-1][2]) / (one - zero) == pytest.approx(3.2597, abs=2e-3)


def test_a_cut_residual_is_broken_and_carries_its_length():
    explanation = mail().explain("win lunch")
    assert "//" in lines_of(figure(explanation, []))
    assert "2.84 bits more for ham" in figure(explanation, [])
    assert "//" not in lines_of(figure(explanation, [], zoom=False))


def test_the_compared_labels_are_drawn_and_the_rest_are_counted():
    svg = figure(many_labels(77), pair=("label 76", "label 40"))
    assert {"label 76", "label 76 (upper bar)", "label 40 (lower bar)"} <= set(lines_of(svg))
    assert "Not shown: 71 other labels." in text_of(svg)


def test_all_labels_are_drawn_once_on_request():
    lines = lines_of(figure(many_labels(77), all_labels=True))
    assert [lines.count(f"label {number:02}") for number in range(77)] == [1] * 77


def test_changes_to_the_query_and_the_data_are_marked():
    model = mail()
    plain = model.explain("win lunch")
    text = text_of(figure(model.what_if(plain, Changes(add=("prize",))), edits=["Removed row 9"]))
    assert "What if: “prize” added. Before: ham, 90.5%." in text
    assert "90.5% → 41.3%" in text
    assert "The training data was edited: Removed row 9." in text
    assert "What if" not in plain.to_svg()
    assert "edited" not in plain.to_svg()


def test_labels_that_nothing_separates_have_no_gain_graph():
    frame = pd.DataFrame({"text": ["same", "same"], "y": [10, 2]})
    lines = lines_of(nbx.explainer(frame, label="y", text="text").explain("").to_svg())
    assert "A tie between y = 2 and y = 10, 50.0% each" in lines
    assert "Gain" not in lines


def test_a_notebook_shows_the_figure():
    explanation = mail().explain("win lunch")
    bundle, _ = DisplayFormatter().format(explanation)
    assert bundle == {"image/svg+xml": explanation.to_svg(), "text/plain": repr(explanation)}


def test_the_focus_can_be_chosen():
    explanation = mail().explain("win lunch")
    ham = bars_in_row(explanation.to_svg(focus=pd.Index(["lunch"])), "ham")
    assert [bar[0] for bar in ham] == [palette.FOCUS[0], palette.PRIOR, palette.RESIDUAL]
    assert (ham[0][2] - ham[0][1]) / (ham[-1][2] - ham[0][1]) == pytest.approx(2.17 / 3.26, 1e-2)
    for focus in (["win", "win"], ["wni"]):
        with pytest.raises(nbx.NbxError):
            explanation.to_svg(focus=focus)
