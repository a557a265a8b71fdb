"""Horizontal bars that may start anywhere on their axis, with marks and lines across them."""

from collections.abc import Callable, Sequence

import bqplot
import numpy as np

from nbx_widgets.charts.networks.drawing import INK, Drawing

from .figure import BarFigure
from .surface import Dispatch


class RangeFigure(BarFigure):
    """Each bar rides on a clear segment that reaches from the left edge to its start."""

    def __init__(
        self,
        dispatch: Dispatch,
        caption: Callable[[int | None, int], Sequence[str]],
        click: Callable[[int], None],
    ) -> None:
        """`caption` takes a segment, or None beside the bar, and a row. `click` takes a row."""
        super().__init__(
            dispatch,
            "stacked",
            "",
            lambda segment, row: caption(segment - 1 if segment else None, row),
            lambda _segment, row: click(row),
        )
        self._strokes = bqplot.Lines(
            scales={"x": self._lengths, "y": self._rows},
            colors=[INK],
            stroke_width=0,  # the style sheet sets it; here it would push the rows out of line
            enable_hover=False,
        )
        # A number at either end of the axis needs half its width beside it.
        self._figure.fig_margin = {**self._figure.fig_margin, "left": 30, "right": 30}
        self._figure.marks = [self._strokes, self.bars]
        self.widget.add_class("nbx-range")

    def draw(self, drawing: Drawing, row_height: int) -> None:
        low, strokes = drawing.low, drawing.strokes
        self._title, self._is_percent = drawing.axis, drawing.is_percent
        # bqplot takes each segment's length as its distance from `base`.
        lengths = low + np.vstack([drawing.starts - low, drawing.lengths])
        with self._lengths.hold_sync(), self.bars.hold_sync():
            self._lengths.min = self.bars.base = low
            colours = ["transparent", *drawing.colours]
            self.show(lengths, colours, drawing.high, row_height, drawing.marks)
        with self._strokes.hold_sync():
            self._strokes.x = np.array([[stroke.x, stroke.x] for stroke in strokes])
            self._strokes.y = np.array([[stroke.first_row, stroke.last_row] for stroke in strokes])
