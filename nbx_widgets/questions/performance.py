"""How good a model is on rows that it never saw, beside the trivial answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.ranking import winner
from nbx_widgets.data.readers.test_rows import read_test_rows
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.test_set import TestSet, truths_of
from nbx_widgets.data.types import Bools, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.held_out import Score
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.rows import label_cells, warn_of_other_order


@dataclass(frozen=True, eq=False, repr=False)
class LabelPerformance:
    rows: int
    accuracy: float
    baseline: float  # the accuracy of always answering the commonest training label
    by_label: pd.DataFrame  # rows, precision, recall
    confusions: pd.DataFrame  # label, predicted, rows; the commonest first

    def __repr__(self) -> str:
        shares = f"accuracy {self.accuracy:.3f}, baseline {self.baseline:.3f}"
        return f"<Performance on {self.rows:,} rows: {shares}>"


@dataclass(frozen=True, eq=False, repr=False)
class NumberPerformance:
    rows: int
    error: float  # mean absolute
    r2: float  # NaN if the true numbers are all equal
    baseline: float  # the error of always answering the training rows' mean

    def __repr__(self) -> str:
        errors = f"error {self.error:.4g}, baseline {self.baseline:.4g}"
        return f"<Performance on {self.rows:,} rows: {errors}, R² {self.r2:.3f}>"


class Effect(NamedTuple):
    """Positions among the results."""

    fixed: Ints
    broke: Ints


@dataclass(frozen=True, eq=False)
class Results:
    """A model's answers for rows whose truth is known."""

    given: Any  # numbers, or positions in `labels`
    predicted: Any
    labels: Sequence[Label]  # the model's, and then any that it lacks

    @property
    def is_right(self) -> Bools:
        is_right: Bools = self.given == self.predicted
        return is_right

    @property
    def score(self) -> Score:
        return Score(int(self.is_right.sum()), len(self.given))

    def since(self, before: "Results") -> Effect:
        return Effect(
            np.flatnonzero(self.is_right & ~before.is_right),
            np.flatnonzero(before.is_right & ~self.is_right),
        )


def answers(model: Model, inputs: Sparse) -> Any:
    """By row, the predicted number or label code."""
    scores = (model.scores(inputs[own]) for own in blocks(inputs.shape[0], len(model.labels)))
    return np.concatenate([winner(own) if model.labels else own[:, 0] for own in scores])


def test_set_of(data: Dataset, rows: Any) -> TestSet:
    """From a DataFrame or a file that has the label's column, or from a pair `(X, y)`."""
    rows = as_pandas(rows)
    if isinstance(rows, tuple) and len(rows) == 2:
        frame = data.encoder.table_of(rows[0])
        warn_of_other_order(*rows)
        rows = frame.assign(**{data.label_column: label_cells(rows[1], len(frame)).to_numpy()})
    if isinstance(rows, list | tuple | pd.Series | np.ndarray):
        raise NbxError(
            f"Labelled rows are a pair (X, y), or a DataFrame or a file with the column "
            f"{data.label_column!r}, not {type(rows).__name__}."
        )
    return TestSet(data, rows) if isinstance(rows, pd.DataFrame) else read_test_rows(rows, data)


def on_test_set(model: Model, test: TestSet) -> Results:
    """For the model that the set was made with, or any edit of it."""
    book = LabelBook.of(model.data)
    given = truths_of(model.data, test.labels, book=book)
    return Results(given, answers(model, test.inputs(model.data)), book.labels)


def held_out_results(model: Model) -> Results:
    if not model.has_record:
        model.need_held_out()
    held_out = model.held_out
    if not len(held_out.rows):
        raise NbxError("No row can be held out, as no label has two different rows. Add more rows.")
    return Results(held_out.given, held_out.predicted, model.labels)


def evaluate(model: Model, test: TestSet) -> pd.DataFrame:
    results = on_test_set(model, test)
    if not model.labels:
        columns = {"label": results.given, "predicted": results.predicted}
        return pd.DataFrame(columns, test.labels.index).assign(
            error=results.predicted - results.given
        )
    predicted = model.label_index[results.predicted]
    return test.labels.to_frame("label").assign(predicted=predicted, right=results.is_right)


def performance(model: Model, results: Results) -> LabelPerformance | NumberPerformance:
    return (label_performance if model.labels else number_performance)(model, results)


def number_performance(model: Model, results: Results) -> NumberPerformance:
    data, given, errors = model.data, results.given, results.predicted - results.given
    mean = (data.truths[data.training_positions] if data.has_rows else given).mean()
    r2 = 1 - np.mean(errors**2) / given.var() if given.var() else np.nan
    baseline = float(np.abs(given - mean).mean())
    return NumberPerformance(len(given), float(np.abs(errors).mean()), float(r2), baseline)


def label_performance(model: Model, results: Results) -> LabelPerformance:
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
    )
