"""A model that is a table of counts. Held-out rows, influence and edits have closed forms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, cast

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Query
from nbx_widgets.data.twins import first_twins
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel, TermScorer, Weighted
from nbx_widgets.models.label_terms import LabelTerms
from nbx_widgets.models.model import Capabilities, Influence
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counts import LeftOut, Smoothing
from nbx_widgets.models.naive_bayes.influence import influence
from nbx_widgets.models.naive_bayes.multinomial import Multinomial, RowCounts
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.scale import BITS, Scale

Counts: TypeAlias = NaiveBayes | Multinomial


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CountingModel(AdditiveModel):
    counts: Counts  # by input
    name: str = "Naive Bayes"
    scale: Scale = BITS

    @classmethod
    def trained_on(cls, data: Dataset, smoothing: Smoothing) -> Self:
        """Train the built-in model."""
        return cls(data=data, counts=NaiveBayes(data.features, data.holders, data.sizes, smoothing))

    @cached_property
    def capabilities(self) -> Capabilities:
        is_bernoulli = isinstance(self.counts, NaiveBayes)
        return replace(super().capabilities, has_counts=True, has_absent_terms=is_bernoulli)

    @cached_property
    def _left_out(self) -> LeftOut | None:
        if not len(self.left_out):
            return None
        row = int(self.left_out[0])  # the others are its twins
        slots, amounts = self.data.as_read.slots_of(row), self.data.as_read.amounts_of(row)
        sizes = np.bincount(self.data.codes[self.left_out], minlength=len(self.labels))
        return LeftOut(slots, np.ones(len(slots)) if amounts is None else amounts, sizes)

    def terms(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        return self.counts.terms(inputs, values, labels, self._left_out)

    def input_terms(self, slots: Ints, amounts: Floats | None) -> LabelTerms:
        return self.counts.label_terms(slots, amounts, self._left_out)

    def label_terms(self, query: Query, *, from_typical: bool = False) -> LabelTerms:
        terms = super().label_terms(query, from_typical=from_typical)
        if isinstance(self.counts, Multinomial) and terms.tally:
            return replace(
                terms, tally=RowCounts(self.data, terms.tally, query.slots, self.left_out)
            )
        return terms

    def scores(self, inputs: Sparse) -> Floats:
        if self._left_out is None:
            return self.counts.scores(inputs)
        ends = inputs.indptr[1:-1]
        rows = zip(np.split(inputs.indices, ends), np.split(inputs.data, ends), strict=True)
        return np.array([self.input_terms(slots, amounts).scores for slots, amounts in rows])

    def scorer(self) -> TermScorer:
        weights, prior = self.counts.as_linear
        return TermScorer(prior, Weighted(weights), self.scale)

    def influence(self, query: Query, a: int, b: int) -> Influence:
        query = query.as_read
        tally = self.input_terms(query.slots, query.amounts).tally
        assert tally is not None
        return influence(self.counts, self.data.as_read, query, tally, self.left_out, a, b)

    @cached_property
    def typical_inputs(self) -> Floats:
        is_token = self.features.is_token[self.data.featurizer.owners]
        return np.where(is_token, 0.0, self.counts.table.sum(axis=1) / self.counts.sizes.sum())

    @property
    def nbytes(self) -> int:
        return 3 * self.counts.table.nbytes

    def leave_one_out(self) -> Iterable[Predictions]:
        if not self.data.has_rows:
            return []
        # A copy of the counts, so that the tables which this takes are not kept.
        parts = self.data.as_read.by_part(_held_out, replace(self.counts), _Twins.of(self.data))
        return [predictions for part in parts for predictions in part]

    def refit(self, data: Dataset) -> Self:
        """Count again. Bins and a fitted vocabulary stay as they are."""
        counts, rows = self.counts, data.as_read
        table: Any = rows.holders if isinstance(counts, NaiveBayes) else rows.sums()
        prior = self._fixed_prior_for(data.labels)
        counts = replace(
            counts, features=rows.features, table=table, sizes=data.sizes, fixed_prior=prior
        )
        if isinstance(counts, Multinomial) and np.ndim(counts.alpha):  # one for each token
            is_kept = pd.Index(self.counts.features.names).isin(rows.features.names)
            counts = replace(counts, alpha=np.asarray(counts.alpha)[is_kept])
        return replace(self, data=data, counts=counts)

    def _fixed_prior_for(self, labels: tuple[Label, ...]) -> Floats | None:
        if (prior := self.counts.fixed_prior) is None:
            return None
        by_label = dict(zip(self.labels, prior.tolist(), strict=True))
        new = [label for label in labels if label not in by_label]
        if new and np.ptp(prior):
            raise NbxError(
                f"The model's priors were set by hand, and it has none for {new[0]!r}. "
                "Choose one of its labels, or fit it again."
            )
        return np.array([by_label.get(label, prior[0]) for label in labels])


class _Twins(NamedTuple):
    """The training rows that have a twin, in sets whose twins have the same labels."""

    rows: Sequence[Ints]
    sizes: Ints  # sets x labels: how many rows of each label one group of twins has

    @classmethod
    def of(cls, data: Dataset) -> "_Twins":
        firsts = first_twins(data)
        rows = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
        groups = np.unique(firsts[rows], return_inverse=True)[1]
        sizes = np.zeros((groups.max(initial=-1) + 1, len(data.labels)), dtype=np.int32)
        np.add.at(sizes, (groups, data.codes[rows]), 1)
        distinct, sets = np.unique(sizes, axis=0, return_inverse=True)
        sets = sets.ravel()[groups]
        ends = np.cumsum(np.bincount(sets))
        return cls(np.split(rows[np.argsort(sets, kind="stable")], ends)[:-1], distinct)


def _held_out(part: Dataset, first_row: int, counts: Counts, twins: _Twins) -> list[Predictions]:
    inputs = part.weights if isinstance(counts, Multinomial) else part.matrix
    is_alone, found = np.ones(len(part.codes), dtype=bool), []
    for positions, taken in zip(twins.rows, twins.sizes, strict=True):
        rows = positions[(positions >= first_row) & (positions < first_row + len(part.codes))]
        rows -= first_row
        is_alone[rows] = False
        if len(rows) and (taken < counts.sizes).all():
            found.append(Predictions.of(part, rows, counts.twin_scores(inputs[rows], taken), BITS))
    for code in np.flatnonzero(counts.sizes > 1).tolist():
        rows = np.flatnonzero((part.codes == code) & is_alone)
        found.append(Predictions.of(part, rows, counts.held_out_scores(inputs[rows], code), BITS))
    # Without the part, which stays where it is.
    return [replace(each, rows=each.rows + first_row, table=cast(Dataset, None)) for each in found]
