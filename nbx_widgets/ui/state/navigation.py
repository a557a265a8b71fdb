"""Actions that move between pages, drawers and lists; and undo and redo."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from nbx_widgets.errors import ReadingError
from nbx_widgets.io.new_rows import plain_lines, read_like
from nbx_widgets.ui.state.draft import Draft, Purpose
from nbx_widgets.ui.state.state import Choices, ListState, Place, RowList, State
from nbx_widgets.work.record import File

_TRAIL = 10
_ABOUT_THE_ROW = "new_row_name", "focus", "is_focus_chosen", "first", "second", "look"


def toggle_expanded(state: State, name: str) -> State:
    return state.viewing(expanded=state.view.expanded ^ {name})


def _change_list(state: State, name: str, **changes: Any) -> State:
    changed = replace(state.list_state(name), **changes)
    return state.viewing(lists={**state.view.lists, name: changed})


def reset_lists(state: State, *names: str) -> State:
    """Clear the search, the order and the page of each of these lists."""
    return state.viewing(lists={**state.view.lists, **dict.fromkeys(names, ListState())})


def turn_to(state: State, name: str, page: int) -> State:
    return _change_list(state, name, page=page)


def search(state: State, name: str, text: str) -> State:
    return _change_list(state, name, search=text, page=0)


def sort_by(state: State, name: str, column: str, is_descending: bool) -> State:
    return _change_list(state, name, sorted_by=column, is_descending=is_descending, page=0)


def open_popup(state: State, name: Hashable) -> State:
    """Open a popup, or with None close it."""
    return reset_lists(state, "popup").viewing(popup=name)


def open_drawer(state: State, name: Literal["data", "row"] | None) -> State:
    return state.viewing(drawer=name, popup=None, arrivals=state.view.arrivals + 1)


def open_page(state: State, page: str) -> State:
    return open_drawer(state, None).viewing(page=page, listed=None, trail=())


def go_to(state: State, page: str) -> State:
    """Open a page, so that Back leads here."""
    left = replace(state.view, trail=(), popup=None)
    shown = {name: getattr(state.choices, name) for name in _ABOUT_THE_ROW}
    here = Place(left, state.archived().explanation, shown)
    return open_page(state, page).viewing(trail=(*state.view.trail, here)[-_TRAIL:])


def open_list(state: State, rows: RowList) -> State:
    return reset_lists(go_to(state, state.view.page), "listed").viewing(listed=rows)


def dismiss(state: State) -> State:
    return replace(state, message=None)


def undo(state: State) -> State:
    if not state.past:
        return state
    past, future = state.past[:-1], (state.archived(), *state.future)
    return _showing(replace(state, past=past, future=future), state.past[-1], state.choices.page)


def redo(state: State) -> State:
    if not state.future:
        return state
    past, (chosen, *future) = (*state.past, state.archived()), state.future
    return _showing(replace(state, past=past, future=tuple(future)), chosen, chosen.page)


def _showing(state: State, choices: Choices, page: str) -> State:
    """Bring choices back on the page where they were made, so that their effect is seen."""
    state = replace(state, choices=choices).viewing(popup=None, drawer=None)
    return state if page == state.view.page else open_page(state, page)


def choose_data(state: State) -> State:
    return open_drawer(state.viewing(draft=None), "data")


def close_drawer(state: State) -> State:
    return open_drawer(state.viewing(draft=None), None)


def preview_upload(state: State, purpose: Purpose, file: File) -> State:
    """Show an upload in the drawer, read as the open data was if it goes with that."""
    draft, data = Draft(file.name, file.content, purpose), state.choices.base.data
    if purpose != "data":
        with suppress(ReadingError):
            lines = plain_lines(file.content, file.name, data) if purpose == "new" else None
            table = lines or read_like(file.content, file.name, data)
            draft = replace(draft, table=table, options=table.reading.given)
    draft = draft if draft.table else draft.read_with()
    # A note on numbers or dates may call for one of the reading options.
    return preview(state.viewing(shows_reading_options=bool(draft.doubts)), draft)


def preview(state: State, draft: Draft | None) -> State:
    return turn_to(state, "columns", 0).viewing(draft=draft, drawer="data", popup=None)
