"""Excel workbooks."""

import io
import re
import zipfile
import zlib
from dataclasses import replace
from datetime import datetime, time

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ...errors import NbxError, not_found
from .. import limits
from ..cells import cell_text, fold
from ..layout import Header, find_table
from ..phrases import listed
from ..table import Table
from .grid import gather

_FILLED_CELL = re.compile(rb"""[<:]c\s[^<>]*?\br=["']([A-Za-z]{1,9})(\d{1,12})["'][^<>]*(?<!/)>""")
_BLOCK_BYTES = 1 << 22
_LONGEST_TAG = 500


def read_workbook(raw: bytes, name: str, sheet: str | int | None, header: Header) -> Table:
    try:
        if raw.startswith(b"PK"):
            _check_size(raw, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        found = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        found.sort(key=lambda about: about.visible != SheetVisibleEnum.Visible)
        sheets = [about.name for about in found]
        if not sheets:
            raise NbxError(f"{name} has no worksheet. Choose another file.")
        if sheet is None:
            chosen = _first_table(book, sheets)
        else:
            chosen = book.get_sheet_by_name(_sheet_named(sheet, sheets))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise NbxError(
            f"Cannot read {name} as a workbook ({error}). Save it again, without a password."
        ) from None
    rows = chosen.iter_rows() if chosen.height else []
    grid = gather(([_text(cell) for cell in row] for row in rows), name)
    if grid.cells.empty:
        raise NbxError(f"The sheet {chosen.name!r} is empty. {name} has: {listed(sheets)}.")
    table = replace(find_table(grid, name, header), sheets=tuple(sheets), sheet=chosen.name)
    if sheet is None and len(sheets) > 1:
        others = listed(other for other in sheets if other != chosen.name)
        return table.noting(f"The sheet {chosen.name!r} is read. The others are: {others}.")
    return table


def _check_size(raw: bytes, name: str) -> None:
    """Calamine lays out a sheet's whole rectangle, so one far-off cell would exhaust memory."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        parts = archive.infolist()
        limits.UNPACKED_MB.check(sum(part.file_size for part in parts) / limits.MEGABYTE, name)
        if "xl/workbook.xml" not in archive.namelist():
            raise NbxError(
                f"{name} is a zip archive, but not an .xlsx workbook. "
                "Unpack it, or save it as .xlsx or CSV."
            )
        for part in parts:
            rows = columns = 0
            # Reading to the end also fails on a part that is larger than it claims.
            with archive.open(part) as stream:
                overlap = b""
                while block := stream.read(_BLOCK_BYTES):
                    if places := _FILLED_CELL.findall(overlap + block):
                        letters, numbers = map(set, zip(*places, strict=True))
                        rows = max(rows, *map(int, numbers))
                        columns = max(columns, *map(_column_number, letters))
                        limits.check_shape(rows - 1, columns, f"A sheet of {name}")
                    overlap = block[-_LONGEST_TAG:]


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))


def _first_table(book: CalamineWorkbook, sheets: list[str]) -> CalamineSheet:
    """Passes over a cover sheet, which has a single column or a row or two."""
    for name in sheets:
        sheet = book.get_sheet_by_name(name)
        if sheet.width > 1 and sheet.height > 2:
            return sheet
    return book.get_sheet_by_name(sheets[0])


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
