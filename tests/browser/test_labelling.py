"""From an upload without labels to the final file, by keyboard."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    control,
    download,
    expect_dashboard,
    key,
    open_dashboard,
    open_data,
    press,
    serving,
    settled,
    upload,
)
from tests.ui.tables import tickets

pytestmark = pytest.mark.xdist_group("screen")

TICKETS = tickets(count=300, seed=7)
_PILL = """(text) => [...document.querySelectorAll("[aria-busy=true]")]
    .map((surface) => getComputedStyle(surface, "::after"))
    .some((pill) => pill.visibility === "visible" && pill.content.replace('" "', "") === text)"""


def row_on(page):
    return page.locator(".nbx-row-to-label .nbx-row-id").inner_text().removeprefix("row ")


def start_labelling(page, name):
    open_data(page)
    upload(page, "Open your own file", name, TICKETS[["text"]].to_csv().encode())
    press(page, "Start labelling")
    expect(page.locator(".nbx-progress")).to_have_text("0 labelled, 300 not")


def label_by_keyboard(page, name):
    keys = [text.split() for text in page.locator(".nbx-label-key").all_inner_texts()]
    page.keyboard.type(next((digit for digit, label in keys if label == name), f"l{name}\n"))


@pytest.mark.usefixtures("autosave")
def test_forty_labels_a_merge_and_a_reload_lead_to_the_file(new_page):
    with serving() as (_, url), new_page() as page:
        open_dashboard(page, url)
        start_labelling(page, "tickets.csv")
        given = {}
        for count in range(1, 41):
            row = row_on(page)
            given[row] = TICKETS.team[row]
            label_by_keyboard(
                page, "quotes" if count < 20 and given[row] == "sales" else given[row]
            )
            expect(page.locator(".nbx-progress")).to_contain_text(f"{count} labelled")
            settled(page)
        press(page, "Rename or merge quotes")
        press(page, "Merge into sales")
        row = row_on(page)

        page.reload()
        expect_dashboard(page)
        press(page, "Go on from there")
        expect(page.locator(".nbx-row-to-label")).to_contain_text(f"row {row}")
        press(page, "Download your file")
        table = pd.read_csv(
            io.BytesIO(download(page, "Labels and predictions (CSV)")), index_col="key"
        )
    assert table.text.equals(TICKETS.text)
    assert table.label.dropna().to_dict() == given
    assert table["predicted label (nbx)"].notna().equals(table.label.isna())


def test_keys_that_outrun_the_kernel_each_reach_their_own_row(screen, tab):
    page = screen
    start_labelling(page, "hurried.csv")
    first = row_on(page)
    tab.kernel.suspend()
    try:
        page.keyboard.type("lfirst one\nslsales 2\nu" + "lthird\n" + "1" * 12)
    finally:
        tab.kernel.resume()
    expect(page.locator(".nbx-progress")).to_have_text("14 labelled, 286 not")
    expect(control(page, "Go back to the 1 skipped")).to_be_visible()
    press(page, "Export")
    changes = pd.read_csv(io.BytesIO(download(page, "List of changes")))
    assert (changes.row[0], changes.row.nunique()) == (first, 14)
    assert changes.new[:2].tolist() == ["first one", "third"]


def test_keys_typed_during_a_long_action_reach_only_the_row_on_screen(screen, tab):
    page = screen
    start_labelling(page, "waiting.csv")
    page.keyboard.type("lcard")
    key(page, "Escape")
    expect(page.locator(".nbx-label-search input")).to_have_value("")
    first = row_on(page)
    tab.kernel.suspend()
    try:
        control(page, "Use it").click()
        page.keyboard.type("lgoogle pay\n" + "lgoogle pay\n1s")
        page.wait_for_function(_PILL, arg='"Embedding…"')
    finally:
        tab.kernel.resume()
    expect(page.get_by_role("alert")).to_contain_text("Some keys were not used")
    expect(page.locator(".nbx-last")).to_have_text(f"Row {first} is now google pay.")
    expect(page.locator(".nbx-progress")).to_have_text("1 labelled, 299 not")
    page.keyboard.type("1")
    expect(page.locator(".nbx-progress")).to_have_text("2 labelled, 298 not")
