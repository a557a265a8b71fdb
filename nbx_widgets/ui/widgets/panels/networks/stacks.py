"""Twenty rows at a time, as signed stacked bars. A click explains a row."""

from nbx_widgets.charts.networks.stacks import ROWS, Line, Stacks, stacks
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.networks import rows
from nbx_widgets.ui.state.networks.state import FROM_BASELINE, NetworkState
from nbx_widgets.ui.widgets.controls import button, page, swatch, switch
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.figure import row_names
from nbx_widgets.ui.widgets.panel import box
from nbx_widgets.ui.widgets.range_figure import RangeFigure
from nbx_widgets.ui.widgets.surface import Dispatch, Surface

_HEIGHT = 22
_BASELINE_HINT = "All rows have the same baseline. Leave it out, and their differences stand out."


class StacksPanel:
    _chart: Stacks

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._legend, self._lines = Surface(dispatch, "legend"), Surface(dispatch, "names")
        self.figure = RangeFigure(
            dispatch, lambda segment, row: self._chart.caption(segment, row), self._explain
        )
        self._body = box("chart", self._lines, self.figure.widget)
        self.widget = box("stacks", self._legend, self._body)

    def show(self, state: NetworkState) -> None:
        listed = rows.listed_rows(state)
        self._body.layout.display = None if len(listed) else "none"
        if not len(listed):
            self._legend.show(el("p.empty", "This model came without rows. Pass X to see them."))
            return
        pager = page(state, "stacks", len(listed), ROWS).pager
        chart = self._chart = stacks(
            state.original, rows.drawn_rows(state), from_baseline=state.is_on(FROM_BASELINE)
        )
        current = state.original.row and state.original.row.position
        heading = _columns("Row", *chart.titles)
        lines = (_line(line, line.row == current) for line in chart.lines)
        self._legend.show(_legend(state, chart, pager))
        self._lines.show(row_names(heading, lines, _HEIGHT))
        self.figure.draw(chart.drawing, _HEIGHT)

    def hide(self) -> None:
        self.figure.is_shown = False
        vars(self).pop("_chart", None)

    def _explain(self, place: int) -> None:
        self._dispatch(Do(rows.explain_row, int(self._chart.rows[place])))


def _columns(name: str, predicted: str, actual: str) -> list[Node]:
    return [el("span.name", name), el("span.column", predicted), el("span.column", actual)]


def _line(line: Line, is_current: bool) -> Node:
    return button(
        _columns(line.name, line.predicted, line.actual),
        Do(rows.explain_row, line.row),
        "label-row",
        aria_pressed=is_current,
        title=f"Explain row {line.name}. {line.actual}",
    )


def _legend(state: NetworkState, chart: Stacks, pager: Node | None) -> Node:
    is_on = state.is_on(FROM_BASELINE)
    start = switch("Start at the baseline", Do(view.flip, FROM_BASELINE), is_on, _BASELINE_HINT)
    keys = (el("span.key", swatch(each.colour, each.number), each.name) for each in chart.layers)
    return el(
        "",
        el(
            ".bar",
            el("span.muted", f"{chart.how_to_read} Click a row to explain it."),
            el("span.spacer"),
            start if chart.can_start_at_baseline else None,
            pager,
        ),
        chart.warning and el("p.caution", f"⚠ {chart.warning}"),
        el(".keys", keys),
    )
