"""The keyboard alone will do, and a slip of the hand does no harm."""

from playwright.sync_api import expect

from tests.browser.driving import choose, enter, key, press, settled


def tab_to(page, text, most):
    for _ in range(most):
        key(page, "Tab")
        if text in page.evaluate("document.activeElement.textContent"):
            return
    raise AssertionError(f"{text!r} is more than {most} stops away")


def test_a_fix_by_keyboard(proteins):
    page = proteins
    choose(page, "Rows to step through", "Predicted wrongly (774)")
    page.get_by_label("Rows to step through").focus()
    tab_to(page, "Find the rows behind it", 5)
    key(page, "Enter")
    expect(page.get_by_role("tab", name="Influential rows")).to_be_focused()
    tab_to(page, "Relabel as", 6)
    key(page, "Enter")
    outcome = page.locator(".nbx-edit-outcome")
    expect(outcome).to_contain_text("1 edit")
    expect(page.locator(".nbx-influence button:focus")).to_contain_text("Relabel as")
    key(page, "Control+z")
    expect(outcome).to_have_count(0)
    key(page, "Control+y")
    expect(outcome).to_contain_text("1 edit")


def test_lists_are_one_stop_and_arrows_move_within_them(proteins):
    page = proteins
    page.get_by_role("button", name="Data", exact=True).focus()
    tab_to(page, "Compare labels", 25)
    key(page, "ArrowRight")
    expect(page.get_by_role("tab", name="Training rows")).to_have_attribute("aria-selected", "true")

    page.locator(".nbx-switches .nbx-chip").first.focus()
    key(page, "ArrowRight", "Space")
    expect(page.get_by_role("switch", name="transporting", exact=True)).not_to_be_checked()

    page.get_by_placeholder("Search all features").focus()
    key(page, "ArrowDown", "ArrowDown")
    expect(page.locator(".nbx-feature [role=checkbox]").nth(1)).to_be_focused()

    press(page, "Export")
    tab_to(page, "Report", 3)
    key(page, "Escape")
    expect(page.locator(".nbx-sheet")).to_have_count(0)
    expect(page.get_by_role("button", name="Data", exact=True)).to_be_focused()


def test_a_double_click_makes_one_edit_but_takes_two_steps(proteins):
    page = proteins
    press(page, "Suspect labels", "tab")
    remove = page.get_by_role("button", name="Remove").first
    remove.click()
    settled(page)
    remove.dispatch_event("click", {"detail": 2})  # another row has slid under the pointer
    page.get_by_role("button", name="Next ›").dblclick()
    expect(page.locator(".nbx-place")).to_contain_text("473 of")
    expect(page.locator(".nbx-edit-outcome")).to_contain_text("1 edit")


def test_a_message_is_in_sight_far_down_the_page(proteins):
    page = proteins
    press(page, "Training rows", "tab")
    expect(page.locator(".nbx-title")).not_to_be_in_viewport()
    enter(page, "Another feature", "qqqq")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    press(page, "Dismiss")
    expect(page.get_by_role("alert")).to_have_count(0)
