"""The row picker: find a row by its id, or step through a list."""

from nbx_widgets.charts.networks.units import value_text
from nbx_widgets.ui.state.networks import rows
from nbx_widgets.ui.state.networks.state import NetworkState, RowList
from nbx_widgets.ui.widgets.controls import combo, page, result, select, stepper
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el

_LISTS: dict[RowList, str] = {
    "test": "Test rows",
    "training": "Training rows",
    "worst": "Largest misses first",
}


def render(state: NetworkState) -> Node:
    sizes = {name: size for name in _LISTS if (size := len(rows.rows_in(state, name)))}
    if not sizes:
        return el("")
    current, place = state.view.row_list, rows.place_in_list(state)
    lists = [(name, f"{_LISTS[name]} ({size:,})") for name, size in sizes.items()]
    return el(
        ".bar",
        el("h2.lead-in", "Row"),
        combo(state, "rows", "Find a row by its id", _results(state), Do(rows.explain_found)),
        select("Rows to step through", lists, current, Do(rows.choose_list)),
        stepper(rows.step, place, sizes[current]),
    )


def _results(state: NetworkState) -> Child:
    data, found = state.model.data, rows.found_rows(state)
    start, stop, pager = page(state, "rows", len(found), 8)

    def entry(row: int) -> Node:
        own = data.cells_of(row)
        cells = [(name, own[name]) for name in list(data.encoder.columns)[:12]]
        content = (
            el("b.row-id", str(data.id_of(row))),
            el("span.name", " · ".join(f"{name} {value_text(cell)}" for name, cell in cells)),
            None
            if data.label_of(row) is None
            else el("span.muted", value_text(data.label_of(row))),
        )
        return result(content, Do(rows.explain_row, row))

    entries = list(map(entry, found[start:stop].tolist()))
    return [entries or el("p.empty", "No row has such an id."), pager]
