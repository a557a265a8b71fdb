"""What is said about the training rows behind a prediction."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation, Pair
from nbx_widgets.analysis.rows import nearest
from nbx_widgets.models.model import Influence
from nbx_widgets.views.attribution import Axis, axis_of, digits_for, outcome, with_unit
from nbx_widgets.views.wording import label_name, signed, value_text

_SUPPLIED = "What each row supplied, which is not what removing it would do."
_METHODS = {
    "closed form": ("Influence", "What would be lost if the row were removed."),
    "estimate": ("Influence", "Estimates of what removing the row would do."),
    "nearest rows": (
        "Similarity",
        "The nearest rows on each side: this model has no better measure.",
    ),
    "shares": ("Share", _SUPPLIED),
    "gradient shares": ("Share", _SUPPLIED),
}


def title(influence: Influence) -> str:
    return _METHODS[influence.method][0]


def meaning(influence: Influence, axis: Axis) -> str:
    text = _METHODS[influence.method][1]
    if influence.remainder is None or axis.change(influence.remainder) == axis.change(0):
        return text
    return f"{text} {with_unit(axis.change(influence.remainder), axis.unit)} is traced to no row."


def size_text(influence: Influence, attribution: Attribution, size: float) -> str:
    if influence.method == "nearest rows":
        return f"{abs(size):.2f}"
    axis = axis_of(attribution)
    digits = max(axis.digits, digits_for(float(abs(influence.sizes).max())) - 1)
    figure = signed(abs(size) if attribution.pair else size, digits)
    unit = "" if axis.unit == "probability" else axis.unit  # too long for a cell
    return f"{'' if influence.is_exact else 'about '}{with_unit(figure, unit)}"


def trial_text(before: Explanation, after: Explanation, pair: Pair | None) -> str:
    """Say what retraining did to the number, or to the first of two labels."""
    if pair is None:
        axis = axis_of(Attribution.of(before))
        was, now = (axis.amount(float(each.score_array[0])) for each in (before, after))
        return f"the prediction goes from {was} to {now}."
    name, now = label_name(before, pair[0]), label_name(after, after.favourite)
    if gone := [label for label in pair if label not in after.model.labels]:
        return f"{label_name(before, gone[0])} has no row left, and the model says {now}."
    verb = "still says" if before.favourite == after.favourite else "now says"
    was, new = (outcome(each, pair[0]) for each in (before, after))
    if before.model.scale.link is None or was == new:  # a probability hides a move near 0 or 1
        first, second = Attribution.of(before, pair), Attribution.of(after, pair)
        axis = axis_of(first)
        name, was, new = axis.subject, axis.amount(first.total), axis.amount(second.total)
    return f"{name} goes from {was} to {new}, and the model {verb} {now}."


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


def neighbours(attribution: Attribution, focus: Sequence[str]) -> Neighbours:
    explanation, axis = attribution.explanation, axis_of(attribution)
    model, data = explanation.model, explanation.model.data
    rows, distances = nearest(data, explanation.query, explanation.position, _NEAREST)
    answers = model.predict(data, rows, model.inputs[rows])
    codes = answers.predicted[answers.rows.searchsorted(rows)]
    spell = value_text if model.labels else axis.amount

    def texts(cells: Mapping[str, object], predicted: Any, actual: Any) -> list[str]:
        values = data.featurizer.by_feature(cells, focus)
        truth = "" if actual is None else spell(actual)
        return [spell(predicted), truth, *(value_text(values[name]) for name in focus)]

    answer = explanation.favourite if model.labels else attribution.total
    truth = explanation.row.label if explanation.row and not explanation.before else None
    lines = [Neighbour(None, ["This row", "", *texts(explanation.query.cells, answer, truth)])]
    for row, distance, code in zip(rows.tolist(), distances, codes, strict=True):
        predicted = model.labels[int(code)] if model.labels else code
        rest = texts(data.cells_of(row), predicted, data.label_of(row))
        lines.append(Neighbour(row, [str(data.id_of(row)), f"{distance:.3g}", *rest]))
    known = [actual for actual in map(data.label_of, rows.tolist()) if actual is not None]
    titles = ["Row", "Distance", "Predicted", "Actual", *focus]
    return Neighbours(_sentence(explanation, known, axis), titles, lines)


def _sentence(explanation: Explanation, known: list[Any], axis: Axis) -> str:
    if not known:
        return "The training rows most like this one."
    rows = f"the {len(known)} nearest training rows"
    if explanation.model.labels:
        label = explanation.favourite
        chance = f"The model gives this row {outcome(explanation, label)}."
        return f"{known.count(label)} of {rows} are labelled {label}. {chance}"
    low, high = axis.amount(min(known)), axis.amount(max(known))
    return f"In {rows}, the actual value runs from {low} to {high}."
