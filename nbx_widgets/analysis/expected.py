"""How many of the rows without a label a model gets right: an estimate, with a range.

Labelled rows may be harder or easier than the rest, so their held-out accuracy is not the answer.
Their confidence curve carries over far better. docs/method.md gives the reasons for the range.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nbx_widgets.analysis.confidence import confidence, track_record
from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import edited, validation_of

_MOST_ROWS = 10_000  # that are predicted; of more, a sample
_BANDS = 5  # of leads, within which labelled rows speak for the others
_STANDARD_ERRORS = 1.96
# Where the rest look easier than the labelled rows, they are easier still, and the other way
# round. These are the least, the usual and the most of that, as shares of the gap in log odds.
_UNSEEN_GAP = np.array([0.0, 0.2, 0.6])


class Expected(NamedTuple):
    """The share of some rows without a label that the model is expected to get right."""

    rows: int
    share: float  # that they are of all the rows without a label
    accuracy: float
    low: float
    high: float
    unknown_share: float  # of these rows, those whose confidence is not known


class _Pool(NamedTuple):
    """The rows without a label, or a sample of them."""

    total: int
    predictions: Predictions
    chances: Floats  # rows x the lowest, the likeliest and the highest chance of being right


def has_rows_to_expect(model: Model) -> bool:
    """Tell, with no training, whether there is an expected accuracy."""
    data = model.data
    return len(model.labels) > 1 and not data.edit_obstacle and len(data.unlabelled_positions) > 0


def expected(model: Model, cut_off: float | None = None) -> Expected | None:
    """Estimate the accuracy on the rows without a label, or on those that a cut-off handles.

    Returns None if there is no such row, or the model predicts a number.
    """
    if not has_rows_to_expect(model):
        return None
    total, predictions, chances = _pool(model)
    is_handled = ~needs_person(predictions.confidence, cut_off)
    if not is_handled.any():
        return None
    share, handled = float(is_handled.mean()), predictions.where(is_handled)
    rows, is_known = round(share * total), ~np.isnan(handled.confidence)
    low, accuracy, high = chances[is_handled].mean(axis=0).tolist()
    variance = is_known.mean() ** 2 * _record_variance(track_record(model), handled.lead[is_known])
    # Even with the true chances, so many rows would have their luck.
    variance += accuracy * (1 - accuracy) / len(handled)
    margin = _STANDARD_ERRORS * float(np.sqrt(variance))
    low, high = max(low - margin, 0.0), min(high + margin, 1.0)
    return Expected(rows, share, accuracy, low, high, float(1 - is_known.mean()))


def expected_by_cut_off(model: Model) -> tuple[Floats, Floats]:
    """Return the share of rows handled, and their expected accuracy, as the cut-off falls."""
    _, predictions, chances = _pool(model)
    confidences = np.nan_to_num(predictions.confidence, nan=0.0)
    order = np.argsort(-confidences, kind="stable")
    counts = np.unique(np.searchsorted(-confidences[order], -np.arange(100) / 100, side="right"))
    counts = counts[counts > 0]
    return counts / len(order), chances[order, 1].cumsum()[counts - 1] / counts


@weak_cache
def _pool(model: Model) -> _Pool:
    data = model.data
    rows = data.unlabelled_positions
    sample = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    inputs = model.inputs[sample]
    predictions = model.predict(data, sample, inputs)
    confidences = confidence(
        model, predictions.predicted, predictions.lead, inputs, lambda at: data.values[at][sample]
    )
    # A row whose confidence is unknown may be right or wrong, and counts as a blind guess.
    guesses = ((data.sizes + 1) / (data.sizes + 1).sum())[predictions.predicted]
    chances = np.column_stack([np.zeros(len(sample)), guesses, np.ones(len(sample))])
    if (is_known := ~np.isnan(confidences)).any():
        chances[is_known] = _chances(model, confidences[is_known])
    return _Pool(len(rows), replace(predictions, confidence=confidences), chances)


def _chances(model: Model, confidences: Floats) -> Floats:
    """Correct confidences for what held-out rows cannot show: rows x lowest, likeliest, highest."""
    right, total = track_record(model).score
    gap = logit(confidences.mean()) - logit((right + 1) / (total + 2))
    shifted = expit(logit(confidences)[:, None] + np.sort(gap * _UNSEEN_GAP))
    # Labels that have one row tell how many rows have a label that has none yet (Good-Turing).
    unseen = (model.data.sizes == 1).sum() / max(len(model.data), 1)
    chances: Floats = shifted * (1 - unseen * np.array([1.0, 0.5, 0.0]))
    return chances


def _record_variance(record: Predictions, leads: Floats) -> float:
    """Find the variance that comes of having few held-out rows with such leads."""
    if not len(leads):
        return 0.0
    edges = np.quantile(leads, np.arange(1, _BANDS) / _BANDS)
    shares = np.bincount(np.digitize(leads, edges), minlength=_BANDS) / len(leads)
    bands = np.digitize(record.lead, edges)
    rows = np.bincount(bands, minlength=_BANDS)
    accuracies = (np.bincount(bands, record.is_right, _BANDS) + 0.5) / (rows + 1)
    return float(shares**2 @ (accuracies * (1 - accuracies) / (rows + 1)))


_CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2, 3 / 4)  # of the labels
_FEWEST_LABELS = 40  # for a curve
_SMALL_GAIN = 0.01


class LearningCurve(NamedTuple):
    """The expected accuracy as labels were added. The last point is today's."""

    labels: tuple[int, ...]  # how many rows had one
    accuracies: tuple[float, ...]
    has_levelled: bool  # the later half of the labels has not helped


