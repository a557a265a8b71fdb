"""The tables that earlier releases may have made of a source that is read better today.

Up to 636d2b7, merged cells were left empty, a survey's extra headings were rows, and Cyrillic and
Greek were read as Western letters. a17200a could also take a title for the header, or the header
for data; drop rows at either end; join the rows between two stray quotes; and leave bytes and
far-off dates undecoded. Saved work holds a checksum, which tells the right table from the others,
so none of their guesses has to be kept.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import flattened
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io import table as all_cells
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.formats.delimited import read_grid
from nbx_widgets.io.formats.structured import frame_of, read_arrow
from nbx_widgets.io.formats.workbook import grid_of, open_sheet
from nbx_widgets.io.layout import MOST_TITLE_ROWS, Grid, find_table, is_repeat, table_at
from nbx_widgets.io.table import Reading, SourceFile, Table

_MOST_FOOTERS = 20


def earlier_readings(
    table: Table, label: str, columns: Collection[str], rows: int
) -> Iterator[Table]:
    """Yield the tables with this label column, these others, and so many labelled rows."""
    origin = table.origin
    if origin is None or origin.format == "Parquet":
        frame = _undecoded(table)
        if {label, *columns} <= set(frame.columns):
            yield replace(table, frame=frame)
        return
    if origin.text and origin.text.notes and origin.text.encoding != "cp1252":  # it was a guess
        with suppress(NbxError):
            western = replace(origin.reading, encoding="cp1252")
            table = read_table(origin.content, western, name=table.name, heading=label)
            assert table.origin is not None
            origin = table.origin
            yield table
    if table.column_places:
        grid, file = _unmended_grid(table, origin)
        with suppress(NbxError):
            heading = None if label.isdecimal() else label
            found = find_table(grid, table.name, origin.reading, heading, knows_surveys=False)
            yield replace(found.between(0, len(found.frame)), origin=file)
        file = replace(file, reading=Reading(keep_every_row=True))
        for cut in _cuts(grid, table, label, columns, rows):
            yield replace(cut, origin=file)


def starting_lines(table: Table) -> Ints:
    """Give each row a place in the source that is the same under every reading."""
    if table.row_places is None:
        return np.arange(len(table.frame))
    lines = table.origin.lines if table.origin else None
    return table.row_places if lines is None else lines[table.row_places]


def _undecoded(table: Table) -> pd.DataFrame:
    frame = table.frame.copy(deep=False)
    if table.origin:
        columns = flattened(read_arrow(table.origin.content, int96_unit="ns"))
        for name in frame.columns:
            if not str(columns[name].type).startswith("time64"):
                frame[name] = frame_of(columns.select([name]))[name].set_axis(frame.index)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        cells = [str(cell) if isinstance(cell, bytes) else cell for cell in frame[name]]
        frame[name] = pd.Series(cells, frame.index, dtype=object)
    return frame


def _unmended_grid(table: Table, origin: SourceFile) -> tuple[Grid, SourceFile]:
    if origin.text is None:
        return grid_of(open_sheet(origin.content, table.name, table.sheet), table.name), origin
    text = replace(origin.text, raw=origin.content)
    grid, file, _ = read_grid(text, origin.reading, mend_quotes=False)
    return grid, file


def _cuts(
    grid: Grid, table: Table, label: str, columns: Collection[str], rows: int
) -> Iterator[Table]:
    filled = all_cells.filled(grid.cells)
    lines = np.flatnonzero(filled.any(axis=1))
    for header in [*lines[: min(MOST_TITLE_ROWS, len(lines) - 1)].tolist(), None]:
        below, most_skipped = lines, MOST_TITLE_ROWS
        if header is not None:
            headings = grid.cells.iloc[header]
            if not (
                label[0].isdecimal()
                or any(label.startswith(h.strip()) for h in headings if h.strip())
            ):
                continue
            below, most_skipped = lines[lines > header], 1
            below = below[~is_repeat(grid.cells, header, below)]
        for skipped in range(min(most_skipped + 1, len(below) - rows + 1)):
            cut = table_at(grid, filled, table.name, header, below[skipped:])
            if not {label, *columns} <= set(cut.frame.columns):
                break
            labelled = np.flatnonzero(filled[below[skipped:], cut.column_places[label]])
            if len(labelled) < rows:
                break
            if len(labelled) - rows <= _MOST_FOOTERS:
                end = len(cut.frame) if len(labelled) == rows else int(labelled[rows])
                cut = replace(cut.between(0, end), overlong={})
                yield cut
                # Its footnotes may have held words under numbers, which no table can load.
                if end > labelled[rows - 1] + 1:
                    yield cut.between(0, int(labelled[rows - 1]) + 1)
