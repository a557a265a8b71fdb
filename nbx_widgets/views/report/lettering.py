"""The words around a chart: paragraphs, notices and legends."""

from collections.abc import Iterable
from typing import NamedTuple

from nbx_widgets.views import palette
from nbx_widgets.views.report.drawing import INK, MUTED, WIDTH, Block, Box, Shape, Text
from nbx_widgets.views.report.fitting import width_of, wrapped

SWATCH = 15
_LEADING = 1.4
_MOST_LINES = 6
_NOTICE_PAPER, _NOTICE_EDGE = "#fff6e0", "#b87b00"


class Swatch(NamedTuple):
    colour: str
    number: str = ""

    def at(self, x: float, middle: float) -> list[Shape]:
        box = Box(x, middle - SWATCH / 2, SWATCH, SWATCH, self.colour)
        ink = palette.ink(self.colour)
        number = Text(x + SWATCH / 2, middle, self.number, 10, ink, bold=True, anchor="middle")
        return [box, number] if self.number else [box]


def lines_at(
    x: float,
    text: str,
    width: float,
    size: float = 12,
    colour: str = INK,
    bold: bool = False,
    top: float = 0,
) -> Block:
    step, lines = _LEADING * size, wrapped(text, width, size, bold, most=_MOST_LINES)
    shapes = [
        Text(x, top + (place + 0.5) * step, line, size, colour, bold)
        for place, line in enumerate(lines)
    ]
    return Block(top + step * len(lines), shapes)


def paragraph(text: str, size: float = 12, colour: str = INK, bold: bool = False) -> Block:
    height, shapes = lines_at(0, text, WIDTH, size, colour, bold)
    return Block(height + 3, shapes)


def remark(text: str) -> Block:
    return paragraph(text, 11, MUTED)


def heading(text: str) -> Block:
    height, shapes = lines_at(0, text, WIDTH, 13, bold=True, top=16)
    return Block(height + 4, shapes)


def notice(text: str) -> Block:
    """What a reader must not miss, such as that the query was changed."""
    height, shapes = lines_at(12, text, WIDTH - 24, top=8)
    boxes = Box(0, 2, WIDTH, height + 4, _NOTICE_PAPER), Box(0, 2, 3, height + 4, _NOTICE_EDGE)
    return Block(height + 12, [*boxes, *shapes])


def legend(entries: Iterable[tuple[Swatch, str]]) -> Block:
    """Entries from left to right, on as many lines as they need."""
    shapes: list[Shape] = []
    x, top, bottom, indent = 0.0, 4.0, 4.0, SWATCH + 5
    for swatch, name in entries:
        width = indent + width_of(name, 12)
        if x and x + width > WIDTH:
            x, top = 0, bottom + 4
        bottom, words = lines_at(x + indent, name, WIDTH - indent, top=top)
        shapes += [*swatch.at(x, words[0].y), *words]
        x += width + 16
    return Block(bottom + 8, shapes)
