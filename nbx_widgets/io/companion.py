"""A second table, of queries or test rows, under the names of the data's columns."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.errors import NbxError
from nbx_widgets.io.examples import examples
from nbx_widgets.io.files import content_of, read_table
from nbx_widgets.io.loaded import LoadedData
from nbx_widgets.io.roles import match_column
from nbx_widgets.io.sources import TableSource, table_of
from nbx_widgets.io.table import Reading, Table


def read_companion(source: TableSource, data: Dataset, needed: Sequence[str]) -> Table:
    """Only the columns that the data has too, which may be none.

    Without a header, its columns are all of the data's, or all but the label, or those `needed`.
    """
    source = as_pandas(source)
    is_file = isinstance(source, str | PathLike)
    if not is_file and not isinstance(source, pd.DataFrame | Table):
        raise NbxError(
            f"queries and test take a file or a DataFrame with the columns {listed(needed)}, "
            f"not {type(source).__name__}."
        )
    label, columns = data.label_column, list(dict.fromkeys([*data.column_names, *needed]))
    layouts = [
        columns,
        [name for name in columns if name != label or label in needed],
        [name for name in columns if name in needed],
        [name for name in columns if name in needed and name in (label, *data.encoder.essential)],
    ]
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        table = read_like(path, path.name, data)
    else:
        table = table_of(source)
    names = _by_name(table, columns) or _by_place(table, layouts)
    own_label = next((own for own, name in names.items() if name == label), None)
    return examples(table, own_label).renamed(names)


def read_like(file: Path | bytes, name: str, data: Dataset) -> Table:
    """A file that goes with the data. What the user said of the data's file is tried first."""
    content = content_of(file, name)
    own = data.source.reading if isinstance(data, LoadedData) else Reading()
    columns = list(dict.fromkeys([*data.column_names, *data.encoder.headings]))
    told = replace(own, sheet=None, header=None, header_row=None)
    with suppress(UnicodeDecodeError):  # no text in another encoding is valid UTF-8 by chance
        told = replace(told, encoding=None) if told.encoding and content.decode() else told
    plain = Reading(keep_every_row=told.keep_every_row)
    readings = dict.fromkeys([told, replace(told, delimiter=None), plain])
    for reading in readings:
        # A few rows are too few to recognise a header in, but its names are known.
        with suppress(NbxError):  # a lone row leaves no data below a header
            headed = replace(reading, header=True)
            table = read_table(content, headed, name=name, heading=data.label_column)
            if _names_columns(list(table.frame.columns), columns):
                return table
    for reading in readings:
        with suppress(NbxError):  # some formats always name their columns
            table = read_table(content, replace(reading, header=False), name=name)
            is_split = table.frame.shape[1] > 1 or reading.delimiter is None
            if is_split and not _names_columns(table.frame.iloc[0].tolist(), columns):
                return table
    return read_table(content, replace(plain, header=True), name=name)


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
