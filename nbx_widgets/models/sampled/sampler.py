"""Shapley values of a black box, from its answers to a query mixed with background rows."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.coalitions import draw
from nbx_widgets.models.pipelines.black_box import BlackBox, EstimatorScorer, Pieces, TableCodec
from nbx_widgets.models.shapley import ShapleySource, ShapleyValues, gains_of

BACKGROUND = 100  # rows of X
BUDGET = 12_800  # rows sent to the model, for one query
LEAST_BUDGET = 16  # the query, four background rows, and four pairs of walks of two steps
_FULL_ROWS, _SHARED_BUDGET = 20, 64_000  # more queries at once than the first share the second
_FEWEST_BACKGROUND = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampler(ShapleySource):
    answers: BlackBox
    codec: TableCodec
    owners: Ints  # the feature of each input
    is_token: Bools  # by feature
    background: Sparse  # in a random order. Its tokens do not count: the background has none.
    budget: int = BUDGET
    # The model may be costly, so it is not asked again for these.
    _background_scores: list[Floats] = field(default_factory=list, init=False)
    _latest_scores: dict[bytes, Floats] = field(default_factory=dict, init=False)

    method: ClassVar[str] = "sampled"

    @property
    def affordable_rows(self) -> int:
        return 100

    @property
    def parts_width(self) -> int:
        return int((~self.is_token).sum())

    def scores(self, inputs: Sparse) -> Floats:
        if inputs.shape[0] > 1:
            return self.scorer().scores(inputs)
        key = inputs.toarray().tobytes()
        if key not in self._latest_scores:
            self._latest_scores.clear()
            self._latest_scores[key] = self.scorer().scores(inputs)
        return self._latest_scores[key].copy()

    def scorer(self) -> EstimatorScorer:
        return EstimatorScorer(self.answers, self.codec)

    def _starts(self, count: int) -> Floats:
        """Return the scores of the first background rows. Texts all start from the empty one."""
        known = self._background_scores
        count = 1 if self.is_token.all() else min(count, self.background.shape[0])
        if len(rows := np.arange(len(known), count)):
            game = _CoalitionGame(self, self.background[[0]])
            known.extend(game(np.zeros((len(rows), len(game.players)), dtype=bool), rows))
        return np.array(known[:count])

    def values(self, row: Sparse) -> ShapleyValues:
        return self._estimated(row, self.scores(row)[0], self.budget)

    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        count = inputs.shape[0]
        budget = self.budget if count <= _FULL_ROWS else _SHARED_BUDGET // count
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
        budget = min(max(budget, 2 * players * _FEWEST_BACKGROUND), self.budget)
        starts = self._starts(max(budget // (2 * players), _FEWEST_BACKGROUND))
        draws = draw(game, players, starts, end, budget)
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
