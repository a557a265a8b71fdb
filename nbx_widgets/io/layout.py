"""Find the table in a sheet or a delimited file: its header, its rows and its columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import fold, is_missing_mark
from nbx_widgets.data.schema.numbers import looks_numeric, mostly_numeric
from nbx_widgets.data.schema.phrases import counted, excerpt, listed
from nbx_widgets.data.types import Bools, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io import all_cells
from nbx_widgets.io.grid import Grid
from nbx_widgets.io.header import header_score
from nbx_widgets.io.table import Reading, Table

MOST_TITLE_ROWS = 50
_SAMPLE_ROWS = 300
_ENOUGH_ROWS = 10  # for their columns to say which of two rows is the header
_RULE = re.compile(r":?[-=]{3,}:?")


def find_table(grid: Grid, name: str, reading: Reading, heading: str | None) -> Table:
    """Every row that is left out gets a note. `heading` is a column's name, if one is known."""
    filled = all_cells.filled(grid.cells)
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        return Table(pd.DataFrame(), name)
    cells = _columns_where(grid.cells, np.asarray(filled.any(axis=0)))
    sampled = _SAMPLE_ROWS if cells.shape[1] < 100 else 2 * MOST_TITLE_ROWS

    @cache
    def sample_from(start: int) -> list[list[str]]:
        return list(_rows_at(cells, rows[start : start + sampled]).to_numpy().tolist())

    if reading.header_row is None:
        titles, has_header = _find_top(sample_from(0), rows, reading, heading)
    else:
        titles, has_header = _place_of(reading.header_row, rows, name), True
    notes = []
    if titles:
        above = listed(excerpt(cells.iloc[row]) for row in rows[: min(titles, 3)])
        notes.append(f"Skipped {counted(titles, 'row')} above the table: {above}.")
    top, *below = sample_from(titles)
    rows = rows[titles:]
    if blank := int(rows[-1] - rows[0]) + 1 - len(rows):
        notes.append(f"Skipped {counted(blank, 'blank row')}.")
    header = int(rows[0]) if has_header else None
    rows = rows[has_header:]
    if header is not None and not reading.keep_every_row:
        repeats = is_repeat(cells, header, rows) & (len(top) > 1)
        rows = rows[~repeats]
        if again := int(repeats.sum()):
            notes.append(f"Skipped {counted(again, 'repeat')} of the header.")
        if len(rows) > 2 and _is_subheading(below[0], below[1:]):
            notes.append(f"Skipped a row below the header: {excerpt(below[0])}.")
            rows = rows[1:]
    elif not has_header and reading.header is None:
        notes.append(f"{name} seems to have no header, so its columns are named 1, 2, …")
    table = table_at(grid, filled, name, header, rows)
    return replace(table, notes=(*notes, *table.notes))


