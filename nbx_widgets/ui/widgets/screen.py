"""What the dashboard needs of a screen."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from .elements import Child, Do
from .panel import Panel


class Heading(NamedTuple):
    title: str
    summary: Child
    notes: Sequence[str] = ()


class Offer(NamedTuple):
    """An entry of the Export drawer. Its action sets the state's `download`."""

    title: str
    purpose: str
    do: Do


class Screen(Panel, Protocol):
    def heading(self, state: Any) -> Heading: ...

    def offers(self, state: Any) -> Sequence[Offer]: ...

    def uploads(self, state: Any) -> Child:
        """What the Data drawer takes besides new data."""
