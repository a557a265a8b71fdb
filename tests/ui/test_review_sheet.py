"""A colleague's part is played by openpyxl."""

import csv
import io
import re

import openpyxl
import pytest

import nbx_widgets as nbx
from tests.ui.screen import MESSAGES, Screen, messages, on_messages
from tests.ui.tables import assert_like, on_houses, tickets

DECISIONS = {"7": "spam", "1": "spam", "3": "(remove this row)"}


@pytest.fixture
def screen():
    screen = on_messages()
    screen.ask(text="win lunch")
    return screen.go("Review")


def sheet_of(screen, decisions=None):
    book = openpyxl.load_workbook(io.BytesIO(screen.press("Send a review sheet")[1]))
    for row in book.active.iter_rows(min_row=2):
        row[1].value = (decisions or {}).get(row[0].value)
    return book.active


def as_it_is(sheet):
    file = io.BytesIO()
    sheet.parent.save(file)
    return file.getvalue()


def rearranged(sheet):
    heading, *rows = sheet.values
    other = openpyxl.Workbook().active
    for row in [heading, *sorted(rows, key=lambda row: row[4])]:
        other.append([*reversed(row), "a remark"])
    return as_it_is(other)


def as_csv(sheet):
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows(sheet.values)
    return file.getvalue().encode("utf-8-sig")


def send_back(screen, content, name="review.xlsx"):
    screen.go("Review").upload("Upload a filled-in review sheet", name, content)


def test_it_has_the_list_and_a_drop_down_of_the_labels(screen):
    sheet = sheet_of(screen)
    assert [row[:5] for row in sheet.values][:2] == [
        ("Row", "Your decision", "Label now", "Suggested", "text"),
        ("7", None, "ham", "spam", "win cash now"),
    ]
    assert [row[0] for row in sheet.values][1:] == ["7", "1", "3"]  # those that it gets wrong
    (rule,) = sheet.data_validations.dataValidation
    assert (rule.type, str(rule.sqref)) == ("list", f"B2:B{sheet.max_row}")
    name, cells = rule.formula1.split("!")
    choices = [cell.value for (cell,) in sheet.parent[name][cells.replace("$", "")]]
    assert choices == ["ham", "spam", "(remove this row)"]


@pytest.mark.parametrize("saved", [as_it_is, rearranged, as_csv])
def test_the_decisions_come_back_as_edits_in_one_step(screen, saved):
    name = "review.csv" if saved is as_csv else "review.xlsx"
    send_back(screen, saved(sheet_of(screen, DECISIONS)), name)
    assert "1 row relabelled, 1 removed and 1 kept" in screen.message
    assert_like(screen, [*MESSAGES[:2], *MESSAGES[3:6], ("win cash now", "spam")])
    assert "Kept row 1 as spam." in screen.edits()
    screen.press("Undo")
    assert screen.edits() == []


def test_it_can_come_back_to_another_screen_and_twice(screen):
    content, later = as_it_is(sheet_of(screen, DECISIONS)), on_messages()
    for _ in range(2):
        send_back(later, content)
        assert len(later.edits()) == 3


def test_rows_that_have_changed_since_are_left_to_settle(screen):
    content = as_it_is(sheet_of(screen, {"7": "spam", "1": "ham", "3": "ham"}))
    screen.press("Other")
    screen.press("Edit the row")
    screen.submit(cell_text="win cash soon")
    screen.visit(1)
    screen.press("Change row 1")
    screen.press("Remove the row")
    send_back(screen, content)
    assert screen.texts("row-id") == ["row 7", "row 1"]
    assert screen.has("To settle (2)")
    labels = screen.dashboard.data.to_frame().label
    assert labels[[1, 2, 3, 7]].tolist() == ["spam", "spam", "ham", "ham"]


def signed(sheet, name):
    sheet.cell(2, [cell.value for cell in sheet[1]].index("Your name") + 1, name)
    return as_it_is(sheet)


def test_two_sheets_that_disagree_stand_side_by_side(screen):
    first = signed(sheet_of(screen, {"7": "spam", "1": "spam", "3": "ham"}), "first reviewer")
    second = signed(sheet_of(screen, {"7": "spam", "1": "ham", "3": "remove"}), "second reviewer")
    send_back(screen, first)
    send_back(screen, second)
    assert "agrees with decisions here on 1 row, and differs on 2" in screen.message
    sides = [re.sub(r", \d{4}-.*", "", side) for side in screen.texts("side")]
    assert sorted(sides) == [
        "Keep as spamfirst reviewer",
        "Relabel as hamfirst reviewer",
        "Relabel as hamsecond reviewer",
        "Remove the rowsecond reviewer",
    ]
    assert_like(screen, [*MESSAGES[:6], ("win cash now", "spam")])
    screen.go("Review").press("Use this on row 3: Remove")
    screen.press("Leave the row as it is")
    assert not screen.has("To settle")
    assert_like(screen, [*MESSAGES[:2], *MESSAGES[3:6], ("win cash now", "spam")])


