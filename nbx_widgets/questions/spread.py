"""Where a row stands among the training rows."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.questions.explanations.outputs import OutputExplanation

_BINS = 12


class Spread(NamedTuple):
    """The training rows by one feature's value."""

    edges: Floats  # the lower end of each bin and then the top, or each bin's only value
    is_binned: bool
    counts: Ints
    outcomes: Floats  # by bin, the mean truth or the first label's share; NaN if not known
    own: int | None  # the explained row's bin
    below: int  # rows with a smaller value
    same: int
    value: float  # NaN if it is missing or unknown


def spread(explanation: OutputExplanation, feature: int) -> Spread:
    """A token's value is 1 where it is present. Rows without a value are left out."""
    data, features = explanation.model.data, explanation.features
    rows, kind = data.typical_positions, data.encoder.columns[features.columns[feature]].kind
    if features.is_token[feature]:
        value = float(explanation.slot_of(feature) is not None)
        column = data.matrix[:, [features.first_slots[feature]]].toarray()[rows, 0].astype(float)
    else:
        value, column = explanation.values[feature], data.values[feature][rows]
    rows, column = rows[~np.isnan(column)], column[~np.isnan(column)]
    edges, bins = np.unique(column, return_inverse=True)
    is_binned = kind == "number" and len(edges) > _BINS
    own = int(np.searchsorted(edges, value)) if value in edges else None
    if is_binned:
        edges = _round_edges(column)
        bins = np.searchsorted(edges[1:-1], column, side="right")
        is_inside = edges[0] <= value <= edges[-1]
        own = int(np.searchsorted(edges[1:-1], value, side="right")) if is_inside else None
    size = len(edges) - is_binned
    actual = data.truths[rows]
    known = ~np.isnan(actual)
    if explanation.labels:
        actual = (actual == explanation.code(explanation.labels[0])).astype(float)
    sums = np.bincount(bins[known], actual[known], size)
    sizes = np.bincount(bins[known], minlength=size)
    outcomes = np.divide(sums, sizes, out=np.full(size, np.nan), where=sizes > 0)
    below, same = int((column < value).sum()), int((column == value).sum())
    return Spread(
        edges, is_binned, np.bincount(bins, minlength=size), outcomes, own, below, same, value
    )


def _round_edges(column: Floats) -> Floats:
    """Bins of a round width over the bulk of the values; the outer two take in the tails."""
    low, high = np.quantile(column, [0.01, 0.99])
    if low == high:
        low, high = column.min(), column.max()
    rough = (high - low) / (_BINS - 1)
    widths = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    width = widths[np.searchsorted(widths, rough)]
    inner = np.arange(np.floor(low / width) + 1, np.ceil(high / width)) * width
    inner = inner.round(max(0, 1 - int(np.floor(np.log10(width)))))
    return np.concatenate([[column.min()], inner, [column.max()]])
