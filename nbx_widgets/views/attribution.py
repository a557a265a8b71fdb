"""An attribution in words: its axis and unit, its method, its base and its errors."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.performance import share
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.dataset import UNNAMED_LABEL
from nbx_widgets.data.types import TIE, Label
from nbx_widgets.models.model import Contributions, Model
from nbx_widgets.views.wording import (
    capitalised,
    feature_name,
    joined,
    label_name,
    number_text,
    percent,
    rows_fact,
    shortened,
    signed,
    token_noun,
    value_text,
)

HEAD_START = "head start"
RULED_OUT = "ruled out"

_ROWS_FOR_SPREAD = 10
_UNIT_NAMES = {"score": "points", "chance": "", "number": ""}
_MEANINGS = {
    "bits": "one more bit is twice as likely",
    "probability": "60% against 40% is a lead of 0.2",
    "points": "they are the model's own scores, not odds",
}


@dataclass(frozen=True)
class Axis:
    subject: str  # to stand inside a sentence
    title: str
    sides: tuple[str, str]  # what a positive and a negative part do
    unit: str = ""
    is_probability: bool = False
    digits: int = 2

    @property
    def meaning(self) -> str:
        return _MEANINGS[self.unit]

    def amount(self, value: float) -> str:
        """Spell a place on the axis."""
        return percent(value) if self.is_probability else signed(value, self.digits).lstrip("+")

    def change(self, value: float) -> str:
        """Spell a step along it."""
        if self.is_probability:
            return f"{signed(100 * value, 1)} pts"
        return signed(value, self.digits)

    def distance(self, value: float) -> str:
        return with_unit(self.change(abs(value)).lstrip("+").replace("pts", "points"), self.unit)


@weak_cache
def axis_of(attribution: Attribution) -> Axis:
    explanation = attribution.explanation
    if attribution.pair is None:
        column = explanation.model.data.label_column
        title = "Output" if column == UNNAMED_LABEL else capitalised(column)
        spread = _spread_of_outputs(explanation.model) or float(np.abs(attribution.parts).max())
        return Axis("the prediction", title, ("raises it", "lowers it"), digits=digits_for(spread))
    first, second = (label_name(explanation, label) for label in attribution.pair)
    sides = f"for {first}", f"for {second}"
    if attribution.unit == "chance":
        return Axis(f"the chance of {first}", f"Chance of {first}", sides, is_probability=True)
    unit = _UNIT_NAMES.get(attribution.unit, attribution.unit)
    measure, digits = ("lead in probability", 3) if unit == "probability" else (f"in {unit}", 2)
    title = f"← {shortened(second, 28)}  |  {shortened(first, 28)} →   {measure}"
    return Axis(f"the lead of {first} over {second}", title, sides, unit, digits=digits)


@weak_cache
def _spread_of_outputs(model: Model) -> float:
    if not len(model.data):
        return 0.0
    # A model that is called as it is may be costly.
    inputs = model.inputs if model.capabilities.is_exact else model.inputs[:_ROWS_FOR_SPREAD]
    return float(model.scores(inputs).std())


def digits_for(spread: float) -> int:
    """Count the decimals that show numbers of this spread to three figures."""
    return min(max(2 - math.floor(math.log10(spread or 1)), 0), 12)


def with_unit(figure: str, unit: str) -> str:
    return f"{figure} in probability" if unit == "probability" else f"{figure} {unit}".strip()


def outcome_heading(explanation: Explanation) -> str:
    return f"Model's own {'probability' if explanation.model.scale.link else 'score'}"


def outcome(explanation: Explanation, label: Label) -> str:
    """Spell a label's probability or, from a model that has none, its score."""
    code, ruled_out = explanation.code(label), explanation.ruled_out
    if code in ruled_out:
        return RULED_OUT
    if explanation.model.scale.link is None:
        return signed(explanation.score_array[code])
    is_alone = len(ruled_out) == len(explanation.model.labels) - 1
    return "100%" if is_alone else percent(explanation.chances[code])


