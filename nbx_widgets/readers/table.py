"""What reading a file gives."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd


class Respelling(NamedTuple):
    """A column whose numbers were rewritten in plain notation."""

    original: "pd.Series[Any]"
    note: str


@dataclass(frozen=True, eq=False)
class Table:
    """A file's data rows, counted from 1, and what was decided on the way to them."""

    frame: pd.DataFrame
    name: str
    notes: tuple[str, ...] = ()
    has_header: bool = True
    sheets: tuple[str, ...] = ()  # all of a workbook's
    sheet: str | None = None  # the one that was read
    respellings: Mapping[str, Respelling] = field(default_factory=dict)

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def as_written(self, columns: Collection[str]) -> "Table":
        """Undo the respelling of columns that are no numbers after all, like the label "10%"."""
        undone = {name: was for name, was in self.respellings.items() if name in columns}
        frame = self.frame.copy(deep=False)
        for name, respelling in undone.items():
            frame[name] = respelling.original
        void = {respelling.note for respelling in undone.values()}
        return replace(
            self,
            frame=frame,
            notes=tuple(note for note in self.notes if note not in void),
            respellings={name: was for name, was in self.respellings.items() if name not in undone},
        )
