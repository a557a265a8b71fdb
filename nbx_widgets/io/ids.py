"""What a row's id must be."""

from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.edits.frame import fresh_ids
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.notation import RowName
from nbx_widgets.data.types import Bools
from nbx_widgets.errors import NbxError


def ids_from(cells: "pd.Series[Any]", is_labelled: Bools, row_name: RowName) -> "pd.Index[Any]":
    """An id column's cells. A row with neither an id nor a label is given a fresh id."""
    column = str(cells.name)
    ids: pd.Index[Any] = pd.Index(cells).rename(None)
    lacking = np.array([not cell_text(cell).strip() for cell in cells.tolist()])
    if (lacking & is_labelled).any():
        row = row_name(int(np.argmax(lacking & is_labelled)))
        raise NbxError(
            f"{row[0].upper()}{row[1:]} has no id in {column!r}. Fill it in, or leave id out."
        )
    if lacking.any():
        filled = cells.to_numpy(dtype=object, copy=True)
        filled[lacking] = fresh_ids(ids[~lacking], int(lacking.sum()), "unlabelled")
        ids = pd.Index(filled.tolist())
    check_ids(ids, column)
    return ids


def check_ids(ids: pd.Index, column: str | None) -> None:
    if column is not None:
        for place, row_id in enumerate(ids.tolist(), 1):
            if not isinstance(row_id, str | int) and pd.api.types.is_list_like(row_id):
                raise NbxError(f"The id column {column!r} holds lists. Choose another.")
            if not cell_text(row_id).strip():
                raise NbxError(f"Row {place} has no id in {column!r}. Fill it in, or leave id out.")
    if ids.has_duplicates:
        twice = ids[ids.duplicated()].tolist()[0]
        advice = "Choose another id column" if column else "Call reset_index(drop=True) first"
        raise NbxError(f"Two rows have the id {twice!r}, but ids must be unique. {advice}.")
