"""A training row and its twins, taken out of a table of counts while the table stays as it is."""

from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.evidence import find


class LeftOut(NamedTuple):
    slots: Ints
    amounts: Floats
    sizes: Ints  # by label: how many such rows


def sizes_without(sizes: Ints, rows: LeftOut | None) -> Ints:
    return sizes if rows is None else sizes - rows.sizes


def counts_without(table: Any, slots: Ints, labels: Ints, rows: LeftOut | None) -> Any:
    """The counts of slots. `labels` has one row, or one for each slot."""
    counts = table[slots[:, None], labels]
    if rows is None:
        return counts
    is_own, where = find(rows.slots, slots)
    taken = np.zeros(len(slots), dtype=table.dtype)
    taken[is_own] = rows.amounts[where]
    return np.maximum(counts - taken[:, None] * rows.sizes[labels], 0)  # fractions can round below
