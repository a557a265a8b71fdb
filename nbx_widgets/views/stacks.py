"""The figure of Izzo's paper: for each of many rows, its signed parts stacked either side of 0."""

from dataclasses import replace

import numpy as np

from nbx_widgets.analysis.explanations.outputs import Explanations, OutputExplanation
from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.views import methods, palette
from nbx_widgets.views.axis import Axis
from nbx_widgets.views.chart import (
    ACTUAL,
    PREDICTED,
    Chart,
    Key,
    Layer,
    Line,
    Point,
    Stroke,
    padded,
)
from nbx_widgets.views.wording import REST, value_text

ROWS = 20


def shares_baseline(explanation: OutputExplanation) -> bool:
    return explanation.method != "floor" and explanation.threshold is None


def stacks(explanation: OutputExplanation, *, from_baseline: bool = False) -> Chart:
    """The rows around this one, by the explanation's method and for its two labels."""
    model, axis, rows = (
        explanation.model.whole,
        Axis.of_output(explanation),
        rows_around(explanation),
    )
    assert isinstance(model, type(explanation.model))
    settings = model.configured(explanation.options)
    table, inputs = _source(explanation)
    many = Explanations.of(model, inputs[rows], replace(settings, labels=explanation.labels))
    parts, origin = _parts(many), settings.threshold or 0.0
    if from_baseline and shares_baseline(explanation):
        origin = float(many.baseline_array[0])
    else:
        parts.insert(0, Layer(palette.PRIOR, many.baseline_array, "baseline"))
    # Left to right: the negative parts, ending at the origin, then the positive ones.
    below = [part._replace(lengths=np.maximum(-part.lengths, 0)) for part in reversed(parts)]
    layers = [*below, *(part._replace(lengths=np.maximum(part.lengths, 0)) for part in parts)]
    starts = origin - np.sum([layer.lengths for layer in below], axis=0)
    ends = starts + np.sum([layer.lengths for layer in layers], axis=0)
    points = [
        Point(at, x, ACTUAL)
        for at, x in enumerate(_actual(many, table.truths[rows]))
        if not np.isnan(x)
    ]
    points += [Point(at, x, PREDICTED) for at, x in enumerate(many.output_array)]
    low, high = padded([*starts, *ends, *(point.x for point in points)])

    def line(row: int, output: float) -> Line:
        truth, spell = table.label_of(row), value_text if model.labels else axis.amount
        value = axis.amount(output) + ("" if truth is None else f" / {spell(truth)}")
        is_own = _place(explanation) == row
        return Line(str(table.id_of(row)), value, is_bold=is_own, row=row)

    def caption(layer: int, at: int) -> list[str]:
        size = layers[layer].lengths[at] * (-1 if layer < len(below) else 1)
        return [f"Row {table.id_of(rows[at])}", f"{layers[layer].name}: {axis.change(size)}"]

    titles = f"{PREDICTED} Lead / label" if model.explains_lead else "◆ Predicted / ▲ actual"
    zero = axis.amount(origin) if origin else "0"
    return Chart(
        headings=("Row", titles),
        lines=list(map(line, rows.tolist(), many.output_array.tolist())),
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
            methods.baseline_hint(explanation),
        ],
        warning=methods.rows_warning(many),
        is_percent=axis.is_probability,
    )


def rows_around(explanation: OutputExplanation) -> Ints:
    """The page of test or other rows that holds the explained one; for a typed one, the first."""
    rows = np.flatnonzero(_source(explanation)[0].codes >= UNLABELLED)
    place = min(int(np.searchsorted(rows, _place(explanation) or 0)), max(len(rows) - 1, 0))
    return rows[place // ROWS * ROWS :][:ROWS]


def _source(explanation: OutputExplanation) -> tuple[Dataset, Sparse]:
    """The table that has the explained row, and its inputs."""
    model, row = explanation.model.whole, explanation.row
    if row and row.is_test and model.test is not None:
        return model.test.as_table(model.data), model.test.inputs(model.data)
    return model.data, model.inputs


def _place(explanation: OutputExplanation) -> int | None:
    row = explanation.row
    return row.test_position if row and row.is_test else explanation.position


def _actual(many: Explanations, actual: Floats) -> Floats:
    """On the output's axis, where a label is 0 or 1; NaN if it has no place there."""
    if many.pairs is None:
        return actual
    assert isinstance(many.model, ContributionModel)
    return np.where(np.isnan(actual) | many.model.explains_lead, np.nan, actual == many.pairs[:, 0])


def _parts(many: Explanations) -> list[Layer]:
    """The groups, or the features; of too many, those that matter most in these rows."""
    model = many.model
    assert isinstance(model, ContributionModel)
    names, parts = list(model.groups or model.features.names), many.parts.T
    if model.groups:
        parts = np.array([parts[features].sum(axis=0) for features in model.groups.values()])
    order = np.argsort(-np.abs(parts).sum(axis=1), kind="stable")
    shown, rest = np.sort(order[: len(palette.FOCUS)]), order[len(palette.FOCUS) :]
    layers = [
        Layer(palette.FOCUS[place], parts[at], names[at], str(place + 1))
        for place, at in enumerate(shown)
    ]
    return layers + [Layer(palette.RESIDUAL, parts[rest].sum(axis=0), REST)] * bool(len(rest))
