"""Choosing what to explain: a row from a list or a search, or a typed query."""

from collections.abc import Mapping

import numpy as np

from nbx_widgets.data.dataset import UNLABELLED
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explanations import Explanation

from .focus import refocused
from .state import RowList, State
from .view import search


def show(state: State, explanation: Explanation) -> State:
    focus = refocused(state.choices.focus, explanation.focus)
    state = state.choosing(explanation=explanation, focus=focus, first=None, second=None)
    # The place in a review outlasts a look at one of its rows.
    pages = {
        name: at for name, at in state.view.pages.items() if name in ("suspects", "duplicates")
    }
    return state.restored().viewing(
        cut=None, lookup=None, lookup_label=None, wanted=None, pages=pages
    )


def explain_row(state: State, row: int) -> State:
    state = show(search(state, "rows", ""), Explanation.of_row(state.model, row))
    return state.viewing(opened=state.view.opened - {"typing"})


def explain_typed(state: State, cells: Mapping[str, str]) -> State:
    return show(state, Explanation.of(state.model, cells))


def rows_in(state: State, name: RowList) -> Ints:
    data = state.model.data
    if name in ("wrong", "unsure") and not state.has_record:
        return np.arange(0)
    if name == "wrong":
        return state.model.held_out.wrong_rows
    if name == "unsure":
        return state.model.held_out.unsure_rows
    if name == "unlabelled":
        return np.flatnonzero(data.codes == UNLABELLED)
    return data.training_positions


def offered_rows(state: State) -> Ints:
    """What the search finds or, without one, the list being stepped through."""
    text = state.search("rows")
    return (
        state.model.data.search.find(text) if text.strip() else rows_in(state, state.view.row_list)
    )


def explain_found(state: State, text: str) -> State:
    if not text.strip():
        return state
    found = state.model.data.search.find(text)
    if not len(found):
        raise NbxError(f"No row contains “{text.strip()}”. To explain it, choose “Type a query”.")
    return explain_row(state, int(found[0]))


def choose_list(state: State, name: RowList) -> State:
    rows = rows_in(state, name)
    if not len(rows):
        raise NbxError("That list has no rows.")
    return explain_row(state.viewing(row_list=name), int(rows[0]))


def place_in_list(state: State) -> int | None:
    row = state.explanation.row
    places = np.flatnonzero(rows_in(state, state.view.row_list) == (row.position if row else -1))
    return int(places[0]) if len(places) else None


def step(state: State, direction: int) -> State:
    rows, place = rows_in(state, state.view.row_list), place_in_list(state)
    if not len(rows):
        raise NbxError("That list has no rows.")
    return explain_row(state, int(rows[0 if place is None else (place + direction) % len(rows)]))
