"""Three ways to share one neuron's value out among a network's inputs.

`rescale`, the method "reference", roots each neuron at its value for a reference row. It is the
Rescale rule of DeepLIFT (Shrikumar, Greenside and Kundaje, 2017).

`floor` is Algorithms 1 and 2 of Izzo's deep explanator. A saturating neuron is rooted at its least
favourable input, -c sign(w), and any other at 0. The layers' matrices are never built: their
product is taken from the output backwards.

`integrated_gradients` (Sundararajan, Taly and Yan, 2017) cuts the line from the reference into
pieces. Over a piece, the Rescale rule gives the mean gradient, the better the shorter the piece,
and its parts add up whatever the length. A piece is halved while that mean differs from the
gradient at its middle, which puts the effort at the kinks of ReLUs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.networks.network import LINEAR, Activation, Layer, Link, Saturating, forward


class Parts(NamedTuple):
    """A baseline and contributions that add up to each row's output, less any threshold."""

    baselines: Floats
    contributions: Floats  # rows x inputs


class Neuron(NamedTuple):
    """Weights by row, because under a softmax each row may compare its own two labels."""

    weights: Floats  # rows x inputs
    biases: Floats
    link: Link

    @classmethod
    def only(cls, layer: Layer, signs: Floats) -> "Neuron":
        return cls(signs[:, None] * layer.weights.T, signs * layer.biases[0], layer.link)

    @classmethod
    def difference(cls, layer: Layer, first: Ints, second: Ints) -> "Neuron":
        """One logit minus another."""
        weights, biases, link = layer
        return cls(weights.T[first] - weights.T[second], biases[first] - biases[second], link)

    def at(self, inputs: Floats) -> Activation:
        return self.link.at(np.einsum("...k,...k->...", inputs, self.weights) + self.biases)

    def of_rows(self, rows: Ints | slice) -> "Neuron":
        return Neuron(self.weights[rows], self.biases[rows], self.link)


class ForwardPass(NamedTuple):
    """Rows on their way through a network."""

    hidden: tuple[Layer, ...]
    neuron: Neuron
    inputs: Floats
    activities: list[Activation]  # of the hidden layers
    output: Activation


def rescale(
    run: ForwardPass, reference: Floats, threshold: float | None, steps: int | None
) -> Parts:
    roots = forward(run.hidden, reference[None])
    multipliers = run.neuron.weights
    if run.hidden:
        slopes = secants(run.hidden, run.activities, roots, steps)
        multipliers = backward(run.hidden, multipliers, slopes) @ run.hidden[0].weights.T
    root = run.neuron.at(roots[-1].value if roots else reference)
    return through_link(run, multipliers * (run.inputs - reference), root, threshold, steps)


def secants(
    hidden: Sequence[Layer],
    ends: Sequence[Activation],
    roots: Sequence[Activation],
    steps: int | None = None,
) -> list[Floats]:
    return [
        layer.link.secant(end, root, steps)
        for layer, end, root in zip(hidden, ends, roots, strict=True)
    ]


def backward(hidden: Sequence[Layer], multipliers: Floats, slopes: Sequence[Floats]) -> Floats:
    """The chain rule, from the last hidden layer's values to the first one's sums."""
    for depth in range(len(hidden) - 1, 0, -1):
        multipliers = (multipliers * slopes[depth]) @ hidden[depth].weights.T
    return multipliers * slopes[0]


def through_link(
    run: ForwardPass, to_z: Floats, root: Activation, threshold: float | None, steps: int | None
) -> Parts:
    """Contributions to the output neuron's sum, as contributions to its value."""
    link = run.neuron.link
    if threshold is None:
        return Parts(root.value, to_z * link.secant(run.output, root, steps)[:, None])
    at_threshold = link.at(np.array([link.inverse(threshold)]))
    slopes = link.secant(run.output, at_threshold, steps)
    return Parts((root.z - at_threshold.z) * slopes, to_z * slopes[:, None])


MARGIN = 0.001  # how near its lower limit a link must be at the root
_ROUNDING = 1e-14  # a sum this small beside its terms is a zero with rounding error
_UNDERFLOW = 1e-150  # the reciprocal of a smaller value may overflow on the way back


def input_magnitudes(hidden: Sequence[Layer], rows: Floats) -> list[float]:
    """The greatest input magnitude of each layer, the output layer included."""
    inputs = [rows, *(activity.value for activity in forward(hidden, rows))]
    return [float(np.abs(values).max(initial=0.0)) for values in inputs]


def floor(
    run: ForwardPass, known: Sequence[float], threshold: float | None, steps: int | None
) -> Parts:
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
    end: Activation,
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
    """Return the size below which a neuron's value counts as 0, so nothing is divided by it."""
    if isinstance(layer.link, Saturating) and layer.link.lower == 0:
        return _UNDERFLOW
    terms: Floats = np.abs(inputs) @ sizes + np.abs(layer.biases)
    # A tanh stays below 1 however large its terms are.
    return np.minimum(_ROUNDING * terms, 1e-6) + _UNDERFLOW


