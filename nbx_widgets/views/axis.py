"""What a waterfall measures: a lead, a probability or a number; and how its values are spelled."""

import math
from dataclasses import dataclass, replace

import numpy as np

from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.data.types import Label
from nbx_widgets.views.units import units_of, with_unit
from nbx_widgets.views.wording import capitalised, label_name, percent, shortened, signed


@dataclass(frozen=True)
class Axis:
    subject: str  # to stand inside a sentence
    title: str
    unit: str = ""
    is_probability: bool = False
    digits: int = 2

    @classmethod
    def of_lead(cls, explanation: Explanation, pair: tuple[Label, Label]) -> "Axis":
        first, second = (label_name(explanation, label) for label in pair)
        units = units_of(explanation)
        return replace(cls._between(first, second, units.name), digits=units.digits)

    @classmethod
    def of_output(cls, explanation: OutputExplanation) -> "Axis":
        model, names = explanation.model, explanation.labels or ()
        labels = [label_name(explanation, label) for label in names]
        if model.explains_lead:
            return cls._between(labels[0], labels[1], "log-odds")
        if labels:
            return cls(f"the chance of {labels[0]}", f"Chance of {labels[0]}", is_probability=True)
        size = float(model.row_scores.std()) if len(model.data) else 0.0
        size = size or float(np.abs(explanation.parts).max()) or 1.0
        return cls("the prediction", capitalised(model.target), digits=digits_for(size))

    @classmethod
    def _between(cls, first: str, second: str, unit: str) -> "Axis":
        measure = "lead in probability" if unit == "probability" else f"in {unit}"
        title = f"← {shortened(second, 28)}  |  {shortened(first, 28)} →   {measure}"
        return cls(f"the lead of {first} over {second}", title, unit)

    def amount(self, value: float) -> str:
        """A place on the axis."""
        return percent(value) if self.is_probability else signed(value, self.digits).lstrip("+")

    def change(self, value: float) -> str:
        """A step along it."""
        if self.is_probability:
            return f"{signed(100 * value, 1)} pts"
        return signed(value, self.digits)

    def distance(self, value: float) -> str:
        return with_unit(self.change(abs(value)).lstrip("+").replace("pts", "points"), self.unit)


def digits_for(spread: float) -> int:
    """The decimals that show numbers of this spread to three figures."""
    return min(max(2 - math.floor(math.log10(spread or 1)), 0), 12)
