"""Questions about one prediction: why not another label, and which rows are behind it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.encoder import holds_tokens
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Floats, Ints, Label
from nbx_widgets.models.model import Influence
from nbx_widgets.questions.duplicates import twins_of
from nbx_widgets.questions.flipping import Flip, find_flip
from nbx_widgets.questions.influence import influence_by_position, rarest_shared
from nbx_widgets.questions.why_not import search
from nbx_widgets.questions.why_not.search import WhyNot

from . import what_if
from .focus import MAX_FOCUS, focus_names, refocused
from .memo import remembered
from .state import State
from .view import reveal

QUICK_SECONDS, PATIENT_SECONDS = 0.5, 20.0


class InfluentialRows(NamedTuple):
    """The rows that push one way, the hardest first."""

    rows: Ints
    sizes: Floats
    total: int  # listed or not


def _seconds(state: State) -> float:
    return PATIENT_SECONDS if state.view.patient_with is state.explanation else QUICK_SECONDS


def is_patient(state: State) -> bool:
    return _seconds(state) == PATIENT_SECONDS


def search_longer(state: State) -> State:
    return state.viewing(patient_with=state.explanation)


def missed_label(state: State) -> Label | None:
    """The query's own label, if the model says otherwise."""
    row = state.original.row
    return row.label if row and row.label != state.original.favourite else None


def wanted_label(state: State) -> Label:
    candidates = state.view.wanted, missed_label(state), state.original.contender
    return next(label for label in candidates if label in state.model.labels)


def locked_columns(state: State) -> frozenset[str]:
    """By default, the texts of a table that is mostly values: they are names or remarks."""
    columns = state.model.data.encoder.columns
    if state.view.locked is not None:
        return state.view.locked.intersection(columns)
    texts = frozenset(name for name, column in columns.items() if holds_tokens(column.kind))
    return texts if len(columns) > 2 * len(texts) else frozenset()


def toggle_lock(state: State, column: str) -> State:
    return state.viewing(locked=locked_columns(state) ^ {column})


def why_not(state: State) -> WhyNot:
    label, only, seconds = wanted_label(state), state.is_on("removals-only"), _seconds(state)
    locked = locked_columns(state)
    return remembered(
        state.explanation,
        ("why not", label, only, seconds, locked),
        lambda: search.why_not(
            state.explanation, label, locked=locked, removals_only=only, time_limit=4 * seconds
        ),
    )


def apply_why_not(state: State) -> State:
    answer, changes = why_not(state), what_if.changes_of(state)
    for name in (*answer.add, *answer.remove):
        changes = changes.toggled(name, originally_present=what_if.was_present(state, name))
    changes = replace(changes, cells={**changes.cells, **answer.changes})
    # The changes join the focus, or their whole effect would hide in the residual.
    names = list(
        dict.fromkeys([*focus_names(state), *answer.changes, *answer.add, *answer.remove])
    )[:MAX_FOCUS]
    return state.viewing(wanted=wanted_label(state)).choosing(
        explanation=what_if.apply(state, changes).explanation,
        focus=refocused(state.choices.focus, names),
    )


def find_cause(state: State) -> State:
    """Open the rows that push a wrong prediction away from the row's own label."""
    pair = {"first": state.original.favourite, "second": missed_label(state)}
    return reveal(state.choosing(**pair), "influence")


def influence(state: State) -> Influence:
    explanation = state.explanation
    a, b = map(explanation.code, state.pair)
    return remembered(
        explanation, ("influence", a, b), lambda: influence_by_position(explanation, a, b)
    )


def influential_rows(state: State, sign: int, count: int) -> InfluentialRows:
    """Towards the first of the compared labels if `sign` is 1, towards the second if it is -1."""
    rows, sizes, *_ = influence(state)
    pushing = np.flatnonzero(sign * sizes > TIE)
    hardest = pushing[largest(sign * sizes[pushing], count)]
    return InfluentialRows(rows[hardest], sign * sizes[hardest], len(pushing))


def shared_with_query(state: State, row: int) -> list[int]:
    return rarest_shared(state.explanation, row, 4)


def flip(state: State) -> Flip:
    explanation, seconds = state.explanation, _seconds(state)
    return remembered(
        explanation,
        ("flip", seconds),
        lambda: find_flip(explanation, seconds),
    )


def twins(state: State, row: int) -> Ints:
    data = state.model.data
    return remembered(data, ("twins", row), lambda: twins_of(data, row))
