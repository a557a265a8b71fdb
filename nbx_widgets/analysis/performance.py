"""How good a model is on rows that it never saw, beside the trivial answer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.phrases import counted
from nbx_widgets.data.types import Bools
from nbx_widgets.errors import NbxError
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions


@dataclass(frozen=True, eq=False, repr=False)
class LabelPerformance:
    rows: int
    accuracy: float
    baseline: float  # the accuracy of always answering the commonest training label
    by_label: pd.DataFrame  # rows, precision, recall
    confusions: pd.DataFrame  # label, predicted, rows; the commonest first
    auc: float | None  # of two labels, if the rows have both

    @property
    def in_brief(self) -> str:
        return f"gets {self.accuracy:.1%} right"

    def __repr__(self) -> str:
        shares = f"accuracy {self.accuracy:.3f}, baseline {self.baseline:.3f}"
        return f"<Performance on {self.rows:,} rows: {shares}>"


@dataclass(frozen=True, eq=False, repr=False)
class NumberPerformance:
    rows: int
    error: float  # mean absolute
    r2: float  # NaN if the true numbers are all equal
    baseline: float  # the error of always answering the training rows' mean

    @property
    def in_brief(self) -> str:
        return f"is off by {self.error:.4g} on average"

    def __repr__(self) -> str:
        errors = f"error {self.error:.4g}, baseline {self.baseline:.4g}"
        return f"<Performance on {self.rows:,} rows: {errors}, R² {self.r2:.3f}>"


def on_unseen_rows(model: Model) -> Predictions:
    """Held out, or else its test rows. Without either, the error has what can be said."""
    if len(model.record):
        return model.record
    if model.validation.failure:
        rows = model.data.training_positions
        own = performance(model, model.predict(model.data, rows, model.inputs[rows]))
        raise NbxError(
            f"{model.validation.failure} On these rows, which it may have seen, the model itself "
            f"{own.in_brief}; performance((X, y)) has the details."
        )
    model.need_held_out()
    raise NbxError("No row can be held out, as no label has two different rows. Add more rows.")


def on_test_rows(model: Model, test: NewRows) -> tuple[Predictions, list[str]]:
    """Without the rows that the model has seen, unless those are all; and a warning of them."""
    predictions, seen = model.predict_new(test), model.has_seen(test)
    if seen.all():
        own = "These are the training rows, so this is the model's own score, not one on new rows."
        return predictions, [own]
    return predictions.where(~seen), seen_notes(seen, "and are left out")


def seen_notes(seen: Bools, fate: str) -> list[str]:
    rows = f"{seen.sum():,} of its {counted(len(seen), 'row')}"
    return [f"Test set: {rows} are the same as training rows, {fate}."] if seen.any() else []


def evaluate(model: Model, test: NewRows) -> pd.DataFrame:
    assert test.labels is not None
    results = model.predict_new(test)
    if not model.labels:
        columns = {"label": results.given, "predicted": results.predicted, "error": results.errors}
        return pd.DataFrame(columns, test.labels.index)
    predicted = model.label_index[results.predicted]
    return test.labels.to_frame("label").assign(predicted=predicted, right=results.is_right)


def performance(model: Model, results: Predictions) -> LabelPerformance | NumberPerformance:
    return (label_performance if model.labels else number_performance)(model, results)


def auc(results: Predictions) -> float | None:
    """Of two labels: the chance that a row of the second outranks one of the first."""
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
