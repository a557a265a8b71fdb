"""The one widget that draws a tree of elements and reports what the user does with it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from ..state.base import File
from ..state.session import Action
from .elements import Do, Node

STATIC = Path(__file__).with_name("static")
Dispatch = Callable[[Action], File | None]


class Surface(anywidget.AnyWidget):
    _esm = (STATIC / "surface.js").read_text(encoding="utf-8")

    tree = traitlets.List[Any](["div", {}, {}, []]).tag(sync=True)
    handled = traitlets.Unicode().tag(sync=True)  # the id of the last event dealt with

    def __init__(self, dispatch: Dispatch, name: str) -> None:
        super().__init__()
        self.add_class(f"nbx-{name}")
        self._dispatch = dispatch
        self._actions: dict[str, Do] = {}
        self._earlier_actions: dict[str, Do] = {}
        self.on_msg(self._receive)

    def show(self, node: Node) -> None:
        actions: dict[str, Do] = {}
        tree = node.to_json(actions)
        if tree != self.tree:
            self._earlier_actions = self._actions  # a click may already be on its way
        self._actions, self.tree = actions, tree

    def _receive(self, _widget: object, event: dict[str, Any], _buffers: object) -> None:
        do = self._actions.get(event["action"]) or self._earlier_actions.get(event["action"])
        value = [event["value"]] if "value" in event else []
        with self.hold_sync():
            if do:
                self._dispatch(lambda state: do(state, *value))
            self.handled = event["id"]


class StyleSheet(anywidget.AnyWidget):
    _esm = "export default { render() {} }"
    _css = "\n".join(path.read_text(encoding="utf-8") for path in sorted(STATIC.glob("*.css")))
