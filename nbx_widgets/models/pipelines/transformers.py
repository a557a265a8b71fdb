"""A fitted model's transformers: cells in, the classifier's inputs out."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError

from .intake import Intake, tidied
from .matrix_column import BagColumn
from .text_column import VectorisedColumn
from .value_columns import Category, Measurement

TokenColumn: TypeAlias = VectorisedColumn | BagColumn
RawColumn: TypeAlias = TokenColumn | Category | Measurement
Cells: TypeAlias = Mapping[str, object]


@contextmanager
def reading(subject: str) -> Iterator[None]:
    """Turn scikit-learn's objections to the input into one line."""
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise NbxError(f"The model cannot read {subject}: {reason}") from error


@dataclass(frozen=True, eq=False)
class Transformers:
    intake: Intake
    columns: Sequence[RawColumn]  # every one, though some may not reach the classifier
    steps: Sequence[Any]
    threshold: float | None  # a BernoulliNB's binarize
    moves_zero: bool

    def raw(self, rows: Sequence[Cells]) -> Any:
        """Typed cells as the model takes them. A column that is not given gets a filler."""
        first = self.columns[0]
        if isinstance(first, BagColumn):
            return self.intake.of_matrix(first.matrix([first.typed(r[first.name]) for r in rows]))
        grid = np.empty((len(rows), len(self.columns)), dtype=object)
        for row, cells in enumerate(rows):
            for place, column in enumerate(self.columns):
                grid[row, place] = cells.get(column.name, column.fill)
        return self.intake.of_cells(grid, [column.kind == "number" for column in self.columns])

    def transform(self, raw: Any) -> Sparse:
        for step in self.steps:
            raw = step.transform(raw)
        inputs = tidied(raw)
        if not np.isfinite(inputs.data).all():
            raise ValueError("a value is missing or infinite. Fill it in.")
        return inputs if self.threshold is None else tidied(inputs > self.threshold)

    def moved(self, inputs: Sparse) -> Sparse:
        """Where the inputs differ from those of a row without tokens."""
        if not self.moves_zero:
            return inputs
        return sparse.csr_array(~np.isclose(inputs.toarray(), self._without_tokens, 1e-6, 1e-12))

    @cached_property
    def _without_tokens(self) -> Floats:
        inputs: Floats = self.transform(self.raw([{}])).toarray()
        return inputs
