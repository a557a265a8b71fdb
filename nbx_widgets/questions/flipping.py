"""A small set of training rows without which a prediction would be another."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nbx_widgets.data.edits.batch import edit
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Label, RowId
from nbx_widgets.models.naive_bayes.counting import editable_model
from nbx_widgets.models.naive_bayes.influence import influence_by_position
from nbx_widgets.questions.explanations.base import restate
from nbx_widgets.questions.explanations.labels import Explanation

from .time_limit import deadline_after

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer

# Rows go one at a time at first. Each time this many have gone, a step takes one more.
_ROWS_PER_SPEED_UP = 50


@dataclass(frozen=True)
class Flip:
    """A set that was tried and works, though a smaller one may exist; or no rows at all."""

    rows: list[RowId]
    favourite: Label | None  # without those rows
    timed_out: bool = False


def rows_that_flip(
    explainer: "Explainer", query: object, *, time_limit: float = 5.0
) -> list[RowId]:
    """The ids of rows whose removal changes the favourite; empty if none were found."""
    return find_flip(explainer, query, time_limit=time_limit).rows


def find_flip(explainer: "Explainer", query: object, *, time_limit: float = 5.0) -> Flip:
    """Remove the row that most favours the favourite over the contender, recompute, repeat."""
    editable_model(explainer)
    deadline = deadline_after(time_limit)
    original = restate(explainer, query)
    edited, explanation = explainer, original
    removed: list[RowId] = []
    while explanation.favourite == original.favourite:
        if time.monotonic() >= deadline:
            return Flip([], None, timed_out=True)
        step = _most_influential(edited, explanation, 1 + len(removed) // _ROWS_PER_SPEED_UP)
        if not step:
            return _without_favourite(explainer, original)
        removed += step
        edited = edit(edited, remove=step)
        explanation = restate(edited, original)
    return Flip(removed, explanation.favourite)


def _most_influential(explainer: "Explainer", explanation: Explanation, count: int) -> list[RowId]:
    data, tally = explainer.data, (explanation.evidence.source or explanation.evidence).tally
    assert tally is not None
    rows, bits = influence_by_position(explainer, explanation, *explanation.ranking[:2].tolist())
    spare = tally.sizes - 1  # every label keeps a row
    useful = (bits > TIE) & (spare[data.codes[rows]] > 0)
    chosen = []
    for row in rows[useful][largest(bits[useful], count)].tolist():
        if spare[data.codes[row]]:
            spare[data.codes[row]] -= 1
            chosen.append(data.id_of(row))
    return chosen


def _without_favourite(explainer: "Explainer", explanation: Explanation) -> Flip:
    """The last resort, when no single row helps any more: a label without rows cannot win."""
    if len(explainer.labels) == 2:
        return Flip([], None)
    data, row = explainer.data, explanation.row
    if row and row.held_out and row.label == explanation.favourite:
        return Flip([], None)
    ids = data.frame.index[np.flatnonzero(data.codes == explanation.ranking[0])].tolist()
    return Flip(ids, restate(edit(explainer, remove=ids), explanation).favourite)
