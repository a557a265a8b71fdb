"""Reading cells and columns in their notation, and writing a new value in it."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Integral, Number
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbx_widgets.data.schema.cells import (
    LISTS,
    Unreadable,
    cell_text,
    distinct_texts,
    holds_text,
    is_missing_mark,
)
from nbx_widgets.data.schema.dates import DateNotation, moments_of
from nbx_widgets.data.schema.numbers import (
    TRUTHS,
    Magnitudes,
    NumberNotation,
    amount_of,
    marks_shown,
)
from nbx_widgets.errors import NbxError, counted, listed, quoted

Notation: TypeAlias = NumberNotation | DateNotation
RowName: TypeAlias = Callable[[int], str]  # from a row's position to "row 44 of sales.xlsx"
_NUMERAL = re.compile(r"(?i)\d|^\s*(?:[-+]?inf(?:inity)?|true|false)\s*$")


def read_cell(notation: Notation, cell: object, column: str, row: str | None = None) -> float:
    """Read a number or a date. A missing one is NaN, and anything else is an error."""
    try:
        return notation.read(cell)
    except Unreadable as reason:
        where = f" in {row}" if row else ""
        raise NbxError(
            "{column!r} holds {kind}s, but {cell} {reason}",
            "unreadable_cell",
            column=column,
            kind=notation.kind,
            cell=quoted(cell_text(cell)) + where,
            reason=str(reason),
        ) from None


def read_column(
    notation: Notation, cells: "pd.Series[Any]", row_name: RowName
) -> NDArray[np.float64]:
    # If the quick way fails, the slow way names the bad cell.
    with suppress(ValueError, TypeError, OverflowError, Unreadable):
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
    """Read typed values, and text as programs write it, in one go; or return None."""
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


def stray_words(cells: "pd.Series[Any]") -> list[str]:
    """Find the texts that are no attempt at a number or a date, such as "tbc".

    One with a digit is a slip, which gets a message.
    """
    words = (text for text in distinct_texts(cells) if not _NUMERAL.search(text))
    return [word for word in words if not is_missing_mark(word) and not amount_of(word)]


def strays_note(cells: "pd.Series[Any]", words: Sequence[str], row_name: RowName) -> str:
    is_stray = cells.astype(object).map(cell_text).isin(words).to_numpy()
    return (
        f"In {str(cells.name)!r}, words count as missing values, in "
        f"{counted(int(is_stray.sum()), 'row')}: {listed(map(quoted, words), 3)}. The first is in "
        f"{row_name(int(is_stray.argmax()))}."
    )


def only_mark(marks: set[str]) -> str | None:
    return next(iter(marks)) if len(marks) == 1 else None


def read_later_column(
    notation: Notation, cells: "pd.Series[Any]", row_name: RowName, table_mark: str | None
) -> tuple[NDArray[np.float64], list[str]]:
    """Read a column of test rows or queries, and give notes on it.

    Another program may have written it, so what its own cells show comes before the training
    data's notation. `table_mark` is the decimal mark that its table's other columns show.
    """
    texts = distinct_texts(cells)
    if isinstance(notation, DateNotation):
        return read_column(notation.as_shown_by(texts), cells, row_name), []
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
    theirs = Magnitudes.of(numbers)
    assert theirs is not None
    return numbers, [
        f"{str(cells.name)!r} is on another scale than in the training rows: typically "
        f"{theirs.middle:.6g} here, and {usual.middle:.6g} there. Check its unit and decimal mark."
    ]


_INTEGER = re.compile(r"-?[0-9]{1,19}")


def example_of(cells: Iterable[object]) -> object:
    """Find the first cell that shows a column's type, or return None."""
    return next((cell for cell in cells if not is_missing_mark(cell_text(cell))), None)


def stored_like(example: object, cell: object, notation: Notation | None = None) -> object:
    """Convert a cell to the type of a column that holds `example`, if that can be done.

    A missing value is None, unless it is empty text in a column of text.
    """
    if isinstance(cell, LISTS) and isinstance(example, LISTS):
        return [stored_like(example_of(example), item) for item in cell]
    if isinstance(cell, LISTS) or isinstance(example, LISTS):
        return cell
    if isinstance(example, str | bytes | None):
        text = notation.write(notation.read(cell)) if notation else cell_text(cell)
        if not text:
            return "" if isinstance(cell, str) else None
        return text.encode() if isinstance(example, bytes) else text
    if isinstance(example, Integral) and isinstance(cell, str) and _INTEGER.fullmatch(cell):
        cell = int(cell)  # a float would lose the last digits of a long code
    with suppress(Unreadable):
        notation = notation or _notation_like(example)
        if notation and (isinstance(cell, str) or notation.kind == "date"):
            number = notation.read(cell)
            cell = None if math.isnan(number) else notation.value(number)
    return _in_type_of(example, cell) if cell_text(cell) else None


def _notation_like(example: object) -> Notation | None:
    if isinstance(example, Number | np.bool_):
        return NumberNotation()
    moment = moments_of(example).get(None)
    if moment is None:
        return None
    return DateNotation(isinstance(moment, timedelta), zone=getattr(moment, "tzinfo", None))


def _in_type_of(example: object, value: object) -> object:
    if isinstance(example, bool | np.bool_) and value in TRUTHS.values():
        return bool(value)
    if isinstance(example, Decimal) and isinstance(value, int | float):
        return Decimal(str(value))
    is_day = isinstance(example, date) and not isinstance(example, datetime)
    if is_day and isinstance(value, datetime) and value.time() == time.min:
        return value.date()
    if isinstance(example, time) and isinstance(value, timedelta) and not value.days:
        return (datetime.min + value).time()
    return value


# What programs write for a gap. Other marks, such as "-" and "none", may well be categories.
_GAP_MARKS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "\\N", "?"}


@dataclass(frozen=True, eq=False)
class Synonyms:
    """A look-up of the known value that a cell stands for, where it is spelled like none.

    One table holds 01, TRUE, 1,5 or NA as text, and another holds the number, the truth value or
    the gap that a program made of it.
    """

    known: Sequence[object]

    def place(self, cell: object) -> int | None:
        """Find the place of the one known value that can be meant, or return None."""
        text = cell_text(cell).strip()
        if text in _GAP_MARKS:
            return next(iter(self._places.get("gap", ())), None)
        if not text:
            # None and "" say that there is no value. NaN may be what pandas made of "NA".
            is_nan = not isinstance(cell, str | None) and pd.isna(cell) is True
            found = self._places.get("gap") or (self._places.get("mark") if is_nan else None)
            return found[0] if found and len(found) == 1 else None
        places = {at for meaning in _meanings(cell) for at in self._places.get(meaning, ())}
        return places.pop() if len(places) == 1 else None

    @cached_property
    def _places(self) -> dict[Hashable, list[int]]:
        places: dict[Hashable, list[int]] = {}
        for place, value in enumerate(self.known):
            for meaning in _meanings(value):
                places.setdefault(meaning, []).append(place)
        return places


def _meanings(cell: object) -> set[Hashable]:
    text = cell_text(cell).strip()
    if not text or text in _GAP_MARKS:
        return {"mark" if text else "gap"}
    if text.lower() in TRUTHS:
        return {TRUTHS[text.lower()]}
    if amount := amount_of(text):
        scale = -2 if amount.unit == "%" else 0
        return {Decimal(reading).scaleb(scale) for reading in amount.readings.values()}
    moments = set[Hashable](moments_of(text).values())
    return moments if len(moments) == 1 else set()
