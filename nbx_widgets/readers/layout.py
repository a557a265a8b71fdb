"""Find the table in a sheet or a delimited file, among titles, blank rows and totals."""

import re
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..core.types import Bools, Ints
from ..errors import NbxError
from .cells import fold
from .footer import ends_in_footer, is_remark
from .formats.grid import Grid
from .header import header_score
from .notation import looks_numeric, mostly_numeric
from .phrases import counted, excerpt, listed
from .table import Table

# Whether there is one; or else the name of one of its columns, if that is known.
Header: TypeAlias = bool | str | None

_SAMPLE_ROWS = 300
_MOST_TITLE_ROWS = 50
_RULE = re.compile(r":?[-=]{3,}:?")


def find_table(grid: Grid, name: str, header: Header) -> Table:
    """Every row that is left out gets a note."""
    filled = _filled(grid.cells)
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        return Table(pd.DataFrame(), name)
    cells = grid.cells.take(np.flatnonzero(filled.any(axis=0)), axis=1)
    sampled = _SAMPLE_ROWS if cells.shape[1] < 100 else 2 * _MOST_TITLE_ROWS
    sample: list[list[str]] = cells.iloc[rows[:sampled]].to_numpy().tolist()

    titles = 0 if header is False else _count_titles(sample)
    if isinstance(header, str):
        # A title may be as wide as the table, but then a blank row follows it.
        after_blank = np.flatnonzero(np.diff(rows[:_MOST_TITLE_ROWS]) > 1) + 1
        named = [at for at in (titles, *after_blank.tolist()) if _names_column(header, sample, at)]
        titles, header = (named[0], True) if named else (titles, None)
    notes = []
    if titles:
        above = listed(map(excerpt, sample[:titles]), 3)
        notes.append(f"Skipped {counted(titles, 'row')} above the table: {above}.")
    top, rows = sample[titles], rows[titles:]
    if blank := int(rows[-1] - rows[0]) + 1 - len(rows):
        notes.append(f"Skipped {counted(blank, 'blank row')}.")
    has_header = header_score(top, sample[titles + 1 :]) >= 0 if header is None else header
    width = int(grid.widths[rows[0]] if has_header else np.bincount(grid.widths[rows]).argmax())
    if has_header:
        repeats = (cells.iloc[rows] == top).all(axis=1).to_numpy() & (len(top) > 1)
        rows = rows[1:][~repeats[1:]]
        if again := int(repeats[1:].sum()):
            notes.append(f"Skipped {counted(again, 'repeat')} of the header.")
        if len(rows) > 2 and _is_subheading(sample[titles + 1], sample[titles + 2 :]):
            notes.append(f"Skipped a row below the header: {excerpt(sample[titles + 1])}.")
            rows = rows[1:]
    elif header is None:
        notes.append(f"{name} seems to have no header, so its columns are named 1, 2, …")

    while len(rows) > 1 and ends_in_footer(cells, rows):
        notes.append(f"Skipped a row below the table: {excerpt(cells.iloc[rows[-1]])}.")
        rows = rows[:-1]
    notes += _check_widths(grid, rows, filled[rows, width:], width, name)

    headings = [heading.strip() if has_header else "" for heading in top]
    used = filled[rows][:, cells.columns].any(axis=0) | np.array(list(map(bool, headings)))
    frame = cells.iloc[rows, used]
    names, naming_notes = _names([h for h, keep in zip(headings, used, strict=True) if keep], frame)
    notes += naming_notes if has_header else []
    return Table(frame.set_axis(names, axis=1), name, tuple(notes), has_header)


def _filled(cells: pd.DataFrame) -> Bools:
    return np.column_stack([(column.str.strip() != "").to_numpy() for _, column in cells.items()])


def _count_titles(sample: list[list[str]]) -> int:
    """A title has fewer cells than the table's rows; but so has a row with missing values."""
    counts = [sum(bool(cell.strip()) for cell in row) for row in sample]
    usual = sorted(counts)[len(counts) * 3 // 4]
    for place, (row, count) in enumerate(zip(sample[:_MOST_TITLE_ROWS], counts, strict=False)):
        if is_remark(row) and count != usual:
            continue
        # The heading of a column of row numbers is often empty.
        if count + (not row[0].strip()) >= usual:
            are_lone = all(n == 1 or is_remark(sample[at]) for at, n in enumerate(counts[:place]))
            return place if are_lone or header_score(row, sample[place + 1 :]) > 0 else 0
    return 0


def _names_column(heading: str, sample: list[list[str]], place: int) -> bool:
    """Whether a row holds this as a column's name, and not as a value that comes again."""
    row, wanted = list(map(fold, sample[place])), fold(heading)
    if wanted not in row:
        return False
    below = (other for other in sample[place + 1 :] if other != sample[place])
    return all(fold(other[row.index(wanted)]) != wanted for other in below)


def _is_subheading(row: list[str], below: list[list[str]]) -> bool:
    """A ruled line, or units: nothing but words, and only above numbers."""
    cells = {place: cell.strip() for place, cell in enumerate(row) if cell.strip()}
    if all(map(_RULE.fullmatch, cells.values())):
        return len(cells) > 1
    return len(cells) < len(row) and all(
        not looks_numeric(cell) and mostly_numeric(other[place] for other in below)
        for place, cell in cells.items()
    )


def _check_widths(grid: Grid, rows: Ints, overflow: Bools, width: int, name: str) -> list[str]:
    """A row with too many cells has them under the wrong headings, so it cannot be read."""
    if len(long := np.flatnonzero(overflow.any(axis=1))):
        row = rows[long[0]]
        raise NbxError(
            f"Row {long[0] + 1:,} of {name} has {grid.widths[row]} cells, but the table has "
            f"{counted(width, 'column')}: {excerpt(grid.cells.iloc[row])}. "
            "Put quotes around a cell that holds the separator."
        )
    short = np.flatnonzero(grid.widths[rows] < width) + 1
    if not len(short):
        return []
    return [f"Rows with fewer than {width} cells are filled with empty ones: {listed(short, 5)}."]


def _names(headings: list[str], frame: pd.DataFrame) -> tuple[list[str], list[str]]:
    """A column without a heading is named by its place, and a repeated heading gets its place."""
    names: dict[str, None] = {}
    changed = []
    for heading, place in zip(headings, frame.columns.to_numpy() + 1, strict=True):
        name = heading or str(place)
        while name in names or (not heading and name in headings):
            name = f"{name} ({place})"
        names[name] = None
        if name != heading:
            changed.append(name)
    note = f"Columns with no heading of their own are named by their place: {listed(changed, 5)}."
    return list(names), [note] if changed else []
