"""Back, undo and redo, across the pages."""

import pytest

from tests.ui.screen import on_messages
from tests.ui.tables import held_out, on_tickets


def test_back_leads_from_a_row_to_its_list_and_from_there_to_its_page():
    screen = on_tickets().go("Model")
    screen.set("Only some rows", "age > 20")
    screen.press("billing", "weakest")
    screen.press("Next page")
    rows = screen.table("listed")
    screen.press(f"Explain row {rows[1][0]}")
    screen.press("Next row")
    assert (screen.page, screen.text("subject")) == ("Explain", f"Row {rows[2][0]}")
    screen.press("‹ Back")
    assert screen.table("listed") == rows
    screen.press("‹ Back to Model")
    assert screen.find("Only some rows")[1][1]["value"] == "age > 20"
    assert not screen.has("‹ Back")


def test_back_leads_from_a_training_row_to_the_what_if_that_it_was_behind():
    screen = on_messages()
    screen.ask(text="win lunch")
    screen.press("win", "words")
    before = screen.lines()
    screen.press("Explain row 6")
    assert screen.lines() != before
    screen.press("‹ Back")
    assert screen.lines() == before


def test_back_to_a_review_keeps_the_place_and_an_edit_made_meanwhile():
    screen = on_tickets().go("Review")
    screen.press("Next page")
    row = screen.texts("row-id")[0].removeprefix("row ")
    screen.press("Explain", "decisions")
    screen.relabel(row, "legal")
    screen.press("‹ Back to Review")
    assert screen.text("pager").startswith("13–")
    assert screen.texts("edit") == [f"Row {row}: {held_out().team[row]} → legal.Revert"]


@pytest.mark.parametrize("switch", ["Split prior and count", "For and against", "The paper's"])
def test_undo_takes_back_a_switch_and_not_the_step_before_it(switch):
    def drawn():
        return screen.text("subject"), screen.bars()[0].y.tolist()

    screen = on_tickets()
    screen.press("Next row")
    before = drawn()
    (screen.press if switch == "For and against" else screen.option)(switch)
    after = drawn()
    screen.press("Undo")
    assert drawn() == before != after
    screen.press("Redo")
    assert drawn() == after


def test_undo_returns_to_the_page_where_the_step_was_made():
    screen = on_tickets().go("Review")
    screen.press("Accept")
    screen.go("Model").press("Use this cut-off")
    screen.go("Predict").press("Undo")
    assert (screen.page, screen.has("Use this cut-off")) == ("Model", True)
    screen.press("Undo")
    assert (screen.page, screen.texts("edit")) == ("Review", [])
    assert "disabled" in screen.find("Undo")[1][1]
