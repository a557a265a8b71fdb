"""The Predict page, on mail whose words give its topic away."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import control, download, key, press, search, tab_to, upload

pytestmark = pytest.mark.xdist_group("screen")

NEW = pd.DataFrame(
    {
        "sender": ["Zoë", "Ann", "Raj"],
        "text": ["overdue invoice balance", "free lottery bonus", "project meeting notes"],
    }
)
TOPICS = ["bill", "spam", "team"]


def answers(page):
    return page.locator(".nbx-page td.nbx-predicted:not(.nbx-spare)")


def expect_predictions(found, given):
    pd.testing.assert_frame_equal(found[given.columns], given)
    assert found.filter(regex="(?i)^predict").iloc[:, 0].tolist() == TOPICS


def test_predict_by_mouse(mail):
    page = mail
    press(page, "Predict", "tab")
    upload(page, "Upload a file", "new.csv", NEW.to_csv(index=False).encode())
    expect(page.locator(".nbx-preview tr", has_text="sender")).to_contain_text("Not used")
    press(page, "Predict these rows")
    expect(answers(page)).to_have_text(TOPICS)
    reasons = page.locator("td.nbx-because").all_inner_texts()
    assert all(
        any(word in reason for word in text.split())
        for text, reason in zip(NEW.text, reasons, strict=True)
    )
    press(page, "Download predictions")
    excel = io.BytesIO(download(page, "Predictions (Excel)"))
    expect_predictions(pd.read_excel(excel, engine="openpyxl"), NEW)

    search(page, "Search or filter", "lottery")
    expect(answers(page)).to_have_text(["spam"])
    answers(page).click()
    expect(page.locator(".nbx-verdict .nbx-answer")).to_have_text("spam")
    expect(page.locator(".nbx-query .nbx-words")).to_have_text(NEW.text[1])
    press(page, "Back to Predict")
    expect(answers(page)).to_have_text(["spam"])


def test_predict_by_keyboard(mail):
    page = mail
    page.once("filechooser", lambda _: None)  # now, as it takes Chromium a moment to catch them
    tab_to(control(page, "Explain", "tab"))
    key(page, "ArrowRight", "ArrowRight", "ArrowRight")
    tab_to(page.locator(".nbx-page input[type=file]"))
    with page.expect_file_chooser():
        key(page, "Space")
    tab_to(page.get_by_label("Or paste lines"))
    page.keyboard.type("\n".join(NEW.text))
    key(page, "Tab", "Enter")
    expect(answers(page)).to_have_text(TOPICS)

    tab_to(control(page, "Download predictions"))
    key(page, "Enter", "Escape")
    expect(control(page, "Download predictions", expanded=False)).to_be_focused()
    key(page, "Space")
    tab_to(control(page, "Predictions (CSV)"), most=2)
    expect_predictions(pd.read_csv(io.BytesIO(download(page))), NEW[["text"]])

    tab_to(control(page, "Explain row"))
    key(page, "ArrowDown", "ArrowDown", "Enter")
    expect(page.locator(".nbx-verdict .nbx-answer")).to_have_text("team")
    tab_to(control(page, "Back to Predict"))
    key(page, "Enter")
    expect(answers(page)).to_have_text(TOPICS)
