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
from nbx_widgets.data.schema.numbers import looks_numeric, mostly_numeric
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, ReadingError, counted, listed
from nbx_widgets.io import limits
from nbx_widgets.io.layout import Grid, find_table, gather, header_score
from nbx_widgets.io.table import (
    NO_DELIMITER,
    Dialect,
    Quoting,
    Reading,
    SourceFile,
    StrayQuoteError,
    Table,
    TextFile,
)

_SAMPLE_ROWS = 50
_BYTES_AT_ONCE = 4_000_000
_OTHER_QUOTINGS: list[Quoting] = ["backslashed", "lenient", "none"]


def read_delimited(text: TextFile, reading: Reading, heading: str | None) -> Table:
    grid, origin, notes = read_grid(text, reading)
    return replace(find_table(grid, text.name, reading, heading), origin=origin).noting(*notes)


def read_grid(
    text: TextFile, reading: Reading, *, mend_quotes: bool = True
) -> tuple[Grid, SourceFile, list[str]]:
    """Read all of a file's rows. Also return how they were found, and notes."""
    content, notes = text.raw, []
    delimiter = reading.delimiter or _delimiter_of(text)
    _check_size(text, delimiter)
    text = _without_padding(text, delimiter)
    dialect, grid, starts = _split(text, Dialect(delimiter, is_spaced=_is_spaced(text, delimiter)))
    may_have_strays = mend_quotes and starts[-1] > len(grid.widths)
    if may_have_strays and (mended := _without_stray_quotes(text, dialect, grid, starts)):
        text, note = mended
        notes.append(note)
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
    return grid, SourceFile("CSV", content, reading, text, dialect, starts), notes


def _without_padding(text: TextFile, delimiter: str) -> TextFile:
    if not text.is_like_ascii:
        return text
    # Padding from databases, the marks of files that were joined, and DOS's end of file.
    raw = text.raw.replace(b"\0", b"").replace(b"\n" + BOM_UTF8, b"\n").removesuffix(b"\x1a")
    if _is_padded_with_commas(text, delimiter):
        raw = re.sub(rb"(?<!,),++(?![^\r\n])", b"", raw)
    return replace(text, raw=raw)


def _is_spaced(text: TextFile, delimiter: str) -> bool:
    """Tell whether spaces follow the delimiter by habit, as in `a, b`, and so belong to no cell."""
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


def _check_size(text: TextFile, delimiter: str) -> None:
    """Check the limits by counting bytes, which is many times quicker than reading rows."""
    width = int(_opening_widths(text, delimiter).max())  # to which shorter rows are filled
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
    """Take off the apostrophe that our downloads put before a formula; count the cells."""
    changed = 0
    for place, column in list(cells.items()):
        if (quoted := column.str.startswith("'")).any():
            cells[place] = column.mask(quoted, column[quoted].map(unescape_formula))
            changed += int((cells[place] != column).sum())
    return changed


def _split(text: TextFile, dialect: Dialect) -> tuple[Dialect, Grid, Ints]:
    """Split with standard quoting, unless quotes are evidently just characters of the text."""
    is_tabbed = dialect.delimiter == "\t"
    try:
        grid, starts = _gathered(text, dialect)
    except StrayQuoteError as error:
        for quoting in reversed(_OTHER_QUOTINGS) if is_tabbed else _OTHER_QUOTINGS:
            for is_spaced in (dialect.is_spaced, True):
                other = Dialect(dialect.delimiter, quoting, is_spaced)
                if _gives_a_row_a_line(text, other):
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
    """Tell whether a cell is written as in `a, "b, c"`, where a space hides the quote."""
    return any(column.str.match(' +"').any() for _, column in grid.cells.items())


def _gathered(text: TextFile, dialect: Dialect) -> tuple[Grid, Ints]:
    """The rows, and the line on which each starts. The number of lines comes last."""
    starts = array("q", [0])

    def rows() -> Iterator[list[str]]:
        for cells, lines in dialect.rows(text.lines()):
            starts.append(starts[-1] + len(lines))
            yield cells

    return gather(rows(), text.name), np.asarray(starts)


def _gives_a_row_a_line(text: TextFile, dialect: Dialect) -> bool:
    """Tell whether every line becomes one row, and all rows are equally wide."""
    widths = set()
    try:
        for cells, lines in dialect.rows(text.lines()):
            if cells:
                widths.add(len(cells))
            if len(lines) > 1 or len(widths) > 1:
                return False
    except StrayQuoteError:
        return False
    return bool(widths)


# Which character stands between the cells

_DELIMITERS = "\t,;|"  # of two that fit alike, the earlier one
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_DELIMITING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")  # neither a decimal mark nor in prose


