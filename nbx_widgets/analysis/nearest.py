"""The training rows most like a query, whatever the model makes of them."""

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import notation_of
from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError


def distances(data: Dataset, query: Query, own_row: int | None) -> tuple[Ints, Floats]:
    """The training rows other than the query's own, and how far each is from the query.

    A number counts in standard deviations, and a category or a gap as 1 if it differs. The tokens
    together count from 0 to √2, by the cosine of the two rows, in which rare tokens weigh more.
    """
    rows, features = data.typical_positions, data.features
    if data.edit_obstacle or not len(rows):
        raise NbxError(data.edit_obstacle or data.why_no_rows)
    squares = _token_squares(data, query, rows) if features.is_token.any() else np.zeros(len(rows))
    for feature, value in data.values_in(query).items():
        column = data.values[feature][rows]
        is_known = ~np.isnan(column)
        if np.isnan(value):
            squares += is_known
        elif not notation_of(data.encoder.columns[features.columns[feature]]):
            squares += column != value
        elif is_known.any() and np.ptp(column[is_known]):
            with np.errstate(over="ignore"):  # an absurd value is simply far from every row
                squares += np.where(is_known, ((column - value) / column[is_known].std()) ** 2, 1)
    is_other = rows != own_row
    return rows[is_other], np.sqrt(squares[is_other])


def _token_squares(data: Dataset, query: Query, rows: Ints) -> Floats:
    held, features = data.matrix[rows], data.features
    holders = np.bincount(held.indices, minlength=held.shape[1])
    weights = (1 + np.log((1 + len(rows)) / (1 + holders))) ** 2 * features.is_token[
        features.of_slot
    ]
    asked = np.zeros(len(weights))
    asked[query.slots] = weights[query.slots]
    lengths = held @ weights
    cosines = (held @ asked) / np.sqrt(np.maximum(lengths * asked.sum(), 1e-12))
    return np.where((lengths == 0) & (asked.sum() == 0), 0.0, np.maximum(2 - 2 * cosines, 0))


def nearest(data: Dataset, query: Query, own_row: int | None, count: int) -> tuple[Ints, Floats]:
    rows, gaps = distances(data, query, own_row)
    order = np.argsort(gaps, kind="stable")[:count]
    return rows[order], gaps[order]


def nearest_rows(data: Dataset, query: Query, own_row: int | None, count: int) -> pd.DataFrame:
    if not isinstance(count, int | np.integer) or count < 1:
        raise NbxError(f"count must be a whole number from 1 up, not {count!r}.")
    rows, gaps = nearest(data, query, own_row, count)
    frame = data.table_of(rows)
    frame.insert(0, "distance", gaps, allow_duplicates=True)
    return frame
