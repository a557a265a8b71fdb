"""Finding the table in a sheet or a delimited file: its header, its rows and its columns."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import Unreadable, fold, is_missing_mark, unlisted
from nbx_widgets.data.schema.dates import are_dates, moments_of
from nbx_widgets.data.schema.numbers import (
    NumberNotation,
    looks_numeric,
    marks_shown,
    mostly_numeric,
)
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError, Notice, ReadingError, counted, excerpt, listed
from nbx_widgets.io import limits
from nbx_widgets.io import table as all_cells
from nbx_widgets.io.table import Reading, Table

_CELLS_AT_ONCE = 500_000


class Grid(NamedTuple):
    """Every row of a file as text cells, before the table is found among them."""

    cells: pd.DataFrame  # text, padded with ""; rows and columns are counted from 0
    widths: Ints  # how many cells each row had
    numbers: Floats | None = None  # the cells that a workbook holds as numbers; else NaN
    is_percentage: Bools | None = None  # which of them it shows so


def gather(rows: Iterable[list[str]], name: str) -> Grid:
    """Gather rows into a grid, in blocks: a Python string for each cell would not fit in memory."""
    blocks: list[pd.DataFrame] = []
    block: list[list[str]] = []
    widths: list[int] = []
    width, block_rows = 1, _rows_at_once(1)

    def close_block() -> None:
        limits.check_shape(len(widths) - 1, width, name)
        padded = [row if len(row) == width else row + [""] * (width - len(row)) for row in block]
        # Converted in one go, which is quicker than a column at a time.
        cells = pd.Series(np.array(padded, dtype=object).T.ravel(), dtype=str).array
        count = len(padded)
        columns = {place: cells[place * count : (place + 1) * count] for place in range(width)}
        blocks.append(pd.DataFrame(columns, copy=False))
        block.clear()

    for row in rows:
        block.append(row)
        widths.append(len(row))
        if len(row) > width:
            width, block_rows = len(row), _rows_at_once(len(row))
            limits.check_shape(len(widths) - 1, width, name)
        if len(block) >= block_rows:
            close_block()
    if block:
        close_block()
    if not blocks:
        return Grid(pd.DataFrame(), np.empty(0, dtype=np.intp))
    cells = pd.concat(blocks, ignore_index=True) if len(blocks) > 1 else blocks[0]
    is_ragged = blocks[0].shape[1] < width
    return Grid(cells.fillna("") if is_ragged else cells, np.array(widths, dtype=np.intp))


def _rows_at_once(width: int) -> int:
    return max(2_000, _CELLS_AT_ONCE // max(width, 10))


# Where the table starts

MOST_TITLE_ROWS = 50
_SAMPLE_ROWS = 300
_ENOUGH_ROWS = 10  # for their columns to say which of two rows is the header
_RULE = re.compile(r":?[-=]{3,}:?")
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")
_RESPONSES = ("Response", "Open-Ended Response")


def find_table(
    grid: Grid, name: str, reading: Reading, heading: str | None, *, knows_surveys: bool = True
) -> Table:
    """Find the header and the rows.

    Every row that is left out gets a note. `heading` is a column's name, if one is known.
    Without `knows_surveys`, this reads as earlier releases did.
    """
    filled = all_cells.filled(grid.cells)
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        return Table(pd.DataFrame(), name)
    cells = _columns_where(grid.cells, np.asarray(filled.any(axis=0)))
    sampled = _SAMPLE_ROWS if cells.shape[1] < 100 else 2 * MOST_TITLE_ROWS

    @cache
    def sample_from(start: int) -> list[list[str]]:
        return list(_rows_at(cells, rows[start : start + sampled]).to_numpy().tolist())

    is_survey = knows_surveys and reading.header is not False and _survey_rows(sample_from(0))
    if reading.header_row is None and is_survey:
        titles, has_header = 0, True
    elif reading.header_row is None:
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
    header = None
    if has_header:
        header, rows = int(rows[0]), rows[1:]
    if header is not None and not reading.keep_every_row:
        if len(top) > 1 and (repeats := is_repeat(cells, header, rows)).any():
            rows = rows[~repeats]
            notes.append(f"Skipped {counted(int(repeats.sum()), 'repeat')} of the header.")
        if knows_surveys and (extra := _survey_rows([top, *below])):
            skipped = listed(map(excerpt, below[:extra]))
            notes.append(f"Skipped {counted(extra, 'more row')} of a survey's header: {skipped}.")
            rows = rows[extra:]
        elif len(rows) > 2 and _is_subheading(below[0], below[1:]):
            notes.append(f"Skipped a row below the header: {excerpt(below[0])}.")
            rows = rows[1:]
    elif not has_header and reading.header is None:
        notes.append(f"{name} seems to have no header, so its columns are named 1, 2, …")
    table = table_at(grid, filled, name, header, rows)
    return replace(table, notes=(*notes, *table.notes))


def _rows_at(cells: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Take rising rows. Where they have no gap, as is usual, nothing is copied."""
    is_run = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
    return cells.iloc[rows[0] : rows[-1] + 1] if is_run else cells.iloc[rows]


