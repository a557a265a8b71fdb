"""Models whose score for a label is a prior plus one term for each input."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbx_widgets.data.matrices import by_feature, entry_rows
from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.by_label import ByLabelModel
from nbx_widgets.models.evidence import Evidence, above_minimum, find, gathered


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AdditiveModel(ByLabelModel):
    @abstractmethod
    def terms(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        """The finite terms of inputs at their values. `labels` has one row, or one an input."""

    @abstractmethod
    def input_evidence(self, slots: Ints, amounts: Floats | None) -> Evidence:
        """The terms of one row, by input."""

    @property
    def can_rule_out(self) -> bool:
        """Whether some terms are in truth minus infinity."""
        return False

    @cached_property
    def every_label(self) -> Ints:
        return np.arange(len(self.labels))[None]

    def evidence(self, query: Query) -> Evidence:
        evidence = self.input_evidence(query.as_read.slots, query.as_read.amounts)
        input_map = self.data.encoder.input_map
        return gathered(evidence, input_map) if input_map else evidence

    def centred(self, evidence: Evidence) -> Evidence:
        inputs = np.flatnonzero(self.typical_inputs)
        typical = self.terms(inputs, self.typical_inputs[inputs], self.every_label)
        terms = evidence.listed_terms.copy()
        np.subtract.at(terms, find(evidence.listed, self.data.encoder.owners[inputs])[1], typical)
        prior = evidence.prior + typical.sum(axis=0)
        return replace(
            evidence, prior=prior, listed_terms=above_minimum(terms), totals=evidence.scores
        )

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        listed, labels = inputs.indices, pairs[entry_rows(inputs)]
        gains = self._gains(listed, inputs.data.astype(float), labels)
        if self.has_absent_terms:
            gains -= self._gains(listed, np.zeros(len(listed)), labels)
        return by_feature(inputs, gains, self.data.encoder.owners, len(self.features))

    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        if not (self.features.values if from_typical else self.has_absent_terms):
            return None
        owners, pair = self.data.encoder.owners, np.array([[a, b]])
        inputs = np.flatnonzero(self.typical_inputs) if from_typical else np.arange(len(owners))
        gains = self._gains(inputs, np.zeros(len(inputs)), pair)
        if from_typical:
            gains -= self._gains(inputs, self.typical_inputs[inputs], pair)
        return np.bincount(owners[inputs], gains, len(self.features)).astype(float)

    def _gains(self, inputs: Ints, values: Floats, pairs: Ints) -> Floats:
        # A label at a time, as NumPy is slow along rows of two.
        first = self.terms(inputs, values, pairs[:, :1])
        second = self.terms(inputs, values, pairs[:, 1:])
        return first[:, 0] - second[:, 0]

    def unexplained(self, query: Query, scores: Floats) -> float:
        evidence = self.evidence(query)
        a, b = np.argsort(-scores)[:2].tolist()
        if b in evidence.ruled_out:
            return 0.0 if a not in evidence.ruled_out else np.inf
        terms = np.array([evidence.terms_for(a), evidence.terms_for(b)])
        total = (terms[0] - terms[1]).sum() + evidence.prior[a] - evidence.prior[b]
        size = max(np.abs(terms).sum(), np.abs(scores[[a, b]]).max(), 1.0)
        return float(abs(total - (scores[a] - scores[b])) / size)
