"""A training row that is taken out of a table of counts, while the table stays as it is."""

from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.evidence import find


class LeftOut(NamedTuple):
    slots: Ints
    amounts: Floats
    label: int


def sizes_without(sizes: Ints, row: LeftOut | None) -> Ints:
    return sizes if row is None else sizes - (np.arange(len(sizes)) == row.label)


def counts_without(table: Any, slots: Ints, labels: Ints, row: LeftOut | None) -> Any:
    """The counts of slots. `labels` has one row, or one for each slot."""
    counts = table[slots[:, None], labels]
    if row is None:
        return counts
    is_own, where = find(row.slots, slots)
    taken = np.zeros(len(slots), dtype=table.dtype)
    taken[is_own] = row.amounts[where]
    return np.maximum(
        counts - taken[:, None] * (labels == row.label), 0
    )  # fractions can round below 0
