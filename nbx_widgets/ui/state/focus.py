"""Which features are in focus, which two labels are compared, and how they are drawn."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.look import Focus
from nbx_widgets.views.picture import MOST_IN_FOCUS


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


def settled(state: State) -> State:
    """After a change of the explanation or the labels: with the focus and the parts for those."""
    state = state.amending(explanation=state.explanation.comparing(state.pair))
    own, pushes, features = state.choices, state.picture.pushes, state.explanation.features
    if own.is_focus_chosen or own.look.as_paper:
        kept = focus_names(state) if own.is_focus_chosen else state.explanation.focus
        names = [*(features.names[at] for at in pushes.changed), *kept]
    else:
        names = pushes.reasons()
    names = [name for name in dict.fromkeys(names) if name in features.positions]
    return state.amending(focus=refocused(own.focus, names[:MOST_IN_FOCUS]))


def toggle_focus(state: State, name: str) -> State:
    names = focus_names(state)
    if name in names:
        names.remove(name)
    elif len(names) == MOST_IN_FOCUS:
        raise NbxError(f"Up to {MOST_IN_FOCUS} features can be in focus. Untick one first.")
    else:
        names.append(name)
    return state.choosing(focus=refocused(state.choices.focus, names), is_focus_chosen=True)


def default_focus(state: State) -> State:
    return settled(state.choosing(is_focus_chosen=False))


def listed_features(state: State, count: int) -> list[int]:
    """What the selector's search finds, the strongest first; but before all, those in focus."""
    features, text = state.explanation.features, state.search("features")
    if state.is_on("by-information"):
        return list(features.search(text, state.explaining_model.information, count).tolist())
    pushes = state.picture.pushes
    sizes = np.abs(pushes.parts)
    chosen = [] if text.strip() else list(map(features.position, focus_names(state)))
    chosen.sort(key=lambda feature: -sizes[feature])
    found = features.search(text, sizes / (sizes.max() or 1), count).tolist()
    least = 0.5 * 10.0**-pushes.axis.digits  # any less is shown as 0
    if not text.strip():  # a token that the row lacks is no reason unless its absence counts
        found = [at for at in found if not pushes.is_absent[at] or sizes[at] >= least]
    return list(dict.fromkeys([*chosen, *found]))


def set_look(state: State, name: str, value: object) -> State:
    look = replace(state.choices.look, **{name: value})  # type: ignore[arg-type]
    if name == "as_paper":
        return settled(state.choosing(look=look, is_focus_chosen=False))
    return state.choosing(look=look)


def set_least_gain(state: State, text: str) -> State:
    try:
        gain = float(text.replace(",", "."))
    except ValueError:
        gain = math.nan
    if not 0 <= gain < math.inf:
        raise NbxError(f"The smallest gain is a number, 0 or more, such as 0.2; not {text!r}.")
    return set_look(state, "least_gain", gain)


def compare(state: State, side: int, label: Label) -> State:
    """Put a label on one side. Choosing that of the other side swaps the two."""
    pair = list(state.pair or ())
    if label == pair[1 - side]:
        pair[1 - side] = pair[side]
    pair[side] = label
    first = None if pair[0] == state.explanation.favourite else pair[0]
    return settled(view.forget(state, "wanted").choosing(first=first, second=pair[1]))


def compare_with(state: State, label: Label) -> State:
    """Compare the prediction with a label."""
    return settled(view.forget(state, "wanted").choosing(first=None, second=label))
