"""From counts to feature terms in bits, with or without some rows. docs/method.md derives them.

`counts` is features x labels, `sizes` has one entry a label, and `domains` one a feature.
"""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.label_terms import find


class Smoothing(Protocol):
    def terms(self, counts: Ints, sizes: Ints, domains: Ints, whole: Ints | None = None) -> Floats:
        """`whole` stands in for `sizes` wherever a term depends on all the labels together."""

    def prior_parts(self, counts: Ints, sizes: Ints, domains: Ints) -> Floats:
        """The part of each term that the label's size alone sets; the count sets the rest."""


@dataclass(frozen=True)
class Proportional:
    """Szafron et al.'s estimator: each label's pseudo-count is its share of the rows."""

    def terms(self, counts: Ints, sizes: Ints, domains: Ints, whole: Ints | None = None) -> Floats:
        terms: Floats = counts * ((sizes if whole is None else whole).sum() / sizes)
        terms += 1
        return np.log2(terms, out=terms)

    def prior_parts(self, counts: Ints, sizes: Ints, domains: Ints) -> Floats:
        return np.where(counts > 0, np.log2(sizes.sum() / sizes), 0.0)


@dataclass(frozen=True)
class Lidstone:
    """The same pseudo-count for every label; 1 is Laplace's."""

    alpha: float

    def terms(self, counts: Ints, sizes: Ints, domains: Ints, whole: Ints | None = None) -> Floats:
        prior_parts = self._prior_parts(sizes, domains, sizes if whole is None else whole)
        terms: Floats = np.log2(1 + counts / self.alpha) + prior_parts
        return terms

    def prior_parts(self, counts: Ints, sizes: Ints, domains: Ints) -> Floats:
        return self._prior_parts(sizes, domains, sizes)

    def _prior_parts(self, sizes: Ints, domains: Ints, whole: Ints) -> Floats:
        added = domains[:, None] * self.alpha
        parts: Floats = np.log2((whole.max() + added) / (sizes + added))
        return parts


def smoothing_from(choice: object) -> Smoothing:
    if choice == "proportional":
        return Proportional()
    if (
        isinstance(choice, Real)
        and not isinstance(choice, bool)
        and 1e-100 <= float(choice) < math.inf
    ):
        return Lidstone(float(choice))
    raise NbxError(f'smoothing must be "proportional" or a number above 0, not {choice!r}.')


class LeftOut(NamedTuple):
    slots: Ints
    amounts: Floats
    sizes: Ints  # by label: how many such rows


def sizes_without(sizes: Ints, rows: LeftOut | None) -> Ints:
    return sizes if rows is None else sizes - rows.sizes


def counts_without(table: Any, slots: Ints, labels: Ints, rows: LeftOut | None) -> Any:
    """The counts of slots. `labels` has one row, or one for each slot."""
    counts = table[slots[:, None], labels]
    if rows is None:
        return counts
    is_own, where = find(rows.slots, slots)
    taken = np.zeros(len(slots), dtype=table.dtype)
    taken[is_own] = rows.amounts[where]
    return np.maximum(counts - taken[:, None] * rows.sizes[labels], 0)  # fractions can round below
