"""Excel workbooks.

Calamine reads the cells, after a pass over the sheet's XML. That is because it lays out a sheet's
whole rectangle and copies a shared string into every cell that uses it, so a small file could
exhaust memory. It also drops number formats, error values and which columns are hidden.
"""

import io
import math
import posixpath
import re
import struct
import zipfile
import zlib
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time
from functools import cached_property, lru_cache
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat
from xml.parsers.expat import ExpatError

import numpy as np
import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, counted, listed, not_found
from nbx_widgets.io import limits
from nbx_widgets.io.formats.xls import measure_sheets
from nbx_widgets.io.layout import Grid, find_table, gather
from nbx_widgets.io.table import Reading, SourceFile, Table, uncomputed_formulas

NumberFormat = str | int  # its code, or its number among Excel's own
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_BUILT_IN_PERCENTAGES = (9, 10)
_BLOCK_BYTES = 1 << 22
_LARGEST_INDEX_BYTES = 50 * limits.MEGABYTE
# A rectangle of more cells than this must not be nearly empty.
_SMALL_SHEET, _EMPTIEST = 2_000_000, 0.01
_SAVE, _COPY = "Save it as .xlsx or CSV.", "Copy its table into a workbook."
# Other files that are zip archives, each known by a part or by the type that it declares.
_OTHER_ARCHIVES = {
    "xl/workbook.bin": f"an Excel binary workbook (.xlsb). {_SAVE}",
    "index/document.iwa": f"a Numbers or Pages document. {_SAVE}",
    "word/document.xml": f"a Word document, not a table. {_COPY}",
    "ppt/presentation.xml": f"a PowerPoint presentation, not a table. {_COPY}",
    "application/vnd.oasis.opendocument.spreadsheet": f"an OpenDocument spreadsheet. {_SAVE}",
    "application/vnd.oasis.opendocument.text": f"an OpenDocument text, not a table. {_COPY}",
}


@dataclass
class SheetSurvey:
    """What calamine does not tell of a sheet. Rows and columns count from 0."""

    formats: list[NumberFormat] = field(default_factory=lambda: [0])  # by style
    styled: "array[int]" = field(default_factory=lambda: array("i"))  # row, column, style, …
    errors: dict[tuple[int, int], str] = field(default_factory=dict)
    hidden: list[range] = field(default_factory=list)  # columns
    # By column, the rows with a formula whose value is not stored.
    uncomputed: dict[int, list[int]] = field(default_factory=dict)

    def styles(self, shape: tuple[int, int], first_column: int) -> Ints:
        """Give each cell's place in `formats`, as rows x columns."""
        rows, columns, styles = np.asarray(self.styled).reshape(-1, 3).T
        columns = columns - first_column
        is_in = (rows < shape[0]) & (columns >= 0) & (columns < shape[1])
        grid = np.zeros(shape, dtype=np.int32)
        grid[rows[is_in], columns[is_in]] = styles[is_in]
        return grid


def is_percentage(number_format: NumberFormat) -> bool:
    if isinstance(number_format, int):
        return number_format in _BUILT_IN_PERCENTAGES
    return "%" in _LITERAL.sub("", number_format)


