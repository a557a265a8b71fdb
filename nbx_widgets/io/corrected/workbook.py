"""The corrected data as an Excel workbook of one sheet. Its cells are values, never formulas."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import LISTS, SPREADSHEET_ERRORS, cell_text, is_missing_mark
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.errors import NbxError
from nbx_widgets.io.corrected.corrections import (
    Cells,
    as_text,
    corrections,
    in_type_of,
    plain_table,
)
from nbx_widgets.io.loaded import LoadedData

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,}")  # Excel keeps 15 digits
_MOMENT_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _Cell(NamedTuple):
    value: object
    number_format: str | int = 0  # its code, or its number among Excel's own
    is_error: bool = False


class _Exact(float):
    """XlsxWriter writes 16 digits, and a float may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def write(data: Dataset) -> bytes:
    from xlsxwriter import Workbook  # only a download needs it

    title, header, rows = "Data", 0, _plain_rows(data)
    if isinstance(data, LoadedData):
        header = 0 if data.examples.has_header else -1
        if data.source.sheet is not None:
            title, rows = data.source.sheet, _own_rows(data)
            header += data.examples.header_place or 0
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet, formats = book.add_worksheet(re.sub(r"[][:*?/\\]|^'|'$", " ", title)[:31]), {}
        for line, row in enumerate(rows):
            if line >= EXCEL_ROWS or len(row) > EXCEL_COLUMNS:
                raise NbxError(
                    f"An Excel sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns, "
                    "and this data has more. Download it as CSV."
                )
            for place, cell in enumerate(row):
                code = cell.number_format or _moment_format(cell.value) or 0
                if code and code not in formats:
                    formats[code] = book.add_format({"num_format": code})
                _write_cell(sheet, line, place, cell, formats.get(code))
                if code and line == header + 1:  # or a date would show as ########
                    sheet.set_column(place, place, 19 if isinstance(cell.value, datetime) else 12)
        sheet.freeze_panes(header + 1, 0)
    return file.getvalue()


def _own_rows(data: LoadedData) -> Iterator[Sequence[_Cell]]:
    """The sheet that was read, with its titles and totals."""
    from nbx_widgets.io.formats.workbook import open_sheet

    assert data.source.origin is not None
    sheet = open_sheet(data.source.origin.content, data.source.name, data.source.sheet)
    edits, places, first = corrections(data), data.examples.column_places, sheet.first_column
    styles, formats, errors = sheet.styles(), sheet.survey.formats, sheet.survey.errors
    rows = [
        [
            _Cell(errors.get((line, at), value), formats[style], (line, at) in errors)
            for at, (value, style) in enumerate(zip(row, styles[line].tolist(), strict=True), first)
        ]
        for line, row in enumerate(sheet.rows())
    ]
    assert data.examples.row_places is not None
    lines = data.examples.row_places.tolist()
    examples = {
        name: next(
            (c for n in lines if not is_missing_mark(cell_text((c := rows[n][at]).value))),
            _Cell(""),
        )
        for name, at in places.items()
    }

    def with_cells(row: list[_Cell], cells: Cells) -> list[_Cell]:
        row = list(row)
        for name, cell in cells.items():
            example, old = examples[name], row[places[name]]
            value = in_type_of(example.value, data, name, _unlisted(data, name, cell))
            row[places[name]] = _Cell(value, old.number_format or example.number_format)
        return [_Cell("")] * first + row

    for line, row in enumerate(rows):
        if line not in edits.removed:
            yield with_cells(row, edits.changed.get(line, {}))
        if line == edits.last:
            yield from (with_cells([_Cell("")] * len(row), added) for added in edits.added)


def _plain_rows(data: Dataset) -> Iterator[Sequence[_Cell]]:
    headings, columns, rows = plain_table(data)
    notations = list(map(data.notation_of, columns))
    origin = data.source.origin if isinstance(data, LoadedData) else None
    is_all_text = origin is not None and origin.text is not None
    # Beside decimal commas, 1.234 in a column that is not read may be either number.
    has_commas = any(getattr(own, "mark", None) == "," for own in notations)

    def cell_of(name: str, notation: object, cell: object) -> _Cell:
        if isinstance(cell, str) and is_all_text and not is_missing_mark(cell):
            if isinstance(notation, NumberNotation) and not _LONG_INTEGER.fullmatch(cell):
                return _Cell(notation.read(cell), _number_format(notation))
            if _is_lossless(cell) and not (has_commas and "." in cell):
                return _Cell(float(cell))
        return _Cell(_unlisted(data, name, cell))

    if headings:
        yield list(map(_Cell, headings))
    for row in rows:
        yield list(map(cell_of, columns, notations, row))


def _unlisted(data: Dataset, name: str, cell: object) -> object:
    return as_text(data, name, cell) if isinstance(cell, LISTS) else cell


def _number_format(notation: NumberNotation) -> str | int:
    """The unit as a literal, so that 5% stays the number 5."""
    if not notation.unit:
        return 0
    digits = f"#,##0.{'0' * notation.decimals}" if notation.decimals else "General"
    return f'"{notation.before}"{digits}"{notation.after}"'.replace('""', "")


def _is_lossless(text: str) -> bool:
    """Whether a spreadsheet's number loses nothing: "007" and a 20-digit id stay text."""
    if not _PLAIN_NUMBER.fullmatch(text) or len(text) > 25:
        return False
    return cell_text(float(text)) == text and not _LONG_INTEGER.fullmatch(text)


def _moment_format(value: object) -> str | None:
    """None for all but the dates and times that Excel can hold."""
    if not isinstance(value, date | time | timedelta) or not cell_text(value):
        return None
    is_negative = isinstance(value, timedelta) and value < timedelta(0)
    if is_negative or getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return None
    return next(code for kind, code in _MOMENT_FORMATS.items() if isinstance(value, kind))


def _write_cell(sheet: Any, line: int, place: int, cell: _Cell, style: Any) -> None:
    value, text = cell.value, cell_text(cell.value)
    # Excel counts as UTF-16 does, where an emoji is two.
    if (length := len(text.encode("utf-16-le", errors="replace")) // 2) > EXCEL_CHARACTERS:
        raise NbxError(
            f"Row {line + 1:,} has a cell of {length:,} characters as Excel counts them, and it "
            f"holds {EXCEL_CHARACTERS:,}. Download the data as CSV."
        )
    if not text:
        sheet.write_blank(line, place, None, style)
    elif cell.is_error and text.lower() in SPREADSHEET_ERRORS:
        sheet.write_formula(line, place, text, style, text)  # the only way to write an error value
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(line, place, bool(value), style)
    elif _moment_format(value):
        sheet.write_datetime(line, place, value, style)
    elif _is_number(value):
        sheet.write_number(line, place, _Exact(text), style)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(line, place, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(line, place, text.encode(errors="replace").decode(), style)


def _is_number(value: object) -> bool:
    if isinstance(value, int | np.integer):
        return not _LONG_INTEGER.fullmatch(str(value))
    return isinstance(value, Real | Decimal) and math.isfinite(value)
