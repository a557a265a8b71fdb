"""What is said about a network's methods, and about the baseline of any one output."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.explanations.outputs import Explanations, OutputExplanation
from nbx_widgets.data.types import TIE
from nbx_widgets.models.networks.links import Saturating
from nbx_widgets.models.networks.model import NetworkModel
from nbx_widgets.views.axis import Axis
from nbx_widgets.views.wording import number_text, share, value_text

_MOSTLY = 0.8
_INFLATED = "Floor divides by neurons that are nearly off, which inflates parts. Try Reference."


class Method(NamedTuple):
    title: str
    question: str


METHODS = {
    "reference": Method("Reference", "Why does this row differ from a typical one?"),
    "floor": Method("Floor", "How far is this row from the least favourable input?"),
    "integrated_gradients": Method(
        "Integrated gradients", "What moves the output on the way from a typical row to this one?"
    ),
}
_SHAPLEY = {
    "shapley": Method("Shapley values", "What moves the output from its average to this row's?"),
    "sampled": Method("Sampled Shapley values", "They are estimates, from the model's answers."),
}
ERROR_HINT = "Completeness error: the part of the output that the bars leave unexplained."


def method_text(explanation: OutputExplanation) -> str:
    title, question = (METHODS | _SHAPLEY)[explanation.method]
    return f"Method: {title}. {question} {error_text(explanation)}."


def warning(explanation: OutputExplanation) -> str | None:
    is_floor, cancelled = explanation.method == "floor", explanation.cancellation
    advice = (
        _INFLATED
        if is_floor
        else "Large pushes up and down leave little over, so no one feature explains the result."
    )
    if cancelled >= _MOSTLY:
        return f"The parts mostly cancel ({share(int(1000 * cancelled), 1000)} of them). {advice}"
    is_chance = Axis.of_output(explanation).is_probability
    if is_floor and np.abs(explanation.parts).max() > 1 and is_chance:
        return f"A part is larger than any probability can be. {advice}"
    return sign_caveat(explanation)


def sign_caveat(explanation: OutputExplanation) -> str | None:
    """A saturating neuron's parts are all positive, so behind one the signs of weights are lost."""
    model = explanation.model
    layers = model.network.layers if isinstance(model, NetworkModel) else ()
    is_lost = any(isinstance(layer.link, Saturating) for layer in layers[1:])
    if explanation.method != "floor" or not is_lost:
        return None
    return "With Floor, a feature that lowers the output can still get a bar that raises it."


def rows_warning(many: Explanations) -> str | None:
    """For the stacked bars, where one inflated row shrinks all the others."""
    count = int((many.cancellation_array >= _MOSTLY).sum())
    if many.settings.method != "floor" or not count:
        return None
    return f"In {count} of these rows the parts mostly cancel. {_INFLATED}"


def starting_point(explanation: OutputExplanation) -> str:
    reference = explanation.settings.reference
    if explanation.method == "floor" or reference is None:
        return "The baseline"
    return "A typical row" if reference.is_mean else "The reference row"


def baseline_hint(explanation: OutputExplanation) -> str:
    if explanation.method in _SHAPLEY:
        rows = "its training rows" if explanation.is_exact else "a sample of the rows"
        return f"Baseline: the model's average output over {rows}."
    reference = explanation.settings.reference
    if explanation.method == "floor" or reference is None:
        return (
            "Baseline: the biases, the least that each neuron gives, and the shares that a neuron "
            "which is off cannot pass back to the features."
        )
    row = "a row with the training rows' mean values" if reference.is_mean else "the reference row"
    if explanation.threshold is None:
        return f"Baseline: the model's output for {row}."
    return f"Baseline: how far {row} already stands from the threshold, on this row's scale."


def typical_value(explanation: OutputExplanation, feature: int) -> str | None:
    """What the feature's value is compared with."""
    reference = explanation.settings.reference
    if explanation.method == "floor" or reference is None:
        return None
    cell = reference.cells[explanation.model.features.names[feature]]
    if not reference.is_mean:
        return f"The reference row has {value_text(cell)}."
    if explanation.features.is_token[feature] or not len(explanation.model.data):
        return None
    if isinstance(cell, float):
        return f"The training rows' mean is {number_text(cell, 4)}."
    return "It is compared with the training rows' mix of values."


def error_text(explanation: OutputExplanation) -> str:
    """An error that rounding explains reads 0: it differs from one machine to the next."""
    size = abs(explanation.baseline) + abs(explanation.parts).sum()
    error = explanation.error if abs(explanation.error) > TIE * max(size, 1) else 0
    return f"Completeness error: {f'{error:.1e}' if error else 0}".replace("-", "−")
