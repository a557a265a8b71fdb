"""A row above its nearest training rows, as a table of text."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.analysis.nearest import nearest
from nbx_widgets.views.axis import Axis
from nbx_widgets.views.wording import percent, value_text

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


def neighbours(explanation: OutputExplanation, focus: Sequence[str]) -> Neighbours:
    model, units = explanation.model, Axis.of_output(explanation)
    data, own_row = model.data, explanation.position
    rows, distances = nearest(data, explanation.query, own_row, _NEAREST)
    answers = model.predict(data, rows, model.inputs[rows])
    codes = answers.predicted[answers.rows.searchsorted(rows)]
    spell = value_text if model.labels else units.amount

    def cells(values: Mapping[str, object], predicted: Any, actual: Any) -> list[str]:
        truth = "" if actual is None else spell(actual)
        return [spell(predicted), truth, *(value_text(values[name]) for name in focus)]

    own = explanation.favourite if model.labels else explanation.output
    truth = explanation.row.label if explanation.row and not explanation.before else None
    lines = [Neighbour(None, ["This row", "", *cells(explanation.cells, own, truth)])]
    for row, distance, code in zip(rows.tolist(), distances, codes, strict=True):
        predicted = model.labels[int(code)] if model.labels else code
        rest = cells(
            model.cells_by_feature(data.cells_of(row), focus), predicted, model.data.label_of(row)
        )
        lines.append(Neighbour(row, [str(model.data.id_of(row)), f"{distance:.3g}", *rest]))
    known = [actual for actual in map(data.label_of, rows.tolist()) if actual is not None]
    titles = ["Row", "Distance", "Predicted", "Actual", *focus]
    return Neighbours(_sentence(explanation, known, units), titles, lines)


def _sentence(explanation: OutputExplanation, known: list[Any], units: Axis) -> str:
    if not known:
        return "The training rows most like this one."
    rows = f"the {len(known)} nearest training rows"
    if explanation.labels:
        label = explanation.favourite
        chance = f"The model gives this row {percent(explanation.chances[label])}."
        return f"{known.count(label)} of {rows} are labelled {label}. {chance}"
    low, high = units.amount(min(known)), units.amount(max(known))
    return f"In {rows}, the actual value runs from {low} to {high}."
