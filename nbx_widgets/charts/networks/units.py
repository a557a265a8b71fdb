"""A network's output and its features' values, spelled for people."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from nbx_widgets.charts.wording import percent, signed
from nbx_widgets.data.schema.cells import MISSING, cell_text
from nbx_widgets.questions.explanations.outputs import OutputExplanation


@dataclass(frozen=True)
class Units:
    subject: str  # what the output is, to stand inside a sentence
    axis: str
    is_probability: bool = False
    digits: int = 2

    @classmethod
    def of(cls, explanation: OutputExplanation) -> "Units":
        model, labels = explanation.model, explanation.labels
        if labels and model.explains_lead:
            lead = " over ".join(map(label_text, labels))
            return cls(f"the lead of {lead}", f"Lead of {lead}, in log-odds: 0 is a tie")
        if labels:
            label = label_text(labels[0])
            return cls(f"the chance of {label}", f"Chance of {label}", is_probability=True)
        size = float(model.row_scores.std()) if len(model.data) else 0.0
        size = size or float(np.abs(explanation.parts).max()) or 1.0
        digits = min(max(2 - math.floor(math.log10(size)), 0), 12)
        return cls("the prediction", capitalised(model.target), digits=digits)

    def amount(self, value: float) -> str:
        """A value of the output."""
        return percent(value) if self.is_probability else signed(value, self.digits).lstrip("+")

    def change(self, value: float) -> str:
        """A part of the output."""
        return (
            f"{signed(100 * value, 1)} pts" if self.is_probability else signed(value, self.digits)
        )

    def distance(self, value: float) -> str:
        return self.change(abs(value)).lstrip("+").replace("pts", "points")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def label_text(label: object) -> str:
    """In a sentence, a bare number would be taken for a figure."""
    return str(label) if any(map(str.isalpha, str(label))) else f"label {label}"


def number_text(number: float, figures: int = 7) -> str:
    """Without thousands marks, since a year has none, and a field must take the text back."""
    if number and not 1e-5 <= abs(number) < 1e15:
        return f"{number:.{figures}g}"
    decimals = max(figures - 1 - math.floor(math.log10(abs(number) or 1)), 0)
    return np.format_float_positional(number + 0.0, decimals, trim="-")


def value_text(cell: object) -> str:
    if isinstance(cell, Real) and not isinstance(cell, int) and math.isfinite(cell):
        return number_text(float(cell))
    return cell_text(cell) or MISSING


def feature_text(explanation: OutputExplanation, feature: int) -> str:
    name = explanation.model.features.names[feature]
    if explanation.features.is_token[feature]:
        return (
            f"no {name}" if explanation.slot_of(feature) is None else explanation.describe(feature)
        )
    cell = explanation.query.cells[name]
    # A number too long to spell in full was computed, not typed, and its tail is noise.
    if isinstance(cell, float) and math.isfinite(cell) and float(number_text(cell)) != cell:
        return f"{name} = {number_text(cell, 4)}"
    return f"{name} = {value_text(cell)}"
