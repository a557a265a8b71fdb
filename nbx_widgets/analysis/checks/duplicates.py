"""Duplicates: rows that are the same in everything but their label."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.data.twins import first_twins
from nbx_widgets.errors import counted
from nbx_widgets.models.model import Model

_MANY_GROUPS, _MANY_ROWS = 5, 0.01  # either is enough
_APART = 0.1  # standard deviations, beyond which two numbers disagree


def check(model: Model) -> Iterator[Finding]:
    data = model.data
    if data.edit_obstacle:
        return
    rows = data.training_positions
    groups = first_twins(data)[rows]
    has_twin = np.bincount(groups)[groups] > 1
    if not has_twin.any():
        return
    slack = 0 if data.labels else _APART * data.truths[rows].std()
    rows, groups = rows[has_twin], groups[has_twin]
    truths = pd.Series(data.truths[rows]).groupby(groups)
    disagrees = (truths.transform("max") - truths.transform("min")).to_numpy() > slack
    rows, groups = rows[disagrees], groups[disagrees]
    count = len(np.unique(groups))
    if count >= _MANY_GROUPS or len(rows) >= _MANY_ROWS * len(data):
        summary = (
            f"{len(rows):,} rows repeat one another with different "
            f"{'labels' if data.labels else 'numbers'}, in {counted(count, 'group')}."
        )
        yield Finding("duplicates", None, summary, rows[np.argsort(groups, kind="stable")])
