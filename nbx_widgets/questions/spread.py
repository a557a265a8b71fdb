"""Where a row stands among the training rows."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.questions.explanations.outputs import NetworkExplanation

if TYPE_CHECKING:
    from nbx_widgets.models.networks.model import NetworkExplainer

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


def spread(explanation: NetworkExplanation, feature: int) -> Spread:
    model, value = explanation.explainer, explanation.table_row[feature]
    column = model.data.training[:, feature]
    edges, bins = np.unique(column, return_inverse=True)
    is_binned = feature not in model.inputs.categories and len(edges) > _BINS
    own = int(np.searchsorted(edges, value)) if value in edges else None
    if is_binned:
        edges = _round_edges(column)
        bins = np.searchsorted(edges[1:-1], column, side="right")
        is_inside = edges[0] <= value <= edges[-1]
        own = int(np.searchsorted(edges[1:-1], value, side="right")) if is_inside else None
    size = len(edges) - is_binned
    actual = model.record.actual[model.data.tests :]
    known = ~np.isnan(actual)
    if explanation.labels:
        actual = (actual == model.labels.index(explanation.labels[0])).astype(float)
    sums = np.bincount(bins[known], actual[known], size)
    sizes = np.bincount(bins[known], minlength=size)
    outcomes = np.divide(sums, sizes, out=np.full(size, np.nan), where=sizes > 0)
    below, same = int((column < value).sum()), int((column == value).sum())
    return Spread(edges, is_binned, np.bincount(bins, minlength=size), outcomes, own, below, same)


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


def nearest(explanation: NetworkExplanation, count: int) -> tuple[Ints, Floats]:
    """Positions and distances of the nearest training rows, other than the row itself.

    A number counts in standard deviations, and a category as 1 if it differs.
    """
    model, row = explanation.explainer, explanation.row
    table, tests = model.data.training, model.data.tests
    if not len(table):
        raise NbxError("This network came without training rows. Pass X to explainer().")
    squares = np.zeros(len(table))
    for feature, value in enumerate(explanation.table_row):
        column = table[:, feature]
        if feature in model.inputs.categories:
            squares += column != value
        elif np.ptp(column):
            with np.errstate(over="ignore"):  # an absurd value is simply far from every row
                squares += ((column - value) / column.std()) ** 2
    order = np.argsort(squares, kind="stable")[: count + 1]
    order = order[order + tests != (row.position if row else -1)][:count]
    return order + tests, np.sqrt(squares[order])


def nearest_rows(model: "NetworkExplainer", query: object, count: int = 5) -> pd.DataFrame:
    """The training rows most like a query or an explanation, by id, with their `distance`."""
    if not isinstance(count, int | np.integer) or count < 1:
        raise NbxError(f"count must be a whole number from 1 up, not {count!r}.")
    is_explained = isinstance(query, NetworkExplanation)
    explanation = query if is_explained else model.explain(query, method="floor")
    rows, distances = nearest(explanation, count)  # type: ignore[arg-type]
    frame = model.data.frame.iloc[rows].copy()
    frame.insert(0, "distance", distances, allow_duplicates=True)
    return frame
