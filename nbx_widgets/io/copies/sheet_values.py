"""What a cell of a spreadsheet can hold, and the values that edits become there."""

import io
import math
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real

import numpy as np
from python_calamine import CalamineWorkbook

from nbx_widgets.data.schema.cells import cell_text, is_missing_mark
from nbx_widgets.data.schema.notation import stored_like
from nbx_widgets.errors import NbxError
from nbx_widgets.io.copies.revision import Revision

MOST_ROWS, MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
LONG_INTEGER = re.compile(r"-?[0-9]{16,}")  # Excel keeps 15 digits
PERCENTAGE = 10  # the number of Excel's format 0.00%
_MOMENT_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class SheetColumns:
    """Where the table's columns are in the sheet that was read, and which types they have."""

    def __init__(self, revision: Revision) -> None:
        table, self._revision = revision.table, revision
        assert table.origin is not None
        # It was checked against the limits when it was read, which takes far longer than this.
        book = CalamineWorkbook.from_filelike(io.BytesIO(table.origin.content))
        sheet = book.get_sheet_by_name(table.sheet or "")
        self.first_column = sheet.start[1] if sheet.start else 0
        # By column, the first row whose cell shows the column's type, and that cell.
        self.examples: dict[str, tuple[int, object]] = {}
        wanted, rows = dict(table.column_places), set(revision.row_places)
        for line, row in enumerate(sheet.iter_rows()):
            for name, place in list(wanted.items()) if line in rows else ():
                if not is_missing_mark(cell_text(row[place])):
                    self.examples[name] = line, row[wanted.pop(name)]
            if not wanted:
                break
        self.examples |= dict.fromkeys(wanted, (revision.row_places[0], ""))

    def typed(self, column: str, cell: object) -> object:
        """Give an edited cell the type of its column. That of a new column has its type."""
        if column not in self.examples:
            return cell
        cell, notation = self._revision.unlisted(column, cell), self._revision.notations.get(column)
        return stored_like(self.examples[column][1], cell, notation)


def new_width(revision: Revision, column: str) -> int:
    """Choose the width of a new column, in characters."""
    cells = revision.frame[column].iloc[:1_000]
    longest = 10 if cells.dtype.kind == "f" else max(map(len, map(cell_text, cells)), default=0)
    return min(max(longest, len(column) + 2) + 2, 60)  # a heading leaves room for a filter's arrow


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        raise NbxError(
            f"An Excel sheet holds {MOST_ROWS:,} rows and {MOST_COLUMNS:,} columns, "
            "and this data has more. Save it as CSV."
        )


def checked_text(value: object, row: int) -> str:
    """Write a value as text, and refuse one that Excel would cut short. Rows count from 1."""
    text = cell_text(value).encode(errors="replace").decode()
    # Excel counts as UTF-16 does, where an emoji is two.
    if (length := len(text.encode("utf-16-le")) // 2) > _MOST_CHARACTERS:
        raise NbxError(
            f"Row {row:,} has a cell of {length:,} characters as Excel counts them, and it "
            f"holds {_MOST_CHARACTERS:,}. Save the data as CSV."
        )
    return text


def moment_format(value: object) -> str | None:
    """Choose the format of a date or time that Excel can hold, or return None."""
    if not isinstance(value, date | time | timedelta) or not cell_text(value):
        return None
    is_negative = isinstance(value, timedelta) and value < timedelta(0)
    if is_negative or getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return None
    return next(code for kind, code in _MOMENT_FORMATS.items() if isinstance(value, kind))


def is_number(value: object) -> bool:
    if isinstance(value, int | np.integer):
        return not LONG_INTEGER.fullmatch(str(value))
    return isinstance(value, Real | Decimal) and math.isfinite(value)
