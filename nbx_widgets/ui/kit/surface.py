"""The one widget that draws a tree of elements, and reports what the user does with it."""

import io
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.progress import reporting_to
from nbx_widgets.ui.kit.elements import Do, Node
from nbx_widgets.ui.state.state import Action, State
from nbx_widgets.work.record import File

STATIC = Path(__file__).with_name("static")
Dispatch = Callable[[Action], File | None]


def _joined(paths: Iterable[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


STYLE_SHEET = _joined(sorted(STATIC.glob("*.css")))


@dataclass
class Upload:
    """A file on its way from the browser, a chunk at a time."""

    do: Do | None  # what the file is for
    name: str
    size: int
    _received: io.BytesIO = field(default_factory=io.BytesIO)

    def add(self, start: int, chunk: bytes) -> bool:
        """Take a chunk, and return whether more is wanted."""
        is_too_large = self.size > limits.FILE_MB.most * limits.MEGABYTE
        if self.do is None or is_too_large or start != self._received.tell():
            return False
        self._received.write(chunk)
        return self._received.tell() < self.size

    def finish(self, state: State) -> State:
        limits.FILE_MB.check(self.size / limits.MEGABYTE, self.name)
        if self.do is None or self._received.tell() != self.size:
            raise NbxError(f"The upload of {self.name} was interrupted. Please try again.")
        return self.do(state, File(self.name, self._received.getvalue()))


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
        with self.hold_sync(), reporting_to(lambda line: self.send({"progress": line})):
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


class PageFrame(anywidget.AnyWidget):
    """The style, keys and connection that all of a dashboard's surfaces share."""

    _esm = _joined(STATIC / f"{name}.js" for name in ("focus", "keyboard", "connection", "frame"))
    _css = STYLE_SHEET

    asks_who = traitlets.Bool().tag(sync=True)  # whether to tell one browser from another
    comm_id = traitlets.Unicode().tag(sync=True)  # a restarted kernel no longer knows it

    def __init__(self, *, asks_who: bool) -> None:
        super().__init__(asks_who=asks_who)
        self.comm_id = self.model_id
