"""Shapes, in blocks that stack into an SVG drawing. Lengths are in pixels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar, Literal, NamedTuple

from markupsafe import Markup

from nbx_widgets.views.report.fitting import FONT
from nbx_widgets.views.report.markup import render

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
