"""Which features the waterfall draws, and which one is looked up in the training rows."""

from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state.view import reveal

from .state import NetworkState

MAX_FOCUS = 20


def toggle_focus(state: NetworkState, name: str) -> NetworkState:
    if name in state.focus:
        return state.choosing(focus=tuple(other for other in state.focus if other != name))
    if len(state.focus) == MAX_FOCUS:
        raise NbxError(f"Up to {MAX_FOCUS} features can be in focus. Untick one first.")
    return state.choosing(focus=(*state.focus, name))


def default_focus(state: NetworkState) -> NetworkState:
    return state.choosing(focus=None)


def listed_features(state: NetworkState) -> list[int]:
    """What the search finds by name or group, the largest contribution first."""
    model, words = state.model, state.search("features").replace("_", " ").casefold().split()
    groups = {at: group for group, features in model.groups.items() for at in features}

    def matches(feature: int) -> bool:
        text = f"{model.features.names[feature]} {groups.get(feature, '')}".casefold()
        return all(word in text for word in words)

    return list(filter(matches, state.explanation.by_size.tolist()))


def look_up(state: NetworkState, name: str) -> NetworkState:
    return reveal(state.viewing(feature=name), "spread")
