"""Rows to predict: a file, pasted lines, or the data's rows without a label."""

from dataclasses import replace

import pandas as pd

from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io.companion import read_like
from nbx_widgets.io.new_rows import NewRows, read_new_rows
from nbx_widgets.ui.state import lists, view
from nbx_widgets.ui.state.rows import NewTable
from nbx_widgets.ui.state.state import State

_PASTED = "Pasted lines"


def use_rows(state: State, name: str, read: NewRows, positions: Ints | None = None) -> State:
    table = NewTable(replace(read, name=name), positions)
    state = view.forget(
        view.open_page(state, "predict"), "new", "new sort", "new only", "new label"
    )
    is_walked = state.view.walk and state.view.walk.asked and state.view.walk.asked.source == "new"
    return state.viewing(new_rows=table, walk=None if is_walked else state.view.walk)


def paste(state: State, text: str) -> State:
    data, lines = state.model.data, [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise NbxError("Paste at least one line.")
    if len(data.encoder.essential) > 1:
        return use_rows(
            state, _PASTED, read_new_rows(read_like(text.encode(), _PASTED, data), data)
        )
    frame = pd.DataFrame({data.encoder.essential[0]: lines}, range(1, len(lines) + 1))
    return use_rows(state, _PASTED, read_new_rows(frame, data))


def take_unlabelled(state: State) -> State:
    data, rows = state.model.data, lists.found(state, lists.UNLABELLED_ROWS).rows
    rows = rows[rows < len(data.codes)]
    frame = data.table_of(rows) if data.edit_obstacle else data.rows_as_written(rows)
    if data.id_column is None and "id" not in frame:
        frame.insert(0, "id", data.ids_of(rows))
    return use_rows(state, lists.UNLABELLED_ROWS.title, read_new_rows(frame, data), rows)


def clear(state: State) -> State:
    return state.viewing(new_rows=None)
