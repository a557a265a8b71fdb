"""Orderings in which rounding noise never decides a tie."""

import numpy as np

from .types import TIE, Floats, Ints


def largest(values: Floats, count: int | None = None) -> Ints:
    """Positions of the `count` largest values, largest first; ties keep their order."""
    keys = np.rint(values / -TIE)
    if count is None or len(keys) <= max(count, 256):
        return _stable_order(keys)[:count]
    candidates = np.flatnonzero(keys <= np.partition(keys, count)[count])
    return candidates[np.argsort(keys[candidates], kind="stable")[:count]]


def _stable_order(keys: Floats) -> Ints:
    if len(keys) < 2_000:
        return keys.argsort(kind="stable")
    # Only numpy's unstable sorts are vectorised, and two of them beat one that is stable.
    order = keys.argsort()
    in_order = keys[order]
    runs = np.concatenate([[0], np.cumsum(in_order[1:] != in_order[:-1])])
    ties_settled: Ints = np.sort(runs * len(keys) + order) % len(keys)
    return ties_settled


def winner(scores: Floats) -> Ints:
    """Along the last axis, the first position that ties with the maximum."""
    first: Ints = (scores >= scores.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1)
    return first


def probabilities(scores: Floats) -> Floats:
    """Scores in bits, normalised along the last axis."""
    odds = np.exp2(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares
