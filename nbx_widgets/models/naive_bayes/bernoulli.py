"""The built-in naive Bayes model: a table of counts, and the terms that follow from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.arrays import largest
from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.label_terms import LabelTerms, find
from nbx_widgets.models.naive_bayes.counts import LeftOut, Smoothing, counts_without, sizes_without

_CELLS_AT_ONCE = 1 << 16  # small enough for the temporaries to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class AbsentTerms:
    """The background of a naive Bayes model: each token's term when it is absent."""

    features: Features
    table: Ints
    sizes: Ints
    smoothing: Smoothing
    _rankings: dict[int, Ints] = field(default_factory=dict, init=False)

    def counts(self, features: Ints) -> Ints:
        # With a row held out, a token that its whole label holds would count -1. That row then
        # holds the token too, so its explanation lists the token and never uses this entry.
        holders = self.table.take(self.features.first_slots[features], axis=0)
        lacking: Ints = np.maximum(self.sizes - holders, 0)
        if self.features.values:
            lacking[~self.features.is_token[features]] = 0
        return lacking

    def terms(self, features: Ints) -> Floats:
        domains = self.features.domain_sizes[features]
        terms = self.smoothing.terms(self.counts(features), self.sizes, domains)
        if self.features.values:
            terms[~self.features.is_token[features]] = 0
        return terms

    @cached_property
    def _most(self) -> int:
        return int(self.table.max(initial=0))

    def _lookup(self, labels: slice = slice(None)) -> tuple[Floats, Ints]:
        """A small table of terms, and for each token and label its row in that table.

        Tokens that equally many rows hold have the same term. Looking terms up, and not taking a
        logarithm for each, is what makes the first query after an edit quick.
        """
        features, holders, sizes = self.features, self.table[:, labels], self.sizes[labels]
        if features.values:
            holders = holders[features.first_slots[features.is_token]]
        counts: Ints
        if self._most < len(holders):
            counts, places = np.arange(self._most + 1)[:, None], holders
        else:
            counts, places = holders, np.indices(holders.shape)[0]
        lacking = np.maximum(sizes - counts, 0)
        return self.smoothing.terms(lacking, sizes, np.full(len(counts), 2), self.sizes), places

    @cached_property
    def _sums(self) -> tuple[Floats, Floats]:
        """Each feature's mean term, and each label's total."""
        terms, places = self._lookup()
        # Centred terms are small, so a sum over a large vocabulary keeps its digits.
        centre = terms[0].mean() if len(terms) else 0.0
        centred, label_count = (terms - centre).T.ravel(), len(self.sizes)
        step = max(1, min(_CELLS_AT_ONCE // label_count, len(places)))
        label_starts = np.tile(np.arange(label_count) * len(terms), (step, 1))
        sums, total = np.empty(len(places)), np.zeros(label_count)
        for start in range(0, len(places), step):
            rows = places[start : start + step]
            block = centred.take(rows + label_starts[: len(rows)], mode="clip")  # skips the checks
            sums[start : start + step] = block @ np.ones(label_count)
            total += np.ones(len(block)) @ block
        return self._by_feature(sums / label_count + centre), total

    def _by_feature(self, by_token: Floats) -> Floats:
        if not self.features.values:
            return by_token
        values = np.zeros(len(self.features))
        values[self.features.is_token] = by_token
        return values

    @property
    def total(self) -> Floats:
        return self._sums[1]

    def of_label(self, label: int) -> Floats:
        terms, places = self._lookup(slice(label, label + 1))
        return self._by_feature(terms.take(places[:, 0]))

    def strongest(self, label: int, count: int) -> Ints:
        count = min(count, len(self.features))
        if label not in self._rankings or len(self._rankings[label]) < count:
            gains = len(self.sizes) * (self.of_label(label) - self._sums[0])
            self._rankings[label] = largest(gains, max(2 * count, 256))
        return self._rankings[label][:count]


@dataclass(frozen=True, eq=False)
class _Tally:
    absent: AbsentTerms
    listed: Ints
    listed_counts: Ints

    @property
    def sizes(self) -> Ints:
        return self.absent.sizes

    def counts(self, features: Ints) -> Ints:
        counts = self.absent.counts(features)
        is_listed, where = find(self.listed, features)
        counts[is_listed] = self.listed_counts[where]
        return counts

    def prior_parts(self, features: Ints) -> Floats:
        known = self.absent.features
        parts = self.absent.smoothing.prior_parts(
            self.counts(features), self.sizes, known.domain_sizes[features]
        )
        # A category that the model has never seen is ignored, so it has no term to split.
        parts[~(known.is_token[features] | find(self.listed, features)[0])] = 0
        return parts


class _Weights(NamedTuple):
    """A naive Bayes model as a linear one."""

    switch_on: Floats  # slots x labels
    empty: Floats  # the scores of a row with no slot on


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """Naive Bayes over present and absent tokens, and over categories.

    It takes amounts only to be called as Multinomial is: here a slot is on or off.
    """

    features: Features
    table: Ints  # slots x labels
    sizes: Ints
    smoothing: Smoothing
    fixed_prior: Floats | None = None  # log2, for a prior that does not follow the sizes

    @cached_property
    def _shortened(self) -> dict[bytes, AbsentTerms]:
        return {}

    @cached_property
    def absent(self) -> AbsentTerms:
        return AbsentTerms(self.features, self.table, self.sizes, self.smoothing)

    def _absent_without(self, taken: Ints) -> AbsentTerms:
        """The background when so many rows of each label, holding no token, are left out."""
        if (key := taken.tobytes()) not in self._shortened:
            self._shortened[key] = replace(self.absent, sizes=self.sizes - taken)
        return self._shortened[key]

    def prior(self, sizes: Ints) -> Floats:
        return np.log2(sizes) if self.fixed_prior is None else self.fixed_prior

    def terms(self, slots: Ints, values: Floats, labels: Ints, row: LeftOut | None) -> Floats:
        """As `AdditiveModel.terms`. A value between 0 and 1 mixes the two terms of its slot."""
        owners, whole = self.features.of_slot[slots], sizes_without(self.sizes, row)
        counts, sizes = counts_without(self.table, slots, labels, row), whole[labels]
        domains = self.features.domain_sizes[owners]
        terms, absence = np.zeros(counts.shape), (1 - values) * self.features.is_token[owners]
        if values.any():
            terms += values[:, None] * self.smoothing.terms(counts, sizes, domains, whole)
        if absence.any():
            lacking = np.maximum(sizes - counts, 0)
            terms += absence[:, None] * self.smoothing.terms(lacking, sizes, domains, whole)
        return terms

    def label_terms(
        self, slots: Ints, amounts: Floats | None, left_out: LeftOut | None
    ) -> LabelTerms:
        if left_out is None:
            counts = self.table.take(slots, axis=0)
            return self._evidence(self.absent, self.features.of_slot[slots], counts)
        row, _, taken = left_out
        absent = self._absent_without(taken)
        # The row's own tokens have a count of their own even when the query lacks them.
        switched_off = np.setdiff1d(row, slots, assume_unique=True)
        switched_off = switched_off[self.features.is_token[self.features.of_slot[switched_off]]]
        listed = np.union1d(slots, switched_off)
        counts = self.table[listed].astype(np.int64)
        counts[find(row, listed)[0]] -= taken
        is_off = find(switched_off, listed)[0]
        counts[is_off] = absent.sizes - counts[is_off]
        return self._evidence(absent, self.features.of_slot[listed], counts)

    def _evidence(self, absent: AbsentTerms, listed: Ints, counts: Ints) -> LabelTerms:
        terms = self.smoothing.terms(counts, absent.sizes, self.features.domain_sizes[listed])
        tally = _Tally(absent, listed, counts)
        return LabelTerms(self.prior(absent.sizes), listed, terms, absent, tally)

    def scores(self, rows: Sparse) -> Floats:
        """Score rows of slots as queries, giving rows x labels."""
        scores: Floats = rows @ self.as_linear.switch_on + self.as_linear.empty
        return scores

    @cached_property
    def as_linear(self) -> _Weights:
        return self._weights(self.sizes, left_out=0)

    def held_out_scores(self, rows: Sparse, label: int) -> Floats:
        """Score one label's training rows, each left out of the counts."""
        others, same = self._held_out_weights
        scores: Floats = rows @ others.switch_on
        scores += others.empty
        scores[:, label] = rows @ same.switch_on[:, label] + same.empty[label]
        return scores

    def twin_scores(self, rows: Sparse, taken: Ints) -> Floats:
        """Score training rows, each left out with its twins.

        `taken` says how many rows of each label those are.
        """
        sizes, terms, (counts, tokens) = self.sizes - taken, self.smoothing.terms, self._tally
        lacking = terms(np.maximum(sizes - counts[:, None], 0), sizes, np.full(len(counts), 2))
        empty = ((lacking - lacking[:1].sum() / len(sizes)) * tokens).sum(axis=0)
        used = np.unique(rows.indices)
        held, features = self.table[used], self.features.of_slot[used]
        domains = self.features.domain_sizes[features]
        absent = terms(np.maximum(sizes - held, 0), sizes, domains)
        absent *= self.features.is_token[features, None]
        switch_on = terms(np.maximum(held - taken, 0), sizes, domains) - absent
        scores: Floats = rows[:, used] @ switch_on + empty + self.prior(sizes)
        return scores

    @cached_property
    def _tally(self) -> tuple[Ints, Ints]:
        """The counts that occur; and by count and label, how many tokens have it."""
        table = self.table[self.features.is_token[self.features.of_slot]]
        by_label = [np.bincount(column) for column in table.T]
        counts = np.unique(np.concatenate(list(map(np.flatnonzero, by_label))))
        return counts, np.column_stack(
            [np.append(n, 0).take(counts, mode="clip") for n in by_label]
        )

    @cached_property
    def _held_out_weights(self) -> tuple[_Weights, _Weights]:
        """Each label's weights when the row left out is another label's, and when it is its own.

        Which other label makes no difference, so two tables serve all the rows.
        """
        whole = self.sizes.copy()
        whole[whole.argmax()] -= 1
        return self._weights(whole, left_out=0), self._weights(whole, left_out=1)

    def _weights(self, whole: Ints, left_out: int) -> _Weights:
        """Work out the weights with `left_out` rows taken from each label, and from a slot."""
        features, terms = self.features, self.smoothing.terms
        sizes = np.maximum(self.sizes - left_out, 1)  # a label's only row is never left out
        # The same for all labels. Less this, a sum over a large vocabulary keeps its digits.
        centre = terms(whole[None], whole, np.array([2])).mean()
        switch_on, empty = np.empty(self.table.shape), self.prior(sizes).copy()
        step = max(1, _CELLS_AT_ONCE // len(sizes))
        for start in range(0, len(self.table), step):
            counts, owners = (
                self.table[start : start + step],
                features.of_slot[start : start + step],
            )
            domains = features.domain_sizes[owners]
            on = terms(np.maximum(counts - left_out, 0), sizes, domains, whole)
            absent = terms(np.maximum(sizes - counts, 0), sizes, domains, whole)
            is_token = features.is_token[owners]
            absent[~is_token] = 0
            np.subtract(on, absent, out=switch_on[start : start + step])
            absent -= centre
            empty += is_token.astype(float) @ absent
        return _Weights(switch_on, empty)
