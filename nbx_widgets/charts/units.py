"""Words for a model's numbers, which are bits of a probability or points of its own score."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Label
from nbx_widgets.questions.explanations.labels import Explanation

from .wording import percent, signed, times

RULED_OUT = "ruled out"


class Units(NamedTuple):
    name: str
    meaning: str
    gain_hint: str
    prior: str
    prior_legend: str
    prior_hint: str

    @property
    def graph_axis(self) -> str:
        return f"Evidence in {self.name}: {self.meaning}"

    @property
    def gain_axis(self) -> str:
        return f"Evidence in {self.name}: the gap between the two bars is the gain"


BITS = Units(
    "bits",
    "one more bit is twice as likely",
    "Gain: how far a feature moves the odds, in bits. Each bit doubles them.",
    "prior",
    "prior (label size)",
    "Prior: the head start of a label that has more training rows.",
)
# A linear model's probabilities may be in bits too, but its head start is no count of rows.
_INTERCEPT = {
    "prior": "intercept",
    "prior_legend": "intercept (head start)",
    "prior_hint": "Intercept: the head start that the model gives a label, whatever the query.",
}
_LINEAR_BITS = BITS._replace(**_INTERCEPT)
_POINTS = Units(
    "points",
    "the model's own score, not odds",
    "Gain: how far a feature moves one label's score ahead of the other's, in points.",
    **_INTERCEPT,
)


def units_of(explanation: Explanation) -> Units:
    if not explanation.gains_are_odds:
        return _POINTS
    return _LINEAR_BITS if explanation.model.scale.prior_is_intercept else BITS


def outcome_heading(explanation: Explanation) -> str:
    return "Probability" if explanation.has_probabilities else "Score"


def outcome(explanation: Explanation, label: Label) -> str:
    """A label's probability or, from a model that has none, its score."""
    code, ruled_out = explanation.code(label), explanation.evidence.ruled_out
    if code in ruled_out:
        return RULED_OUT
    if not explanation.has_probabilities:
        return signed(explanation.evidence.scores[code])
    is_alone = len(ruled_out) == len(explanation.labels) - 1
    return "100%" if is_alone else percent(explanation.shares[code])


def advantage(explanation: Explanation, gain: float) -> str:
    """What a finite total gain amounts to, up to the name of the label that is behind."""
    if explanation.gains_are_odds:
        return f"{times(gain)} likelier than"
    return f"{abs(gain):,.2f} points ahead of"


def true_gains(explanation: Explanation, a: Label, b: Label) -> Floats:
    """By feature, for quoting: infinite where it rules a label out, which no bar can show."""
    if explanation.evidence.ruled_out:
        return np.asarray(explanation.gains(a, b), dtype=float)
    return explanation.gain_array(a, b)
