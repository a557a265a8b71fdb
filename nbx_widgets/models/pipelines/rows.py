"""The X and y that come with a fitted model, as a Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import REMOVED, UNLABELLED, Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io.pairs import label_cells, warn_of_other_order
from nbx_widgets.models.pipelines.encoder import PipelineEncoder
from nbx_widgets.models.pipelines.matrix_column import BagColumn
from nbx_widgets.models.pipelines.transformers import NotFiniteError, TokenColumn

UNNAMED_LABEL = "label"
_NUMBERED = "The index of X repeats, so rows are named “row 0”, “row 1” and so on."


@dataclass(frozen=True, eq=False, repr=False)
class RowsOfX(Dataset):
    """Data whose rows count as training rows even without a y, as they give the typical row."""

    def __len__(self) -> int:
        return int((self.codes != REMOVED).sum())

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
