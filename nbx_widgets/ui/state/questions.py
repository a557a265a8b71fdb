"""Questions about one prediction: why not another label, and which rows are behind it."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Floats, Ints, Label
from nbx_widgets.models.naive_bayes.influence import influence_by_position, rarest_shared
from nbx_widgets.questions.duplicates import twins_of
from nbx_widgets.questions.flipping import Flip, find_flip
from nbx_widgets.questions.why_not.search import WhyNot

from . import what_if
from .focus import MAX_FOCUS, focus_names, refocused
from .memo import remembered
from .state import State
from .view import reveal

QUICK_SECONDS, PATIENT_SECONDS = 0.5, 20.0


class Pushers(NamedTuple):
    """The rows that push one way, the hardest first."""

    rows: Ints
    bits: Floats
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


def why_not(state: State) -> WhyNot:
    label, only, seconds = wanted_label(state), state.is_on("removals-only"), _seconds(state)
    return remembered(
        state.explanation,
        ("why not", label, only, seconds),
        lambda: state.model.why_not(
            state.explanation, label, removals_only=only, time_limit=4 * seconds
        ),
    )


def apply_why_not(state: State) -> State:
    answer, changes = why_not(state), what_if.changes_of(state)
    for name in (*answer.add, *answer.remove):
        changes = changes.toggled(name, originally_present=what_if.was_present(state, name))
    # The changes join the focus, or their whole effect would hide in the residual.
    names = list(dict.fromkeys([*focus_names(state), *answer.add, *answer.remove]))[:MAX_FOCUS]
    return state.viewing(wanted=wanted_label(state)).choosing(
        explanation=what_if.apply(state, changes).explanation,
        focus=refocused(state.choices.focus, names),
    )


def find_cause(state: State) -> State:
    """Open the rows that push a wrong prediction away from the row's own label."""
    pair = {"first": state.original.favourite, "second": missed_label(state)}
    return reveal(state.choosing(**pair), "influence")


def pushers(state: State, sign: int, count: int) -> Pushers:
    """Towards the first of the compared labels if `sign` is 1, towards the second if it is -1."""
    explanation = state.explanation
    a, b = map(explanation.code, state.pair)
    rows, bits = remembered(
        explanation,
        ("influence", a, b),
        lambda: influence_by_position(state.model, explanation, a, b),
    )
    pushing = np.flatnonzero(sign * bits > TIE)
    hardest = pushing[largest(sign * bits[pushing], count)]
    return Pushers(rows[hardest], sign * bits[hardest], len(pushing))


def shared_with_query(state: State, row: int) -> list[int]:
    return rarest_shared(state.explanation, row, 4)


def flip(state: State) -> Flip:
    explanation, seconds = state.explanation, _seconds(state)
    return remembered(
        explanation,
        ("flip", seconds),
        lambda: find_flip(state.model, explanation, time_limit=seconds),
    )


def twins(state: State, row: int) -> Ints:
    data = state.model.data
    return remembered(data, ("twins", row), lambda: twins_of(data, row))
