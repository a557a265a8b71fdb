"""A new workbook with one sheet of values, for data that has no .xlsx file to copy."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np
from xlsxwriter import Workbook

from nbx_widgets.data.schema.cells import (
    SPREADSHEET_ERRORS,
    Unreadable,
    cell_text,
    is_missing_mark,
)
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.io.copies.revision import Cells, Revision
from nbx_widgets.io.copies.sheet_values import (
    LONG_INTEGER,
    PERCENTAGE,
    SheetColumns,
    check_size,
    checked_text,
    is_number,
    moment_format,
    new_width,
)
from nbx_widgets.io.formats.workbook import open_sheet

_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_READ_DATE = re.compile(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d)?")  # as a workbook's dates are read


class SheetValue(NamedTuple):
    value: object
    number_format: str | int = 0  # its code, or its number among Excel's own
    is_error: bool = False


_EMPTY = SheetValue("")


class _Exact(float):
    """A float that is written in full. XlsxWriter writes 16 digits, and it may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def new_workbook(revision: Revision) -> bytes:
    table, rows = revision.table, _plain_rows(revision)
    places = {name: place for place, name in enumerate(revision.public_columns)}
    top = 1 if revision.headings else 0  # the first row of data
    if table.sheet is not None and revision.fits_file:
        source = SheetColumns(revision)
        places = {name: source.first_column + at for name, at in revision.column_places.items()}
        rows, top = _edited_rows(revision, source), top + (table.header_place or 0)
        if revision.is_sent_on:
            places, rows = _without_private(revision, places, rows)
    file, formats, widths = io.BytesIO(), {}, dict[int, int]()
    with Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet(re.sub(r"[][:*?/\\]|^'|'$", " ", table.sheet or "Data")[:31])
        for line, row in enumerate(rows):
            check_size(line + 1, len(row))
            for place, cell in enumerate(row):
                code = cell.number_format or moment_format(cell.value) or 0
                if code and code not in formats:
                    formats[code] = book.add_format({"num_format": code})
                _write_cell(sheet, line, place, cell, formats.get(code))
                if top - 1 <= line < top + 100:
                    # A date or a number that does not fit would show as ########.
                    length = 19 if isinstance(cell.value, datetime) else len(cell_text(cell.value))
                    widths[place] = max(widths.get(place, 9), min(length + 4, 50))
        for name, place in places.items():
            width = new_width(revision, name) if name in revision.new_columns else widths.get(place)
            sheet.set_column(place, place, width, None, {"hidden": name in table.hidden_columns})
        sheet.freeze_panes(top, 0)
        if revision.new_columns:
            sheet.autofilter(top - 1, min(places.values()), line, max(places.values()))
    return file.getvalue()


def _edited_rows(revision: Revision, source: SheetColumns) -> Iterator[Sequence[SheetValue]]:
    """The sheet that was read, with its titles and totals."""
    (changed, added), places = revision.cells_to_write(), revision.column_places
    rows = _source_rows(revision)

    def with_cells(old: Sequence[SheetValue], cells: Cells) -> list[SheetValue]:
        row = [*old, *[_EMPTY] * (max(places.values()) + 1 - len(old))]
        for name, cell in cells.items():
            place = places[name]
            if name in revision.new_columns:
                row[place] = _new_value(revision, name, cell)
            else:
                usual = rows[source.examples[name][0]][place].number_format
                row[place] = SheetValue(source.typed(name, cell), row[place].number_format or usual)
        return [_EMPTY] * source.first_column + row

    for line, row in enumerate(rows):
        if line not in revision.removed:
            yield with_cells(row, changed.get(line, {}))
        if line == revision.row_places[-1]:
            yield from (with_cells([], cells) for cells in added)


