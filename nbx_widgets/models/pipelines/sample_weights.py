"""The weights that a model was fitted with, for its copies."""

from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.frames import as_array, as_pandas
from nbx_widgets.data.types import Floats, Label
from nbx_widgets.errors import NbxError


class SampleWeights(NamedTuple):
    by_row: Floats
    by_label: dict[Label, float]  # empty unless the label alone sets the weight

    @classmethod
    def given(cls, weights: Any, data: Dataset) -> "SampleWeights":
        try:
            by_row = np.array(as_array(as_pandas(weights)), dtype=float)
        except (TypeError, ValueError):
            by_row = np.empty(0)
        rows = data.training_positions
        if by_row.shape != data.codes.shape or not np.all(np.isfinite(by_row[rows])):
            raise NbxError(
                f"sample_weight needs a number for each of the {len(data.codes):,} rows of X. "
                "Pass it as it was given to fit."
            )
        pairs = set(zip(data.codes[rows].tolist(), by_row[rows].tolist(), strict=True))
        is_by_label = len(pairs) == len(data.labels) == len(dict(pairs))
        return cls(by_row, {data.labels[code]: own for code, own in pairs} if is_by_label else {})

    def of(self, data: Dataset) -> Floats:
        """By row, after edits. A row that had no weight gets the median, or else its label's."""
        typical = float(np.nanmedian(self.by_row))
        if self.by_label:
            return np.array([self.by_label.get(own, typical) for own in data.labels]).take(
                data.codes, mode="clip"
            )
        added = np.full(len(data.codes) - len(self.by_row), typical)
        return np.append(np.nan_to_num(self.by_row, nan=typical), added)
