"""Questions about one prediction: what would change it, and which rows are behind it."""

from dataclasses import replace
from typing import NamedTuple
from weakref import ref

import numpy as np

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.flipping import Flip, find_flip
from nbx_widgets.analysis.influence import influence_by_position, retrained_without
from nbx_widgets.analysis.nearest import nearest
from nbx_widgets.analysis.why_not import search
from nbx_widgets.analysis.why_not.search import WhyNot
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints, Label, RowId
from nbx_widgets.models.model import Influence
from nbx_widgets.ui.state import view, what_if
from nbx_widgets.ui.state.focus import compare_with
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.state import State

QUICK_SECONDS, PATIENT_SECONDS = 0.5, 20.0
_MOST_ROWS = 200
TOP_ROWS = 10


class Trial(NamedTuple):
    subject: "ref[AnyExplanation]"
    rows: tuple[RowId, ...]
    before: AnyExplanation
    after: AnyExplanation


def is_patient(state: State) -> bool:
    return bool(state.pick("patient with") == ref(state.explanation))


def _seconds(state: State) -> float:
    return PATIENT_SECONDS if is_patient(state) else QUICK_SECONDS


def search_longer(state: State) -> State:
    return view.pick(state, "patient with", ref(state.explanation))


def missed_label(state: State) -> Label | None:
    """The row's own label, if the model says otherwise."""
    truth = state.truth
    return truth if truth in state.model.labels and truth != state.original.favourite else None


def wanted_label(state: State) -> Label:
    compared = None if state.choices.second == state.original.favourite else state.choices.second
    candidates = state.pick("wanted"), compared, missed_label(state), state.original.contender
    return next(label for label in candidates if label in state.model.labels)


def locked_columns(state: State) -> frozenset[str]:
    locked = state.pick("locked", search.locked_by_default(state.model))
    return frozenset(locked).intersection(state.model.data.encoder.columns)


def toggle_lock(state: State, column: str) -> State:
    return view.pick(state, "locked", locked_columns(state) ^ {column})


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
        changes = what_if.toggled(state, changes, name)
    changes = replace(changes, cells={**changes.cells, **answer.changes})
    return what_if.apply(view.pick(state, "wanted", wanted_label(state)), changes)


def flip(state: State) -> Flip:
    explanation, seconds, label = state.explanation, _seconds(state), wanted_label(state)
    return remembered(
        explanation, ("flip", seconds, label), lambda: find_flip(explanation, seconds, label)
    )


def find_cause(state: State) -> State:
    """Open the rows that push a wrong prediction away from the row's own label."""
    state = compare_with(state, state.truth) if state.truth in state.model.labels else state
    state = view.forget(state, "behind", "behind side")
    return view.reveal(view.pick(state, "behind mode", "influence"), "rows")


def influence(state: State) -> Influence:
    explanation = state.explanation
    a, b = map(explanation.code, state.pair) if state.pair else (0, 0)
    return remembered(
        explanation, ("influence", a, b), lambda: influence_by_position(explanation, a, b)
    )


def influential_rows(state: State, sign: int) -> tuple[Ints, Floats]:
    """The hardest pushes first: towards the first compared label, or up, if `sign` is 1."""
    rows, sizes, *_ = influence(state)
    strengths = sign * sizes / (np.abs(sizes).max(initial=0) or 1)
    hardest = largest(strengths, _MOST_ROWS)
    hardest = hardest[strengths[hardest] > 1e-9]
    return rows[hardest], sizes[hardest]


def top_rows(state: State, sign: int) -> tuple[RowId, ...]:
    return tuple(state.model.data.ids_of(influential_rows(state, sign)[0][:TOP_ROWS]).tolist())


def can_try_removing(state: State) -> bool:
    model = state.model
    return not (model.edit_obstacle or model.held_out_obstacle or state.is_behind)


def try_removing(state: State, *rows: RowId) -> State:
    """Retrain without some rows, to see what that does. The data stays as it is."""
    trial = Trial(ref(state.explanation), rows, *retrained_without(state.explanation, list(rows)))
    return view.pick(state, "trial", trial)


def trial_of(state: State, rows: tuple[RowId, ...]) -> Trial | None:
    trial: Trial | None = state.pick("trial")
    return trial if trial and trial.subject() is state.explanation and trial.rows == rows else None


def similar_rows(state: State) -> Ints:
    explanation = state.explanation
    data, own = explanation.model.data, explanation.position
    return remembered(
        explanation, "nearest", lambda: nearest(data, explanation.query, own, _MOST_ROWS)[0]
    )
