"""Integrals along the path from a baseline to a row, refined until the parts add up.

Each cell of the row has a place on the path, from 0 to 1. The output's derivative by that place,
integrated while all cells move together, is the cell's integrated gradient.
"""

from typing import NamedTuple, Protocol

import numpy as np

from nbx_widgets.data.types import Floats

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)  # from -1 to 1
_FIRST_PIECES = 2
_ROUNDING = 1e-6  # of an output in float32


class Path(Protocol):
    def values(self, places: Floats) -> Floats:
        """Return the output at each place."""

    def gradients(self, places: Floats, weights: Floats) -> Floats:
        """Return the weighted sum, over the places, of the output's derivative by each cell."""


class Precision(NamedTuple):
    tolerance: float  # the share of the output's movement that may stay unexplained
    most_steps: int  # for an output that jumps, which no number of steps explains


class Integral(NamedTuple):
    baseline: float
    parts: Floats  # by cell


def on_grid(path: Path, steps: int) -> Integral:
    """Integrate by the plain midpoint rule."""
    parts = path.gradients((np.arange(steps) + 0.5) / steps, np.full(steps, 1 / steps))
    return Integral(float(path.values(np.zeros(1))[0]), parts)


def refined(path: Path, precision: Precision) -> Integral:
    """Integrate by Gauss-Legendre in pieces, always halving the one that explains least.

    Each piece must explain the output's change over it, so errors cannot cancel by luck.
    """

    def over(start: float, end: float) -> Floats:
        radius = (end - start) / 2
        return path.gradients(start + radius * (_NODES + 1), radius * _WEIGHTS)

    edges = np.linspace(0, 1, _FIRST_PIECES + 1)
    values = path.values(edges)
    pieces = list(map(over, edges[:-1], edges[1:]))
    sums = [piece.sum() for piece in pieces]
    for _ in range((precision.most_steps // len(_NODES) - _FIRST_PIECES) // 2):
        changes = np.diff(values)
        errors = np.abs(changes - sums)
        allowed = precision.tolerance * np.abs(changes).sum() + _ROUNDING * np.abs(values).max()
        if not errors.sum() > allowed:
            break
        worst = int(errors.argmax())
        start, end = edges[worst : worst + 2]
        middle = (start + end) / 2
        edges = np.insert(edges, worst + 1, middle)
        values = np.insert(values, worst + 1, path.values(np.array([middle])))
        halves = over(start, middle), over(middle, end)
        pieces[worst : worst + 1] = halves
        sums[worst : worst + 1] = [half.sum() for half in halves]
    return Integral(float(values[0]), np.sum(pieces, axis=0))
