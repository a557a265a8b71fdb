"""The chance that a prediction is right, by the model's record on rows that it never saw."""

from collections.abc import Callable

import numpy as np

from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.models.calibration import FEWEST_ROWS
from nbx_widgets.models.model import Model

_FAR = 3  # a number further than this many times its column's range outside it is unlike all rows


def confidence(
    model: Model, leads: Floats, inputs: Sparse, numbers_of: Callable[[int], Floats | float]
) -> Floats:
    """NaN where it is not known. `numbers_of` gives the rows' numbers for a feature."""
    data, features, whole = model.data, model.features, model.whole
    calibration = whole.held_out.calibration if model.labels and whole.has_record else None
    if calibration is None:
        return np.full(len(leads), np.nan)
    is_like = data.encoder.reads_something(inputs)
    if not is_like.all() and _has_many_blank_rows(whole):
        is_like = np.ones_like(is_like)
    for feature in features.valued.tolist():
        if data.encoder.columns[features.columns[feature]].kind != "number":
            continue
        known = data.values[feature][data.typical_positions]
        if len(known := known[~np.isnan(known)]) and (reach := _FAR * np.ptp(known)):
            numbers = np.asarray(numbers_of(feature))
            is_like = is_like & ~((numbers < known.min() - reach) | (numbers > known.max() + reach))
    return np.where(is_like, calibration.at(leads), np.nan)


def _has_many_blank_rows(model: Model) -> bool:
    """Where a model reads few of the words, a row with none of them is an ordinary one."""
    if model.data.edit_obstacle:
        return False
    is_blank = ~model.data.encoder.reads_something(model.inputs)
    return bool(is_blank[model.held_out.rows].sum() >= FEWEST_ROWS)
