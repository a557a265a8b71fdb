"""What a single cell says, whichever type it arrived in."""

import re
import unicodedata
import warnings
from ast import literal_eval
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

MISSING = "(missing)"
LISTS = (list, tuple, set, frozenset, np.ndarray)
SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
_MISSING_MARKS = {"", "na", "n/a", "nan", "nat", "<na>", "null", "none", "?", "-", ".", "\\n"}
_MISSING_MARKS |= SPREADSHEET_ERRORS

_ITEM = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|(?<![\w.])-?\d++(?:\.\d++)?+""")
_ITEMS = rf"(?:(?:np\.\w++\((?:{_ITEM.pattern})\)|{_ITEM.pattern})[,\s]*+)*+"
# (2) and (1,234) are negative amounts, so a tuple needs a space after its comma.
_WRITTEN_LIST = re.compile(rf"\[\s*+{_ITEMS}\]|\((?=.*,[ )]){_ITEMS}\)|\{{{_ITEMS}\}}")


class Unreadable(Exception):
    """A cell that its column cannot hold. The text says why, and follows the cell's name."""


def cell_text(cell: object) -> str:
    """A cell as the user would write it; nothing for a missing one."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, LISTS):
        return "; ".join(map(cell_text, cell))
    if cell is None or pd.isna(cell) is True:
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    # One missing value turns a whole column of integers into floats.
    if (
        isinstance(cell, float | np.floating)
        and float(cell).is_integer()
        and abs(float(cell)) < 2**53
    ):
        return str(int(cell))
    return str(cell)


def is_missing_mark(text: str) -> bool:
    """Whether this is a way to write that a number or a date is missing."""
    return text.strip().casefold() in _MISSING_MARKS


def as_list(cell: object) -> Iterable[object] | None:
    """The items of a list, also of one that pandas or Dask wrote out as ['a', 'b'] or [1, 2]."""
    if isinstance(cell, LISTS):
        return cell
    if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return list(map(_unquoted, _ITEM.findall(cell)))
    return None


def _unquoted(item: str) -> object:
    if item[0] not in "'\"":
        return item.removesuffix(".0")
    return literal_eval(item) if "\\" in item else item[1:-1]


def fold(text: str) -> str:
    """The key under which spellings that differ only in case or surrounding space meet."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def holds_text(cells: "pd.Series[Any]") -> bool:
    """Whether all but its missing cells are text, under any version of pandas."""
    is_categorical = isinstance(cells.dtype, pd.CategoricalDtype)
    return not is_categorical and pd.api.types.infer_dtype(cells, skipna=True) == "string"


def distinct_texts(cells: "pd.Series[Any]") -> list[str]:
    """The different cells of a column that are written as text."""
    if cells.dtype.kind in "biufmM":
        return []
    if holds_text(cells):
        return list(cells.dropna().unique().tolist())
    found = cells.tolist() if cells.dtype == object else cells.unique().tolist()
    return list(dict.fromkeys(cell for cell in found if isinstance(cell, str)))
