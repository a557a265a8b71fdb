"""A labelled test set that edits never touch: the honest check on whether an edit helped."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.features import Features
from nbx_widgets.data.later_rows import read_later_rows
from nbx_widgets.data.ranking import winner
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.frames import as_pandas, column_name
from nbx_widgets.data.schema.notation import RowName
from nbx_widgets.data.schema.phrases import counted, listed, quoted
from nbx_widgets.data.types import Bools, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.held_out import Record
from nbx_widgets.models.naive_bayes.counting import table_model

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer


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

    def __init__(
        self,
        explainer: "Explainer",
        frame: pd.DataFrame,
        row_name: RowName | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        table_model(explainer)
        frame, data = as_pandas(frame), explainer.data
        self._given = frame, row_name, notes
        if not isinstance(frame, pd.DataFrame):
            raise NbxError(f"A test set is a DataFrame, not {type(frame).__name__}.")
        known = data.encoder.columns  # a fitted model's have their levels in brackets
        names = [str(own) if str(own) in known else column_name(own) for own in frame.columns]
        frame = _under_own_names(data.encoder.arranged(frame.set_axis(names, axis=1)), data)
        codes = _codes(data, frame[data.label_column])
        labelled = np.flatnonzero(codes >= 0)
        if not len(labelled):
            raise NbxError(f"The test set has no labelled row. Fill in {data.label_column!r}.")
        ids = frame.index.to_flat_index()
        name = row_name or (lambda at: f"row {ids[at : at + 1].tolist()[0]!r} of the test set")
        self.labels = frame[data.label_column].iloc[labelled]
        self.frame, own_notes = read_later_rows(
            data.encoder, frame.iloc[labelled], lambda at: name(int(labelled[at]))
        )
        unknown = self.labels[codes[labelled] >= len(data.labels)]
        examples = listed(quoted(cell_text(label)) for label in unknown.unique()[:3])
        if len(unknown) > len(labelled) / 2:
            own_notes.append(f"Most of its labels are unknown, and count as wrong: {examples}.")
        elif len(unknown):
            rows = counted(len(unknown), "row")
            notes = [*notes, f"Unknown labels count as wrong, in {rows}: {examples}."]
        self.notes = tuple(f"Test set: {note}" for note in (*notes, *own_notes))
        self.warnings = self.notes[len(notes) :]  # those that put its score in doubt
        self._encoded: WeakKeyDictionary[Features, Sparse] = WeakKeyDictionary()
        self._rows(explainer)  # a cell that cannot be read is reported now, not at the first edit

    def __len__(self) -> int:
        return len(self.frame)

    def read_for(self, explainer: "Explainer") -> "TestSet":
        """The same rows, for data that has been read another way."""
        return TestSet(explainer, *self._given)

    def results(self, explainer: "Explainer") -> Results:
        """The answers of the explainer that this set was made with, or of any edit of it."""
        predicted = winner(table_model(explainer).scores(self._rows(explainer)))
        given = _codes(explainer.data, self.labels)
        return Results([explainer.labels[code] for code in predicted.tolist()], predicted == given)

    def _rows(self, explainer: "Explainer") -> Sparse:
        """Encoded once for each vocabulary, which most edits leave as it is."""
        data = explainer.data
        if data.features not in self._encoded:
            self._encoded[data.features] = data.encoder.read_all(self.frame, data.as_read.weights)
        return self._encoded[data.features]


def evaluate(explainer: "Explainer", rows: pd.DataFrame) -> pd.DataFrame:
    """For each labelled row of a test table: its `label`, the `predicted` one, and if `right`.

    Warns of a column that is plainly on another scale, or whose values are mostly unknown.
    """
    test = TestSet(explainer, rows)
    for warning in test.warnings:
        warnings.warn(warning, stacklevel=2)
    results = test.results(explainer)
    return test.labels.to_frame("label").assign(
        predicted=pd.Index(results.predicted, tupleize_cols=False), right=results.is_right
    )


def _codes(data: Dataset, labels: "pd.Series[Any]") -> Ints:
    book = LabelBook.of(data)
    return np.array([book.find(label) for label in labels.tolist()], int)


def _under_own_names(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    needed = [data.label_column, *data.encoder.essential]
    for name in dict.fromkeys([*needed, *data.encoder.columns]):
        alike = [own for own in frame.columns if own == name] or [
            own for own in frame.columns if fold(own) == fold(name)
        ]
        if len(alike) > 1 or (not alike and name in needed):
            raise NbxError(
                f"The test set needs exactly one column {name!r}, as the training data has. "
                f"Its columns are: {listed(frame.columns)}."
            )
        if alike and alike != [name]:
            frame = frame.rename(columns={alike[0]: name})
    return frame
