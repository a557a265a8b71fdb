"""Reading whole columns of numbers or dates: the training data's, and those of later tables."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbx_widgets.data.schema.cells import Unreadable, cell_text, distinct_texts, holds_text
from nbx_widgets.data.schema.dates import DateNotation, day_first_shown
from nbx_widgets.data.schema.numbers import Magnitudes, NumberNotation, marks_shown
from nbx_widgets.data.schema.phrases import quoted
from nbx_widgets.errors import NbxError

Notation: TypeAlias = NumberNotation | DateNotation
RowName: TypeAlias = Callable[[int], str]  # from a row's position to "row 44 of sales.xlsx"


def read_cell(notation: Notation, cell: object, column: str, row: str | None = None) -> float:
    """NaN for a missing value; an error for anything that the column cannot hold."""
    try:
        return notation.read(cell)
    except Unreadable as reason:
        where = f" in {row}" if row else ""
        raise NbxError(
            f"{column!r} holds {notation.kind}s, but {quoted(cell_text(cell))}{where} {reason}"
        ) from None


def read_column(
    notation: Notation, cells: "pd.Series[Any]", row_name: RowName
) -> NDArray[np.float64]:
    with suppress(
        ValueError, TypeError, OverflowError, Unreadable
    ):  # the slow way names a bad cell
        if (quick := _read_quickly(notation, cells)) is not None and not np.isinf(quick).any():
            return quick
    values: Any = cells
    if cells.dtype == object:  # as an array, or pandas would make plain floats of percentages
        hashable = (cell if isinstance(cell, Hashable) else str(cell) for cell in cells)
        values = np.fromiter(hashable, dtype=object, count=len(cells))
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    numbers = np.empty(len(distinct))
    for code, cell in enumerate(distinct):
        try:
            numbers[code] = notation.read(cell)
        except Unreadable:
            read_cell(notation, cell, str(cells.name), row_name(int(np.argmax(codes == code))))
    return numbers[codes]


def _read_quickly(notation: Notation, cells: "pd.Series[Any]") -> NDArray[np.float64] | None:
    """Typed values, and text as programs write it."""
    is_text = holds_text(cells)
    if isinstance(notation, NumberNotation):
        if str(cells.dtype).lower() == "float32" and not notation.is_single:
            cells = cells.astype(str)  # its shortest spelling is the number that was meant
        elif is_text and notation.mark == ",":
            cells = notation.respelled(cells, lambda text: repr(notation.read(text)))
        elif not is_text and cells.dtype.kind not in "iuf":
            return None
        if cells.dtype.kind in "iuf":
            numbers = cells.to_numpy(dtype=float, na_value=np.nan)
        else:
            numbers = np.array([math.nan if cell == "" else float(cell) for cell in cells.tolist()])
        return numbers.astype(np.float32).astype(float) if notation.is_single else numbers
    if notation.is_duration or notation.zone:
        return None
    if is_text and cells.str.fullmatch(r"(?:\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d:\d\d)?)?").all():
        cells = pd.to_datetime(cells, format="ISO8601")
    if not pd.api.types.is_datetime64_dtype(cells):
        return None
    return np.where(cells.isna(), np.nan, cells.to_numpy("datetime64[us]").astype(np.int64) / 1e6)


def only_mark(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def read_later_column(
    notation: Notation, cells: "pd.Series[Any]", row_name: RowName, table_mark: str | None
) -> tuple[NDArray[np.float64], list[str]]:
    """A column of test rows or queries, and notes on it.

    Another program may have written it, so what its own cells show comes before the training
    data's notation. `table_mark` is the decimal mark that its table's other columns show.
    """
    texts = distinct_texts(cells)
    if isinstance(notation, DateNotation):
        shown = day_first_shown(texts)
        own = notation if shown is None else replace(notation, day_first=shown)
        return read_column(own, cells, row_name), []
    mark = only_mark(marks_shown(texts))
    likely = replace(notation, mark=mark or table_mark or notation.mark)
    numbers, usual = read_column(likely, cells, row_name), notation.magnitudes
    if usual is None or not usual.is_unlike(numbers):
        return numbers, []
    if texts and mark is None:
        other = replace(likely, mark="." if likely.mark == "," else ",")
        if not usual.is_unlike(alternative := read_column(other, cells, row_name)):
            return alternative, [
                f"In {cells.name!r}, {other.mark!r} is taken as the decimal mark, as only that "
                "gives numbers like those of the training rows."
            ]
    return numbers, scale_notes(str(cells.name), usual, numbers)


def scale_notes(column: str, usual: Magnitudes | None, numbers: NDArray[np.float64]) -> list[str]:
    theirs = Magnitudes.of(numbers)
    if usual is None or theirs is None or not usual.is_unlike(numbers):
        return []
    return [
        f"{column!r} is on another scale than in the training rows: typically "
        f"{theirs.middle:.6g} here, and {usual.middle:.6g} there. Check its unit and decimal mark."
    ]
