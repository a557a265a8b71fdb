"""The one description of a chart of horizontal bars, which the screen and the exports both draw."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from nbx_widgets.data.types import Floats, Label

Focus: TypeAlias = tuple[str | None, ...]  # feature names by colour; None leaves a colour free


@dataclass(frozen=True)
class Look:
    stacked: bool | None = None  # a bar a label, or a waterfall; None goes by the number of labels
    as_paper: bool = False  # the paper's rule for the focus, and absent tokens at full length
    split: bool = False  # each feature's prior and count apart
    zoom: bool | None = None  # cut long residuals short; None does so when they dominate
    all_labels: bool = False
    least_gain: float | None = None  # the cut-off of the feature-gain graph; None goes by the unit
    gain_lines: int = 12
    from_baseline: bool = False  # start the bars of twenty rows at the baseline that they share


def round_ticks(low: float, high: float, most: int = 7) -> list[float]:
    """Round numbers."""
    rough = (high - low) / (most - 1)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [
        n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ]


PREDICTED, ACTUAL, BEFORE = "◆", "▲", "◇"
CLEAR = "transparent"


class Line(NamedTuple):
    """What is written beside a bar, and what the bar is about."""

    name: str
    value: str
    was: str = ""  # the value before a what-if
    is_bold: bool = False
    badge: str = ""
    feature: str | None = None
    label: Label | None = None
    row: int | None = None


class Segment(NamedTuple):
    """A segment of every bar. Where its name does not fit on it, its number stands there."""

    colour: str
    lengths: Floats  # by line
    name: str = ""
    number: str = ""
    feature: str | None = None


class Key(NamedTuple):
    colour: str
    name: str
    number: str = ""
    feature: str | None = None


class Point(NamedTuple):
    """A sign on a line."""

    line: int
    x: float
    sign: str


class Stroke(NamedTuple):
    """A rule across some lines."""

    x: float
    first: int
    last: int


class Piece(NamedTuple):
    """The place of one layer on one line."""

    layer: int
    line: int
    start: float
    end: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Chart:
    headings: tuple[str, str]  # over the names and the values
    lines: Sequence[Line]
    layers: Sequence[Segment]  # laid end to end; or, if `is_paired`, one above the other
    axis: str
    high: float
    caption: Callable[[int, int], Sequence[str]]  # of a layer on a line
    low: float = 0.0
    starts: Floats | float = 0.0  # by line
    points: Sequence[Point] = ()
    strokes: Sequence[Stroke] = ()
    keys: Sequence[Key] = ()
    remarks: Sequence[str] = ()
    warning: str | None = None
    is_percent: bool = False
    is_paired: bool = False

    @property
    def lengths(self) -> Floats:
        """The lengths, as layers x lines."""
        return np.array([layer.lengths for layer in self.layers])

    def pieces(self) -> Iterator[Piece]:
        lengths = self.lengths
        ends = self.starts + (lengths if self.is_paired else lengths.cumsum(axis=0))
        for layer, line in np.argwhere(lengths > 0).tolist():
            end = float(ends[layer, line])
            yield Piece(layer, line, end - float(lengths[layer, line]), end)

    def share(self, x: float) -> float:
        """How far along the axis a value is, from 0 to 1."""
        return (x - self.low) / (self.high - self.low)

    def ticks(self) -> Iterator[tuple[float, str]]:
        return ((x, tick_text(x, self.is_percent)) for x in round_ticks(self.low, self.high))


def tick_text(x: float, is_percent: bool = False) -> str:
    text = f"{100 * x:,.6g}%" if is_percent else f"{x:,.12g}"
    if not is_percent and 1e6 <= abs(x) < 1e15:
        size, word = next(step for step in ((1e9, "bn"), (1e6, "m")) if abs(x) >= step[0])
        text = f"{x / size:,.9g}{word}"
    return text.replace("-", "−")


def padded(values: Iterable[float]) -> tuple[float, float]:
    """An axis that holds the values, with room for a sign at either end."""
    ordered = sorted(values)
    low, high = ordered[0], ordered[-1]
    room = 0.03 * (high - low) if high - low > 1e-9 * max(abs(high), 1e-9) else abs(high) / 20 or 1
    return low - room, high + room
