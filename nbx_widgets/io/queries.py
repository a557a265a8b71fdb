"""Rows to explain, from a second table. They follow the data's own rows, without labels."""

import re
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.encoder import notation_of, numbers_in
from nbx_widgets.data.later_rows import as_values, read_later_rows
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.schema.storing import example_of, stored_like
from nbx_widgets.errors import NbxError
from nbx_widgets.io.companion import read_companion
from nbx_widgets.io.dialect import NO_DELIMITER
from nbx_widgets.io.files import read_table
from nbx_widgets.io.loaded import LoadedData
from nbx_widgets.io.sources import TableSource
from nbx_widgets.io.table import Reading, Table


def with_queries(data: LoadedData, source: TableSource) -> LoadedData:
    table, encoder = read_queries(source, data), data.encoder
    rows, notes = read_later_rows(encoder, table.as_values(), table.row_name)
    cells = table.frame.drop(columns=data.label_column, errors="ignore")
    for name, column in encoder.columns.items():
        if name in cells and (notation := notation_of(column)):
            example = example_of(data.frame[name])
            values = as_values(notation, numbers_in(column, rows[name]))
            stored = [stored_like(example, value, notation) for value in values]
            cells[name] = pd.Series(stored, cells.index)
        elif name in cells and column.kind == "category" and cells[name].hasnans:
            cells[name] = rows[name]
    frame = append_queries(data.frame, cells)
    return replace(
        data,
        frame=frame,
        unedited=frame,
        queries=range(len(data.frame), len(frame)),
        codes=np.pad(data.codes, (0, len(rows)), constant_values=UNLABELLED),
        targets=None if data.targets is None else np.append(data.targets, [np.nan] * len(rows)),
        matrix=sparse.vstack([data.matrix, encoder.read_all(rows)], format="csr"),
        notes=(*data.notes, *(f"Queries: {note}" for note in (*table.notes, *notes))),
    )


def read_queries(source: TableSource, data: Dataset) -> Table:
    """The queries, under the data's names for the columns."""
    source, features = as_pandas(source), data.encoder.columns
    if isinstance(source, pd.DataFrame) and source.empty:
        raise NbxError("queries has no rows. Add some, or leave it out.")
    if isinstance(source, Table) and source.whole is not None:  # it has those names already
        return source
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if lines := plain_lines(path, path.name, data):
            return lines
    table = read_companion(source, data, data.encoder.headings)
    if not {*features, *data.encoder.headings} & set(table.frame.columns):
        raise NbxError(f"The queries have no feature column. They need: {listed(features)}.")
    if not table.has_header:
        table = table.noting(f"With no header, its columns are {listed(table.frame.columns)}.")
    return table


def plain_lines(file: Path | bytes, name: str, data: Dataset) -> Table | None:
    """One text a line, commas and all; unless a column's name or a label shows it is a table."""
    column, *others = data.encoder.essential
    if others or data.encoder.columns[column].kind != "text":
        return None
    known = [*data.column_names, *map(cell_text, data.labels)]
    try:
        table = read_table(file, Reading(header=False, delimiter=NO_DELIMITER), name=name)
    except NbxError:
        return None
    lines = table.frame.iloc[:, 0]
    if fold(lines.iloc[0]) == fold(column):
        table = table.between(1, len(lines))
    else:
        cells = {fold(cell) for line in lines.iloc[:5] for cell in re.split(r'[,;\t|"]', line)}
        if not cells.isdisjoint(map(fold, known)):
            return None
    return None if table.frame.empty else table.renamed({str(lines.name): column})


def append_queries(frame: pd.DataFrame, queries: pd.DataFrame) -> pd.DataFrame:
    # As objects, or the gaps would turn integers into floats.
    gapped = frame.columns.difference(queries.columns)
    widened = frame.astype({name: object for name in gapped if frame[name].dtype.kind in "iub"})
    ids = query_ids(len(queries), frame.index)
    return pd.concat([widened.set_axis(frame.index.to_flat_index()), queries.set_axis(ids)])


def query_ids(count: int, taken: pd.Index) -> pd.Index:
    """The ids "query 1", "query 2" and so on, with a longer stem if the data has such an id."""
    stem = "query"
    while True:
        ids = pd.Index([f"{stem} {number}" for number in range(1, count + 1)])
        if not ids.isin(taken).any():
            return ids
        stem = f"new {stem}"
