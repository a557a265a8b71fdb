"""A feed-forward network from its weights, and the link functions of its neurons."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse, special

from nbx_widgets.data.schema.cells import as_array
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError, not_found

_CLOSE = 1e-5  # nearer than this, a difference quotient loses more digits than a derivative does


class Activation(NamedTuple):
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

    def at(self, z: Floats) -> Activation:
        if self.leak == 0:
            return Activation(z, np.maximum(z, 0.0))
        return Activation(z, z if self.leak == 1 else np.where(z > 0, z, self.leak * z))

    def slope(self, z: Floats) -> Floats:
        return np.where(z > 0, 1.0, self.leak)

    def inverse(self, value: float) -> float:
        return value if value > 0 else value / self.leak

    def secant(self, end: Activation, root: Activation, steps: int | None = None) -> Floats:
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

    def at(self, z: Floats) -> Activation:
        return Activation(z, self.function(z))

    def secant(self, end: Activation, root: Activation, steps: int | None = None) -> Floats:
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


_FORM = 'Give a list such as [(W1, b1, "relu"), (W2, b2, "sigmoid")].'


class Layer(NamedTuple):
    weights: Floats  # inputs x outputs
    biases: Floats
    link: Link


class Network:
    """Dense layers, each given as `(W, b, activation)`, where W is inputs x outputs.

    The activations are "linear", "relu", "leaky_relu" (slope 0.01) or `("leaky_relu", slope)`,
    "sigmoid", "tanh", "probit" and, in the last layer, "softmax".
    """

    def __init__(self, layers: Iterable[tuple[Any, Any, Any]]) -> None:
        given = list(layers) if isinstance(layers, Iterable) else []
        if not given:
            raise NbxError(f"A network needs at least one layer. {_FORM}")
        self.layers = tuple(_layer(layer, number) for number, layer in enumerate(given, 1))
        for number, layer in enumerate(self.layers[:-1], 1):
            gives, takes = len(layer.biases), len(self.layers[number].weights)
            if layer.link == SOFTMAX:
                raise NbxError(f"Layer {number} has a softmax, which only the last layer can have.")
            if gives != takes:
                raise NbxError(
                    f"Layer {number} gives {gives} values, but layer {number + 1} takes {takes}. "
                    "Each W is inputs x outputs: transpose one that is the other way round."
                )
        if self.layers[-1].link == SOFTMAX and self.outputs < 2:
            raise NbxError('A softmax needs two outputs or more. For one output, use "sigmoid".')

    def __repr__(self) -> str:
        return f"<Network: {self.shape}>"

    @property
    def shape(self) -> str:
        layers = (f"{len(layer.biases)} {layer.link.name}" for layer in self.layers)
        return " → ".join([str(self.inputs), *layers])

    @property
    def plain_layers(self) -> list[tuple[Floats, Floats, object]]:
        """As the constructor takes them."""
        return [(weights, biases, plain_link(link)) for weights, biases, link in self.layers]

    @property
    def inputs(self) -> int:
        return len(self.layers[0].weights)

    @property
    def outputs(self) -> int:
        return len(self.layers[-1].biases)

    def predict(self, X: Any) -> Floats:
        """Return the network's outputs, as rows x outputs."""
        rows = np.atleast_2d(_numbers(X, "X"))
        if rows.ndim != 2 or rows.shape[1] != self.inputs:
            raise NbxError(f"The network takes rows of {self.inputs} numbers, not {rows.shape}.")
        values = forward(self.layers, rows)[-1].value
        return special.softmax(values, axis=1) if self.layers[-1].link == SOFTMAX else values


def forward(layers: Sequence[Layer], inputs: Floats) -> list[Activation]:
    activities = []
    for weights, biases, link in layers:
        activities.append(link.at(inputs @ weights + biases))
        inputs = activities[-1].value
    return activities


def _layer(given: object, number: int) -> Layer:
    if not isinstance(given, tuple | list) or len(given) != 3:
        raise NbxError(f"Layer {number} is not (W, b, activation). {_FORM}")
    weights = _numbers(given[0], f"W of layer {number}")
    if weights.ndim == 1:
        weights = weights[:, None]
    if weights.ndim != 2 or not weights.size:
        raise NbxError(f"W of layer {number} must be inputs x outputs, not {weights.shape}.")
    width = weights.shape[1]
    biases = np.zeros(width) if given[1] is None else _numbers(given[1], f"b of layer {number}")
    if biases.size != width:
        raise NbxError(
            f"W of layer {number} is {len(weights)} inputs x {width} outputs, but b has "
            f"{biases.size} values. Give one for each output, or transpose W."
        )
    return Layer(weights, biases.ravel(), link_from(given[2]))


def _numbers(given: Any, name: str) -> Floats:
    try:
        numbers = np.array(
            given.toarray() if sparse.issparse(given) else as_array(given), dtype=float
        )
    except (TypeError, ValueError, RuntimeError):
        raise NbxError(f"{name} must be an array of numbers.") from None
    if not np.isfinite(numbers).all():
        raise NbxError(f"{name} holds a missing or infinite value. Every value must be finite.")
    return numbers
