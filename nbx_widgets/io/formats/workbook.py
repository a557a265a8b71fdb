"""Excel workbooks.

Calamine reads the cells, after a pass over the sheet's XML. That is because it lays out a sheet's
whole rectangle and copies a shared string into every cell that uses it, so a small file could
exhaust memory. It also drops number formats and error values.
"""

import io
import math
import posixpath
import re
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
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, listed, not_found
from nbx_widgets.io import limits
from nbx_widgets.io.layout import Grid, find_table, gather
from nbx_widgets.io.table import Reading, SourceFile, Table

NumberFormat = str | int  # its code, or its number among Excel's own
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_BUILT_IN_PERCENTAGES = (9, 10)
_BLOCK_BYTES = 1 << 22
_LARGEST_INDEX_BYTES = 50 * limits.MEGABYTE
# A rectangle of more cells than this must not be nearly empty.
_SMALL_SHEET, _EMPTIEST = 2_000_000, 0.01


@dataclass
class SheetSurvey:
    """A sheet's number formats and error values. Rows and columns count from 0."""

    formats: list[NumberFormat] = field(default_factory=lambda: [0])  # by style
    styled: "array[int]" = field(default_factory=lambda: array("i"))  # row, column, style, …
    errors: dict[tuple[int, int], str] = field(default_factory=dict)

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
            raise NbxError(
                f"{name} is a zip archive, but not an .xlsx workbook. "
                "Unpack it, or save it as .xlsx or CSV."
            )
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
        kind, value = "", ""
        filled = characters = last_row = last_column = 0

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, kind, value, filled, last_row, last_column
            tag = tag.rpartition(":")[2]
            if tag == "c":
                close_cell()
                column, kind = column + 1, attributes.get("t", "")
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    row, column = int(place[len(letters) :]) - 1, _column_number(letters)
                style = int(attributes.get("s", 0))
                if 0 < style < len(is_formatted) and is_formatted[style]:
                    survey.styled.extend((row, column, style))
            elif tag in ("v", "is"):
                filled, value = filled + 1, ""
                last_row, last_column = max(last_row, row), max(last_column, column)
            elif tag == "row":
                close_cell()
                row, column = int(attributes.get("r", row + 2)) - 1, -1

        def text(piece: str) -> None:
            nonlocal value
            if kind in ("s", "e"):
                value += piece[:20].strip()

        def close_cell() -> None:
            nonlocal kind, value, characters
            if kind == "s" and value.isdecimal() and int(value) < len(lengths):
                characters += lengths[int(value)]
            elif kind == "e" and value:
                survey.errors[row, column] = value
            kind = value = ""

        subject = f"The sheet {sheet!r} of {self._name}"
        for _ in self._parse(self._sheet_paths.get(sheet, ""), start, text):
            limits.SHEET_CELLS.check(max(filled, len(survey.styled) / 3), subject)
            limits.UNPACKED_MB.check(characters / limits.MEGABYTE, subject)
        close_cell()
        limits.UNPACKED_MB.check(characters / limits.MEGABYTE, subject)
        area = (last_row + 1) * (last_column + 1)
        if area > _SMALL_SHEET and filled < _EMPTIEST * area:
            raise NbxError(
                f"{subject} is nearly empty, but stray cells stretch it to row {last_row + 1:,} "
                f"and column {last_column + 1:,}. Delete what lies outside the table."
            )
        limits.SHEET_CELLS.check(area, subject)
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
    if grid.cells.empty:
        raise NbxError(f"The sheet {chosen!r} is empty. {name} has: {listed(sheets)}.")
    table = find_table(grid, name, reading, heading)
    table = replace(table, sheets=tuple(sheets), sheet=chosen, origin=SourceFile("Excel", raw))
    if reading.sheet is None and len(sheets) > 1:
        others = listed(other for other in sheets if other != chosen)
        return table.noting(f"The sheet {chosen!r} is read. The others are: {others}.")
    return table


def open_sheet(raw: bytes, name: str, wanted: str | int | None) -> Sheet:
    """Open the wanted sheet, or else the first that has two columns and three rows."""
    try:
        archive = Archive(raw, name) if raw.startswith(b"PK") else None
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        found = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        found.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
        sheets = [about.name for about in found]
        if not sheets:
            raise NbxError(f"{name} has no worksheet. Choose another file.")

        def opened(title: str) -> Sheet:
            survey = archive.survey(title) if archive else SheetSurvey()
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
