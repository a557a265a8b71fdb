"""Horizontal bars that may start anywhere on their axis."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nbx_widgets.charts.graph import Mark
from nbx_widgets.data.types import Floats

INK = "var(--ink, black)"  # the colour of text, in whichever theme
PREDICTED, ACTUAL, BEFORE = "◆", "▲", "◇"


class Stroke(NamedTuple):
    """A line across the rows."""

    x: float
    first_row: int
    last_row: int


class Drawing(NamedTuple):
    starts: Floats  # by row, where its first segment begins
    lengths: Floats  # segments x rows, laid end to end
    colours: Sequence[str]  # by segment
    marks: Sequence[Mark]
    strokes: Sequence[Stroke]
    low: float
    high: float
    axis: str
    is_percent: bool


def padded(values: Iterable[float]) -> tuple[float, float]:
    """An axis that holds the values, with room for a mark at either end."""
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1]
    room = 0.03 * (high - low) if high - low > 1e-9 * max(abs(high), 1e-9) else abs(high) / 20 or 1
    return low - room, high + room