def ruling(explanation: Explanation, label: Label) -> str:
    """Say why a label that is ruled out has no chance."""
    blamed = explanation.positions(explanation.ruled_out[explanation.code(label)]).tolist()
    reasons = [f"“{feature_name(explanation, feature)}”" for feature in blamed[:3]]
    if len(blamed) > 3:
        reasons.append(f"{len(blamed) - 3:,} more")
    reason = joined(reasons) or "its prior of zero"
    return f"{label_name(explanation, label)} is ruled out by {reason}"


def ruled_out_of_pair(attribution: Attribution) -> list[Label]:
    explanation, pair = attribution.explanation, attribution.pair or ()
    return [label for label in pair if explanation.code(label) in explanation.ruled_out]


_MOSTLY = 0.8
_INFLATED = "Floor divides by neurons that are nearly off, which inflates parts. Try Reference."
_NO_ONE_FEATURE = (
    "Large pushes up and down leave little over, so no one feature explains the result."
)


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
    "shares": Method("Shares of the text's vector", "How much of the output is each word's?"),
    "sampled": Method("Sampled Shapley values", "They are estimates, from the model's answers."),
}
ERROR_HINT = "Completeness error: the part of the output that the bars leave unexplained."


_HEAD_STARTS = {
    "prior": "Head start: what a label gets for having more training rows.",
    "intercept": "Head start: what the model gives a label, whatever the row.",
    "typical": "Head start: what the model gives a row with typical values.",
    "average": "Head start: what the model gives a row on average.",
    "whole text": (
        "The text as a whole: what belongs to no one word, such as its punctuation, together "
        "with what the model gives any row."
    ),
}
WORD_SHARES = "A word's part is its share in this text, not what deleting it would do."
_BASE_REASONS = {
    "prior": "how common the label is",
    "intercept": "the label's head start",
    "floor": "the baseline",
    "blank": "what a blank text gets",
    "whole text": "the text as a whole",
}
_STARTING_POINTS = {
    "floor": "The baseline",
    "blank": "A blank text",
    "whole text": "The text as a whole",
    "reference": "The reference row",
}


def base_name(attribution: Attribution) -> str:
    """Name the base in a chart of terms by label."""
    return "text as a whole" if attribution.base_kind == "whole text" else HEAD_START


def method_text(attribution: Attribution) -> str:
    """Describe the method that shared out one output. Terms by label need no such note."""
    if attribution.terms:
        return ""
    title, question = (METHODS | _SHAPLEY)[attribution.settings.method]
    if attribution.base_kind == "blank":
        question = "What moves the output on the way from a blank text to this one?"
    return f"Method: {title}. {question} {error_text(attribution)}."


def error_text(attribution: Attribution) -> str:
    """An error that rounding explains reads 0: it differs from one machine to the next."""
    size = abs(attribution.base) + np.abs(attribution.parts).sum()
    error = attribution.error if abs(attribution.error) > TIE * max(size, 1) else 0
    return f"Completeness error: {f'{error:.1e}' if error else 0}".replace("-", "−")


def doubt(attribution: Attribution, feature: int | None = None) -> list[str]:
    """Say how uncertain one sampled part is, or all of them at most; or what a word's share is."""
    if (errors := attribution.standard_errors) is None:
        if not attribution.explanation.model.capabilities.is_exact:
            left = axis_of(attribution).distance(attribution.error)
            return [f"Estimated from the model's gradients, which leave {left} unexplained."]
        is_word = feature is None or attribution.explanation.features.is_token[feature]
        return [WORD_SHARES] if is_word and attribution.base_kind == "whole text" else []
    axis = axis_of(attribution)
    margin = axis.distance(2 * float(errors.max() if feature is None else errors[feature]))
    if margin == axis.distance(0):
        return ["Estimated from the model's answers, with no sampling error that would show."]
    if feature is None:
        return [f"Estimated by sampling: a part may be off by {margin}."]
    return [f"An estimate, give or take {margin} (two standard errors)."]


