"""The screen and the exports say what a fitted model gives, and nothing that it does not."""

import re
from xml.etree import ElementTree

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB
from sklearn.svm import LinearSVC

import nbx_widgets as nbx
from tests.models.samples import KINDS, MAIL, mail
from tests.ui.fitted import FITTED, unsmoothed
from tests.ui.screen import Screen


def asked(dashboard, text):
    screen = Screen(dashboard)
    (column,) = dashboard.data.encoder.columns
    if len(dashboard.data):
        screen.press("Type a query")
    screen.submit(**{column: text})
    return screen


def everything(screen):
    explanation = screen.dashboard.explanation
    figure = " ".join(ElementTree.fromstring(explanation.to_svg()).itertext())
    return [screen.text("legend"), figure, explanation.to_html()]


def test_a_model_without_probabilities_shows_scores_and_says_so():
    model = mail(LinearSVC())
    screen, score = (
        asked(nbx.dashboard(model, MAIL, KINDS), "cash"),
        model.decision_function(["cash"])[0],
    )
    assert screen.text("sentence").startswith(
        f"spam, score +{score:.2f}: {score:.2f} points ahead of ham"
    )
    assert screen.texts("probability") == [f"+{score:.2f}", "0.00"]
    assert "gives scores, not probabilities" in screen.text("record")
    assert "intercept" in screen.text("equation")
    for shown in (*everything(screen), screen.text("equation")):
        assert not re.search(r"\bbits\b|likelier|Probability", shown)


def test_an_intercept_is_not_called_a_label_size():
    screen = asked(nbx.dashboard(mail(LogisticRegression())), "cash")
    assert all("intercept" in shown and "label size" not in shown for shown in everything(screen))


def test_complement_has_no_prior_bar():
    screen = asked(nbx.dashboard(mail(ComplementNB())), "")
    assert screen.texts("probability") == ["50.0%", "50.0%"]
    assert not any("prior" in shown.lower() for shown in everything(screen))


def test_tokens_without_a_term_do_not_fill_the_focus():
    explainer = nbx.explainer(mail())
    assert explainer.explain("cash team").focus == ["team", "cash"]
    assert explainer.explain("").focus == []


def test_an_unknown_word_is_shown_as_ignored():
    screen = asked(nbx.dashboard(mail()), "cash zzz")
    assert screen.texts("probability")[0] == f"{4 / 7:.1%}"
    assert screen.texts("ignored") == ["zzzignored"]


def test_a_label_that_is_ruled_out_has_a_reason_and_no_bar():
    screen = asked(unsmoothed(), "cash")
    assert screen.text("sentence") == "spam, 100%: ham is ruled out by “cash”."
    assert screen.texts("probability") == ["100%", "ruled out"]
    assert not screen.bars()[0].y[:, 1].any()


def test_when_every_label_is_ruled_out_the_screen_stays():
    screen = asked(unsmoothed(), "cash")
    screen.submit(**dict.fromkeys(screen.dashboard.data.encoder.columns, "cash team"))
    assert screen.message.startswith("Every label is ruled out")
    assert screen.text("sentence").startswith("spam, 100%")


@pytest.mark.parametrize(
    "tab", ["Training rows", "Data trace", "Influential rows", "Suspect labels", "Edits"]
)
def test_without_rows_a_panel_says_what_to_pass(tab):
    screen = Screen(nbx.dashboard(mail()))
    screen.press(tab)
    assert any("(fitted, X, y)" in text for text in screen.texts("empty") + screen.texts("muted"))


def test_a_row_that_is_not_held_out_says_so():
    screen = Screen(nbx.dashboard(mail(LinearSVC()), MAIL, KINDS, row=1))
    assert screen.text("standing") == "Row 1 is labelled ham: the model agrees. It is not held out."


@pytest.mark.parametrize("name", FITTED)
def test_the_exports_repeat_the_screen(name):
    screen = Screen(FITTED[name]())
    screen.press("Export")
    page = screen.press("Report (HTML)")[1].decode()
    drawn = re.findall(r"<text[^>]*>([^<]*)</text>", page)
    assert {
        text.replace(">", "&gt;").replace("<", "&lt;") for text in screen.texts("probability")
    } <= set(drawn)
    assert screen.text("equation") in page
