"""From a model's inputs to features: a one-hot encoded column is many inputs, but one feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbx_widgets.models.evidence import Background, Evidence, lifted

from .features import Features
from .types import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Gathering:
    features: Features
    owners: Ints  # the feature of each input

    @cached_property
    def inputs(self) -> Features:
        """The inputs, each as a token that is named after its feature."""
        names = [self.features.names[owner] for owner in self.owners.tolist()]
        return Features(names, names, [""] * len(names))

    @cached_property
    def is_plain(self) -> Bools:
        """By feature: whether it is a token with a single input."""
        is_single: Bools = np.bincount(self.owners, minlength=len(self.features)) == 1
        return self.features.is_token & is_single

    @cached_property
    def input_of(self) -> Ints:
        """By feature: one of its inputs."""
        inputs = np.zeros(len(self.features), dtype=np.intp)
        inputs[self.owners] = np.arange(len(self.owners))
        return inputs

    @cached_property
    def shared(self) -> Ints:
        """The inputs of the features that are not plain."""
        return np.flatnonzero(~self.is_plain[self.owners])

    def gather(self, evidence: Evidence) -> Evidence:
        inputs = np.union1d(evidence.listed, self.shared)
        listed = np.union1d(self.owners[inputs], np.flatnonzero(~self.is_plain))
        terms = np.zeros((len(listed), len(evidence.prior)))
        np.add.at(terms, np.searchsorted(listed, self.owners[inputs]), evidence.terms(inputs))
        ruled_out = {code: np.unique(self.owners[own]) for code, own in evidence.ruled_out.items()}
        return Evidence(
            evidence.prior,
            listed,
            lifted(terms),
            _PlainTokens(self, evidence.background),
            totals=evidence.scores,
            ruled_out=ruled_out,
            source=evidence,
        )


@dataclass(frozen=True, eq=False)
class _PlainTokens:
    """The background by feature. All that are not plain are listed, so they have none."""

    gathering: Gathering
    by_input: Background

    @property
    def total(self) -> Floats:
        total: Floats = self.by_input.total - self.by_input.terms(self.gathering.shared).sum(axis=0)
        return total

    def terms(self, features: Ints) -> Floats:
        terms = self.by_input.terms(self.gathering.input_of[features])
        terms[~self.gathering.is_plain[features]] = 0
        return terms

    def terms_for(self, label: int) -> Floats:
        return self.by_input.terms_for(label)[self.gathering.input_of] * self.gathering.is_plain

    def strongest(self, label: int, count: int) -> Ints:
        inputs = self.by_input.strongest(label, count + len(self.gathering.shared))
        features: Ints = self.gathering.owners[inputs]
        return features[self.gathering.is_plain[features]][:count]
