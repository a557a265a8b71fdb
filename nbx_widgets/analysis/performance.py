"""How good a model is on rows that it never saw, and what a cut-off or a threshold would do."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.analysis.confidence import (
    has_seen,
    predict_new,
    predict_training_rows,
    track_record,
)
from nbx_widgets.analysis.expected import expected, has_rows_to_expect
from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions, Score
from nbx_widgets.models.validation import validation_of


@dataclass(frozen=True, eq=False, repr=False)
class LabelPerformance:
    rows: int
    accuracy: float
    baseline: float  # the accuracy of always answering the commonest training label
    by_label: pd.DataFrame  # rows, precision, recall
    confusions: pd.DataFrame  # label, predicted, rows; the commonest first
    auc: float | None  # of two labels, if the rows have both
    expected_accuracy: float | None = None  # an estimate for the rows without a label, if any
    expected_range: tuple[float, float] | None = None

    @property
    def in_brief(self) -> str:
        return f"gets {self.accuracy:.1%} right"

    def __repr__(self) -> str:
        shares = f"accuracy {self.accuracy:.3f}, baseline {self.baseline:.3f}"
        if self.expected_range is not None:
            low, high = self.expected_range
            shares += f"; {low:.2f} to {high:.2f} on the rows without a label"
        return f"<Performance on {self.rows:,} rows: {shares}>"


@dataclass(frozen=True, eq=False, repr=False)
class NumberPerformance:
    rows: int
    error: float  # mean absolute
    r2: float  # NaN if the true numbers are all equal
    baseline: float  # the error of always answering the training rows' mean
    expected_accuracy = expected_range = None  # only labels have these

    @property
    def in_brief(self) -> str:
        return f"is off by {self.error:.4g} on average"

    def __repr__(self) -> str:
        errors = f"error {self.error:.4g}, baseline {self.baseline:.4g}"
        return f"<Performance on {self.rows:,} rows: {errors}, R² {self.r2:.3f}>"


def share(part: int, whole: int) -> str:
    """Spell a counted share, which reads 100% or 0% only when it is exactly that."""
    rounded = round(100 * part / whole) if whole else 0
    if rounded == 100 and part < whole:
        return ">99%"
    return "<1%" if rounded == 0 and part else f"{rounded}%"


def error_text(error: float) -> str:
    return f"{error:,.0f}" if abs(error) >= 100 else f"{error:.3g}"


def score_text(model: Model, record: Predictions) -> str:
    """Say what the model does, as in "gets 74% right"."""
    if model.labels:
        return f"gets {share(*record.score)} right"
    return f"is off by {error_text(number_performance(model, record).error)} on average"


def trivial_text(model: Model, record: Predictions) -> str:
    """Say how the trivial answer does on the same rows."""
    if not model.labels:
        error = error_text(number_performance(model, record).baseline)
        return f"always answering the average is off by {error}"
    counts = np.bincount(record.given.astype(np.intp), minlength=len(record.labels))
    code = int((model.data.sizes if model.data.sizes.any() else counts).argmax())
    return f"always answering “{record.labels[code]}” gets {share(counts[code], len(record))}"


def on_unseen_rows(model: Model) -> Predictions:
    """Return the model's track record. Without one, the error has what can be said."""
    if len(record := track_record(model)):
        return record
    validation = validation_of(model)
    if validation.failure:
        score = performance(model, predict_training_rows(model))
        raise NbxError(
            f"{validation.failure} On these rows, which it may have seen, the model itself "
            f"{score.in_brief}; performance((X, y)) has the details."
        )
    validation.require()
    raise NbxError("No row can be held out, as no label has two different rows. Add more rows.")


def on_test_rows(model: Model, test: NewRows) -> tuple[Predictions, list[str]]:
    """Predict the rows that the model has not seen, or all if there are none; with warnings."""
    predictions, seen = predict_new(model, test), has_seen(model, test)
    if seen.all():
        note = "These are the training rows, so this is the model's own score, not one on new rows."
        return predictions, [note]
    return predictions.where(~seen), seen_notes(seen, "and are left out")


def seen_notes(seen: Bools, fate: str) -> list[str]:
    rows = f"{seen.sum():,} of its {counted(len(seen), 'row')}"
    return [f"Test set: {rows} are the same as training rows, {fate}."] if seen.any() else []


def evaluate(model: Model, test: NewRows) -> pd.DataFrame:
    assert test.labels is not None
    results = predict_new(model, test)
    if not model.labels:
        columns = {"label": results.given, "predicted": results.predicted, "error": results.errors}
        return pd.DataFrame(columns, test.labels.index)
    predicted = model.label_index[results.predicted]
    return test.labels.to_frame("label").assign(predicted=predicted, right=results.is_right)


def performance(model: Model, results: Predictions) -> LabelPerformance | NumberPerformance:
    return (label_performance if model.labels else number_performance)(model, results)


def is_mostly_unlabelled(model: Model) -> bool:
    """Tell whether the rows that matter are those without a label."""
    return has_rows_to_expect(model) and len(model.data.unlabelled_positions) > len(model.data) > 0


def overall_performance(model: Model) -> LabelPerformance | NumberPerformance:
    """Score the model on its track record, and estimate its score on the rows without a label."""
    score = performance(model, on_unseen_rows(model))
    if isinstance(score, NumberPerformance) or (estimate := expected(model)) is None:
        return score
    span = estimate.low, estimate.high
    return replace(score, expected_accuracy=estimate.accuracy, expected_range=span)


