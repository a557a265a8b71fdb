"""Changing the query, or a network's question, to see what the model would say."""

import math
from dataclasses import replace

import numpy as np

from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.data.query import Changes
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.focus import settled
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.wording import token_noun, value_text


def changes_of(state: State) -> Changes:
    return state.explanation.changes or Changes()


def apply(state: State, changes: Changes) -> State:
    if changes == changes_of(state):
        return state
    explanation = state.original.changed(changes) if changes else state.original
    return settled(state.viewing(popup=None).choosing(explanation=explanation))


def reset(state: State) -> State:
    return apply(state, Changes())


def toggled(state: State, changes: Changes, name: str) -> Changes:
    slot = state.original.slot_of(state.original.features.position(name))
    return changes.toggled(name, originally_present=slot is not None)


def toggle_token(state: State, name: str) -> State:
    return apply(state, toggled(state, changes_of(state), name))


def set_cell(state: State, column: str, text: str) -> State:
    changes, old = changes_of(state), state.original.query.cells.get(column)
    cells = {**changes.cells, column: text}
    if text.strip() in (cell_text(old).strip(), value_text(old)) or _is_same_number(text, old):
        del cells[column]
    return apply(state, replace(changes, cells=cells))


def _is_same_number(text: str, cell: object) -> bool:
    return not isinstance(cell, str) and _number(text) == cell


def addable_tokens(state: State, text: str, count: int) -> list[str]:
    """The best tokens that match `text` and are not in the query."""
    features, is_absent = state.explanation.features, state.picture.pushes.is_absent
    strengths = np.where(is_absent, state.explaining_model.information, np.nan)
    return [features.names[token] for token in features.search(text, strengths, count)]


def add_typed_token(state: State, text: str) -> State:
    """Add the token with exactly this name; one of several near matches must be picked."""
    explanation, text = state.explanation, text.strip()
    if not text:
        return state
    features, data = explanation.features, explanation.model.data
    named = features.of_slot[data.encoder.slots_named(text)]
    named = named[features.is_token[named]]
    if len(absent := named[~np.isin(named, explanation.present)]):
        return toggle_token(state, features.names[absent[0]])
    if len(named):
        raise NbxError(f"The row already has “{text}”.")
    matches = addable_tokens(state, text, 2)
    if len(matches) == 1:
        return toggle_token(state, matches[0])
    if matches:
        raise NbxError(f"Several {token_noun(data)}s contain “{text}”. Pick one from the list.")
    raise NbxError(f"The model has never seen “{text}”, so it would be ignored.")


def settings_of(state: State) -> tuple[str, ...]:
    """The options that this model's explanations take."""
    names: tuple[str, ...] = getattr(state.model, "setting_names", ())
    return names


def set_method(state: State, method: str) -> State:
    assert isinstance(state.explanation, OutputExplanation)
    return settled(state.choosing(explanation=state.explanation.with_options(method=method)))


def type_threshold(state: State, text: str) -> State:
    """For a probability, 0.3, 30 and 30% are the same."""
    text = text.strip()
    number = _number(text.removesuffix("%"))
    if text and math.isnan(number):
        raise NbxError(f"The threshold is a number, such as 50 or 12.5; not {text!r}.")
    if text and state.model.takes_threshold:
        number = number / 100 if text.endswith("%") or number >= 1 else number
        if not 0 < number < 1:
            raise NbxError(f"The threshold is between 0% and 100%, such as 50%; not {text!r}.")
    return set_threshold(state, number if text else None)


def set_threshold(state: State, threshold: float | None) -> State:
    """Between two labels it decides, on every page. A network measures its parts from it too."""
    if state.model.takes_threshold:
        return edits.using(state, threshold=threshold)
    explanation = state.explanation
    if isinstance(explanation, OutputExplanation) and "threshold" in settings_of(state):
        explanation = explanation.with_options(threshold=threshold)
    return settled(state.choosing(explanation=explanation))


def set_cut_off(state: State, cut_off: float | None) -> State:
    return state.choosing(cut_off=cut_off or None)


def _number(text: str) -> float:
    try:
        return NumberNotation().read(text)
    except Unreadable:
        return math.nan
