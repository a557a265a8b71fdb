"""Changing the query to see what the model would say. The focus holds still meanwhile."""

from dataclasses import replace

import numpy as np

from nbx_widgets.data.query import Changes
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError

from .state import State
from .view import search


def changes_of(state: State) -> Changes:
    return state.explanation.changes or Changes()


def apply(state: State, changes: Changes) -> State:
    original = state.original
    explanation = original.changed(changes) if changes else original
    return state.choosing(explanation=explanation)


def reset(state: State) -> State:
    return apply(state, Changes())


def was_present(state: State, name: str) -> bool:
    return state.original.slot_of(state.model.features.position(name)) is not None


def toggle_token(state: State, name: str) -> State:
    changes = changes_of(state).toggled(name, originally_present=was_present(state, name))
    return apply(state, changes)


def set_cell(state: State, column: str, text: str) -> State:
    changes = changes_of(state)
    cells = {**changes.cells, column: text}
    if text.strip() == cell_text(state.original.query.cells.get(column)).strip():
        del cells[column]
    return apply(state, replace(changes, cells=cells))


def own_tokens(state: State) -> Ints:
    """The query's tokens before any change, strongest first, so that the switches stay put."""
    original = state.original
    tokens = original.present[original.features.is_token[original.present]]
    terms = original.evidence.terms(tokens)[:, original.ranking[:2]]
    return tokens[largest(np.abs(terms[:, 0] - terms[:, 1]))]


def addable_tokens(state: State, text: str, count: int) -> tuple[Ints, int]:
    """The best `count` tokens that match `text` and are not in the query, and how many match."""
    features = state.model.features
    found = features.search(text)
    found = found[features.is_token[found] & ~np.isin(found, state.explanation.present)]
    strength = state.model.information[found].copy()
    if text.strip():
        strength[np.isin(found, _features_named(state, text))] = np.inf
    return found[largest(strength, count)], len(found)


def add_token(state: State, name: str) -> State:
    return toggle_token(search(state, "tokens", ""), name)


def add_typed_token(state: State, text: str) -> State:
    """Add the token with exactly this name; a near match must be picked from the list."""
    if not text.strip():
        return state
    named = _features_named(state, text)
    absent = named[~np.isin(named, state.explanation.present)]
    if len(absent):
        return add_token(state, state.model.features.names[absent[0]])
    if len(named):
        raise NbxError(f"The query already has “{text.strip()}”.")
    matches, count = addable_tokens(state, text, 1)
    if count == 1:
        return add_token(state, state.model.features.names[matches[0]])
    if count:
        raise NbxError(f"{count:,} tokens contain “{text.strip()}”. Pick one from the list.")
    raise NbxError(f"The model has never seen “{text.strip()}”, so it would be ignored.")


def _features_named(state: State, text: str) -> Ints:
    features = state.model.features
    named = features.of_slot[state.model.data.encoder.slots_named(text.strip())]
    tokens: Ints = named[features.is_token[named]]
    return tokens
