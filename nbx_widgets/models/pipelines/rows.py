"""The X and y that come with a fitted model, as a Dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.readers.ids import check_ids
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Ints, Label, Sparse
from nbx_widgets.errors import NbxError

from .encoder import PipelineEncoder
from .matrix_column import BagColumn
from .transformers import TokenColumn


@dataclass(frozen=True, eq=False)
class Rows:
    encoder: PipelineEncoder
    frame: pd.DataFrame  # X by column; a matrix of tokens is one column
    matrix: Sparse | None
    labels: Any

    @classmethod
    def of(
        cls, encoder: PipelineEncoder, rows: Any, table: pd.DataFrame | None, labels: Any
    ) -> "Rows":
        """The ids are the index of X, or else that of y, or else positions from 0."""
        first, matrix = encoder.transformers.columns[0], None
        if table is None and rows is not None and isinstance(first, BagColumn):
            matrix = encoder.transformers.intake.matrix(rows)
            table = pd.DataFrame({first.name: pd.Series(first.bags(matrix), dtype=object)})
        if table is None:
            return cls(encoder, pd.DataFrame(columns=list(encoder.columns)), None, None)
        indexed = [own for own in (rows, labels) if isinstance(own, pd.DataFrame | pd.Series)]
        if indexed and len(indexed[0]) == len(table):
            table = table.set_axis(indexed[0].index.to_flat_index())
        check_ids(table.index, None)
        return cls(encoder, table.copy(), matrix, labels)

    def raw(self, chosen: Ints | slice) -> Any:
        """Some of the rows, as the model takes them."""
        intake = self.encoder.transformers.intake
        if self.matrix is None:
            return intake.of_table(self.frame.iloc[chosen])
        return intake.of_matrix(self.matrix[chosen])

    def dataset(self, name: str, classes: Sequence[Label]) -> Dataset:
        encoder, frame = self.encoder, self.frame
        given = _label_cells(self.labels, len(frame))
        codes, label_column = _codes(given, classes), _label_column(given, frame, encoder)
        cells = pd.Series([*classes, None], dtype=object).iloc[codes].infer_objects()
        labelled = cells.set_axis(frame.index).rename(label_column)
        if label_column not in frame:
            frame = pd.concat([frame, labelled], axis=1)
        if len(frame):
            outputs = encoder.transformers.transform(self.raw(slice(None)))
        else:
            outputs = sparse.csr_array((0, len(encoder.output_names)))
        is_gathered = encoder.is_gathered
        return Dataset(
            frame,
            label_column,
            tuple(classes),
            codes,
            _slots(encoder, frame, outputs) if is_gathered else outputs.astype(bool),
            encoder,
            name,
            amounts=None if is_gathered else outputs,
            inputs=outputs if is_gathered else None,
        )


def _label_cells(labels: Any, count: int) -> "pd.Series[Any]":
    if labels is None:
        return pd.Series([None] * count, dtype=object)
    if isinstance(labels, pd.DataFrame) and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if not pd.api.types.is_list_like(labels) or getattr(labels, "ndim", 1) != 1:
        raise NbxError("y is a list, a flat array or a Series with each row's label.")
    cells = labels if isinstance(labels, pd.Series) else pd.Series(list(labels), dtype=object)
    if len(cells) != count:
        raise NbxError(f"X has {count:,} rows, but y has {len(cells):,} labels.")
    return cells


def _codes(cells: "pd.Series[Any]", classes: Sequence[Label]) -> Ints:
    known: dict[object, int] = {cell_text(label): code for code, label in enumerate(classes)}
    known |= {label: code for code, label in enumerate(classes)}
    codes = np.full(len(cells), UNLABELLED, dtype=np.intp)
    for row, label in enumerate(cells.tolist()):
        text = cell_text(label)
        code = known.get(label if pd.api.types.is_scalar(label) else text, known.get(text))
        if code is None and text:
            raise NbxError(
                f"y holds the label {label!r}, but the model's labels are "
                f"{', '.join(map(repr, classes[:20]))}. Pass y as it was given to fit."
            )
        codes[row] = UNLABELLED if code is None else code
    return codes


def _label_column(cells: "pd.Series[Any]", frame: pd.DataFrame, encoder: PipelineEncoder) -> str:
    """X may hold the labels too, in a column that the pipeline drops."""
    name = cells.name if isinstance(cells.name, str) else "label"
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
