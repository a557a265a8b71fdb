"""The training rows behind one prediction, and those without which it would be another."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.rows import distances
from nbx_widgets.analysis.why_not.solver import deadline_after
from nbx_widgets.data.arrays import largest
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import TIE, Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Influence
from nbx_widgets.models.validation import edited, refitted, validation_of


def influence(explanation: Explanation, a: Label | None, b: Label | None) -> "pd.Series[float]":
    found = influence_by_position(explanation, *explanation.codes_of(a, b))
    name = "similarity" if found.method == "nearest rows" else "influence"
    series = pd.Series(found.sizes, index=explanation.model.data.ids_of(found.rows), name=name)
    series.attrs = {"method": found.method, "is_exact": found.is_exact}
    if found.remainder is not None:
        series.attrs |= {"start": found.start, "remainder": found.remainder}
    return series


def retrained_without(
    explanation: Explanation, rows: list[RowId]
) -> tuple[Explanation, Explanation]:
    """Explain the query under a fresh fit with all rows, and under one without these."""
    model, kind = explanation.model.whole, type(explanation)
    is_fresh = explanation.model is not model  # a fold's model is a clone already
    before = explanation if is_fresh else kind.of(refitted(model), explanation)
    return before, kind.of(edited(model, [Edit("remove", tuple(rows))]), explanation)


def influence_by_position(explanation: Explanation, a: int, b: int) -> Influence:
    model, data = explanation.model, explanation.model.data
    data.need_rows()
    found: Influence | None = model.influence(explanation.query, a, b)
    if found is not None:
        return found
    rows, gaps = distances(data, explanation.query, None)
    truths = data.truths[rows]
    sides = 1.0 * (truths == a) - (truths == b) if model.labels else np.sign(truths - truths.mean())
    return Influence(rows, sides / (1 + gaps), "nearest rows", is_exact=False)


def rarest_shared(explanation: Explanation, row: int, count: int) -> list[int]:
    """List the slots that a row shares with the query and few others of its label do."""
    model = explanation.model
    shared = np.intersect1d(model.data.slots_of(row), explanation.query.slots)
    holders = model.data.holders[shared, model.data.codes[row]]
    rarest: list[int] = shared[np.argsort(holders, kind="stable")][:count].tolist()
    return rarest


# Rows go one at a time at first. Each time this many have gone, a step takes one more.
_ROWS_PER_SPEED_UP = 50


@dataclass(frozen=True)
class Flip:
    """A set that was tried and works, though a smaller one may exist; or no rows at all."""

    rows: list[RowId]
    favourite: Label | None  # without those rows
    timed_out: bool = False


def find_flip(original: Explanation, time_limit: float = 5.0, wanted: Label | None = None) -> Flip:
    """Remove the rows that most favour the favourite, retrain, and repeat until `wanted` wins.

    Without that, any other label will do.
    """
    model = original.model.whole
    model.data.need_rows_in_memory()
    validation_of(model).require()
    if not model.labels:
        raise NbxError(
            "This model predicts a number, which has no favourite to flip. Try influence."
        )
    deadline = deadline_after(time_limit)
    # Where each step takes a new fit, it removes as many rows again as have gone.
    rows_per_speed_up = _ROWS_PER_SPEED_UP if model.capabilities.has_counts else 1
    explanation, removed = original, list[RowId]()
    while not _is_flipped(original, explanation, wanted):
        if time.monotonic() >= deadline:
            return Flip([], None, timed_out=True)
        rival = explanation.code(explanation.contender if wanted is None else wanted)
        step = _most_influential(explanation, rival, 1 + len(removed) // rows_per_speed_up)
        if not step:
            flip = _without_favourite(original)
            return flip if wanted in (None, flip.favourite) else Flip([], None)
        removed += step
        model = edited(model, [Edit("remove", tuple(step))])
        explanation = type(original).of(model, original)
    return Flip(removed, explanation.favourite)


def _is_flipped(original: Explanation, now: Explanation, wanted: Label | None) -> bool:
    return now.favourite != original.favourite if wanted is None else now.favourite == wanted


def _most_influential(explanation: Explanation, rival: int, count: int) -> list[RowId]:
    data, left_out = explanation.model.data, explanation.model.left_out
    rows, sizes, *_ = influence_by_position(explanation, int(explanation.ranking[0]), rival)
    # Every label keeps a row.
    spare = data.sizes - 1 - np.bincount(data.codes[left_out], minlength=len(data.sizes))
    useful = (sizes > TIE) & (spare[data.codes[rows]] > 0)
    chosen = []
    for row in rows[useful][largest(sizes[useful], count)].tolist():
        if spare[data.codes[row]]:
            spare[data.codes[row]] -= 1
            chosen.append(data.id_of(row))
    return chosen


def _without_favourite(explanation: Explanation) -> Flip:
    """The last resort, when no single row helps any more: a label without rows cannot win."""
    model, row = explanation.model.whole, explanation.row
    if len(model.labels) == 2 or (row and row.held_out and row.label == explanation.favourite):
        return Flip([], None)
    ids = model.data.frame.index[model.data.codes == explanation.ranking[0]].tolist()
    return Flip(
        ids,
        type(explanation).of(edited(model, [Edit("remove", tuple(ids))]), explanation).favourite,
    )
