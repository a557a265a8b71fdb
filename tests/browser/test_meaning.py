"""From a file of tickets to a verdict by meaning, and to the row behind it."""

import pytest
from playwright.sync_api import expect

from tests.browser.driving import choose, control, open_data, press, settled, upload
from tests.tickets import tickets

pytestmark = pytest.mark.xdist_group("screen")


def ask(page, text):
    press(page, "Type your own")
    page.locator(".nbx-typing").get_by_role("textbox").fill(text)
    press(page, "Explain it")


def test_a_verdict_by_word_leads_to_the_row_that_is_wrong(screen):
    page, table = screen, tickets()
    table.loc[61] = "Refund my dollars, please.", "shipping"
    open_data(page)
    upload(page, "Open your own file", "tickets.csv", table.to_csv(index=False).encode())
    choose(page, "Column to predict", "team")
    expect(
        control(page, "Read the texts for their meaning", "switch", checked=False)
    ).to_be_visible()
    press(page, "Explain this data")
    press(page, "Model", "tab")
    press(page, "Use Sentence embeddings")
    expect(page.locator(".nbx-about")).to_contain_text("Sentence embeddings")

    press(page, "Explain", "tab")
    ask(page, "please refund the extra dollars")
    expect(page.locator(".nbx-verdict .nbx-answer")).to_have_text("shipping")
    expect(page.locator(".nbx-sentence")).to_contain_text("“please”")  # which only that row has
    expect(page.locator(".nbx-word")).to_have_count(5)  # “extra” too, which no ticket has
    expect(page.locator(".nbx-graph")).to_contain_text("its share in this text")

    press(page, "Most influential", "tab")
    expect(page.locator(".nbx-lower tbody tr").first).to_contain_text("Refund my dollars")
    press(page, "Change row 61")
    press(page.locator(".nbx-popup"), "billing")
    settled(page)
    expect(page.locator(".nbx-verdict .nbx-answer")).to_have_text("billing")
    expect(page.locator(".nbx-sentence")).to_contain_text("“refund”")
