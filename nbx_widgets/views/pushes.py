"""What pushes one prediction each way, whatever the model: the ground of a verdict and a graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Bools, Floats, Label
from nbx_widgets.views.axis import Axis
from nbx_widgets.views.units import true_gains, units_of
from nbx_widgets.views.wording import feature_name, label_name

Pair: TypeAlias = tuple[Label, Label]
DRAWN = 6
_CHANGES_DRAWN = 7  # which leaves room for what the verdict names
_NOTABLE = 0.02  # of the largest part; a smaller one against is not worth a place


@dataclass(frozen=True, eq=False)
class Pushes:
    """The start and the parts add up to the total."""

    explanation: AnyExplanation
    sides: Pair | None  # a positive part speaks for the first; None for a number
    axis: Axis
    parts: Floats  # by feature
    quoted: Floats  # the same, but infinite where a feature rules a label out
    start: float
    total: float
    level: float  # the total at which the prediction would tip
    direction: float  # the sign of the parts that speak for the prediction
    start_reason: str

    @classmethod
    def of(cls, explanation: AnyExplanation, pair: Pair | None = None) -> "Pushes":
        """For the first label of `pair` over the second: by default, the top two."""
        if pair is None and explanation.model.labels:
            pair = explanation.favourite, explanation.contender
        if isinstance(explanation, OutputExplanation):
            return cls._of_output(explanation.comparing(pair), pair)
        assert isinstance(explanation, Explanation)
        assert pair is not None
        own = explanation.as_reasons
        sums, axis = own.gain_parts(*pair), Axis.of_lead(own, pair)
        parts, quoted = own.gain_array(*pair), true_gains(own, *pair)
        reason = units_of(own).prior_reason
        return cls(own, pair, axis, parts, quoted, sums.prior, sum(sums), 0, 1, reason)

    @classmethod
    def _of_output(cls, own: OutputExplanation, pair: Pair | None) -> "Pushes":
        axis, threshold = Axis.of_output(own), own.threshold
        start = own.baseline + (threshold or 0)
        even = start if pair is None else 0.5 * axis.is_probability
        level = even if threshold is None else threshold
        is_up = own.output >= level if pair is None else pair[0] == (own.labels or pair)[0]
        reason = "the baseline" if own.method == "floor" else "what a typical row gets"
        parts, direction = own.parts, 1 if is_up else -1
        return cls(own, own.labels, axis, parts, parts, start, own.output, level, direction, reason)

    def name(self, feature: int) -> str:
        return feature_name(self.explanation, feature)

    def doubt(self, feature: int | None = None) -> list[str]:
        """If the parts are sampled: how uncertain one of them is, or all of them at most."""
        if (errors := self._errors) is None:
            return []
        margin = 2 * float(errors.max() if feature is None else errors[feature])
        if self.axis.distance(margin) == self.axis.distance(0):
            return ["Estimated from the model's answers, with no sampling error that would show."]
        if feature is None:
            return [f"Estimated by sampling: a part may be off by {self.axis.distance(margin)}."]
        return [f"An estimate, give or take {self.axis.distance(margin)} (two standard errors)."]

    @cached_property
    def _errors(self) -> Floats | None:
        errors = self.explanation.standard_errors(*self.sides or ())
        return None if errors is None else np.asarray(errors, dtype=float)

    @property
    def side_names(self) -> tuple[str, str]:
        """What a positive and a negative part do."""
        if self.sides is None:
            return "raises it", "lowers it"
        first, second = (label_name(self.explanation, label) for label in self.sides)
        return f"for {first}", f"for {second}"

    @cached_property
    def is_absent(self) -> Bools:
        """By feature: whether it is a token that the query lacks."""
        is_absent = self.explanation.features.is_token.copy()
        is_absent[self.explanation.present] = False
        return is_absent

    @cached_property
    def _forward(self) -> Floats:
        """The parts, positive for the prediction; a number's on a scale where ties make sense."""
        scale = 1.0 if self.sides else float(np.abs(self.parts).max()) or 1.0
        return self.parts * (self.direction / scale)

    @property
    def head_start(self) -> float:
        """On the scale of the parts."""
        return (self.start - self.level) * self.direction if self.sides else 0.0

    @cached_property
    def absence_leads(self) -> bool:
        """Whether absent tokens together, and none of them alone, are the main cause."""
        absent, present = self._forward[self.is_absent], self._forward[~self.is_absent]
        rivals = present.sum(), 1.5 * present.max(initial=0), 3 * absent.max(initial=0)
        return bool(absent.sum() > max(*rivals, self.head_start, TIE))

    @cached_property
    def _singled_out(self) -> Floats:
        return np.where(self.is_absent, 0.0, self._forward) if self.absence_leads else self._forward

    @cached_property
    def causes(self) -> list[int]:
        """The one or two features that speak most for the prediction."""
        strengths = self._singled_out
        top = largest(strengths, 2).tolist()
        floor = max(0.2 * max(strengths[top[0]], self.head_start), TIE)
        return [feature for feature in top if strengths[feature] > floor]

    @property
    def strongest(self) -> int | None:
        """The feature that speaks most for it, however little that is."""
        best = int(largest(self._singled_out, 1)[0])
        return best if self._singled_out[best] > TIE else None

    @cached_property
    def objection(self) -> int | None:
        """The feature that speaks most against it."""
        strengths = self._singled_out
        worst = int(largest(-strengths, 1)[0])
        return worst if -strengths[worst] > max(_NOTABLE * strengths.max(), TIE) else None

    def strength(self, feature: int) -> float:
        return float(self._forward[feature])

    def share_of(self, strength: float) -> float:
        """Of all that speaks for the prediction."""
        return strength / (float(np.maximum(self._forward, 0).sum()) + max(self.head_start, 0))

    @cached_property
    def changed(self) -> list[int]:
        """The features that a what-if has changed."""
        changes, known = self.explanation.changes, self.explanation.features.positions
        names = (*changes.remove, *changes.add, *changes.cells) if changes else ()
        return [known[name] for name in names if name in known]

    def reasons(self) -> list[str]:
        """What to draw: what was changed, what the verdict names, and then the largest parts."""
        sizes = np.abs(self._singled_out)
        large = [at for at in largest(sizes, DRAWN).tolist() if sizes[at] > TIE]
        named = [*self.causes, *([] if self.objection is None else [self.objection])]
        needed = list(dict.fromkeys([*self.changed[:_CHANGES_DRAWN], *named]))
        chosen = list(dict.fromkeys([*needed, *large]))[: max(DRAWN, len(needed))]
        chosen.sort(key=lambda feature: -abs(self.parts[feature]))
        return [self.explanation.features.names[feature] for feature in chosen]
