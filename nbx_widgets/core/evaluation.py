"""A labelled test set that edits never touch: the honest check on whether an edit helped."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..errors import NbxError
from .counting import table_model
from .features import Features
from .held_out import Record
from .label_edits import LabelBook
from .ranking import winner
from .types import Bools, Ints, Label, Sparse

if TYPE_CHECKING:
    from .explainer import Explainer


class Effect(NamedTuple):
    """Positions in the test set's `frame`."""

    fixed: Ints
    broke: Ints


@dataclass(frozen=True, eq=False)
class Results:
    """One explainer's answers on a test set."""

    predicted: list[Label]
    is_right: Bools

    @property
    def record(self) -> Record:
        return Record(int(self.is_right.sum()), len(self.is_right))

    def since(self, before: "Results") -> Effect:
        return Effect(
            np.flatnonzero(self.is_right & ~before.is_right),
            np.flatnonzero(before.is_right & ~self.is_right),
        )


class TestSet:
    """A table with the training data's label and feature columns.

    Rows without a label are left out. A label that the model lacks counts as a wrong answer.
    """

    __test__ = False  # or pytest would collect it, for its name

    def __init__(self, explainer: "Explainer", frame: pd.DataFrame) -> None:
        table_model(explainer)
        self._label_column = explainer.data.label_column
        if not isinstance(frame, pd.DataFrame):
            raise NbxError(f"A test set is a DataFrame, not {type(frame).__name__}.")
        encoder = explainer.data.encoder
        frame = _with_columns(encoder.arranged(frame), [self._label_column, *encoder.columns])
        book = LabelBook(explainer.labels)
        self.frame = frame.iloc[np.flatnonzero(self._codes(book, frame) >= 0)]
        if self.frame.empty:
            raise NbxError(f"The test set has no labelled row. Fill in {self._label_column!r}.")
        self._encoded: WeakKeyDictionary[Features, Sparse] = WeakKeyDictionary()
        self._rows(explainer)  # a cell that cannot be read is reported now, not at the first edit

    def __len__(self) -> int:
        return len(self.frame)

    def results(self, explainer: "Explainer") -> Results:
        """The answers of the explainer that this set was made with, or of any edit of it."""
        predicted = winner(table_model(explainer).scores(self._rows(explainer)))
        given = self._codes(LabelBook(explainer.labels), self.frame)
        return Results([explainer.labels[code] for code in predicted.tolist()], predicted == given)

    def _codes(self, book: LabelBook, frame: pd.DataFrame) -> Ints:
        return np.array([book.code(label) for label in frame[self._label_column].tolist()], int)

    def _rows(self, explainer: "Explainer") -> Sparse:
        """Encoded once for each vocabulary, which most edits leave as it is."""
        data = explainer.data
        if data.features not in self._encoded:
            self._encoded[data.features] = data.encoder.read_all(self.frame, data.as_read.weights)
        return self._encoded[data.features]


def evaluate(explainer: "Explainer", rows: pd.DataFrame) -> pd.DataFrame:
    """For each labelled row of a test table: its `label`, the `predicted` one, and if `right`."""
    test = TestSet(explainer, rows)
    results = test.results(explainer)
    given = test.frame[[explainer.data.label_column]].set_axis(["label"], axis=1)
    return given.assign(
        predicted=pd.Index(results.predicted, tupleize_cols=False), right=results.is_right
    )


def _with_columns(frame: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    frame = frame.rename(columns=str)
    for name in needed:
        alike = [own for own in frame.columns if own == name] or [
            own for own in frame.columns if own.strip().casefold() == name.casefold()
        ]
        if len(alike) != 1:
            raise NbxError(
                f"The test set needs exactly one column {name!r}, as the training data has. "
                f"Its columns are: {', '.join(frame.columns[:20])}."
            )
        if alike != [name]:
            frame = frame.rename(columns={alike[0]: name})
    return frame
