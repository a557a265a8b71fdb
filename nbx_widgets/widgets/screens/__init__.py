"""For each kind of state, the screen that shows it under the header."""

from collections.abc import Callable, Mapping

from ...state.state import State
from ..screen import Screen
from ..surface import Dispatch
from .labels import LabelScreen

SCREENS: Mapping[type, Callable[[Dispatch], Screen]] = {State: LabelScreen}
