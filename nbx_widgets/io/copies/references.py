"""A workbook's references to cells, and how they follow rows that are removed or added.

Rows and columns count from 1 here, as in the file.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from xlsxwriter import utility

from nbx_widgets.io.copies.sheet_values import MOST_COLUMNS, MOST_ROWS

BROKEN = "#REF!"
_COLUMN, _ROW = r"\$?[A-Z]{1,3}", r"\$?[0-9]{1,7}"
_END = re.compile(r"(\$(?=[A-Z]))?([A-Z]*)(\$?)([0-9]*)")
# Texts, a table's columns and names are matched too, so that nothing in them passes for a cell.
_TOKEN = re.compile(
    rf"""
    "(?:[^"]|"")*+"
    | (?:(?P<sheet>'(?:[^']|'')*+'|(?:\[\d+\])?[\w.]++(?::[\w.]++)?)!)?
      (?P<ends>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[!])
    | '(?:[^']|'')*+' | \[(?:'.|[^\]'])*+\] | [\w.\\]++
    """,
    re.VERBOSE,
)


@cache
def column_number(letters: str) -> int:
    return int(utility.xl_cell_to_rowcol(f"{letters}1")[1]) + 1


@cache
def column_letters(number: int) -> str:
    return str(utility.xl_col_to_name(number - 1))


class Corner(NamedTuple):
    """One end of a reference. A whole column has the row 0, and a whole row the column 0."""

    row: int
    column: int
    is_row_fixed: bool = False
    is_column_fixed: bool = False

    @classmethod
    def of(cls, text: str) -> "Corner":
        found = _END.fullmatch(text)
        if found is None:
            raise ValueError(f"{text!r} is no cell")
        column = column_number(found[2]) if found[2] else 0
        return cls(int(found[4] or 0), column, bool(found[3]), bool(found[1]))

    def __str__(self) -> str:
        column = "$" * self.is_column_fixed + column_letters(self.column) if self.column else ""
        return column + ("$" * self.is_row_fixed + str(self.row) if self.row else "")

    def copied(self, down: int, across: int = 0) -> "Corner":
        """Move the end as it moves when its formula is copied to another cell."""
        row, column = self.row, self.column
        return self._replace(
            row=row if self.is_row_fixed or not row else (row + down - 1) % MOST_ROWS + 1,
            column=column
            if self.is_column_fixed or not column
            else (column + across - 1) % MOST_COLUMNS + 1,
        )


class Area(NamedTuple):
    first: Corner
    last: Corner

    @classmethod
    def of(cls, text: str) -> "Area":
        first, _, last = text.partition(":")
        return cls(Corner.of(first), Corner.of(last or first))

    def __str__(self) -> str:
        is_cell = self.first == self.last and self.first.row and self.first.column
        return str(self.first) if is_cell else f"{self.first}:{self.last}"

    @property
    def rows(self) -> range:
        return range(self.first.row, self.last.row + 1)

    @property
    def columns(self) -> range:
        return range(self.first.column, self.last.column + 1)

    def over(self, top: int, bottom: int) -> "Area":
        return Area(self.first._replace(row=top), self.last._replace(row=bottom))


def _rewritten(formula: str, change: Callable[[str | None, Area], Area | None]) -> str:
    """Change each reference of a formula. `change` gets its sheet's name, if it has one."""

    def token(found: re.Match[str]) -> str:
        if not found["ends"] or (area := Area.of(found["ends"])).last.column > MOST_COLUMNS:
            return found[0]
        sheet = found["sheet"]
        if sheet and sheet.startswith("'"):
            sheet = sheet[1:-1].replace("''", "'")
        new = change(sheet, area)
        if new == area:
            return found[0]
        ends = BROKEN if new is None else str(new)
        if new and ":" in found["ends"] and ":" not in ends:
            ends = f"{ends}:{ends}"  # a range of one cell still grows when it is filled down
        return found[0].removesuffix(found["ends"]) + ends

    return _TOKEN.sub(token, formula)


def copied(formula: str, down: int, across: int) -> str:
    """Write a formula as it would be if it were copied to another cell."""
    return _rewritten(formula, lambda _, area: Area(*(end.copied(down, across) for end in area)))


def is_newly_broken(old: str, new: str) -> bool:
    return new.count(BROKEN) > old.count(BROKEN)


@dataclass(frozen=True)
class RowShift:
    """The rows that leave one sheet, and those that join the end of its table."""

    sheet: str
    removed: list[int]  # rising
    last: int  # the table's last row
    added: int

    def __bool__(self) -> bool:
        return bool(self.removed or self.added)

    def row(self, row: int) -> int:
        """Find where a row goes. For a removed one, that is where the next one goes."""
        return row - bisect_left(self.removed, row) + (self.added if row > self.last else 0)

    def removes(self, row: int) -> bool:
        return bisect_right(self.removed, row) > bisect_left(self.removed, row)

    def area(self, area: Area, *, grows: bool = True) -> Area | None:
        """Find where an area goes; None if all its rows are removed.

        One of several rows that ends with the table takes in the added rows, if it `grows`.
        """
        top, bottom = area.first.row, area.last.row
        if not top:
            return area
        new_bottom = self.row(bottom) - self.removes(bottom)
        if grows and top < bottom == self.last:
            new_bottom += self.added
        if bottom == MOST_ROWS:
            new_bottom = bottom
        new_top = self.row(top)
        return area.over(new_top, min(new_bottom, MOST_ROWS)) if new_top <= new_bottom else None

    def formula(self, formula: str, *, is_local: bool, is_in_table: bool = False) -> str:
        """Let a formula follow its rows. `is_local` says that it is on the sheet that changes."""

        def change(sheet: str | None, area: Area) -> Area | None:
            if not self._is_meant(sheet, is_local):
                return area
            # The last row's running total must not take in the rows below it.
            return self.area(area, grows=area.last.is_row_fixed or not is_in_table)

        return _rewritten(formula, change)

    def rule(self, formula: str, down: int, *, is_local: bool) -> str:
        """Let a formula follow whose relative rows count from a first cell, which moves `down`."""

        def change(sheet: str | None, area: Area) -> Area | None:
            if not self._is_meant(sheet, is_local):
                return area
            if not (area.first.is_row_fixed or area.last.is_row_fixed):
                return Area(*(end.copied(down) for end in area))
            if not (moved := self.area(area)):
                return None
            ends = zip(area, moved, strict=True)
            return Area(*(new if old.is_row_fixed else old.copied(down) for old, new in ends))

        return _rewritten(formula, change)

    def _is_meant(self, sheet: str | None, is_local: bool) -> bool:
        return is_local if sheet is None else sheet.casefold() == self.sheet.casefold()
