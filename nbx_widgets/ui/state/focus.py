"""Which features are in focus, and which two labels are compared."""

from collections.abc import Sequence

import numpy as np

from nbx_widgets.charts import palette
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Ints, Label
from nbx_widgets.errors import NbxError

from .state import Focus, State
from .view import reveal

MAX_FOCUS = len(palette.FOCUS)


def refocused(focus: Focus, names: Sequence[str]) -> Focus:
    """A focus on `names`. A feature that stays keeps its colour; others take the free ones."""
    newcomers = (name for name in names if name not in focus)
    places = [name if name in names else next(newcomers, None) for name in focus]
    places += newcomers
    while places and places[-1] is None:
        places.pop()
    return tuple(places)


def focus_names(state: State) -> list[str]:
    return [name for name in state.choices.focus if name is not None]


def toggle_focus(state: State, name: str) -> State:
    names = focus_names(state)
    if name in names:
        names.remove(name)
    elif len(names) == MAX_FOCUS:
        raise NbxError(f"Up to {MAX_FOCUS} features can be in focus. Untick one first.")
    else:
        names.append(name)
    return state.choosing(focus=refocused(state.choices.focus, names))


def default_focus(state: State) -> State:
    return state.choosing(focus=refocused(state.choices.focus, state.explanation.focus))


def has_default_focus(state: State) -> bool:
    return set(focus_names(state)) == set(state.explanation.focus)


def listed_features(state: State, count: int) -> tuple[Ints, int]:
    """The first `count` features that the selector's search finds, and how many there are."""
    found = state.model.features.search(state.search("features"))
    if state.view.feature_order == "information":
        strength = state.model.information[found]
    else:
        strength = np.abs(state.explanation.gain_array(*state.pair)[found])
    return found[largest(strength, count)], len(found)


def compare_with(state: State, label: Label) -> State:
    """Compare the favourite with a label."""
    second = None if label == state.explanation.favourite else label
    return reveal(state.choosing(first=None, second=second), "compare")


def set_first(state: State, label: Label) -> State:
    first, second = state.pair
    return state.choosing(first=label, second=first if label == second else second)


def set_second(state: State, label: Label) -> State:
    first, second = state.pair
    if label == first:
        return state.choosing(first=second, second=first)
    return state.choosing(second=label)
