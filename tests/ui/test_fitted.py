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
from tests.views.report.reading import Page


def asked(dashboard, text):
    screen = Screen(dashboard)
    (column,) = dashboard.data.featurizer.columns
    screen.ask(**{column: text})
    screen.press("All labels")
    screen.press("Compare labels")
    return screen


def equation(screen):
    return next(
        text for text in screen.texts("remark") if "total gain" in text or "whatever" in text
    )


def everything(screen):
    explanation = screen.dashboard.explanation
    figure = " ".join(ElementTree.fromstring(explanation.to_svg()).itertext())
    return [
        " ".join(screen.texts("remark") + screen.texts("key") + screen.texts("axis-title")),
        figure,
        explanation.to_html(),
    ]


def test_a_model_without_probabilities_shows_scores_and_says_so():
    model = mail(LinearSVC())
    screen, score = (
        asked(nbx.dashboard(model, MAIL, KINDS), "cash"),
        model.decision_function(["cash"])[0],
    )
    assert screen.lines() == {"spam": f"+{score:.2f}", "ham": "0.00"}
    assert "own score" in screen.text("names")
    assert f"spam is {score:.2f} points ahead of ham" in equation(screen)
    for shown in everything(screen):
        assert not re.search(r"\bbits\b|likelier|[Pp]robability", shown)


def test_an_intercept_is_not_called_a_label_size():
    screen = asked(nbx.dashboard(mail(LogisticRegression())), "cash")
    screen.press("How to read this")
    for shown in (screen.text("popup"), screen.dashboard.explanation.to_html()):
        assert "what the model gives a label, whatever the row" in shown
        assert "more training rows" not in shown


def test_complement_has_no_prior_bar():
    screen = asked(nbx.dashboard(mail(ComplementNB())), "")
    assert list(screen.lines().values()) == ["50.0%", "50.0%"]
    assert not any(re.search("prior|head start", shown.lower()) for shown in everything(screen))


def test_tokens_without_a_term_do_not_fill_the_focus():
    explainer = nbx.explainer(mail())
    assert explainer.explain("cash team").focus == ["team", "cash"]
    assert explainer.explain("").focus == []


def test_an_unknown_word_is_shown_as_ignored():
    screen = asked(nbx.dashboard(mail()), "cash zzz")
    assert screen.lines()["spam"] == f"{4 / 7:.1%}"
    assert screen.texts("unknown") == ["zzz"]


def test_a_label_that_is_ruled_out_has_a_reason_and_no_bar():
    screen = asked(unsmoothed(), "cash")
    assert "ham is ruled out by “cash”." in screen.text("sentence")
    assert screen.lines() == {"spam": "100%", "ham": "ruled out"}
    assert not screen.bars()[0].y[:, 1].any()


def test_when_every_label_is_ruled_out_the_screen_stays():
    screen = asked(unsmoothed(), "cash")
    screen.ask(**dict.fromkeys(screen.dashboard.data.featurizer.columns, "cash team"))
    assert screen.message.startswith("Every label is ruled out")
    screen.press("Cancel")
    assert screen.answer == "spam"


def test_without_rows_the_model_page_says_what_would_bring_the_rest():
    screen = Screen(nbx.dashboard(mail()))
    assert not screen.has("Training rows")
    assert "no training rows" in screen.go("Review").text("page")
    assert "with its labelled training rows" in screen.go("Model").text("about")


def test_a_row_that_is_not_held_out_says_so():
    screen = Screen(nbx.dashboard(mail(LinearSVC()), MAIL, KINDS, row=1))
    assert "same as your label" in screen.text("agreement")
    assert "may have seen this row" in screen.text("standing")
    assert "has seen this row" in screen.wait().text("standing")


@pytest.mark.parametrize("name", FITTED)
def test_the_exports_repeat_the_screen(name):
    screen = Screen(FITTED[name]())
    if screen.texts("typing"):
        screen.press("Cancel")
    screen.press("Compare labels")
    for form in ("All labels", "For and against"):
        screen.press(form)
        page = Page(screen.export("Report (HTML)")[1].decode())
        assert set(screen.lines().values()) <= set(page.all("text"))
        assert equation(screen) in page.text
