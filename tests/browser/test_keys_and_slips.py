"""The keyboard reaches everything, and a slip of the hand does no harm."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import control, enter, key, place, press, settled, tab_to

pytestmark = pytest.mark.xdist_group("screen")


def test_lists_are_one_stop_and_arrows_move_within_them(proteins):
    page = proteins
    control(page, "Data:").focus()
    tab_to(control(page, "Training rows", "tab"), most=25)
    key(page, "ArrowRight")
    expect(control(page, "Compare labels", "tab", selected=True)).to_be_focused()

    page.locator(".nbx-word").first.focus()
    key(page, "ArrowRight", "Space")
    expect(control(page, "type", "switch", exact=True)).not_to_be_checked()

    page.get_by_label("Find a feature").focus()
    key(page, "ArrowDown", "ArrowDown")
    expect(page.locator(".nbx-feature [role=checkbox]").nth(1)).to_be_focused()

    press(page, "Export")
    tab_to(control(page, "Report"), most=3)
    key(page, "Escape")
    expect(control(page, "Export", expanded=False)).to_be_focused()

    control(page, "Data:").focus()
    key(page, "Enter")
    tab_to(page.locator(".nbx-drawer input[type=file]").first, most=3)
    key(page, "Escape")
    expect(page.locator(".nbx-sheet")).to_have_count(0)
    expect(page.locator(".nbx-header :focus")).to_have_count(1)


def test_a_hint_shows_for_the_keyboard(proteins):
    page, hint = proteins, proteins.locator(".nbx-hint")
    page.get_by_label("Find a feature").click()
    expect(hint).to_be_hidden()
    tab_to(page.locator(".nbx-tiers"), most=4)
    expect(hint).to_contain_text("How much a feature says about the label")
    expect(hint).to_be_in_viewport(ratio=1)
    tab_to(page.get_by_label("Find a feature"), most=4, step="Shift+Tab")
    expect(hint).to_be_hidden()


def test_a_double_click_takes_two_steps_but_makes_one_edit(mail):
    page = mail
    control(page, "Next row").dblclick()
    settled(page)
    assert place(page) == 3
    press(page, "Review", "tab")
    press(page, "Remove")
    control(page, "Remove").dispatch_event("click", {"detail": 2})  # another row has slid there
    page.keyboard.down("k")
    settled(page)
    page.keyboard.down("k")  # held, so that it repeats
    page.keyboard.up("k")
    settled(page)
    expect(page.locator(".nbx-progress")).to_have_text("2 reviewed; you changed 1")


def test_a_message_is_in_sight_far_down_the_page(proteins):
    page = proteins
    press(page, "Without", "tab")
    page.locator(".nbx-lower").get_by_role("button", name="Change row").last.click()
    enter(page, "Find a label", " ")
    expect(page.locator(".nbx-title")).not_to_be_in_viewport()
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    press(page, "Dismiss")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_shift_and_enter_presses_no_button(proteins):
    before = place(proteins)
    control(proteins, "Next row").focus()
    key(proteins, "Shift+Enter", "Enter")
    assert place(proteins) == before + 1


def test_typed_text_outlasts_a_visit_to_another_page(proteins):
    page = proteins
    press(page, "Type your own")
    typed = page.locator(".nbx-typing textarea").first
    typed.fill("potassium pump")
    press(page, "Predict", "tab")
    pasted = page.locator(".nbx-paste textarea")
    pasted.fill("half a line")
    press(page, "Explain", "tab")
    expect(typed).to_have_value("potassium pump")
    press(page, "Cancel")
    press(page, "Type your own")
    expect(typed).to_have_value("")
    press(page, "Predict", "tab")
    expect(pasted).to_have_value("half a line")