class Archive:
    """An .xlsx file, of which all but the sheets is within the limits."""

    def __init__(self, raw: bytes, name: str) -> None:
        self._zip, self._name = zipfile.ZipFile(io.BytesIO(raw)), name
        self._parts = {part.filename.lower(): part for part in self._zip.infolist()}
        size = sum(part.file_size for part in self._zip.infolist())
        limits.UNPACKED_MB.check(size / limits.MEGABYTE, name)
        if "xl/workbook.xml" not in self._parts:
            signs = {*self._parts, next(self._blocks("mimetype"), b"").decode(errors="replace")}
            known = (what for sign, what in _OTHER_ARCHIVES.items() if sign in signs)
            other = "a zip archive, but not an .xlsx workbook. Unpack it, and open the file inside."
            raise NbxError(f"{name} is {next(known, other)}")
        for path in self._parts:
            # Reading to the end also fails on a part that is larger than it claims.
            cells = sum(block.count(b"<c ") + block.count(b"<si") for block in self._blocks(path))
            limits.SHEET_CELLS.check(cells, name)
        self._string_lengths = self._measure_strings()
        self._formats = self._number_formats()

    def survey(self, sheet: str) -> SheetSurvey:
        survey, lengths = SheetSurvey(self._formats), self._string_lengths
        is_formatted = [code != 0 for code in self._formats]
        row = column = -1
        kind, value, is_uncomputed, is_in_value = "", "", False, False
        filled = characters = last_row = last_column = 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, kind, value, filled, last_row, last_column
            nonlocal is_uncomputed, is_in_value
            tag = tag.rpartition(":")[2]
            if tag == "c":
                close_cell()
                column, kind = column + 1, attributes.get("t", "n")
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    row, column = int(place[len(letters) :]) - 1, _column_number(letters)
                style = int(attributes.get("s", 0))
                if 0 < style < len(is_formatted) and is_formatted[style]:
                    survey.styled.extend((row, column, style))
            elif tag in ("v", "is"):
                filled, value, is_in_value = filled + 1, "", True
                is_uncomputed = is_uncomputed and kind != "str"  # a formula may give no text
                last_row, last_column = max(last_row, row), max(last_column, column)
            elif tag == "f" and kind:
                is_uncomputed = True
            elif tag in ("row", "extLst"):
                close_cell()
                row, column = int(attributes.get("r", row + 2)) - 1, -1
            elif tag == "col" and (
                attributes.get("hidden") in ("1", "true") or attributes.get("width") == "0"
            ):
                survey.hidden.append(range(int(attributes["min"]) - 1, int(attributes["max"])))

        def text(piece: str) -> None:
            nonlocal value, is_uncomputed
            if is_uncomputed and is_in_value and not piece.isspace():
                is_uncomputed = False
            if kind in ("s", "e"):
                value += piece[:20].strip()

        def close_cell() -> None:
            nonlocal kind, value, characters, is_uncomputed, is_in_value
            if kind == "s" and value.isdecimal() and int(value) < len(lengths):
                characters += lengths[int(value)]
            elif kind == "e" and value:
                survey.errors[row, column] = value
            elif is_uncomputed:
                survey.uncomputed.setdefault(column, []).append(row)
            kind, value, is_uncomputed, is_in_value = "", "", False, False

        subject = f"The sheet {sheet!r} of {self._name}"
        for _ in self._parse(self._sheet_paths.get(sheet, ""), start, text):
            limits.SHEET_CELLS.check(max(filled, len(survey.styled) / 3), subject)
            limits.UNPACKED_MB.check(characters / limits.MEGABYTE, subject)
        close_cell()
        limits.UNPACKED_MB.check(characters / limits.MEGABYTE, subject)
        _check_area(last_row + 1, last_column + 1, filled, subject)
        return survey

    def _measure_strings(self) -> "array[int]":
        lengths = array("q")

        def start(tag: str, _: object) -> None:
            if tag.rpartition(":")[2] == "si":
                lengths.append(0)

        def text(piece: str) -> None:
            if lengths:
                lengths[-1] += len(piece.encode())

        for _ in self._parse("xl/sharedstrings.xml", start, text):
            limits.SHEET_CELLS.check(len(lengths), self._name)
        return lengths

    def _number_formats(self) -> list[NumberFormat]:
        styles = self._index("xl/styles.xml")
        codes = {
            entry.get("numFmtId"): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        numbers = (style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return [0, *(codes.get(number) or int(number) for number in list(numbers)[1:])]

    @cached_property
    def _sheet_paths(self) -> dict[str, str]:
        links = self._index("xl/_rels/workbook.xml.rels")
        paths = {entry.get("Id"): posixpath.join("/xl", entry.get("Target", "")) for entry in links}
        return {
            sheet.get("name", ""): posixpath.normpath(paths[link]).lstrip("/").lower()
            for sheet in self._index("xl/workbook.xml").iterfind("{*}sheets/{*}sheet")
            for attribute, link in sheet.attrib.items()
            if attribute.endswith("}id") and link in paths
        }

    def _index(self, path: str) -> ElementTree.Element:
        """Parse one of the archive's small parts."""
        if path not in self._parts:
            return ElementTree.Element("absent")
        if self._parts[path].file_size > _LARGEST_INDEX_BYTES:
            raise NbxError(f"{self._name} has too many styles or sheets. Save its table as CSV.")
        return ElementTree.fromstring(self._zip.read(self._parts[path]))

    def _blocks(self, path: str) -> Iterator[bytes]:
        if path in self._parts:
            with self._zip.open(self._parts[path]) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    yield block

    def _parse(
        self, path: str, start: Callable[[str, dict[str, str]], None], text: Callable[[str], None]
    ) -> Iterator[None]:
        """Parse a part, and pause after each block for the caller to check the limits."""
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.CharacterDataHandler = start, text
        parser.buffer_text = True
        for block in self._blocks(path):
            parser.Parse(block)
            yield


def _check_area(rows: int, columns: int, filled: int, subject: str) -> None:
    if rows * columns > _SMALL_SHEET and filled < _EMPTIEST * rows * columns:
        raise NbxError(
            f"{subject} is nearly empty, but stray cells stretch it to row {rows:,} and column "
            f"{columns:,}. Delete what lies outside the table."
        )
    limits.SHEET_CELLS.check(rows * columns, subject)


def _survey_xls(raw: bytes, name: str) -> list[SheetSurvey]:
    """Survey and check all the sheets of an .xls file, as calamine reads them all."""
    sheets = measure_sheets(raw, name)
    for number, sheet in enumerate(sheets, 1):
        _check_area(sheet.rows, sheet.columns, sheet.filled, f"Sheet {number} of {name}")
    limits.SHEET_CELLS.check(sum(sheet.rows * sheet.columns for sheet in sheets), name)
    return [SheetSurvey(hidden=sheet.hidden) for sheet in sheets]


@lru_cache(maxsize=20_000)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(letters.upper()[::-1])) - 1


_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    ElementTree.ParseError,
    EOFError,
    LookupError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
    struct.error,
)


