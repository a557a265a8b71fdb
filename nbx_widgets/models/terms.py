"""The forms that a fitted model's terms take. Each maps inputs and values to inputs x labels."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nbx_widgets.data.types import Floats, Ints


class Terms(Protocol):
    def __call__(self, inputs: Ints, values: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Weighted:
    """The value times a weight; in a Bernoulli model, also one less the value times another."""

    weights: Floats
    absent_weights: Floats | None = None

    def __call__(self, inputs: Ints, values: Floats) -> Floats:
        terms = _times(values, self.weights[inputs])
        if self.absent_weights is not None:
            terms += _times(1 - values, self.absent_weights[inputs])
        return terms


def _times(values: Floats, weights: Floats) -> Floats:
    """An unsmoothed weight can be minus infinity, which counts for nothing at the value 0."""
    is_impossible = np.isneginf(weights)
    terms = values[:, None] * np.where(is_impossible, 0.0, weights)
    terms[is_impossible & (values != 0)[:, None]] = -np.inf
    return terms


@dataclass(frozen=True, eq=False)
class Normal:
    """The log density of a normal distribution, in bits."""

    means: Floats
    variances: Floats

    def __call__(self, inputs: Ints, values: Floats) -> Floats:
        variances = self.variances[inputs]
        distances = (values[:, None] - self.means[inputs]) ** 2 / variances
        terms: Floats = (np.log(2 * np.pi * variances) + distances) / (-2 * np.log(2))
        return terms


@dataclass(frozen=True, eq=False)
class Tabled:
    """One row of a table for each whole value of each input."""

    table: Floats
    starts: Ints  # of each input's rows, and then the table's length

    def __call__(self, inputs: Ints, values: Floats) -> Floats:
        rows = self.starts[inputs] + values.astype(np.intp)
        terms: Floats = self.table[np.minimum(rows, self.starts[inputs + 1] - 1)]
        return terms
