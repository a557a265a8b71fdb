"""A model's record on rows that it never saw, and from it the chance that a prediction is right.

docs/method.md gives the reasons for the calibration.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nbx_widgets.analysis.familiarity import CellsOf, is_unfamiliar
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.columns import numbers_in
from nbx_widgets.data.twins import has_training_twin
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import validation_of


@weak_cache
def held_out(model: Model) -> Predictions:
    """Predict each training row without having seen it; none, if that cannot be done."""
    predictions = validation_of(model).predictions
    if model.threshold is None:
        return predictions
    return predictions.at_threshold(model.threshold, model.scale)


@weak_cache
def is_unseen_test_row(model: Model) -> Bools:
    assert model.test is not None
    return ~has_seen(model, model.test)


@weak_cache
def unseen_test_rows(model: Model) -> Predictions:
    """Predict the test rows, less those that the model has seen in training."""
    assert model.test is not None
    predictions = predict_new(model, model.test).where(is_unseen_test_row(model))
    return replace(predictions, is_unseen=True)


def track_record(model: Model) -> Predictions:
    """Return the held-out predictions or, if there are none, those of labelled test rows."""
    if model.test is None or model.test.labels is None:
        return held_out(model)
    # A pretrained model may have been tuned on the data's rows, so test rows come first.
    if validation_of(model).obstacle or not len(held_out(model)):
        return unseen_test_rows(model)
    return held_out(model)


def predict_new(model: Model, rows: NewRows) -> Predictions:
    return model.predict(rows.as_table(model.data), np.arange(len(rows)), rows.inputs(model.data))


@weak_cache
def predict_training_rows(model: Model) -> Predictions:
    """Return the model's own answers for the rows that it may have learnt from."""
    rows = model.data.training_positions
    return model.predict(model.data, rows, model.inputs[rows])


def has_seen(model: Model, rows: NewRows) -> Bools:
    """Tell for each row whether it is the twin of a training row."""
    if not model.data.has_rows:
        return np.zeros(len(rows), dtype=bool)
    return has_training_twin(model.data, rows.inputs(model.data), rows.cells)


FEWEST_ROWS = 30
_ROWS_FOR_HALF = 200  # with so many rows, a label's own curve counts as much as the shared one


class _Curve(NamedTuple):
    """An isotonic fit of "was right" on the lead."""

    leads: Floats
    chances: Floats

    @classmethod
    def of(cls, leads: Floats, is_right: Bools) -> "_Curve":
        from scipy.optimize import isotonic_regression  # slow to import

        distinct, places = np.unique(leads.round(9), return_inverse=True)
        right, rows = np.bincount(places, is_right), np.bincount(places).astype(float)
        # One more row that is right at the smallest lead, and one that is wrong at the largest.
        # They shrink the ends, the more the fewer rows stand there, so that none says 0 or 1.
        right[0] += 1
        rows[0] += 1
        rows[-1] += 1
        fit = isotonic_regression(right / rows, weights=rows)
        ends = np.union1d(fit.blocks[:-1], fit.blocks[1:] - 1)
        points, chances = distinct[ends], fit.x[ends]
        if points[0] > 0:  # no row was less sure, and with no lead at all it is a toss-up
            points, chances = np.append(0, points), np.append(min(chances[0], 0.5), chances)
        return cls(points, chances)

    def at(self, leads: Floats) -> Floats:
        chances: Floats = np.interp(leads, self.leads, self.chances)
        return chances


