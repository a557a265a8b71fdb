"""A row above its nearest training rows, as a table of text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nbx_widgets.charts.wording import percent
from nbx_widgets.questions import spread as context
from nbx_widgets.questions.explanations.outputs import NetworkExplanation

from .units import Units, value_text

_NEAREST = 10
_REMARK = (
    "Distance is over all features, not only those in focus: a number counts in standard "
    "deviations, and a category as 1 if it differs."
)


class Neighbour(NamedTuple):
    row: int | None  # None for the explained row
    cells: list[str]


class Neighbours(NamedTuple):
    sentence: str
    titles: list[str]
    lines: list[Neighbour]
    remark: str = _REMARK


def neighbours(explanation: NetworkExplanation, focus: Sequence[str]) -> Neighbours:
    model, units = explanation.explainer, Units.of(explanation)
    rows, distances = context.nearest(explanation, _NEAREST)
    spell = value_text if model.labels else units.amount

    def cells(values: Mapping[str, object], predicted: Any, actual: Any) -> list[str]:
        truth = "" if actual is None else spell(actual)
        return [spell(predicted), truth, *(value_text(values[name]) for name in focus)]

    own = explanation.favourite if model.labels else explanation.output
    truth = explanation.row.actual if explanation.row and not explanation.before else None
    lines = [Neighbour(None, ["This row", "", *cells(explanation.cells, own, truth)])]
    for row, distance in zip(rows.tolist(), distances.tolist(), strict=True):
        code = model.record.predicted[row]
        predicted = model.labels[int(code)] if model.labels else code
        rest = cells(model.data.cells_of(row), predicted, model.data.actual[row])
        lines.append(Neighbour(row, [str(model.data.id_of(row)), f"{distance:.3g}", *rest]))
    known = [actual for actual in model.data.actual[rows] if actual is not None]
    titles = ["Row", "Distance", "Predicted", "Actual", *focus]
    return Neighbours(_sentence(explanation, known, units), titles, lines)


def _sentence(explanation: NetworkExplanation, known: list[Any], units: Units) -> str:
    if not known:
        return "The training rows most like this one."
    rows = f"the {len(known)} nearest training rows"
    if explanation.labels:
        label = explanation.favourite
        chance = f"The network gives this row {percent(explanation.chances[label])}."
        return f"{known.count(label)} of {rows} are labelled {label}. {chance}"
    low, high = units.amount(min(known)), units.amount(max(known))
    return f"In {rows}, the actual value runs from {low} to {high}."
