"""The chance that a prediction is right, by the model's record on rows that it never saw."""

from collections.abc import Callable

import numpy as np

from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.calibration import FEWEST_ROWS
from nbx_widgets.models.model import Model

_FAR = 0.25  # of a column's range; a number further outside it is unlike all rows


def confidence(
    model: Model,
    predicted: Ints,
    leads: Floats,
    inputs: Sparse,
    numbers_of: Callable[[int], Floats | float],
) -> Floats:
    """NaN where it is not known. `numbers_of` gives the rows' numbers for a feature."""
    calibration = model.whole.calibration if model.labels else None
    if calibration is None:
        return np.full(len(leads), np.nan)
    is_like = model.data.encoder.reads_something(inputs)
    if not is_like.all() and _has_many_blank_rows(model.whole):
        is_like = np.ones_like(is_like)
    for feature in measured(model):
        is_like = is_like & ~is_beyond(model, feature, numbers_of(feature))
    return np.where(is_like, calibration.at(predicted, leads), np.nan)


def measured(model: Model) -> list[int]:
    """The features that are numbers. A date is not one: new rows are always later."""
    features, columns = model.features, model.data.encoder.columns
    return [at for at in features.valued.tolist() if columns[features.columns[at]].kind == "number"]


def is_beyond(model: Model, feature: int, numbers: Floats | float) -> Bools:
    """Whether numbers are well outside the training rows', or negative where none of those is."""
    data = model.whole.data  # a copy may have other features
    known = data.values[data.features.positions[model.features.names[feature]]]
    known = known[data.typical_positions]
    known = known[np.isfinite(known)]
    if not len(known) or not (reach := _FAR * np.ptp(known)):
        return np.zeros(np.shape(numbers), dtype=bool)
    low = known.min() - reach if known.min() < 0 else max(known.min() - reach, 0)
    return np.asarray((numbers < low) | (numbers > known.max() + reach))


def _has_many_blank_rows(model: Model) -> bool:
    """Where a model reads few of the words, a row with none of them is an ordinary one."""
    if model.data.edit_obstacle:
        return False
    is_blank = ~model.data.encoder.reads_something(model.inputs)
    return bool(is_blank[model.held_out.rows].sum() >= FEWEST_ROWS)
