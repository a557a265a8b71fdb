"""Training rows that the model cannot tell apart. A twin defeats holding out."""

from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer


class Twins(NamedTuple):
    rows: Ints  # positions
    disagree: bool  # their labels differ


def twin_groups(data: Dataset) -> list[Twins]:
    """Groups of rows with the same features: first those whose labels differ, then by size."""
    if data.edit_obstacle:
        raise NbxError(data.edit_obstacle)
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


def duplicates(explainer: "Explainer") -> pd.DataFrame:
    """By row id, the training rows that have a twin: `group`, `label`, and if labels `disagree`."""
    data = explainer.data
    if not data.has_rows:
        raise NbxError(data.why_no_rows)
    records = [
        (row, number, data.label_of(row), group.disagree)
        for number, group in enumerate(twin_groups(data), 1)
        for row in group.rows.tolist()
    ]
    table = pd.DataFrame(records, columns=["row", "group", "label", "disagree"])
    return table.set_index(data.ids_of(table.pop("row").to_numpy(dtype=int)))


def twins_of(data: Dataset, row: int) -> Ints:
    """The positions of the other training rows that have the features of the row at `row`."""
    data = data.as_read
    slots, amounts = data.slots_of(row), data.amounts_of(row)
    starts, weights = data.matrix.indptr, data.weights
    rows = np.flatnonzero(data.checksums == data.checksums[row])
    is_as_long = starts[rows + 1] - starts[rows] == len(slots)
    rows = rows[is_as_long & (data.codes[rows] >= 0) & (rows != row)]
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
