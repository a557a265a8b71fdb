"""CSV, TSV and their relatives."""

import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from nbx_widgets.data.formula_escape import unescape_formula
from nbx_widgets.data.schema.phrases import counted
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, ReadingError
from nbx_widgets.io import limits
from nbx_widgets.io.dialect import Dialect, Quoting, StrayQuoteError
from nbx_widgets.io.formats.delimiter import delimiter_of, is_padded_with_commas, opening_widths
from nbx_widgets.io.formats.stray_quotes import without_stray_quotes
from nbx_widgets.io.grid import Grid, gather
from nbx_widgets.io.header import header_score
from nbx_widgets.io.layout import find_table
from nbx_widgets.io.table import Origin, Reading, Table
from nbx_widgets.io.text import Text

_SAMPLE_ROWS = 50
_BYTES_AT_ONCE = 4_000_000
_OTHER_QUOTINGS: list[Quoting] = ["backslashed", "lenient", "none"]


def read_delimited(text: Text, reading: Reading, heading: str | None) -> Table:
    grid, origin, notes = read_grid(text, reading)
    return replace(find_table(grid, text.name, reading, heading), origin=origin).noting(*notes)


def read_grid(
    text: Text, reading: Reading, *, mend_quotes: bool = True
) -> tuple[Grid, Origin, list[str]]:
    """All of the file's rows, how they were found, and notes."""
    content, notes = text.raw, []
    delimiter = reading.delimiter or delimiter_of(text)
    _check_size(text, delimiter)
    text = _without_padding(text, delimiter)
    dialect, grid, starts = _split(text, Dialect(delimiter, is_spaced=_is_spaced(text, delimiter)))
    may_have_strays = mend_quotes and starts[-1] > len(grid.widths)
    if may_have_strays and (mended := without_stray_quotes(text, dialect, grid, starts)):
        text, notes = mended[0], [mended[1]]
        grid, starts = _gathered(text, dialect)
    if joined := int(starts[-1]) - len(grid.widths):
        first = starts[np.argmax(np.diff(starts) > 1)] + 1
        notes.append(
            f"Quoted cells hold {counted(joined, 'line break')}, so some rows span lines. "
            f"The first starts on line {first:,}."
        )
    if b"'" in text.raw and (guarded := _unescape_formulas(grid.cells)):
        notes.append(
            f"The apostrophe that keeps a spreadsheet from running a cell such as '=1+1 is taken "
            f"off {counted(guarded, 'cell')}."
        )
    if reading.header is not False and _has_unheaded_row_names(grid):
        grid.cells.iloc[0], grid.widths[0] = ["", *grid.cells.iloc[0, :-1]], grid.widths[1]
    return grid, Origin("CSV", content, reading, text, dialect, starts), notes


def _without_padding(text: Text, delimiter: str) -> Text:
    if not text.is_like_ascii:
        return text
    # Padding from databases, the marks of files that were joined, and DOS's end of file.
    raw = text.raw.replace(b"\0", b"").replace(b"\n" + BOM_UTF8, b"\n").removesuffix(b"\x1a")
    if is_padded_with_commas(text, delimiter):
        raw = re.sub(rb"(?<!,),++(?![^\r\n])", b"", raw)
    return replace(text, raw=raw)


def _is_spaced(text: Text, delimiter: str) -> bool:
    """Whether spaces follow the delimiter by habit, as in `a, b`, and so are no part of a cell."""
    if delimiter == " ":
        return True
    cells: list[str] = []
    with suppress(StrayQuoteError):
        for row, _ in islice(Dialect(delimiter, "lenient").rows(text.lines()), _SAMPLE_ROWS):
            cells += filter(None, row[1:_SAMPLE_ROWS])
    return sum(cell[0] == " " for cell in cells) > 0.8 * len(cells)


def _has_unheaded_row_names(grid: Grid) -> bool:
    """R's write.table starts each row with its name, for which the header has no cell."""
    widths, cells = grid.widths, grid.cells
    if len(widths) < 5 or widths[0] < 2 or (widths[1:] != widths[0] + 1).any():
        return False
    second, *below = cells.iloc[1:_SAMPLE_ROWS].to_numpy().tolist()
    is_full = bool((cells.iloc[:, -1] != "").any())  # else the rows just end in a delimiter
    return is_full and cells.iloc[1:, 0].is_unique and header_score(second, below) < 0


