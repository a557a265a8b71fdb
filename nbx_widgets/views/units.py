"""Words for a model's numbers, which are bits of a probability or points of its own score."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.data.types import Floats, Label
from nbx_widgets.views.wording import feature_name, joined, label_name, percent, signed, times

RULED_OUT = "ruled out"


class Units(NamedTuple):
    name: str
    meaning: str
    prior_name: str = "head start"
    prior_reason: str = "how common the label is"
    prior_hint: str = "Head start: what a label gets for having more training rows."
    digits: int = 2

    def of(self, size: float) -> str:
        return with_unit(f"{size:,.{self.digits}f}", self.name)


def with_unit(figure: str, unit: str) -> str:
    return f"{figure} {'in ' * (unit == 'probability')}{unit}".strip()


# A linear model's probabilities may be in bits too, but its head start is no count of rows.
_INTERCEPT = "the label's head start", "Head start: what the model gives a label, whatever the row."
_TYPICAL = "what a typical row gets", "Head start: what the model gives a row with typical values."
_AVERAGE = "what a typical row gets", "Head start: what the model gives a row on average."


def units_of(explanation: Explanation) -> Units:
    units, scale = Units("bits", "one more bit is twice as likely"), explanation.model.scale
    if scale.unit == "probability":
        units = Units("probability", "60% against 40% is a lead of 0.2", digits=3)
    elif scale.unit == "score":
        units = Units("points", "they are the model's own scores, not odds")
    elif not scale.prior_is_intercept:
        return units
    centred = _TYPICAL if explanation.is_centred else _INTERCEPT
    reason, hint = _AVERAGE if scale.prior_is_typical else centred
    return units._replace(prior_reason=reason, prior_hint=hint)


def outcome_heading(explanation: AnyExplanation) -> str:
    return f"Model's own {'probability' if explanation.model.scale.link else 'score'}"


def outcome(explanation: AnyExplanation, label: Label) -> str:
    """A label's probability or, from a model that has none, its score."""
    code = explanation.code(label)
    ruled_out = explanation.evidence.ruled_out if isinstance(explanation, Explanation) else {}
    if code in ruled_out:
        return RULED_OUT
    if explanation.model.scale.link is None:
        return signed(explanation.score_array[code])
    is_alone = len(ruled_out) == len(explanation.model.labels) - 1
    return "100%" if is_alone else percent(explanation.shares[code])


def ruling(explanation: Explanation, label: Label) -> str:
    """Why a label that is ruled out has no chance."""
    blamed = explanation.evidence.ruled_out[explanation.code(label)].tolist()
    reasons = [f"“{feature_name(explanation, feature)}”" for feature in blamed[:3]]
    reasons += [f"{len(blamed) - 3:,} more"] if blamed[3:] else []
    reason = joined(reasons) or "its prior of zero"
    return f"{label_name(explanation, label)} is ruled out by {reason}"


def advantage(explanation: Explanation, gain: float) -> str:
    """What a finite total gain amounts to, up to the name of the label that is behind."""
    if explanation.gains_are_odds:
        return f"{times(gain)} likelier than"
    return f"{units_of(explanation).of(abs(gain))} ahead of"


def true_gains(explanation: Explanation, a: Label, b: Label) -> Floats:
    """By feature, for quoting: infinite where it rules a label out, which no bar can show."""
    if explanation.evidence.ruled_out:
        return np.asarray(explanation.gains(a, b), dtype=float)
    return explanation.gain_array(a, b)
