"""The form for a training row's cells and label, or for a new row."""

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.state import NEW_ROW, State
from nbx_widgets.ui.widgets.elements import Child, Do, el
from nbx_widgets.ui.widgets.fields import cell_fields


def render(state: State) -> tuple[str, Child]:
    """A new row starts as the one that is explained."""
    data, row = state.data, state.pick("editing")
    is_new, listing = row == NEW_ROW, f"nbx-labels-{id(data)}"
    cells = state.original.query.cells if is_new else data.cells_of(row)
    label = el(
        "input.input",
        name=edits.LABEL_FIELD,
        value="" if is_new else cell_text(data.label_of(row)),
        list=listing,
        autocomplete="off",
    )
    form = el(
        "form.typing",
        cell_fields(data, cells, edits.CELL_PREFIX),
        el("label.field.wide", el("span.muted", f"{data.label_column} (to predict)"), label),
        el("datalist", (el("option", value=str(own)) for own in data.labels), id=listing),
        el("button.button.primary", "Add the row" if is_new else "Apply", type="submit"),
        submit=Do(edits.submit_row, None if is_new else data.id_of(row)),
        data_draft=True,
    )
    return "A new training row" if is_new else f"Edit row {data.id_of(row)}", form
