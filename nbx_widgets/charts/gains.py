"""The feature-gain graph: what separates two labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Floats, Label
from nbx_widgets.questions.explanations.labels import Explanation

from .units import advantage, true_gains, units_of
from .verdict import ruling
from .wording import label_name, presence, signed

DEFAULT_CUTOFF = 0.2


class GainRow(NamedTuple):
    feature: int
    name: str
    presence: str
    gain: float


@dataclass(frozen=True, eq=False)
class GainGraph:
    rows: Sequence[GainRow]  # ordered by gain
    terms: Floats  # the two labels x rows
    beyond_cutoff: int  # how many features there are, drawn or not

    @property
    def extent(self) -> float:
        return max(float(self.terms.max()), 0.1) * 1.01


def gain_graph(
    explanation: Explanation,
    a: Label,
    b: Label,
    cutoff: float = DEFAULT_CUTOFF,
    most: int = 12,
    *,
    only_for: bool = False,
) -> GainGraph:
    """The features beyond the cut-off; when they are many, the strongest either way.

    With `only_for`, just those that speak for `a`.
    """
    gains = explanation.gain_array(a, b)
    beyond = np.flatnonzero((gains if only_for else np.abs(gains)) > cutoff + TIE)
    shown = np.sort(beyond[largest(np.abs(gains[beyond]), most)])
    shown = shown[largest(gains[shown])]
    quoted = true_gains(explanation, a, b)
    rows = [
        GainRow(f, explanation.describe(f), presence(explanation, f), float(quoted[f]))
        for f in shown.tolist()
    ]
    terms = explanation.evidence.terms(shown)[:, [explanation.code(a), explanation.code(b)]]
    return GainGraph(rows, terms.T, len(beyond))


def gain_sum(explanation: Explanation, a: Label, b: Label) -> str:
    """The line that adds up, in the rounded figures too."""
    if out := [label for label in (a, b) if explanation.code(label) in explanation.ruled_out]:
        return f"{'; '.join(ruling(explanation, label) for label in out)}, whatever the rest says."
    parts, total = np.array(explanation.gain_parts(a, b)), explanation.total_gain(a, b)
    rounded = parts.round(2)
    shortfall = round(total, 2) - rounded.sum()
    rounded[np.argmax((parts - rounded) * np.sign(shortfall))] += shortfall
    present, absent, prior = (signed(part) for part in rounded)
    if abs(total) <= TIE:
        meaning = "the two labels are level"
    else:
        ahead, behind = (label_name(explanation, x) for x in ((a, b) if total > 0 else (b, a)))
        meaning = f"{ahead} is {advantage(explanation, total)} {behind}"
    units = units_of(explanation)
    start = f" + {units.prior} ({prior})" if explanation.has_prior else ""
    return (
        f"present features ({present}) + absent features ({absent}){start} "
        f"= total gain {signed(total)} {units.name} = {meaning}"
    )
