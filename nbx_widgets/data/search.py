"""Finding rows by what is written in them."""

from functools import cached_property

import numpy as np
import pandas as pd

from .types import Ints

_CELL_BREAK = "\x1f"


class RowSearch:
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._last: tuple[str, Ints] | None = None

    @cached_property
    def _lines(self) -> list[str]:
        frame = self._frame
        columns = [frame.index.astype(str).tolist()]
        columns += [cells.astype("string").fillna("").tolist() for _, cells in frame.items()]
        return [
            _CELL_BREAK.join(("", *cells, "")).casefold() for cells in zip(*columns, strict=True)
        ]

    def find(self, text: str) -> Ints:
        """Rows holding every word of `text`. First the row with that id, then such a cell."""
        text = text.strip().casefold()
        if self._last is None or self._last[0] != text:
            rows, ranks = self.matches(text)
            self._last = text, rows[np.argsort(ranks, kind="stable")]
        return self._last[1]

    def matches(self, text: str) -> tuple[Ints, Ints]:
        """The rows in their own order, and a rank for each; the lowest is the closest."""
        lines = self._lines
        rows = list(range(len(lines)))
        for word in text.split():
            rows = [row for row in rows if word in lines[row]]
        cell = _CELL_BREAK + text + _CELL_BREAK
        ranks = [(not lines[row].startswith(cell)) + (cell not in lines[row]) for row in rows]
        return np.array(rows, dtype=np.intp), np.array(ranks, dtype=np.int8)
