"""What edits have changed in a table, and the table with those changes made."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import REMOVED, Dataset
from nbx_widgets.data.edits.rows import joint_of
from nbx_widgets.data.schema.cells import LISTS, cell_text
from nbx_widgets.data.schema.storing import stored_like
from nbx_widgets.data.types import Ints
from nbx_widgets.io.loaded import LoadedData

Cells = dict[str, object]


class Corrections(NamedTuple):
    """Rows go by their place among all the rows of the file."""

    removed: set[int]
    changed: dict[int, Cells]  # only the cells that differ
    added: list[Cells]
    last: int  # the table's last row, after which the added ones go

    def __bool__(self) -> bool:
        return bool(self.removed or self.changed or self.added)


def corrections(data: LoadedData) -> Corrections:
    count, places = len(data.examples.frame), data.examples.row_places
    place_of = list(range(count)) if places is None else places.tolist()
    changed: dict[int, Cells] = {}
    for name in data.frame.columns:
        old, new = (frame[name].iloc[:count] for frame in (data.unedited, data.frame))
        if not old.equals(new):
            for place, was, now in zip(place_of, old.tolist(), new.tolist(), strict=True):
                if was is not now and cell_text(was) != cell_text(now):
                    changed.setdefault(place, {})[name] = now
    added = data.frame.iloc[[row for row in own_rows(data).tolist() if row >= count]]
    return Corrections(
        {place_of[row] for row in np.flatnonzero(data.codes[:count] == REMOVED).tolist()},
        changed,
        [dict(zip(added.columns, row, strict=True)) for row in _tuples(added)],
        place_of[-1],
    )


def own_rows(data: Dataset) -> Ints:
    """Positions. A row from a file of queries belongs to the data only once it has a label."""
    is_own = data.codes != REMOVED
    queries = np.array(data.queries, dtype=np.intp)
    is_own[queries] = data.codes[queries] >= 0
    return np.flatnonzero(is_own)


def as_text(data: Dataset, name: str, cell: object) -> str:
    """A list is joined as its column will split it again."""
    if isinstance(cell, LISTS) and name in data.encoder.columns:
        return joint_of(data.encoder.columns[name]).join(map(cell_text, cell))
    return cell_text(cell)


def in_type_of(example: object, data: Dataset, name: str, cell: object) -> object:
    """An edited cell, for a file whose column holds values like `example`."""
    return stored_like(example, cell, data.notation_of(name))


class PlainTable(NamedTuple):
    headings: list[str] | None
    columns: list[str]  # the data's names for them
    rows: Iterator[tuple[object, ...]]


def plain_table(data: Dataset) -> PlainTable:
    """The header and the rows alone, for a format other than that of the data's file."""
    frame = data.rows_as_written(own_rows(data))
    headings: list[str] | None = list(frame.columns)
    if isinstance(data, LoadedData) and data.source.origin:
        table = data.examples
        written = [table.headings.get(name, name) for name in frame.columns]
        headings = written if table.has_header else None
    elif data.id_column is None:
        frame = _with_ids(frame, data)
        headings = list(frame.columns)
    return PlainTable(headings, list(frame.columns), _tuples(frame))


def _with_ids(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """With the index in front, unless that only counted the rows."""
    index = data.source.frame.index if isinstance(data, LoadedData) else data.frame.index
    if index.name in frame.columns:
        return frame
    if index.name is None and index.to_flat_index().equals(pd.RangeIndex(len(index))):
        return frame
    levels = pd.DataFrame(
        [dict(enumerate(own if isinstance(own, tuple) else [own])) for own in frame.index],
        dtype=object,
    )
    names: list[str] = []
    for level in range(levels.shape[1]):
        own = index.names[level] if level < index.nlevels else None
        name = "id" if own is None else str(own)
        while name in names or name in frame.columns:
            name = f"row {name}"
        names.append(name)
    return pd.concat([levels.set_axis(names, axis=1), frame.reset_index(drop=True)], axis=1)


def _tuples(frame: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    # A 32-bit 0.1 would otherwise come out as 0.10000000149011612.
    singles = [name for name, dtype in frame.dtypes.items() if dtype == np.float32]
    exact = frame.astype(dict.fromkeys(singles, str)).astype(dict.fromkeys(singles, float))
    return iter(exact.itertuples(index=False, name=None))
