"""Anything that `load` takes for a table, as a Table."""

from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..errors import NbxError
from . import limits
from .files import read_table
from .table import Table

TableSource: TypeAlias = str | PathLike[str] | pd.DataFrame | Table


def table_of(source: object, *, heading: str | None = None, **file_options: Any) -> Table:
    if isinstance(source, str | PathLike):
        return read_table(Path(source).expanduser(), heading=heading, **file_options)
    if not isinstance(source, Table | pd.DataFrame):
        raise NbxError(
            "load takes a file's path, a DataFrame or a sparse matrix, "
            f"not {type(source).__name__}."
        )
    if given := [option for option, value in file_options.items() if value is not None]:
        raise NbxError(f"{given[0]} describes a file, but the data is already read. Leave it out.")
    if isinstance(source, Table):
        return source
    frame = source.set_axis(list(map(_flat_name, source.columns)), axis=1)
    if frame.empty:
        raise NbxError("The data has no rows. It needs at least two, with different labels.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns are named {twice!r}. Rename one.")
    limits.check_shape(*frame.shape, "The data")
    return Table(frame, "Your data")


def _flat_name(name: object) -> str:
    levels = name if isinstance(name, tuple) else (name,)
    return " ".join(filter(None, map(str, levels)))
