"""Questions about one prediction: what would change it, and which rows are behind it."""

from dataclasses import replace
from weakref import ref

import numpy as np

from nbx_widgets.analysis.influence import Flip, find_flip, influence_by_position, retrained_without
from nbx_widgets.analysis.rows import nearest
from nbx_widgets.analysis.why_not import search
from nbx_widgets.analysis.why_not.search import WhyNot
from nbx_widgets.data.arrays import largest
from nbx_widgets.data.types import Floats, Ints, Label, RowId
from nbx_widgets.models.model import Influence
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.pages.explain import actions
from nbx_widgets.ui.pages.explain.actions import ExplainState, Retrial
from nbx_widgets.ui.state.state import State, remembered

_MOST_ROWS = 200
TOP_ROWS = 10


def searches_longer(state: State) -> bool:
    return state.of(ExplainState).searched_longer == ref(state.explanation)


def _seconds(state: State) -> float:
    return state.pace.longer_search_seconds if searches_longer(state) else state.pace.search_seconds


def search_longer(state: State) -> State:
    return state.updating(ExplainState, searched_longer=ref(state.explanation))


def choose_wanted(state: State, label: Label) -> State:
    return state.updating(ExplainState, wanted=label)


def toggle_removals_only(state: State) -> State:
    return state.updating(ExplainState, removals_only=not state.of(ExplainState).removals_only)


def missed_label(state: State) -> Label | None:
    """Return the row's label, if the model says otherwise."""
    truth = state.truth
    return truth if truth in state.model.labels and truth != state.original.favourite else None


def wanted_label(state: State) -> Label:
    compared = None if state.choices.second == state.original.favourite else state.choices.second
    chosen = state.of(ExplainState).wanted
    candidates = chosen, compared, missed_label(state), state.original.contender
    return next(label for label in candidates if label in state.model.labels)


def locked_columns(state: State) -> frozenset[str]:
    chosen = state.of(ExplainState).locked
    locked = search.locked_by_default(state.model) if chosen is None else chosen
    return frozenset(locked).intersection(state.model.data.featurizer.columns)


def toggle_lock(state: State, column: str) -> State:
    return state.updating(ExplainState, locked=locked_columns(state) ^ {column})


def why_not(state: State) -> WhyNot:
    label, only, seconds = (
        wanted_label(state),
        state.of(ExplainState).removals_only,
        _seconds(state),
    )
    locked = locked_columns(state)
    return remembered(
        state.explanation,
        ("why not", label, only, seconds, locked),
        lambda: search.why_not(
            state.explanation, label, locked=locked, removals_only=only, time_limit=4 * seconds
        ),
    )


def apply_why_not(state: State) -> State:
    answer, changes = why_not(state), actions.changes_of(state)
    for name in (*answer.add, *answer.remove):
        changes = actions.toggled(state, changes, name)
    changes = replace(changes, cells={**changes.cells, **answer.changes})
    return actions.apply_changes(choose_wanted(state, wanted_label(state)), changes)


def flip(state: State) -> Flip:
    explanation, seconds, label = state.explanation, _seconds(state), wanted_label(state)
    return remembered(
        explanation, ("flip", seconds, label), lambda: find_flip(explanation, seconds, label)
    )


def influence(state: State) -> Influence:
    explanation = state.explanation
    a, b = map(explanation.code, state.pair) if state.pair else (0, 0)
    return remembered(
        explanation, ("influence", a, b), lambda: influence_by_position(explanation, a, b)
    )


def influential_rows(state: State, sign: int) -> tuple[Ints, Floats]:
    """Rank the rows that push towards the first compared label, or up, if `sign` is 1."""
    rows, sizes, *_ = influence(state)
    strengths = sign * sizes / (np.abs(sizes).max(initial=0) or 1)
    hardest = largest(strengths, _MOST_ROWS)
    hardest = hardest[strengths[hardest] > 1e-9]
    return rows[hardest], sizes[hardest]


def top_rows(state: State, sign: int) -> tuple[RowId, ...]:
    return tuple(state.model.data.ids_of(influential_rows(state, sign)[0][:TOP_ROWS]).tolist())


def can_try_removing(state: State) -> bool:
    model = state.model
    return not (model.data.why_not_editable or validation_of(model).obstacle or state.is_behind)


def try_removing(state: State, *rows: RowId) -> State:
    """Retrain without some rows, to see what that does. The data stays as it is."""
    trial = Retrial(ref(state.explanation), rows, *retrained_without(state.explanation, list(rows)))
    return state.updating(ExplainState, retrial=trial)


def retrial_of(state: State, rows: tuple[RowId, ...]) -> Retrial | None:
    trial = state.of(ExplainState).retrial
    return trial if trial and trial.subject() is state.explanation and trial.rows == rows else None


def similar_rows(state: State) -> Ints:
    explanation = state.explanation
    data, position = explanation.model.data, explanation.position
    return remembered(
        explanation, "nearest", lambda: nearest(data, explanation.query, position, _MOST_ROWS)[0]
    )
