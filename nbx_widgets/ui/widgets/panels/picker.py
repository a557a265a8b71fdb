"""The query picker: search the rows, step through a list of them, or type a query."""

from nbx_widgets.charts.wording import row_summary, shortened
from nbx_widgets.data.dataset import REMOVED, UNLABELLED
from nbx_widgets.ui.state import queries, view
from nbx_widgets.ui.state.state import RowList, State
from nbx_widgets.ui.widgets.controls import button, combo, page, result, select, stepper
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.fields import cell_fields

_LISTS: dict[RowList, str] = {
    "all": "All training rows",
    "wrong": "Predicted wrongly",
    "unsure": "Least sure first",
    "unlabelled": "Unlabelled rows",
}
_NO_LABEL = {UNLABELLED: "no label", REMOVED: "removed"}


def render(state: State) -> Node:
    if not len(state.model.data.frame):
        return el(".bar.nowrap.only-typing", el("h2.lead-in", "Query"), _form(state))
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
            stepper(queries.step, place, sizes[current]),
            button("Type a query", Do(view.flip, "typing"), aria_expanded=is_typing),
        ),
        _form(state) if is_typing else None,
    )


def _results(state: State) -> Child:
    data, rows = state.model.data, queries.offered_rows(state)
    if not len(rows):
        return el("p.empty", "No row matches.")
    start, stop, pager = page(state, "rows", len(rows), 8)
    data.prefetch(rows[start:stop])
    results = []
    for row in rows[start:stop].tolist():
        label = data.label_of(row)
        content = (
            el("b.row-id", str(data.id_of(row))),
            el("span.name", row_summary(data, data.cells_of(row))),
            el(
                "span.muted",
                _NO_LABEL[int(data.codes[row])] if label is None else shortened(str(label), 36),
            ),
        )
        results.append(result(content, Do(queries.explain_row, row)))
    return [*results, pager]


def _form(state: State) -> Node:
    return el(
        "form.typing",
        cell_fields(state, {} if state.original.row else state.original.query.cells),
        el("button.button.primary", "Explain", type="submit"),
        submit=Do(queries.explain_typed),
        data_draft=True,
    )