def curve_steps_left(model: Model) -> int:
    """Count the fits that the learning curve still takes, after the model's own folds."""
    return len(_curve_sizes(model)) - len(_earlier_accuracies(model))


def curve_step(model: Model, edits: Sequence[Edit]) -> None:
    """Make one of those fits. `edits` are those that the model has learnt, in order."""
    known = _earlier_accuracies(model)
    size = _curve_sizes(model)[len(known)]
    known[size] = _accuracy_without(model, _in_labelling_order(model, edits)[size:])


def learning_curve(model: Model, edits: Sequence[Edit] = ()) -> LearningCurve | None:
    """Return the curve; None if labels are too few, or the model cannot be trained again."""
    now = expected(model)
    if now is None or now.unknown_share == 1:
        return None
    while curve_steps_left(model):
        curve_step(model, edits)
    points = {size: at for size, at in _earlier_accuracies(model).items() if at is not None}
    if not points:
        return None
    halfway = points.get(len(model.data) // 2)
    has_levelled = halfway is not None and now.accuracy - halfway < _SMALL_GAIN
    points[len(model.data)] = now.accuracy
    return LearningCurve(tuple(points), tuple(points.values()), has_levelled)


@weak_cache
def _earlier_accuracies(_model: Model) -> dict[int, float | None]:
    return {}


def _curve_sizes(model: Model) -> list[int]:
    count = len(model.data)
    if count < _FEWEST_LABELS or not has_rows_to_expect(model) or validation_of(model).obstacle:
        return []
    return [int(share * count) for share in _CURVE_SHARES]


def _in_labelling_order(model: Model, edits: Sequence[Edit]) -> Ints:
    """List the training rows: the file's own, shuffled as it may be sorted, and then the edits'."""
    data = model.data
    ids = dict.fromkeys(row for edit in edits if edit.label is not None for row in edit.rows)
    turns = {row_id: turn for turn, row_id in enumerate(ids)}
    rows = np.random.default_rng(0).permutation(data.training_positions)
    return rows[np.argsort([turns.get(row_id, -1) for row_id in data.ids_of(rows)], kind="stable")]


def _accuracy_without(model: Model, rows: Ints) -> float | None:
    """Estimate the accuracy before these rows had labels, with today's model as the judge.

    That takes one fit instead of six, and the points share their errors, so the curve is smooth.
    """
    try:
        earlier = edited(model, [Edit("remove", tuple(model.data.ids_of(rows)))])
    except NbxError:  # as when the first rows all have the same label
        return None
    _, now, chances = _pool(model)
    then = earlier.predict(earlier.data, now.rows, earlier.inputs[now.rows])
    answers = model.label_index.get_indexer(earlier.label_index)[then.predicted]
    # Where today's model is wrong, its contender is right as often as on held-out rows.
    mistakes = track_record(model).where(~track_record(model).is_right)
    second_best = ((mistakes.contender == mistakes.given).sum() + 1) / (len(mistakes) + 1)
    of_favourite = chances[:, 1]
    of_contender = (1 - of_favourite) * second_best
    is_favourite, is_contender = answers == now.predicted, answers == now.contender
    return float(np.mean(is_favourite * of_favourite + is_contender * of_contender))
