"""A chart of bars in bqplot, whose lines meet a column of names beside them.

The names are not tick labels: those cannot wrap, be clicked or take the keyboard's focus. The
axis and the texts on the bars are not bqplot's either: each of its ticks and labels has the browser
restyle the page, which doubles the time of a click.
"""

from collections.abc import Callable
from typing import Any

import bqplot
import ipywidgets
import numpy as np

from nbx_widgets.ui.kit.controls import breakable, button, cautions, swatch
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.surface import Dispatch, Surface
from nbx_widgets.views import palette
from nbx_widgets.views.chart import CLEAR, Chart, Line, Piece, Segment

_MARGIN = {"top": 38, "bottom": 0, "left": 14, "right": 28}
_NARROWEST = 0.012  # of the axis; a narrower piece has no room for its number

_SIDES = "{top}px {right}px {bottom}px {left}px".format(**_MARGIN)
Target = Callable[[Line, Segment | None], Do | None]  # what a click on a line or its layer does


def box(name: str, *children: Any) -> Any:
    """Make a container that the style sheet lays out."""
    container = ipywidgets.Box(children)
    container.add_class(f"nbx-{name}")
    return container


class ChartView:
    """A figure whose marks are made once and updated: a rebuilt one is slow and leaks widgets."""

    def __init__(self, dispatch: Dispatch, target: Target) -> None:
        self._dispatch, self._target = dispatch, target
        self._chart: Chart | None = None
        self._tooltip, self._names, self._marks, self._legend = (
            Surface(dispatch, name) for name in ("tooltip", "names", "marks", "legend")
        )
        self._lines, self._lengths = bqplot.OrdinalScale(), bqplot.LinearScale(min=0, max=1)
        self._bars = bqplot.Bars(
            scales={"x": self._lines, "y": self._lengths},
            orientation="horizontal",
            color_mode="element",
            padding=0.22,
            stroke="var(--jp-layout-color0, white)",
            tooltip=self._tooltip,
            tooltip_style={"opacity": 1},
        )
        # The margins are the page's. With its own, a hidden figure would have a negative size.
        self._figure = bqplot.Figure(
            marks=[self._bars],
            fig_margin=dict.fromkeys(_MARGIN, 0),
            padding_y=0,
            display_toolbar=False,
        )
        self._figure.layout.margin = _SIDES
        figure = box("figure", self._marks, self._figure)
        self.widget = box("chart", box("bars", self._names, figure), self._legend)
        self._bars.on_hover(self._hovered)
        self._bars.on_element_click(self._clicked)

    def show(self, chart: Chart, line_height: int, footer: Child = None) -> None:
        self._chart, count = chart, len(chart.lines)
        lengths, colours = chart.lengths, [layer.colour for layer in chart.layers]
        if self._is_floating:  # each bar rides on a clear one that reaches to its start
            lengths, colours = np.vstack([chart.starts - chart.low, lengths]), [CLEAR, *colours]
        lengths = lengths + chart.low  # bqplot takes a length as its distance from `base`
        self._figure.layout.height = f"{count * line_height}px"
        # Bottom up. The scale's own `reverse` would flip the lines again at each new domain.
        self._lines.domain = list(range(count))[::-1]
        # To traitlets every array is new, and bqplot draws again for each.
        with self._lengths.hold_sync(), self._bars.hold_sync():
            self._lengths.min, self._lengths.max, self._bars.base = chart.low, chart.high, chart.low
            self._bars.type = "grouped" if chart.is_paired else "stacked"
            if len(self._bars.x) != count:
                self._bars.x = np.arange(count)
            if not np.array_equal(np.atleast_2d(self._bars.y), lengths):
                self._bars.y = lengths
            self._bars.colors = colours
        sizes = f"--line-height:{line_height}px;--axis:{_MARGIN['top']}px"
        heading = el(".names-heading", (el("span", text) for text in chart.headings))
        self._names.show(el("", heading, map(self._name, chart.lines), style=sizes))
        self._marks.show(_marks(chart, sizes))
        self._legend.show(_legend(chart, footer))

    def hide(self) -> None:
        """Let go of the chart, or its model would outlive a change of data."""
        self._chart = None

    @property
    def _is_floating(self) -> bool:
        return self._chart is not None and np.ndim(self._chart.starts) > 0

    def _name(self, line: Line) -> Node:
        content = (
            el("span.wrapped", breakable(line.name)),
            line.badge and el("span.badge", line.badge),
            line.was and el("span.was", line.was),
            el("span.number", line.value),
        )
        look, do = "line.bold" if line.is_bold else "line", self._target(line, None)
        return button(content, do, look, title=line.name) if do else el(f".{look}", content)

    def _place(self, event: dict[str, Any]) -> tuple[int, int] | None:
        """Find the layer and line of an event, unless those have gone since it was sent."""
        layer, line = event["data"]["subIndex"] - self._is_floating, event["data"]["index"]
        chart = self._chart
        is_drawn = chart and 0 <= layer < len(chart.layers) and line < len(chart.lines)
        return (layer, line) if is_drawn else None

    def _hovered(self, _mark: object, event: dict[str, Any]) -> None:
        place = self._place(event)
        lines = self._chart.caption(*place) if self._chart and place else ()
        self._tooltip.show(el("", (el("p", line) for line in lines)))

    def _clicked(self, _mark: object, event: dict[str, Any]) -> None:
        place, chart = self._place(event), self._chart
        if place and chart and (do := self._target(chart.lines[place[1]], chart.layers[place[0]])):
            self._marks.is_busy = True  # bqplot sent the click, so no surface is waiting for it
            try:
                self._dispatch(do)
            finally:
                self._marks.is_busy = False