def _columns_where(cells: pd.DataFrame, is_kept: Bools) -> pd.DataFrame:
    if len(is_kept) == cells.shape[1] and is_kept.all():
        return cells  # copying is slow for a wide table
    return cells.iloc[:, np.flatnonzero(is_kept)]


def is_repeat(cells: pd.DataFrame, header: int, rows: Ints) -> Bools:
    """Tell which of these rows hold the header again, as in files that were joined."""
    alike = rows
    for _, column in cells.items():
        alike = alike[(column.iloc[alike] == column.iloc[header]).to_numpy()]
        if not len(alike):
            break
    return np.isin(rows, alike)


def table_at(grid: Grid, filled: Bools, name: str, header: int | None, rows: Ints) -> Table:
    """Cut out the table with this row of the grid for its header, and those for its data."""
    width = int(np.bincount(grid.widths[rows]).argmax() if header is None else grid.widths[header])
    written = [""] * filled.shape[1] if header is None else grid.cells.iloc[header].tolist()
    is_named = np.array([bool(heading.strip()) for heading in written[:width]])
    is_used = filled[rows, :width].any(axis=0) | is_named
    places = np.flatnonzero(is_used).tolist()
    names, notes = _column_names([written[place].strip() for place in places], places)
    numbers, percentages = {}, set()
    if grid.numbers is not None and grid.is_percentage is not None:
        for column, place in zip(names, places, strict=True):
            stored = grid.numbers[rows, place]
            if not np.isnan(stored).all():
                numbers[column] = pd.Series(stored)
                if grid.is_percentage[rows, place][~np.isnan(stored)].mean() > 0.5:
                    percentages.add(column)
    short = rows[grid.widths[rows] < width] + 1
    if len(short):
        notes.append(
            f"Rows with fewer than {width} cells are filled with empty ones: {listed(short, 5)}."
        )
    overlong = rows[filled[rows, width:].any(axis=1)]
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
        overlong={
            int(row): grid.cells.iloc[row, : grid.widths[row]].tolist()
            for row in overlong[:MOST_TITLE_ROWS]
        },
    )


def _place_of(header_row: int, rows: Ints, name: str) -> int:
    if header_row - 1 not in rows[:-1]:
        fault = "is empty" if header_row <= rows[-1] else "has no rows below it"
        raise NbxError(
            "{problem} Choose another header_row.",
            "bad_header_row",
            problem=f"Row {header_row:,} of {name} {fault}.",
        )
    return int(np.searchsorted(rows, header_row - 1))


def _find_top(
    sample: list[list[str]], rows: Ints, reading: Reading, heading: str | None
) -> tuple[int, bool]:
    """Count the filled rows above the table, and tell whether it starts with a header."""
    if reading.header is False:
        return 0, False
    after_blank = (np.flatnonzero(np.diff(rows[:MOST_TITLE_ROWS]) > 1) + 1).tolist()
    widths = [sum(1 for cell in row if cell.strip()) for row in sample]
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
    """Tell whether a row holds a heading as a column's name, and not as a recurring value."""
    row, wanted = list(map(fold, sample[place])), fold(heading)
    if wanted not in row:
        return False
    below = (other for other in sample[place + 1 :] if other != sample[place])
    return all(fold(other[row.index(wanted)]) != wanted for other in below)


