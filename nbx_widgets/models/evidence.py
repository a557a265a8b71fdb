"""A query's terms for every feature and label, without ever listing them all.

Only the features that the query touches are listed. All others keep the term they have in any
query that lacks them, which the model works out once. So a query costs its own length.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from nbx_widgets.data.input_map import InputMap
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Bools, Floats, Ints


class Background(Protocol):
    """The terms of features that a query does not touch."""

    @property
    def total(self) -> Floats:
        """Per label, the sum over all features, less any constant."""

    def terms(self, features: Ints) -> Floats: ...

    def terms_for(self, label: int) -> Floats: ...

    def strongest(self, label: int, count: int) -> Ints:
        """The features with the largest cumulative gain for a label."""


@dataclass(frozen=True, eq=False)
class Silence:
    """A background in which no feature has a term."""

    feature_count: int
    label_count: int

    @property
    def total(self) -> Floats:
        return np.zeros(self.label_count)

    def terms(self, features: Ints) -> Floats:
        return np.zeros((len(features), self.label_count))

    def terms_for(self, label: int) -> Floats:
        return np.zeros(self.feature_count)

    def strongest(self, label: int, count: int) -> Ints:
        return np.arange(min(count, self.feature_count))


class Tally(Protocol):
    """The counts behind the terms, in a model that counts."""

    @property
    def sizes(self) -> Ints: ...

    def counts(self, features: Ints) -> Ints | Floats:
        """Features x labels: the training rows that share the query's value."""

    def prior_parts(self, features: Ints) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Evidence:
    """Every number here is finite: a label that is ruled out has stand-ins, which put it last."""

    prior: Floats
    listed: Ints  # sorted features
    listed_terms: Floats
    background: Background
    tally: Tally | None = None
    totals: Floats | None = None  # the scores, where shifting the terms would cost them digits
    ruled_out: Mapping[int, Ints] = field(default_factory=dict)  # label: the features to blame
    source: "Evidence | None" = None  # the model's own evidence, if this one restates it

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

    def terms_for(self, label: int) -> Floats:
        terms = self.background.terms_for(label).copy()
        terms[self.listed] = self.listed_terms[:, label]
        return terms

    def strongest(self, label: int, count: int) -> Ints:
        """The features with the largest cumulative gain for a label, absent ones included."""
        listed = set(self.listed.tolist())
        ranked = self.background.strongest(label, count + len(listed)).tolist()
        unlisted = np.array([own for own in ranked if own not in listed][:count], dtype=np.intp)
        candidates = np.concatenate([self.listed, unlisted])
        terms = np.concatenate([self.listed_terms, self.background.terms(unlisted)])
        gains = terms.shape[1] * terms[:, label] - terms.sum(axis=1)
        in_order = candidates.argsort()  # which decides ties
        return candidates[in_order[largest(gains[in_order], count)]]


def gathered(evidence: Evidence, input_map: InputMap) -> Evidence:
    """Evidence by input, restated by feature: the terms of a feature's inputs are added up."""
    owners = input_map.owners
    inputs = np.union1d(evidence.listed, input_map.summed)
    listed = np.union1d(owners[inputs], np.flatnonzero(~input_map.is_single_token))
    terms = np.zeros((len(listed), len(evidence.prior)))
    np.add.at(terms, np.searchsorted(listed, owners[inputs]), evidence.terms(inputs))
    return Evidence(
        evidence.prior,
        listed,
        above_minimum(terms),
        _BackgroundByFeature(input_map, evidence.background),
        totals=evidence.scores,
        ruled_out={code: np.unique(owners[own]) for code, own in evidence.ruled_out.items()},
        source=evidence,
    )


@dataclass(frozen=True, eq=False)
class _BackgroundByFeature:
    """Only a token with one input has a term here. `gathered` lists every other feature."""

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

    def terms_for(self, label: int) -> Floats:
        terms = self.by_input.terms_for(label)[self.input_map.input_of]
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