def test_a_sheet_does_not_overrule_a_row_that_was_kept_since(screen):
    content = as_it_is(sheet_of(screen, {"7": "spam"}))
    screen.press("Keep")
    send_back(screen, content)
    assert screen.has("To settle (1)")
    assert_like(screen)


def test_a_text_that_was_corrected_in_the_sheet_is_applied(screen):
    sheet = sheet_of(screen)
    sheet["E2"] = "team lunch now"
    send_back(screen, as_it_is(sheet))
    assert "1 corrected" in screen.message
    assert_like(screen, [*MESSAGES[:6], ("team lunch now", "ham")])


@pytest.mark.parametrize(
    ("now", "typed", "sides"),
    [
        (("win cash now", "spam"), "win less", ["Relabel as spam; text: “win less”"]),
        (("win more", "ham"), "win less", ["Relabel as spam", "Relabel as spam; text: “win less”"]),
        (("win more", "ham"), "win cash now", ["Relabel as spam"]),
    ],
)
def test_a_correction_is_offered_though_the_file_has_changed_its_row(now, typed, sides):
    def opened(frame):
        table = frame.rename_axis("id").reset_index()
        return Screen(nbx.dashboard(table, label="label", text="text", id="id")).go("Review")

    sheet, later = sheet_of(opened(messages()), {"7": "spam"}), messages()
    sheet["E2"], later.loc[7] = typed, now
    send_back(screen := opened(later), as_it_is(sheet))
    assert sorted(side.partition("review.xlsx")[0] for side in screen.texts("side")) == sides


def test_an_answer_that_is_no_label_is_named_and_left_alone(screen):
    send_back(screen, as_it_is(sheet_of(screen, {"7": "spma", "1": "ham"})))
    assert "7 (spma)" in screen.message
    assert screen.edits() == ["Row 1: spam → ham."]


def test_a_text_like_a_formula_stays_text():
    frame = messages().replace({"win cash now": "=1+1 win cash", "spam": "=A1"})
    screen = Screen(nbx.dashboard(frame, label="label", text="text")).go("Review")
    sheet = sheet_of(screen, {"7": "=A1"})
    line = next(row for row in sheet.iter_rows() if row[0].value == "7")
    line[1].data_type = "s"  # as Excel takes it in a cell that is formatted as text
    assert (line[4].value, line[1].number_format) == ("=1+1 win cash", "@")
    assert "f" not in {cell.data_type for own in sheet.parent for row in own for cell in row}
    send_back(screen, as_it_is(sheet))
    assert screen.dashboard.data.to_frame().label[7] == "=A1"


def test_a_number_can_be_corrected():
    screen = on_houses()[0].wait().go("Review")
    row = screen.texts("row-id")[0].removeprefix("row ")
    send_back(screen, as_it_is(sheet_of(screen, {row: 123.5})))
    assert screen.dashboard.data.to_frame().price[int(row)] == 123.5


def newer(sheet):
    for (cell,) in sheet.iter_rows(min_col=sheet.max_column):
        cell.value = cell.value.replace("nbx review 1:", "nbx review 2:")


@pytest.mark.parametrize(
    ("decisions", "change", "reason"),
    [
        (DECISIONS, newer, "newer"),
        (DECISIONS, lambda sheet: sheet.delete_cols(sheet.max_column), "not a review sheet"),
        ({}, lambda sheet: None, "no decisions"),
    ],
)
def test_a_sheet_that_cannot_be_used_is_refused(screen, decisions, change, reason):
    sheet = sheet_of(screen, decisions)
    change(sheet)
    send_back(screen, as_it_is(sheet))
    assert reason in screen.message
    assert screen.edits() == []


def test_a_sheet_whose_rows_have_all_changed_is_to_settle():
    def on(table):
        return Screen(nbx.dashboard(table.reset_index(), label="team", text="text", id="key"))

    sheet = on(tickets()).go("Review").press("Send a review sheet")[1]
    book = openpyxl.load_workbook(io.BytesIO(sheet))
    book["Review"]["B2"] = "sales"
    book.save(file := io.BytesIO())
    screen = on(tickets().assign(site="Rome")).go("Review")
    screen.upload("Upload a filled-in", "sheet.xlsx", file.getvalue())
    assert (screen.failure, screen.has("To settle (1)")) == ("", True)
