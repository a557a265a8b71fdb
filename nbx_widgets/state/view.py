"""Actions that change how things are shown, and nothing else."""

import math
from dataclasses import replace

from ..errors import NbxError
from .state import State


def flip(state: State, switch: str) -> State:
    return state.viewing(opened=state.view.opened ^ {switch})


def search(state: State, name: str, text: str) -> State:
    return turn_to(state, name, 0).viewing(searches={**state.view.searches, name: text})


def turn_to(state: State, name: str, page: int) -> State:
    return state.viewing(pages={**state.view.pages, name: page})


def set_option(state: State, name: str, value: object) -> State:
    return state.viewing(**{name: value})


def reorder(state: State, pages: str, name: str, value: object) -> State:
    """Set an option that reorders a paged list, which then starts from its first page."""
    return turn_to(set_option(state, name, value), pages, 0)


def reveal(state: State, tab: str) -> State:
    """Open a tab and bring it on screen."""
    return state.viewing(tab=tab, reveals=state.view.reveals + 1)


def set_cutoff(state: State, text: str) -> State:
    try:
        cutoff = float(text.replace(",", "."))
    except ValueError:
        cutoff = math.nan
    if not 0 <= cutoff < math.inf:
        raise NbxError(f"The cut-off is a number of bits, 0 or more, such as 0.2; not {text!r}.")
    return state.viewing(cutoff=cutoff)


def dismiss(state: State) -> State:
    return replace(state, message=None)
