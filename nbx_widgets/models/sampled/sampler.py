"""A query mixed with background rows, feature by feature, and what the model says to each mix."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.answers import Answers, EstimatorScorer
from nbx_widgets.models.pipelines.recoding import Pieces, Recoding
from nbx_widgets.models.sampled import walks
from nbx_widgets.models.shapley import Predictor, Values, gains_of

BACKGROUND = 100  # rows of X
BUDGET = 12_800  # rows sent to the model, for one query
_FULL_ROWS, _SHARED_BUDGET = 20, 64_000  # more queries at once than the first share the second
_FEWEST_BACKGROUND = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Sampler(Predictor):
    answers: Answers
    recoding: Recoding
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
        return EstimatorScorer(self.answers, self.recoding)

    @cached_property
    def _starts(self) -> Floats:
        """The scores of the background rows."""
        game = _Mixes(self, self.background[[0]])
        count = 1 if self.is_token.all() else self.background.shape[0]
        return game(np.zeros((count, len(game.players)), dtype=bool), np.arange(count))

    def values(self, row: Sparse) -> Values:
        return self._estimated(row, self.scores(row)[0], BUDGET)

    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        count = inputs.shape[0]
        budget = BUDGET if count <= _FULL_ROWS else _SHARED_BUDGET // count
        rows = [
            self._estimated(inputs[[at]], end, budget)._replace(draws=None)
            for at, end in enumerate(self.scores(inputs))
        ]
        return gains_of(rows, pairs, len(self.is_token))

    def _estimated(self, row: Sparse, end: Floats, budget: int) -> Values:
        game = _Mixes(self, row)
        players = len(game.players)
        if not players:
            return Values(end, game.players, np.empty((0, len(end))), np.empty((0, 0, len(end))))
        # A row costs two steps for each player, in each of a few backgrounds at least.
        budget = max(budget, min(2 * players * _FEWEST_BACKGROUND, BUDGET))
        starts = self._starts[: max(budget // (2 * players), _FEWEST_BACKGROUND)]
        draws = walks.draws(game, players, starts, end, budget)
        return Values(starts.mean(axis=0), game.players, draws.mean(axis=0), draws)

    def own_scores(self, raw: Any) -> Floats:
        return self.answers.scores(self.recoding.in_container(raw))


class _Mixes:
    """The game of one query. Its players are the table's columns, and the tokens that it holds."""

    def __init__(self, sampler: Sampler, row: Sparse) -> None:
        self._sampler, recoding, owners = sampler, sampler.recoding, sampler.owners
        kept, self._query = recoding.kept, row.toarray()[0]
        self.players = np.union1d(owners[row.indices], np.flatnonzero(~sampler.is_token))
        self._inputs = np.flatnonzero(np.isin(owners[: len(kept)], self.players))
        self._places = self.players.searchsorted(owners[self._inputs])
        self._background = sampler.background[:, self._inputs].toarray()
        self._background[:, sampler.is_token[owners[self._inputs]]] = 0
        self._texts: dict[int, tuple[Pieces, Ints, int]] = {}
        first = len(kept)
        for place, vectoriser in recoding.words.items():
            own, known = int(kept.searchsorted(place)), vectoriser.vocabulary_
            pieces = Pieces(recoding.text(place, self._query[own]))
            inputs = [first + known[token] if token in known else own for token in pieces.tokens]
            places = self.players.searchsorted(owners[[own, *inputs]])
            self._texts[place] = pieces, places[1:], int(places[0])
            first += len(known)

    def __call__(self, coalitions: Bools, backgrounds: Ints) -> Floats:
        width = max(self._sampler.recoding.dense_width, len(self.players))
        rows = blocks(len(coalitions), width)
        return np.concatenate([self._scores(coalitions[own], backgrounds[own]) for own in rows])

    def _scores(self, coalitions: Bools, backgrounds: Ints) -> Floats:
        recoding = self._sampler.recoding
        mixed = sparse.csr_array(
            np.where(
                coalitions[:, self._places],
                self._query[self._inputs],
                self._background[backgrounds],
            )
        )
        entries = mixed.data, self._inputs[mixed.indices], mixed.indptr
        inputs = sparse.csr_array(entries, shape=(len(coalitions), len(recoding.kept)))
        texts = {
            place: [
                pieces.keeping(is_kept, is_as_written=has_rest)
                for is_kept, has_rest in zip(
                    coalitions[:, players].tolist(), coalitions[:, rest].tolist(), strict=True
                )
            ]
            for place, (pieces, players, rest) in self._texts.items()
        }
        return self._sampler.answers.scores(recoding.table(inputs, texts))
