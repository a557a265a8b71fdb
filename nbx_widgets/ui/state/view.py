"""Actions that change how things are shown, and nothing else; and undo and redo."""

from collections.abc import Hashable
from dataclasses import replace

from nbx_widgets.ui.state.rows import RowList
from nbx_widgets.ui.state.state import Choices, Page, Place, State

_TRAIL = 10
_ABOUT_THE_ROW = "outsider", "focus", "is_focus_chosen", "first", "second", "look"


def flip(state: State, switch: str) -> State:
    return state.viewing(opened=state.view.opened ^ {switch})


def switched(state: State, switch: str, is_on: bool) -> State:
    return state if state.is_on(switch) == is_on else flip(state, switch)


def pick(state: State, name: str, value: object) -> State:
    return state.viewing(picks={**state.view.picks, name: value})


def forget(state: State, *names: str) -> State:
    """Back to their defaults: picks, and the searches and pages of lists."""
    gone = {*names, *(f"{name} page" for name in names)}
    return state.viewing(
        picks={name: own for name, own in state.view.picks.items() if name not in gone},
        searches={name: own for name, own in state.view.searches.items() if name not in gone},
    )


def turn_to(state: State, name: str, page: int) -> State:
    return pick(state, f"{name} page", page)


def search(state: State, name: str, text: str) -> State:
    return turn_to(state, name, 0).viewing(searches={**state.view.searches, name: text})


def reorder(state: State, pages: str, name: str, value: object) -> State:
    """Make a pick that changes a paged list, which then starts from its first page."""
    return turn_to(pick(state, name, value), pages, 0)


def open_popup(state: State, name: Hashable) -> State:
    """None closes it."""
    return forget(state, "popup").viewing(popup=name)


def open_drawer(state: State, name: str | None) -> State:
    return state.viewing(drawer=name, popup=None, arrivals=state.view.arrivals + 1)


def open_page(state: State, page: Page) -> State:
    return open_drawer(state, None).viewing(page=page, listed=None, trail=())


def go_to(state: State, page: Page) -> State:
    """Open a page, so that Back leads here."""
    left = replace(state.view, trail=(), popup=None)
    shown = {name: getattr(state.choices, name) for name in _ABOUT_THE_ROW}
    here = Place(left, state.archived().explanation, shown)
    return open_page(state, page).viewing(trail=(*state.view.trail, here)[-_TRAIL:])


def open_list(state: State, rows: RowList) -> State:
    return forget(go_to(state, state.view.page), "listed", "listed sort").viewing(listed=rows)


def reveal(state: State, tab: str) -> State:
    """Open a tab under the graph, and bring it on screen."""
    return pick(state, "tab", tab).viewing(reveals=state.view.reveals + 1)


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


def _showing(state: State, choices: Choices, page: Page) -> State:
    """On the page where the step was made, so that its effect is seen."""
    state = replace(state, choices=choices).viewing(popup=None, drawer=None)
    return state if page == state.view.page else open_page(state, page)
