"""The file that `work=` names: opened if it exists, and kept up to date."""

import os
from pathlib import Path
from typing import Any

from nbx_widgets.errors import NbxError
from nbx_widgets.io.writing import replacing
from nbx_widgets.ui.state.saving.store import OWNER_ONLY
from nbx_widgets.ui.state.state import File, State
from nbx_widgets.ui.state.work import decisions_in, open_work, reading


class ChangedElsewhereError(Exception):
    """The file holds decisions that this dashboard has not seen."""


class NamedFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        if not self.path.parent.is_dir():
            raise NbxError(f"Cannot keep work in {self.path}: there is no such folder.")
        if self.path.exists() and not self.path.is_file():
            raise NbxError(f"Cannot keep work in {self.path}. Name a file, such as work.json.")
        try:
            self.content = self._read()  # as this dashboard last saw it
        except OSError as error:
            raise NbxError(f"Cannot read {self.path}: {error.strerror}.") from None

    def opened_on(self, state: State) -> State:
        return open_work(state, File(self.path.name, self.content)) if self.content else state

    def write(self, content: bytes) -> None:
        with replacing(self.path, OWNER_ONLY) as file:
            now = self._read()
            if now not in (self.content, b"") and _decisions(now) != _decisions(self.content):
                raise ChangedElsewhereError
            file.write(content)
        self.content = content

    def _read(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""


def _decisions(content: bytes) -> dict[str, Any] | bytes | None:
    """Another tab that only looks at other rows has changed nothing that counts."""
    try:
        with reading(File("", content)) as work:
            decisions = decisions_in(work)
    except NbxError:
        return content or None
    return decisions if any(own for name, own in decisions.items() if name != "data") else None
