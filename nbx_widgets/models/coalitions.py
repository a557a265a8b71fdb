"""Shapley values of any game, from the worth of coalitions of its players."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy.special import comb

from nbx_widgets.data.types import Bools, Floats, Ints

# From rows x players, True where the query's value stands, and each row's background; to scores.
Game: TypeAlias = Callable[[Bools, Ints], Floats]

_SEED = 0
_FEWEST_PAIRS, _ENOUGH_PAIRS = 4, 100


def draw(game: Game, players: int, starts: Floats, end: Floats, budget: int) -> Floats:
    """Return draws x players x labels. Each adds up to `end`, less its background's scores.

    `starts` are the scores of the background rows, which all get equally many draws.
    """
    if 2**players * len(starts) <= budget:
        return _by_subsets(game, players, starts, end)
    return _by_walks(game, players, starts, end, budget)


def _by_subsets(game: Game, players: int, starts: Floats, end: Floats) -> Floats:
    """One draw for each background row, which is exact for that row."""
    subsets = (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)
    inner, count = subsets[1:-1], len(starts)
    scores = np.empty((count, len(subsets), len(end)))
    scores[:, 0], scores[:, -1] = starts, end
    if len(inner):
        backgrounds = np.repeat(np.arange(count), len(inner))
        scores[:, 1:-1] = game(np.tile(inner, (count, 1)), backgrounds).reshape(count, -1, len(end))
    values = np.empty((count, players, len(end)))
    for player in range(players):
        lacking = np.flatnonzero(~subsets[:, player])
        weights = 1 / (players * comb(players - 1, subsets[lacking].sum(axis=1)))
        values[:, player] = weights @ (scores[:, lacking + 2**player] - scores[:, lacking])
    return values


def _by_walks(game: Game, players: int, starts: Floats, end: Floats, budget: int) -> Floats:
    """A draw is a walk and its reverse. Where the budget is short, a step moves several players."""
    wanted = max(min(budget // (2 * players), _ENOUGH_PAIRS), _FEWEST_PAIRS)
    each = max(wanted // len(starts), 1)
    pairs = each * len(starts)
    steps = min(players, max(budget // (2 * pairs), 2))
    ranks = np.random.default_rng(_SEED).random((pairs, players)).argsort(axis=1)
    step_of = ranks * steps // players
    step_of = np.concatenate([step_of, steps - 1 - step_of])  # walks x players
    backgrounds = np.tile(np.arange(len(starts)), 2 * each)
    inner = step_of[:, None, :] < np.arange(1, steps)[:, None]
    scores = np.empty((2 * pairs, steps + 1, len(end)))
    scores[:, 0], scores[:, -1] = starts[backgrounds], end
    scores[:, 1:-1] = game(inner.reshape(-1, players), np.repeat(backgrounds, steps - 1)).reshape(
        2 * pairs, -1, len(end)
    )
    sharing = np.bincount(step_of[0])[step_of[:pairs]]
    moves = np.take_along_axis(np.diff(scores, axis=1), step_of[..., None], axis=1)
    values: Floats = (moves[:pairs] + moves[pairs:]) / (2 * sharing[..., None])
    return values
