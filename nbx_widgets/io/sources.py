"""Anything that `load` takes for a table, as a Table."""

from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from nbx_widgets.data.schema.frames import as_pandas, column_name
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.files import read_table
from nbx_widgets.io.table import Reading, Table

TableSource: TypeAlias = str | PathLike[str] | pd.DataFrame | Table


def table_of(source: object, reading: Reading | None = None, heading: str | None = None) -> Table:
    if isinstance(source, str | PathLike):
        return read_table(Path(source).expanduser(), reading, heading=heading)
    source = as_pandas(source)
    if not isinstance(source, Table | pd.DataFrame):
        kind = type(source)
        library = kind.__module__.partition(".")[0]
        raise NbxError(
            "load takes a file's path, a pandas, polars or Dask DataFrame, or a sparse matrix, "
            f"not {kind.__name__}{'' if library == 'builtins' else f' from {library}'}."
        )
    for option in reading.given if reading else ():
        raise NbxError(f"{option} describes a file, but the data is already read. Leave it out.")
    if isinstance(source, Table):
        return source
    frame = source.set_axis(list(map(column_name, source.columns)), axis=1)
    if frame.empty:
        raise NbxError("The data has no rows. It needs at least two, with different labels.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns are named {twice!r}. Rename one.")
    limits.check_shape(*frame.shape, "The data")
    return Table(frame, "Your data")
