"""What a model's scores mean: their unit, and how probabilities follow from them, if they do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from nbx_widgets.data.ranking import probabilities
from nbx_widgets.data.types import Floats


@dataclass(frozen=True)
class Scale:
    unit: Literal["bits", "score"]  # bits are log probabilities, less a constant
    link: Callable[[Floats], Floats] | None
    has_prior: bool = True
    prior_is_intercept: bool = False


BITS = Scale("bits", probabilities)


def logistic_one_vs_rest(scores: Floats) -> Floats:
    return _normalised(expit(scores))


def clipped_one_vs_rest(scores: Floats) -> Floats:
    """The modified Huber loss's. Of two labels, the first has no score of its own."""
    margins = np.array([-scores[1], scores[1]]) if len(scores) == 2 else scores
    return _normalised((np.clip(margins, -1, 1) + 1) / 2)


def _normalised(chances: Floats) -> Floats:
    total = chances.sum()
    return chances / total if total else np.full(len(chances), 1 / len(chances))
