"""The training rows that are most like this one."""

from nbx_widgets.charts.networks.neighbours import Neighbour, neighbours
from nbx_widgets.ui.state.networks import rows
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import button
from nbx_widgets.ui.widgets.elements import Do, Node, el


def render(state: NetworkState) -> Node:
    if not len(state.model.data):
        return el("p.empty", "This model came without training rows. Pass X to see them.")
    table = neighbours(state.explanation, state.focus)
    heading = el("tr", (el("th", title) for title in table.titles), el("th"))
    return el(
        "",
        el("p.place-among", table.sentence),
        el(".scroller", el("table.grid", heading, map(_row, table.lines))),
        el("p.remark", table.remark),
    )


def _row(line: Neighbour) -> Node:
    cells = (el("td", text) for text in line.cells)
    if line.row is None:
        return el("tr.own", cells, el("td"))
    return el("tr", cells, el("td", button("Explain", Do(rows.explain_row, line.row), "link")))
