"""A panel's content as plain data: a tree of elements, with the action that each control takes.

The browser builds the tree with `createElement` and text nodes, so users' text is never markup.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from nbx_widgets.ui.state.state import State

_EVENTS = ("click", "input", "change", "submit", "painted")  # the last needs no user

Child: TypeAlias = "Node | str | Iterable[Child] | None"


class Do:
    """An action with its arguments. A field's value, or the option chosen, comes last."""

    def __init__(
        self, action: Callable[..., State], *arguments: object, options: Sequence[object] = ()
    ) -> None:
        self.action, self.arguments, self.options = action, arguments, options
        # Named by what it does, so that a late click cannot hit whatever took its button's place.
        self.key = f"{action.__name__}{arguments!r}"

    def __repr__(self) -> str:
        return self.key

    def __call__(self, state: State, *value: Any) -> State:
        chosen = [self.options[int(value[0])]] if self.options else value
        return self.action(state, *self.arguments, *chosen)


@dataclass(slots=True)
class Node:
    tag: str
    attributes: Mapping[str, str]
    events: Mapping[str, Do]
    children: Sequence["Node | str"]

    def to_json(self, actions: dict[str, Do]) -> list[Any]:
        """Return the tree for the browser, and gather its actions in `actions`."""
        events = {}
        for event, do in self.events.items():
            actions[do.key], events[event] = do, do.key
        children = [c if isinstance(c, str) else c.to_json(actions) for c in self.children]
        return [self.tag, self.attributes, events, children]


def el(selector: str, *children: Child, **properties: object) -> Node:
    """Make an element, as in `el("button.link", "Reset", click=Do(reset), aria_pressed=True)`.

    Classes get the prefix `nbx-`. A `key` keeps an element, and its keyboard focus, as it moves.
    """
    tag, classes = _parsed(selector)
    attributes = {} if classes is None else {"class": classes}
    events = {}
    for name, value in properties.items():
        if isinstance(value, Do) and name in _EVENTS:
            events[name] = value
        elif name.startswith("aria_") and isinstance(value, bool):
            attributes[name.replace("_", "-")] = str(value).lower()
        elif value is not None and value is not False:
            attributes[name.replace("_", "-")] = "" if value is True else str(value)
    return Node(tag, attributes, events, _flattened(children))


@cache
def _parsed(selector: str) -> tuple[str, str | None]:
    tag, *classes = selector.split(".")
    return tag or "div", " ".join(f"nbx-{name}" for name in classes if name) if classes else None


def _flattened(children: Iterable[Child]) -> list["Node | str"]:
    flat: list[Node | str] = []
    for child in children:
        if isinstance(child, (Node, str)):
            flat += [child] if child else []
        elif child is not None:
            flat += _flattened(child)
    return flat
