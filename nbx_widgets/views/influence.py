"""What is said about the training rows behind a prediction."""

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.models.model import Influence
from nbx_widgets.views.axis import digits_for
from nbx_widgets.views.pushes import Pair, Pushes
from nbx_widgets.views.units import outcome, with_unit
from nbx_widgets.views.wording import label_name, signed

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


def meaning(influence: Influence, pushes: Pushes) -> str:
    text, axis = _METHODS[influence.method][1], pushes.axis
    if influence.remainder is None or axis.change(influence.remainder) == axis.change(0):
        return text
    return f"{text} {with_unit(axis.change(influence.remainder), axis.unit)} is traced to no row."


def size_text(influence: Influence, pushes: Pushes, size: float) -> str:
    if influence.method == "nearest rows":
        return f"{abs(size):.2f}"
    digits = max(pushes.axis.digits, digits_for(float(abs(influence.sizes).max())) - 1)
    figure = signed(abs(size) if pushes.sides else size, digits)
    unit = "" if pushes.axis.unit == "probability" else pushes.axis.unit  # too long for a cell
    return f"{'' if influence.is_exact else 'about '}{with_unit(figure, unit)}"


def trial_text(before: AnyExplanation, after: AnyExplanation, pair: Pair | None) -> str:
    """What retraining did to the number, or to the first of two labels."""
    if pair is None:
        axis = Pushes.of(before).axis
        was, now = (axis.amount(float(own.score_array[0])) for own in (before, after))
        return f"the prediction goes from {was} to {now}."
    name, now = label_name(before, pair[0]), label_name(after, after.favourite)
    if gone := [label for label in pair if label not in after.model.labels]:
        return f"{label_name(before, gone[0])} has no row left, and the model says {now}."
    verb = "still says" if before.favourite == after.favourite else "now says"
    was, new = (outcome(own, pair[0]) for own in (before, after))
    if before.model.scale.link is None or was == new:  # a probability hides a move near 0 or 1
        axis, leads = (
            Pushes.of(before, pair).axis,
            (Pushes.of(own, pair) for own in (before, after)),
        )
        name, (was, new) = axis.subject, (axis.amount(own.total) for own in leads)
    return f"{name} goes from {was} to {new}, and the model {verb} {now}."
