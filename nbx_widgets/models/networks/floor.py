"""The `floor` method: Algorithms 1 and 2 of Izzo's deep explanator.

A saturating neuron is rooted at its least favourable input, -c sign(w); any other at 0.
The layers' matrices are never built: their product is taken from the output backwards.
"""

from collections.abc import Sequence

import numpy as np

from nbx_widgets.data.types import Floats
from nbx_widgets.models.networks.links import Activity, Link, Saturating
from nbx_widgets.models.networks.network import Layer, forward
from nbx_widgets.models.networks.neuron import Parts, Run

MARGIN = 0.001  # how near its lower limit a link must be at the root
_ROUNDING = 1e-14  # a sum this small beside its terms is a zero with rounding error
_UNDERFLOW = 1e-150  # the reciprocal of a smaller value may overflow on the way back


def input_magnitudes(hidden: Sequence[Layer], rows: Floats) -> list[float]:
    """The greatest input magnitude of each layer, the output layer included."""
    inputs = [rows, *(activity.value for activity in forward(hidden, rows))]
    return [float(np.abs(values).max(initial=0.0)) for values in inputs]


def floor(run: Run, known: Sequence[float], threshold: float | None, steps: int | None) -> Parts:
    """`known` is the `input_magnitudes` of the known rows."""
    inputs = [run.inputs, *(activity.value for activity in run.activities)]
    weights, biases, link = run.neuron
    sizes = np.abs(weights)
    reach = np.maximum(np.abs(inputs[-1]).max(axis=1), known[-1])
    slopes, c, baselines = _root(
        link, run.output, biases, sizes.sum(axis=1), reach, steps, threshold
    )
    shares = slopes[:, None] * (weights * inputs[-1] + sizes * c[:, None])

    for depth in reversed(range(len(run.hidden))):
        layer, activity, below = run.hidden[depth], run.activities[depth], inputs[depth]
        sizes = np.abs(layer.weights)
        is_zero = np.abs(activity.value) <= _noise(layer, below, sizes)
        per_unit = np.divide(shares, activity.value, out=np.zeros_like(shares), where=~is_zero)
        reach = np.maximum(np.abs(below).max(axis=1, keepdims=True), known[depth])
        slopes, c, kept = _root(layer.link, activity, layer.biases, sizes.sum(axis=0), reach, steps)
        baselines = baselines + np.where(is_zero, shares, per_unit * kept).sum(axis=1)
        passed = per_unit * slopes
        shares = below * (passed @ layer.weights.T) + (passed * c) @ sizes.T
    return Parts(baselines, shares)


def _root(
    link: Link,
    end: Activity,
    biases: Floats,
    size: Floats,
    reach: Floats,
    steps: int | None,
    threshold: float | None = None,
) -> tuple[Floats, Floats, Floats]:
    """Each neuron's slope, its c, and the part of its value that no input accounts for."""

    def c_for(value: float) -> Floats:
        return (biases - link.inverse(value)) / np.where(size > 0, size, np.inf)

    if threshold is not None:
        c = c_for(threshold)
    elif isinstance(link, Saturating):
        c = np.maximum(reach, c_for(link.lower + MARGIN))
    else:
        slopes = link.slope(end.z)
        return slopes, np.zeros_like(slopes), slopes * biases
    root = link.at(biases - c * size)
    return link.secant(end, root, steps), c, root.value - (threshold or 0.0)


def _noise(layer: Layer, inputs: Floats, sizes: Floats) -> Floats | float:
    """Up to where a neuron's value counts as 0, so that nothing is divided by it."""
    if isinstance(layer.link, Saturating) and layer.link.lower == 0:
        return _UNDERFLOW
    terms: Floats = np.abs(inputs) @ sizes + np.abs(layer.biases)
    # A tanh stays below 1 however large its terms are.
    return np.minimum(_ROUNDING * terms, 1e-6) + _UNDERFLOW
