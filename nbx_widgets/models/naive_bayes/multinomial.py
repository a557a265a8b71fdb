"""Multinomial naive Bayes: a token speaks as often as the query holds it, and never by absence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbx_widgets.data.arrays import row_sums
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.label_terms import LabelTerms, TermCounts, ZeroBackground, find
from nbx_widgets.models.naive_bayes.counts import LeftOut, counts_without, sizes_without


@dataclass(frozen=True, eq=False)
class _AmountTally:
    """Its counts are each label's summed amounts of a token, whether the query holds it or not."""

    table: Floats
    sizes: Ints
    listed: Ints
    listed_prior_parts: Floats
    left_out: LeftOut | None

    def counts(self, features: Ints) -> Floats:
        labels = np.arange(len(self.sizes))[None]
        counts: Floats = counts_without(self.table, features, labels, self.left_out)
        return counts

    def prior_parts(self, features: Ints) -> Floats:
        parts = np.zeros((len(features), len(self.sizes)))
        is_listed, where = find(self.listed, features)
        parts[is_listed] = self.listed_prior_parts[where]
        return parts


@dataclass(frozen=True, eq=False)
class Multinomial:
    """scikit-learn's MultinomialNB: `Multinomial(features, data.sums(), data.sizes, alpha)`.

    Every feature is a token, so slots and features are the same. Slots are sorted, amounts run
    parallel to them, and None stands for ones. The methods are called as NaiveBayes's are.
    """

    features: Features
    table: Floats  # slots x labels: the amounts, summed over each label's rows
    sizes: Ints
    alpha: float | Floats  # above 0; one for all tokens, or one each
    fixed_prior: Floats | None = None  # log2, for a prior that does not follow the sizes

    @cached_property
    def alphas(self) -> Floats:
        return np.broadcast_to(np.asarray(self.alpha, dtype=float), len(self.table))

    @cached_property
    def denominators(self) -> Floats:
        """Each label's token total, plus alpha for each token of the vocabulary."""
        totals: Floats = self.table.sum(axis=0) + self.alphas.sum()
        return totals

    def prior(self, sizes: Ints) -> Floats:
        return np.log2(sizes) if self.fixed_prior is None else self.fixed_prior

    def _denominators_without(self, row: LeftOut | None) -> Floats:
        if row is None:
            return self.denominators
        denominators: Floats = self.denominators - row.sizes * row.amounts.sum()
        return denominators

    def terms(self, slots: Ints, values: Floats, labels: Ints, row: LeftOut | None) -> Floats:
        smoothed = counts_without(self.table, slots, labels, row) + self.alphas[slots, None]
        terms: Floats = values[:, None] * np.log2(
            smoothed / self._denominators_without(row)[labels]
        )
        return terms

    def label_terms(
        self, slots: Ints, amounts: Floats | None, left_out: LeftOut | None
    ) -> LabelTerms:
        sizes, denominators = (
            sizes_without(self.sizes, left_out),
            self._denominators_without(left_out),
        )
        times = (np.ones(len(slots)) if amounts is None else amounts)[:, None]
        prior_parts = times * np.log2(denominators.max() / denominators)
        counts = counts_without(self.table, slots, np.arange(len(sizes))[None], left_out)
        terms = prior_parts + times * np.log2(1 + counts / self.alphas[slots, None])
        silence = ZeroBackground(len(self.features), len(sizes))
        tally = _AmountTally(self.table, sizes, slots, prior_parts, left_out)
        return LabelTerms(self.prior(sizes), slots, terms, silence, tally)

    @cached_property
    def _unit_terms(self) -> Floats:
        terms: Floats = np.log2((self.table + self.alphas[:, None]) / self.denominators)
        return terms

    @property
    def as_linear(self) -> tuple[Floats, Floats]:
        """The weights, and the scores of an empty row."""
        return self._unit_terms, self.prior(self.sizes)

    def scores(self, rows: Sparse) -> Floats:
        """Score rows of amounts as queries, giving rows x labels."""
        scores: Floats = rows @ self._unit_terms + self.prior(self.sizes)
        return scores

    def held_out_scores(self, rows: Sparse, label: int) -> Floats:
        """Score one label's training rows, each left out of the counts.

        `rows` holds their amounts: `data.weights[positions]`.
        """
        return self.twin_scores(rows, (np.arange(len(self.sizes)) == label).astype(np.intp))

    def twin_scores(self, rows: Sparse, taken: Ints) -> Floats:
        """The same, where each is left out with its twins: so many rows of each label."""
        lengths, alphas = row_sums(rows, rows.data), self.alphas[rows.indices]
        scores: Floats = rows @ self._unit_terms
        for label in np.flatnonzero(taken).tolist():
            left = np.maximum(self.table[rows.indices, label] - taken[label] * rows.data, 0)
            scores[:, label] = row_sums(rows, rows.data * np.log2(left + alphas))
            scores[:, label] -= lengths * np.log2(self.denominators[label] - taken[label] * lengths)
        return scores + self.prior(self.sizes - taken)


@dataclass(frozen=True, eq=False)
class RowCounts:
    """Every feature is a token, so slots and features are the same."""

    data: Dataset
    amounts: TermCounts
    slots: Ints  # the query's
    without: Ints  # a held-out row and its twins

    @property
    def sizes(self) -> Ints:
        return self.amounts.sizes

    def counts(self, features: Ints) -> Ints:
        holders = self.data.holders[features]
        if len(self.without):
            is_own = find(self.data.slots_of(int(self.without[0])), features)[0]
            holders[is_own] -= self.data.sizes - self.sizes
        return np.where(find(self.slots, features)[0][:, None], holders, self.sizes - holders)

    def prior_parts(self, features: Ints) -> Floats:
        return self.amounts.prior_parts(features)
