"""Rows to predict, from a file, a table or a list."""

import os
from os import PathLike
from typing import Any, NamedTuple

import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.later_rows import read_later_rows
from nbx_widgets.data.schema.phrases import listed, quoted
from nbx_widgets.errors import NbxError

from .labels import integers_if_lossless
from .queries import read_queries
from .table import Table


class NewRows(NamedTuple):
    frame: pd.DataFrame  # by id: the feature columns, read by the training data's schema
    original: Table  # with every column as it came
    notes: tuple[str, ...]  # on how the file was read
    warnings: tuple[str, ...]  # on what puts the predictions in doubt


def read_new_rows(source: Any, data: Dataset) -> NewRows:
    """A file's ids are in the data's id column, if it has that, and otherwise count from 1."""
    encoder = data.encoder
    # Path.exists would raise on a long text.
    if isinstance(source, str) and not os.path.exists(source):  # noqa: PTH110
        raise NbxError(f"There is no file {quoted(source)}. To predict one text, put it in a list.")
    if isinstance(source, str | PathLike | Table):
        table = read_queries(source, data)
        frame = encoder.table_of(table.as_values())
        if data.id_column in table.frame and table.frame[data.id_column].ne("").all():
            frame = frame.set_axis(integers_if_lossless(table.frame[data.id_column]))
    else:
        frame = encoder.table_of(source)
        table = Table(frame, "Your rows")
    if not encoder.columns.keys() & set(frame.columns):
        raise NbxError(f"These rows have no feature column. They need: {listed(encoder.columns)}.")
    rows, warnings = read_later_rows(encoder, frame, table.row_name)
    return NewRows(
        rows,
        table if table.whole is None or _is_unnamed(table) else table.whole,
        table.notes,
        tuple(warnings),
    )


def _is_unnamed(table: Table) -> bool:
    """Whether the data's names are the only ones that the file's columns have."""
    return (
        not table.has_header
        and table.whole is not None
        and table.whole.frame.shape == table.frame.shape
    )
