"""Whether a row names the columns, or is data like the rows below it."""

import re
from collections.abc import Sequence
from statistics import median

from nbx_widgets.data.schema.cells import fold, is_missing_mark
from nbx_widgets.data.schema.dates import moments_of
from nbx_widgets.data.schema.numbers import looks_numeric, mostly_numeric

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
    """As pandas writes columns without names. A short run may be data."""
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
