"""Explain: why this prediction? The row, the verdict, the graph, and what lies behind them."""

from collections.abc import Callable

from nbx_widgets.ui.state import explaining, focus, lists, lookup, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import tabs
from nbx_widgets.ui.widgets.elements import Child, Do, el
from nbx_widgets.ui.widgets.figure import ChartView, box
from nbx_widgets.ui.widgets.pages.explain import (
    change,
    compare,
    graph,
    row,
    selector,
    source,
    training_rows,
    verdict,
)
from nbx_widgets.ui.widgets.surface import Dispatch, Surface
from nbx_widgets.views.chart import Chart, Layer, Line

_GRAPH_HEIGHT = 204  # that the lines share, while they are few
_TABS: dict[str, tuple[str, Callable[[State], Child]]] = {
    "rows": ("Training rows", training_rows.render),
    "compare": ("Compare labels", compare.render),
    "change": ("What would change it?", change.render),
    "around": ("Twenty rows", compare.render_around),
    "source": ("Source", source.render),
}


class ExplainPage:
    def __init__(self, do: Dispatch) -> None:
        self._row, self._verdict, self._toolbar, self._selector, self._strip, self._panel = (
            Surface(do, name)
            for name in ("query", "verdict", "toolbar", "selector", "strip", "panel")
        )
        self._why, self._detail = ChartView(do, _target), ChartView(do, _target)
        self._lower = box("lower", self._strip, self._panel)
        why = box("graph", self._toolbar, self._why.widget)
        self.widget = box("explain", self._row, self._verdict, why, self._selector, self._lower)

    def show(self, state: State) -> None:
        self.widget.layout.display = None
        chart = state.picture.why
        height = min(max(_GRAPH_HEIGHT // len(chart.lines), 32 if state.picture.graph else 23), 48)
        self._why.show(chart, height, graph.more_labels(state))
        self._toolbar.show(graph.toolbar(state))
        self._row.show(row.render(state))
        self._selector.show(selector.render(state))
        self._verdict.show(verdict.render(state))
        self._show_tab(state)

    def _show_tab(self, state: State) -> None:
        titles = {name: title for name, (title, _) in _TABS.items() if _is_offered(state, name)}
        current = state.pick("tab") if state.pick("tab") in titles else next(iter(titles))
        self._panel.show(el("", _TABS[current][1](state), key=current))
        if chart := _chart_of(state, current):
            # A figure takes a browser long to set up, so this one waits until it is needed.
            self._lower.children = self._strip, self._panel, self._detail.widget
            self._detail.show(
                chart, 28 if chart.is_paired else 22, compare.more_gains(state, chart)
            )
        else:
            self._detail.hide()
        self._detail.widget.layout.display = None if chart else "none"
        reveals, do = state.view.reveals, Do(view.reveal)
        self._strip.show(tabs("underlined.ruled", titles, current, do, data_reveal=reveals))

    def hide(self) -> None:
        self.widget.layout.display = "none"
        self._why.hide()
        self._detail.hide()
        for surface in (self._row, self._verdict, self._toolbar, self._selector, self._panel):
            surface.show(el(""))


def _is_offered(state: State, tab: str) -> bool:
    """What a model cannot do is left out."""
    data, picture = state.model.data, state.picture
    offered = {
        "rows": len(data.typical_positions) > 0,
        "compare": bool(data.labels),
        "change": bool(data.labels),
        "around": picture.has_rows_around,
    }
    return offered.get(tab, True)


def _chart_of(state: State, tab: str) -> Chart | None:
    if tab == "compare" and state.picture.gains.lines:
        return state.picture.gains
    return state.picture.rows_around if tab == "around" else None


def _target(line: Line, layer: Layer | None) -> Do | None:
    if feature := (layer and layer.feature) or line.feature:
        return Do(_look_up, feature, line.label)
    if line.label is not None:
        return Do(_compare_with, line.label)
    return None if line.row is None else Do(_open_row, line.row)


def _look_up(state: State, feature: str, label: object) -> State:
    if not _is_offered(state, "rows"):
        return state.telling(
            "This model came without its training rows, so there are none to show."
        )
    return lookup.open_segment(state, feature, label)


def _compare_with(state: State, label: object) -> State:
    return view.reveal(focus.compare_with(state, label), "compare")


def _open_row(state: State, position: int) -> State:
    row = state.explanation.row
    every = lists.TEST_ROWS if row and row.is_test else lists.EVERY_ROW
    return explaining.open_row(state, lists.found(state, every), position)
