"""What a model's scores mean: their unit, and how probabilities follow from them, if they do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from scipy.special import expit

from nbx_widgets.data.ranking import probabilities
from nbx_widgets.data.types import Floats


@dataclass(frozen=True)
class Scale:
    # Bits are log probabilities, less a constant.
    unit: Literal["bits", "probability", "score", "number"]
    link: Callable[[Floats], Floats] | None  # along the last axis
    has_prior: bool = True
    prior_is_intercept: bool = False
    prior_is_typical: bool = False  # the mean score, from which the terms are measured


def chances_less(shift: Floats | float, scores: Floats) -> Floats:
    return np.clip(scores - shift, 0, 1)


PROBABILITY = Scale("probability", partial(chances_less, 0.0))
BITS = Scale("bits", probabilities)
NUMBER = Scale("number", None)


def logistic_one_vs_rest(scores: Floats) -> Floats:
    return _normalised(expit(scores))


def clipped_one_vs_rest(scores: Floats) -> Floats:
    """The modified Huber loss's. Of two labels, the first has no score of its own."""
    margins = scores[..., 1:] * [-1, 1] if scores.shape[-1] == 2 else scores
    return _normalised((np.clip(margins, -1, 1) + 1) / 2)


def _normalised(chances: Floats) -> Floats:
    chances = np.where(chances.any(axis=-1, keepdims=True), chances, 1.0)
    shares: Floats = chances / chances.sum(axis=-1, keepdims=True)
    return shares
