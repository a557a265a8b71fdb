"""The figure of Izzo's paper: for each of many rows, its signed parts stacked either side of 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from nbx_widgets.charts import palette
from nbx_widgets.charts.graph import Mark
from nbx_widgets.charts.wording import counted
from nbx_widgets.data.dataset import TEST, UNLABELLED, Dataset
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.questions.explanations.outputs import Explanations, OutputExplanation

from . import sentences
from .drawing import ACTUAL, INK, PREDICTED, Drawing, Stroke, padded
from .units import Units, value_text

ROWS = 20
_READABLE = 0.016  # of the axis; a narrower segment has no room for its number


class Layer(NamedTuple):
    name: str
    colour: str
    number: str  # stands on its segments, so that colour is never the only sign
    parts: Floats  # by row


class Line(NamedTuple):
    """What is written beside a row's bar."""

    row: int
    name: str
    predicted: str
    actual: str


@dataclass(frozen=True, eq=False)
class Stacks:
    many: Explanations
    rows: Ints
    units: Units
    layers: Sequence[Layer]
    origin: float
    can_start_at_baseline: bool

    @property
    def lines(self) -> list[Line]:
        model, lines = self.many.model, []
        for row, output in zip(self.rows.tolist(), self.many.output_array.tolist(), strict=True):
            actual = model.data.label_of(row)
            spell = value_text if model.labels else self.units.amount
            truth = "" if actual is None else spell(actual)
            lines.append(Line(row, str(model.data.id_of(row)), self.units.amount(output), truth))
        return lines

    @property
    def titles(self) -> tuple[str, str]:
        """Over the predicted and the actual values, each with the sign that marks it."""
        explains_lead = self.many.model.explains_lead
        predicted, actual = (
            ("Lead", "Label") if explains_lead else ("Predicted", f"{ACTUAL} Actual")
        )
        return f"{PREDICTED} {predicted}", actual if any(line.actual for line in self.lines) else ""

    @property
    def how_to_read(self) -> str:
        origin = self.units.amount(self.origin) if self.origin else "0"
        return f"Parts right of {origin} raise {self.units.subject}, parts left of it lower it."

    @property
    def warning(self) -> str | None:
        return sentences.rows_warning(self.many)

    @property
    def actual(self) -> Floats:
        """On the output's axis, where a label is 0 or 1; NaN if it has no place there."""
        model, pairs = self.many.model, self.many.pairs
        actual: Floats = model.data.truths[self.rows]
        if pairs is None:
            return actual
        return np.where(np.isnan(actual) | model.explains_lead, np.nan, actual == pairs[:, 0])

    @property
    def _segments(self) -> list[Layer]:
        """Left to right: the negative parts, ending at the origin, then the positive ones."""
        below = [layer._replace(parts=np.minimum(layer.parts, 0)) for layer in self.layers]
        above = [layer._replace(parts=np.maximum(layer.parts, 0)) for layer in self.layers]
        return [*reversed(below), *above]

    @property
    def drawing(self) -> Drawing:
        segments = self._segments
        lengths = np.abs([segment.parts for segment in segments])
        starts = self.origin - lengths[: len(self.layers)].sum(axis=0)
        ends = starts + lengths.cumsum(axis=0)
        points = [Mark(row, x, ACTUAL, INK) for row, x in enumerate(self.actual) if not np.isnan(x)]
        points += [Mark(row, x, PREDICTED, INK) for row, x in enumerate(self.many.output_array)]
        low, high = padded([*starts, *ends[-1], *(point.x for point in points)])
        room, marks = _READABLE * (high - low), []
        for at, row in np.argwhere(lengths > room).tolist():
            x, segment = ends[at, row] - lengths[at, row] / 2, segments[at]
            if segment.number and all(p.row != row or abs(p.x - x) > room for p in points):
                marks.append(Mark(row, x, segment.number, palette.ink(segment.colour)))
        colours = [segment.colour for segment in segments]
        origin = [Stroke(self.origin, 0, len(self.rows) - 1)]
        axis = self.units.axis, self.units.is_probability
        return Drawing(starts, lengths, colours, [*marks, *points], origin, low, high, *axis)

    def caption(self, segment: int | None, row: int) -> list[str]:
        line = self.lines[row]
        caption = [f"Row {line.name}: predicted {line.predicted}"]
        if segment is not None:
            layer = self._segments[segment]
            caption.append(f"{layer.name}: {self.units.change(layer.parts[row])}")
        return [*caption, "Click to explain this row."]


def stacks(explanation: OutputExplanation, rows: Ints, *, from_baseline: bool = False) -> Stacks:
    """Rows of the data, by the explanation's method and for its two labels.

    Args:
        from_baseline: Start the bars at the baseline, if all rows have the same one.
    """
    model = explanation.model
    settings = replace(explanation.settings, labels=explanation.labels)
    many = Explanations.of(model, model.inputs[rows], settings)
    is_common = settings.method != "floor" and settings.threshold is None
    layers = _layers(many)
    if from_baseline and is_common:
        origin = explanation.baseline
    else:
        origin = settings.threshold or 0.0
        name = sentences.baseline_name(explanation)
        layers.insert(0, Layer(name, palette.RESIDUAL, "", many.baseline_array))
    return Stacks(many, rows, Units.of(explanation), layers, origin, is_common)


def rows_around(explanation: OutputExplanation) -> Ints:
    """The page of test or training rows that holds the explained one; none for typed values."""
    row, data = explanation.row, explanation.model.data
    if row is None:
        return np.arange(0)
    rows = listed_rows(data, is_test=row.is_test)
    return rows[int(np.searchsorted(rows, row.position)) // ROWS * ROWS :][:ROWS]


def listed_rows(data: Dataset, *, is_test: bool) -> Ints:
    return np.flatnonzero(data.codes == TEST if is_test else data.codes >= UNLABELLED)


def _layers(many: Explanations) -> list[Layer]:
    """The groups, or the features; of too many, those that matter most in these rows."""
    model = many.model
    names, parts = list(model.groups or model.features.names), many.parts.T
    if model.groups:
        parts = np.array([parts[features].sum(axis=0) for features in model.groups.values()])
    order = np.argsort(-np.abs(parts).sum(axis=1), kind="stable")
    shown, rest = np.sort(order[: len(palette.FOCUS)]), order[len(palette.FOCUS) :]
    layers = [
        Layer(names[at], palette.FOCUS[place], str(place + 1), parts[at])
        for place, at in enumerate(shown)
    ]
    if len(rest):
        name = counted(len(rest), "other group" if model.groups else "other feature")
        layers.append(Layer(name, palette.PRIOR, "", parts[rest].sum(axis=0)))
    return layers
