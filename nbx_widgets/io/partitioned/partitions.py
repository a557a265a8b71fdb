"""Questions about all rows, asked of each partition. Positions count through the whole table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.io.partitioned.cluster import Persisted, Task, compute, merged, shared, task
from nbx_widgets.io.partitioned.tasks import (
    EncodedPartition,
    add_tables,
    row_lengths,
    search_partition,
    take_rows,
)


@dataclass(frozen=True, eq=False)
class Partitions:
    """Questions about all rows, asked of each partition. Positions count through the table."""

    frames: Sequence[Task]
    encoded: Persisted
    starts: Ints  # each partition's first position, and then the number of rows
    is_numbered: bool  # a row's id is its position plus 1

    def count(self) -> Ints:
        return self._sum([task(EncodedPartition.count, part) for part in self.encoded.tasks()])

    def count_in(self, rows: Ints) -> Ints:
        parts = self._holding(rows, self.encoded.tasks())
        return self._sum([task(EncodedPartition.count_in, part, local) for part, local in parts])

    def lengths(self) -> Ints:
        return np.concatenate(compute([task(row_lengths, p) for p in self.encoded.tasks()]))

    def rows_holding(self, slot: int) -> Ints:
        parts = self.encoded.tasks()
        return self._positions(
            compute([task(EncodedPartition.rows_holding, p, slot) for p in parts])
        )

    def totals_of(self, rows: Ints, by_slot: Floats) -> Floats:
        parts, values = self._holding(rows, self.encoded.tasks()), shared(by_slot)
        totals = compute(
            [task(EncodedPartition.totals_of, part, local, values) for part, local in parts]
        )
        return np.concatenate(totals)

    def by_part(self, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        parts = zip(self.encoded.tasks(), self.starts.tolist(), strict=False)
        sent = list(map(shared, arguments))
        return compute([task(work, part, start, *sent) for part, start in parts])

    def by_cells(self, rows: Ints, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        parts, sent = self._holding(rows, self.frames), list(map(shared, arguments))
        return compute([task(work, task(take_rows, part, local), *sent) for part, local in parts])

    def matches(self, text: str, skipped: str | None) -> tuple[Ints, Ints]:
        asked = [
            task(search_partition, frame, text, skipped, start + 1 if self.is_numbered else None)
            for frame, start in zip(self.frames, self.starts.tolist(), strict=False)
        ]
        rows, ranks = zip(*compute(asked), strict=True)
        return self._positions(rows), np.concatenate(ranks)

    def fetch(self, rows: Ints) -> pd.DataFrame:
        """Fetch some rows. This is the only way by which cells reach the client."""
        parts = self._holding(rows, self.frames)
        table: pd.DataFrame = pd.concat(compute([task(take_rows, p, local) for p, local in parts]))
        return table

    def _holding(self, rows: Ints, parts: Sequence[Task]) -> Iterator[tuple[Task, Ints]]:
        """Yield the partitions that hold some of the rising `rows`, each with its local positions.

        For no rows, the first partition, which gives an empty answer of the right type.
        """
        cuts = pairwise(np.searchsorted(rows, self.starts))
        for part, start, (low, high) in zip(parts, self.starts[:-1], cuts, strict=True):
            if low < high:
                yield part, rows[low:high] - start
        if not len(rows):
            yield parts[0], rows

    def _positions(self, found: Sequence[Ints]) -> Ints:
        return np.concatenate(
            [local + at for local, at in zip(found, self.starts[:-1], strict=True)]
        )

    def _sum(self, tables: Sequence[Task]) -> Ints:
        total: Ints = compute([merged(add_tables, tables)])[0]
        return total
