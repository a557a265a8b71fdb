"""Orderings in which rounding noise never decides a tie."""

import numpy as np

from nbx_widgets.data.types import TIE, Floats, Ints


def largest(values: Floats, count: int | None = None) -> Ints:
    """Return positions of the `count` largest values, largest first; ties keep their order."""
    keys = np.rint(values / -TIE)
    if count is None or len(keys) <= count:
        return keys.argsort(kind="stable")
    candidates = np.flatnonzero(keys <= np.partition(keys, count)[count])
    return candidates[np.argsort(keys[candidates], kind="stable")[:count]]


def top_two(scores: Floats) -> Ints:
    """Return each row's favourite and contender, from rows x labels of scores."""
    favourite, others = winner(scores), scores.copy()
    others[np.arange(len(scores)), favourite] = -np.inf
    return np.column_stack([favourite, winner(others)])


def winner(scores: Floats) -> Ints:
    """Return the first position on the last axis that ties with the maximum."""
    first: Ints = (scores >= scores.max(axis=-1, keepdims=True) - TIE).argmax(axis=-1)
    return first


def probabilities(scores: Floats) -> Floats:
    """Turn scores in bits into probabilities along the last axis."""
    odds = np.exp2(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares
