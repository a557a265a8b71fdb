"""Finding rows by what is written in them."""

from functools import cached_property

import numpy as np

from .dataset import Dataset
from .types import Ints

_CELL_BREAK = "\x1f"


class RowSearch:
    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._last: tuple[str, Ints] | None = None

    @cached_property
    def _lines(self) -> list[str]:
        frame = self._data.frame
        columns = [frame.index.astype(str).tolist()]
        columns += [cells.astype("string").fillna("").tolist() for _, cells in frame.items()]
        return [
            _CELL_BREAK.join(("", *cells, "")).casefold() for cells in zip(*columns, strict=True)
        ]

    def find(self, text: str) -> Ints:
        """Rows holding every word of `text`. First the row with that id, then such a cell."""
        text = text.strip().casefold()
        if self._last is None or self._last[0] != text:
            self._last = text, self._search(text)
        return self._last[1]

    def _search(self, text: str) -> Ints:
        lines = self._lines
        rows = list(range(len(lines)))
        for word in text.split():
            rows = [row for row in rows if word in lines[row]]
        cell = _CELL_BREAK + text + _CELL_BREAK
        rows.sort(key=lambda row: (not lines[row].startswith(cell), cell not in lines[row]))
        return np.array(rows, dtype=np.intp)