def _rows_at(cells: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """They ascend. Where they have no gap, as is usual, nothing is copied."""
    is_run = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return cells.iloc[rows[0] : rows[-1] + 1] if is_run else cells.iloc[rows]


def _columns_where(cells: pd.DataFrame, is_kept: Bools) -> pd.DataFrame:
    return (
        cells
        if len(is_kept) == cells.shape[1] and is_kept.all()
        else cells.iloc[:, np.flatnonzero(is_kept)]
    )


def is_repeat(cells: pd.DataFrame, header: int, rows: Ints) -> Bools:
    """Which of these rows hold the header again, as in files that were joined."""
    alike = rows
    for _, column in cells.items():
        alike = alike[(column.iloc[alike] == column.iloc[header]).to_numpy()]
        if not len(alike):
            break
    return np.isin(rows, alike)


def table_at(grid: Grid, filled: Bools, name: str, header: int | None, rows: Ints) -> Table:
    """The table with this row of the grid for its header, and those for its data."""
    width = int(np.bincount(grid.widths[rows]).argmax() if header is None else grid.widths[header])
    written = [""] * filled.shape[1] if header is None else grid.cells.iloc[header].tolist()
    is_used = filled[rows, :width].any(axis=0) | np.array(
        [bool(h.strip()) for h in written[:width]]
    )
    places = np.flatnonzero(is_used).tolist()
    names, notes = _names([written[place].strip() for place in places], places)
    numbers, percentages = {}, set()
    if grid.numbers is not None and grid.is_percentage is not None:
        for column, place in zip(names, places, strict=True):
            own = grid.numbers[rows, place]
            if not np.isnan(own).all():
                numbers[column] = pd.Series(own)
                if grid.is_percentage[rows, place][~np.isnan(own)].mean() > 0.5:
                    percentages.add(column)
    short = rows[grid.widths[rows] < width] + 1
    if len(short):
        notes.append(
            f"Rows with fewer than {width} cells are filled with empty ones: {listed(short, 5)}."
        )
    spilling = rows[filled[rows, width:].any(axis=1)]
    return Table(
        _rows_at(_columns_where(grid.cells, is_used), rows).set_axis(names, axis=1),
        name,
        tuple(notes),
        has_header=header is not None,
        header_place=header,
        row_places=rows,
        column_places=dict(zip(names, places, strict=True)),
        headings={column: written[place] for column, place in zip(names, places, strict=True)},
        numbers=numbers,
        percentages=frozenset(percentages),
        spilling={
            int(row): grid.cells.iloc[row, : grid.widths[row]].tolist()
            for row in spilling[:MOST_TITLE_ROWS]
        },
    )


def _place_of(header_row: int, rows: Ints, name: str) -> int:
    if header_row - 1 not in rows[:-1]:
        problem = "is empty" if header_row <= rows[-1] else "has no rows below it"
        raise NbxError(f"Row {header_row:,} of {name} {problem}. Choose another header_row.")
    return int(np.searchsorted(rows, header_row - 1))


def _find_top(
    sample: list[list[str]], rows: Ints, reading: Reading, heading: str | None
) -> tuple[int, bool]:
    """How many filled rows stand above the table, and whether it starts with a header."""
    if reading.header is False:
        return 0, False
    after_blank = (np.flatnonzero(np.diff(rows[:MOST_TITLE_ROWS]) > 1) + 1).tolist()
    widths = [len(row) - list(map(str.strip, row)).count("") for row in sample]
    first = _first_full_row(sample, widths)
    # A title may be as wide as the table, but then a blank row follows it.
    later = [
        at
        for at in range(first + 1, min(len(sample), MOST_TITLE_ROWS))
        if at in after_blank or widths[at] > max(widths[:at])
    ]
    if heading is not None:
        for at in (first, *later):
            if _names_column(heading, sample, at):
                return at, True
    for at in later[:3]:
        below = sample[at + 1 :]
        is_packed = len(below) >= _ENOUGH_ROWS and at + 2 not in after_blank
        is_header = is_packed and header_score(sample[at], below) >= 2
        if is_header and all(header_score(row, below) > -1 for row in sample[first:at]):
            return at, True
    if reading.header or header_score(sample[first], sample[first + 1 :]) >= 0:
        return first, True
    # With no header, a short first row may be data, unless it is set apart or is a comment.
    apart = [at for at in range(1, first + 1) if at in after_blank or is_comment(sample[at - 1])]
    return (0 if reading.keep_every_row else max(apart, default=0)), False


def is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith(("# ", "```", "sep="))


def _first_full_row(sample: list[list[str]], widths: list[int]) -> int:
    """A title has fewer cells than the table's rows; but so has a row with missing values."""
    usual = sorted(widths)[len(widths) * 3 // 4]
    for place, (row, width) in enumerate(zip(sample[:MOST_TITLE_ROWS], widths, strict=False)):
        if is_comment(row) and width != usual:
            continue
        # The heading of a column of row numbers is often empty.
        if width + (not row[0].strip()) >= usual:
            are_lone = all(n == 1 or is_comment(sample[at]) for at, n in enumerate(widths[:place]))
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
    return (
        len(cells) < len(row)
        and not all(map(is_missing_mark, cells.values()))
        and all(
            not looks_numeric(cell.lstrip("<>≤≥~= "))
            and mostly_numeric(other[place] for other in below)
            for place, cell in cells.items()
        )
    )


def _names(headings: list[str], places: list[int]) -> tuple[list[str], list[str]]:
    """A column without a heading is named by its place, and a repeated heading gets its place."""
    names: dict[str, None] = {}
    changed, taken = [], set(headings)
    for heading, place in zip(headings, places, strict=True):
        name = heading or str(place + 1)
        while name in names or (not heading and name in taken):
            name = f"{name} ({place + 1})"
        names[name] = None
        if name != heading:
            changed.append(name)
    note = f"Columns with no heading of their own are named by their place: {listed(changed, 5)}."
    return list(names), [note] if changed and any(headings) else []
