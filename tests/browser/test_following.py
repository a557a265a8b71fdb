"""Work goes on to next week's file, and joins a colleague's."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser import samples
from tests.browser.driving import (
    control,
    download,
    open_data,
    open_demo,
    press,
    settled,
    upload,
)
from tests.browser.test_review import open_row, suspects
from tests.browser.test_waiting import stalled

pytestmark = pytest.mark.xdist_group("screen")


def open_table(page, name, frame):
    press(page, "Data:")
    upload(page, "Open your own file", name, frame.to_csv().encode())
    press(page, "Explain this data")


def decide(page, decisions):
    press(page, "Review", "tab")
    for row, decision in decisions.items():
        page.locator(".nbx-item", has_text=f"row {row}").click()
        settled(page)
        press(page, decision)


def exported(page, name):
    press(page, "Export")
    content = download(page, name)
    page.keyboard.press("Escape")
    settled(page)
    return content


def corrected_labels(page):
    return pd.read_csv(io.BytesIO(exported(page, "Corrected data (CSV)")), index_col="id").label


def test_two_weeks_of_one_file(mail):
    page, later = mail, samples.mail()[::-1].drop("m00")
    decide(page, {"m03": "Accept", "m10": "Accept", "m17": "Accept", "m25": "Remove"})
    later.loc["m10", "label"] = "spam"  # mended at the source
    later.loc["m17", "text"] = "win a bonus"
    later.loc["m60"] = "lunch notes", "team"
    open_table(page, "next week.csv", later)
    expect(page.get_by_role("alert")).to_contain_text(
        "1 new row, 2 changed, 1 gone; 2 decisions carried over, 1 already in the file, 1 to settle"
    )
    press(page, "Review", "tab")
    press(page, "To settle (1)", "tab")
    expect(page.locator(".nbx-unsettled")).to_contain_text("win a bonus")
    press(page, "Use this")
    later.loc[["m03", "m17"], "label"] = "spam"
    assert list(corrected_labels(page).items()) == list(later.label.drop("m25").items())


def test_two_reviewers_who_disagree(mail):
    page, wanted = mail, samples.mail().label
    press(page, "Review", "tab")
    page.get_by_label("Your name").fill("first reviewer")
    decide(page, {"m03": "Accept", "m10": "Accept", "m25": "Accept"})
    first = exported(page, "Work in progress")

    open_demo(page, "proteins")
    open_table(page, "mail.csv", samples.mail())
    press(page, "Review", "tab")
    page.get_by_label("Your name").fill("second reviewer")
    decide(page, {"m03": "Accept", "m10": "Keep", "m45": "Accept"})
    open_data(page)
    upload(page, "Open saved work", "first.json", first)
    expect(page.get_by_role("alert")).to_contain_text("1 the same as yours, and 1 in conflict")
    press(page, "To settle (1)", "tab")
    expect(page.locator(".nbx-unsettled .nbx-side")).to_have_count(2)
    press(page.locator(".nbx-side", has_text="first reviewer"), "Use this")
    expect(control(page, "To settle", "tab")).to_have_count(0)
    wanted[["m03", "m10", "m25", "m45"]] = ["spam", "spam", "team", "bill"]
    assert corrected_labels(page).to_dict() == wanted.to_dict()
    page.get_by_label("Your name").fill("")


def test_keys_that_are_pressed_while_the_model_retrains_each_decide_one_row(mail, tab):
    page = mail
    press(page, "Review", "tab")
    first = open_row(page)
    with stalled(tab.kernel):
        for name in "akrakr":
            page.keyboard.press(name)
    expect(page.locator(".nbx-progress")).to_have_text("6 reviewed; you changed 4")
    changes = pd.read_csv(io.BytesIO(exported(page, "List of changes")))
    assert changes.decision.tolist() == ["relabel", "keep", "remove"] * 2
    assert (changes.row[0], changes.row.nunique()) == (first, 6)
    assert not set(changes.row) & set(suspects(page))
