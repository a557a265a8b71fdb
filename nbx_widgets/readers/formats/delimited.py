"""CSV, TSV and their relatives."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ...core.formula_escape import unescape_formula
from ...core.types import Ints
from ...errors import NbxError
from .. import limits
from ..header import header_score
from ..layout import Header, find_table
from ..phrases import counted
from ..table import Table
from .grid import Grid, gather
from .text import Text

_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_SAMPLE_ROWS = 50
_SNIFFED_LENGTH = 10_000

_STANDARD: dict[str, Any] = {"strict": True}
_BACKSLASHED: dict[str, Any] = {"strict": True, "escapechar": "\\"}
_LENIENT: dict[str, Any] = {"strict": False}
_UNQUOTED: dict[str, Any] = {"quoting": csv.QUOTE_NONE}


def read_delimited(text: Text, header: Header, *, one_column: bool = False) -> Table:
    # The default refuses a cell of 128 kB, which is only a long article.
    csv.field_size_limit(max(csv.field_size_limit(), limits.UNPACKED_MB.most * limits.MEGABYTE))
    if text.encoding not in ("utf_16", "utf_32"):
        # Padding from databases, the marks of files that were joined, and DOS's end of file.
        raw = text.raw.replace(b"\0", b"").replace(b"\n" + BOM_UTF8, b"\n").removesuffix(b"\x1a")
        text = replace(text, raw=raw)
    separator = _NO_SEPARATOR if one_column else _separator(text)
    _check_size(text, separator)
    grid, notes = _split(text, separator)
    if b"'" in text.raw:
        _unescape_formulas(grid.cells)
    if header is not False and _has_unheaded_row_names(grid):
        grid.cells.iloc[0], grid.widths[0] = ["", *grid.cells.iloc[0, :-1]], grid.widths[1]
    return find_table(grid, text.name, header).noting(*notes)


def _has_unheaded_row_names(grid: Grid) -> bool:
    """R's write.table starts each row with its name, for which the header has no cell."""
    widths, cells = grid.widths, grid.cells
    if len(widths) < 5 or widths[0] < 2 or (widths[1:] != widths[0] + 1).any():
        return False
    second, *below = cells.iloc[1:_SAMPLE_ROWS].to_numpy().tolist()
    is_full = bool((cells.iloc[:, -1] != "").any())  # else the rows just end in a separator
    return is_full and cells.iloc[1:, 0].is_unique and header_score(second, below) < 0


def _check_size(text: Text, separator: str) -> None:
    """Counting is many times quicker than reading."""
    rows = text.raw.count(b"\n")
    cells = text.raw.count(separator.encode()) if separator != " " else 0
    if b'"' in text.raw and (rows > limits.ROWS.most or cells > limits.CELLS.most):
        # These may be only the line breaks and commas of long texts.
        reader = csv.reader(text.lines(), delimiter=separator, skipinitialspace=True)
        widths = np.fromiter(map(len, islice(reader, limits.ROWS.most + 2)), dtype=np.intp)
        rows, cells = len(widths), int(widths[1:].sum())
    limits.ROWS.check(rows - 1, text.name)
    limits.CELLS.check(cells, text.name)


def _unescape_formulas(cells: pd.DataFrame) -> None:
    """Our own downloads put a quote before a cell that a spreadsheet would run."""
    for place, column in list(cells.items()):
        if (quoted := column.str.startswith("'")).any():
            cells[place] = column.mask(quoted, column[quoted].map(unescape_formula))


def _separator(text: Text) -> str:
    if declared := _DECLARED_SEPARATOR.match(text.opening):
        return declared[1]
    # A separator splits most rows, and alike; the commas of a text or a list of tokens do not.
    alike = {}
    for separator in _SEPARATORS:
        widths = _opening_widths(text, separator)
        is_below_titles = len(widths) > 3 and widths[-3:].min() == widths.max() > 1
        if np.mean(widths > 1) > 0.6 or is_below_titles:
            alike[separator] = np.bincount(widths)[2:].max() / len(widths)
    best = [separator for separator in alike if alike[separator] == max(alike.values())]
    if len(best) > 1:
        import clevercsv  # slow to import, and seldom needed

        sample = text.opening[:_SNIFFED_LENGTH].replace("\0", "")
        dialect = clevercsv.Detector().detect(sample, delimiters=best)
        best.sort(key=lambda separator: not dialect or separator != dialect.delimiter)
    if best:
        return best[0]
    aligned = _opening_widths(text, " ")
    # Two words a line may be one column, unless quotes set the cells apart.
    fewest = 2 if re.search(r'" \S|\S "', text.opening) else 3
    return " " if len(aligned) > 3 and aligned.min() == aligned.max() >= fewest else _NO_SEPARATOR


def _opening_widths(text: Text, separator: str) -> Ints:
    rows = (
        row for row in islice(_rows(text, separator, _LENIENT), 10_000) if any(map(str.strip, row))
    )
    return np.array([len(row) for row in islice(rows, _SAMPLE_ROWS)] or [0])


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
