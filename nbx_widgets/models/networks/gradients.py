"""Integrated gradients (Sundararajan, Taly and Yan, 2017), on the line from the reference.

The line is cut into pieces. Over a piece, the Rescale rule gives the mean gradient, the better
the shorter the piece, and its parts add up whatever the length. A piece is halved while that mean
differs from the gradient at its middle, which puts the effort at the kinks of ReLUs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.networks.links import LINEAR, Activity
from nbx_widgets.models.networks.network import Layer, forward
from nbx_widgets.models.networks.neuron import Neuron, Parts, Run
from nbx_widgets.models.networks.rescale import backward, rescale, secants, through_link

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

    def _at(self, rows: Ints, places: Floats) -> tuple[list[Activity], Activity]:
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
    run: Run, reference: Floats, threshold: float | None, steps: int | None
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
