"""From a prediction's lead to the chance that it is right."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Bools, Floats, Ints

FEWEST_ROWS = 30


class Calibration(NamedTuple):
    """An isotonic fit of "was right" on the lead, over rows that the model never saw."""

    leads: Floats
    chances: Floats

    @classmethod
    def of(cls, leads: Floats, is_right: Bools) -> "Calibration | None":
        if len(leads) < FEWEST_ROWS:
            return None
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
