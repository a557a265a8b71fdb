"""The one place where the state changes, and where a failure is caught."""

import logging
from collections.abc import Callable
from dataclasses import replace

from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state.phrasing import for_screen
from nbx_widgets.ui.state.state import File, Message, State

Action = Callable[[State], State]

_log = logging.getLogger("nbx_widgets")
_log.addHandler(logging.NullHandler())


class Session:
    def __init__(self, state: State, show: Callable[[State], None], keep: Action) -> None:
        self.state = keep(state)
        self._show, self._keep = show, keep

    def do(self, action: Action, *, is_asked: bool = True) -> File | None:
        """Take a step, save it and show it. If it fails, show why and keep the state as it was.

        Returns the download that the step made, if any. A step that the user did not ask for
        leaves any message for them to read.
        """
        try:
            state = action(replace(self.state, message=None) if is_asked else self.state)
            state = self._keep(state)
            self._show(state)
        except Exception as error:  # an exception in a widget callback would show nowhere
            state = replace(self._keep(self.state), message=Message(_describe(error)))
            self._show(state)
        self.state = replace(state, download=None) if state.download else state
        return state.download


def _describe(error: Exception) -> str:
    if isinstance(error, NbxError):
        return for_screen(error)
    _log.exception("An action failed")
    return f"That did not work, and nothing has changed. {type(error).__name__}: {error}"
