"""Horizontal bars in bqplot, whose rows line up with a column of names beside them.

The names are not tick labels: those cannot wrap, be clicked or take the keyboard's focus.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import bqplot
import numpy as np

from ..charts.graph import Mark
from ..core.types import Floats
from .elements import Child, Node, el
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
        self._marks = bqplot.Label(
            scales={"x": self._lengths, "y": self._rows},
            align="middle",
            default_size=11,
            font_weight="normal",
            enable_hover=False,
        )
        self._axis = bqplot.Axis(
            scale=self._lengths, side="top", label=title, label_offset="24px", tick_format=",~g"
        )
        self.widget = bqplot.Figure(
            marks=[self.bars, self._marks],
            axes=[self._axis],
            fig_margin={"top": AXIS_HEIGHT, "bottom": 0, "left": 8, "right": 14},
            padding_y=0,
            display_toolbar=False,
        )
        self.widget.add_class("nbx-figure")
        self.bars.on_hover(self._hovered)
        self.bars.on_element_click(self._clicked)

    def retitle(self, title: str) -> None:
        self._axis.label = title

    def show(
        self,
        lengths: Floats,
        colours: Sequence[str],
        extent: float,
        row_height: int,
        marks: Iterable[Mark] = (),
    ) -> None:
        """Draw `lengths`, which is segments x rows."""
        rows = lengths.shape[1]
        self.widget.layout.height = f"{AXIS_HEIGHT + rows * row_height}px"
        # Bottom up. The scale's own `reverse` would flip the rows again at each new domain.
        self._rows.domain = list(range(rows))[::-1]
        self._lengths.max = extent
        with self.bars.hold_sync():
            self.bars.x, self.bars.y, self.bars.colors = np.arange(rows), lengths, list(colours)
        # The mark cannot be empty, so it always holds one blank.
        y, x, text, inks = zip(Mark(0, 0.0, " ", "#000000"), *marks, strict=True)
        with self._marks.hold_sync():
            self._marks.x, self._marks.y = np.array(x), np.array(y)
            self._marks.text, self._marks.colors = np.array(text), list(inks)

    def _place(self, event: dict[str, Any]) -> tuple[int, int] | None:
        """The segment and row of an event, unless the bars have shrunk since it was sent."""
        place = event["data"]["subIndex"], event["data"]["index"]
        return place if np.less(place, np.atleast_2d(self.bars.y).shape).all() else None

    def _hovered(self, _mark: object, event: dict[str, Any]) -> None:
        if place := self._place(event):
            self._tooltip.show(el("", (el("p", line) for line in self._caption(*place))))

    def _clicked(self, _mark: object, event: dict[str, Any]) -> None:
        if place := self._place(event):
            self._click(*place)


def row_names(heading: Child, rows: Child, row_height: int) -> Node:
    """The column that stands to the left of a BarFigure."""
    return el(
        "",
        el(".names-heading", heading),
        rows,
        style=f"--row:{row_height}px;--axis:{AXIS_HEIGHT}px",
    )
