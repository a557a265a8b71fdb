"""Horizontal bars in bqplot, whose rows line up with a column of names beside them.

The names are not tick labels: those cannot wrap, be clicked or take the keyboard's focus. The
axis and the texts on the bars are not bqplot's either: each of its ticks and labels has the browser
restyle the page, which doubles the time of a click.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import bqplot
import numpy as np

from nbx_widgets.charts.graph import Mark
from nbx_widgets.charts.ticks import round_ticks
from nbx_widgets.data.types import Floats

from .elements import Child, Node, el
from .panel import box
from .surface import Dispatch, Surface

AXIS_HEIGHT = 40


class BarFigure:
    """The marks are made once and then updated: a rebuilt figure is slow and leaks widgets."""

    def __init__(
        self,
        dispatch: Dispatch,
        kind: str,
        title: str,
        caption: Callable[[int, int], Sequence[str]],
        click: Callable[[int, int], None],
    ) -> None:
        """`caption` and `click` take a segment and a row."""
        self._caption, self._click = caption, click
        self.is_shown = False
        self._tooltip = Surface(dispatch, "tooltip")
        self._rows = bqplot.OrdinalScale()
        self._lengths = bqplot.LinearScale(min=0, max=1)
        self.bars = bqplot.Bars(
            scales={"x": self._rows, "y": self._lengths},
            type=kind,
            orientation="horizontal",
            color_mode="element",
            padding=0.28,
            stroke="var(--jp-layout-color0, white)",
            tooltip=self._tooltip,
            tooltip_style={"opacity": 1},
        )
        self._marks = Surface(dispatch, "marks")
        self._title = title
        self._is_percent = False
        self._figure = bqplot.Figure(
            marks=[self.bars],
            fig_margin={"top": AXIS_HEIGHT, "bottom": 0, "left": 8, "right": 14},
            padding_y=0,
            display_toolbar=False,
        )
        self.widget = box("figure", self._marks, self._figure)
        self.bars.on_hover(self._hovered)
        self.bars.on_element_click(self._clicked)

    def retitle(self, title: str) -> None:
        self._title = title

    def show(
        self,
        lengths: Floats,
        colours: Sequence[str],
        extent: float,
        row_height: int,
        marks: Iterable[Mark] = (),
    ) -> None:
        """Draw `lengths`, which is segments x rows."""
        rows, self.is_shown = lengths.shape[1], True
        self._figure.layout.height = f"{AXIS_HEIGHT + rows * row_height}px"
        # Bottom up. The scale's own `reverse` would flip the rows again at each new domain.
        self._rows.domain = list(range(rows))[::-1]
        self._lengths.max = extent
        # To traitlets every array is new, and bqplot draws again for each.
        with self.bars.hold_sync():
            if len(self.bars.x) != rows:
                self.bars.x = np.arange(rows)
            if not np.array_equal(np.atleast_2d(self.bars.y), lengths):
                self.bars.y = lengths
            self.bars.colors = list(colours)
        self._marks.show(self._axis_and(marks, row_height))

    def _axis_and(self, marks: Iterable[Mark], row_height: int) -> Node:
        low, high = self._lengths.min, self._lengths.max

        def left(x: float) -> str:
            return f"left:{(x - low) / (high - low):.2%}"

        def tick(x: float) -> Node:
            text = f"{100 * x:,.12g}%" if self._is_percent else f"{x:,.12g}"
            return el(".grid-line", el("span", text.replace("-", "−")), style=left(x))

        def text(mark: Mark) -> Node:
            style = f"{left(mark.x)};top:{(mark.row + 0.5) * row_height:g}px;color:{mark.colour}"
            return el("span.on-bar", mark.text, style=style)

        return el(
            ".plot",
            el(".axis-title", self._title),
            map(tick, round_ticks(low, high)),
            map(text, marks),
            style="inset:{top}px {right}px {bottom}px {left}px".format(**self._figure.fig_margin),
        )

    def _place(self, event: dict[str, Any]) -> tuple[int, int] | None:
        """The segment and row of an event, unless those have gone since it was sent."""
        place = event["data"]["subIndex"], event["data"]["index"]
        is_drawn = self.is_shown and np.less(place, np.atleast_2d(self.bars.y).shape).all()
        return place if is_drawn else None

    def _hovered(self, _mark: object, event: dict[str, Any]) -> None:
        if place := self._place(event):
            self._tooltip.show(el("", (el("p", line) for line in self._caption(*place))))

    def _clicked(self, _mark: object, event: dict[str, Any]) -> None:
        if place := self._place(event):
            self._marks.is_busy = True  # bqplot sent the click, so no surface is waiting for it
            try:
                self._click(*place)
            finally:
                self._marks.is_busy = False


def row_names(heading: Child, rows: Child, row_height: int) -> Node:
    """The column that stands to the left of a BarFigure."""
    return el(
        "",
        el(".names-heading", heading),
        rows,
        style=f"--row:{row_height}px;--axis:{AXIS_HEIGHT}px",
    )
