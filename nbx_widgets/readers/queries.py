"""Rows to explain, from a second table. They follow the data's own rows, without labels."""

from collections.abc import Collection
from dataclasses import replace
from os import PathLike

import pandas as pd

from ..core.dataset import Dataset
from ..errors import NbxError
from .phrases import listed
from .roles import match_column
from .sources import TableSource, table_of
from .table import Table


def read_queries(
    source: TableSource, data: Table, label: str, features: Collection[str], decimal: str | None
) -> Table:
    """The queries, under the data's names for the columns."""
    if isinstance(source, pd.DataFrame) and source.empty:
        raise NbxError("queries has no rows. Add some, or leave it out.")
    if not isinstance(source, str | PathLike):
        table = table_of(source)
        names = _by_name(table, data)
    else:
        # A few rows are too few to recognise a header in, but its names are known.
        table = _file(source, header=True, decimal=decimal) if data.has_header else None
        names = _by_name(table, data) if table else {}
        if table is None or not names:
            table = table_of(source, header=False, decimal=decimal)
            names = _by_place(table, data, label, features)
            table = table.noting(f"With no header, its columns are {listed(names.values())}.")
    lacking = [column for column in features if column not in names.values()]
    if len(lacking) == len(features):
        raise NbxError(f"The queries have no feature column. They need: {listed(features)}.")
    if lacking:
        table = table.noting(f"These columns are not there, and count as empty: {listed(lacking)}.")
    kept = {own: name for own, name in names.items() if name != label}
    return replace(
        table,
        frame=table.frame[list(kept)].rename(columns=kept),
        respellings={kept[own]: was for own, was in table.respellings.items() if own in kept},
    )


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


def _file(source: TableSource, *, header: bool, decimal: str | None) -> Table | None:
    """None if it cannot be read so; reading it without a header then works, or says why not."""
    try:
        return table_of(source, header=header, decimal=decimal)
    except NbxError:
        return None


def _by_name(queries: Table, data: Table) -> dict[str, str]:
    matches = ((match_column(queries.frame.columns, name), name) for name in data.frame.columns)
    return {own: name for own, name in matches if own is not None}


def _by_place(queries: Table, data: Table, label: str, features: Collection[str]) -> dict[str, str]:
    """All of the data's columns, all but the label, or just the features."""
    columns = list(data.frame.columns)
    for names in (columns, [name for name in columns if name != label], list(features)):
        if len(names) == queries.frame.shape[1]:
            return dict(zip(queries.frame.columns, names, strict=True))
    return {}