def _is_subheading(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row is a ruled line, or units: nothing but words, above numbers."""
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


def _survey_rows(sample: list[list[str]]) -> int:
    """Count the rows that Qualtrics or SurveyMonkey have put below the first, as more headings."""
    for count, row in enumerate(sample[1:3], 1):
        if all(_IMPORT_ID.match(cell) for cell in row if cell):
            return count
    if len(sample) < 3:
        return 0
    cells = [cell.strip() for cell in sample[1]]
    places = [place for place, cell in enumerate(cells) if cell in _RESPONSES]
    is_value = any(row[place].strip() in _RESPONSES for row in sample[2:] for place in places)
    # Other words there are a question's choices. Then the respondent's id comes first, with none.
    is_shaped_so = not cells[0] or set(cells) <= {"", *_RESPONSES}
    return int(bool(places) and not is_value and is_shaped_so)


def _column_names(headings: list[str], places: list[int]) -> tuple[list[str], list[str]]:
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


# Whether a row names the columns, or is data like the rows below it

_YEAR = re.compile(r"(?:19|20)\d\d")
_SENTENCE_WORDS = 4
_WEAK = 0.1


def header_score(row: Sequence[str], below: Sequence[Sequence[str]]) -> float:
    """Each column votes: above 0 for a header, below 0 for data."""
    # Files that were joined end to end repeat their header.
    others = [other for other in below if other != row]
    if _numbers_the_columns(row, others):
        return len(row)
    return sum(
        _vote(fold(cell), [fold(other[place]) for other in others if other[place].strip()])
        for place, cell in enumerate(row)
    )


def _numbers_the_columns(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Tell whether a row is 0, 1, 2, …, as pandas heads columns. A short run may be data."""
    if len(row) > 4 and not row[0]:  # above the index
        return _numbers_the_columns(row[1:], [other[1:] for other in below])
    if list(row) not in ([str(start + at) for at in range(len(row))] for start in (0, 1)):
        return False
    columns = ({other[at] for other in below} for at in range(len(row)))
    return len(row) > 3 or any(
        len(values) < len(below) and cell not in values
        for cell, values in zip(row, columns, strict=True)
    )


def _vote(cell: str, column: list[str]) -> float:
    if not cell or not column:
        return 0
    if cell in column:
        return -1
    if mostly_numeric(column):
        if is_missing_mark(cell) or _YEAR.fullmatch(cell):
            return 0
        return -1 if looks_numeric(cell) else 1
    if all(map(moments_of, column[:10])):
        return -1 if moments_of(cell) else 1
    if median(len(other.split()) for other in column) >= _SENTENCE_WORDS:
        # A survey's headings are its questions, so a long cell is only a weak sign of data.
        return -_WEAK if len(cell.split()) >= _SENTENCE_WORDS else 1
    return 1 if len(set(column)) <= len(column) / 2 else 0


# Which rows can be examples. Only a row that plainly cannot be one is skipped.

_TOTAL = (
    r"(?:grand |sub-? ?)?total(?:s|e|t| général| general)?|sum|summe|gesamt|totaal|итого|合计|合計"
)
_SUMMARY = re.compile(rf"(?:(?P<total>{_TOTAL})|average|mean)(?: ?:(?: ?\d+(?: \w+)?)?)?")


def examples(table: Table, label: str | None) -> Table:
    """Drop a table's totals and footnotes, and its titles if it has no header."""
    label = label if label in table.frame.columns else None
    if not table.column_places:
        return table if label is None else _with_plain_labels(table, label)
    start, stop = 0, len(table.frame)
    if not table.reading.keep_every_row:
        lowest = max(stop - MOST_TITLE_ROWS, 1)
        while stop > lowest and _is_no_example(table, stop - 1, slice(0, stop - 1), label):
            stop -= 1
        while not table.has_header and start < min(stop - 1, MOST_TITLE_ROWS):
            if not _is_no_example(table, start, slice(start + 1, stop), label):
                break
            start += 1
    kept = table.between(start, stop)
    for side, rows in {"above": range(start), "below": range(stop, len(table.frame))}.items():
        if rows:
            skipped = listed((excerpt(table.visible.iloc[row]) for row in rows), 3)
            problem = (
                f"Skipped {counted(len(rows), 'row')} {side} the table, which cannot be data: "
                f"{skipped}."
            )
            kept = kept.noting(
                Notice("{problem} To keep every row, say so.", "rows_skipped", problem=problem)
            )
    _refuse_overlong_rows(kept)
    last = len(kept.frame) - 1
    if label is not None and _stands_apart(kept, last):
        last_label, others = kept.frame[label].iloc[last].strip(), kept.frame[label].iloc[:last]
        if last_label and not _occurs(last_label, others):
            row = excerpt(kept.visible.iloc[last])
            return kept.noting(
                f"The last row, {row}, has a label of its own. It may be a footnote."
            )
    return kept


def _with_plain_labels(table: Table, label: str) -> Table:
    """Take ["spam"] for spam, as annotation tools write it in JSON."""
    if table.origin is None or table.origin.format != "JSON" or table.frame[label].dtype != object:
        return table
    return replace(table, frame=table.frame.assign(**{label: table.frame[label].map(unlisted)}))


def _refuse_overlong_rows(table: Table) -> None:
    """A row with too many cells has them under the wrong headings, so it cannot be read."""
    assert table.row_places is not None
    for place, cells in table.overlong.items():
        if table.row_places[0] <= place <= table.row_places[-1]:
            raise ReadingError(
                f"Row {place + 1:,} of {table.name} has {len(cells)} cells, but the table has "
                f"{counted(table.frame.shape[1], 'column')}: {excerpt(cells)}. Put quotes around "
                "a cell that holds the delimiter, or name the right delimiter or header's row."
            )


def _is_no_example(table: Table, row: int, others: slice, label: str | None) -> bool:
    rest, all_cells = table.frame.iloc[others], table.frame.iloc[row].to_dict()
    cells = {str(name): cell.strip() for name, cell in all_cells.items() if cell.strip()}
    if len(all_cells) == 1 or not cells:
        return False
    words = {name: cell for name, cell in cells.items() if not looks_numeric(cell)}
    figures = {name: cell for name, cell in cells.items() if name not in words}
    if not words:
        is_short = len(figures) < len(all_cells) and len(rest) > 2
        return is_short and all(_is_sum(cell, rest[name]) for name, cell in figures.items())
    if label in cells and _occurs(cells[str(label)], rest[label]):
        return False
    # So the row has no label, or one that no other row has.
    column, word = next(iter(words.items()))
    if len(words) == 1 and _is_summary(word, column, figures, rest, label):
        return True
    assert table.row_places is not None
    is_cut_up = table.row_places[row] in table.overlong  # as a sentence is, at its commas
    if word.startswith("```") or (is_cut_up and is_comment([word])):
        return True
    is_apart = _stands_apart(table, row)
    if not is_apart and (is_cut_up or len(cells) > max(1, len(all_cells) / 2)):
        return False
    if column == label and (label == table.frame.columns[0] or (is_apart and len(cells) == 1)):
        return len(cells) == 1 or (is_apart and len(cells) < len(all_cells) + is_cut_up)
    return (label not in cells or is_apart) and any(
        _is_measured(rest[name]) and not (moments_of(cell) or is_missing_mark(cell))
        for name, cell in words.items()
    )


def _is_summary(
    word: str, column: str, figures: dict[str, str], rest: pd.DataFrame, label: str | None
) -> bool:
    """Tell whether a row of one word and some figures holds totals or averages."""
    summary = _SUMMARY.fullmatch(fold(word))
    if not summary or _occurs(word, rest[column]):
        return False
    if _is_measured(rest[column]) or any(_is_sum(figures[name], rest[name]) for name in figures):
        return True
    if label != column and label not in figures:
        return False
    if summary["total"] or not figures or _SUMMARY.fullmatch(fold(rest[column].iloc[-1])):
        return True
    # "Average" may be a rating, or all that a review says.
    return any(_is_mean(figures[name], rest[name]) for name in figures)


def _stands_apart(table: Table, row: int) -> bool:
    places = table.row_places
    return places is not None and row > 0 and bool(places[row] - places[row - 1] > 1)


def _occurs(cell: str, column: "pd.Series[str]") -> bool:
    return bool((column.str.strip().str.lower() == cell.lower()).any())


def _is_measured(column: "pd.Series[str]") -> bool:
    """Tell whether a column holds numbers or dates, among which no example has a word."""
    sample = column.iloc[:_SAMPLE_ROWS].tolist()
    return mostly_numeric(sample) or are_dates(sample)


def _is_sum(cell: str, column: "pd.Series[str]") -> bool:
    total, numbers = _as_numbers(cell, column)
    return bool(total > numbers.max()) and math.isclose(numbers.sum(), total, rel_tol=1e-4)


def _is_mean(cell: str, column: "pd.Series[str]") -> bool:
    mean, numbers = _as_numbers(cell, column)
    return math.isclose(numbers.mean(), mean, rel_tol=0.005)


def _as_numbers(cell: str, column: "pd.Series[str]") -> tuple[float, "pd.Series[float]"]:
    """Read a cell and its column as numbers, or as NaN if they are none."""
    sample = [cell, *column.iloc[:_SAMPLE_ROWS]]
    notation = NumberNotation("," if "," in marks_shown(sample) else ".")
    with suppress(Unreadable):
        numbers = {text: notation.read(text) for text in column.unique()}
        return notation.read(cell), column.map(numbers)
    return math.nan, pd.Series([math.nan])
