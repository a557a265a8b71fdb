"""What a model's scores mean: their unit, and how probabilities follow from them, if they do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from scipy.special import expit

from nbx_widgets.data.arrays import probabilities
from nbx_widgets.data.types import TIE, Floats, Sparse


@dataclass(frozen=True)
class Scale:
    # Bits are log probabilities, less a constant.
    unit: Literal["bits", "probability", "score", "number"]
    link: Callable[[Floats], Floats] | None  # along the last axis
    has_prior: bool = True
    prior_is_intercept: bool = False
    prior_is_typical: bool = False  # the mean score, from which the terms are measured

    def boundary(self, threshold: float) -> float:
        """Return the second label's lead above which its probability reaches the threshold."""
        if self.unit == "bits":
            lead = np.log2(threshold / (1 - threshold))
        else:
            shift = self.link.shift if isinstance(self.link, Chances) else 0.0
            lead = 2 * threshold - 1 + np.sum(np.multiply(shift, [-1, 1]))
        return float(lead) - 2 * TIE  # a tie would go to the first label


class Scorer(Protocol):
    """The part of a model that it takes to predict."""

    @property
    def scale(self) -> Scale: ...

    def scores(self, inputs: Sparse) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Chances:
    """The link of scores that are probabilities already, plus a shift by label."""

    shift: Floats | float = 0.0

    def __call__(self, scores: Floats) -> Floats:
        return np.clip(scores - self.shift, 0, 1)


PROBABILITY = Scale("probability", Chances())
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
