"""The training rows behind one prediction."""

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Influence
from nbx_widgets.questions.explanations.base import AnyExplanation

from .nearest import distances


def influence(explanation: AnyExplanation, a: Label | None, b: Label | None) -> "pd.Series[float]":
    model = explanation.model
    if not model.labels and (a is not None or b is not None):
        raise NbxError(
            "This model predicts a number, so it has no labels to compare. Leave them out."
        )
    first = second = 0
    if model.labels:
        first = int(explanation.ranking[0]) if a is None else explanation.code(a)
        others = explanation.ranking[explanation.ranking != first]
        second = int(others[0]) if b is None else explanation.code(b)
        if first == second:
            raise NbxError(
                f"Influence compares two labels, but both are {a!r}. Choose another one."
            )
    found = influence_by_position(explanation, first, second)
    name = "similarity" if found.method == "nearest rows" else "influence"
    series = pd.Series(found.sizes, index=model.data.ids_of(found.rows), name=name)
    series.attrs = {"method": found.method, "is_exact": found.is_exact}
    return series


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
