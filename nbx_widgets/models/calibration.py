"""From a prediction's lead to the chance that it is right."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Bools, Floats

FEWEST_ROWS = 30


class Calibration(NamedTuple):
    """An isotonic fit of "was right" on the lead, over rows that the model never saw."""

    leads: Floats
    chances: Floats

    @classmethod
    def of(cls, leads: Floats, is_right: Bools) -> "Calibration | None":
        if len(leads) < FEWEST_ROWS:
            return None
        from scipy.optimize import isotonic_regression  # slow to import

        distinct, places = np.unique(leads.round(9), return_inverse=True)
        right, rows = np.bincount(places, is_right), np.bincount(places).astype(float)
        # One more row that is right at the smallest lead, and one that is wrong at the largest.
        # They shrink the ends, the more the fewer rows stand there, so that none says 0 or 1.
        right[0] += 1
        rows[0] += 1
        rows[-1] += 1
        fit = isotonic_regression(right / rows, weights=rows)
        ends = np.unique(np.concatenate([fit.blocks[:-1], fit.blocks[1:] - 1]))
        return cls(distinct[ends], fit.x[ends])

    def at(self, leads: Floats) -> Floats:
        chances: Floats = np.interp(leads, self.leads, self.chances)
        return chances
