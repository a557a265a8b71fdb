"""Whether a difference is more than chance would give, after counting all that was tried."""

import math
from typing import Any

import numpy as np
from scipy.special import betainc, rel_entr

from nbx_widgets.data.types import Bools, Floats

# For one check. The bounds below are loose, so false alarms are rarer still.
_FALSE_ALARMS = 0.02


def surprise(hits: Any, rows: Any, rate: Any) -> Floats:
    """Return the rows times the divergence of their share of hits from a rate, in nats.

    Chance gives so many hits, or so few, with a probability below exp(-surprise).
    """
    nats: Floats = rel_entr(hits, rows * rate) + rel_entr(rows - hits, rows * (1 - rate))
    return nats


def contrast(hits: Any, rows: Any, other_hits: Any, other_rows: Any) -> Floats:
    """Return the surprise of two samples' shares, had they come from one source."""
    rate = (hits + other_hits) / (rows + other_rows)
    return surprise(hits, rows, rate) + surprise(other_hits, other_rows, rate)


def is_beyond_chance(nats: Any, tried: int) -> Bools:
    return np.asarray(nats > math.log(max(tried, 1) / _FALSE_ALARMS))


def are_too_many(hits: Floats, rows: Floats, rate: float, tried: Any) -> Bools:
    """Tell by the exact binomial test whether hits are beyond chance, which few rows need."""
    return np.asarray(betainc(hits, rows - hits + 1, rate) * tried < _FALSE_ALARMS / 2)


def wilson_range(hits: float, rows: float) -> tuple[float, float]:
    """Return the 95% Wilson interval of a share."""
    squared = 1.96**2
    middle = (hits + squared / 2) / (rows + squared)
    reach = 1.96 * math.sqrt(hits * (rows - hits) / rows + squared / 4) / (rows + squared)
    return middle - reach, middle + reach