def _marks(chart: Chart, sizes: str) -> Node:
    def at(x: float, line: float = 0) -> str:
        return f"left:{chart.share(x):.2%};--at:{line}"

    ticks = list(chart.ticks())
    zero = next((place for place, (x, _) in enumerate(ticks) if not x), 0)

    def tick(place: int, x: float, name: str) -> Node:
        """Draw a grid line. A narrow chart leaves every other one out, but never the 0."""
        return el(
            ".grid-line.minor" if (place - zero) % 2 else ".grid-line",
            el("span", name),
            style=at(x),
        )

    def text(piece: Piece) -> Child:
        layer, width = chart.layers[piece.layer], chart.share(piece.end) - chart.share(piece.start)
        if width < _NARROWEST or not (layer.name or layer.number):
            return None
        ink = "var(--ink)" if layer.colour == CLEAR else palette.ink(layer.colour)
        # A name that does not fit wraps out of sight, and so uncovers the number.
        name = el("span", layer.name, style=f"background:{layer.colour}") if layer.name else None
        style = f"{at(piece.start, piece.line)};width:{width:.2%};color:{ink}"
        return el(".on-bar", name, data_number=layer.number, style=style)

    return el(
        ".over-bars",
        el(".axis-title", chart.axis),
        (tick(place, x, name) for place, (x, name) in enumerate(ticks)),
        (el(".stroke", style=f"{at(x, top)};--to:{end}") for x, top, end in chart.strokes),
        map(text, chart.pieces()),
        (el(".point", sign, style=at(x, line)) for line, x, sign in chart.points),
        style=f"{sizes};inset:{_SIDES}",
    )


def _legend(chart: Chart, footer: Child) -> Node:
    """Draw the keys, except those of features, whose legend is the focus selector."""
    keys = (key for key in chart.keys if key.feature is None)
    entries = (el("span.key", swatch(key.colour, key.number), key.name) for key in keys)
    return el(
        "",
        el(".keys", footer, entries),
        cautions([chart.warning]),
        (el("p.remark", remark) for remark in chart.remarks),
    )
