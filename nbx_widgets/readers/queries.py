"""Rows to explain, from a second table. They follow the data's own rows, without labels."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from os import PathLike

import pandas as pd

from ..core.dataset import Dataset
from ..core.types import Kind, Label
from ..errors import NbxError
from .cells import cell_text, fold
from .companion import read_companion
from .phrases import listed
from .sources import TableSource, table_of
from .table import Table


def read_queries(
    source: TableSource,
    data: Table,
    label: str,
    labels: Collection[Label],
    features: Mapping[str, Kind],
    decimal: str | None,
) -> Table:
    """The queries, under the data's names for the columns."""
    if isinstance(source, pd.DataFrame) and source.empty:
        raise NbxError("queries has no rows. Add some, or leave it out.")
    columns = list(data.frame.columns)
    if isinstance(source, str | PathLike) and list(features.values()) == ["text"]:
        known = [*columns, *map(cell_text, labels)]
        if lines := _plain_lines(source, next(iter(features)), known):
            return lines
    layouts = [columns, [name for name in columns if name != label], features]
    table = read_companion(source, layouts, decimal)
    lacking = [column for column in features if column not in table.frame.columns]
    if len(lacking) == len(features):
        raise NbxError(f"The queries have no feature column. They need: {listed(features)}.")
    if not table.has_header:
        table = table.noting(f"With no header, its columns are {listed(table.frame.columns)}.")
    if lacking:
        table = table.noting(f"These columns are not there, and count as empty: {listed(lacking)}.")
    table = table.as_written([label])
    return replace(table, frame=table.frame.drop(columns=label, errors="ignore"))


def _plain_lines(path: TableSource, column: str, known: Collection[str]) -> Table | None:
    """One text a line, commas and all; unless a column's name or a label shows it is a table."""
    try:
        table = table_of(path, header=False, one_column=True)
    except NbxError:
        return None
    lines = table.as_written(table.frame.columns).frame.iloc[:, 0]
    if fold(lines.iloc[0]) == fold(column):
        lines = lines.iloc[1:]
    else:
        cells = {fold(cell) for line in lines.iloc[:5] for cell in re.split(r'[,;\t|"]', line)}
        if not cells.isdisjoint(map(fold, known)):
            return None
    if table.frame.shape[1] > 1 or lines.empty:
        return None
    return replace(table, frame=lines.to_frame(column), respellings={})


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


def query_rows(data: Dataset) -> range:
    """Where the queries are in data that was loaded with some: the last id counts them."""
    end = len(data.frame)
    return range(end - int(str(data.id_of(end - 1)).rpartition(" ")[2]), end)
