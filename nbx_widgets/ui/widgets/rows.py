"""A training row in a list: its cells, where it leads, and how to edit it."""

from collections.abc import Collection, Iterator

from nbx_widgets.charts.trace import excerpt
from nbx_widgets.charts.verdict import TWIN_HINT
from nbx_widgets.charts.wording import counted
from nbx_widgets.ui.state import edits, lookup, queries, questions, review, view
from nbx_widgets.ui.state.state import NEW_ROW, State

from .controls import button
from .elements import Child, Do, Node, el
from .fields import cell_fields


def row_card(
    state: State,
    row: int,
    marked: Collection[int] = (),
    *,
    note: Child = None,
    actions: Child = None,
) -> Node:
    """`marked` are the slots to highlight; `note` and `actions` are the list's own."""
    data = state.model.data

    def cells() -> Iterator[Node]:
        for column, stretches in excerpt(data, row, marked):
            text = (el("mark", s.text) if s.slot is not None else s.text for s in stretches)
            yield el("span.cell", el("span.muted", f"{column}: "), text)

    return el(
        ".row-card",
        el(
            ".bar",
            el("b.row-id", str(data.id_of(row))),
            el("span.row-label", str(data.label_of(row))),
            note,
            el(
                "span.row-actions",
                actions,
                edit_buttons(state, row),
                button("Explain", Do(queries.explain_row, row), title="Make this row the query"),
                button(
                    "Trace", Do(lookup.trace_row, row), title="See where its features come from"
                ),
            ),
        ),
        row_form(state, row) or el(".excerpt", cells()),
        key=row,
    )


def twin_notice(state: State, row: int) -> Node | None:
    data = state.model.data
    if state.edit_obstacle or data.codes[row] < 0 or not len(twins := questions.twins(state, row)):
        return None
    others = int((data.codes[twins] != data.codes[row]).sum())
    text = f"It has {counted(len(twins), 'twin')}"
    text += f", {others:,} with another label." if others else "."
    return button(text, Do(review.open_twins, row), "link", title=TWIN_HINT)


def edit_buttons(state: State, row: int) -> Child:
    if state.edit_obstacle:
        return None
    remove = Do(edits.remove_rows, state.model.data.id_of(row))
    return [
        form_button(state, "Edit", row, "Change its label or its cells"),
        button("Remove", remove, title="Take it out of the training data"),
    ]


def form_button(state: State, text: str, row: int, hint: str) -> Node:
    is_open = state.view.editing == row
    do = Do(view.set_option, "editing", None if is_open else row)
    return button(text, do, aria_expanded=is_open, title=hint, key="form")


def row_form(state: State, row: int) -> Node | None:
    """The form for a row, or for NEW_ROW, while it is open. A new row starts as the query."""
    if state.view.editing != row:
        return None
    data, is_new = state.model.data, row == NEW_ROW
    label = None if is_new else data.label_of(row)
    labels = ([""] if label is None else []) + [str(known) for known in data.labels]
    choice = el(
        "select.select",
        (el("option", text or "Choose…", value=text) for text in labels),
        name=edits.LABEL_FIELD,
        value="" if label is None else str(label),
        autofocus=True,
    )
    new_label = el("input.input", name=edits.NEW_LABEL_FIELD, autocomplete="off")
    cells = state.original.query.cells if is_new else data.cells_of(row)
    return el(
        "form.typing",
        el("label.field.wide", "Label", choice),
        el("label.field", "or a new label", new_label),
        el("span.line-break"),
        cell_fields(state, cells, edits.CELL_PREFIX),
        el("button.button.primary", "Add the row" if is_new else "Apply", type="submit"),
        button("Cancel", Do(view.set_option, "editing", None), data_escape=True),
        submit=Do(edits.submit_row, None if is_new else data.id_of(row)),
        data_draft=True,
    )
