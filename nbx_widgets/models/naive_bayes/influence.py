"""How much each training row moves one prediction, in closed form."""

import numpy as np

from nbx_widgets.data.arrays import row_sums
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Query
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.label_terms import TermCounts
from nbx_widgets.models.model import Influence
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.multinomial import Multinomial


def influence(
    model: NaiveBayes | Multinomial,
    data: Dataset,
    query: Query,
    tally: TermCounts,
    held_out: Ints,
    a: int,
    b: int,
) -> Influence:
    """The data, the query and its tally are by input.

    The only row of `a` or of `b` is not listed: without it the label is gone, and the gain with it.
    """
    # The tally has the held-out rows taken out already.
    counts = tally.counts(np.arange(len(data.features)))[:, [a, b]]
    sizes = tally.sizes[[a, b]]
    codes = data.codes.copy()
    codes[held_out] = -1

    bits = np.where(codes >= 0, 0.0, np.nan)
    pair: _Presence | _Amounts
    if isinstance(model, Multinomial):
        pair = _Amounts(model, data, query, counts.astype(float))
    else:
        pair = _Presence(model, data, query, counts.astype(np.int64), sizes, tally.sizes)
        bits += pair.of_other_labels()
    for side, (code, sign) in enumerate([(a, 1), (b, -1)]):
        rows = np.flatnonzero(codes == code)
        if sizes[side] == 1:
            bits[rows] = np.nan
            continue
        prior = np.log2(sizes[side] / (sizes[side] - 1)) if model.fixed_prior is None else 0
        bits[rows] = sign * (pair.support(rows, side) + prior)
    rows = np.flatnonzero(~np.isnan(bits))
    return Influence(rows, bits[rows], "closed form", is_exact=True)


class _Presence:
    """Two labels of a model of present and absent tokens; side 0 or 1 names one of them."""

    def __init__(
        self,
        model: NaiveBayes,
        data: Dataset,
        query: Query,
        counts: Ints,
        sizes: Ints,
        all_sizes: Ints,
    ) -> None:
        self._model, self._data, self._counts = model, data, counts
        self._slots, present = query.slots, data.features.of_slot[query.slots]
        self._is_absent = data.features.is_token.copy()
        self._is_absent[present] = False
        self._is_read = self._is_absent.copy()  # all but the categories with an unknown value
        self._is_read[present] = True
        # The other labels reach these two labels' terms only through their number of rows.
        self._sizes = np.append(sizes, all_sizes.sum() - sizes.sum())
        self._gains = self._gains_with(counts, self._sizes)

    def _gains_with(self, counts: Ints, sizes: Ints) -> Floats:
        if sizes[2]:
            counts = np.column_stack([counts, np.zeros(len(counts), dtype=counts.dtype)])
        domains = self._data.features.domain_sizes
        terms = self._model.smoothing.terms(counts, sizes[: counts.shape[1]], domains)
        return np.where(self._is_read, terms[:, 0] - terms[:, 1], 0.0)

    def _one_short(self, side: int) -> Ints:
        sizes: Ints = self._sizes - (np.arange(3) == side)
        return sizes

    def of_other_labels(self) -> float:
        """The influence of any row of a third label."""
        if not self._sizes[2]:
            return 0.0
        return float((self._gains - self._gains_with(self._counts, self._one_short(2))).sum())

    def support(self, rows: Ints, side: int) -> Floats:
        """What each row adds to its own label's gain over the other, the prior aside."""
        sizes, fewer = self._one_short(side), self._counts.copy()
        fewer[:, side] = np.maximum(fewer[:, side] - 1, 0)
        if_unlike = self._gains - self._gains_with(self._counts, sizes)
        if_alike = self._gains - self._gains_with(fewer, sizes)
        # Start from a row that holds nothing: it is like the query in every absent token.
        empty_row = np.where(self._is_absent, if_alike, if_unlike).sum()
        of_slot = self._data.features.of_slot
        by_slot = np.where(self._is_absent, if_unlike - if_alike, 0.0)[of_slot]
        by_slot[self._slots] = (if_alike - if_unlike)[of_slot[self._slots]]
        gain: Floats = self._data.totals_of(rows, by_slot) + empty_row
        return -gain if side else gain


class _Amounts:
    """Two labels of a multinomial model, in which a row touches its own label alone."""

    def __init__(self, model: Multinomial, data: Dataset, query: Query, counts: Floats) -> None:
        self._alphas, self._data, self._counts = model.alphas, data, counts
        self._asked = np.zeros(len(counts))
        self._asked[query.slots] = 1 if query.amounts is None else query.amounts

    def support(self, rows: Ints, side: int) -> Floats:
        """What each row adds to its own label's score, the prior aside."""
        held = self._data.weights[rows]
        counts, alphas = self._counts[held.indices, side], self._alphas[held.indices]
        ratios = (counts + alphas) / (np.maximum(counts - held.data, 0) + alphas)
        shared = row_sums(held, self._asked[held.indices] * np.log2(ratios))
        total = self._counts[:, side].sum() + self._alphas.sum()
        dilution = np.log2(total / (total - row_sums(held, held.data)))
        support: Floats = shared - self._asked.sum() * dilution
        return support
