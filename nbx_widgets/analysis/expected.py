"""How many of the rows without a label a model gets right: an estimate, with a range.

Labelled rows may be harder or easier than the rest, so their held-out accuracy is not the answer.
Their confidence curve carries over far better. docs/method.md gives the reasons for the range.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nbx_widgets.analysis.confidence import FEWEST_ROWS, track_record
from nbx_widgets.analysis.predictions import for_unlabelled_rows, needs_person
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import TIE, Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.vectors import cosines_of, row_vectors
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import edited, validation_of

_MOST_ROWS = 5000  # that are predicted; of more, a sample
_MOST_COMPARED = 2000  # labelled rows
_BANDS = 5  # of leads, within which labelled rows speak for the others
_STANDARD_ERRORS = 1.96
# Where the rest look easier than the labelled rows, they are easier still, and the other way
# round. These are the least, the usual and the most of that, as shares of the gap in log odds.
_UNSEEN_GAP = np.array([0.0, 0.2, 0.6])
_SLACK = np.array([-0.1, 0.0, 0.1])  # in log odds: the copies that were held out are not the model
_CLEARLY_EASIER = 0.03  # in accuracy


class Expected(NamedTuple):
    """The share of some rows without a label that the model is expected to get right."""

    rows: int
    share: float  # that they are of all the rows without a label
    accuracy: float
    low: float
    high: float
    unknown_share: float  # of these rows, those for which no labelled row speaks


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
    rows, is_known = round(share * total), chances[is_handled, 0] > 0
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
    rows = model.data.unlabelled_positions
    sample = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    predictions = for_unlabelled_rows(model, sample)
    return _Pool(len(rows), predictions, _chances(model, predictions))


def _chances(model: Model, pool: Predictions) -> Floats:
    """Correct confidences for what held-out rows cannot show: rows x lowest, likeliest, highest."""
    data, record = model.data, track_record(model)
    # A row whose confidence is unknown may be right or wrong, and counts as a blind guess.
    guesses = ((data.sizes + 1) / (data.sizes + 1).sum())[pool.predicted]
    blind = np.column_stack([np.zeros(len(pool)), guesses, np.ones(len(pool))])
    if (is_unknown := np.isnan(pool.confidence)).all():
        return blind

    usual, held_out = np.nanmean(pool.confidence), (record.score.right + 1) / (len(record) + 2)
    gap = logit(usual) - logit(held_out)
    chances: Floats = expit(logit(pool.confidence)[:, None] + np.sort(gap * _UNSEEN_GAP) + _SLACK)
    # The confidence curve is flat beyond the labelled rows' leads, but accuracy may go on rising.
    chances[pool.lead > np.quantile(record.lead, 0.95), 2] = 1
    # Labels that have one row tell how many rows have a label that has none yet (Good-Turing).
    chances *= 1 - np.array([1.0, 0.5, 0.0]) * (data.sizes == 1).sum() / max(len(data), 1)

    far = np.flatnonzero(~is_unknown)[_furthest_in_excess(data, pool.rows[~is_unknown])]
    chances[far, 2] = 1
    # Rows that lie apart but look easier can only be a pleasant surprise.
    if len(far) and usual < held_out + _CLEARLY_EASIER:
        share = (len(far) + is_unknown.sum()) / len(pool)
        chances[far, 0] = 0
        chances[:, 0] *= 1 - share  # some of their kind lie near a labelled row by chance
        # A few may be more of the same. If nearly all lie apart, they are something else.
        chances[far, 1] += share**2 * np.minimum(guesses[far] - chances[far, 1], 0)
    chances[is_unknown] = blind[is_unknown]
    return chances


def _furthest_in_excess(data: Dataset, rows: Ints) -> Ints:
    """Find the places of rows for which no labelled row speaks, as where one part was labelled.

    No single row may look strange. But if the labelled rows were like these, as many of each
    would have a labelled row nearby.
    """
    labelled = np.random.default_rng(0).permutation(data.training_positions)[:_MOST_COMPARED]
    if len(labelled) < FEWEST_ROWS:
        return np.arange(0)
    vectors = row_vectors(data, data.rows_as_written(np.concatenate([labelled, rows])))
    cosines = cosines_of(vectors, vectors[: len(labelled)])
    np.fill_diagonal(cosines, 0)
    of_labelled, of_rows = np.split(cosines.max(axis=1).round(6), [len(labelled)])
    limits = np.quantile(of_labelled, [0.1, 0.25, 0.5])[:, None]
    usual, found = (of_labelled >= limits).mean(axis=1), (of_rows >= limits).mean(axis=1)
    error = np.sqrt(usual * (1 - usual) * (2 / len(labelled) + 1 / len(rows)))
    excess = np.where(usual - found > 3 * error, 1 - found / usual, 0).max()
    return np.argsort(of_rows, kind="stable")[: round(excess * len(rows))]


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
_HIGH_AGREEMENT = 0.8  # Cohen's kappa


class LearningCurve(NamedTuple):
    """The expected accuracy as labels were added. The last point is today's."""

    labels: tuple[int, ...]  # how many rows had one
    accuracies: tuple[float, ...]
    has_levelled: bool  # the later half of the labels has not helped


class _Earlier(NamedTuple):
    """What the model was like with fewer labels."""

    accuracy: float
    agreement: float  # with today's predictions, beyond chance


def curve_steps_left(model: Model) -> int:
    """Count the fits that the learning curve still takes, after the model's own folds."""
    return len(_curve_sizes(model)) - len(_curve_points(model))


def curve_step(model: Model, edits: Sequence[Edit]) -> None:
    """Make one of those fits. `edits` are those that the model has learnt, in order."""
    known = _curve_points(model)
    size = _curve_sizes(model)[len(known)]
    known[size] = _without(model, _in_labelling_order(model, edits)[size:])


def learning_curve(model: Model, edits: Sequence[Edit] = ()) -> LearningCurve | None:
    """Return the curve; None if labels are too few, or the model cannot be trained again."""
    now = expected(model)
    if now is None or now.unknown_share == 1:
        return None
    while curve_steps_left(model):
        curve_step(model, edits)
    points = {size: at for size, at in _curve_points(model).items() if at is not None}
    if not points:
        return None
    # A rare label hardly moves the accuracy while it is being learnt, but it moves the agreement.
    has_levelled = (
        (halfway := points.get(len(model.data) // 2)) is not None
        and now.accuracy - halfway.accuracy < _SMALL_GAIN
        and halfway.agreement > _HIGH_AGREEMENT
    )
    accuracies = [point.accuracy for point in points.values()]
    return LearningCurve((*points, len(model.data)), (*accuracies, now.accuracy), has_levelled)


@weak_cache
def _curve_points(_model: Model) -> dict[int, _Earlier | None]:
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


def _without(model: Model, rows: Ints) -> _Earlier | None:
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
    accuracy = np.mean(is_favourite * of_favourite + is_contender * of_contender)
    by_chance = np.bincount(answers, minlength=len(model.labels))[now.predicted].mean() / len(now)
    agreement = (is_favourite.mean() - by_chance) / max(1 - by_chance, TIE)
    return _Earlier(float(accuracy), float(agreement))
