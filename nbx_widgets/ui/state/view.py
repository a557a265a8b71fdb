"""Actions that change how things are shown, and nothing else."""

import math
from dataclasses import replace

from nbx_widgets.errors import NbxError

from .base import StateT


def flip(state: StateT, switch: str) -> StateT:
    return state.viewing(opened=state.view.opened ^ {switch})


def open_menu(state: StateT, name: str | None) -> StateT:
    """Open one of the header's drawers, or close it if it is open."""
    return state.viewing(menu=None if state.view.menu == name else name)


def search(state: StateT, name: str, text: str) -> StateT:
    return turn_to(state, name, 0).viewing(searches={**state.view.searches, name: text})


def turn_to(state: StateT, name: str, page: int) -> StateT:
    return state.viewing(pages={**state.view.pages, name: page})


def set_option(state: StateT, name: str, value: object) -> StateT:
    return state.viewing(**{name: value})


def reorder(state: StateT, pages: str, name: str, value: object) -> StateT:
    """Set an option that reorders a paged list, which then starts from its first page."""
    return turn_to(set_option(state, name, value), pages, 0)


def reveal(state: StateT, tab: str) -> StateT:
    """Open a tab and bring it on screen."""
    return state.viewing(tab=tab, reveals=state.view.reveals + 1)


def set_cutoff(state: StateT, text: str) -> StateT:
    try:
        cutoff = float(text.replace(",", "."))
    except ValueError:
        cutoff = math.nan
    if not 0 <= cutoff < math.inf:
        raise NbxError(f"The cut-off is a number, 0 or more, such as 0.2; not {text!r}.")
    return state.viewing(cutoff=cutoff)


def dismiss(state: StateT) -> StateT:
    return replace(state, message=None)
