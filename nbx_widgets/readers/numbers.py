"""Cells of a number column, as floats."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ..core.types import Floats
from ..errors import NbxError
from .cells import cell_text

_NO_NUMBER = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}


def parse_number(cell: object, column: str, where: str = "") -> float:
    """NaN for a missing number; an error for anything else that is not a finite number."""
    text = str(int(cell)) if isinstance(cell, bool | np.bool_) else cell_text(cell).strip()
    if text.casefold() in _NO_NUMBER:
        return math.nan
    try:
        number = float(text)
    except ValueError:
        number = math.inf
    if not math.isfinite(number):
        raise NbxError(
            f"{column!r} holds numbers, but {text!r}{where} is not one. "
            "Write it like 12.5, or leave it empty."
        )
    return number


def parse_numbers(cells: "pd.Series[Any]") -> Floats:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    first_rows = cells.index[np.unique(codes, return_index=True)[1]]
    numbers = [
        parse_number(cell, str(cells.name), f" in row {row!r}")
        for cell, row in zip(distinct, first_rows, strict=True)
    ]
    parsed: Floats = np.array(numbers, dtype=float)[codes]
    return parsed
