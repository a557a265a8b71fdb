"""A file on its way from the browser, a chunk at a time."""

import io
from dataclasses import dataclass, field

from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.ui.state.state import File, State
from nbx_widgets.ui.widgets.elements import Do


@dataclass
class Upload:
    do: Do | None  # what the file is for
    name: str
    size: int
    _received: io.BytesIO = field(default_factory=io.BytesIO)

    def add(self, start: int, chunk: bytes) -> bool:
        """Whether more is wanted."""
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
