"""A model's predictions for its training rows, its test rows or new ones, with confidences."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.analysis.confidence import confidence
from nbx_widgets.analysis.reasons import reasons
from nbx_widgets.data.encoder import numbers_in
from nbx_widgets.data.matrices import blocks, by_feature
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions


def for_training_rows(model: Model) -> Predictions:
    """Held out or, where that cannot be, the model's own, which have no confidence."""
    held_out = model.held_out
    if model.held_out_obstacle:
        rows = model.data.training_positions
        return model.predict(model.data, rows, model.inputs[rows])
    if model.calibration is None:
        return held_out
    return replace(held_out, confidence=model.calibration.at(held_out.predicted, held_out.lead))


def for_test_rows(model: Model, *, wait: bool = True) -> Predictions:
    """Less those that the model has seen in training."""
    assert model.test is not None
    unseen = for_new_rows(model, model.test, wait=wait).where(~model.has_seen(model.test))
    return replace(unseen, is_unseen=True)


def for_new_rows(model: Model, rows: NewRows, *, wait: bool = True) -> Predictions:
    """Confidences may take copies of the model. Without `wait` they are unknown until then."""
    predictions = model.predict_new(rows)
    if not wait and model.validation.steps_left:
        return predictions

    def numbers_of(feature: int) -> Floats:
        name = model.features.columns[feature]
        return numbers_in(model.data.encoder.columns[name], rows.frame[name])

    inputs = rows.inputs(model.data)
    chances = confidence(model, predictions.predicted, predictions.lead, inputs, numbers_of)
    return replace(predictions, confidence=chances)


def needs_person(confidences: Floats | float, cut_off: float | None) -> Bools:
    """An unknown confidence is below any cut-off."""
    return np.logical_and(bool(cut_off), ~np.greater_equal(confidences, cut_off or 0))


def as_frame(
    model: Model,
    rows: NewRows,
    predictions: Predictions,
    *,
    says_absent: bool = False,
    only_for: bool = False,
    cut_off: float | None = None,
) -> pd.DataFrame:
    """With the reasons.

    Args:
        says_absent: Whether a token that the row lacks is named "no pay".
        only_for: Whether to leave out the reasons against the predicted label.
    """
    inputs, pairs = rows.inputs(model.data), np.zeros((len(rows), 2), dtype=np.intp)
    columns: dict[str, Any] = {"predicted": predictions.predicted}
    if model.labels:
        pairs = np.column_stack([predictions.predicted, predictions.contender])
        columns = {
            "predicted": model.label_index[predictions.predicted],
            "probability": predictions.probability,
            "confidence": predictions.confidence,
            "contender": model.label_index[predictions.contender],
        }
    features = [
        reasons(model, inputs[block], pairs[block], only_for=only_for and bool(model.labels))
        for block in blocks(len(rows), model.row_width)
    ]
    columns["reasons"] = _names(model, inputs, np.concatenate(features), says_absent)
    if cut_off and model.labels:
        is_sent = needs_person(predictions.confidence, cut_off)
        columns["needs a person"] = np.where(is_sent, "yes", "no")
    table = pd.DataFrame(columns, rows.frame.index)
    table.attrs = {} if model.is_exact else {"is_exact": False}  # of the reasons
    return table


def _names(
    model: Model, inputs: Sparse, features: Ints, says_absent: bool
) -> "np.ndarray[tuple[int], np.dtype[np.object_]]":
    known = model.features
    names = np.array(known.names, dtype=object)[features]
    if says_absent and len(features):
        held = by_feature(inputs, np.ones(inputs.nnz), model.data.encoder.owners, len(known))
        is_absent = held[np.arange(len(features))[:, None], features].toarray() == 0
        is_absent &= known.is_token[features]
        names[is_absent] = "no " + names[is_absent]
    counts = (features >= 0).sum(axis=1).tolist()
    lists = (own[:count] for own, count in zip(names.tolist(), counts, strict=True))
    return np.fromiter(lists, object, len(counts))
