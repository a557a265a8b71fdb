"""Training rows that the model cannot tell apart."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.twins import feature_groups
from nbx_widgets.data.types import Ints


class Twins(NamedTuple):
    rows: Ints  # positions
    disagree: bool  # their labels differ


def twin_groups(data: Dataset) -> list[Twins]:
    """Groups of rows with the same features: first those whose labels differ, then by size."""
    data.need_rows_in_memory()
    rows = data.training_positions
    numbers = pd.factorize(feature_groups(data)[rows])[0]
    has_twin = np.bincount(numbers)[numbers] > 1
    rows, numbers = rows[has_twin], numbers[has_twin]
    order = np.argsort(numbers, kind="stable")
    alike = np.split(rows[order], np.flatnonzero(np.diff(numbers[order])) + 1) if len(rows) else []
    groups = [Twins(own, bool(np.ptp(data.truths[own]))) for own in alike]
    return sorted(groups, key=lambda group: (not group.disagree, -len(group.rows)))


def duplicates(data: Dataset) -> pd.DataFrame:
    records = [
        (row, number, data.label_of(row), group.disagree)
        for number, group in enumerate(twin_groups(data), 1)
        for row in group.rows.tolist()
    ]
    table = pd.DataFrame(records, columns=["row", "group", "label", "disagree"])
    return table.set_index(data.ids_of(table.pop("row").to_numpy(dtype=int)))
