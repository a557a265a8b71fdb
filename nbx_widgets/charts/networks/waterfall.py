"""One row as a waterfall: from the baseline, a step for each focus feature, to the output."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from nbx_widgets.charts import palette
from nbx_widgets.charts.graph import Mark
from nbx_widgets.charts.wording import counted
from nbx_widgets.questions.explanations.outputs import OutputExplanation

from . import sentences
from .drawing import BEFORE, INK, PREDICTED, Drawing, Stroke, padded
from .units import Units, feature_text

_COLOURS = (palette.FOR, palette.AGAINST, palette.PRIOR)
_READABLE = 0.025  # of the axis; a shorter bar has no room for its arrow


class Step(NamedTuple):
    """A bar from `start` to `end`, or a point."""

    kind: Literal["point", "baseline", "feature", "rest", "error"]
    name: str
    start: float
    end: float
    amount: str
    caption: Sequence[str]
    feature: str | None = None
    was: str | None = None  # the amount before a what-if

    @property
    def colour(self) -> str:
        if self.kind in ("baseline", "error"):
            return palette.PRIOR
        return palette.FOR if self.end >= self.start else palette.AGAINST


@dataclass(frozen=True, eq=False)
class Waterfall:
    explanation: OutputExplanation
    units: Units
    steps: Sequence[Step]

    @property
    def keys(self) -> list[tuple[str, str]]:
        """The legend: colours, and what they mean."""
        return [(palette.FOR, f"raises {self.units.subject}"), (palette.AGAINST, "lowers it")]

    @property
    def drawing(self) -> Drawing:
        steps, before = self.steps, self.explanation.before
        ends = [x for step in steps for x in (step.start, step.end)]
        low, high = padded([*ends, *([before.output] if before else [])])
        lengths, marks = np.zeros((len(_COLOURS), len(steps))), []
        for row, step in enumerate(steps):
            change = step.end - step.start
            lengths[_COLOURS.index(step.colour), row] = abs(change)
            if step.kind == "point":
                marks.append(Mark(row, step.end, PREDICTED, INK))
            elif abs(change) > _READABLE * (high - low):
                arrow = "→" if change > 0 else "←"
                marks.append(Mark(row, step.start + change / 2, arrow, palette.ink(step.colour)))
        if before:
            marks.insert(0, Mark(len(steps) - 1, before.output, BEFORE, INK))
        starts = np.array([min(step.start, step.end) for step in steps])
        strokes = [Stroke(step.end, row, row + 1) for row, step in enumerate(steps[:-1])]
        axis = self.units.axis, self.units.is_probability
        return Drawing(starts, lengths, _COLOURS, marks, strokes, low, high, *axis)


def waterfall(explanation: OutputExplanation, focus: Sequence[str] | None = None) -> Waterfall:
    units = Units.of(explanation)
    chosen = set(explanation.focus if focus is None else focus)
    return Waterfall(explanation, units, list(_steps(explanation, units, chosen)))


def _steps(explanation: OutputExplanation, units: Units, focus: set[str]) -> Iterator[Step]:
    before, names = explanation.before, explanation.model.features.names
    level, hint = explanation.threshold or 0.0, sentences.baseline_hint(explanation)

    def point(name: str, value: float, caption: str) -> Step:
        return Step("point", name, value, value, units.amount(value), [caption])

    def bar(
        kind: Literal["baseline", "feature", "rest", "error"], name: str, size: float, *lines: str
    ) -> Step:
        nonlocal level
        start, level = level, level + size
        return Step(kind, name, start, level, units.change(size), lines)

    def gathered(kind: Literal["feature", "rest"], name: str, at: list[int], line: str) -> Step:
        size = float(explanation.parts[at].sum())
        effect = f"{'Raises' if size >= 0 else 'Lowers'} {units.subject} by {units.distance(size)}."
        step = bar(kind, name, size, name, effect, line)
        was = units.change(float(before.parts[at].sum())) if before else None
        return step._replace(was=None if was == step.amount else was)

    if explanation.threshold is not None:
        yield point("Threshold", level, "The parts add up to the distance from this threshold.")
    if explanation.threshold is None and explanation.method != "floor":
        level = explanation.baseline
        yield point(sentences.baseline_name(explanation), level, hint)
    else:
        yield bar("baseline", "Baseline", explanation.baseline, hint)

    rest = []
    for feature in explanation.by_size.tolist():
        if names[feature] in focus:
            typical = sentences.typical_value(explanation, feature) or ""
            step = gathered("feature", feature_text(explanation, feature), [feature], typical)
            yield step._replace(feature=names[feature])
        else:
            rest.append(feature)
    if rest:
        name = counted(len(rest), "other feature")
        yield gathered("rest", name, rest, "Every feature that is not in focus, added up.")
    if units.change(explanation.error) != units.change(0):
        yield bar("error", "Unexplained", explanation.error, sentences.ERROR_HINT)
    output = point("This row", explanation.output, f"The model's output: {units.subject}.")
    yield output._replace(was=units.amount(before.output) if before else None)
