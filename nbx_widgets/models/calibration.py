"""From a prediction's label and lead to the chance that it is right. docs/method.md has why."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.models.predictions import Predictions

FEWEST_ROWS = 30
_ROWS_FOR_HALF = 200  # with so many rows, a label's own curve counts as much as the shared one


class _Curve(NamedTuple):
    """An isotonic fit of "was right" on the lead."""

    leads: Floats
    chances: Floats

    @classmethod
    def of(cls, leads: Floats, is_right: Bools) -> "_Curve":
        distinct, places = np.unique(leads.round(9), return_inverse=True)
        right, rows = (np.bincount(places, own).astype(float) for own in (is_right, None))
        # One more row that is right at the smallest lead, and one that is wrong at the largest.
        # They shrink the ends, the more the fewer rows stand there, so that none says 0 or 1.
        right[0] += 1
        rows[0] += 1
        rows[-1] += 1
        firsts, chances = _pooled(right, rows)
        ends = np.union1d(firsts, np.append(firsts[1:], len(rows)) - 1)
        return cls(distinct[ends], chances[firsts.searchsorted(ends, "right") - 1])

    def at(self, leads: Floats) -> Floats:
        chances: Floats = np.interp(leads, self.leads, self.chances)
        return chances


class _ForLabel(NamedTuple):
    shift: float  # of the shared curve, in log odds
    curve: _Curve
    weight: float  # of that curve


@dataclass(frozen=True, eq=False)
class Calibration:
    """Each predicted label has a curve of its own, shrunk towards the curve of all."""

    record: Predictions  # on rows that the model never saw
    shared: _Curve
    _by_label: dict[int, _ForLabel] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Predictions) -> "Calibration | None":
        if len(record) < FEWEST_ROWS or not record.labels:
            return None
        return cls(record, _Curve.of(record.lead, record.is_right))

    def at(self, predicted: Ints, leads: Floats) -> Floats:
        chances = self.shared.at(leads)
        for label in np.unique(predicted).tolist():
            is_own, (shift, curve, weight) = predicted == label, self._for(label)
            shifted = expit(logit(chances[is_own]) + shift)
            chances[is_own] = weight * curve.at(leads[is_own]) + (1 - weight) * shifted
        return chances

    def _for(self, label: int) -> _ForLabel:
        if label not in self._by_label:
            rows = np.flatnonzero(self.record.predicted == label)
            leads, is_right = self.record.lead[rows], self.record.is_right[rows]
            self._by_label[label] = _ForLabel(
                _shift(self.shared.at(leads), int(is_right.sum())),
                _Curve.of(leads, is_right) if len(rows) else self.shared,
                len(rows) / (len(rows) + _ROWS_FOR_HALF),
            )
        return self._by_label[label]


def _shift(chances: Floats, right: int) -> float:
    """The likeliest shift of the log odds, under a standard normal prior. By bisection."""
    distinct, rows = np.unique(chances.round(4).clip(1e-4, 1 - 1e-4), return_counts=True)
    low, high = -16.0, 16.0
    while high - low > 1e-6:
        middle = (low + high) / 2
        if rows @ expit(logit(distinct) + middle) + middle < right:
            low = middle
        else:
            high = middle
    return low


def _pooled(right: Floats, rows: Floats) -> tuple[Ints, Floats]:
    """Where each pool starts, and its share that is right, which rises from pool to pool.

    SciPy has this too, but importing it would add a fifth of a second to every first paint.
    """
    shares = right / rows
    runs = np.flatnonzero(np.append(True, shares[1:] > shares[:-1]))  # most pooling, at once
    pools: list[tuple[int, float, float]] = []
    totals = (np.add.reduceat(own, runs).tolist() for own in (right, rows))
    for first, hits, size in zip(runs.tolist(), *totals, strict=True):
        while pools and pools[-1][1] * size >= hits * pools[-1][2]:
            first, earlier_hits, earlier_size = pools.pop()
            hits, size = hits + earlier_hits, size + earlier_size
        pools.append((first, hits, size))
    firsts, hits, sizes = np.array(pools).T
    return firsts.astype(np.intp), hits / sizes
