"""The X and y that come with a fitted model, as a Dataset."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import REMOVED, TEST, UNLABELLED, Dataset
from nbx_widgets.data.readers.new_rows import read_new_rows
from nbx_widgets.data.readers.test_rows import read_test_rows
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.frames import as_array, as_pandas
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError

from .encoder import PipelineEncoder
from .matrix_column import BagColumn
from .transformers import NotFiniteError, TokenColumn, reading

UNNAMED_LABEL = "label"
_NUMBERED = "The index of X repeats, so rows are named “row 0”, “row 1” and so on."


@dataclass(frozen=True, eq=False, repr=False)
class RowsOfX(Dataset):
    """Data whose rows count as training rows even without a y, as they give the typical row."""

    def __len__(self) -> int:
        return int(np.isin(self.codes, (REMOVED, TEST), invert=True).sum())

    @classmethod
    def of(cls, data: Dataset) -> "RowsOfX":
        return cls(**{own.name: getattr(data, own.name) for own in fields(Dataset)})


def pipeline_of(data: Dataset) -> PipelineEncoder:
    assert isinstance(data.encoder, PipelineEncoder)
    return data.encoder


def dataset_of(
    encoder: PipelineEncoder, X: Any, table: pd.DataFrame | None, y: Any, labels: Sequence[Label]
) -> Dataset:
    """The ids are the index of X, or else that of y, or else positions from 0."""
    first, input_format, notes = (
        encoder.transformers.columns[0],
        encoder.transformers.input_format,
        [],
    )
    if X is None:
        table = pd.DataFrame(columns=[column.name for column in encoder.transformers.columns])
    elif table is None:
        assert isinstance(first, BagColumn)
        table = pd.DataFrame({first.name: np.fromiter(first.bags(input_format.matrix(X)), object)})
    indexed = [own for own in (X, y) if isinstance(own, pd.DataFrame | pd.Series)]
    if indexed and len(indexed[0]) == len(table):
        table = table.set_axis(indexed[0].index.to_flat_index())
    if table.index.has_duplicates:
        table, notes = table.set_axis([f"row {at}" for at in range(len(table))]), [_NUMBERED]
    given = label_cells(y, len(table))
    warn_of_other_order(X, y)
    label_column = _label_column(given, table, encoder)
    codes, targets, cells = _truths(given, labels)
    frame = table.copy()
    if label_column not in frame:
        frame = pd.concat([frame, cells.set_axis(frame.index).rename(label_column)], axis=1)
    data = Dataset(frame, label_column, tuple(labels), codes, None, encoder, targets=targets)
    return encoded(replace(data, notes=tuple(notes)), encoder)


def encoded(data: Dataset, encoder: PipelineEncoder) -> Dataset:
    """The same rows, as an encoder reads them."""
    frame, transformers = data.frame, encoder.transformers
    outputs = sparse.csr_array((0, len(encoder.output_names)))
    try:
        if len(frame):
            outputs = transformers.transform(transformers.raw_table(frame, encoder.columns))
    except NotFiniteError as error:
        raise NbxError(
            f"{encoder.output_names[error.output]!r} is missing or infinite in row "
            f"{data.id_of(error.row)!r}, and the model needs a finite number there. Fill it in."
        ) from None
    if encoder.is_gathered:
        slots = _slots(encoder, frame, outputs)
        return replace(data, encoder=encoder, matrix=slots, amounts=None, inputs=outputs)
    return replace(data, encoder=encoder, matrix=outputs.astype(bool), amounts=outputs, inputs=None)


def with_test_rows(data: Dataset, test: Any) -> Dataset:
    """`test` is `(X, y)`, or rows that may have the label's column."""
    encoder = pipeline_of(data)
    X, y = test if isinstance(test, tuple) and len(test) == 2 else (as_pandas(test), None)
    if y is None and (
        isinstance(X, str | PathLike) or data.label_column in getattr(X, "columns", ())
    ):
        labelled = read_test_rows(X, data)
        rows, y, notes = labelled.frame, labelled.labels, labelled.notes
    else:
        read = read_new_rows(X, data)
        rows, notes = read.frame, tuple(f"Test set: {note}" for note in read.warnings)
    held = pd.DataFrame(encoder.typed_columns(rows), rows.index)
    for name in held.columns if len(data.frame) else ():
        with suppress(TypeError, ValueError):  # so that whole numbers stay whole
            typed = held[name].astype(data.frame[name].dtype)
            held[name] = typed if (typed == held[name]).all() else held[name]
    if held.index.has_duplicates or held.index.isin(data.frame.index).any():
        held = held.set_axis([f"test {at}" for at in range(len(held))])
    warn_of_other_order(X, y)
    codes, targets, cells = _truths(label_cells(y, len(held), "The y of test"), data.labels)
    held = pd.concat([held, cells.set_axis(held.index).rename(data.label_column)], axis=1)
    frame = pd.concat([held, data.frame]) if len(data.frame) else held
    joined = replace(
        data,
        frame=frame.reindex(columns=data.frame.columns),
        codes=np.concatenate([np.full(len(held), TEST), data.codes]),
        test_codes=(*codes.tolist(), *data.test_codes),
        targets=None if targets is None else np.append(targets, np.asarray(data.targets)),
        notes=(*data.notes, *notes),
    )
    with reading("the test rows"):
        return encoded(joined, encoder)


