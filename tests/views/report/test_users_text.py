"""Whatever users name things, it stays text and it fits."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nbx_widgets as nbx
from nbx_widgets.views.report.documents import figure, report
from nbx_widgets.views.report.svg import width_of, wrapped
from tests.refit import mail, quick
from tests.views.pictures import picture
from tests.views.report.reading import Page, lines_of, text_of

AWKWARD = ["a<b&c", "<script>", "$5 and $6", "=1+1", '"><i>{{ 7 }}', "]]>&amp;", "退款申请"]


def named(text):
    """An explanation whose data, column, row, label and token are all called `text`."""
    frame = pd.DataFrame(
        {text: [[text], [text], [text], ["other"]], "y": [text, text, text, "z"]},
        index=["first", text, "third", "last"],
    )
    return nbx.explainer(frame, label="y", tokens=text, name=text).explain_row("first")


@pytest.mark.parametrize("text", AWKWARD)
def test_the_figure_shows_it_as_typed(text):
    assert {text, f"{text} (upper bar)"} <= set(lines_of(named(text).to_svg()))


@pytest.mark.parametrize("text", AWKWARD)
def test_the_page_shows_it_as_typed(text):
    page, harmless = (Page(report(picture(named(name), edits=[name]))) for name in (text, "abc"))
    for selector in ("mark", "dt", "li", "span.for"):
        assert text in page.all(selector)
    assert f"Row {text}" in page.all("b")
    assert {tag for tag, _ in page.elements} == {tag for tag, _ in harmless.elements}


@pytest.mark.parametrize("character", ["\x00", "\x08", "\x1b", "\ud800", "\uffff"], ids=ascii)
def test_characters_that_xml_forbids_are_replaced(character):
    shown = picture(mail().explain("win"), edits=[f"a{character}b"])
    assert "a\ufffdb" in text_of(figure(shown))
    assert "a\ufffdb" in Page(report(shown)).text


def test_a_control_character_in_a_name_is_replaced_in_captions_too():
    assert "a\ufffdb" in lines_of(named("a\x01b").to_svg())


@pytest.mark.parametrize("name", ["W" * 60, "退" * 60, "long name " * 5 + "ten more c"])
def test_a_name_of_sixty_characters_is_shown_whole(name):
    lines = lines_of(named(name).to_svg())
    in_row = lines[lines.index("Model's own probability") + 1 :]
    assert "".join(in_row).replace(" ", "").startswith(name.replace(" ", ""))


@quick
@given(st.text("aiW 退。é\u0301🙂-", max_size=120), st.integers(60, 300))
def test_wrapped_lines_fit_and_lose_nothing_without_saying_so(text, width):
    lines = wrapped(text, width, 12, most=3)
    kept, whole = "".join(lines).replace(" ", ""), text.replace(" ", "")
    assert len(lines) <= 3
    assert max(width_of(line, 12) for line in lines) <= width + 1e-6
    assert kept == whole or (kept.endswith("…") and whole.startswith(kept[:-1]))


def test_lines_break_between_words_and_keep_marks_with_their_letters():
    assert wrapped("team lunch\nnow", 70, 12, most=3) == ["team lunch", "now"]
    assert wrapped("e\u0301" * 4, 14, 12, most=3) == ["e\u0301" * 2] * 2
