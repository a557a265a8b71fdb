"""Models whose score for a label is a prior plus one term for each input.

First come the forms that a term can take, and last the model that is read from fitted parameters.
"""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from nbx_widgets.data.arrays import blocks, by_feature, entry_rows, largest
from nbx_widgets.data.features import Query
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.label_terms import (
    AllRuledOutError,
    LabelTerms,
    above_minimum,
    find,
    gathered,
)
from nbx_widgets.models.model import Capabilities, Model
from nbx_widgets.models.scale import Scale


class TermFunction(Protocol):
    @property
    def has_absent_terms(self) -> bool: ...

    @property
    def can_rule_out(self) -> bool:
        """Whether some terms are minus infinity."""

    def __call__(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        """As `AdditiveModel.terms`, but with any infinities."""

    def sums(self, rows: Sparse) -> Floats:
        """Add up all of each row's terms, giving rows x labels."""


@dataclass(frozen=True, eq=False)
class Weighted:
    """The value times a weight; in a Bernoulli model, also one less the value times another."""

    weights: Floats  # inputs x labels
    absent_weights: Floats | None = None

    @property
    def has_absent_terms(self) -> bool:
        return self.absent_weights is not None

    @cached_property
    def can_rule_out(self) -> bool:
        tables = self.weights, self.absent_weights
        return any(table is not None and np.isinf(table).any() for table in tables)

    def __call__(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        terms = self._times(values, self.weights[inputs[:, None], labels])
        if self.absent_weights is not None:
            terms += self._times(1 - values, self.absent_weights[inputs[:, None], labels])
        return terms

    def _times(self, values: Floats, weights: Floats) -> Floats:
        if not self.can_rule_out:
            return values[:, None] * weights
        # An unsmoothed weight can be minus infinity, which counts for nothing at the value 0.
        terms = values[:, None] * _finite(weights)
        terms[np.isinf(weights) & (values != 0)[:, None]] = -np.inf
        return terms

    def sums(self, rows: Sparse) -> Floats:
        present, absent = self.weights, self.absent_weights
        sums: Floats = rows @ (_finite(present) if self.can_rule_out else present)
        if absent is not None:
            sums += _finite(absent).sum(axis=0) - rows @ _finite(absent)
        if self.can_rule_out:
            sums[(rows != 0) @ np.isinf(present)] = -np.inf
        if self.can_rule_out and absent is not None:
            needed = np.isinf(absent).astype(float)
            sums[(rows == 1) @ needed < needed.sum(axis=0)] = -np.inf
        return sums


def _finite(weights: Floats) -> Floats:
    return np.where(np.isinf(weights), 0.0, weights)


@dataclass(frozen=True, eq=False)
class Normal:
    """The log density of a normal distribution, in bits."""

    means: Floats
    variances: Floats
    has_absent_terms = True
    can_rule_out = False

    def __call__(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        variances = self.variances[inputs[:, None], labels]
        distances = (values[:, None] - self.means[inputs[:, None], labels]) ** 2 / variances
        terms: Floats = (np.log(2 * np.pi * variances) + distances) / (-2 * np.log(2))
        return terms

    def sums(self, rows: Sparse) -> Floats:
        return _dense_sums(self, rows, self.means.shape[1])


@dataclass(frozen=True, eq=False)
class Tabled:
    """One row of a table for each whole value of each input. Any other value has no term."""

    table: Floats
    starts: Ints  # of each input's rows, and then the table's length
    has_absent_terms = True

    @cached_property
    def can_rule_out(self) -> bool:
        return bool(np.isinf(self.table).any())

    def __call__(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        rows = self.starts[inputs] + values.astype(np.intp)
        is_known = (values > -1) & (rows < self.starts[inputs + 1])
        return np.where(is_known[:, None], self.table[(rows * is_known)[:, None], labels], 0.0)

    def sums(self, rows: Sparse) -> Floats:
        return _dense_sums(self, rows, self.table.shape[1])


def _dense_sums(terms: TermFunction, rows: Sparse, label_count: int) -> Floats:
    (count, width), labels = rows.shape, np.arange(label_count)[None]
    sums = np.empty((count, label_count))
    for block in blocks(count, width * label_count):
        values = rows[block].toarray()
        inputs = np.tile(np.arange(width), len(values))
        sums[block] = (
            terms(inputs, values.ravel(), labels).reshape(-1, width, label_count).sum(axis=1)
        )
    return sums


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class AdditiveModel(Model):
    @abstractmethod
    def terms(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        """Return the finite terms of inputs at their values. `labels` is one row, or one each."""

    @abstractmethod
    def input_terms(self, slots: Ints, amounts: Floats | None) -> LabelTerms:
        """Return the terms of one row, by input."""

    @cached_property
    def capabilities(self) -> Capabilities:
        return replace(
            super().capabilities, has_label_terms=True, is_additive=True, centres_parts=False
        )

    @cached_property
    def every_label(self) -> Ints:
        return np.arange(len(self.labels))[None]

    def label_terms(self, query: Query, *, from_typical: bool = False) -> LabelTerms:
        terms = self.input_terms(query.as_read.slots, query.as_read.amounts)
        if input_map := self.data.featurizer.input_map:
            terms = gathered(terms, input_map)
        return self._centred(terms) if from_typical else terms

    def _centred(self, terms: LabelTerms) -> LabelTerms:
        """Measure each term from a typical row's. The prior takes those, so the scores stay."""
        inputs = np.flatnonzero(self.typical_inputs)
        typical = self.terms(inputs, self.typical_inputs[inputs], self.every_label)
        listed = terms.listed_terms.copy()
        np.subtract.at(listed, find(terms.listed, self.data.featurizer.owners[inputs])[1], typical)
        prior = terms.prior + typical.sum(axis=0)
        return replace(terms, prior=prior, listed_terms=above_minimum(listed), totals=terms.scores)

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        listed, labels = inputs.indices, pairs[entry_rows(inputs)]
        gains = self._gains(listed, inputs.data.astype(float), labels)
        if self.capabilities.has_absent_terms:
            gains -= self._gains(listed, np.zeros(len(listed)), labels)
        return by_feature(inputs, gains, self.data.featurizer.owners, len(self.features))

    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        if not (self.features.values if from_typical else self.capabilities.has_absent_terms):
            return None
        owners, pair = self.data.featurizer.owners, np.array([[a, b]])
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

    def slot_gains(self, label: int) -> Floats:
        data, features, owners = self.data, self.features, self.data.featurizer.owners
        gains = self._gains_over_others(np.arange(len(owners)), np.ones(len(owners)), label)
        if (input_map := data.featurizer.input_map) is None:
            return gains
        gains = gains[input_map.input_of[features.of_slot]]
        valued = np.flatnonzero(~features.is_token[features.of_slot])
        if len(valued):
            data.need_rows()
        gains[valued] = 0
        # A category or a bin has the inputs of the first row that holds it.
        by_slot = data.matrix[:, valued].tocsc()
        for place in np.flatnonzero(np.diff(by_slot.indptr)).tolist():
            slot, row = valued[place], by_slot.indices[by_slot.indptr[place]]
            inputs = np.flatnonzero(owners == features.of_slot[slot])
            values = self.inputs[[row]].toarray()[0, inputs]
            gains[slot] = self._gains_over_others(inputs, values, label).sum()
            if self.capabilities.centres_parts:
                typical = self.typical_inputs[inputs]
                gains[slot] -= self._gains_over_others(inputs, typical, label).sum()
        return gains

    def _gains_over_others(self, inputs: Ints, values: Floats, label: int) -> Floats:
        count, gains = len(self.labels), np.empty(len(inputs))
        for block in blocks(len(inputs), count):
            terms = self.terms(inputs[block], values[block], self.every_label)
            gains[block] = (count * terms[:, label] - terms.sum(axis=1)) / (count - 1)
        return gains

    def unexplained(self, query: Query, scores: Floats) -> float:
        terms = self.label_terms(query)
        a, b = np.argsort(-scores)[:2].tolist()
        if b in terms.ruled_out:
            return 0.0 if a not in terms.ruled_out else np.inf
        both = np.array([terms.of_label(a), terms.of_label(b)])
        total = (both[0] - both[1]).sum() + terms.prior[a] - terms.prior[b]
        size = max(np.abs(both).sum(), np.abs(scores[[a, b]]).max(), 1.0)
        return float(abs(total - (scores[a] - scores[b])) / size)


# No bar can be infinitely short, so each reason that rules a label out is drawn as this many bits.
STAND_IN = 10.0
_RULED_OUT = -1e30  # as a score among many rows': a lead needs finite scores
_TOO_LARGE = "A value is too large for the model. Use a smaller one."


@dataclass(frozen=True, eq=False)
class TermScorer:
    """Scores that are a prior plus the inputs' terms."""

    prior: Floats
    form: TermFunction
    scale: Scale

    def scores(self, inputs: Sparse) -> Floats:
        with _within_range():
            scores = self.form.sums(inputs) + self.prior
        if self.scale.unit != "number":
            scores = np.maximum(scores, _RULED_OUT)
        if not np.isfinite(scores).all():
            raise NbxError(_TOO_LARGE)
        return scores


@dataclass(frozen=True, eq=False)
class _AtZero:
    """The background: each input's terms when its value is 0."""

    table: Floats
    _rankings: dict[int, Ints] = field(default_factory=dict, init=False)

    @cached_property
    def total(self) -> Floats:
        total: Floats = self.table.sum(axis=0)
        return total

    def terms(self, features: Ints) -> Floats:
        return self.table[features]

    def of_label(self, label: int) -> Floats:
        return self.table[:, label]

    def strongest(self, label: int, count: int) -> Ints:
        count = min(count, len(self.table))
        if label not in self._rankings or len(self._rankings[label]) < count:
            gains = self.table.shape[1] * self.table[:, label] - self.table.sum(axis=1)
            self._rankings[label] = largest(gains, max(2 * count, 256))
        return self._rankings[label][:count]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ParametricModel(AdditiveModel):
    prior: Floats
    form: TermFunction
    is_dense: bool = False  # a value of 0 is a value like any other

    @cached_property
    def capabilities(self) -> Capabilities:
        return replace(
            super().capabilities,
            has_absent_terms=self.form.has_absent_terms,
            can_rule_out=self.form.can_rule_out,
        )

    def terms(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        terms = self.form(inputs, values, labels)
        return np.maximum(terms, -1e3) if self.form.can_rule_out else terms

    @cached_property
    def typical_inputs(self) -> Floats:
        rows = self.data.typical_positions
        if not isinstance(self.form, Tabled) or not len(rows):
            return super().typical_inputs
        codes = np.maximum(self.inputs[rows].toarray().T, 0).astype(np.intp)  # they have no mean
        return np.array([np.bincount(column).argmax() for column in codes], dtype=float)

    def scorer(self) -> TermScorer:
        return TermScorer(self.prior, self.form, self.scale)

    @cached_property
    def _at_zero(self) -> tuple[Floats, Ints]:
        """The terms at the value 0; and the inputs that every query lists, and so have none."""
        every = np.arange(len(self.data.featurizer.owners))
        table = self.form(every, np.zeros(len(every)), self.every_label)
        always = np.flatnonzero(np.isinf(table).any(axis=1) | self.is_dense)
        table[always] = 0
        return table, always

    @cached_property
    def _empty_scores(self) -> Floats:
        scores: Floats = self._at_zero[0].sum(axis=0)
        return scores

    @cached_property
    def _background(self) -> _AtZero:
        return _AtZero(above_minimum(self._at_zero[0]))

    def input_terms(self, slots: Ints, amounts: Floats | None) -> LabelTerms:
        at_zero, always = self._at_zero
        listed = np.union1d(slots, always)
        values = np.zeros(len(listed))
        values[np.searchsorted(listed, slots)] = 1 if amounts is None else amounts
        with _within_range():
            parts = np.vstack([self.form(listed, values, self.every_label), self.prior])
        unlisted = self._empty_scores - at_zero[listed].sum(axis=0)

        is_impossible = np.isneginf(parts)
        ruled_out = {
            label: listed[:0] if is_impossible[-1, label] else listed[is_impossible[:-1, label]]
            for label in np.flatnonzero(is_impossible.any(axis=0)).tolist()
        }
        if len(ruled_out) == len(self.prior):
            names = self.data.as_read.features.names
            raise AllRuledOutError([[names[at] for at in by] for by in ruled_out.values()])
        if ruled_out:
            parts = _with_stand_ins(parts, is_impossible, unlisted)
        totals = unlisted + parts.sum(axis=0)
        return LabelTerms(
            parts[-1], listed, above_minimum(parts[:-1]), self._background, None, totals, ruled_out
        )


@contextmanager
def _within_range() -> Iterator[None]:
    try:
        with np.errstate(over="raise"):
            yield
    except FloatingPointError:
        raise NbxError(_TOO_LARGE) from None


def _with_stand_ins(parts: Floats, is_impossible: Bools, unlisted: Floats) -> Floats:
    """Return finite parts that leave each ruled-out label behind all the labels that are left."""
    lowest = np.where(is_impossible, np.inf, parts).min(axis=1, keepdims=True)
    parts = np.where(is_impossible, lowest, parts)
    scores, reasons = unlisted + parts.sum(axis=0), is_impossible.sum(axis=0)
    ahead = np.maximum(scores - scores[reasons == 0].min(), 0)
    lowered: Floats = parts - is_impossible * (STAND_IN + ahead / np.maximum(reasons, 1))
    return lowered