TOLERANCE = 1e-5  # of the contributions' sizes, added up
_FIRST_PIECES = 32
_SHORT = 1 / 256  # shorter pieces get this one's share of the tolerance, or a kink would never pass
_MOST_PIECES = 8192  # a row, at one length; only rounding noise asks for more
_BLOCK = 1024  # rows x neurons at a time, which bounds the memory


class _Lines(NamedTuple):
    """Each row's line. The first layer's sums are linear along it, so it starts from those."""

    hidden: Sequence[Layer]
    neuron: Neuron
    start: Floats
    moves: Floats  # rows x first layer

    def _at(self, rows: Ints, places: Floats) -> tuple[list[Activation], Activation]:
        first = self.hidden[0].link.at(self.start + places[:, None] * self.moves[rows])
        activities = [first, *forward(self.hidden[1:], first.value)]
        return activities, self.neuron.of_rows(rows).at(activities[-1].value)

    def gradients(self, rows: Ints, places: Floats) -> Floats:
        activities, output = self._at(rows, places)
        slopes = [
            layer.link.slope(z) for layer, (z, _) in zip(self.hidden, activities, strict=True)
        ]
        top = self.neuron.link.slope(output.z)[:, None] * self.neuron.weights[rows]
        return backward(self.hidden, top, slopes)

    def mean_gradients(self, rows: Ints, places: Floats, length: float) -> Floats:
        (roots, root), (ends, end) = self._at(rows, places), self._at(rows, places + length)
        top = self.neuron.link.secant(end, root)[:, None] * self.neuron.weights[rows]
        return backward(self.hidden, top, secants(self.hidden, ends, roots))


def integrated_gradients(
    run: ForwardPass, reference: Floats, threshold: float | None, steps: int | None
) -> Parts:
    if not run.hidden:  # for one neuron, the two methods are the same
        return rescale(run, reference, threshold, steps)
    roots, weights = forward(run.hidden, reference[None]), run.hidden[0].weights
    neuron = run.neuron if threshold is None else run.neuron._replace(link=LINEAR)
    changes = run.inputs - reference
    contributions = np.empty_like(changes)
    block = max(1, _BLOCK // sum(len(layer.biases) for layer in run.hidden))
    for first in range(0, len(changes), block):
        rows = slice(first, first + block)
        change = changes[rows]
        lines = _Lines(run.hidden, neuron.of_rows(rows), roots[0].z, change @ weights)
        means = _on_grid(lines, steps) if steps else _refined(lines, change, weights)
        contributions[rows] = change * (means @ weights.T)
    root = run.neuron.at(roots[-1].value)
    if threshold is None:
        return Parts(root.value, contributions)
    return through_link(run, contributions, root, threshold, steps)


def _on_grid(lines: _Lines, steps: int) -> Floats:
    """The plain midpoint rule."""
    count, total = len(lines.moves), np.zeros_like(lines.moves)
    for first in range(0, steps, _BLOCK):
        places = (np.arange(first, min(first + _BLOCK, steps)) + 0.5) / steps
        rows = np.repeat(np.arange(count), len(places))
        gradients = lines.gradients(rows, np.tile(places, count))
        total += gradients.reshape(count, len(places), -1).sum(axis=1)
    return total / steps


def _refined(lines: _Lines, changes: Floats, weights: Floats) -> Floats:
    count, length = len(changes), 1 / _FIRST_PIECES
    rows = np.repeat(np.arange(count), _FIRST_PIECES)
    places = np.tile(np.arange(_FIRST_PIECES) * length, count)
    means = lines.mean_gradients(rows, places, length)
    rough = changes * (means.reshape(count, _FIRST_PIECES, -1).mean(axis=1) @ weights.T)
    allowed = TOLERANCE * np.maximum(np.abs(rough).sum(axis=1), 1e-9)
    leverage = np.abs(changes) @ np.abs(weights)  # what an error in each gradient can do
    total = np.zeros_like(lines.moves)
    while True:
        gaps = np.abs(means - lines.gradients(rows, places + length / 2))
        errors = length * (gaps * leverage[rows]).sum(axis=1)
        halve = errors > allowed[rows] * max(length, _SHORT)
        halve &= (np.bincount(rows[halve], minlength=count) <= _MOST_PIECES)[rows]
        np.add.at(total, rows[~halve], length * means[~halve])
        if not halve.any():
            return total
        length /= 2
        rows = np.tile(rows[halve], 2)
        places = np.concatenate([places[halve], places[halve] + length])
        means = lines.mean_gradients(rows, places, length)
