"""`Attribution`: one prediction as a base and parts that add up, whatever the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from nbx_widgets.analysis.explanation import Explanation, Pair
from nbx_widgets.data.arrays import blocks, check_cells, largest
from nbx_widgets.data.types import TIE, Bools, Floats, Ints, Sparse
from nbx_widgets.models.label_terms import LabelTerms
from nbx_widgets.models.model import Contributions, Model, Settings, Unit
from nbx_widgets.models.scale import Scale

BaseKind: TypeAlias = Literal[
    "none",  # every label starts level
    "prior",  # how common each label is
    "intercept",
    "typical",  # the output for a row with typical values
    "reference",  # the output for a row of the user's choice
    "average",  # the mean output over the training rows
    "floor",
    "blank",  # the output with padding in place of each token
    "whole text",  # of an embedded text, what belongs to no one word
]

DRAWN = 6
_CHANGES_DRAWN = 7  # which leaves room for what the verdict names
_NOTABLE = 0.02  # of the largest part; a smaller one against is not worth a place


class GainParts(NamedTuple):
    """A total gain, by where it comes from."""

    present: float
    absent: float
    prior: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Attribution:
    """base + parts + error = total. Every chart and sentence about a prediction comes from this."""

    explanation: Explanation
    pair: Pair | None  # a positive part speaks for the first label; None for a number
    base: float
    base_kind: BaseKind
    parts: Floats  # by feature, finite
    total: float
    level: float = 0.0  # the total at which the prediction would tip
    direction: int = 1  # the sign of the parts that speak for the prediction
    terms: LabelTerms | None = None  # by label, where the model has them
    cancellation: float = 0.0  # of the parts of one output, the share that cancels out
    loses_signs: bool = False

    @classmethod
    def of(cls, explanation: Explanation, pair: Pair | None = None) -> Self:
        """Attribute the first label's lead over the second: by default, of the top two."""
        pair = pair or explanation.top_pair
        if explanation.label_terms and pair:
            return cls._of_terms(explanation, explanation.label_terms, pair)
        return cls._of_output(explanation.comparing(pair), pair)

    @classmethod
    def _of_terms(cls, explanation: Explanation, terms: LabelTerms, pair: Pair) -> Self:
        model, (a, b) = explanation.model, map(explanation.code, pair)
        kind = _kind_of_prior(model.scale)
        if model.capabilities.centres_parts and model.features.values:
            terms = model.label_terms(explanation.query, from_typical=True) or terms
            kind = "typical"
        if model.data.featurizer.embedded_columns:
            kind = "whole text"
        return cls(
            explanation=explanation,
            pair=pair,
            base=float(terms.prior[a] - terms.prior[b]),
            base_kind=kind,
            parts=terms.gains(a, b),
            total=float(terms.scores[a] - terms.scores[b]),
            terms=terms,
        )

    @classmethod
    def _of_output(cls, explanation: Explanation, pair: Pair | None) -> Self:
        found, labels = explanation.output_parts, explanation.output_labels
        threshold, total = found.settings.threshold, float(found.outputs[0])
        base = float(found.baselines[0]) + (threshold or 0)
        if threshold is not None:
            level = threshold
        elif labels is None:
            level = base
        else:
            level = 0.5 if explanation.model.capabilities.unit == "chance" else 0.0
        is_embedded = explanation.model.data.featurizer.embedded_columns
        is_up = pair[0] == labels[0] if pair and labels else total >= level
        return cls(
            explanation=explanation,
            pair=labels,
            base=base,
            base_kind="whole text" if is_embedded else _kind_of_baseline(found.settings),
            parts=found.parts[0],
            total=total,
            level=level,
            direction=1 if is_up else -1,
            cancellation=float(found.cancellations[0]),
            loses_signs=found.loses_signs,
        )

    @property
    def unit(self) -> Unit:
        return self.explanation.model.capabilities.unit

    @property
    def settings(self) -> Settings:
        """Its method, with any reference row and threshold."""
        return self.explanation.settings

    @property
    def error(self) -> float:
        """The completeness error: what the parts leave unexplained."""
        return self.total - self.base - float(self.parts.sum())

    @cached_property
    def standard_errors(self) -> Floats | None:
        """The standard error of each part, if the parts are sampled."""
        errors = self.explanation.standard_errors(*self.pair or ())
        return None if errors is None else np.asarray(errors, dtype=float)

    @cached_property
    def true_parts(self) -> Floats:
        """The parts, but infinite where a feature rules a label out, which no bar can show."""
        if not (self.terms and self.terms.ruled_out and self.pair):
            return self.parts
        return self.terms.true_gains(*map(self.explanation.code, self.pair))

    @cached_property
    def is_absent(self) -> Bools:
        """Whether each feature is a token that the query lacks."""
        is_absent = self.explanation.features.is_token.copy()
        is_absent[self.explanation.present] = False
        return is_absent

    @cached_property
    def changed(self) -> list[int]:
        """The features that a what-if has changed."""
        changes, known = self.explanation.changes, self.explanation.features.positions
        names = (*changes.remove, *changes.add, *changes.cells) if changes else ()
        return [known[name] for name in names if name in known]

    # What counts most

    @cached_property
    def strengths(self) -> Floats:
        """The parts, positive for the prediction; a number's on a scale where ties make sense."""
        scale = 1.0 if self.pair else float(np.abs(self.parts).max()) or 1.0
        return self.parts * (self.direction / scale)

    @property
    def head_start(self) -> float:
        """The strength of the base."""
        return (self.base - self.level) * self.direction if self.pair else 0.0

    def share_of(self, strength: float) -> float:
        """Return a strength's share of all that speaks for the prediction."""
        return strength / (float(np.maximum(self.strengths, 0).sum()) + max(self.head_start, 0))

    @cached_property
    def absence_leads(self) -> bool:
        """Whether absent tokens together, and none of them alone, are the main cause."""
        absent, present = self.strengths[self.is_absent], self.strengths[~self.is_absent]
        rivals = present.sum(), 1.5 * present.max(initial=0), 3 * absent.max(initial=0)
        return bool(absent.sum() > max(*rivals, self.head_start, TIE))

    @cached_property
    def _nameable(self) -> Floats:
        """The strengths, less those of absent tokens that only count together."""
        return (
            np.where(self.is_absent, 0.0, self.strengths) if self.absence_leads else self.strengths
        )

    @cached_property
    def causes(self) -> list[int]:
        """The one or two features that speak most for the prediction."""
        top = largest(self._nameable, 2).tolist()
        floor = max(0.2 * max(self._nameable[top[0]], self.head_start), TIE)
        return [feature for feature in top if self._nameable[feature] > floor]

    @property
    def strongest(self) -> int | None:
        """The feature that speaks most for it, however little that is."""
        best = int(largest(self._nameable, 1)[0])
        return best if self._nameable[best] > TIE else None

    @property
    def focus(self) -> list[str]:
        """What to draw: what was changed, what the verdict names, and then the largest parts."""
        strengths = self._nameable
        needed = [*self.changed[:_CHANGES_DRAWN], *self.causes]
        objection = int(largest(-strengths, 1)[0])
        if -strengths[objection] > max(_NOTABLE * strengths.max(), TIE):
            needed.append(objection)
        sizes = np.abs(strengths)
        large = [at for at in largest(sizes, DRAWN).tolist() if sizes[at] > TIE]
        chosen = list(dict.fromkeys([*needed, *large]))[: max(DRAWN, len(set(needed)))]
        chosen.sort(key=lambda feature: -abs(self.parts[feature]))
        return [self.explanation.features.names[feature] for feature in chosen]


