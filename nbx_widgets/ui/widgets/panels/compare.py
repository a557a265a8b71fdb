"""The feature-gain panel: paired bars for two labels, and the sum that they add up to."""

from nbx_widgets.charts import palette
from nbx_widgets.charts.gains import GainGraph, gain_graph, gain_sum
from nbx_widgets.charts.graph import feature_caption, focus_keys
from nbx_widgets.charts.units import BITS, units_of
from nbx_widgets.charts.wording import counted, signed
from nbx_widgets.ui.state import focus, view
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import (
    PRESENCE_HINT,
    button,
    focus_tick,
    hinted,
    label_select,
    swatch,
)
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.figure import BarFigure, row_names
from nbx_widgets.ui.widgets.panel import box
from nbx_widgets.ui.widgets.surface import Dispatch, Surface

_ROW_HEIGHT = 26
_FEWEST, _MOST = 12, 768


class ComparePanel:
    _state: State
    _graph: GainGraph

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._controls, self._names, self._sum = (
            Surface(dispatch, name) for name in ("toolbar", "names", "sum")
        )
        self.figure = BarFigure(dispatch, "grouped", BITS.gain_axis, self._caption, self._toggle)
        self._chart = box("chart", self._names, self.figure.widget)
        self.widget = box("compare", self._controls, self._chart, self._sum)

    def show(self, state: State) -> None:
        graph = gain_graph(state.explanation, *state.pair, state.view.cutoff, state.view.gain_rows)
        self._state, self._graph = state, graph
        self._controls.show(_controls(state))
        self._chart.layout.display = None if graph.rows else "none"
        if graph.rows:
            self._names.show(_names(state, graph))
            self.figure.retitle(units_of(state.explanation).gain_axis)
            self.figure.show(graph.terms, [palette.FOR, palette.AGAINST], graph.extent, _ROW_HEIGHT)
        self._sum.show(_sum(state, graph))

    def hide(self) -> None:
        self.figure.is_shown = False
        vars(self).pop("_state", None)
        vars(self).pop("_graph", None)

    def _caption(self, _segment: int, place: int) -> list[str]:
        explanation, rows = self._state.explanation, self._graph.rows[place : place + 1]
        return [
            line
            for row in rows
            for line in (
                f"{row.name} {row.presence}: gain {signed(row.gain)} {units_of(explanation).name}",
                *(
                    feature_caption(explanation, row.feature, explanation.code(label))[0]
                    for label in self._state.pair
                ),
            )
        ]

    def _toggle(self, _segment: int, place: int) -> None:
        for row in self._graph.rows[place : place + 1]:
            self._dispatch(Do(focus.toggle_focus, self._state.model.features.names[row.feature]))


def _controls(state: State) -> Node:
    first, second = state.pair
    cutoff = el(
        "input.input.short",
        type="number",
        min=0,
        step=0.1,
        value=f"{state.view.cutoff:g}",
        change=Do(view.set_cutoff),
        aria_label="Cut-off",
    )
    return el(
        ".bar",
        swatch(palette.FOR),
        label_select(state, "First label", first, Do(focus.set_first)),
        el("span.muted", "(upper bar) against"),
        swatch(palette.AGAINST),
        label_select(state, "Second label", second, Do(focus.set_second)),
        el("span.spacer"),
        el(
            "label.value",
            hinted("Cut-off", "Features with a smaller gain, either way, are not drawn."),
            cutoff,
            units_of(state.explanation).name,
        ),
    )


def _names(state: State, graph: GainGraph) -> Node:
    keys = focus_keys(state.explanation, state.choices.focus)
    rows = []
    for row in graph.rows:
        name = state.model.features.names[row.feature]
        content = (
            focus_tick(keys, row.feature),
            el("span.name", row.name),
            el("span.muted", row.presence),
            el("span.number", signed(row.gain)),
        )
        is_ticked = name in state.choices.focus
        do = Do(focus.toggle_focus, name)
        rows.append(
            button(
                content, do, "label-row", role="checkbox", aria_checked=is_ticked, title=row.name
            )
        )
    gain = hinted("Gain", units_of(state.explanation).gain_hint)
    heading = hinted("Feature, (P)resent or (A)bsent", PRESENCE_HINT), gain
    return row_names(heading, rows, _ROW_HEIGHT)


def _sum(state: State, graph: GainGraph) -> Node:
    shown, total, most = len(graph.rows), graph.beyond_cutoff, state.view.gain_rows
    count = f"{counted(total, 'feature')} beyond the cut-off"
    more = button("Show more", Do(view.set_option, "gain_rows", 4 * most), "link", key="more")
    fewer = button("Show fewer", Do(view.set_option, "gain_rows", _FEWEST), "link")
    return el(
        "",
        el(
            ".bar.small",
            f"The {shown:,} strongest of {count}." if shown < total else f"{count}.",
            more if shown < total and most < _MOST else None,
            fewer if shown > _FEWEST else None,
        ),
        el("p.equation", gain_sum(state.explanation, *state.pair)),
    )
