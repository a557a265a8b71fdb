"""Training rows that the model cannot tell apart. A twin defeats holding out."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .dataset import Dataset
from .types import Ints


class Twins(NamedTuple):
    rows: Ints  # positions
    disagree: bool  # their labels differ


def twin_groups(data: Dataset) -> list[Twins]:
    """Groups of rows with the same features: first those whose labels differ, then by size."""
    data = data.as_read
    alike: defaultdict[bytes, list[int]] = defaultdict(list)
    for row in np.flatnonzero(data.codes >= 0).tolist():
        alike[_fingerprint(data, row)].append(row)
    groups = [
        Twins(np.array(rows), len(set(data.codes[rows].tolist())) > 1)
        for rows in alike.values()
        if len(rows) > 1
    ]
    return sorted(groups, key=lambda group: (not group.disagree, -len(group.rows)))


def twins_of(data: Dataset, row: int) -> Ints:
    """The positions of the other training rows that have the features of the row at `row`."""
    data = data.as_read
    slots, amounts = data.slots_of(row), data.amounts_of(row)
    starts, weights = data.matrix.indptr, data.weights
    rows = np.flatnonzero((np.diff(starts) == len(slots)) & (data.codes >= 0))
    rows = rows[rows != row]
    for place, slot in enumerate(slots):
        if not len(rows):
            break
        rows = rows[weights.indices[starts[rows] + place] == slot]
        if amounts is not None:
            rows = rows[weights.data[starts[rows] + place] == amounts[place]]
    return np.asarray(rows, dtype=np.intp)


def _fingerprint(data: Dataset, row: int) -> bytes:
    amounts = data.amounts_of(row)
    return data.slots_of(row).tobytes() + (b"" if amounts is None else amounts.tobytes())
