"""Rows outside the training data, to predict or to test on: from a file, a table or a list."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.encoder import Encoder
from nbx_widgets.data.later_rows import read_later_rows, with_columns
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.schema.notation import RowName, read_later_column
from nbx_widgets.data.schema.phrases import counted, listed, quoted
from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io.companion import read_companion
from nbx_widgets.io.labels import integers_if_lossless
from nbx_widgets.io.pairs import label_cells, warn_of_other_order
from nbx_widgets.io.queries import read_queries
from nbx_widgets.io.table import Table


@dataclass(frozen=True, eq=False)
class NewRows:
    """With `labels` they are a test set, in which a label that the model lacks is a mistake."""

    name: str
    frame: pd.DataFrame  # by id: the feature columns, read by the training data's schema
    original: Table  # with every column as it came
    labels: "pd.Series[Any] | None"
    notes: tuple[str, ...]  # on how the file was read
    warnings: tuple[str, ...]  # on what puts the predictions in doubt
    _given: pd.DataFrame  # every column, by id, under the data's names
    _encoded: WeakKeyDictionary[Encoder, Sparse] = field(
        default_factory=WeakKeyDictionary, init=False
    )

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The feature columns as they were read, and the others beside them."""
        return with_columns(self.original.frame if self.labels is None else self._given, self.frame)

    def read_for(self, data: Dataset, renamed: Mapping[str, str] | None = None) -> "NewRows":
        """The same rows, for data that has been read another way."""
        given = self._given.rename(columns=renamed or {})
        read = _read(given, Table(given, self.name), data, self.labels is not None)
        return replace(read, name=self.name, notes=self.notes)

    def inputs(self, data: Dataset) -> Sparse:
        """For the data that they were read with, or any edit of it."""
        if data.encoder not in self._encoded:  # most edits leave the vocabulary as it is
            is_enough = data.encoder.columns.keys() <= set(self.frame.columns)
            frame = self.frame if is_enough else self.read_for(data).frame
            self._encoded[data.encoder] = data.encoder.read_all(frame)
        return self._encoded[data.encoder]

    def as_table(self, data: Dataset) -> Dataset:
        """To list and to search. Its labels are the data's, and then any that the data lacks."""
        book, truths = LabelBook.of(data), np.full(len(self), np.nan)
        if self.labels is not None:
            truths = _truths(data, self.labels, book=book)
        codes = np.where(np.isnan(truths), UNLABELLED, truths if data.labels else 0)
        return Dataset(
            frame=self.cells,
            label_column=data.label_column,
            labels=tuple(book.labels),
            codes=codes.astype(np.intp),
            matrix=None,
            encoder=data.encoder,
            name=self.name,
            targets=None if data.labels else truths,
        )

    def ids_beside(self, data: Dataset) -> "pd.Index[Any]":
        """Their own ids or, where those would be ambiguous, "test 0", "test 1" and so on."""
        ids = self.frame.index.to_flat_index()
        if ids.has_duplicates or ids.isin(data.frame.index).any():
            return pd.Index([f"test {at}" for at in range(len(ids))])
        return ids


def read_new_rows(source: Any, data: Dataset, *, labelled: bool = False) -> NewRows:
    """A file's ids are in the data's id column, if it has that, and otherwise count from 1.

    Labelled rows have the label's column, or are a pair `(X, y)`.
    """
    encoder, source = data.encoder, as_pandas(source)
    # Path.exists would raise on a long text.
    if isinstance(source, str) and not labelled and not os.path.exists(source):  # noqa: PTH110
        raise NbxError(f"There is no file {quoted(source)}. To predict one text, put it in a list.")
    if isinstance(source, str | PathLike | Table):
        table = _labelled_file(source, data) if labelled else read_queries(source, data)
        frame = encoder.table_of(table.as_values())
        if labelled and table.origin is not None:
            frame[data.label_column] = integers_if_lossless(table.frame[data.label_column])
        if data.id_column in table.frame and table.frame[data.id_column].ne("").all():
            frame = frame.set_axis(integers_if_lossless(table.frame[data.id_column]))
    else:
        frame = _labelled_frame(source, data) if labelled else encoder.table_of(source)
        table = Table(frame, "the test rows" if labelled else "Your rows")
    return _read(frame, table, data, labelled)


def read_test_rows(source: Any, data: Dataset) -> NewRows:
    """With labels; but beside a model's own X, more rows of X will do."""
    source = as_pandas(source)
    is_labelled = isinstance(source, tuple | str | PathLike | Table) or any(
        fold(str(name)) == fold(data.label_column) for name in getattr(source, "columns", ())
    )
    rows = read_new_rows(source, data, labelled=is_labelled or not data.encoder.is_fixed)
    rows.inputs(data)  # a cell that cannot be read is reported now, not at the first edit
    return rows if is_labelled else replace(rows, name="the test rows")