def warning(attribution: Attribution) -> str | None:
    """Say why the bars may mislead, if they may."""
    if out := ruled_out_of_pair(attribution):
        return f"{ruling(attribution.explanation, out[0])}, whatever the bars say."
    is_floor, cancelled = attribution.settings.method == "floor", attribution.cancellation
    if cancelled >= _MOSTLY:
        advice = _INFLATED if is_floor else _NO_ONE_FEATURE
        return f"The parts mostly cancel ({share(int(1000 * cancelled), 1000)} of them). {advice}"
    if is_floor and attribution.unit == "chance" and np.abs(attribution.parts).max() > 1:
        return f"A part is larger than any probability can be. {_INFLATED}"
    if attribution.loses_signs:
        return "With Floor, a feature that lowers the output can still get a bar that raises it."
    return None


def rows_warning(many: Contributions) -> str | None:
    """Warn of inflated rows among stacked bars, where one shrinks all the others."""
    count = int((many.cancellations >= _MOSTLY).sum())
    if many.settings.method != "floor" or not count:
        return None
    return f"In {count} of these rows the parts mostly cancel. {_INFLATED}"


def base_reason(attribution: Attribution) -> str:
    """Name the base as the verdict does, where it is a main cause."""
    return _BASE_REASONS.get(attribution.base_kind, "what a typical row gets")


def starting_point(attribution: Attribution) -> str:
    return _STARTING_POINTS.get(attribution.base_kind, "A typical row")


def base_hint(attribution: Attribution) -> str:
    """Say what the base is."""
    kind = attribution.base_kind
    if attribution.terms or kind == "whole text":
        return _HEAD_STARTS.get(kind, "")
    if kind == "average":
        rows = "its training rows" if attribution.explanation.is_exact else "a sample of the rows"
        return f"Baseline: the model's average output over {rows}."
    if kind == "blank":
        return "Baseline: the model's output for a text of this length, with every word blanked."
    if kind == "floor":
        return (
            "Baseline: the biases, the least that each neuron gives, and the shares that a neuron "
            "which is off cannot pass back to the features."
        )
    row = "a row with the training rows' mean values" if kind == "typical" else "the reference row"
    if attribution.settings.threshold is None:
        return f"Baseline: the model's output for {row}."
    return f"Baseline: how far {row} already stands from the threshold, on this row's scale."


def typical_value(attribution: Attribution, feature: int) -> str | None:
    """Say what a feature's value is compared with."""
    reference, data = attribution.settings.reference, attribution.explanation.model.data
    if attribution.base_kind in ("floor", "blank") or reference is None:
        return None
    cell = reference.cells[data.features.names[feature]]
    if not reference.is_mean:
        return f"The reference row has {value_text(cell)}."
    if data.features.is_token[feature] or not len(data):
        return None
    if isinstance(cell, float):
        return f"The training rows' mean is {number_text(cell, 4)}."
    return "It is compared with the training rows' mix of values."


def term_facts(attribution: Attribution, feature: int, code: int) -> list[str]:
    """Say where a feature's term for a label comes from: its counts, if it has any."""
    explanation, terms, chosen = attribution.explanation, attribution.terms, np.array([feature])
    assert terms is not None
    term, label = terms.terms(chosen)[0, code], explanation.model.labels[code]
    if feature in terms.ruled_out.get(code, ()):
        return [f"It rules out {label}."]
    if terms.tally is None:
        return [f"{axis_of(attribution).distance(term)} for {label}."]
    count, size = int(terms.tally.counts(chosen)[0, code]), int(terms.tally.sizes[code])
    fact = "have this value"
    if explanation.features.is_token[feature]:
        verb = "lack" if explanation.slot_of(feature) is None else "have"
        fact = f"{verb} this {token_noun(explanation.model.data)}"
    prior = terms.tally.prior_parts(chosen)[0, code]
    return [
        rows_fact(count, size, label, fact),
        f"{term:.2f} bits: {prior:.2f} feature prior + {term - prior:.2f} count.",
    ]
