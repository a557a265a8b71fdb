"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import clevercsv
import numpy as np

from ...errors import NbxError
from .. import limits
from ..layout import find_table
from ..phrases import counted
from ..table import Table
from .grid import Grid, gather
from .text import Text

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_SAMPLE_LINES = 50

_STANDARD: dict[str, Any] = {"strict": True}
_BACKSLASHED: dict[str, Any] = {"strict": True, "escapechar": "\\"}
_LENIENT: dict[str, Any] = {"strict": False}
_UNQUOTED: dict[str, Any] = {"quoting": csv.QUOTE_NONE}


def read_delimited(text: Text, header: bool | None) -> Table:
    # The default refuses a cell of 128 kB, which is only a long article.
    csv.field_size_limit(max(csv.field_size_limit(), limits.UNPACKED_MB.most * limits.MEGABYTE))
    separator = _separator(text)
    if separator != " ":
        limits.CELLS.check(text.raw.count(separator.encode()), text.name)
    grid, notes = _split(text, separator)
    return find_table(grid, text.name, header).noting(*notes)


def _separator(text: Text) -> str:
    if declared := _DECLARED_SEPARATOR.match(text.opening):
        return declared[1]
    lines = list(islice(filter(str.strip, re.split(r"[\r\n]+", text.opening)), _SAMPLE_LINES))
    dialect = clevercsv.Detector().detect("\n".join(lines), delimiters=list(_SEPARATORS))
    # The sniffer's choice must split most rows: it may be only the commas in a column of text.
    for separator in [*((dialect and dialect.delimiter) or ""), *_SEPARATORS]:
        if np.mean(_widths(lines, separator) > 1) > 0.6:
            return str(separator)
    aligned = _widths([line.strip() for line in lines], " ")
    return " " if len(aligned) > 3 and aligned.min() == aligned.max() > 2 else _NO_SEPARATOR


def _widths(lines: list[str], separator: str) -> "np.ndarray[Any, Any]":
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return np.array([len(row) for row in rows] or [0])


def _split(text: Text, separator: str) -> tuple[Grid, list[str]]:
    """Standard quoting, unless quotes are evidently just characters of the text."""
    try:
        grid = gather(_rows(text, separator, _STANDARD), text.name)
    except _BadQuote as error:
        quotings = [_BACKSLASHED, _LENIENT, _UNQUOTED]
        for quoting in reversed(quotings) if separator == "\t" else quotings:
            if _gives_a_row_a_line(text, separator, quoting):
                return gather(_rows(text, separator, quoting), text.name), []
        raise NbxError(
            f"{text.name} has a stray quote in the row that starts on line {error.line:,}. "
            'Put that cell in quotes, and double each quote inside it: "a 5"" nail".'
        ) from None
    joined = sum(1 for _ in text.lines()) - len(grid.widths)
    if not joined:
        return grid, []
    if separator == "\t" and _gives_a_row_a_line(text, separator, _UNQUOTED):
        return gather(_rows(text, separator, _UNQUOTED), text.name), []
    return grid, [f"Quoted cells hold {counted(joined, 'line break')}, so some rows span lines."]


class _BadQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def _rows(text: Text, separator: str, quoting: dict[str, Any]) -> Iterator[list[str]]:
    lines = (line.strip() + "\n" for line in text.lines()) if separator == " " else text.lines()
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, **quoting)
    finished = 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error:
        raise _BadQuote(finished + 1) from None


def _gives_a_row_a_line(text: Text, separator: str, quoting: dict[str, Any]) -> bool:
    """Whether every line becomes one row, and all rows are equally wide."""
    try:
        widths = [len(row) for row in _rows(text, separator, quoting)]
    except _BadQuote:
        return False
    return len(set(widths) - {0}) == 1 and len(widths) == sum(1 for _ in text.lines())