def label_cells(y: Any, count: int | None = None, name: str = "y") -> "pd.Series[Any]":
    y = as_array(as_pandas(y))
    if y is None:
        return pd.Series([None] * (count or 0), dtype=object)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = y[:, 0]
    if not pd.api.types.is_list_like(y) or getattr(y, "ndim", 1) != 1:
        raise NbxError(f"{name} is a list, a flat array or a Series with one value for each row.")
    if isinstance(y, np.ndarray):
        y = y.tolist()
    cells = y if isinstance(y, pd.Series) else pd.Series(list(y), dtype=object)
    if count is not None and len(cells) != count:
        raise NbxError(
            f"X has {count:,} rows, but {name[0].lower()}{name[1:]} has {len(cells):,} labels."
        )
    return cells


def warn_of_other_order(X: Any, y: Any) -> None:
    if not all(isinstance(own, pd.DataFrame | pd.Series) for own in (X, y)):
        return
    if not X.index.equals(y.index) and set(X.index) == set(y.index):
        warnings.warn(
            "X and y have the same ids in another order, and are paired by position, as in "
            "scikit-learn. To pair them by id, pass y.loc[X.index].",
            stacklevel=2,
        )


def _truths(
    given: "pd.Series[Any]", labels: Sequence[Label]
) -> tuple[Ints, Floats | None, "pd.Series[Any]"]:
    """The rows' codes, their numbers if there are no labels, and their cells for the table."""
    if labels:
        codes = _codes(given, labels)
        return codes, None, pd.Series([*labels, None], dtype=object).iloc[codes].infer_objects()
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float, copy=True, na_value=np.nan)
    if (given.notna().to_numpy() & ~np.isfinite(numbers)).any():
        raise NbxError(
            "This model predicts a number, so y must hold finite numbers. "
            "If that number is the logit of a label, end the network with a sigmoid."
        )
    return np.where(np.isnan(numbers), UNLABELLED, 0), numbers, pd.Series(numbers)


def _codes(cells: "pd.Series[Any]", labels: Sequence[Label]) -> Ints:
    known: dict[object, int] = {cell_text(label): code for code, label in enumerate(labels)}
    known |= {label: code for code, label in enumerate(labels)}
    codes = np.full(len(cells), UNLABELLED, dtype=np.intp)
    for row, label in enumerate(cells.tolist()):
        text = cell_text(label)
        code = known.get(label if pd.api.types.is_scalar(label) else text, known.get(text))
        if code is None and text:
            raise NbxError(
                f"y holds the label {label!r}, but the model's labels are "
                f"{', '.join(map(repr, labels[:20]))}. Pass y as it was given to fit."
            )
        codes[row] = UNLABELLED if code is None else code
    return codes


def _label_column(cells: "pd.Series[Any]", frame: pd.DataFrame, encoder: PipelineEncoder) -> str:
    """X may hold the labels too, in a column that the pipeline drops."""
    name = cells.name if isinstance(cells.name, str) else UNNAMED_LABEL
    while name in frame and (name in encoder.columns or frame[name].tolist() != cells.tolist()):
        name += " (y)"
    return name


def _slots(encoder: PipelineEncoder, frame: pd.DataFrame, outputs: Sparse) -> Sparse:
    features = encoder.features
    entries = [encoder.token_slots(outputs)]
    for name, column in encoder.columns.items():
        if not isinstance(column, TokenColumn):
            places = column.places(frame[name])
            rows = np.flatnonzero(places >= 0)
            entries.append((rows, features.first_slots[features.positions[name]] + places[rows]))
    rows, slots = (np.concatenate(part) for part in zip(*entries, strict=True))
    shape = len(frame), len(features.of_slot)
    return sparse.coo_array((np.ones(len(rows), dtype=bool), (rows, slots)), shape=shape).tocsr()
