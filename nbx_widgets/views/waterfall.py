"""For and against: from the start, a step for each focus feature, to the prediction."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.data.types import Bools
from nbx_widgets.views import methods, palette
from nbx_widgets.views.chart import (
    BEFORE,
    PREDICTED,
    Chart,
    Key,
    Layer,
    Line,
    Point,
    Stroke,
    padded,
)
from nbx_widgets.views.graph import feature_caption
from nbx_widgets.views.look import Focus
from nbx_widgets.views.pushes import Pushes
from nbx_widgets.views.units import outcome, outcome_heading, ruling, units_of
from nbx_widgets.views.wording import (
    CHANGED,
    CHANGED_REMARK,
    REST,
    capitalised,
    counted,
    label_name,
    token_noun,
)

_COLOURS = (palette.FOR, palette.AGAINST, palette.PRIOR)
_LABELS_LISTED = 4


class _Step(NamedTuple):
    """A bar from `start` to `end`; if the line is bold, a point at `end`."""

    line: Line
    start: float
    end: float
    caption: Sequence[str]
    is_grey: bool = False


def waterfall(
    pushes: Pushes, focus: Focus, before: Pushes | None = None, threshold: float | None = None
) -> Chart:
    """`before` is the same without a what-if. `threshold` is on the second of two labels."""
    explanation, steps = pushes.explanation, list(_steps(pushes, focus, before))
    last, tipping = len(steps) - 1, _tipping_point(pushes, threshold)
    points = [Point(at, own.end, PREDICTED) for at, own in enumerate(steps) if own.line.is_bold]
    points = [Point(last, before.total, BEFORE), *points] if before else points
    lengths = np.zeros((len(_COLOURS), len(steps)))
    for at, step in enumerate(steps):
        lengths[2 if step.is_grey else int(step.end < step.start), at] = abs(step.end - step.start)
    strokes = [Stroke(step.end, at, at + 1) for at, step in enumerate(steps[:-1])]
    strokes += [] if tipping is None else [Stroke(tipping, 0, last)]
    ends = [x for step in steps for x in (step.start, step.end)]
    low, high = padded([*ends, *(own.x for own in points), *(own.x for own in strokes)])
    remarks = [
        *pushes.doubt(),
        _outcomes(explanation, before.explanation if before else None),
        "The long line is the threshold." if threshold is not None and tipping is not None else "",
        f"{CHANGED_REMARK} {BEFORE} is where it stood before." if explanation.before else "",
    ]
    return Chart(
        headings=("", ""),
        lines=[step.line for step in steps],
        layers=[
            Layer(colour, own, number=arrow)
            for colour, own, arrow in zip(_COLOURS, lengths, ("→", "←", ""), strict=True)
        ],
        axis=pushes.axis.title,
        low=low,
        high=high,
        caption=lambda _layer, line: steps[line].caption,
        starts=np.array([min(step.start, step.end) for step in steps]),
        points=points,
        strokes=strokes,
        keys=list(map(Key, _COLOURS, pushes.side_names)),
        remarks=list(filter(None, remarks)),
        warning=_warning(pushes),
        is_percent=pushes.axis.is_probability,
    )


def _steps(pushes: Pushes, focus: Focus, before: Pushes | None) -> Iterator[_Step]:
    explanation, axis, level = pushes.explanation, pushes.axis, pushes.start
    features = explanation.features
    is_comparable = before is not None and before.explanation.features is features

    def step(name: str, chosen: Bools | int, facts: Sequence[str]) -> _Step:
        nonlocal level
        size = float(pushes.parts[chosen].sum())
        value = axis.change(size)
        was = axis.change(before.parts[chosen].sum()) if before and is_comparable else ""
        effect = f"{'Raises' if size >= 0 else 'Lowers'} {axis.subject} by {axis.distance(size)}."
        start, level = level, level + size
        return _Step(Line(name, value, was * (was != value)), start, level, [name, effect, *facts])

    yield from _start(pushes)
    chosen = [features.position(name) for name in focus if name is not None]
    for feature in sorted(chosen, key=lambda at: -abs(pushes.parts[at])):
        name = pushes.name(feature) + CHANGED * (feature in pushes.changed)
        own = step(name, feature, [*_facts(pushes, feature), *pushes.doubt(feature)])
        yield own._replace(line=own.line._replace(feature=features.names[feature]))
    rest = np.ones(len(features), dtype=bool)
    rest[chosen] = False
    if pushes.absence_leads:
        noun, absent = token_noun(explanation.model.data), rest & pushes.is_absent
        yield step(f"absent {noun}s", absent, [f"{counted(absent.sum(), noun)} together."])
        rest &= ~absent
    if pushes.parts[rest].any():
        yield step(REST, rest, [f"{counted(rest.sum(), 'other feature')} together."])
    if axis.change(pushes.total - level) != axis.change(0):
        line = Line("unexplained", axis.change(pushes.total - level))
        yield _Step(line, level, pushes.total, [methods.ERROR_HINT], is_grey=True)
    value, was = axis.amount(pushes.total), axis.amount(before.total) if before else ""
    name = "This row's lead" if axis.unit == "probability" else "This row"  # or 0.4 reads as 40%
    line = Line(name, value, was * (was != value), is_bold=True)
    yield _Step(line, pushes.total, pushes.total, [f"{capitalised(axis.subject)}: {value}."])


def _start(pushes: Pushes) -> Iterator[_Step]:
    explanation, axis, start = pushes.explanation, pushes.axis, pushes.start
    if isinstance(explanation, Explanation):
        units = units_of(explanation)
        if explanation.has_prior:
            line = Line(units.prior_name, axis.change(start))
            yield _Step(line, 0, start, [units.prior_hint], is_grey=True)
        return
    assert isinstance(explanation, OutputExplanation)
    hint, origin = [methods.baseline_hint(explanation)], explanation.threshold
    if origin is None and explanation.method != "floor":
        line = Line(methods.starting_point(explanation), axis.amount(start), is_bold=True)
        yield _Step(line, start, start, hint)
        return
    if origin is not None:
        line = Line("Threshold", axis.amount(origin), is_bold=True)
        yield _Step(line, origin, origin, ["The parts add up to the distance from it."])
    line = Line("Baseline", axis.change(explanation.baseline))
    yield _Step(line, origin or 0, start, hint, is_grey=True)


def _facts(pushes: Pushes, feature: int) -> list[str]:
    explanation = pushes.explanation
    if isinstance(explanation, OutputExplanation):
        return list(filter(None, [methods.typical_value(explanation, feature)]))
    assert isinstance(explanation, Explanation)
    codes = map(explanation.code, pushes.sides or ()) if explanation.evidence.tally else ()
    return [feature_caption(explanation, feature, code)[0] for code in codes]


def _tipping_point(pushes: Pushes, threshold: float | None) -> float | None:
    """Where on the axis the decision changes."""
    if pushes.sides is None or threshold is None:
        return pushes.level if pushes.sides and not pushes.axis.is_probability else None
    labels = pushes.explanation.model.labels
    chance = threshold if pushes.sides[0] == labels[1] else 1 - threshold
    if pushes.axis.unit == "points":
        return None
    if pushes.axis.unit == "probability":  # a model's own threshold may have moved the lead's 0
        own = pushes.explanation.shares[pushes.explanation.code(pushes.sides[0])]
        return pushes.total + 2 * (chance - float(own))
    scale = np.log(2) if pushes.axis.unit == "bits" else 1
    return chance if pushes.axis.is_probability else float(logit(chance) / scale)


def _warning(pushes: Pushes) -> str | None:
    explanation = pushes.explanation
    if isinstance(explanation, OutputExplanation):
        return methods.warning(explanation)
    assert isinstance(explanation, Explanation)
    out = [own for own in pushes.sides or () if explanation.code(own) in explanation.ruled_out]
    return f"{ruling(explanation, out[0])}, whatever the bars say." if out else None


def _outcomes(explanation: AnyExplanation, before: AnyExplanation | None) -> str:
    labels = explanation.model.labels
    if not labels:
        return ""

    def entry(code: int) -> str:
        label = labels[code]
        known = [own for own in (before, explanation) if own and label in own.model.labels]
        values = dict.fromkeys(outcome(own, label) for own in known)
        return f"{' → '.join(values)} for {label_name(explanation, label)}"

    listed = ", ".join(map(entry, explanation.ranking[:_LABELS_LISTED].tolist()))
    more = ", …" if len(labels) > _LABELS_LISTED else "."
    return f"{outcome_heading(explanation)}: {listed}{more}"
