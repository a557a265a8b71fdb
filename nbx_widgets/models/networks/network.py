"""A feed-forward network, from its weights."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from nbx_widgets.data.schema.frames import as_array
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.networks.links import SOFTMAX, Activity, Link, link_from, plain_link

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
        """Rows x outputs."""
        rows = np.atleast_2d(_numbers(X, "X"))
        if rows.ndim != 2 or rows.shape[1] != self.inputs:
            raise NbxError(f"The network takes rows of {self.inputs} numbers, not {rows.shape}.")
        values = forward(self.layers, rows)[-1].value
        return special.softmax(values, axis=1) if self.layers[-1].link == SOFTMAX else values


def forward(layers: Sequence[Layer], inputs: Floats) -> list[Activity]:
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
