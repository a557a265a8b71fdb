"""A small set of training rows without which a prediction would be another."""

import time
from dataclasses import dataclass

import numpy as np

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.influence import influence_by_position
from nbx_widgets.analysis.time_limit import deadline_after
from nbx_widgets.data.edits.batch import Batch
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Label, RowId
from nbx_widgets.errors import NbxError

# Rows go one at a time at first. Each time this many have gone, a step takes one more.
_ROWS_PER_SPEED_UP = 50


@dataclass(frozen=True)
class Flip:
    """A set that was tried and works, though a smaller one may exist; or no rows at all."""

    rows: list[RowId]
    favourite: Label | None  # without those rows
    timed_out: bool = False


def find_flip(
    original: AnyExplanation, time_limit: float = 5.0, wanted: Label | None = None
) -> Flip:
    """Remove the rows that most favour the favourite, retrain, and repeat until `wanted` wins.

    Without that, any other label will do.
    """
    model = original.model.whole
    model.data.need_rows_in_memory()
    model.need_held_out()
    if not model.labels:
        raise NbxError(
            "This model predicts a number, which has no favourite to flip. Try influence."
        )
    deadline = deadline_after(time_limit)
    # Where each step takes a new fit, it removes as many rows again as have gone.
    rows_per_speed_up = 1 if model.trainer else _ROWS_PER_SPEED_UP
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
        model = model.edited(Batch(remove=step))
        explanation = type(original).of(model, original)
    return Flip(removed, explanation.favourite)


def _is_flipped(original: AnyExplanation, now: AnyExplanation, wanted: Label | None) -> bool:
    return now.favourite != original.favourite if wanted is None else now.favourite == wanted


def _most_influential(explanation: AnyExplanation, rival: int, count: int) -> list[RowId]:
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


def _without_favourite(explanation: AnyExplanation) -> Flip:
    """The last resort, when no single row helps any more: a label without rows cannot win."""
    model, row = explanation.model.whole, explanation.row
    if len(model.labels) == 2 or (row and row.held_out and row.label == explanation.favourite):
        return Flip([], None)
    ids = model.data.frame.index[model.data.codes == explanation.ranking[0]].tolist()
    return Flip(ids, type(explanation).of(model.edited(Batch(remove=ids)), explanation).favourite)
