"""The rows behind a count, in place of the page that has the count."""

from nbx_widgets.ui.state import lists
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import card
from nbx_widgets.ui.widgets.elements import Node, el
from nbx_widgets.ui.widgets.table import Marks, answer_columns, row_table
from nbx_widgets.views.wording import counted, slice_text


def render(state: State) -> Node:
    asked, data = state.view.listed, state.model.data
    assert asked is not None
    rows, marks = lists.found(state, asked), None
    if asked.lookup and (slot := lists.slot_of(data, asked.lookup)) is not None:
        marks = Marks(data, lambda _row: [slot], data.features.columns[data.features.of_slot[slot]])
    extra = answer_columns(state, rows.record) if rows.record is not None and len(rows.rows) else []
    size = counted(len(rows.rows), "test row" if asked.source == "test" else "row")
    size += slice_text(state.table_of(rows), asked.where)
    table = row_table(state, "listed", rows, extra, marks=marks)
    return card("listed", asked.title, el("span.muted", size), table)
