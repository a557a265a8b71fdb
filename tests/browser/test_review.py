"""The Review page, on mail with five wrong labels."""

import io
import re

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.driving import control, download, expect_row, key, press, settled, tab_to, upload
from tests.browser.samples import WRONG_LABELS

pytestmark = pytest.mark.xdist_group("screen")

TOPIC = samples.true_mail().label


def open_row(page):
    return page.locator(".nbx-item[aria-current] .nbx-row-id").inner_text().split()[-1]


def suspects(page):
    return [text.split()[-1] for text in page.locator(".nbx-item .nbx-row-id").all_inner_texts()]


def expect_file(content, wanted):
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(content), index_col="id"), wanted)


def test_review_by_mouse(mail):
    page, wanted, edits = mail, samples.mail(), mail.locator(".nbx-edits")
    press(page, "Review", "tab")
    assert set(suspects(page)[:5]) == set(WRONG_LABELS)
    page.locator(".nbx-item", has_text="row m25").click()
    settled(page)
    expect(page.locator(".nbx-item[aria-current] .nbx-suggested")).to_have_text("team")
    expect(page.locator(".nbx-similar .nbx-chip")).to_have_text(["team"] * 3)
    press(page, "Accept")
    wanted.loc["m25", "label"] = "team"
    expect(edits).to_contain_text("the 59 rows that no edit touched")

    page.locator(".nbx-item", has_text="row m45").click()
    settled(page)
    press(page, "Keep")
    assert "m45" not in suspects(page)
    expect(page.locator(".nbx-progress")).to_have_text("2 reviewed; you changed 1")
    press(edits, re.compile("Revert: .*m45"))
    assert "m45" in suspects(page)

    # A colleague answers in the cell that has the drop-down.
    book = openpyxl.load_workbook(io.BytesIO(download(page, "Send a review sheet")))
    (choices,) = book.active.data_validations.dataValidation
    line = next(cell.row for cells in book.active for cell in cells if cell.value == "m45")
    book.active.cell(line, next(iter(choices.sqref)).min_col, "bill")
    book.save(filled := io.BytesIO())
    upload(page, "Upload a filled-in review sheet", "answers.xlsx", filled.getvalue())
    expect(page.get_by_role("alert")).to_contain_text("1 row relabelled")
    wanted.loc["m45", "label"] = "bill"
    press(page, "Dismiss")

    press(page, "Download corrected data")
    expect_file(download(page, "Corrected data (CSV)"), wanted)


def test_review_by_keyboard(mail):
    page, wanted = mail, samples.mail()
    tab_to(control(page, "Explain", "tab"))
    key(page, "ArrowRight", "ArrowRight")
    first, second, third, fourth, fifth = suspects(page)[:5]
    key(page, "ArrowDown", "ArrowDown", "ArrowUp")
    assert open_row(page) == second
    key(page, "ArrowUp", "a")
    wanted.loc[first, "label"] = TOPIC[first]

    decided = [first]
    for name in "kro":
        decided.append(row := open_row(page))
        key(page, name)
        if name == "r":
            wanted = wanted.drop(row)
    expect(page.get_by_placeholder("Find a label")).to_be_focused()
    key(page, "Escape")
    expect(page.get_by_placeholder("Find a label")).to_have_count(0)
    key(page, "o")
    page.keyboard.type("market")  # its a, r, k and e decide nothing
    key(page, "Enter")
    wanted.loc[row, "label"] = "market"
    expect(page.locator(".nbx-progress")).to_have_text("4 reviewed; you changed 3")

    decided.append(row := open_row(page))
    assert set(decided) == {first, second, third, fourth, fifth} == set(WRONG_LABELS)
    key(page, "e")
    expect_row(page, row)
    tab_to(control(page, "Back to Review"))
    key(page, "Enter")
    assert open_row(page) == row

    tab_to(control(page, "Download corrected data"))
    key(page, "Enter")
    tab_to(control(page, "Corrected data (CSV)"), most=2)
    expect_file(download(page), wanted)
