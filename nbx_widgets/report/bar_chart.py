"""Rows of horizontal bars over an axis: stacked, paired or floating, as each bar has its start."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nbx_widgets.charts.ticks import round_ticks

from .drawing import INK, MUTED, PAPER, RULE, WIDTH, Block, Box, Shape, Text
from .fitting import width_of, wrapped
from .lettering import SWATCH, Swatch

_SIZE, _LINE, _GAP = 12, 14, 12
_NAME_WIDTHS = 110, 250
_NAME_LINES = 4
_TALLEST = 720  # a sheet of paper holds this much, with a heading and a legend


class Bar(NamedTuple):
    start: float
    end: float
    colour: str
    hint: str = ""
    lane: int = 0  # from the top, where a row has bars side by side


class Row(NamedTuple):
    name: str
    value: str
    bars: Sequence[Bar]
    marks: Sequence[tuple[float, str, str]] = ()  # on the bars: where, text and colour
    bold: bool = False
    swatch: Swatch | None = None
    points: Sequence[tuple[float, str]] = ()  # signs that must show on any colour


@dataclass(frozen=True)
class BarChart:
    rows: Sequence[Row]
    headings: tuple[str, str]  # over the names and the values
    axis_title: str
    high: float
    low: float = 0
    thickness: float = 20  # of all a row's lanes together
    lanes: int = 1

    def blocks(self) -> list[list[Block]]:
        """The chart in parts that each fit a printed page, and each have the axis."""
        rows = [self._row(row) for row in self.rows]
        parts = math.ceil(sum(row.height for row in rows) / _TALLEST)
        each = math.ceil(len(rows) / parts)
        return [
            [self._headings(), *rows[start : start + each], self._axis()]
            for start in range(0, len(rows), each)
        ]

    @cached_property
    def _indent(self) -> float:
        return SWATCH + 6 if any(row.swatch for row in self.rows) else 0

    @cached_property
    def _name_width(self) -> float:
        widest = max(width_of(row.name, _SIZE, row.bold) for row in self.rows) + 1
        return min(max(widest, _NAME_WIDTHS[0]), _NAME_WIDTHS[1] - self._indent)

    @cached_property
    def _left(self) -> float:
        """Where the bars start."""
        values = max(width_of(row.value, _SIZE, row.bold) for row in self.rows)
        return self._indent + self._name_width + max(values, 40) + 2 * _GAP

    def _x(self, value: float) -> float:
        share = (value - self.low) / (self.high - self.low)
        return self._left + share * (WIDTH - _GAP - self._left)

    @cached_property
    def _ticks(self) -> list[float]:
        return round_ticks(self.low, self.high)

    def _headings(self) -> Block:
        names, values = self.headings
        over_values = Text(self._left - _GAP, 9, values, 11, MUTED, anchor="end")
        return Block(21, [Text(0, 9, names, 11, MUTED), over_values, Box(0, 20, WIDTH, 1, RULE)])

    def _row(self, row: Row) -> Block:
        lines = wrapped(row.name, self._name_width, _SIZE, row.bold, most=_NAME_LINES)
        height = max(self.thickness, _LINE * len(lines)) + 8
        middle, hint = height / 2, row.name if lines[-1].endswith("…") else ""
        first = middle - _LINE * (len(lines) - 1) / 2
        shapes: list[Shape] = [Box(self._x(tick) - 0.5, 0, 1, height, RULE) for tick in self._ticks]
        shapes += row.swatch.at(0, middle) if row.swatch else []
        shapes += [
            Text(self._indent, first + _LINE * place, line, _SIZE, INK, row.bold, hint=hint)
            for place, line in enumerate(lines)
        ]
        shapes.append(Text(self._left - _GAP, middle, row.value, _SIZE, INK, row.bold, "end"))
        shapes += self._bars(row.bars, middle - self.thickness / 2)
        shapes += [
            Text(self._x(x), middle, text, 10, colour, bold=True, anchor="middle")
            for x, text, colour in row.marks
        ]
        shapes += [
            Text(self._x(x), middle, sign, size, colour, anchor="middle")
            for x, sign in row.points
            for size, colour in ((18, PAPER), (13, INK))
        ]
        return Block(height, shapes)

    def _bars(self, bars: Sequence[Bar], top: float) -> Iterator[Box]:
        thickness = self.thickness / self.lanes
        for bar in bars:
            left, right = sorted((self._x(bar.start), self._x(bar.end)))
            y, width = top + bar.lane * thickness, right - left
            if width > 0.01:
                yield Box(left, y, width, thickness, bar.colour, bar.hint)
            if width > 3 and bar.start:  # a seam keeps neighbours apart in grey print
                yield Box(left - 0.4, y, 0.8, thickness, PAPER)

    def _axis(self) -> Block:
        shapes: list[Shape] = [Box(self._left - 0.5, 0, WIDTH - self._left, 1, MUTED)]
        for tick in self._ticks:
            x, number = self._x(tick), f"{tick:,g}".replace("-", "−")
            inside = min(x, WIDTH - width_of(number, 11) / 2)
            shapes += [
                Box(x - 0.5, 0, 1, 4, MUTED),
                Text(inside, 13, number, 11, MUTED, anchor="middle"),
            ]
        middle = (self._left + WIDTH) / 2
        return Block(42, [*shapes, Text(middle, 29, self.axis_title, 11, MUTED, anchor="middle")])
