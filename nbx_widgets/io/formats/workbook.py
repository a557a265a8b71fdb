"""Excel workbooks."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time
from typing import Any
from xml.etree.ElementTree import ParseError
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
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.io.formats.sheet_survey import Archive, Survey, is_percentage
from nbx_widgets.io.grid import Grid, gather
from nbx_widgets.io.layout import find_table
from nbx_widgets.io.table import Origin, Reading, Table

_DAMAGE: tuple[type[Exception], ...] = (
    *(CalamineError, zipfile.BadZipFile, zlib.error, ExpatError, ParseError),
    *(EOFError, LookupError, OSError, OverflowError, RuntimeError, ValueError),
)


@dataclass(frozen=True)
class Sheet:
    """Its rows start with the sheet's first, and its columns with the first that is filled."""

    cells: CalamineSheet
    survey: Survey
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
    table = replace(table, sheets=tuple(sheets), sheet=chosen, origin=Origin("Excel", raw))
    if reading.sheet is None and len(sheets) > 1:
        others = listed(other for other in sheets if other != chosen)
        return table.noting(f"The sheet {chosen!r} is read. The others are: {others}.")
    return table


def open_sheet(raw: bytes, name: str, wanted: str | int | None) -> Sheet:
    """Without `wanted`, passes over a cover sheet, which has a single column or a row or two."""
    try:
        archive = Archive(raw, name) if raw.startswith(b"PK") else None
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        found = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        found.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
        sheets = [about.name for about in found]
        if not sheets:
            raise NbxError(f"{name} has no worksheet. Choose another file.")

        def opened(title: str) -> Sheet:
            survey = archive.survey(title) if archive else Survey()
            return Sheet(book.get_sheet_by_name(title), survey, sheets)

        if wanted is not None:
            return opened(_sheet_named(wanted, sheets))
        tables = (
            own for own in map(opened, sheets) if own.cells.width > 1 and own.cells.height > 2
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