def _check_size(text: Text, delimiter: str) -> None:
    """Counting is many times quicker than reading."""
    width = int(opening_widths(text, delimiter).max())  # to which shorter rows are filled
    line_end, rows, gaps, quotes = ord(text.line_end[-1]), 0, 0, 0
    for start in range(0, len(text.raw), _BYTES_AT_ONCE):
        codes = np.frombuffer(text.raw[start : start + _BYTES_AT_ONCE], dtype=np.uint8)
        # The line breaks and commas of long texts stand after an odd number of quotes.
        is_quoted = np.logical_xor.accumulate(codes == ord('"')) ^ bool(quotes % 2)
        quotes += int(np.count_nonzero(codes == ord('"')))
        rows += int(np.count_nonzero((codes == line_end) & ~is_quoted))
        if delimiter != " ":
            gaps += int(np.count_nonzero((codes == delimiter.encode()[-1]) & ~is_quoted))
        limits.ROWS.check(rows - 1, text.name)
        limits.CELLS.check(max(gaps, (rows - 1) * width), text.name)


def _unescape_formulas(cells: pd.DataFrame) -> int:
    """Our own downloads put a quote before a cell that a spreadsheet would run."""
    changed = 0
    for place, column in list(cells.items()):
        if (quoted := column.str.startswith("'")).any():
            cells[place] = column.mask(quoted, column[quoted].map(unescape_formula))
            changed += int((cells[place] != column).sum())
    return changed


def _split(text: Text, dialect: Dialect) -> tuple[Dialect, Grid, Ints]:
    """Standard quoting, unless quotes are evidently just characters of the text."""
    is_tabbed = dialect.delimiter == "\t"
    try:
        grid, starts = _gathered(text, dialect)
    except StrayQuoteError as error:
        for quoting in reversed(_OTHER_QUOTINGS) if is_tabbed else _OTHER_QUOTINGS:
            for is_spaced in (dialect.is_spaced, True):
                if _gives_a_row_a_line(
                    text, other := Dialect(dialect.delimiter, quoting, is_spaced)
                ):
                    return other, *_gathered(text, other)
        if not dialect.is_spaced:
            return _split(text, replace(dialect, is_spaced=True))
        raise ReadingError(
            f"{text.name} has a stray quote in the row that starts on line {error.line:,}. "
            'Put that cell in quotes, and double each quote inside it: "a 5"" nail".'
        ) from None
    if not dialect.is_spaced and b' "' in text.raw and _has_split_quotes(grid):
        with suppress(NbxError):
            return _split(text, replace(dialect, is_spaced=True))
    unquoted = replace(dialect, quoting="none")
    if starts[-1] > len(grid.widths) and is_tabbed and _gives_a_row_a_line(text, unquoted):
        return unquoted, *_gathered(text, unquoted)
    return dialect, grid, starts


def _has_split_quotes(grid: Grid) -> bool:
    """Whether a cell is written as in `a, "b, c"`, where the space hides the opening quote."""
    return any(column.str.match(' +"').any() for _, column in grid.cells.items())


def _gathered(text: Text, dialect: Dialect) -> tuple[Grid, Ints]:
    """The rows, and the line on which each starts. The number of lines comes last."""
    starts = array("q", [0])

    def rows() -> Iterator[list[str]]:
        for cells, lines in dialect.rows(text.lines()):
            starts.append(starts[-1] + len(lines))
            yield cells

    return gather(rows(), text.name), np.asarray(starts)


def _gives_a_row_a_line(text: Text, dialect: Dialect) -> bool:
    """Whether every line becomes one row, and all rows are equally wide."""
    widths = set()
    try:
        for cells, lines in dialect.rows(text.lines()):
            widths |= {len(cells)} - {0}
            if len(lines) > 1 or len(widths) > 1:
                return False
    except StrayQuoteError:
        return False
    return bool(widths)
