"""The figure of Izzo's paper: for each of many rows, its signed parts stacked either side of 0."""

from dataclasses import replace

import numpy as np

from nbx_widgets.analysis.attribution import Attribution, contributions_of
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.model import Contributions, Settings, Unit
from nbx_widgets.views import attribution as methods
from nbx_widgets.views import palette
from nbx_widgets.views.attribution import axis_of
from nbx_widgets.views.chart import (
    ACTUAL,
    PREDICTED,
    Chart,
    Key,
    Line,
    Point,
    Segment,
    Stroke,
    padded,
)
from nbx_widgets.views.wording import REST, value_text

ROWS = 20


def shares_baseline(settings: Settings) -> bool:
    is_blank = settings.reference is not None and settings.reference.is_blank
    return settings.method != "floor" and settings.threshold is None and not is_blank


def stacks(attribution: Attribution, *, from_baseline: bool = False) -> Chart:
    """Chart the rows around this one, by the attribution's method and for its two labels."""
    explanation, axis = attribution.explanation, axis_of(attribution)
    model, rows = explanation.model.whole, rows_around(explanation)
    settings = replace(model.settings(explanation.options), labels=attribution.pair)
    table, inputs = _source(explanation)
    many = contributions_of(model, inputs[rows], settings)
    parts, origin = _parts(many, model.features), settings.threshold or 0.0
    if from_baseline and shares_baseline(settings):
        origin = float(many.baselines[0])
    else:
        parts.insert(0, Segment(palette.PRIOR, many.baselines, "baseline"))
    # Left to right: the negative parts, ending at the origin, then the positive ones.
    below = [part._replace(lengths=np.maximum(-part.lengths, 0)) for part in reversed(parts)]
    layers = [*below, *(part._replace(lengths=np.maximum(part.lengths, 0)) for part in parts)]
    starts = origin - np.sum([layer.lengths for layer in below], axis=0)
    ends = starts + np.sum([layer.lengths for layer in layers], axis=0)
    points = [
        Point(at, x, ACTUAL)
        for at, x in enumerate(_actual(many, attribution.unit, table.truths[rows]))
        if not np.isnan(x)
    ]
    points += [Point(at, x, PREDICTED) for at, x in enumerate(many.outputs)]
    low, high = padded([*starts, *ends, *(point.x for point in points)])

    def line(row: int, output: float) -> Line:
        truth, spell = table.label_of(row), value_text if model.labels else axis.amount
        value = axis.amount(output) + ("" if truth is None else f" / {spell(truth)}")
        return Line(str(table.id_of(row)), value, is_bold=_place(explanation) == row, row=row)

    def caption(layer: int, at: int) -> list[str]:
        size = layers[layer].lengths[at] * (-1 if layer < len(below) else 1)
        return [f"Row {table.id_of(rows[at])}", f"{layers[layer].name}: {axis.change(size)}"]

    is_lead = attribution.unit == "log-odds"
    titles = f"{PREDICTED} Lead / label" if is_lead else "◆ Predicted / ▲ actual"
    zero = axis.amount(origin) if origin else "0"
    return Chart(
        headings=("Row", titles),
        lines=list(map(line, rows.tolist(), many.outputs.tolist())),
        layers=[layer._replace(name="") for layer in layers],  # the signs would cover names
        axis=axis.title,
        low=low,
        high=high,
        caption=caption,
        starts=starts,
        points=points,
        strokes=[Stroke(origin, 0, len(rows) - 1)],
        keys=[Key(part.colour, part.name, part.number) for part in parts],
        remarks=[
            f"Parts right of {zero} raise {axis.subject}, and parts left of it lower it.",
            methods.base_hint(attribution),
        ],
        warning=methods.rows_warning(many),
        is_percent=axis.is_probability,
    )


def rows_around(explanation: Explanation) -> Ints:
    """Find the page of rows that holds the explained one; for a typed query, the first."""
    rows = np.flatnonzero(_source(explanation)[0].codes >= UNLABELLED)
    place = min(int(np.searchsorted(rows, _place(explanation) or 0)), max(len(rows) - 1, 0))
    return rows[place // ROWS * ROWS :][:ROWS]


def _source(explanation: Explanation) -> tuple[Dataset, Sparse]:
    """Return the table that has the explained row, and its inputs."""
    model, row = explanation.model.whole, explanation.row
    if row and row.is_test and model.test is not None:
        return model.test.as_table(model.data), model.test.inputs(model.data)
    return model.data, model.inputs


def _place(explanation: Explanation) -> int | None:
    row = explanation.row
    return row.test_position if row and row.is_test else explanation.position


def _actual(many: Contributions, unit: Unit, actual: Floats) -> Floats:
    """Place the truths on the output's axis, where a label is 0 or 1; NaN if they have no place."""
    if many.pairs is None:
        return actual
    return np.where(np.isnan(actual) | (unit != "chance"), np.nan, actual == many.pairs[:, 0])


def _parts(many: Contributions, features: Features) -> list[Segment]:
    """Make a layer of each group or feature; of too many, those that matter most in these rows."""
    groups = many.settings.groups
    names, parts = list(groups or features.names), many.parts.T
    if groups:
        parts = np.array([parts[members].sum(axis=0) for members in groups.values()])
    order = np.argsort(-np.abs(parts).sum(axis=1), kind="stable")
    shown, rest = np.sort(order[: len(palette.FOCUS)]), order[len(palette.FOCUS) :]
    layers = [
        Segment(palette.FOCUS[place], parts[at], names[at], str(place + 1))
        for place, at in enumerate(shown)
    ]
    if len(rest):
        layers.append(Segment(palette.RESIDUAL, parts[rest].sum(axis=0), REST))
    return layers
