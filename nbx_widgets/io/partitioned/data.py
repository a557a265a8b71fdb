"""A Dataset whose cells and matrix stay in their partitions."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, ClassVar, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Answer, Dataset
from nbx_widgets.data.search import RowSearch
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io.partitioned.partitions import Partitions

NEEDS_MEMORY = (
    "Edits, duplicates, the nearest rows and rows that flip a prediction need the whole table in "
    "memory, but this one is in Dask partitions. Change it in Dask and load it again, or load a "
    "sample that fits."
)
# Each click draws the open panels anew, and that should not go to the workers again.
_ROWS_KEPT = 500


@dataclass(frozen=True)
class RemoteMatrix:
    """A stand-in for the matrix, so that whatever would read all of it says why it cannot."""

    width: int

    def __getitem__(self, rows: object) -> Sparse:
        """Allow only `[:0]`, the pattern for a matrix of other rows."""
        if not (isinstance(rows, slice) and rows.stop == 0):
            raise NbxError(NEEDS_MEMORY)
        return sparse.csr_array((0, self.width), dtype=bool)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else NbxError(NEEDS_MEMORY)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartitionedData(Dataset):
    """The data set of a Dask DataFrame. Its `frame` has the ids, and no columns."""

    names: Sequence[str]
    parts: Partitions
    table: Ints  # slots x labels
    _cells: dict[int, dict[str, object]] = field(default_factory=dict, init=False)

    _answers_kept: ClassVar[int] = 8

    @property
    def edit_obstacle(self) -> str:
        return NEEDS_MEMORY

    @property
    def column_names(self) -> Sequence[str]:
        return self.names

    @cached_property
    def lengths(self) -> Ints:
        return self.parts.lengths()

    def prefetch(self, rows: Ints) -> None:
        if len(self._cells) > _ROWS_KEPT:
            self._cells.clear()
        if lacking := sorted(set(rows.tolist()) - self._cells.keys()):
            table = self.parts.fetch(np.array(lacking))
            for place, row in enumerate(lacking):
                self._cells[row] = {str(n): cell for n, cell in table.iloc[place].to_dict().items()}

    def table_of(self, rows: Ints) -> pd.DataFrame:
        return self.parts.fetch(rows).set_axis(self.frame.index[rows])

    def cells_of(self, row: int, names: Collection[str] = ()) -> dict[str, object]:
        self.prefetch(np.array([row]))
        return dict(self._cells[row])

    def slots_of(self, row: int) -> Ints:
        return self.encoder.encode(self.cells_of(row)).slots

    def rows_holding(self, slot: int) -> Ints:
        return self._remembered(slot, lambda: self.parts.rows_holding(slot))

    def count_in(self, rows: Ints) -> Ints:
        return self._remembered(sha256(rows.tobytes()).digest(), lambda: self.parts.count_in(rows))

    def totals_of(self, rows: Ints, by_slot: Floats) -> Floats:
        return self.parts.totals_of(rows, by_slot)

    def by_part(self, work: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        return self.parts.by_part(work, *arguments)

    def by_cells(self, rows: Ints, work: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        return self.parts.by_cells(rows, work, *arguments)

    def portable(self) -> Dataset:
        frame, no_rows = self.frame[:0], self.matrix[:0]
        return Dataset(frame, self.label_column, self.labels, self.codes[:0], no_rows, self.encoder)

    @cached_property
    def search(self) -> RowSearch:
        return _SearchOfParts(self.frame, self.parts, self.label_column)

    def count(self) -> Ints:
        return self.table


class _SearchOfParts(RowSearch):
    def __init__(
        self,
        frame: pd.DataFrame,
        parts: Partitions,
        label_column: str | None,
        skipped: str | None = None,
    ) -> None:
        super().__init__(frame, label_column)
        self._parts, self._skipped = parts, skipped

    @cached_property
    def _unlabelled(self) -> RowSearch:
        return _SearchOfParts(
            self._frame, self._parts, self._label_column, skipped=self._label_column
        )

    def matches(self, text: str) -> tuple[Ints, Ints]:
        return self._parts.matches(text, self._skipped)
