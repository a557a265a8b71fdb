"""How well one column predicts the label by itself."""

from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.analysis.confidence import FEWEST_ROWS, track_record
from nbx_widgets.analysis.importance import importance
from nbx_widgets.analysis.performance import label_performance, number_performance
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.arrays import sample_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.twins import first_twins
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import FOLDS

_SAMPLE = 10_000
_FEWEST = 10  # rows of a label, or in a range of numbers
_MOST_CELLS = 2_000_000  # values times labels; a column with more is like an id
_AHEAD = 1.4  # times the importance of the next feature


@weak_cache
def dominant_column(model: Model) -> str | None:
    """Name the column that the model relies on most, if it alone has over half of its skill."""
    data, features = model.data, model.features
    is_checkable = data.has_rows and not data.edit_obstacle and len(features) > 1
    if not is_checkable or len(track_record(model)) < FEWEST_ROWS:
        return None
    rows, guess = distinct_rows(data), 1 / len(data.labels) if data.labels else 0
    needed = guess + (_score(model) - guess) / 2
    strong = {features.names[at] for at in data.values if alone(data, at, rows, 10)[0] > needed}
    if not strong or model.capabilities.has_costly_parts:
        return None
    sizes = importance(model, sample_of(data.training_positions, 500))
    is_dominant = sizes.index[0] in strong and sizes.iloc[0] >= _AHEAD * sizes.iloc[1]
    return str(sizes.index[0]) if is_dominant else None


def _score(model: Model) -> float:
    """Score the model as `alone` does a column. Of two labels, at the best threshold."""
    record = track_record(model)
    if not model.labels:
        return number_performance(model, record).r2
    if len(model.labels) > 2:
        by_label = label_performance(model, record).by_label
        return float(by_label["recall"][by_label["rows"] >= _FEWEST].mean())
    is_second = record.given[np.argsort(record.second_lead)] == 1
    first, second = (flags.cumsum() / max(flags.sum(), 1) for flags in (~is_second, is_second))
    return float(1 + (first - second).max()) / 2


def distinct_rows(data: Dataset) -> Ints:
    """Sample rows without their twins, by which any id would seem to know the label."""
    rows = data.training_positions
    return sample_of(rows[first_twins(data)[rows] == rows], _SAMPLE)


def alone(data: Dataset, feature: int, rows: Ints, ranges: int) -> tuple[float, Floats]:
    """Predict held-out rows from one column. Return the mean recall or R², and the guesses."""
    if len(rows) < FEWEST_ROWS:
        return 0.0, data.truths[rows]
    groups, truths = (
        _groups(data, feature, rows, min(ranges, len(rows) // _FEWEST)),
        data.truths[rows],
    )
    folds = np.random.default_rng(0).permutation(len(rows)) % FOLDS

    def from_other_folds(codes: Ints | int, width: int, weights: Any) -> Floats:
        """Return folds x groups x codes: the sums over the rows of all the other folds."""
        shape = FOLDS, int(groups.max()) + 1, width
        cells = (folds * shape[1] + groups) * width + codes
        sums = np.bincount(cells, weights, int(np.prod(shape))).reshape(shape)
        return np.asarray(sums.sum(axis=0) - sums, dtype=float)

    if groups.max() * len(data.labels) > _MOST_CELLS:
        return 0.0, truths
    if not data.labels:
        # In ranks, so that a few huge numbers do not decide.
        ranks = pd.Series(truths).rank().to_numpy() - (len(rows) + 1) / 2
        means = from_other_folds(0, 1, ranks) / np.maximum(from_other_folds(0, 1, None), 1)
        guesses = means[folds, groups, 0]
        return (1 - np.mean((guesses - ranks) ** 2) / ranks.var() if ranks.any() else 0.0), guesses
    codes = data.codes[rows]
    sizes = np.bincount(codes, minlength=len(data.labels))
    votes = from_other_folds(codes, len(sizes), None) / np.maximum(sizes, _FEWEST)
    guesses = votes.argmax(axis=2)[folds, groups]
    recalls = np.bincount(codes, guesses == codes, len(sizes)) / np.maximum(sizes, 1)
    recalls = recalls[sizes >= _FEWEST]
    return (recalls.mean() if len(recalls) > 1 else 0.0), guesses


def _groups(data: Dataset, feature: int, rows: Ints, ranges: int) -> Ints:
    """Number a column's values, or ranges of its numbers. Empty is a value too."""
    values = data.values[feature][rows]
    is_known = ~np.isnan(values)
    _, places, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    if data.notation_of(data.features.columns[feature]) and len(counts) > ranges:
        middles = counts.cumsum() - counts / 2
        places = (middles * ranges / len(rows)).astype(np.intp)[places]
    groups = np.zeros(len(rows), dtype=np.intp)
    groups[is_known] = places + 1
    return groups
