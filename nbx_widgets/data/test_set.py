"""Labelled rows that edits never touch: the honest check on a model, and on an edit."""

from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.schema.notation import RowName, read_later_column
from nbx_widgets.data.schema.phrases import counted, listed, quoted
from nbx_widgets.errors import NbxError

from .dataset import Dataset
from .encoder import Encoder
from .later_rows import read_later_rows, with_columns
from .types import Floats, Sparse


class TestSet:
    """A table with the training data's label and feature columns.

    Rows without a label are left out. A label that the model lacks counts as a wrong answer.
    """

    __test__ = False  # or pytest would collect it, for its name

    def __init__(
        self,
        data: Dataset,
        frame: pd.DataFrame,
        row_name: RowName | None = None,
        notes: Sequence[str] = (),
        name: str = "the test set",
    ) -> None:
        frame = as_pandas(frame)
        self.name, self._given = name, (frame, row_name, notes, name)
        if not isinstance(frame, pd.DataFrame):
            raise NbxError(f"A test set is a DataFrame, not {type(frame).__name__}.")
        frame = _under_own_names(data.encoder.table_of(frame), data)
        ids = frame.index.to_flat_index()
        where = row_name or (lambda at: f"row {ids[at : at + 1].tolist()[0]!r} of the test set")
        truths = truths_of(data, frame[data.label_column], where)
        labelled = np.flatnonzero(~np.isnan(truths))
        if not len(labelled):
            raise NbxError(f"The test set has no labelled row. Fill in {data.label_column!r}.")
        self.labels = frame[data.label_column].iloc[labelled]
        self.frame, own_notes = read_later_rows(
            data.encoder, frame.iloc[labelled], lambda at: where(int(labelled[at]))
        )
        self.table = with_columns(frame.iloc[labelled], self.frame)  # to list and to search
        if blank := len(frame) - len(labelled):
            notes = [*notes, f"Not counted, for lack of a label: {counted(blank, 'row')}."]
        unknown = self.labels[(truths[labelled] >= len(data.labels)) & bool(data.labels)]
        examples = listed(quoted(cell_text(label)) for label in unknown.unique()[:3])
        if len(unknown) > len(labelled) / 2:
            rows = f"{len(unknown):,} of {counted(len(labelled), 'row')}"
            own_notes.append(
                f"Most of its labels are unknown, and count as wrong, in {rows}: {examples}."
            )
        elif len(unknown):
            rows = counted(len(unknown), "row")
            notes = [*notes, f"Unknown labels count as wrong, in {rows}: {examples}."]
        self.notes = tuple(f"Test set: {note}" for note in (*notes, *own_notes))
        self.warnings = self.notes[len(notes) :]  # those that put its score in doubt
        self._encoded: WeakKeyDictionary[Encoder, Sparse] = WeakKeyDictionary()
        self.inputs(data)  # a cell that cannot be read is reported now, not at the first edit

    def __len__(self) -> int:
        return len(self.frame)

    def read_for(self, data: Dataset, renamed: Mapping[str, str] | None = None) -> "TestSet":
        """The same rows, for data that has been read another way."""
        frame, row_name, notes, name = self._given
        return TestSet(data, frame.rename(columns=renamed or {}), row_name, notes, name)

    def inputs(self, data: Dataset) -> Sparse:
        """For the data that this set was made with, or any edit of it."""
        if data.encoder not in self._encoded:  # most edits leave the vocabulary as it is
            is_enough = data.encoder.columns.keys() <= set(self.frame.columns)
            frame = self.frame if is_enough else self.read_for(data).frame
            self._encoded[data.encoder] = data.encoder.read_all(frame)
        return self._encoded[data.encoder]


def truths_of(
    data: Dataset, cells: "pd.Series[Any]", row_name: RowName = str, book: LabelBook | None = None
) -> Floats:
    """Numbers, or the codes of labels; NaN where there is none. Unknown labels join `book`."""
    if not data.labels:
        return read_later_column(data.target_notation, cells, row_name, None)[0]
    book = book or LabelBook.of(data)
    codes = np.array([book.find(label) for label in cells.tolist()], dtype=float)
    return np.where(codes < 0, np.nan, codes)


def _under_own_names(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    label = data.label_column
    if label not in frame.columns:
        frame = frame.rename(
            columns={own: label for own in frame.columns if fold(own) == fold(label)}
        )
    for name in (label, *data.encoder.essential):
        if (count := list(frame.columns).count(name)) != 1:
            raise NbxError(
                f"The test set {'repeats' if count else 'lacks'} the column {name!r}. "
                f"Its columns are: {listed(frame.columns)}."
            )
    return frame
