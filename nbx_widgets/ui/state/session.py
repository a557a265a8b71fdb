"""The one place where the state changes, and where a failure is caught."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nbx_widgets.errors import NbxError

from .base import AnyState, File

Action = Callable[[Any], AnyState]

_log = logging.getLogger("nbx_widgets")
_log.addHandler(logging.NullHandler())


class Unasked:
    """An action that the user did not take, so any message stays for them to read."""

    def __init__(self, action: Action) -> None:
        self._action = action

    def __call__(self, state: Any) -> AnyState:
        return self._action(state)


class Session:
    def __init__(self, state: AnyState, show: Callable[[AnyState], None]) -> None:
        self.state = state
        self._show = show

    def do(self, action: Action) -> File | None:
        """Take a step and show it. If either fails, show why and keep the state as it was.

        Returns the download that the step made, if any.
        """
        try:
            state = action(
                self.state if isinstance(action, Unasked) else replace(self.state, message=None)
            )
            self._show(state)
        except Exception as error:  # an exception in a widget callback would show nowhere
            state = replace(self.state, message=_describe(error))
            self._show(state)
        self.state = replace(state, download=None)
        return state.download


def _describe(error: Exception) -> str:
    if isinstance(error, NbxError):
        return str(error)
    _log.exception("An action failed")
    return f"That did not work, and nothing has changed. {type(error).__name__}: {error}"
