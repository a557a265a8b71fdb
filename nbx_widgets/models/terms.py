"""The forms that a fitted model's terms take."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.types import Floats, Ints, Sparse


class Terms(Protocol):
    @property
    def has_absent_terms(self) -> bool: ...

    @property
    def can_rule_out(self) -> bool:
        """Whether some terms are minus infinity."""

    def __call__(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        """As `AdditiveModel.terms`, but with any infinities."""

    def sums(self, rows: Sparse) -> Floats:
        """Rows x labels: the sum of all of each row's terms."""


@dataclass(frozen=True, eq=False)
class Weighted:
    """The value times a weight; in a Bernoulli model, also one less the value times another."""

    weights: Floats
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


def _dense_sums(terms: Terms, rows: Sparse, label_count: int) -> Floats:
    (count, width), labels = rows.shape, np.arange(label_count)[None]
    sums = np.empty((count, label_count))
    for own in blocks(count, width * label_count):
        values = rows[own].toarray()
        inputs = np.tile(np.arange(width), len(values))
        sums[own] = (
            terms(inputs, values.ravel(), labels).reshape(-1, width, label_count).sum(axis=1)
        )
    return sums
