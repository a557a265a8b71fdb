"""Edited cells and added rows, written into a copy of the table that shares all the rest."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import RowId

# By NumPy's letter for a type: what takes a gap, or a fraction, too.
_WIDER_TYPES = {"i": ["Int64", "float64"], "u": ["Int64", "float64"], "b": ["boolean"]}


def fresh_ids(ids: "pd.Index[Any]", wanted: int, stem: str = "added") -> list[RowId]:
    """Numbers go on counting; other ids become "added-1", "added-2" and so on."""
    if not wanted:
        return []
    if pd.api.types.is_integer_dtype(ids):
        return list(islice(count(int(ids.max()) + 1 if len(ids) else 0), wanted))
    names = (f"{stem}-{number}" for number in count(1))
    return list(islice((name for name in names if name not in ids), wanted))


def with_cells(
    frame: pd.DataFrame, cells: Mapping[int, Mapping[str, object]], new_ids: Sequence[RowId]
) -> pd.DataFrame:
    """The frame with `cells`, by row position and column. Positions past its end are new rows."""
    if not any(cells.values()):
        return frame
    added = [cells[row] for row in range(len(frame), len(frame) + len(new_ids))]
    named = {name for own in cells.values() for name in own}
    columns = {}
    for name in frame.columns if added else named.intersection(frame.columns):
        changed = {row: own[name] for row, own in cells.items() if row < len(frame) and name in own}
        columns[name] = _column_with(frame[name], changed, [own.get(name) for own in added])
    if added:
        ids = frame.index.append(pd.Index(list(new_ids), name=frame.index.name))
        return pd.DataFrame(columns, copy=False).set_axis(ids)
    result = frame.copy(deep=False)
    for name, column in columns.items():
        result[name] = column.set_axis(frame.index)
    return result


def _column_with(
    column: "pd.Series[Any]", changed: Mapping[int, object], added: Sequence[object]
) -> "pd.Series[Any]":
    if isinstance(column.dtype, pd.SparseDtype):  # its cells cannot be set
        dense = _column_with(pd.Series(np.asarray(column)), changed, added)
        with suppress(TypeError, ValueError):
            return dense.astype(pd.SparseDtype(dense.dtype, column.dtype.fill_value))
        return dense
    cells = [*changed.values(), *added]
    values: pd.Series[Any] = pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)
    column, values = _of_one_type(column, values)
    column = pd.concat([column, values.iloc[len(changed) :]], ignore_index=True).copy()
    column.iloc[list(changed)] = values.array[: len(changed)]
    return column


def _of_one_type(
    column: "pd.Series[Any]", values: "pd.Series[Any]"
) -> tuple["pd.Series[Any]", "pd.Series[Any]"]:
    """The column and its new cells in the column's type, or else the nearest that loses nothing."""
    if column.dtype == object or not all(map(pd.api.types.is_scalar, values)):
        return column.astype(object), values
    if isinstance(column.dtype, pd.StringDtype):
        return column, values.map(cell_text, na_action="ignore").astype(column.dtype)
    if isinstance(column.dtype, pd.CategoricalDtype):
        unseen = pd.Index(values.dropna().unique()).difference(column.cat.categories)
        column = column.cat.add_categories(unseen.tolist())
        return column, values.astype(column.dtype)
    wider: list[Any] = _WIDER_TYPES.get(column.dtype.kind, [])
    for dtype in (column.dtype, *wider):
        with suppress(TypeError, ValueError, OverflowError):
            typed = values.astype(dtype)
            if all(map(_is_kept, typed.tolist(), values.tolist())):
                return column.astype(dtype), typed
    return column.astype(object), values


def _is_kept(kept: Any, given: Any) -> bool:
    if pd.isna(kept) or pd.isna(given):
        return bool(pd.isna(kept) and pd.isna(given))
    is_rounded = isinstance(given, float) and abs(given) < 1e38 and kept == float(np.float32(given))
    return bool(kept == given or is_rounded)
