"""A fitted model's transformers: cells in, its inputs out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.matrices import entry_rows
from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.pipelines.input_format import InputFormat, tidied
from nbx_widgets.models.pipelines.matrix_column import BagColumn
from nbx_widgets.models.pipelines.text_column import VectorisedColumn
from nbx_widgets.models.pipelines.value_columns import Category, Measurement

TokenColumn: TypeAlias = VectorisedColumn | BagColumn
RawColumn: TypeAlias = TokenColumn | Category | Measurement
Cells: TypeAlias = Mapping[str, object]


class NotFiniteError(ValueError):
    """At a row and an output of the transformers."""

    def __init__(self, row: int, output: int) -> None:
        super().__init__("a value is missing or infinite. Fill it in.")
        self.row, self.output = row, output


@contextmanager
def reading(subject: str) -> Iterator[None]:
    """Turn scikit-learn's objections to the input into one line."""
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise NbxError(f"The model cannot read {subject}: {reason}") from error


@dataclass(frozen=True, eq=False)
class Transformers:
    input_format: InputFormat
    columns: Sequence[RawColumn]  # every one, though some may not reach the model
    steps: Sequence[Any]
    threshold: float | None  # a BernoulliNB's binarize
    moves_zero: bool
    passes_gaps: bool  # the estimator takes NaN, and says itself if it takes no infinity

    def raw(self, typed: Mapping[str, Sequence[object]], count: int) -> Any:
        """Typed cells by column, as the model takes them. A column not given gets a filler."""
        columns = [own.array(typed.get(own.name, [own.fill] * count)) for own in self.columns]
        if isinstance(first := self.columns[0], BagColumn):
            return self.input_format.of_matrix(first.matrix(columns[0]))
        return self.input_format.of_columns(columns)

    def raw_rows(self, rows: Sequence[Cells]) -> Any:
        return self.raw({name: [cells[name] for cells in rows] for name in rows[0]}, len(rows))

    def raw_table(self, frame: pd.DataFrame, read: Collection[str]) -> Any:
        """Rows of X in their own types. Added rows may lack the columns that are not `read`."""
        if isinstance(first := self.columns[0], BagColumn):
            return self.input_format.of_matrix(first.matrix(frame[first.name].tolist()))
        for column in self.columns:
            cells = frame[column.name]
            if column.name not in read and cells.dtype != "category" and cells.hasnans:
                filled = cells.astype(object).where(cells.notna(), column.fill)
                frame = frame.assign(**{column.name: filled.infer_objects()})
            elif isinstance(column, Measurement) and cells.dtype == "Int64" and cells.hasnans:
                frame = frame.assign(**{column.name: cells.astype(float)})  # few steps take pd.NA
        return self.input_format.of_table(frame)

    def transform(self, raw: Any) -> Sparse:
        for step in self.steps:
            raw = step.transform(raw)
        inputs = tidied(raw)
        if not self.passes_gaps and not (is_finite := np.isfinite(inputs.data)).all():
            first = is_finite.argmin()
            raise NotFiniteError(entry_rows(inputs)[first], inputs.indices[first])
        return inputs if self.threshold is None else tidied(inputs > self.threshold)

    def moved(self, inputs: Sparse) -> Sparse:
        """Where the inputs differ from those of a row without tokens."""
        if not self.moves_zero:
            return inputs
        return sparse.csr_array(~np.isclose(inputs.toarray(), self._without_tokens, 1e-6, 1e-12))

    @cached_property
    def _without_tokens(self) -> Floats:
        inputs: Floats = self.transform(self.raw({}, 1)).toarray()
        return inputs
