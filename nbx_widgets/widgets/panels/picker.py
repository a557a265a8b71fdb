"""The query picker: search the rows, step through a list of them, or type a query."""

from ...charts.wording import row_summary, shortened
from ...core.encoder import Column
from ...readers.cells import cell_text
from ...state import queries, view
from ...state.state import RowList, State
from ..controls import button, combo, page, result, select
from ..elements import Child, Do, Node, el

_LISTS: dict[RowList, str] = {
    "all": "All training rows",
    "wrong": "Predicted wrongly",
    "unsure": "Least sure first",
    "unlabelled": "Unlabelled rows",
}


def render(state: State) -> Node:
    sizes = {name: len(queries.rows_in(state, name)) for name in _LISTS}
    current, place = state.view.row_list, queries.place_in_list(state)
    lists = [(n, f"{_LISTS[n]} ({size:,})") for n, size in sizes.items() if size or n == current]
    is_typing = state.is_on("typing")
    return el(
        "",
        el(
            ".bar",
            el("h2.lead-in", "Query"),
            combo(state, "rows", "Search the rows", _results(state), Do(queries.explain_found)),
            select("Rows to step through", lists, current, Do(queries.choose_list)),
            button("‹ Previous", Do(queries.step, -1)),
            el("span.place", f"{'–' if place is None else f'{place + 1:,}'} of {sizes[current]:,}"),
            button("Next ›", Do(queries.step, 1)),
            button("Type a query", Do(view.flip, "typing"), aria_expanded=is_typing),
        ),
        _form(state) if is_typing else None,
    )


def _results(state: State) -> Child:
    data, rows = state.model.data, queries.offered_rows(state)
    if not len(rows):
        return el("p.empty", "No row matches.")
    start, stop, pager = page(state, "rows", len(rows), 8)
    results = []
    for row in rows[start:stop].tolist():
        label = data.label_of(row)
        content = (
            el("b.row-id", str(data.id_of(row))),
            el("span.name", row_summary(data, row)),
            el("span.muted", "no label" if label is None else shortened(str(label), 36)),
        )
        results.append(result(content, Do(queries.explain_row, row)))
    return [*results, pager]


def _form(state: State) -> Node:
    return el(
        "form.typing",
        (
            _field(state, c, at == 0)
            for at, c in enumerate(state.model.data.encoder.columns.values())
        ),
        el("button.button.primary", "Explain", type="submit"),
        submit=Do(queries.explain_typed),
        data_draft=True,
    )


def _field(state: State, column: Column, is_first: bool) -> Node:
    typed = {} if state.original.row else state.original.query.cells
    value, name = cell_text(typed.get(column.name)), column.name
    separator = getattr(column, "separator", ";")
    hints = {
        "text": "any text",
        "tokens": f"tokens, with {separator} between",
        "number": "a number",
    }
    if column.kind == "category":
        features = state.model.features
        values = features.values[features.position(name)]
        options = (el("option", text, value=text) for text in ["", *values])
        return el("label.field", name, el("select.select", options, name=name, value=value))
    field = el(
        "input.input",
        name=name,
        value=value,
        placeholder=hints[column.kind],
        autocomplete="off",
        autofocus=is_first,
    )
    return el("label.field" if column.kind == "number" else "label.field.wide", name, field)
