"""Cells of a number column, as floats."""

import math
import re
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ..core.types import Floats
from ..errors import NbxError
from .cells import cell_text

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_NO_NUMBER = {"", "na", "n/a", "nan", "null", "none", "?", "-", ".", "\\n", *_SPREADSHEET_ERRORS}
_AMBIGUOUS = re.compile(r"\D{0,2}[1-9][0-9]{0,2},[0-9]{3}\D{0,2}")


def is_no_number(text: str) -> bool:
    """Whether this is a way to write that a number is missing."""
    return text.strip().casefold() in _NO_NUMBER


def parse_number(cell: object, column: str, where: str = "") -> float:
    """NaN for a missing number; an error for anything else that is not a finite number."""
    text = str(int(cell)) if isinstance(cell, bool | np.bool_) else cell_text(cell).strip()
    if is_no_number(text):
        return math.nan
    try:
        number = float(text)
    except ValueError:
        number = math.inf
    if not math.isfinite(number) and _AMBIGUOUS.fullmatch(text):
        raise NbxError(
            f"In {column!r}, {text!r}{where} could mean {text.replace(',', '')} or "
            f"{text.replace(',', '.')}. Write it in one of these ways, or give a file's decimal "
            "mark with decimal."
        )
    if not math.isfinite(number):
        raise NbxError(
            f"{column!r} holds numbers, but {text!r}{where} is not one. "
            "Write it like 12.5, or leave it empty."
        )
    return number


def parse_numbers(cells: "pd.Series[Any]") -> Floats:
    if cells.dtype.kind in "iuf" or isinstance(cells.dtype, pd.StringDtype):
        with suppress(ValueError, TypeError):  # the slow way knows more gaps, and names a bad cell
            quick = np.array([math.nan if cell == "" else float(cell) for cell in cells.tolist()])
            if not np.isinf(quick).any():
                return quick
    if cells.dtype == object:
        cells = cells.map(lambda cell: cell if isinstance(cell, Hashable) else str(cell))
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    first_rows = cells.index[np.unique(codes, return_index=True)[1]]
    numbers = [
        parse_number(cell, str(cells.name), f" in row {row!r}")
        for cell, row in zip(distinct, first_rows, strict=True)
    ]
    parsed: Floats = np.array(numbers, dtype=float)[codes]
    return parsed
