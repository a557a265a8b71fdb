"""Which of a table's rows can be examples. Only a row that plainly cannot be one is skipped."""

import math
import re
from contextlib import suppress

import pandas as pd

from nbx_widgets.data.schema.cells import Unreadable, fold, is_missing_mark
from nbx_widgets.data.schema.dates import are_dates, moments_of
from nbx_widgets.data.schema.numbers import (
    NumberNotation,
    looks_numeric,
    marks_shown,
    mostly_numeric,
)
from nbx_widgets.data.schema.phrases import counted, excerpt, listed
from nbx_widgets.errors import ReadingError
from nbx_widgets.io.layout import MOST_TITLE_ROWS, is_comment
from nbx_widgets.io.table import Table

_SAMPLE_ROWS = 300
_TOTAL = (
    r"(?:grand |sub-? ?)?total(?:s|e|t| général| general)?|sum|summe|gesamt|totaal|итого|合计|合計"
)
_SUMMARY = re.compile(rf"(?:(?P<total>{_TOTAL})|average|mean)(?: ?:(?: ?\d+(?: \w+)?)?)?")


def examples(table: Table, label: str | None) -> Table:
    """A sheet's table without its totals and footnotes, and without titles if it has no header."""
    if not table.column_places:
        return table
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
            skipped = listed((excerpt(table.frame.iloc[row]) for row in rows), 3)
            kept = kept.noting(
                f"Skipped {counted(len(rows), 'row')} {side} the table, which cannot be data: "
                f"{skipped}. To keep every row, say so."
            )
    _refuse_spills(kept)
    last = len(kept.frame) - 1
    if label is not None and _stands_apart(kept, last):
        own, others = kept.frame[label].iloc[last].strip(), kept.frame[label].iloc[:last]
        if own and not _occurs(own, others):
            row = excerpt(kept.frame.iloc[last])
            return kept.noting(
                f"The last row, {row}, has a label of its own. It may be a footnote."
            )
    return kept


def _refuse_spills(table: Table) -> None:
    """A row with too many cells has them under the wrong headings, so it cannot be read."""
    assert table.row_places is not None
    for place, cells in table.spilling.items():
        if table.row_places[0] <= place <= table.row_places[-1]:
            raise ReadingError(
                f"Row {place + 1:,} of {table.name} has {len(cells)} cells, but the table has "
                f"{counted(table.frame.shape[1], 'column')}: {excerpt(cells)}. Put quotes around "
                "a cell that holds the delimiter, or name the right delimiter or header's row."
            )


def _is_no_example(table: Table, row: int, others: slice, label: str | None) -> bool:
    rest, own = table.frame.iloc[others], table.frame.iloc[row].to_dict()
    cells = {str(name): cell.strip() for name, cell in own.items() if cell.strip()}
    if len(own) == 1 or not cells:
        return False
    words = {name: cell for name, cell in cells.items() if not looks_numeric(cell)}
    figures = {name: cell for name, cell in cells.items() if name not in words}
    if not words:
        is_short = len(figures) < len(own) and len(rest) > 2
        return is_short and all(_is_sum(cell, rest[name]) for name, cell in figures.items())
    if label in cells and _occurs(cells[str(label)], rest[label]):
        return False
    # So the row has no label, or one that no other row has.
    column, word = next(iter(words.items()))
    if len(words) == 1 and _is_summary(word, column, figures, rest, label):
        return True
    assert table.row_places is not None
    is_cut_up = table.row_places[row] in table.spilling  # as a sentence is, at its commas
    if word.startswith("```") or (is_cut_up and is_comment([word])):
        return True
    is_apart = _stands_apart(table, row)
    if not is_apart and (is_cut_up or len(cells) > max(1, len(own) / 2)):
        return False
    if column == label and (label == table.frame.columns[0] or (is_apart and len(cells) == 1)):
        return len(cells) == 1 or (is_apart and len(cells) < len(own) + is_cut_up)
    return (label not in cells or is_apart) and any(
        _is_measured(rest[name]) and not (moments_of(cell) or is_missing_mark(cell))
        for name, cell in words.items()
    )


def _is_summary(
    word: str, column: str, figures: dict[str, str], rest: pd.DataFrame, label: str | None
) -> bool:
    """Whether a row of one word and some figures holds totals or averages."""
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
    """Whether it holds numbers or dates, among which no example has a word."""
    sample = column.iloc[:_SAMPLE_ROWS].tolist()
    return mostly_numeric(sample) or are_dates(sample)


def _is_sum(cell: str, column: "pd.Series[str]") -> bool:
    total, numbers = _numbers(cell, column)
    return bool(total > numbers.max()) and math.isclose(numbers.sum(), total, rel_tol=1e-4)


def _is_mean(cell: str, column: "pd.Series[str]") -> bool:
    mean, numbers = _numbers(cell, column)
    return math.isclose(numbers.mean(), mean, rel_tol=0.005)


def _numbers(cell: str, column: "pd.Series[str]") -> tuple[float, "pd.Series[float]"]:
    """NaN where they are none."""
    sample = [cell, *column.iloc[:_SAMPLE_ROWS]]
    notation = NumberNotation("," if "," in marks_shown(sample) else ".")
    with suppress(Unreadable):
        numbers = {text: notation.read(text) for text in column.unique()}
        return notation.read(cell), column.map(numbers)
    return math.nan, pd.Series([math.nan])
