"""What the dashboard needs of a panel."""

from collections.abc import Callable
from typing import Any, Protocol

import ipywidgets

from .elements import Node
from .surface import Dispatch, Surface


class Panel(Protocol):
    @property
    def widget(self) -> Any: ...

    def show(self, state: Any) -> None: ...

    def hide(self) -> None:
        """Let go of what was last shown, or its model would outlive a change of data."""


class Plain:
    """A panel without a figure: a function of the state."""

    def __init__(self, dispatch: Dispatch, name: str, render: Callable[[Any], Node]) -> None:
        self.widget = Surface(dispatch, name)
        self._render = render

    def show(self, state: Any) -> None:
        self.widget.show(self._render(state))

    def hide(self) -> None:
        pass


def box(name: str, *children: Any) -> Any:
    """A container that the style sheet lays out."""
    container = ipywidgets.Box(children)
    container.add_class(f"nbx-{name}")
    return container