@dataclass(frozen=True)
class Sheet:
    """A worksheet from its first row, and from the first column that is filled."""

    cells: CalamineSheet
    survey: SheetSurvey
    siblings: list[str]  # all of the workbook's sheets, this one too

    @property
    def first_column(self) -> int:
        return self.cells.start[1] if self.cells.start else 0

    @property
    def shape(self) -> tuple[int, int]:
        return (self.cells.end[0] + 1 if self.cells.end else 0), self.cells.width

    def rows(self) -> Iterator[list[Any]]:
        try:
            yield from self.cells.iter_rows() if self.cells.height else []
        except BaseException as error:
            # A panic in Rust is no Exception, and its class cannot be imported.
            if type(error).__name__ not in ("OverflowError", "PanicException"):
                raise
            raise NbxError(
                f"The sheet {self.cells.name!r} has a date or a duration that is out of range. "
                "Format the cell that shows ##### as a number."
            ) from None

    def styles(self) -> Ints:
        return self.survey.styles(self.shape, self.first_column)


def read_workbook(raw: bytes, name: str, reading: Reading, heading: str | None) -> Table:
    sheet = open_sheet(raw, name, reading.sheet)
    chosen, sheets = sheet.cells.name, sheet.siblings
    grid = grid_of(sheet, name)
    table = find_table(grid, name, reading, heading)
    if table.frame.empty and sheet.survey.uncomputed:
        raise uncomputed_formulas(f"The sheet {chosen!r} of {name}")
    if grid.cells.empty:
        raise NbxError(f"The sheet {chosen!r} is empty. {name} has: {listed(sheets)}.")
    table = _with_merged_cells(_surveyed(table, sheet), sheet)
    table = replace(table, sheets=tuple(sheets), sheet=chosen, origin=SourceFile("Excel", raw))
    if reading.sheet is None and len(sheets) > 1:
        others = listed(other for other in sheets if other != chosen)
        return table.noting(f"The sheet {chosen!r} is read. The others are: {others}.")
    return table


