"""The rows that go with a network: those it was trained on, and any held back to test it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.schema.notation import scale_notes
from nbx_widgets.data.schema.numbers import Magnitudes
from nbx_widgets.data.types import Floats, RowId
from nbx_widgets.errors import NbxError

from .inputs import Inputs, as_array


@dataclass(frozen=True, eq=False, repr=False)
class NetworkData:
    frame: pd.DataFrame  # the features, by row id; test rows come first
    table: Floats
    actual: "np.ndarray[Any, Any]"  # objects; None where the truth is not known
    tests: int
    name: str
    notes: tuple[str, ...]

    def __len__(self) -> int:
        """The number of training rows."""
        return len(self.frame) - self.tests

    def __repr__(self) -> str:
        return f"<{self.name!r}: {len(self):,} training rows, {self.tests:,} test rows>"

    @property
    def training(self) -> Floats:
        return self.table[self.tests :]

    @cached_property
    def searchable_ids(self) -> "np.ndarray[Any, Any]":
        return np.array([str(row_id).casefold() for row_id in self.frame.index], dtype=str)

    def id_of(self, row: int) -> RowId:
        row_id: RowId = self.frame.index[row : row + 1].tolist()[0]
        return row_id

    def position(self, row_id: RowId) -> int:
        """7 and "7" are the same id, as a terminal has only text."""
        ids = self.frame.index
        if not len(ids):
            raise NbxError("This network came without rows. Pass X to explainer().")
        is_known = isinstance(row_id, Hashable) and row_id in ids
        if is_known and isinstance(place := ids.get_loc(row_id), int | np.integer):
            return int(place)
        found = np.flatnonzero(ids.map(str) == str(row_id).strip())
        if not len(found):
            raise NbxError(f"There is no row with the id {row_id!r}. One id is {self.id_of(0)!r}.")
        return int(found[0])

    def cells_of(self, row: int) -> dict[str, object]:
        cells = self.frame.iloc[row : row + 1].to_numpy(dtype=object)[0].tolist()
        return dict(zip(self.frame.columns, cells, strict=True))


def data_of(
    inputs: Inputs, X: Any, y: Any, test: Any, name: str, notes: tuple[str, ...]
) -> NetworkData:
    if X is None and y is not None:
        raise NbxError("y is given without X. Pass the rows that it belongs to.")
    frame = inputs.frame_of(np.empty((0, len(inputs.columns))) if X is None else X).copy()
    actual, tests = _actual(y, len(frame), "y"), 0
    if isinstance(y, pd.Series) and not isinstance(X, pd.DataFrame):
        frame = frame.set_axis(y.index)
    if frame.index.has_duplicates:
        frame = frame.set_axis([f"row {at}" for at in range(len(frame))])
        notes += ("The index of X repeats, so rows are named “row 0”, “row 1” and so on.",)
    if test is not None:
        test_rows, test_y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        test_y = as_pandas(test_y)
        held = inputs.frame_of(test_rows, "test")
        tests = len(held)
        if held.index.has_duplicates or held.index.isin(frame.index).any():
            held = held.set_axis([f"test {at}" for at in range(tests)])
        actual = np.concatenate([_actual(test_y, tests, "The y of test"), actual])
        frame = pd.concat([held, frame]) if len(frame) else held.copy()
    table = inputs.read(frame)
    for column, at in inputs.positions.items() if tests else ():
        if at not in inputs.categories:
            own = scale_notes(column, Magnitudes.of(table[tests:, at]), table[:tests, at])
            notes += tuple(f"Test set: {note}" for note in own)
    return NetworkData(frame, table, actual, tests, name, notes)


def _actual(y: Any, rows: int, what: str) -> "np.ndarray[Any, Any]":
    if y is None:
        return np.full(rows, None)
    values = as_array(y).astype(object)
    if values.shape not in ((rows,), (rows, 1)):
        raise NbxError(
            f"{what} needs one value for each of the {rows:,} rows, not the shape {values.shape}."
        )
    values = values.ravel()
    values[pd.isna(values)] = None
    return values