def _source_rows(revision: Revision) -> list[list[SheetValue]]:
    """Read the sheet's cells, from the first column that is filled."""
    table = revision.table
    assert table.origin is not None
    sheet = open_sheet(table.origin.content, table.name, table.sheet)
    styles, formats, errors = sheet.styles(), sheet.survey.formats, sheet.survey.errors
    first, in_table = sheet.first_column, set(revision.row_places)
    rows = [
        [
            SheetValue(errors.get((line, at), value), formats[style], (line, at) in errors)
            for at, (value, style) in enumerate(zip(row, styles[line].tolist(), strict=True), first)
        ]
        for line, row in enumerate(sheet.rows())
    ]
    for (top, column), (bottom, _) in sheet.cells.merged_cell_ranges or ():
        if top in in_table and 0 <= column - first < len(rows[top]):  # it counts for each row
            for row in rows[top + 1 : bottom + 1]:
                row[column - first] = rows[top][column - first]
    return rows


def _new_value(revision: Revision, column: str, cell: object) -> SheetValue:
    is_share = column in revision.shares and not isinstance(cell, str)
    return SheetValue(cell, PERCENTAGE if is_share else 0)


def _without_private(
    revision: Revision, places: dict[str, int], rows: Iterator[Sequence[SheetValue]]
) -> tuple[dict[str, int], Iterator[Sequence[SheetValue]]]:
    gone = {places[name] for name in revision.private}
    moved = {name: at - sum(other < at for other in gone) for name, at in places.items()}
    return (
        {name: place for name, place in moved.items() if name not in revision.private},
        ([cell for place, cell in enumerate(row) if place not in gone] for row in rows),
    )


def _plain_rows(revision: Revision) -> Iterator[Sequence[SheetValue]]:
    def value_of(column: str, cell: object) -> SheetValue:
        if column in revision.new_columns:
            return _new_value(revision, column, cell)
        is_untyped = revision.read_from not in (None, "Parquet")
        if isinstance(cell, str) and is_untyped and not is_missing_mark(cell):
            return _typed(revision, column, cell)
        return SheetValue(revision.unlisted(column, cell))

    if headings := revision.headings:
        yield list(map(SheetValue, headings))
    for row in revision.public_rows():
        yield list(map(value_of, revision.public_columns, row))


def _typed(revision: Revision, column: str, text: str) -> SheetValue:
    """Read a file's cell as a number or a date, where that is beyond doubt."""
    notation = revision.notations.get(column)
    with suppress(Unreadable, ValueError):
        is_kept = LONG_INTEGER.fullmatch(text) or text in getattr(notation, "gaps", ())
        if isinstance(notation, NumberNotation) and not is_kept:
            return SheetValue(notation.read(text), _number_format(notation))
        if revision.read_from == "Excel" and (moment := _READ_DATE.fullmatch(text)):
            return SheetValue((datetime if moment[1] else date).fromisoformat(text))
    # Beside decimal commas, 1.234 in a column that is not read may be either number.
    if _is_lossless(text) and not (revision.has_decimal_commas and "." in text):
        return SheetValue(float(text))
    return SheetValue(text)


def _number_format(notation: NumberNotation) -> str | int:
    """Make a format with the unit as a literal, so that 5% stays the number 5."""
    if not notation.unit:
        return 0
    digits = f"#,##0.{'0' * notation.decimals}" if notation.decimals else "General"
    return f'"{notation.before}"{digits}"{notation.after}"'.replace('""', "")


def _is_lossless(text: str) -> bool:
    """Tell whether a spreadsheet's number loses nothing: "007" and a 20-digit id stay text."""
    if not _PLAIN_NUMBER.fullmatch(text) or len(text) > 25:
        return False
    return cell_text(float(text)) == text and not LONG_INTEGER.fullmatch(text)


def _write_cell(sheet: Any, line: int, place: int, cell: SheetValue, style: Any) -> None:
    value, text = cell.value, checked_text(cell.value, line + 1)
    if not text:
        sheet.write_blank(line, place, None, style)
    elif cell.is_error and text.lower() in SPREADSHEET_ERRORS:
        sheet.write_formula(line, place, text, style, text)  # the only way to write an error value
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(line, place, bool(value), style)
    elif moment_format(value):
        sheet.write_datetime(line, place, value, style)
    elif is_number(value):
        sheet.write_number(line, place, _Exact(text), style)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(line, place, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(line, place, text, style)
