"""A model's answers for many rows, and the user's rule for acting on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import TEST, UNLABELLED, Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.encoder import numbers_in
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.test_set import TestSet, truths_of
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.held_out import HeldOut
from nbx_widgets.models.model import Model

from .confidence import confidence
from .performance import Results


class Rule(NamedTuple):
    cut_off: float | None = None  # a prediction with a lower confidence goes to a person
    threshold: float | None = None  # of two labels, the second is chosen from this probability up

    def needs_person(self, confidences: Floats | float) -> Bools:
        """An unknown confidence is below any cut-off."""
        is_sure = np.greater_equal(confidences, self.cut_off or 0)
        return np.logical_and(bool(self.cut_off), ~is_sure)

    def overrules(self, favourites: Ints | int, probabilities: Floats | float) -> Bools:
        """Whether the threshold chooses the other label than the favourite."""
        if self.threshold is None:
            return np.zeros(np.shape(favourites), dtype=bool)
        second = np.where(favourites, probabilities, 1 - probabilities)
        overruled: Bools = (second >= self.threshold) != np.asarray(favourites, dtype=bool)
        return overruled


NO_RULE = Rule()


def takes_threshold(model: Model) -> bool:
    return len(model.labels) == 2 and model.scale.link is not None


@dataclass(frozen=True, eq=False)
class Record(Results):
    """`given` is NaN where it is not known, and so are the last three for a number."""

    table: Dataset
    rows: Ints  # positions in the table, rising
    probability: Floats  # of the predicted label
    confidence: Floats
    lead: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def errors(self) -> Floats:
        errors: Floats = self.predicted - self.given
        return errors

    def where(self, chosen: Bools) -> Self:
        names = "rows", "given", "predicted", "probability", "confidence", "lead"
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})

    def place_of(self, row: int) -> int | None:
        place = int(self.rows.searchsorted(row))
        return place if place < len(self) and self.rows[place] == row else None

    def decided(self, rule: Rule) -> Self:
        if rule.threshold is None:
            return self
        other = rule.overrules(self.predicted, self.probability)
        return replace(
            self,
            predicted=np.where(other, 1 - self.predicted, self.predicted),
            probability=np.where(other, 1 - self.probability, self.probability),
            confidence=np.where(other, 1 - self.confidence, self.confidence),
            lead=np.where(other, -self.lead, self.lead),
        )


def training_record(model: Model) -> Record:
    """Held out; or, from a model that cannot hold rows out, as it predicts the rows that it saw."""
    data = model.data
    if model.held_out_obstacle:
        return _of_own_rows(model, data.training_positions)
    answers, calibration = model.held_out, model.held_out.calibration if model.labels else None
    unknown = np.full(len(answers.rows), np.nan)
    return _record(answers, data, calibration.at(answers.lead) if calibration else unknown)


def test_record(model: Model, test: TestSet | None) -> Record:
    """Of a test set, or else of the test rows that the data has among its own."""
    data = model.data
    if test is None:
        return _of_own_rows(model, np.flatnonzero((data.codes == TEST) & ~np.isnan(data.truths)))
    book = LabelBook.of(data)
    truths = truths_of(data, test.labels, book=book)
    table = replace(
        _table(data, test.table, test.name),
        labels=tuple(book.labels),
        codes=(truths if data.labels else 0 * truths).astype(np.intp),
        targets=None if data.labels else truths,
    )
    return _answered(model, table, np.arange(len(truths)), test.inputs(data))


def new_record(model: Model, frame: pd.DataFrame, name: str) -> Record:
    """For a table whose feature columns `read_later_rows` gave."""
    table = _table(model.data, frame, name)
    return _answered(model, table, np.arange(len(frame)), model.data.encoder.read_all(frame))


def _table(data: Dataset, frame: pd.DataFrame, name: str) -> Dataset:
    """Rows to list and to search, which the model does not learn from."""
    codes = np.full(len(frame), UNLABELLED)
    return Dataset(frame, data.label_column, data.labels, codes, None, data.encoder, name)


def _of_own_rows(model: Model, rows: Ints) -> Record:
    return _answered(model, model.data, rows, model.inputs[rows])


def _answered(model: Model, table: Dataset, rows: Ints, inputs: Sparse) -> Record:
    truths = table.truths[rows]
    answers = HeldOut.joined(
        HeldOut.of(rows[own], np.zeros(len(rows[own])), model.scores(inputs[own]), model.scale)
        for own in (blocks(len(rows), len(model.labels)) if len(rows) else ())
    )
    sureness = np.full(len(rows), np.nan)
    if not model.unfitted_folds:  # a record never waits for those
        sureness = confidence(model, answers.lead, inputs, _numbers_of(model, table, rows))
    return replace(_record(answers, table, sureness), given=truths)


def _numbers_of(model: Model, table: Dataset, rows: Ints) -> Callable[[int], Floats]:
    def numbers(feature: int) -> Floats:
        name = model.features.columns[feature]
        return numbers_in(model.data.encoder.columns[name], table.frame[name].iloc[rows])

    return numbers


def _record(answers: HeldOut, table: Dataset, confidences: Floats) -> Record:
    return Record(
        answers.given,
        answers.predicted,
        table.labels,
        table,
        answers.rows,
        answers.probability,
        confidences,
        answers.lead,
    )
