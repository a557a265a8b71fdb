"""For each kind of state, the screen that shows it under the header."""

from collections.abc import Callable, Mapping

from ...state.networks.state import NetworkState
from ...state.state import State
from ..screen import Screen
from ..surface import Dispatch
from .labels import LabelScreen
from .network import NetworkScreen

SCREENS: Mapping[type, Callable[[Dispatch], Screen]] = {
    State: LabelScreen,
    NetworkState: NetworkScreen,
}
