"""The training rows behind one prediction."""

import numpy as np
import pandas as pd

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.nearest import distances
from nbx_widgets.data.edits.batch import Batch
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.models.model import Influence


def influence(explanation: AnyExplanation, a: Label | None, b: Label | None) -> "pd.Series[float]":
    found = influence_by_position(explanation, *explanation.codes_of(a, b))
    name = "similarity" if found.method == "nearest rows" else "influence"
    series = pd.Series(found.sizes, index=explanation.model.data.ids_of(found.rows), name=name)
    series.attrs = {"method": found.method, "is_exact": found.is_exact}
    if found.remainder is not None:
        series.attrs |= {"start": found.start, "remainder": found.remainder}
    return series


def retrained_without(
    explanation: AnyExplanation, rows: list[RowId]
) -> tuple[AnyExplanation, AnyExplanation]:
    """The query under a fresh fit with all rows, and under one without these."""
    model, kind = explanation.model.whole, type(explanation)
    is_fresh = explanation.model is not model  # a fold's model is a clone already
    before = explanation if is_fresh else kind.of(model.refitted, explanation)
    return before, kind.of(model.edited(Batch(remove=rows)), explanation)


def influence_by_position(explanation: AnyExplanation, a: int, b: int) -> Influence:
    model, data = explanation.model, explanation.model.data
    data.need_rows()
    found: Influence | None = model.influence(explanation.query, a, b)
    if found is not None:
        return found
    rows, gaps = distances(data, explanation.query, None)
    truths = data.truths[rows]
    sides = 1.0 * (truths == a) - (truths == b) if model.labels else np.sign(truths - truths.mean())
    return Influence(rows, sides / (1 + gaps), "nearest rows", is_exact=False)


def rarest_shared(explanation: AnyExplanation, row: int, count: int) -> list[int]:
    """The slots that a row shares with the query and few of its label do, which give it weight."""
    model = explanation.model
    shared = np.intersect1d(model.data.slots_of(row), explanation.query.slots)
    holders = model.holders[shared, model.data.codes[row]]
    rarest: list[int] = shared[np.argsort(holders, kind="stable")][:count].tolist()
    return rarest
