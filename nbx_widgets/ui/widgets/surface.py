"""The one widget that draws a tree of elements and reports what the user does with it."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from nbx_widgets.ui.state.session import Action
from nbx_widgets.ui.state.state import File
from nbx_widgets.ui.widgets.elements import Do, Node
from nbx_widgets.ui.widgets.upload import Upload

STATIC = Path(__file__).with_name("static")
Dispatch = Callable[[Action], File | None]


def _joined(paths: Iterable[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


STYLE_SHEET = _joined(sorted(STATIC.glob("*.css")))


class Surface(anywidget.AnyWidget):
    _esm = _joined(STATIC / name for name in ("focus.js", "outbox.js", "transfer.js", "surface.js"))

    # As one string: ipywidgets would walk through every node, in the kernel and in the browser.
    tree: "traitlets.List[Any]" = traitlets.List(["div", {}, {}, []]).tag(
        sync=True, to_json=lambda tree, _widget: json.dumps(tree, separators=(",", ":"))
    )
    is_busy = traitlets.Bool().tag(sync=True)  # for work that the surface did not ask for itself
    handled = traitlets.Unicode().tag(sync=True)  # the id of the last event dealt with
    wants_chunk = traitlets.Bool().tag(sync=True)  # whether an upload should go on

    def __init__(self, dispatch: Dispatch, name: str) -> None:
        super().__init__()
        self.add_class(f"nbx-{name}")
        self._dispatch = dispatch
        self._actions: dict[str, Do] = {}
        self._earlier_actions: dict[str, Do] = {}
        self._upload: Upload | None = None
        self._turns_taken: dict[str, int] = {}  # by sender
        self.on_msg(self._receive)

    def show(self, node: Node) -> None:
        actions: dict[str, Do] = {}
        tree = node.to_json(actions)
        if tree != self.tree:
            self._earlier_actions = self._actions  # a click may already be on its way
        self._actions, self.tree = actions, tree

    def _receive(self, _widget: object, event: dict[str, Any], buffers: list[memoryview]) -> None:
        """Act on each event once, and in order, however often outbox.js has to send it."""
        if "turn" in event:
            sender, turn = event["turn"]
            taken = self._turns_taken.get(sender, 0)
            if turn == taken:  # the answer may be what was lost
                self.handled = event["id"]
                self.send_state(["tree", "wants_chunk", "handled"])
            if turn != taken + 1:
                return
            self._turns_taken[sender] = turn
        self._act(event, buffers)

    def _act(self, event: dict[str, Any], buffers: list[memoryview]) -> None:
        do = self._actions.get(event["action"]) or self._earlier_actions.get(event["action"])
        with self.hold_sync():
            if "upload" in event:
                self.wants_chunk = self._take_chunk(do, event["upload"], b"".join(buffers))
            elif do:
                value = [event["value"]] if "value" in event else []
                if file := self._dispatch(lambda state: do(state, *value)):
                    self.send({"id": event["id"], "save": file.name}, [file.content])
            self.handled = event["id"]

    def _take_chunk(self, do: Do | None, chunk: dict[str, Any], content: bytes) -> bool:
        """Add to the upload, and act on it once it is whole or refused. True asks for more."""
        if chunk["start"] == 0:
            self._upload = Upload(do, chunk["name"], chunk["size"])
        upload = self._upload or Upload(None, chunk["name"], chunk["size"])
        if upload.add(chunk["start"], content):
            return True
        self._upload = None
        self._dispatch(upload.finish)
        return False


class Frame(anywidget.AnyWidget):
    """What a dashboard has once, for all of its surfaces: style, keys and the connection."""

    _esm = _joined(STATIC / f"{name}.js" for name in ("focus", "keyboard", "connection", "frame"))
    _css = STYLE_SHEET

    asks_who = traitlets.Bool().tag(sync=True)  # whether to tell one browser from another
    comm_id = traitlets.Unicode().tag(sync=True)  # a restarted kernel no longer knows it

    def __init__(self, *, asks_who: bool) -> None:
        super().__init__(asks_who=asks_who)
        self.comm_id = self.model_id