def auc(results: Predictions) -> float | None:
    """Return the chance that a row of the second label outranks one of the first."""
    is_known = results.given < 2
    is_second = results.given[is_known] == 1
    if is_second.all() or not is_second.any():
        return None
    ranks = pd.Series(results.second_lead[is_known].round(9)).rank().to_numpy()
    count = is_second.sum()
    return float((ranks[is_second].mean() - (count + 1) / 2) / (len(ranks) - count))


def number_performance(model: Model, results: Predictions) -> NumberPerformance:
    data, given, errors = model.data, results.given, results.predicted - results.given
    mean = (data.truths[data.training_positions] if data.has_rows else given).mean()
    r2 = 1 - np.mean(errors**2) / given.var() if given.var() else np.nan
    baseline = float(np.abs(given - mean).mean())
    return NumberPerformance(len(given), float(np.abs(errors).mean()), float(r2), baseline)


def label_performance(model: Model, results: Predictions) -> LabelPerformance:
    labels = pd.Index(list(results.labels), name="label", tupleize_cols=False)
    given, predicted, is_right = results.given.astype(np.intp), results.predicted, results.is_right
    rows, answered, right = (
        np.bincount(codes, minlength=len(labels)) for codes in (given, predicted, given[is_right])
    )
    # Where there is nothing to divide by, a share is 0, as in scikit-learn.
    shares = {"precision": right / np.maximum(answered, 1), "recall": right / np.maximum(rows, 1)}
    cells, counts = np.unique((given * len(labels) + predicted)[~is_right], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    true, mistaken = np.divmod(cells[order], len(labels))
    commonest = (model.data.sizes if model.data.sizes.any() else rows).argmax()
    return LabelPerformance(
        len(given),
        float(is_right.mean()),
        float(rows[commonest] / len(given)),
        pd.DataFrame({"rows": rows, **shares}, labels),
        pd.DataFrame({"label": labels[true], "predicted": labels[mistaken], "rows": counts[order]}),
        auc(results) if len(model.labels) == 2 else None,
    )


_PROBABILITY_EDGES = (0, 0.5, 0.7, 0.9, 0.99, np.inf)
_RARE = 0.3  # of the rows


class Band(NamedTuple):
    """The rows from `low` up to, but not at, `high`."""

    low: float
    high: float
    score: Score
    mean: float


class Detection(NamedTuple):
    """How well the rows of one label are found."""

    found: int
    missed: int
    false_alarms: int

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false_alarms, 1)


def handled(record: Predictions, cut_off: float) -> Predictions:
    """The rows that would not go to a person."""
    return record.where(~needs_person(record.confidence, cut_off))


def handled_curve(record: Predictions) -> tuple[Floats, Floats]:
    """Return the share of rows handled, and of those that are right, as the cut-off falls."""
    chances = np.nan_to_num(record.confidence, nan=0.0)
    order = np.argsort(-chances, kind="stable")
    counts = np.unique(np.searchsorted(-chances[order], -np.arange(100) / 100, side="right"))
    counts = counts[counts > 0]
    return counts / len(record), record.is_right[order].cumsum()[counts - 1] / counts


def detection(record: Predictions, label: int) -> Detection:
    says, has = record.predicted == label, record.given == label
    return Detection(*(int(mask.sum()) for mask in (says & has, ~says & has, says & ~has)))


def rarer_label(record: Predictions) -> int:
    """Pick the label to be found: the second of two, unless the first is clearly the rare one."""
    return int((record.given == 0).mean() >= _RARE)


def is_rare(record: Predictions, label: int) -> bool:
    return bool(0 < (record.given == label).mean() < _RARE)


def suggested_threshold(record: Predictions) -> float:
    """Find the whole percent with the best F1 for the rarer label; of equals, the middle one."""
    label, thresholds = rarer_label(record), np.arange(1, 100) / 100
    second = np.where(record.predicted == 1, record.probability, 1 - record.probability)
    has = record.given == label
    below = [np.searchsorted(np.sort(chances), thresholds) for chances in (second[has], second)]
    found, said = (has.sum() - below[0], len(record) - below[1]) if label else below
    scores = found / np.maximum(said + has.sum(), 1)
    best = thresholds[scores == scores.max()]
    return float(best[len(best) // 2])


def calibration_bands(record: Predictions, chances: Floats) -> list[Band]:
    return [band for band in _bands(record, chances, _PROBABILITY_EDGES) if band.score.total]


def error_bands(record: Predictions, edges: list[float]) -> list[Band]:
    """The outer two take in the tails."""
    return _bands(record, record.errors, (-np.inf, *edges, np.inf))


def _bands(record: Predictions, values: Floats, edges: tuple[float, ...]) -> list[Band]:
    bands, is_right = [], record.is_right
    for low, high in pairwise(edges):
        inside = (values >= low) & (values < high)
        score = Score(int(is_right[inside].sum()), int(inside.sum()))
        bands.append(Band(low, high, score, float(values[inside].sum() / max(score.total, 1))))
    return bands


def comparable(
    before: Predictions, after: Predictions, left_out: list[int]
) -> tuple[Predictions, Predictions]:
    """Two records of one table, on the rows that both have."""
    rows = before.rows[np.isin(before.rows, after.rows) & ~np.isin(before.rows, left_out)]
    return before.where(np.isin(before.rows, rows)), after.where(np.isin(after.rows, rows))


def fixed_and_broken(before: Predictions, after: Predictions) -> tuple[Ints, Ints]:
    """Find the rows that became right, and those that became wrong, in `comparable` records."""
    fixed, broken = after.is_right & ~before.is_right, before.is_right & ~after.is_right
    return after.rows[fixed], after.rows[broken]