class _ForLabel(NamedTuple):
    shift: float  # of the shared curve, in log odds
    curve: _Curve
    weight: float  # of that curve


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each predicted label has a curve of its own, shrunk towards the curve of all."""

    record: Predictions  # on rows that the model never saw
    shared: _Curve
    _by_label: dict[int, _ForLabel] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Predictions) -> "Calibration | None":
        if len(record) < FEWEST_ROWS or not record.labels:
            return None
        return cls(record, _Curve.of(record.lead, record.is_right))

    def at(self, predicted: Ints, leads: Floats) -> Floats:
        chances = self.shared.at(leads)
        for label in np.unique(predicted).tolist():
            rows, (shift, curve, weight) = predicted == label, self._for(label)
            shifted = expit(logit(chances[rows]) + shift)
            chances[rows] = weight * curve.at(leads[rows]) + (1 - weight) * shifted
        return chances

    def _for(self, label: int) -> _ForLabel:
        if label not in self._by_label:
            rows = np.flatnonzero(self.record.predicted == label)
            leads, is_right = self.record.lead[rows], self.record.is_right[rows]
            self._by_label[label] = _ForLabel(
                _shift(self.shared.at(leads), int(is_right.sum())),
                _Curve.of(leads, is_right) if len(rows) else self.shared,
                len(rows) / (len(rows) + _ROWS_FOR_HALF),
            )
        return self._by_label[label]


def _shift(chances: Floats, right: int) -> float:
    """Find the likeliest shift of the log odds, under a standard normal prior."""
    from scipy.optimize import brentq  # slow to import

    distinct, rows = np.unique(chances.round(4).clip(1e-4, 1 - 1e-4), return_counts=True)
    reach = len(chances) + 1  # the prior alone outweighs all the rows there

    def slope(shift: float) -> float:
        return float(rows @ expit(logit(distinct) + shift) + shift - right)

    return float(brentq(slope, -reach, reach))


_FAR = 0.25  # of a column's range; a number further outside it is unlike all rows


@weak_cache
def calibration_of(model: Model) -> Calibration | None:
    return Calibration.of(track_record(model))


def confidence(
    model: Model,
    predicted: Ints,
    leads: Floats,
    inputs: Sparse,
    numbers_of: Callable[[int], Floats | float],
    cells_of: CellsOf | None = None,
) -> Floats:
    """Return each row's confidence, or NaN for a row that is unlike the training rows.

    Args:
        numbers_of: Gives the rows' numbers for a feature.
        cells_of: Gives their cells in a column of tokens.
    """
    calibration = calibration_of(model.whole) if model.labels else None
    if calibration is None:
        return np.full(len(leads), np.nan)
    is_like = model.data.featurizer.reads_something(inputs)
    if not is_like.all() and _has_many_blank_rows(model.whole):
        is_like = np.ones_like(is_like)
    if cells_of is not None:
        # A copy that only has more words would work out again what is ordinary.
        data = model.whole.data if model.data.featurizer.embedded_columns else model.data
        is_like = is_like & ~is_unfamiliar(data, inputs, cells_of)
    for feature in measured(model):
        is_like = is_like & ~is_beyond(model, feature, numbers_of(feature))
    return np.where(is_like, calibration.at(predicted, leads), np.nan)


def measured(model: Model) -> list[int]:
    """List the features that are numbers. A date is not one: new rows are always later."""
    features, columns = model.features, model.data.featurizer.columns
    return [at for at in features.valued.tolist() if columns[features.columns[at]].kind == "number"]


def numbers_of(model: Model, rows: NewRows, feature: int) -> Floats:
    name = model.features.columns[feature]
    return numbers_in(model.data.featurizer.columns[name], rows.frame[name])


def is_beyond(model: Model, feature: int, numbers: Floats | float) -> Bools:
    """Tell which numbers are well outside the training rows', or negative unlike all those."""
    data = model.whole.data  # a copy may have other features
    known = data.values[data.features.positions[model.features.names[feature]]]
    known = known[data.typical_positions]
    known = known[np.isfinite(known)]
    if not len(known) or not (reach := _FAR * np.ptp(known)):
        return np.zeros(np.shape(numbers), dtype=bool)
    low = known.min() - reach if known.min() < 0 else max(known.min() - reach, 0)
    return np.asarray((numbers < low) | (numbers > known.max() + reach))


def _has_many_blank_rows(model: Model) -> bool:
    """Tell whether a row with no known word is ordinary, as where a model reads few words."""
    if model.data.edit_obstacle:
        return False
    is_blank = ~model.data.featurizer.reads_something(model.inputs)
    return bool(is_blank[held_out(model).rows].sum() >= FEWEST_ROWS)
