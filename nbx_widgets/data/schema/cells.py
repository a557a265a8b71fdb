"""What a cell says, whichever type, library or spelling it arrived in."""

import re
import sys
import unicodedata
import warnings
from ast import literal_eval
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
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
    """Write a cell as the user would. A missing one is the empty text."""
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
    """Tell whether a text is a way to write that a number or a date is missing."""
    return text.strip().casefold() in _MISSING_MARKS


def as_list(cell: object) -> Iterable[object] | None:
    """The items of a list, also of one that pandas or Dask wrote out as ['a', 'b'] or [1, 2]."""
    if isinstance(cell, LISTS):
        return cell
    if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return list(map(_unquoted, _ITEM.findall(cell)))
    return None


def unlisted(cell: object) -> object:
    """Take a list of one item for that item, and an empty list for an empty cell."""
    return next(iter(cell), "") if isinstance(cell, list) and len(cell) < 2 else cell


def _unquoted(item: str) -> object:
    if item[0] not in "'\"":
        return item.removesuffix(".0")
    return literal_eval(item) if "\\" in item else item[1:-1]


def fold(text: str) -> str:
    """The key under which spellings that differ only in case or surrounding space meet."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def holds_text(cells: "pd.Series[Any]") -> bool:
    """Tell whether all but a column's missing cells are text, under any version of pandas."""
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


def as_pandas(given: Any) -> Any:
    """Convert a polars frame or series to pandas, and leave anything else as it is."""
    polars = sys.modules.get("polars")
    if polars and isinstance(given, polars.LazyFrame):
        given = given.collect()
    if polars and isinstance(given, polars.DataFrame):
        return flattened(given.to_arrow()).to_pandas()
    return given.to_pandas() if polars and isinstance(given, polars.Series) else given


def flattened(columns: Any) -> Any:
    """Give each field of an Arrow table's structs a column, named "parent.field"."""
    while (flatter := columns.flatten()).schema != columns.schema:
        columns = flatter
    return columns


def column_name(heading: object) -> str:
    """The levels of a MultiIndex heading are joined: ("mail", "body") is "mail body"."""
    levels = heading if isinstance(heading, tuple) else (heading,)
    return " ".join(filter(None, map(str, levels)))


def as_array(rows: Any) -> Any:
    """Convert a PyTorch tensor to an array, and leave anything else as it is."""
    return rows.detach().cpu().double().numpy() if hasattr(rows, "detach") else rows


def is_partitioned(source: object) -> bool:
    """Tell whether a table is a Dask DataFrame, without importing Dask."""
    dask = sys.modules.get("dask.dataframe")
    return dask is not None and isinstance(source, dask.DataFrame)


_WHOLE_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]*)\.0")


def value_key(text: str) -> str:
    """Fold a text, and take 1.0 for 1: one gap makes pandas write all integers that way."""
    key = fold(text)
    return key[:-2] if _WHOLE_FLOAT.fullmatch(key) else key


def category_key(text: str) -> str:
    """Make a `value_key` without what only typing adds: wide letters, spaces, a full stop."""
    typed = " ".join(unicodedata.normalize("NFKC", text).split())
    return value_key(typed.removesuffix(".") or typed)


def commonest_spellings(
    uses: Mapping[str, int], key_of: Callable[[str], str] = fold
) -> tuple[dict[str, str], list[str]]:
    """Each key's commonest spelling, and a description of every merge."""
    groups: dict[str, Counter[str]] = {}
    for spelling, count in uses.items():
        groups.setdefault(key_of(spelling), Counter())[spelling] += count
    chosen = {key: group.most_common(1)[0][0].strip() for key, group in groups.items()}
    merges = [
        f"{' and '.join(repr(other) for other in group if other != chosen[key])} as {chosen[key]!r}"
        for key, group in groups.items()
        if len(group) > 1
    ]
    return chosen, merges


def merge_notes(column: str, merges: list[str]) -> list[str]:
    if not merges:
        return []
    more = f", and {len(merges) - 3:,} more" if len(merges) > 3 else ""
    return [f"In {column!r}, spellings of one value count as one: {'; '.join(merges[:3])}{more}."]
