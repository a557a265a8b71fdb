"""What a row's id must be."""

import pandas as pd

from ..errors import NbxError
from .cells import cell_text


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
