"""A model and its data in a line, and what "held out" means for it."""

import numpy as np

from nbx_widgets.analysis.confidence import held_out, unseen_test_rows
from nbx_widgets.analysis.performance import (
    error_text,
    is_mostly_unlabelled,
    number_performance,
    share,
)
from nbx_widgets.errors import counted
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import validation_of

_FOLDS = "a copy of the model that was trained without that row's fifth of the data"
_COUNTS = "the model as it would be without that row and its twins"


def held_out_hint(model: Model) -> str:
    by = _COUNTS if model.capabilities.has_counts else _FOLDS
    return f"Held out: each training row is predicted by {by}, so no row votes for itself."


def threshold_note(model: Model) -> str | None:
    if model.threshold is None:
        return None
    return f"{model.labels[1]} is chosen from a probability of {100 * model.threshold:g}%."


def data_summary(model: Model) -> str:
    rows = counted(len(model.data), "training row") if len(model.data) else "no training rows given"
    labels = [counted(len(model.labels), "label")] if model.labels else []
    return " · ".join([rows, *labels, counted(len(model.features), "feature")])


def source(model: Model) -> str:
    """Give the data's name and size and, if it is known by now, the model's score."""
    model, scores = model.whole, []
    if model.test is not None and model.test.labels is not None:
        if len(record := unseen_test_rows(model)):
            scores = [f"{_score(model, record)} on {counted(len(record), 'test row')}"]
    elif not validation_of(model).steps_left and len(held_out(model)):
        rows = "when held out" if held_out(model).by == "holding out" else "on these rows"
        rows = "on the rows with a label" if is_mostly_unlabelled(model) else rows
        scores = [f"{_score(model, held_out(model))} {rows}"]
    return " · ".join([model.data.name, data_summary(model), *scores])


def _score(model: Model, results: Predictions) -> str:
    if model.labels:
        return f"{share(*results.score)} right"
    score = number_performance(model, results)
    r2 = "" if np.isnan(score.r2) else f" (R² {score.r2:.2f})"
    return f"off by {error_text(score.error)} on average{r2}"
