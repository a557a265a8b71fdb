import re

import pandas as pd
import pytest

import nbx_widgets as nbx
from nbx_widgets.data.features import Changes
from nbx_widgets.views.report import documents
from tests.models import samples
from tests.refit import mail
from tests.ui.screen import messages
from tests.views.pictures import picture
from tests.views.report.reading import Page, text_of


def report(*arguments, **choices):
    return documents.report(picture(*arguments, **choices))


def quoted_rows(page):
    return [int(text[4:]) for text in page.all("b") if text.startswith("Row ")]


def test_the_page_has_the_worked_examples_numbers():
    page = Page(mail().explain("win lunch").to_html())
    assert page.all("h1") == ["ham, 90.5%"]
    assert {"90.5%", "9.5%", "+2.17", "+1.26", "−0.83"} <= set(page.all("text"))
    for fact in (
        "7 training rows · 2 labels · 6 features · 57% right when held out",
        "too few rows like it to say how often it is right",
        "total gain +3.26 bits = ham is 9.6 times likelier than spam",
        "2 of the 4 rows labelled “ham” have this word (50%)",
        "1 of the 3 rows labelled “spam” lack this word (33%)",
    ):
        assert fact in page.text


def test_words_are_shaded_for_the_compared_labels():
    explanation = mail().explain("Win, zzz LUNCH")
    page, swapped = Page(explanation.to_html()), Page(report(explanation, pair=("spam", "ham")))
    assert page.all("span.for") == ["for ham", "LUNCH"]
    assert page.all("span.against") == ["for spam", "Win"]
    assert "zzz" in page.all("span.ignored")
    assert swapped.all("span.for") == ["for spam", "Win"]


def test_the_rows_behind_a_feature_leave_out_a_held_out_row():
    page = Page(report(mail().explain_row(7), ["cash"]))
    assert quoted_rows(page) == [1, 3]
    assert page.all("mark") == ["cash", "cash"]


def test_the_rows_behind_an_absent_feature_lack_it():
    page = Page(report(mail().explain("win lunch"), ["prize"]))
    assert quoted_rows(page) == [4, 5, 6, 1]
    assert "and 1 more" in page.text


def test_a_what_if_is_marked_with_its_changes():
    frame = pd.DataFrame({"text": ["aa bb", "cc"], "size": ["big", "small"], "y": ["x", "z"]})
    model = nbx.explainer(frame, label="y", text="text", categories="size")
    before = model.explain({"text": "aa bb", "size": "big"})
    page = Page(model.what_if(before, Changes(("cc",), ("aa",), {"size": "small"})).to_html())
    changes = ["“aa” switched off", "“cc” added", "size changed from “big” to “small”"]
    assert page.all("li")[:3] == changes
    assert "Before: x, 98.8%" in page.text  # each of four features is 3 to 1
    assert "What if z, 90.0%" in page.text
    assert "aa" in page.all("span.off")
    assert "What if" not in before.to_html()


def test_edits_are_named():
    edited = "The training data was edited."
    explanation = mail().explain("win")
    assert edited not in explanation.to_html()
    assert (
        f"{edited} Relabelled row 7" in Page(report(explanation, edits=["Relabelled row 7"])).text
    )
    assert edited in mail().edit(remove=[7]).explain("win").to_html()


def test_the_page_has_no_script_no_address_and_no_unread_column():
    frame = pd.DataFrame({"text": ["aa", "bb"] * 2, "owner": "Confidential", "y": ["x", "z"] * 2})
    model = nbx.explainer(
        frame,
        label="y",
        text="text",
        links={"text": "https://example.org/{}"},
        trace=lambda row: [nbx.Source("Lookup", "found", ["aa"], "https://example.org/")],
    )
    html = model.explain_row(0).to_html()
    page = Page(html)
    assert "Lookup found → aa" in page.text
    assert not re.search(r"https?:|url\(|@import|Confidential", html)
    assert {tag for tag, _ in page.elements}.isdisjoint({"script", "link", "img", "iframe", "a"})
    assert not [name for _, names in page.elements for name in names if name.startswith("on")]


@pytest.mark.parametrize(
    ("export", "read"), [("to_html", lambda html: Page(html).text), ("to_svg", text_of)]
)
def test_a_model_without_rows_claims_no_counts_and_no_record(export, read):
    text = read(getattr(nbx.explainer(samples.mail()).explain("cash"), export)())
    assert f"spam, {4 / 7:.1%}" in text
    assert "How often it is right is not known" in text
    assert not re.search("right when held out|this (token|word)", text)


def test_a_report_says_that_the_data_was_edited():
    model = nbx.explainer(messages(), label="label", text="text")
    assert "was edited" not in model.explain("win").to_html()
    assert "was edited" in model.edit(relabel={7: "spam"}).explain("win").to_html()
