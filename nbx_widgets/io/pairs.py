"""The y that comes with an X."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.frames import as_array, as_pandas
from nbx_widgets.errors import NbxError


def label_cells(y: Any, count: int | None = None) -> "pd.Series[Any]":
    y = as_array(as_pandas(y))
    if y is None:
        return pd.Series([None] * (count or 0), dtype=object)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = y[:, 0]
    if not pd.api.types.is_list_like(y) or getattr(y, "ndim", 1) != 1:
        raise NbxError("y is a list, a flat array or a Series with one value for each row.")
    if isinstance(y, np.ndarray):
        y = y.tolist()
    cells = y if isinstance(y, pd.Series) else pd.Series(list(y), dtype=object)
    if count is not None and len(cells) != count:
        raise NbxError(f"X has {count:,} rows, but y has {len(cells):,} labels.")
    return cells


def warn_of_other_order(X: Any, y: Any) -> None:
    if not all(isinstance(own, pd.DataFrame | pd.Series) for own in (X, y)):
        return
    if not X.index.equals(y.index) and set(X.index) == set(y.index):
        warnings.warn(
            "X and y have the same ids in another order, and are paired by position, as in "
            "scikit-learn. To pair them by id, pass y.loc[X.index].",
            stacklevel=2,
        )
