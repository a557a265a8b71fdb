"""The screen's charts, as blocks of an SVG drawing."""

import math
from collections.abc import Sequence

from nbx_widgets.charts.networks import drawing, sentences
from nbx_widgets.charts.networks.stacks import Stacks
from nbx_widgets.charts.networks.waterfall import Waterfall
from nbx_widgets.report.bar_chart import Bar, BarChart, Row
from nbx_widgets.report.drawing import Block
from nbx_widgets.report.lettering import Swatch, legend, notice, remark

_POWERS = {6: "in millions", 9: "in billions"}


def waterfall_blocks(chart: Waterfall) -> list[list[Block]]:
    """In parts that each fit a printed page."""
    rows = [
        Row(
            step.name,
            " → ".join(filter(None, (step.was, step.amount))),
            [],
            bold=step.kind == "point",
        )
        for step in chart.steps
    ]
    *parts, last = _chart(chart.drawing, rows, ("Feature and value", "Contribution"), 18).blocks()
    keys = legend((Swatch(colour), meaning) for colour, meaning in chart.keys)
    sums = f"{sentences.equation(chart.explanation)} {sentences.error_text(chart.explanation)}."
    if chart.explanation.before:
        sums += f" {drawing.BEFORE} marks the output before the change."
    return [*parts, [*last, keys, remark(sums)]]


def stack_blocks(chart: Stacks, own_row: int) -> list[list[Block]]:
    rows = [
        Row(
            line.name,
            " / ".join(filter(None, (line.predicted, line.actual))),
            [],
            bold=line.row == own_row,
        )
        for line in chart.lines
    ]
    headings = "Row", " / ".join(filter(None, chart.titles))
    *parts, last = _chart(chart.drawing, rows, headings, 16).blocks()
    keys = legend((Swatch(layer.colour, layer.number), layer.name) for layer in chart.layers)
    warning = [notice(chart.warning)] if chart.warning else []
    return [*parts, [*last, keys, remark(chart.how_to_read), *warning]]


def _chart(
    bars: drawing.Drawing, rows: Sequence[Row], headings: tuple[str, str], thickness: int
) -> BarChart:
    # The axis writes up to six digits, so larger values go in larger units.
    power = 3 * int(math.log10(max(-bars.low, bars.high)) // 3)
    scale, title = 1.0, bars.axis
    if bars.is_percent:
        scale, title = 100.0, f"{title}, in %"
    elif power in _POWERS:
        scale, title = 10.0**-power, f"{title}, {_POWERS[power]}"
    ends = bars.starts + bars.lengths.cumsum(axis=0)

    def filled(at: int) -> Row:
        pieces = zip(ends[:, at].tolist(), bars.lengths[:, at].tolist(), bars.colours, strict=True)
        marks = [mark for mark in bars.marks if mark.row == at]
        return rows[at]._replace(
            bars=[Bar(scale * (end - size), scale * end, colour) for end, size, colour in pieces],
            marks=[(scale * x, text, ink) for _, x, text, ink in marks if ink != drawing.INK],
            points=[(scale * x, text) for _, x, text, ink in marks if ink == drawing.INK],
        )

    full = list(map(filled, range(len(rows))))
    return BarChart(full, headings, title, scale * bars.high, scale * bars.low, thickness)
