"""Shapley values of a black box, from its answers to a query mixed with background rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from scipy import sparse
from scipy.special import comb

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.pipelines.black_box import BlackBox, EstimatorScorer, Pieces, TableCodec
from nbx_widgets.models.shapley import ShapleySource, ShapleyValues, gains_of

# From rows x players, True where the query's value stands, and each row's background; to scores.
Game: TypeAlias = Callable[[Bools, Ints], Floats]

_SEED = 0
_FEWEST_PAIRS, _ENOUGH_PAIRS = 4, 100


def _draw(game: Game, players: int, starts: Floats, end: Floats, budget: int) -> Floats:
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


BACKGROUND = 100  # rows of X
BUDGET = 12_800  # rows sent to the model, for one query
_FULL_ROWS, _SHARED_BUDGET = 20, 64_000  # more queries at once than the first share the second
_FEWEST_BACKGROUND = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampler(ShapleySource):
    answers: BlackBox
    codec: TableCodec
    owners: Ints  # the feature of each input
    is_token: Bools  # by feature
    background: Sparse  # in a random order. Its tokens do not count: the background has none.

    method: ClassVar[str] = "sampled"

    @property
    def affordable_rows(self) -> int:
        return 100

    @property
    def parts_width(self) -> int:
        return int((~self.is_token).sum())

    def scores(self, inputs: Sparse) -> Floats:
        return self.scorer().scores(inputs)

    def scorer(self) -> EstimatorScorer:
        return EstimatorScorer(self.answers, self.codec)

    @cached_property
    def _starts(self) -> Floats:
        """The scores of the background rows."""
        game = _CoalitionGame(self, self.background[[0]])
        count = 1 if self.is_token.all() else self.background.shape[0]
        return game(np.zeros((count, len(game.players)), dtype=bool), np.arange(count))

    def values(self, row: Sparse) -> ShapleyValues:
        return self._estimated(row, self.scores(row)[0], BUDGET)

    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        count = inputs.shape[0]
        budget = BUDGET if count <= _FULL_ROWS else _SHARED_BUDGET // count
        rows = [
            self._estimated(inputs[[at]], end, budget)._replace(draws=None)
            for at, end in enumerate(self.scores(inputs))
        ]
        return gains_of(rows, pairs, len(self.is_token))

    def _estimated(self, row: Sparse, end: Floats, budget: int) -> ShapleyValues:
        game = _CoalitionGame(self, row)
        players = len(game.players)
        if not players:
            return ShapleyValues(
                end, game.players, np.empty((0, len(end))), np.empty((0, 0, len(end)))
            )
        # A row costs two steps for each player, in each of a few backgrounds at least.
        budget = max(budget, min(2 * players * _FEWEST_BACKGROUND, BUDGET))
        starts = self._starts[: max(budget // (2 * players), _FEWEST_BACKGROUND)]
        draws = _draw(game, players, starts, end, budget)
        return ShapleyValues(starts.mean(axis=0), game.players, draws.mean(axis=0), draws)

    def own_scores(self, raw: Any) -> Floats:
        return self.answers.scores(self.codec.in_container(raw))


class _CoalitionGame:
    """The game of one query. Its players are the table's columns, and the tokens that it holds."""

    def __init__(self, sampler: Sampler, row: Sparse) -> None:
        self._sampler, codec, owners = sampler, sampler.codec, sampler.owners
        kept, self._query = codec.kept, row.toarray()[0]
        self.players = np.union1d(owners[row.indices], np.flatnonzero(~sampler.is_token))
        self._inputs = np.flatnonzero(np.isin(owners[: len(kept)], self.players))
        self._places = self.players.searchsorted(owners[self._inputs])
        self._background = sampler.background[:, self._inputs].toarray()
        self._background[:, sampler.is_token[owners[self._inputs]]] = 0
        self._texts: dict[int, tuple[Pieces, Ints, int]] = {}
        first = len(kept)
        for place, vectoriser in codec.words.items():
            whole, known = int(kept.searchsorted(place)), vectoriser.vocabulary_
            pieces = Pieces(codec.text(place, self._query[whole]))
            inputs = [first + known[token] if token in known else whole for token in pieces.tokens]
            places = self.players.searchsorted(owners[[whole, *inputs]])
            self._texts[place] = pieces, places[1:], int(places[0])
            first += len(known)

    def __call__(self, coalitions: Bools, backgrounds: Ints) -> Floats:
        width = max(self._sampler.codec.dense_width, len(self.players))
        rows = blocks(len(coalitions), width)
        return np.concatenate(
            [self._scores(coalitions[block], backgrounds[block]) for block in rows]
        )

    def _scores(self, coalitions: Bools, backgrounds: Ints) -> Floats:
        codec = self._sampler.codec
        mixed = sparse.csr_array(
            np.where(
                coalitions[:, self._places],
                self._query[self._inputs],
                self._background[backgrounds],
            )
        )
        entries = mixed.data, self._inputs[mixed.indices], mixed.indptr
        inputs = sparse.csr_array(entries, shape=(len(coalitions), len(codec.kept)))
        texts = {
            place: [
                pieces.keeping(is_kept, is_as_written=has_rest)
                for is_kept, has_rest in zip(
                    coalitions[:, players].tolist(), coalitions[:, rest].tolist(), strict=True
                )
            ]
            for place, (pieces, players, rest) in self._texts.items()
        }
        return self._sampler.answers.scores(codec.table(inputs, texts))
