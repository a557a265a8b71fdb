"""Finding rows by what is written in them."""

import re
from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Ints

OUTPUT_MARK = " (nbx)"  # ends the name of a column that a model filled in
_CELL_BREAK = "\x1f"
_WHOLE_WORD = 2  # the rank of a row whose id and cells are not the text, but that has it as a word


def closeness(text: str) -> Callable[[str], int]:
    """Make a ranking of lines: 0 if `text` is whole words, 1 if it starts a word, else 2."""
    start = re.compile(rf"(?<![^\W_]){re.escape(text)}")
    whole = re.compile(rf"{start.pattern}(?![^\W_])")
    return lambda line: 2 if not start.search(line) else 0 if whole.search(line) else 1


class RowSearch:
    def __init__(self, frame: pd.DataFrame, label_column: str | None = None) -> None:
        self._frame, self._label_column = frame, label_column
        self._last: tuple[str, Ints] | None = None
        self._reads_label = True

    @cached_property
    def _lines(self) -> list[str]:
        """Each row's id and cells, with the label last. A model's guess is not what a row says."""
        written = (item for item in self._frame.items() if not str(item[0]).endswith(OUTPUT_MARK))
        in_order = sorted(written, key=lambda item: item[0] == self._label_column)
        columns = [self._frame.index.astype(str).tolist()]
        columns += [cells.astype("string").fillna("").tolist() for _, cells in in_order]
        return [
            _CELL_BREAK.join(("", *cells, "")).casefold() for cells in zip(*columns, strict=True)
        ]

    def find(self, text: str) -> Ints:
        """Find the rows with every word of `text`: that id, that cell, then by `closeness`."""
        text = text.strip().casefold()
        if self._last is None or self._last[0] != text:
            rows, ranks = self.matches(text)
            self._last = text, rows[np.argsort(ranks, kind="stable")]
        return self._last[1]

    @cached_property
    def _unlabelled(self) -> "RowSearch":
        """A search of the same lines that ignores the label."""
        search = copy(self)
        search._lines, search._reads_label = self._lines, self._label_column not in self._frame
        return search

    def holding(self, word: str) -> Ints:
        """Find the rows that hold a whole word. The label's name says nothing about a row."""
        rows, ranks = self._unlabelled.matches(word.casefold())
        whole: Ints = rows[ranks <= _WHOLE_WORD]
        return whole

    def matches(self, text: str) -> tuple[Ints, Ints]:
        """Return the matching rows in order, and a rank for each; the lowest is the closest."""
        lines, words = self._lines, text.split()
        rows = list(range(len(lines)))
        for word in words:
            rows = [row for row in rows if word in lines[row]]
        found = {row: lines[row] for row in rows}
        if not self._reads_label:
            cut = {row: line[: line.rindex(_CELL_BREAK, 0, -1) + 1] for row, line in found.items()}
            found = {row: line for row, line in cut.items() if all(word in line for word in words)}
        cell = _CELL_BREAK + text + _CELL_BREAK
        rank = closeness(text)
        ranks = [
            (not line.startswith(cell)) + (cell not in line) + rank(line) for line in found.values()
        ]
        return np.fromiter(found, np.intp), np.array(ranks, dtype=np.int8)
