"""Cells that some releases of Calamine misread, or crash on."""

import io

import pytest
from xlsxwriter import Workbook

import nbx_widgets as nbx
from tests.io.files import rows_of, workbook

DATE, DURATION = "yyyy-mm-dd", "[h]:mm:ss"


def holding(cell, number_format="General", top=0, left=0):
    """By XlsxWriter, which escapes control characters as Excel does."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": number_format})
        sheet.write_column(top, left, ["cell", cell, cell], style)
        sheet.write_column(top, left + 1, ["kind", "cat", "dog"])
    return file.getvalue()


@pytest.mark.parametrize(
    ("cell", "number_format", "text"),
    [
        ("one\r\ntwo", "General", "one\r\ntwo"),
        ("_x000D_", "General", "_x000D_"),
        (1, DATE, "1900-01-01"),
        (45_000.25, DATE, "2023-03-15 06:00:00"),
        (2_958_465, DATE, "9999-12-31"),
        (2_958_466, DATE, "2958466"),
        (1e12, DATE, "1000000000000"),
        (1.5, DURATION, "1 day, 12:00:00"),
        (-1, DURATION, "-1 day, 0:00:00"),
    ],
)
def test_a_cell_is_read(cell, number_format, text):
    assert rows_of(holding(cell, number_format))[1] == [text, "cat"]


@pytest.mark.parametrize("serial", [-1, -700_000])
def test_a_date_before_1900_loses_no_row(serial):
    assert [kind for _, kind in rows_of(holding(serial, DATE))] == ["kind", "cat", "dog"]


@pytest.mark.parametrize(("serial", "code"), [(-1e12, DATE), (-1e12, DURATION), (1e10, DURATION)])
def test_a_time_out_of_range_is_refused(serial, code):
    with pytest.raises(nbx.NbxError, match="out of range"):
        rows_of(holding(serial, code))


def test_a_table_need_not_start_at_a1():
    assert rows_of(holding("x", top=3, left=2)) == [["cell", "kind"], ["x", "cat"], ["x", "dog"]]


def test_an_empty_sheet_is_named():
    with pytest.raises(nbx.NbxError, match="'Blank' is empty"):
        rows_of(workbook(Blank=[]))
