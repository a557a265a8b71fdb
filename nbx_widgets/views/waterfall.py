"""For and against: from the start, a step for each focus feature, to the prediction."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.types import Bools
from nbx_widgets.errors import counted
from nbx_widgets.views import attribution as methods
from nbx_widgets.views import palette
from nbx_widgets.views.attribution import axis_of, outcome, outcome_heading
from nbx_widgets.views.chart import (
    BEFORE,
    PREDICTED,
    Chart,
    Focus,
    Key,
    Line,
    Point,
    Segment,
    Stroke,
    padded,
)
from nbx_widgets.views.wording import (
    CHANGED_REMARK,
    REST,
    capitalised,
    label_name,
    marked_name,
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
    attribution: Attribution,
    focus: Focus,
    before: Attribution | None = None,
    threshold: float | None = None,
) -> Chart:
    """`before` is the same without a what-if. `threshold` is on the second of two labels."""
    explanation, steps = attribution.explanation, list(_steps(attribution, focus, before))
    last, tipping = len(steps) - 1, _tipping_point(attribution, threshold)
    points = [Point(at, step.end, PREDICTED) for at, step in enumerate(steps) if step.line.is_bold]
    points = [Point(last, before.total, BEFORE), *points] if before else points
    lengths = np.zeros((len(_COLOURS), len(steps)))
    for at, step in enumerate(steps):
        lengths[2 if step.is_grey else int(step.end < step.start), at] = abs(step.end - step.start)
    strokes = [Stroke(step.end, at, at + 1) for at, step in enumerate(steps[:-1])]
    strokes += [] if tipping is None else [Stroke(tipping, 0, last)]
    ends = [x for step in steps for x in (step.start, step.end)]
    low, high = padded([*ends, *(point.x for point in points), *(stroke.x for stroke in strokes)])
    remarks = [
        *methods.doubt(attribution),
        _outcomes(explanation, before.explanation if before else None),
        "The long line is the threshold." if threshold is not None and tipping is not None else "",
        f"{CHANGED_REMARK} {BEFORE} is where it stood before." if explanation.before else "",
    ]
    return Chart(
        headings=("", ""),
        lines=[step.line for step in steps],
        layers=[
            Segment(colour, row, number=arrow)
            for colour, row, arrow in zip(_COLOURS, lengths, ("→", "←", ""), strict=True)
        ],
        axis=axis_of(attribution).title,
        low=low,
        high=high,
        caption=lambda _layer, line: steps[line].caption,
        starts=np.array([min(step.start, step.end) for step in steps]),
        points=points,
        strokes=strokes,
        keys=list(map(Key, _COLOURS, axis_of(attribution).sides)),
        remarks=list(filter(None, remarks)),
        warning=methods.warning(attribution),
        is_percent=axis_of(attribution).is_probability,
    )


def _steps(attribution: Attribution, focus: Focus, before: Attribution | None) -> Iterator[_Step]:
    explanation, axis, level = attribution.explanation, axis_of(attribution), attribution.base
    features = explanation.features
    is_comparable = before is not None and before.explanation.features is features

    def step(name: str, chosen: Bools | int, facts: Sequence[str]) -> _Step:
        nonlocal level
        size = float(attribution.parts[chosen].sum())
        value = axis.change(size)
        was = axis.change(before.parts[chosen].sum()) if before and is_comparable else ""
        effect = f"{'Raises' if size >= 0 else 'Lowers'} {axis.subject} by {axis.distance(size)}."
        start, level = level, level + size
        return _Step(
            Line(name, value, "" if was == value else was), start, level, [name, effect, *facts]
        )

    yield from _start(attribution)
    chosen = [features.position(name) for name in focus if name is not None]
    for feature in sorted(chosen, key=lambda at: -abs(attribution.parts[at])):
        facts = [*_facts(attribution, feature), *methods.doubt(attribution, feature)]
        bar = step(marked_name(attribution, feature), feature, facts)
        yield bar._replace(line=bar.line._replace(feature=features.names[feature]))
    rest = np.ones(len(features), dtype=bool)
    rest[chosen] = False
    if attribution.absence_leads:
        noun, absent = token_noun(explanation.model.data), rest & attribution.is_absent
        yield step(f"absent {noun}s", absent, [f"{counted(absent.sum(), noun)} together."])
        rest &= ~absent
    if attribution.parts[rest].any():
        yield step(REST, rest, [f"{counted(rest.sum(), 'other feature')} together."])
    if axis.change(attribution.total - level) != axis.change(0):
        line = Line("unexplained", axis.change(attribution.total - level))
        yield _Step(line, level, attribution.total, [methods.ERROR_HINT], is_grey=True)
    value, was = axis.amount(attribution.total), axis.amount(before.total) if before else ""
    name = "This row's lead" if axis.unit == "probability" else "This row"  # or 0.4 reads as 40%
    line = Line(name, value, "" if was == value else was, is_bold=True)
    yield _Step(
        line, attribution.total, attribution.total, [f"{capitalised(axis.subject)}: {value}."]
    )


def _start(attribution: Attribution) -> Iterator[_Step]:
    axis, base, hint = axis_of(attribution), attribution.base, [methods.base_hint(attribution)]
    origin = attribution.settings.threshold
    if attribution.base_kind == "none":
        return
    if attribution.terms:
        yield _Step(
            Line(methods.base_name(attribution), axis.change(base)), 0, base, hint, is_grey=True
        )
    elif origin is not None:
        line = Line("Threshold", axis.amount(origin), is_bold=True)
        yield _Step(line, origin, origin, ["The parts add up to the distance from it."])
        yield _Step(Line("Baseline", axis.change(base - origin)), origin, base, hint, is_grey=True)
    elif attribution.base_kind == "floor":
        yield _Step(Line("Baseline", axis.change(base)), 0, base, hint, is_grey=True)
    else:
        line = Line(methods.starting_point(attribution), axis.amount(base), is_bold=True)
        yield _Step(line, base, base, hint)


def _facts(attribution: Attribution, feature: int) -> list[str]:
    if attribution.terms and attribution.terms.tally:
        codes = map(attribution.explanation.code, attribution.pair or ())
        return [methods.term_facts(attribution, feature, code)[0] for code in codes]
    typical = methods.typical_value(attribution, feature)
    return [typical] if typical else []


def _tipping_point(attribution: Attribution, threshold: float | None) -> float | None:
    """Find where on the axis the decision changes."""
    explanation, pair, unit = attribution.explanation, attribution.pair, attribution.unit
    if pair is None or threshold is None:
        return attribution.level if pair and unit != "chance" else None
    chance = threshold if pair[0] == explanation.model.labels[1] else 1 - threshold
    if unit == "score":
        return None
    if unit == "probability":  # a model's own threshold may have moved the lead's 0
        return attribution.total + 2 * (
            chance - float(explanation.chances[explanation.code(pair[0])])
        )
    if unit == "chance":
        return chance
    return float(logit(chance) / (np.log(2) if unit == "bits" else 1))


def _outcomes(explanation: Explanation, before: Explanation | None) -> str:
    labels = explanation.model.labels
    if not labels:
        return ""

    def entry(code: int) -> str:
        label = labels[code]
        known = [each for each in (before, explanation) if each and label in each.model.labels]
        values = dict.fromkeys(outcome(each, label) for each in known)
        return f"{' → '.join(values)} for {label_name(explanation, label)}"

    listed = ", ".join(map(entry, explanation.ranking[:_LABELS_LISTED].tolist()))
    more = ", …" if len(labels) > _LABELS_LISTED else "."
    return f"{outcome_heading(explanation)}: {listed}{more}"
