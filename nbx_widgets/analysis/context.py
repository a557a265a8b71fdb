"""A feature among the training rows: which of them hold it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.frames import column_name
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, not_found


@dataclass(frozen=True, eq=False)
class FeatureContext:
    data: Dataset
    slot: int
    holding: bool  # False: the rows that lack the token
    without: Ints  # held-out rows, so that the counts here match its explanation's

    @cached_property
    def rows(self) -> Ints:
        rows = self.data.rows_holding(self.slot)
        if not self.holding:
            rows = np.setdiff1d(np.flatnonzero(self.data.codes >= 0), rows, assume_unique=True)
        return np.setdiff1d(rows, self.without, assume_unique=True)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.data.codes[self.rows], minlength=len(self.data.labels))

    @cached_property
    def sizes(self) -> Ints:
        taken = np.bincount(self.data.codes[self.without], minlength=len(self.data.sizes))
        return self.data.sizes - taken

    def rows_of(self, label: int) -> Ints:
        rows: Ints = self.rows[self.data.codes[self.rows] == label]
        return rows


def rows_with(data: Dataset, feature: str, value: object) -> pd.DataFrame:
    data.need_rows()
    slots = _slots_meant(data, column_name(feature), value)
    return data.table_of(np.unique(np.concatenate([data.rows_holding(slot) for slot in slots])))


def _slots_meant(data: Dataset, name: str, value: object) -> list[int]:
    encoder, features = data.encoder, data.features
    if encoder.feature_named(name) in encoder.columns:
        name = encoder.feature_named(name)
    feature = features.positions.get(name, -1)
    if feature not in features.values:
        if not (slots := encoder.slots_named(name)):
            raise not_found("feature", name, features.names)
        if value is not None:
            raise NbxError(f"{name!r} is a token, so it has no values. Leave value out.")
        return slots
    column = encoder.columns[name]
    if value is None:
        missing = encoder.slot(name, column.pieces(None)[0])
        return [slot for slot in encoder.slots[name].values() if slot != missing] or [-1]
    slot = encoder.slot(name, column.pieces(value)[0])
    if slot is None:
        raise not_found(f"value of {name}", value, features.values[feature])
    return [slot]