def _kind_of_prior(scale: Scale) -> BaseKind:
    if not scale.has_prior:
        return "none"
    if scale.prior_is_typical:
        return "average"
    return "intercept" if scale.prior_is_intercept else "prior"


def _kind_of_baseline(settings: Settings) -> BaseKind:
    if settings.method in ("shapley", "sampled"):
        return "average"
    if settings.method == "floor" or settings.reference is None:
        return "floor"
    if settings.reference.is_blank:
        return "blank"
    return "typical" if settings.reference.is_mean else "reference"


def gain_parts(terms: LabelTerms, present: Ints, a: int, b: int) -> GainParts:
    """Split one label's gain over another by what the query holds and what it lacks."""
    table = terms.terms(present)
    held, prior = float((table[:, a] - table[:, b]).sum()), float(terms.prior[a] - terms.prior[b])
    return GainParts(held, float(terms.scores[a] - terms.scores[b]) - held - prior, prior)


def contributions_of(model: Model, inputs: Sparse, settings: Settings) -> Contributions:
    """Share out the outputs of many rows, a block at a time."""
    check_cells(*inputs.shape)
    found = [model.contributions(inputs[block], settings, None) for block in blocks(*inputs.shape)]
    joined: dict[str, Any] = {
        name: np.concatenate([getattr(block, name) for block in found])
        for name in ("outputs", "baselines", "parts", "pairs")
        if getattr(found[0], name) is not None
    }
    return replace(found[0], **joined)
