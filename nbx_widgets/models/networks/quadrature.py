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
        """Return pieces x cells: weighted sums of the output's derivative at pieces x places."""


class Precision(NamedTuple):
    tolerance: float  # the share of the output's movement that may stay unexplained
    most_steps: int  # for an output that jumps, which no number of steps explains


class Integral(NamedTuple):
    baseline: float
    parts: Floats  # by cell


def on_grid(path: Path, steps: int) -> Integral:
    """Integrate by the plain midpoint rule."""
    places = (np.arange(steps)[None] + 0.5) / steps
    (parts,) = path.gradients(places, np.full(places.shape, 1 / steps))
    return Integral(float(path.values(np.zeros(1))[0]), parts)


def refined(path: Path, precision: Precision) -> Integral:
    """Integrate by Gauss-Legendre in pieces, halving those that explain least.

    Each piece must explain the output's change over it, so errors cannot cancel by luck.
    """

    def over(starts: Floats, ends: Floats) -> Floats:
        radii = (ends - starts)[:, None] / 2
        return path.gradients(starts[:, None] + radii * (_NODES + 1), radii * _WEIGHTS)

    edges = np.linspace(0, 1, _FIRST_PIECES + 1)
    values, pieces = path.values(edges), over(edges[:-1], edges[1:])
    halvings_left = (precision.most_steps // len(_NODES) - _FIRST_PIECES) // 2
    while halvings_left:
        changes = np.diff(values)
        errors = np.abs(changes - pieces.sum(axis=1))
        allowed = precision.tolerance * np.abs(changes).sum() + _ROUNDING * np.abs(values).max()
        if not errors.sum() > allowed:
            break
        # Several at once, as a small module takes no longer for many steps than for a few.
        worst = np.sort(np.argsort(-errors)[:halvings_left])
        worst = worst[errors[worst] >= errors.max() / 3]
        halvings_left -= len(worst)
        starts, ends = edges[worst], edges[worst + 1]
        middles = (starts + ends) / 2
        firsts, seconds = np.split(over(np.append(starts, middles), np.append(middles, ends)), 2)
        pieces[worst] = firsts
        pieces = np.insert(pieces, worst + 1, seconds, axis=0)
        edges = np.insert(edges, worst + 1, middles)
        values = np.insert(values, worst + 1, path.values(middles))
    return Integral(float(values[0]), pieces.sum(axis=0))
