"""For each kind of state, the screen that shows it under the header."""

from collections.abc import Callable, Mapping

from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.screen import Screen
from nbx_widgets.ui.widgets.surface import Dispatch

from .labels import LabelScreen
from .network import NetworkScreen

SCREENS: Mapping[type, Callable[[Dispatch], Screen]] = {
    State: LabelScreen,
    NetworkState: NetworkScreen,
}
