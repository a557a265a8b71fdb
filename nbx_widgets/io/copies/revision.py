"""What a copy of the user's file is to hold: changed cells, other rows, and added columns."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import LISTS, cell_text, fold
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.search import OUTPUT_MARK
from nbx_widgets.io.table import Format, Table

Cells = dict[str, object]  # by column


@dataclass(frozen=True, eq=False)
class Revision:
    """A table and the changes to it. A row is known by its place among all the rows of the file."""

    table: Table  # as it was read
    frame: pd.DataFrame  # with the changes made, for a format other than the file's
    removed: Set[int] = frozenset()
    changed: Mapping[int, Cells] = field(default_factory=dict)  # only the cells that differ
    added: Sequence[Cells] = ()  # they follow the table's last row
    new_columns: tuple[str, ...] = ()  # the last ones of `frame`
    shares: Set[str] = frozenset()  # the new columns that a workbook shows as percentages
    private: Set[str] = frozenset()  # hidden columns, which only their own workbook may keep
    is_sent_on: bool = False  # then not even that may
    read_from: Format | None = None  # says whether a cell such as "12" was text, or may be a number
    notations: Mapping[str, Notation | None] = field(default_factory=dict)
    joints: Mapping[str, str] = field(default_factory=dict)  # between the items of a list

    def with_columns(self, columns: pd.DataFrame, shares: Set[str] = frozenset()) -> "Revision":
        """Add columns that have a cell for each row of `frame`. A taken name gets " (nbx)"."""
        # A JSON record has one key for "user.name" and "user.age".
        taken = {fold(part) for name in self.frame.columns for part in (name, name.split(".")[0])}
        names = {}
        for wanted in columns.columns:
            name = wanted
            while fold(name) in taken:
                name += OUTPUT_MARK
            names[wanted] = name
        new = columns.rename(columns=names).reset_index(drop=True)
        return replace(
            self,
            frame=pd.concat([self.frame.reset_index(drop=True), new], axis=1),
            new_columns=(*self.new_columns, *names.values()),
            shares={*self.shares, *(names[name] for name in shares if name in names)},
        )

    @property
    def has_edits(self) -> bool:
        return bool(self.removed or self.changed or self.added)

    @property
    def fits_file(self) -> bool:
        """Whether there is a file to make the changes in. New columns need a header."""
        return self.table.origin is not None and (self.table.has_header or not self.new_columns)

    @cached_property
    def row_places(self) -> list[int]:
        places = self.table.row_places
        return list(range(len(self.table.frame))) if places is None else places.tolist()

    @cached_property
    def column_places(self) -> dict[str, int]:
        first = max(self.table.column_places.values()) + 1
        new = {name: place for place, name in enumerate(self.new_columns, first)}
        return {**self.table.column_places, **new}

    def cells_to_write(self) -> tuple[Mapping[int, Cells], Sequence[Cells]]:
        """Return `changed` and `added` with the cells of the new columns, and their headings."""
        names = self.new_columns
        if not names:
            return self.changed, self.added
        new = (dict(zip(names, row, strict=True)) for row in tuples(self.frame[list(names)]))
        kept = (place for place in self.row_places if place not in self.removed)
        changed = {place: self.changed.get(place, {}) | next(new) for place in kept}
        if self.table.header_place is not None:
            changed[self.table.header_place] = {name: name for name in names}
        return changed, [cells | next(new) for cells in self.added]

    @cached_property
    def public_columns(self) -> list[str]:
        return [name for name in self.frame.columns if name not in self.private]

    @property
    def headings(self) -> list[str] | None:
        """The header of the public columns, unless the file has none and needs none."""
        if not self.table.has_header:
            return self.public_columns if self.new_columns else None
        return [self.table.headings.get(name, name) for name in self.public_columns]

    def public_rows(self) -> Iterator[tuple[object, ...]]:
        return tuples(self.frame[self.public_columns])

    @cached_property
    def has_decimal_commas(self) -> bool:
        return any(getattr(each, "mark", None) == "," for each in self.notations.values())

    def unlisted(self, column: str, cell: object) -> object:
        """Join a list as its column will split it again. Any other cell stays as it is."""
        if isinstance(cell, LISTS):
            return self.joints.get(column, "; ").join(map(cell_text, cell))
        return cell

    def text(self, column: str, cell: object) -> str:
        return cell_text(self.unlisted(column, cell))


def tuples(frame: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    # A 32-bit 0.1 would otherwise come out as 0.10000000149011612.
    singles = [name for name, dtype in frame.dtypes.items() if dtype == np.float32]
    exact = frame.astype(dict.fromkeys(singles, str)).astype(dict.fromkeys(singles, float))
    return iter(exact.itertuples(index=False, name=None))
