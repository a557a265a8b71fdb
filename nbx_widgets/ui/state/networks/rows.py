"""Choosing the row to explain."""

import numpy as np

from nbx_widgets.charts.networks import stacks
from nbx_widgets.charts.networks.stacks import ROWS
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explanations import OutputExplanation
from nbx_widgets.questions.performance import worst_first
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.view import search, turn_to

from .state import NetworkState, RowList


def rows_in(state: NetworkState, name: RowList) -> Ints:
    data = state.model.data
    if name == "worst":
        return remembered(state.model, "worst", lambda: worst_first(state.model))
    return stacks.listed_rows(data, is_test=name == "test")


def listed_rows(state: NetworkState) -> Ints:
    return rows_in(state, state.view.row_list)


def drawn_rows(state: NetworkState) -> Ints:
    """The list's page that the stacked bars show."""
    return listed_rows(state)[state.view.pages.get("stacks", 0) * ROWS :][:ROWS]


def place_in_list(state: NetworkState) -> int | None:
    row = state.explanation.row
    found = np.flatnonzero(listed_rows(state) == (row.position if row else -1))
    return int(found[0]) if len(found) else None


def found_rows(state: NetworkState) -> Ints:
    """The rows whose id holds the search, an equal one first; without a search, the list."""
    text = state.search("rows").strip().casefold()
    if not text:
        return listed_rows(state)
    data = state.model.data
    ids = remembered(
        data, "ids", lambda: np.array([str(own).casefold() for own in data.frame.index], str)
    )
    found = np.flatnonzero(np.char.find(ids, text) >= 0)
    return found[np.argsort(ids[found] != text, kind="stable")]


def explain_row(state: NetworkState, row: int) -> NetworkState:
    """The list and its page follow, so that the row is among the twenty drawn."""
    if (
        state.explanation.before
        or not state.explanation.row
        or state.explanation.row.position != row
    ):
        state = state.choosing(
            explanation=OutputExplanation.of_row(state.model, row, options=state.original.options)
        )
    if place_in_list(state) is None:
        state = state.viewing(row_list="test" if row < state.model.data.test_count else "training")
    return search(turn_to(state, "stacks", (place_in_list(state) or 0) // ROWS), "rows", "")


def explain_found(state: NetworkState, text: str) -> NetworkState:
    rows = found_rows(search(state, "rows", text))
    if not len(rows):
        raise NbxError(f"No row has {text!r} in its id.")
    return explain_row(state, int(rows[0]))


def step(state: NetworkState, by: int) -> NetworkState:
    rows, place = listed_rows(state), place_in_list(state)
    return explain_row(state, int(rows[0 if place is None else (place + by) % len(rows)]))


def choose_list(state: NetworkState, name: RowList) -> NetworkState:
    return explain_row(state.viewing(row_list=name), int(rows_in(state, name)[0]))