def _read(frame: pd.DataFrame, table: Table, data: Dataset, labelled: bool) -> NewRows:
    if labelled:
        return _read_labelled(_with_needed_columns(frame, data), table, data)
    columns = data.encoder.columns
    if not columns.keys() & set(frame.columns):
        raise NbxError(f"These rows have no feature column. They need: {listed(columns)}.")
    rows, warnings = read_later_rows(data.encoder, frame, table.row_name)
    original = table if table.whole is None or _is_unnamed(table) else table.whole
    return NewRows(table.name, rows, original, None, table.notes, tuple(warnings), frame)


def _read_labelled(frame: pd.DataFrame, table: Table, data: Dataset) -> NewRows:
    """Rows without a label are left out."""
    ids = frame.index.to_flat_index()

    def row_name(at: int) -> str:
        if table.origin is not None:
            return table.row_name(at)
        return f"row {ids[at : at + 1].tolist()[0]!r} of the test set"

    truths = _truths(data, frame[data.label_column], row_name)
    kept = np.flatnonzero(~np.isnan(truths))
    if not len(kept):
        raise NbxError(f"The test set has no labelled row. Fill in {data.label_column!r}.")
    frame, notes = frame.iloc[kept], list(table.notes)
    rows, warnings = read_later_rows(data.encoder, frame, lambda at: row_name(int(kept[at])))
    if blank := len(truths) - len(kept):
        notes.append(f"Not counted, for lack of a label: {counted(blank, 'row')}.")
    labels = frame[data.label_column]
    unknown = labels[(truths[kept] >= len(data.labels)) & bool(data.labels)]
    examples = listed(quoted(cell_text(label)) for label in unknown.unique()[:3])
    if len(unknown) > len(kept) / 2:
        share = f"{len(unknown):,} of {counted(len(kept), 'row')}"
        warnings.append(
            f"Most of its labels are unknown, and count as wrong, in {share}: {examples}."
        )
    elif len(unknown):
        notes.append(
            f"Unknown labels count as wrong, in {counted(len(unknown), 'row')}: {examples}."
        )
    remarks, doubts = (tuple(f"Test set: {line}" for line in own) for own in (notes, warnings))
    return NewRows(table.name, rows, table, labels, remarks, doubts, frame)


def _labelled_file(source: Any, data: Dataset) -> Table:
    label = data.label_column
    table = read_companion(source, data, [label, *data.encoder.headings])
    needed = (*data.encoder.essential, label)
    if lacking := [name for name in needed if name not in data.encoder.table_of(table.frame[:0])]:
        raise NbxError(
            f"The test set lacks columns that the training data has: {listed(lacking)}. "
            "Add them, or name them so in its first row."
        )
    first = table.frame[label].iloc[0]
    if data.labels and not table.has_header and LabelBook.of(data).find(first) >= len(data.labels):
        raise NbxError(
            f"The test set starts with {str(first)!r}, which is neither a label nor the column "
            f"{label!r}. Name its columns in the first row: {listed(table.frame.columns)}."
        )
    return table


def _labelled_frame(source: Any, data: Dataset) -> pd.DataFrame:
    if isinstance(source, tuple) and len(source) == 2:
        frame = data.encoder.table_of(source[0])
        warn_of_other_order(*source)
        return frame.assign(**{data.label_column: label_cells(source[1], len(frame)).to_numpy()})
    if not isinstance(source, pd.DataFrame):
        raise NbxError(
            f"Labelled rows are a pair (X, y), or a DataFrame or a file with the column "
            f"{data.label_column!r}, not {type(source).__name__}."
        )
    return data.encoder.table_of(source)


def _with_needed_columns(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    label = data.label_column
    if label not in frame.columns:
        spellings = (name for name in frame.columns if fold(name) == fold(label))
        frame = frame.rename(columns=dict.fromkeys(spellings, label))
    for name in (label, *data.encoder.essential):
        if (count := list(frame.columns).count(name)) != 1:
            raise NbxError(
                f"The test set {'repeats' if count else 'lacks'} the column {name!r}. "
                f"Its columns are: {listed(frame.columns)}."
            )
    return frame


def _truths(
    data: Dataset, cells: "pd.Series[Any]", row_name: RowName = str, book: LabelBook | None = None
) -> Floats:
    """Numbers, or the codes of labels; NaN where there is none. Unknown labels join `book`."""
    if not data.labels:
        return read_later_column(data.target_notation, cells, row_name, None)[0]
    book = book or LabelBook.of(data)
    codes = np.array([book.find(label) for label in cells.tolist()], dtype=float)
    return np.where(codes < 0, np.nan, codes)


def _is_unnamed(table: Table) -> bool:
    """Whether the data's names are the only ones that the file's columns have."""
    return (
        not table.has_header
        and table.whole is not None
        and table.whole.frame.shape == table.frame.shape
    )
