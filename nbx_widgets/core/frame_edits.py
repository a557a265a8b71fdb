"""Edited cells and added rows, written into a copy of the table that shares all the rest."""

from collections.abc import Mapping, Sequence
from itertools import count, islice
from typing import Any

import numpy as np
import pandas as pd

from .types import RowId


def fresh_ids(ids: "pd.Index[Any]", wanted: int) -> list[RowId]:
    """Numbers go on counting; other ids become "added-1", "added-2" and so on."""
    if not wanted:
        return []
    if pd.api.types.is_integer_dtype(ids):
        return list(islice(count(int(ids.max()) + 1), wanted))
    names = (f"added-{number}" for number in count(1))
    return list(islice((name for name in names if name not in ids), wanted))


def written(
    frame: pd.DataFrame, cells: Mapping[int, Mapping[str, object]], new_ids: Sequence[RowId]
) -> pd.DataFrame:
    """The frame with `cells`, by row position and column. Positions past its end are new rows."""
    if not cells:
        return frame
    old_rows = {row: own for row, own in cells.items() if row < len(frame)}
    result = frame.copy(deep=False)
    for name in {name for own in old_rows.values() for name in own if name in frame.columns}:
        rows = [row for row, own in old_rows.items() if name in own]
        column, values = _of_one_type(frame[name], [old_rows[row][name] for row in rows])
        column = column.copy()
        column.iloc[rows] = values.array
        result[name] = column
    if not new_ids:
        return result
    added = [cells[row] for row in range(len(frame), len(frame) + len(new_ids))]
    columns = {
        name: pd.concat(
            _of_one_type(column, [own.get(str(name)) for own in added]), ignore_index=True
        )
        for name, column in result.items()
    }
    ids = frame.index.append(pd.Index(list(new_ids), name=frame.index.name))
    return pd.DataFrame(columns, copy=False).set_axis(ids)


def _of_one_type(
    column: "pd.Series[Any]", cells: Sequence[object]
) -> tuple["pd.Series[Any]", "pd.Series[Any]"]:
    """The column and its new cells, in the column's type where that changes no value."""
    values: pd.Series[Any] = pd.Series(
        np.fromiter(cells, dtype=object, count=len(cells)), dtype=object
    )
    if all(map(pd.api.types.is_scalar, cells)) and column.dtype != object:
        if isinstance(column.dtype, pd.StringDtype):
            return column, values.map(str, na_action="ignore").astype(column.dtype)
        if isinstance(column.dtype, pd.CategoricalDtype):
            unseen = pd.Index(values.dropna().unique()).difference(column.cat.categories)
            column = column.cat.add_categories(unseen.tolist())
            return column, values.astype(column.dtype)
        narrow = values.fillna(np.nan).infer_objects() if column.dtype.kind == "f" else values
        kind = narrow.infer_objects().dtype.kind
        if kind == column.dtype.kind or (kind, column.dtype.kind) == ("i", "f"):
            typed = narrow.astype(column.dtype)
            pairs = zip(typed.tolist(), values.tolist(), strict=True)
            if all(pd.isna(given) or kept == given for kept, given in pairs):
                return column, typed
    return column.astype(object), values
