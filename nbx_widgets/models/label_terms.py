"""A query's terms for every feature and label, without ever listing them all.

Only the features that the query touches are listed. All others keep the term they have in any
query that lacks them, which the model works out once. So a query costs its own length.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from nbx_widgets.data.arrays import largest
from nbx_widgets.data.features import InputMap
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError


class Background(Protocol):
    """The terms of features that a query does not touch."""

    @property
    def total(self) -> Floats:
        """Each label's sum over all features, less any constant."""

    def terms(self, features: Ints) -> Floats: ...

    def of_label(self, label: int) -> Floats: ...

    def strongest(self, label: int, count: int) -> Ints:
        """The features with the largest cumulative gain for a label."""


@dataclass(frozen=True, eq=False)
class ZeroBackground:
    """A background in which no feature has a term."""

    feature_count: int
    label_count: int

    @property
    def total(self) -> Floats:
        return np.zeros(self.label_count)

    def terms(self, features: Ints) -> Floats:
        return np.zeros((len(features), self.label_count))

    def of_label(self, label: int) -> Floats:
        return np.zeros(self.feature_count)

    def strongest(self, label: int, count: int) -> Ints:
        return np.arange(min(count, self.feature_count))


class TermCounts(Protocol):
    """The counts behind the terms, in a model that counts."""

    @property
    def sizes(self) -> Ints: ...

    def counts(self, features: Ints) -> Ints | Floats:
        """Count, by feature and label, the training rows that share the query's value."""

    def prior_parts(self, features: Ints) -> Floats: ...


@dataclass(frozen=True, eq=False)
class LabelTerms:
    """A prior for each label, and a term for each feature and label. They add up to the scores.

    Every number here is finite: a label that is ruled out has stand-ins, which put it last.
    """

    prior: Floats
    listed: Ints  # sorted features
    listed_terms: Floats
    background: Background
    tally: TermCounts | None = None
    totals: Floats | None = None  # the scores, where shifting the terms would cost them digits
    ruled_out: Mapping[int, Ints] = field(default_factory=dict)  # label: the features to blame

    @cached_property
    def scores(self) -> Floats:
        """Each label's log probability in bits, less a constant; or the model's own score."""
        if self.totals is not None:
            return self.totals
        change = self.listed_terms - self.background.terms(self.listed)
        scores: Floats = self.prior + self.background.total + change.sum(axis=0)
        return scores

    def terms(self, features: Ints) -> Floats:
        is_listed, where = find(self.listed, features)
        if len(where) == len(features):
            return self.listed_terms.take(where, axis=0)
        terms = self.background.terms(features)
        terms[is_listed] = self.listed_terms.take(where, axis=0)
        return terms

    def of_label(self, label: int) -> Floats:
        terms = self.background.of_label(label).copy()
        terms[self.listed] = self.listed_terms[:, label]
        return terms

    def gains(self, a: int, b: int) -> Floats:
        """Return, by feature, one label's term less another's."""
        return self.of_label(a) - self.of_label(b)

    def true_gains(self, a: int, b: int) -> Floats:
        """As `gains`, but infinite where a feature rules one of the two out."""
        gains = self.gains(a, b)
        against_a, against_b = (self.ruled_out.get(label, self.listed[:0]) for label in (a, b))
        gains[against_a], gains[against_b] = -np.inf, np.inf
        gains[np.intersect1d(against_a, against_b)] = 0
        return gains

    def bars(self, focus: Ints, drawn: Ints) -> "Bars":
        """Return stacked bars whose lengths differ by exactly the gains, whatever the focus."""
        terms = self.terms(focus).take(drawn, axis=1)
        prior = self.prior[drawn]
        residual = self.scores[drawn] - prior - terms.sum(axis=0)
        return Bars(terms, prior - prior.min(), residual - residual.min())

    def strongest(self, label: int, count: int) -> Ints:
        """The features with the largest cumulative gain for a label, absent ones included."""
        listed = set(self.listed.tolist())
        ranked = self.background.strongest(label, count + len(listed)).tolist()
        unlisted = np.array([at for at in ranked if at not in listed][:count], dtype=np.intp)
        candidates = np.concatenate([self.listed, unlisted])
        terms = np.concatenate([self.listed_terms, self.background.terms(unlisted)])
        gains = terms.shape[1] * terms[:, label] - terms.sum(axis=1)
        in_order = candidates.argsort()  # which decides ties
        return candidates[in_order[largest(gains[in_order], count)]]


class Bars(NamedTuple):
    """The lengths of the explanation graph. The last axis is the labels drawn."""

    focus: Floats
    prior: Floats
    residual: Floats


def gathered(by_input: LabelTerms, input_map: InputMap) -> LabelTerms:
    """Restate terms by input as terms by feature: those of a feature's inputs are added up."""
    owners = input_map.owners
    inputs = np.union1d(by_input.listed, input_map.summed)
    listed = np.union1d(owners[inputs], np.flatnonzero(~input_map.is_single_token))
    terms = np.zeros((len(listed), len(by_input.prior)))
    np.add.at(terms, np.searchsorted(listed, owners[inputs]), by_input.terms(inputs))
    return LabelTerms(
        by_input.prior,
        listed,
        above_minimum(terms),
        _BackgroundByFeature(input_map, by_input.background),
        totals=by_input.scores,
        ruled_out={code: np.unique(owners[blamed]) for code, blamed in by_input.ruled_out.items()},
    )


@dataclass(frozen=True, eq=False)
class _BackgroundByFeature:
    """The terms of tokens that have one input each. `gathered` lists every other feature."""

    input_map: InputMap
    by_input: Background

    @property
    def total(self) -> Floats:
        total: Floats = self.by_input.total - self.by_input.terms(self.input_map.summed).sum(axis=0)
        return total

    def terms(self, features: Ints) -> Floats:
        terms = self.by_input.terms(self.input_map.input_of[features])
        terms[~self.input_map.is_single_token[features]] = 0
        return terms

    def of_label(self, label: int) -> Floats:
        terms = self.by_input.of_label(label)[self.input_map.input_of]
        return terms * self.input_map.is_single_token

    def strongest(self, label: int, count: int) -> Ints:
        inputs = self.by_input.strongest(label, count + len(self.input_map.summed))
        features: Ints = self.input_map.owners[inputs]
        return features[self.input_map.is_single_token[features]][:count]


def above_minimum(terms: Floats) -> Floats:
    """Each feature's terms less their minimum, so that none is negative and no gain changes."""
    above: Floats = terms - terms.min(axis=1, keepdims=True)
    return above


def find(listed: Ints, wanted: Ints) -> tuple[Bools, Ints]:
    """Which of `wanted` are in the sorted `listed`, and where those stand in it."""
    where = listed.searchsorted(wanted)
    found = listed.searchsorted(wanted, "right") > where
    return found, where[found]


class AllRuledOutError(NbxError):
    def __init__(self, names: list[list[str]]) -> None:
        self.names = names  # by label: what rules it out
        blamed = list(dict.fromkeys(repr(name) for group in names for name in group))
        super().__init__(
            f"Every label is ruled out (by {', '.join(blamed[:5])}), as the model was fitted with "
            "alpha 0 and gives no chance to what it never saw. Change the query, or fit with "
            "an alpha above 0."
        )
