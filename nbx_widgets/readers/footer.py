"""Whether a table's last row is a footnote or a line of totals, and not data."""

import math
import re

import pandas as pd

from ..core.types import Ints
from .cells import fold
from .notation import looks_numeric, mostly_numeric
from .numbers import is_no_number

_ENOUGH_ROWS = 20  # to know what a column holds
_SAMPLE_ROWS = 300
_TOTAL = (
    r"(?:grand |sub-? ?)?total(?:s|e|t| général| general)?|sum|summe|gesamt|totaal|итого|合计|合計"
)
_SUMMARY = re.compile(rf"(?:(?P<total>{_TOTAL})|average|mean)(?: ?:(?: ?\d+(?: \w+)?)?)?")


def is_remark(row: list[str]) -> bool:
    return row[0].startswith(("# ", "```"))


def ends_in_footer(cells: pd.DataFrame, rows: Ints) -> bool:
    last: list[str] = cells.iloc[rows[-1]].tolist()
    (place, first), *rest = [(at, cell) for at, cell in enumerate(last) if cell.strip()]
    if len(last) == 1:
        return False
    stands_apart = rows[-1] - rows[-2] > 1 and len(last) > 2
    if not rest and (stands_apart or is_remark(last)):
        return True
    is_bare = not rest or (stands_apart and 2 * (len(rest) + 1) < len(last))
    if is_bare and place == 0 and _is_foreign(first, cells.iloc[rows[:-1], 0]):
        return True
    if len(rest) + 1 < len(last) and len(rows) > 3:
        figures = [(place, first), *rest]
        if all(looks_numeric(cell) for _, cell in figures) and all(
            _is_sum(cell, cells.iloc[rows[:-1], at]) for at, cell in figures
        ):
            return True
    summary = _SUMMARY.fullmatch(fold(first))
    if not summary or not all(looks_numeric(cell) for _, cell in rest):
        return False
    # It may be a row of data all the same, whose text or label is that word.
    above = cells.iloc[rows[:-1]]
    if (above.iloc[:, place].str.strip().str.lower() == first.strip().lower()).any():
        return False
    if len(rest) + 1 < len(last):
        return True
    if summary["total"]:
        return any(not (above.iloc[:, at] == cell).any() for at, cell in rest)
    if _SUMMARY.fullmatch(fold(above.iloc[:, place].iloc[-1])):
        return True
    return len(rest) > 1 and all(_is_mean(cell, above.iloc[:, at]) for at, cell in rest)


def _is_foreign(cell: str, column: "pd.Series[str]") -> bool:
    """Words under numbers, or under a few recurring values that they are not among."""
    if len(column) < _ENOUGH_ROWS or looks_numeric(cell) or is_no_number(cell):
        return False
    if mostly_numeric(column.iloc[:_SAMPLE_ROWS]):
        return True
    values = column.unique()
    return len(values) <= len(column) / 5 and fold(cell) not in map(fold, values)


def _is_sum(cell: str, column: "pd.Series[str]") -> bool:
    last, numbers = _numbers(cell, column)
    return bool(last > numbers.max()) and math.isclose(numbers.sum(), last, rel_tol=1e-4)


def _is_mean(cell: str, column: "pd.Series[str]") -> bool:
    last, numbers = _numbers(cell, column)
    return math.isclose(numbers.mean(), last, rel_tol=0.01)


def _numbers(cell: str, column: "pd.Series[str]") -> tuple[float, "pd.Series[float]"]:
    texts = pd.Series([*column, cell]).str.replace(",", ".")
    numbers = pd.to_numeric(texts, errors="coerce")
    return float(numbers.iloc[-1]), numbers.iloc[:-1]
