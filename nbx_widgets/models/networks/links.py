"""Link functions: what a neuron does to its weighted sum z."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import special

from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError, not_found

_CLOSE = 1e-5  # nearer than this, a difference quotient loses more digits than a derivative does


class Activity(NamedTuple):
    """Neurons before and after their link."""

    z: Floats
    value: Floats


@dataclass(frozen=True)
class Piecewise:
    """z above 0 and `leak` times z below it: linear, ReLU and leaky ReLU."""

    name: str
    leak: float
    upper = math.inf

    @property
    def lower(self) -> float:
        return -math.inf if self.leak > 0 else 0.0

    def at(self, z: Floats) -> Activity:
        if self.leak == 0:
            return Activity(z, np.maximum(z, 0.0))
        return Activity(z, z if self.leak == 1 else np.where(z > 0, z, self.leak * z))

    def slope(self, z: Floats) -> Floats:
        return np.where(z > 0, 1.0, self.leak)

    def inverse(self, value: float) -> float:
        return value if value > 0 else value / self.leak

    def secant(self, end: Activity, root: Activity, steps: int | None = None) -> Floats:
        """The mean slope from `root` to `end`. Straight pieces need no grid."""
        slopes = self.slope(end.z)
        crosses = (end.z > 0) != (root.z > 0)
        np.divide(end.value - root.value, end.z - root.z, out=slopes, where=crosses)
        return slopes


@dataclass(frozen=True)
class Saturating:
    """A smooth link that rises from `lower` to 1."""

    name: str
    function: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    inverse: Callable[[float], float]
    lower: float = 0.0
    upper = 1.0

    def at(self, z: Floats) -> Activity:
        return Activity(z, self.function(z))

    def secant(self, end: Activity, root: Activity, steps: int | None = None) -> Floats:
        """The mean slope from `root` to `end`: exact, or over a grid of Taylor steps."""
        gap = end.z - root.z
        if steps is not None:
            total = np.zeros_like(gap)
            for step in range(steps):
                total += self.slope(root.z + (step + 0.5) / steps * gap)
            return total / steps
        close = np.abs(gap) < _CLOSE
        slopes = (end.value - root.value) / np.where(close, 1.0, gap)
        if close.any():
            slopes[close] = self.slope((end.z - gap / 2)[close])
        return slopes


Link: TypeAlias = Piecewise | Saturating


def _sigmoid_slope(z: Floats) -> Floats:
    tail = np.exp(-np.abs(z))
    slope: Floats = tail / (1 + tail) ** 2
    return slope


def _tanh_slope(z: Floats) -> Floats:
    return 4 * _sigmoid_slope(2 * z)


def _normal_density(z: Floats) -> Floats:
    density: Floats = np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return density


LINEAR = Piecewise("linear", 1.0)
SOFTMAX = Piecewise("softmax", 1.0)  # its logits are explained, and they are linear
_LINKS: tuple[Link, ...] = (
    LINEAR,
    Piecewise("relu", 0.0),
    Piecewise("leaky_relu", 0.01),
    Saturating("sigmoid", special.expit, _sigmoid_slope, special.logit),
    Saturating("tanh", np.tanh, _tanh_slope, math.atanh, lower=-1.0),
    Saturating("probit", special.ndtr, _normal_density, special.ndtri),
    SOFTMAX,
)
_BY_NAME = {link.name: link for link in _LINKS}
_SYNONYMS = {"identity": "linear", "logistic": "sigmoid", "leakyrelu": "leaky_relu"}


def link_from(given: object) -> Link:
    """A link from its name, or from ("leaky_relu", slope)."""
    match given:
        case str():
            name = given.strip().casefold().replace(" ", "_").replace("-", "_")
            if link := _BY_NAME.get(_SYNONYMS.get(name, name)):
                return link
        case ("leaky_relu", float() | int() | np.floating() as leak):
            if not math.isfinite(leak):
                raise NbxError(f"The slope of a leaky ReLU must be a finite number, not {leak}.")
            return Piecewise("leaky_relu", float(leak))
    raise not_found("activation", given, _BY_NAME)


def plain_link(link: Link) -> object:
    """As `link_from` takes it."""
    if isinstance(link, Piecewise) and link.name == "leaky_relu":
        return link.name, link.leak
    return link.name
