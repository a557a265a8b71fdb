"""Why one query got its prediction: an immutable record of label scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nbx_widgets.analysis.explanations.base import BaseExplanation
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.models.by_label import ByLabelModel
from nbx_widgets.models.evidence import Evidence

DEFAULT_FOCUS = 5


class Bars(NamedTuple):
    """The lengths of the explanation graph, in bits; the last axis is the labels drawn."""

    focus: Floats
    prior: Floats
    residual: Floats


class GainParts(NamedTuple):
    """A total gain, by where it comes from."""

    present: float
    absent: float
    prior: float


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(BaseExplanation[ByLabelModel]):
    is_centred: bool = False

    @cached_property
    def evidence(self) -> Evidence:
        evidence = self.model.evidence(self.query)
        return self.model.centred(evidence) if self.is_centred else evidence

    @property
    def as_reasons(self) -> Self:
        """With its terms measured as its reasons are: in a linear model, from a typical row."""
        return self._centred or self

    @cached_property
    def _centred(self) -> Self | None:
        if self.is_centred or not (self.model.centres_reasons and self.features.values):
            return None
        return replace(self, is_centred=True, before=self.before and self.before.as_reasons)

    @property
    def score_array(self) -> Floats:
        return self.evidence.scores

    def __repr__(self) -> str:
        lead = f"{self.lead:.2f}{' bits' if self.unit == 'bits' else ''}"
        return f"<Explanation: {self.favourite!r}, {lead} ahead of {self.contender!r}>"

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.model.labels

    @property
    def training_rows(self) -> int:
        return len(self.model.data)

    @property
    def unit(self) -> str:
        """Of terms, gains and scores: "bits", "probability", or "score" for decision values."""
        return self.model.scale.unit

    @property
    def has_probabilities(self) -> bool:
        return self.model.scale.link is not None

    @property
    def gains_are_odds(self) -> bool:
        """Whether 2 ** total_gain(a, b) is the ratio of the two labels' probabilities."""
        return self.unit == "bits"

    @property
    def has_prior(self) -> bool:
        """Whether labels start unequal, by a prior or by a linear model's intercept."""
        return self.model.scale.has_prior or self.is_centred

    @property
    def ruled_out(self) -> Mapping[int, list[str]]:
        """By label position: the features that leave it no chance; none if its prior is zero."""
        names = self.features.names
        return {code: [names[at] for at in own] for code, own in self.evidence.ruled_out.items()}

    @property
    def _exact_scores(self) -> Floats:
        scores = self.evidence.scores
        if self.evidence.ruled_out:
            scores = scores.copy()
            scores[list(self.evidence.ruled_out)] = -np.inf
        return scores

    @property
    def scores(self) -> "pd.Series[float]":
        """By label, largest first: the decision function or, in bits, the log probability.

        A decision function with one output is the second label's; the first then scores 0.
        """
        scores = self._exact_scores
        if self.unit == "bits":
            scores = scores - scores.max()
            scores = scores - np.log2(np.exp2(scores).sum())
        return self._ranked(scores, "score")

    def _ranked(self, values: Floats, name: str) -> "pd.Series[float]":
        index = self.model.label_index.take(self.by_score)
        return pd.Series(values[self.by_score], index=index, name=name, copy=False)

    @property
    def probabilities(self) -> "pd.Series[float]":
        """By label, largest first."""
        return self._ranked(self.shares, "probability")

    @property
    def focus(self) -> list[str]:
        """The five features that speak most for the favourite, against all labels together."""
        return [self.features.names[feature] for feature in self._focus.tolist()]

    @cached_property
    def _focus(self) -> Ints:
        label = int(self.ranking[0])
        if (self.evidence.source or self.evidence).tally and self.model.has_absent_terms:
            return self.evidence.strongest(label, DEFAULT_FOCUS)
        # Here an absent token may have no term, and would fill the focus with empty segments.
        candidates = np.union1d(self.present, self.evidence.strongest(label, DEFAULT_FOCUS))
        terms = self.evidence.terms(candidates)
        matters = terms.any(axis=1) | np.isin(candidates, self.present)
        gains = terms.shape[1] * terms[:, label] - terms.sum(axis=1)
        focus: Ints = candidates[matters][largest(gains[matters], DEFAULT_FOCUS)]
        return focus

    @property
    def terms(self) -> pd.DataFrame:
        """Features x labels, in bits. Minus infinity where a feature rules a label out."""
        terms = self.evidence.terms(np.arange(len(self.features)))
        for code, blamed in self.evidence.ruled_out.items():
            terms[blamed, code] = -np.inf
        columns = self.model.label_index.copy()
        return pd.DataFrame(terms, index=self.features.index, columns=columns)

    def gains(self, a: Label, b: Label) -> "pd.Series[float]":
        """By feature: how many bits it speaks for label `a` over label `b`."""
        gains = self.gain_array(a, b).copy()
        against_a, against_b = (
            self.evidence.ruled_out.get(self.code(label), self.query.slots[:0]) for label in (a, b)
        )
        gains[against_a], gains[against_b] = -np.inf, np.inf
        gains[np.intersect1d(against_a, against_b)] = 0
        return pd.Series(gains, index=self.features.index, name="gain")

    def total_gain(self, a: Label, b: Label) -> float:
        """log2 of how many times likelier `a` is than `b`; else the difference of their scores.

        Infinite if exactly one of the two is ruled out.
        """
        return self._total_gain(self.code(a), self.code(b))

    def _total_gain(self, a: int, b: int) -> float:
        ruled_out, scores = self.evidence.ruled_out, self.evidence.scores
        if (a in ruled_out) != (b in ruled_out):
            return math.inf if b in ruled_out else -math.inf
        return float(scores[a] - scores[b])

    @cached_property
    def _gain_arrays(self) -> dict[tuple[int, int], Floats]:
        return {}

    def gain_array(self, a: Label, b: Label) -> Floats:
        """`gains` for drawing: finite, with stand-ins where a label is ruled out."""
        pair = self.code(a), self.code(b)
        if pair not in self._gain_arrays:
            if len(self._gain_arrays) >= 4:
                self._gain_arrays.clear()
            terms_for = self.evidence.terms_for
            self._gain_arrays[pair] = terms_for(pair[0]) - terms_for(pair[1])
        return self._gain_arrays[pair]

    def gain_parts(self, a: Label, b: Label) -> GainParts:
        first, second = self.code(a), self.code(b)
        terms = self.evidence.terms(self.present)
        present = float((terms[:, first] - terms[:, second]).sum())
        prior = float(self.evidence.prior[first] - self.evidence.prior[second])
        total = float(self.evidence.scores[first] - self.evidence.scores[second])
        return GainParts(present, total - present - prior, prior)

    def bars(self, focus: Ints, drawn: Ints) -> Bars:
        """Stacked bars whose lengths differ by exactly the total gains, whatever the focus."""
        terms = self.evidence.terms(focus).take(drawn, axis=1)
        prior = self.evidence.prior[drawn]
        residual = self.evidence.scores[drawn] - prior - terms.sum(axis=0)
        return Bars(terms, prior - prior.min(), residual - residual.min())

    def positions(self, names: Sequence[str]) -> Ints:
        own = map(self.model.data.encoder.feature_named, names)
        return np.array([self.features.position(name) for name in own], dtype=np.intp)