def _delimiter_of(text: TextFile) -> str:
    if declared := _DECLARED.match(text.opening):
        return declared[1]
    for delimiter in ";\t|":
        if _is_padded_with_commas(text, delimiter):
            return delimiter
    # A delimiter splits most rows, and alike; the commas of a text or a list of tokens do not.
    alike = {}
    for delimiter in _DELIMITERS:
        widths = _opening_widths(text, delimiter)
        if delimiter == "\t" and np.mean(widths > 1) <= 0.6:  # such files often have stray quotes
            widths = _opening_widths(text, delimiter, "none")
        is_below_titles = len(widths) > 3 and widths[-3:].min() == widths.max() > 1
        if np.mean(widths > 1) > 0.6 or is_below_titles:
            alike[delimiter] = np.bincount(widths)[2:].max() / len(widths)
    best = [delimiter for delimiter in alike if alike[delimiter] == max(alike.values())]
    if len(best) > 1 and best[0] == "," and not _DELIMITING_COMMA.search(_unquoted(text.opening)):
        return best[1]
    if best:
        return best[0]
    aligned = _opening_widths(text, " ")
    # Two words a line may be one column, unless quotes set the cells apart.
    fewest = 2 if re.search(r'" \S|\S "', text.opening) else 3
    return " " if len(aligned) > 3 and aligned.min() == aligned.max() >= fewest else NO_DELIMITER


def _is_padded_with_commas(text: TextFile, delimiter: str) -> bool:
    """A spreadsheet that split the file at its commas has saved each line with equally many."""
    first, *others = list(filter(None, text.opening.splitlines()))[:_SAMPLE_ROWS] or [""]
    header = first.rstrip(",")
    if header == first or "," in header or delimiter not in header:
        return False
    return all(
        line.count(",") == first.count(",") and line.count(delimiter) >= header.count(delimiter)
        for line in others
    )


def _unquoted(text: str) -> str:
    return re.sub(r'"[^"]*"', '""', text)


def _opening_widths(text: TextFile, delimiter: str, quoting: Quoting = "lenient") -> Ints:
    rows = Dialect(delimiter, quoting, is_spaced=True).rows(text.lines())
    widths: list[int] = []
    with suppress(StrayQuoteError):
        for cells, _ in islice(rows, 10_000):
            if any(map(str.strip, cells)):
                widths.append(len(cells))
            if len(widths) == _SAMPLE_ROWS:
                break
    return np.array(widths or [0])


# Two stray quotes make one valid cell of all the rows between them

_QUOTE_SAMPLE_ROWS = 2_000


def _without_stray_quotes(
    text: TextFile, dialect: Dialect, grid: Grid, starts: Ints
) -> tuple[TextFile, str] | None:
    """Make such quotes ordinary characters, and give a note; None if there are none."""
    spans = np.diff(starts)
    whole = grid.cells.iloc[np.flatnonzero((spans == 1) & (grid.widths > 1))[:_QUOTE_SAMPLE_ROWS]]
    if len(whole) < 4:
        return None
    width = int(np.median(grid.widths[whole.index]))
    # Only labels, categories and numbers can show that a line is a row of this table.
    values = {at: set(whole[at].str.strip()) for at in range(width)}
    recurring = {at: seen for at, seen in values.items() if len(seen) <= len(whole) / 2}
    numeric = [at for at, seen in values.items() if at not in recurring and mostly_numeric(seen)]

    def is_row(line: str) -> bool:
        cells = [cell.strip() for cell in line.split(dialect.delimiter)]
        if len(cells) != width:
            return False
        signs = [cells[at] in seen for at, seen in recurring.items() if cells[at]]
        signs += [looks_numeric(cells[at]) for at in numeric if cells[at]]
        return sum(signs) > len(signs) / 2 or (any(signs) and '"' in line)

    if not recurring and not numeric:
        return None
    ends = dict(zip(starts[:-1][spans > 1].tolist(), starts[1:][spans > 1].tolist(), strict=True))
    joined = [
        range(at, ends[at]) for at, line in enumerate(text.lines()) if at in ends and is_row(line)
    ]
    lines = list(text.lines()) if joined else []
    strays = []
    for lines_of_row in joined:
        filled = [lines[at] for at in lines_of_row if lines[at].strip()]
        # Among many lines, a few may have a label that no row outside them has.
        if len(filled) > 1 and np.mean(list(map(is_row, filled))) > 0.8:
            strays.append(lines_of_row)
    if not strays:
        return None
    for at in (at for lines_of_row in strays for at in lines_of_row if '"' in lines[at]):
        row = lines[at].rstrip("\r\n")
        fields = map(dialect.field, row.split(dialect.delimiter))
        lines[at] = dialect.delimiter.join(fields) + lines[at][len(row) :]
    places = listed((f"{span[0] + 1:,} and {span[-1] + 1:,}" for span in strays), 3)
    note = f"The stray quotes on lines {places} are read as text, as whole rows lie between them."
    return replace(text, raw=text.encoded("".join(lines))), note