def _surveyed(table: Table, sheet: Sheet) -> Table:
    """Mark the table's hidden columns, and its formulas without a value."""
    survey = sheet.survey
    names = {place + sheet.first_column: name for name, place in table.column_places.items()}
    is_hidden = np.zeros(max(names, default=0) + 1, dtype=bool)
    for columns in survey.hidden:
        is_hidden[columns.start : columns.stop] = True
    return replace(
        table,
        hidden_columns=frozenset(name for at, name in names.items() if is_hidden[at]),
        uncomputed={names[at]: rows for at, rows in survey.uncomputed.items() if at in names},
    )


def _with_merged_cells(table: Table, sheet: Sheet) -> Table:
    """Give a cell that is merged over several rows to each of them. Only the first holds it."""
    rows = table.row_places
    names = {place + sheet.first_column: name for name, place in table.column_places.items()}
    sources: dict[str, Ints] = {}  # by column, the row whose cell each row shows
    for (top, column), (bottom, _) in sheet.cells.merged_cell_ranges or ():
        if rows is not None and column in names and top in rows[rows.searchsorted(top) :][:1]:
            first, stop = rows.searchsorted([top, bottom + 1])
            if names[column] not in sources:
                sources[names[column]] = np.arange(len(rows))
            sources[names[column]][first:stop] = first
    frame, numbers, count = table.frame.copy(deep=False), dict(table.numbers), 0
    for name, source in sources.items():
        is_empty = (frame[name] == "").to_numpy()
        is_covered = is_empty & ~is_empty[source]
        shown = np.where(is_covered, source, np.arange(len(source)))
        frame[name] = frame[name].iloc[shown].set_axis(frame.index)
        if name in numbers:
            numbers[name] = pd.Series(numbers[name].to_numpy()[shown])
        count += int(is_covered.sum())
    if not count:
        return table
    note = f"A merged cell counts for each of its rows, which fills {counted(count, 'cell')}."
    return replace(table, frame=frame, numbers=numbers).noting(note)


def open_sheet(raw: bytes, name: str, wanted: str | int | None) -> Sheet:
    """Open the wanted sheet, or else the first that has two columns and three rows."""
    try:
        archive = Archive(raw, name) if raw.startswith(b"PK") else None
        surveys = [] if archive else _survey_xls(raw, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        found = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        found.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
        sheets = [about.name for about in found]
        if not sheets:
            raise NbxError(f"{name} has no worksheet. Choose another file.")

        def opened(title: str) -> Sheet:
            survey = archive.survey(title) if archive else surveys[book.sheet_names.index(title)]
            return Sheet(book.get_sheet_by_name(title), survey, sheets)

        if wanted is not None:
            return opened(_sheet_named(wanted, sheets))
        tables = (
            sheet
            for sheet in map(opened, sheets)
            if sheet.cells.width > 1 and sheet.cells.height > 2
        )
        return next(tables, None) or opened(sheets[0])
    except _DAMAGE as error:
        raise NbxError(
            f"Cannot read {name} as a workbook ({error}). Save it again, without a password."
        ) from None


def grid_of(sheet: Sheet, name: str) -> Grid:
    numbers = np.full(sheet.shape, np.nan)

    def texts() -> Iterator[list[str]]:
        for place, row in enumerate(sheet.rows()):
            numbers[place] = [cell if type(cell) in (float, int) else math.nan for cell in row]
            yield list(map(_text, row))

    grid = gather(texts(), name)
    are_percentages = np.array(list(map(is_percentage, sheet.survey.formats)))
    return grid._replace(numbers=numbers, is_percentage=are_percentages[sheet.styles()])


def _sheet_named(wanted: str | int, sheets: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(sheets, 1)}
    known = by_number | {fold(name): name for name in sheets}
    if fold(str(wanted)) not in known:
        raise not_found("sheet", wanted, sheets)
    return known[fold(str(wanted))]


def _text(cell: object) -> str:
    if isinstance(cell, datetime) and cell.time() == time.min:
        return str(cell.date())
    return cell_text(cell)
