"""The Model page, on mail whose five wrong labels are the model's only mistakes."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.driving import control, download, expect_row, key, press, search, tab_to
from tests.views.report.reading import Page

pytestmark = pytest.mark.xdist_group("screen")

SPAM_LABELLED_TEAM = ["m03", "m10", "m17"]


def listed(page):
    return page.locator(".nbx-listed td.nbx-id")


def expect_listed(page, rows):
    expect(listed(page)).to_have_count(len(rows))
    assert sorted(listed(page).all_inner_texts()) == rows


def test_model_by_mouse(mail):
    page, scores = mail, mail.locator(".nbx-scores")
    press(page, "Model", "tab")
    expect(scores).to_contain_text(re.compile(r"92% right.*“team” gets 37%.*55 of 60"))
    # Of its 22 rows it finds 19; and of the 20 that are given it, one is labelled otherwise.
    weakest = page.locator(".nbx-weakest tr").nth(1).locator("td")
    expect(weakest).to_have_text(["team", "22", "86%", "95%"])
    weakest.nth(2).get_by_role("button").click()
    expect_listed(page, SPAM_LABELLED_TEAM)
    press(page, "Explain row m10")
    expect_row(page, "m10")
    expect(page.locator(".nbx-verdict")).to_contain_text(re.compile(r"^spam.*your label is team"))
    press(page, "Back to")
    expect_listed(page, SPAM_LABELLED_TEAM)
    press(page, "Back to Model")

    press(page, "Matrix", "tab")
    expect(page.locator(".nbx-confusion button")).to_have_count(6)
    press(page, "1 row labelled bill, predicted team")
    expect_listed(page, ["m25"])
    press(page, "Back to Model")
    search(page, "Only some rows", "label = team")
    expect(scores).to_contain_text("19 of 22")
    press(page, "Export")
    report = Page(download(page, "Model report").decode()).text
    assert "19 of 22" in report
    assert "label = team" in report


def test_model_by_keyboard(mail):
    page = mail
    tab_to(control(page, "Explain", "tab"))
    key(page, "ArrowRight")
    tab_to(control(page, "See the 5 mistakes"))
    key(page, "Enter")
    expect_listed(page, [*SPAM_LABELLED_TEAM, "m25", "m45"])
    tab_to(control(page, "Back to Model"))
    key(page, "Enter")

    tab_to(control(page, "List", "tab"))
    key(page, "ArrowRight")
    expect(page.locator(".nbx-confusion")).to_be_visible()
    tab_to(page.get_by_role("slider"))
    key(page, "End", "ArrowLeft")
    # A model that is wrong on 5 rows of 60 cannot be that sure of any.
    expect(page.locator(".nbx-trust")).to_contain_text(re.compile(r"Below 98%.*gets 60 rows"))
    tab_to(control(page, "Use this cut-off"))
    key(page, "Space")
    tab_to(control(page, "Model", "tab"), step="Shift+Tab")
    key(page, "ArrowLeft")
    expect(page.locator(".nbx-verdict")).to_contain_text("Needs a person")


def test_comparing_models_and_switching_to_one(mail):
    press(mail, "Model", "tab")
    press(mail, "Compare models")
    expect(mail.locator(".nbx-contest td.nbx-number")).to_have_text([re.compile(r"\d+% right")] * 4)
    press(mail, "Use Logistic regression")
    expect(mail.locator(".nbx-about")).to_contain_text("Logistic regression · 60 training rows")
    press(mail, "Review", "tab")
    press(mail, "Thorough ranking", "switch")
    expect(control(mail, "Thorough ranking", "switch")).to_be_checked()
