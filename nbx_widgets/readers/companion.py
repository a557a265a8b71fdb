"""A second table, of queries or test rows, under the names of the data's columns."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike

import pandas as pd

from ..errors import NbxError
from .phrases import listed
from .roles import match_column
from .sources import TableSource, table_of
from .table import Table


def read_companion(
    source: TableSource, layouts: Sequence[Collection[str]], decimal: str | None
) -> Table:
    """Only the columns that the data has too, which may be none.

    Args:
        source: The second table.
        layouts: What its columns may be if it has no header; the first is all of the data's.
        decimal: A file's decimal mark, if the user gave it.
    """
    is_file = isinstance(source, str | PathLike)
    if not is_file and not isinstance(source, pd.DataFrame | Table):
        raise NbxError(
            f"queries and test take a file or a DataFrame with the columns {listed(layouts[-1])}, "
            f"not {type(source).__name__}."
        )
    table = _read_file(source, layouts[0], decimal) if is_file else table_of(source)
    return _renamed(table, _by_name(table, layouts[0]) or _by_place(table, layouts))


def _read_file(path: TableSource, columns: Collection[str], decimal: str | None) -> Table:
    """A few rows are too few to recognise a header in, but its names are known."""
    with suppress(NbxError):  # a lone row leaves no data below a header
        table = table_of(path, header=True, decimal=decimal)
        if _names_columns(list(table.frame.columns), columns):
            return table
    with suppress(NbxError):  # some formats always name their columns
        table = table_of(path, header=False, decimal=decimal)
        if not _names_columns(table.frame.iloc[0].tolist(), columns):
            return table
    return table_of(path, header=True, decimal=decimal)


def _names_columns(row: Sequence[str], columns: Collection[str]) -> bool:
    """A cell such as 1 may equal a column's name by chance, so one of those is not enough."""
    found = {match_column(columns, cell) for cell in row}
    return found == set(columns) or any(name and not name.isdecimal() for name in found)


def _by_name(table: Table, columns: Collection[str]) -> dict[str, str]:
    matches = ((match_column(table.frame.columns, name), name) for name in columns)
    return {own: name for own, name in matches if own is not None and table.has_header}


def _by_place(table: Table, layouts: Sequence[Collection[str]]) -> dict[str, str]:
    for names in layouts:
        if not table.has_header and len(names) == table.frame.shape[1]:
            return dict(zip(table.frame.columns, names, strict=True))
    return {}


def _renamed(table: Table, names: dict[str, str]) -> Table:
    return replace(
        table,
        frame=table.frame[list(names)].rename(columns=names),
        respellings={names[own]: was for own, was in table.respellings.items() if own in names},
    )
