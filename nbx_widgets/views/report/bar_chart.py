"""A chart of horizontal bars, as blocks of an SVG drawing."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from nbx_widgets.views import palette
from nbx_widgets.views.chart import CLEAR, Chart, Line, Piece
from nbx_widgets.views.report.drawing import INK, MUTED, PAPER, RULE, WIDTH, Block, Box, Shape, Text
from nbx_widgets.views.report.fitting import width_of, wrapped
from nbx_widgets.views.report.lettering import Swatch, legend, notice, remark

_SIZE, _LINE, _GAP = 12, 14, 12
_NAME_WIDTHS = 110, 250
_NAME_LINES = 4
_TALLEST = 720  # a sheet of paper holds this much, with a heading and a legend


def chart_blocks(chart: Chart) -> list[list[Block]]:
    """In parts that each fit a printed page, and each have the axis."""
    parts = _Layout(chart).parts() if chart.lines else [[]]
    parts[0].insert(0, legend((Swatch(key.colour, key.number), key.name) for key in chart.keys))
    parts[-1] += [notice(chart.warning)] if chart.warning else []
    parts[-1] += map(remark, chart.remarks)
    return parts


def _name(line: Line) -> str:
    return f"{line.name} ({line.badge})" if line.badge else line.name


def _value(line: Line) -> str:
    return f"{line.was} → {line.value}" if line.was else line.value


@dataclass(frozen=True)
class _Layout:
    chart: Chart

    def parts(self) -> list[list[Block]]:
        pieces: list[list[Piece]] = [[] for _ in self.chart.lines]
        for piece in self.chart.pieces():
            pieces[piece.line].append(piece)
        rows = [self._row(at, own) for at, own in enumerate(pieces)]
        each = math.ceil(len(rows) / math.ceil(sum(row.height for row in rows) / _TALLEST))
        return [
            [self._headings(), *rows[start : start + each], self._axis()]
            for start in range(0, len(rows), each)
        ]

    @property
    def _thickness(self) -> int:
        count = len(self.chart.lines)
        return 26 if count <= 4 else 20 if count <= 12 else 15

    @cached_property
    def _name_width(self) -> float:
        widest = max(width_of(_name(line), _SIZE, line.is_bold) for line in self.chart.lines) + 1
        return min(max(widest, _NAME_WIDTHS[0]), _NAME_WIDTHS[1])

    @cached_property
    def _left(self) -> float:
        """Where the bars start."""
        values = max(width_of(_value(line), _SIZE, line.is_bold) for line in self.chart.lines)
        return self._name_width + min(max(values, 40), 220) + 2 * _GAP

    def _x(self, value: float) -> float:
        return self._left + self.chart.share(value) * (WIDTH - _GAP - self._left)

    def _headings(self) -> Block:
        names, values = self.chart.headings
        over_values = Text(self._left - _GAP, 9, values, 11, MUTED, anchor="end")
        texts = (own for own in (Text(0, 9, names, 11, MUTED), over_values) if own.text)
        return Block(21, [*texts, Box(0, 20, WIDTH, 1, RULE)])

    def _row(self, at: int, pieces: list[Piece]) -> Block:
        chart, line = self.chart, self.chart.lines[at]
        texts = wrapped(_name(line), self._name_width, _SIZE, line.is_bold, most=_NAME_LINES)
        height = max(self._thickness, _LINE * len(texts)) + 8
        middle, hint = height / 2, line.name if texts[-1].endswith("…") else ""
        first = middle - _LINE * (len(texts) - 1) / 2
        shapes: list[Shape] = [Box(self._x(x) - 0.5, 0, 1, height, RULE) for x, _ in chart.ticks()]
        for x, top, bottom in chart.strokes:
            if top <= at <= bottom:
                start, end = middle * (at == top), height - middle * (at == bottom)
                shapes.append(Box(self._x(x) - 0.5, start, 1, end - start, MUTED))
        shapes += [
            Text(0, first + _LINE * place, text, _SIZE, INK, line.is_bold, hint=hint)
            for place, text in enumerate(texts)
        ]
        value = wrapped(_value(line), 221, _SIZE, line.is_bold, most=1)[0]
        shapes.append(Text(self._left - _GAP, middle, value, _SIZE, INK, line.is_bold, "end"))
        shapes += [shape for piece in pieces for shape in self._piece(piece, middle)]
        shapes += [
            Text(self._x(point.x), middle, point.sign, size, colour, anchor="middle")
            for point in chart.points
            if point.line == at
            for size, colour in ((18, PAPER), (13, INK))
        ]
        return Block(height, shapes)

    def _piece(self, piece: Piece, middle: float) -> Iterator[Shape]:
        chart, layer = self.chart, self.chart.layers[piece.layer]
        left, width = self._x(piece.start), self._x(piece.end) - self._x(piece.start)
        thickness = self._thickness / (2 if chart.is_paired else 1)
        top = middle - self._thickness / 2 + thickness * piece.layer * chart.is_paired
        if width > 0.01 and layer.colour != CLEAR:
            hint = "\n".join(chart.caption(piece.layer, piece.line))
            yield Box(left, top, width, thickness, layer.colour, hint)
        if width > 3 and piece.start:  # a seam keeps neighbours apart in grey print
            yield Box(left - 0.4, top, 0.8, thickness, PAPER)
        fitting = (
            own for own in (layer.name, layer.number) if own and width_of(own, 10) + 4 < width
        )
        if text := next(fitting, layer.number if layer.colour == CLEAR else ""):
            ink = MUTED if layer.colour == CLEAR else palette.ink(layer.colour)
            yield Text(left + width / 2, middle, text, 10, ink, anchor="middle")

    def _axis(self) -> Block:
        shapes: list[Shape] = [Box(self._left - 0.5, 0, WIDTH - self._left, 1, MUTED)]
        for tick, number in self.chart.ticks():
            x = self._x(tick)
            inside = min(x, WIDTH - width_of(number, 11) / 2)
            shapes += [
                Box(x - 0.5, 0, 1, 4, MUTED),
                Text(inside, 13, number, 11, MUTED, anchor="middle"),
            ]
        title = wrapped(self.chart.axis, WIDTH, 11, most=1)[0]
        middle = min((self._left + WIDTH) / 2, WIDTH - width_of(title, 11) / 2)
        return Block(42, [*shapes, Text(middle, 29, title, 11, MUTED, anchor="middle")])
