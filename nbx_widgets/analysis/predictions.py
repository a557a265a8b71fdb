"""A model's predictions for its training rows, its test rows or new ones, with confidences."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.analysis.confidence import (
    calibration_of,
    confidence,
    held_out,
    is_unseen_test_row,
    numbers_of,
    predict_new,
    predict_training_rows,
)
from nbx_widgets.analysis.importance import reasons
from nbx_widgets.analysis.new_kinds import new_kinds
from nbx_widgets.data.arrays import blocks, by_feature
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.io.new_rows import NewRows, read_new_rows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import validation_of


def for_training_rows(model: Model) -> Predictions:
    """Predict them held out or, where that cannot be, by the model itself with no confidence."""
    predictions = held_out(model)
    if validation_of(model).obstacle and not len(predictions):
        return predict_training_rows(model)
    if (calibration := calibration_of(model)) is None:
        return predictions
    return replace(predictions, confidence=calibration.at(predictions.predicted, predictions.lead))


def for_test_rows(model: Model, *, wait: bool = True) -> Predictions:
    """Predict those that the model has not seen in training."""
    assert model.test is not None
    unseen = for_new_rows(model, model.test, wait=wait).where(is_unseen_test_row(model))
    return replace(unseen, is_unseen=True)


def for_new_rows(model: Model, rows: NewRows, *, wait: bool = True) -> Predictions:
    """Confidences may take copies of the model. Without `wait` they are unknown until then."""
    predictions = predict_new(model, rows)
    if not wait and validation_of(model).steps_left:
        return predictions

    chances = confidence(
        model,
        predictions.predicted,
        predictions.lead,
        rows.inputs(model.data),
        partial(numbers_of, model, rows),
        lambda name: rows.frame[name].tolist(),
    )
    for kind in new_kinds(model.data, rows) if model.labels else ():
        chances[kind.rows] = np.nan
    return replace(predictions, confidence=chances)


def for_unlabelled_rows(model: Model, rows: Ints) -> Predictions:
    """Predict some of the data's rows as new ones, so that they get Predict's confidences."""
    return replace(for_new_rows(model, as_new_rows(model.data, rows)), rows=rows, table=model.data)


def as_new_rows(data: Dataset, rows: Ints) -> NewRows:
    return read_new_rows(data.for_programs(data.rows_as_written(rows)), data)


def needs_person(confidences: Floats | float, cut_off: float | None) -> Bools:
    """An unknown confidence is below any cut-off."""
    return np.logical_and(bool(cut_off), ~np.greater_equal(confidences, cut_off or 0))


def as_frame(
    model: Model,
    rows: NewRows,
    predictions: Predictions,
    *,
    with_reasons: bool = True,
    says_absent: bool = False,
    only_for: bool = False,
    cut_off: float | None = None,
) -> pd.DataFrame:
    """Lay predictions out as a table, with their reasons.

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
    if with_reasons:
        model = model.with_words_of(inputs)
        inputs = rows.inputs(model.data)
        features = [
            reasons(model, inputs[block], pairs[block], only_for=only_for and bool(model.labels))
            for block in blocks(len(rows), model.capabilities.row_width)
        ]
        columns["reasons"] = _names(model, inputs, np.concatenate(features), says_absent)
    if cut_off and model.labels:
        is_sent = needs_person(predictions.confidence, cut_off)
        columns["needs a person"] = np.where(is_sent, "yes", "no")
    table = pd.DataFrame(columns, rows.frame.index)
    if with_reasons and not model.capabilities.is_exact:
        table.attrs = {"is_exact": False}
    return table


def _names(
    model: Model, inputs: Sparse, features: Ints, says_absent: bool
) -> "np.ndarray[tuple[int], np.dtype[np.object_]]":
    known = model.features
    names = np.array(known.names, dtype=object)[features]
    if says_absent and len(features):
        held = by_feature(inputs, np.ones(inputs.nnz), model.data.featurizer.owners, len(known))
        is_absent = held[np.arange(len(features))[:, None], features].toarray() == 0
        # A word of an embedded text has no input, and is a reason only where it is present.
        is_absent &= known.is_token[features] & np.isin(features, model.data.featurizer.owners)
        names[is_absent] = "no " + names[is_absent]
    counts = (features >= 0).sum(axis=1).tolist()
    lists = (row[:count] for row, count in zip(names.tolist(), counts, strict=True))
    return np.fromiter(lists, object, len(counts))
