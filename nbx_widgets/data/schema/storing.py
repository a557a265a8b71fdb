"""A new value, in the type and the notation of the column that it joins."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Number

import numpy as np

from nbx_widgets.data.schema.cells import LISTS, Unreadable, cell_text, is_missing_mark
from nbx_widgets.data.schema.dates import DateNotation, moments_of
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.schema.numbers import TRUTHS, NumberNotation

_INTEGER = re.compile(r"-?[0-9]{1,19}")


def example_of(cells: Iterable[object]) -> object:
    """The first cell that shows a column's type. None if there is none."""
    return next((cell for cell in cells if not is_missing_mark(cell_text(cell))), None)


def stored_like(example: object, cell: object, notation: Notation | None = None) -> object:
    """The cell as a column that holds `example` would hold it, or as it is if that cannot be.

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
