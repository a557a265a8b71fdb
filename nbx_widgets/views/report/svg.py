"""Charts and text as an SVG drawing, in blocks that stack. Lengths are in pixels."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import ClassVar, Literal, NamedTuple

import regex
from markupsafe import Markup

from nbx_widgets.views import palette
from nbx_widgets.views.chart import CLEAR, Chart, Line, Piece
from nbx_widgets.views.report.markup import render

FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"

# In ems, for the fonts above. Each group has the width of its widest member.
_EMS = {
    character: ems
    for group, ems in (
        (" !',./:;I[\\]fijlt|·", 0.28),
        ('"()-`r{}“”', 0.36),
        ("Jcksvxyz", 0.5),
        ("#$0123456789?L_abdeghnopqu", 0.56),
        ("+<=>~−FTZ", 0.61),
        ("%@MWmw…→—", 1.0),
    )
    for character in group
}
_BOLD = 1.12
_GRAPHEME = regex.compile(r"\X")
# Chinese and Japanese have no spaces, and may break after any character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf" ?(?:[{_UNSPACED}][\p{{M}}\p{{P}}]*|[^ {_UNSPACED}]+)")


def width_of(text: str, size: float, bold: bool = False) -> float:
    """An estimate that errs on the wide side."""
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1)


def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    kind = unicodedata.category(character)
    if kind in ("Mn", "Me", "Cf"):
        return 0
    if kind == "So":  # emoji
        return 1.25
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    return 0.78 if kind in ("Lu", "Lo") else 0.66


def wrapped(text: str, width: float, size: float, bold: bool = False, *, most: int) -> list[str]:
    """Wrap a text into `most` lines. If it needs more, the last one ends in an ellipsis."""
    lines, room = [""], width / size / (_BOLD if bold else 1)  # in ems
    for piece in _pieces(" ".join(text.split()), room):
        if width_of(lines[-1] + piece, 1) <= room or not lines[-1]:
            lines[-1] += piece if lines[-1] else piece.lstrip()
        elif len(lines) < most:
            lines.append(piece.lstrip())
        else:
            last = _GRAPHEME.findall(lines[-1] + piece)
            while last and width_of("".join(last) + "…", 1) > room:
                last.pop()
            return [*lines[:-1], "".join(last).rstrip() + "…"]
    return lines


def _pieces(text: str, room: float) -> Iterator[str]:
    """Words with the space before them; a word too long for any line, letter by letter."""
    for word in _WORD.finditer(text):
        if width_of(word[0], 1) <= room:
            yield word[0]
        else:
            yield from (letter[0] for letter in _GRAPHEME.finditer(word[0]))


WIDTH = 720
INK, MUTED, RULE, PAPER = "#1b1f24", "#57606a", "#dfe3e8", "#ffffff"
_MARGIN = 18


@dataclass(frozen=True)
class Box:
    tag: ClassVar[str] = "rect"
    x: float
    y: float
    width: float
    height: float
    colour: str
    hint: str = ""  # shown on hover


@dataclass(frozen=True)
class Text:
    tag: ClassVar[str] = "text"
    x: float
    y: float  # the middle of the line
    text: str
    size: float = 12
    colour: str = INK
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"
    hint: str = ""


Shape = Box | Text


class Block(NamedTuple):
    """A strip of a drawing, as wide as it, with y counted from the strip's own top."""

    height: float
    shapes: Sequence[Shape] = ()


def svg_file(blocks: Iterable[Block], title: str) -> str:
    """A document of its own, on white paper, so that it reads in a dark theme too."""
    return str(_svg(blocks, title, _MARGIN))


def inline_svg(blocks: Iterable[Block]) -> Markup:
    """An element for a page."""
    return _svg(blocks, None, 0)


def _svg(blocks: Iterable[Block], title: str | None, margin: int) -> Markup:
    blocks = list(blocks)
    *tops, bottom = accumulate((block.height for block in blocks), initial=float(margin))
    return render(
        "drawing.svg.j2",
        blocks=zip(tops, blocks, strict=True),
        title=title,
        margin=margin,
        width=WIDTH + 2 * margin,
        height=round(bottom + margin),
        font=FONT,
        paper=PAPER,
    )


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


_SIZE, _LINE, _GAP = 12, 14, 12
_NAME_WIDTHS = 110, 250
_NAME_LINES = 4
_TALLEST = 720  # a sheet of paper holds this much, with a heading and a legend


def chart_blocks(chart: Chart) -> list[list[Block]]:
    """Draw a chart in parts that each fit a printed page, and each have the axis."""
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
        rows = [self._row(at, in_line) for at, in_line in enumerate(pieces)]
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
        """The x at which the bars start."""
        values = max(width_of(_value(line), _SIZE, line.is_bold) for line in self.chart.lines)
        return self._name_width + min(max(values, 40), 220) + 2 * _GAP

    def _x(self, value: float) -> float:
        return self._left + self.chart.share(value) * (WIDTH - _GAP - self._left)

    def _headings(self) -> Block:
        names, values = self.chart.headings
        over_values = Text(self._left - _GAP, 9, values, 11, MUTED, anchor="end")
        texts = (text for text in (Text(0, 9, names, 11, MUTED), over_values) if text.text)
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
            text for text in (layer.name, layer.number) if text and width_of(text, 10) + 4 < width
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
