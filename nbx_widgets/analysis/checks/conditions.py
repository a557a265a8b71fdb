"""Simple conditions on a column, such as `Age > 60`, in which slices and drift are sought."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import MISSING
from nbx_widgets.data.schema.dates import DateNotation
from nbx_widgets.data.types import Bools, Floats

_COMMON_VALUES = 20
_CUTS = np.array([0.05, *np.arange(1, 10) / 10, 0.95])
_COMPARISONS = {"=": np.equal, "<=": np.less_equal, ">": np.greater}


class Cut(NamedTuple):
    """A condition on one of `Dataset.values`. With a value of NaN, the cell is empty."""

    feature: int
    sign: str
    value: float

    def holds(self, values: Floats) -> Bools:
        if np.isnan(self.value):
            return np.isnan(values)
        holds: Bools = _COMPARISONS[self.sign](values, self.value)
        return holds

    def as_filter(self, data: Dataset) -> str:
        """Write it as the search box takes it."""
        column = data.features.columns[self.feature]
        return f"{column} {self.sign} {spelled(data, self.feature, self.value)}"


def spelled(data: Dataset, feature: int, value: float) -> str:
    """Write one of `Dataset.values` as its column does."""
    notation = data.notation_of(data.features.columns[feature])
    if np.isnan(value):
        return MISSING
    if notation is None:
        return data.features.values[feature][int(value)]
    return notation.name(value) if isinstance(notation, DateNotation) else notation.write(value)


def conditions_on(data: Dataset, feature: int, values: Floats) -> Iterator[Cut]:
    """Yield a column's commonest values or, for numbers, both sides of each decile."""
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    notation = data.notation_of(data.features.columns[feature])
    if notation and len(known) < len(values):
        yield Cut(feature, "=", np.nan)
    if notation is None or len(distinct) <= 3:
        for value in distinct[np.argsort(-counts, kind="stable")[:_COMMON_VALUES]].tolist():
            yield Cut(feature, "=", value)
        return
    cuts = distinct[np.searchsorted(counts.cumsum(), _CUTS * len(known))]
    if notation.kind == "number":  # few digits read better, where they keep the cuts apart
        digits = 2 - int(np.floor(np.log10(np.ptp(cuts) or 1)))
        cuts = np.array([round(cut, max(digits, 0)) for cut in cuts.tolist()])
    for cut in np.unique(cuts[cuts < distinct[-1]]).tolist():
        yield Cut(feature, "<=", cut)
        yield Cut(feature, ">", cut)
