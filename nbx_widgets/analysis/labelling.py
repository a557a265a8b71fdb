"""Which rows to label next: those that stand for the most rows that the model is unsure of.

A strategy only weighs the rows. Choosing is the same for all: each row that is asked for is the
one that brings the most weight nearer to a labelled row. docs/method.md has the reasons.
"""

from collections.abc import Collection, Iterator
from itertools import islice

import numpy as np

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.vectors import cosines_of, row_vectors
from nbx_widgets.models.model import Model

_LARGEST_POOL, _SMALLEST_POOL = 5000, 500
_MOST_PAIRS = 25_000_000  # of a row in the pool and one that has been asked for
_MOST_WEIGHED = 1500  # rows, each of which is compared with all the others
_UNSURE_SHARE = 0.3  # of the pool
_RANDOM_EVERY = 5
_REPEAT = 0.95  # from this cosine on, two rows say the same
_NEIGHBOURS, _THEIR_SIMILARITY = 10, 0.2


def rows_to_label(
    data: Dataset, model: Model | None, count: int, *, skipped: Collection[int] = ()
) -> Ints:
    """Return the positions of up to `count` rows without a label, the most useful first.

    Rows that repeat a labelled, skipped or earlier one come only when no other is left.

    Args:
        model: None while there are fewer than two labels. It may lag behind the data.
        skipped: Rows to leave out.
    """
    if isinstance(count, bool) or not isinstance(count, int | np.integer) or count < 1:
        raise NbxError(f"count must be a whole number from 1 up, not {count!r}.")
    if data.edit_obstacle:
        raise NbxError(data.edit_obstacle)
    asked = np.union1d(data.training_positions, np.fromiter(skipped, np.intp))
    # Each label brings another sample, so that every row of a large file gets its chance.
    rows = np.random.default_rng(len(data)).permutation(data.unlabelled_positions)
    rows = rows[~np.isin(rows, asked)]
    if not len(rows):
        return rows
    size = np.clip(_MOST_PAIRS // max(len(asked), 1), _SMALLEST_POOL, _LARGEST_POOL)
    chosen = list(islice(_in_order(data, model, rows[:size], asked), count))
    return np.concatenate([chosen, rows[size:count]])


def _in_order(data: Dataset, model: Model | None, pool: Ints, asked: Ints) -> Iterator[int]:
    """Yield the rows of a shuffled pool, each the best to ask for after those before it."""
    vectors = row_vectors(data, data.rows_as_written(np.concatenate([pool, asked])))
    vectors, of_asked = vectors[: len(pool)], vectors[len(pool) :]
    nearest = np.concatenate(
        [
            cosines_of(vectors[block], of_asked).max(axis=1, initial=0)
            for block in blocks(len(pool), len(asked))
        ]
    )
    nearest[abs(vectors).sum(axis=1) == 0] = 1  # an empty row has nothing to teach

    is_new, leads = nearest < _REPEAT, _leads(model, pool)
    by_need = np.arange(len(pool)) if leads is None else np.argsort(leads, kind="stable")
    weights = _weights(int(is_new.sum()), by_doubt=leads is not None)
    weighed = by_need[is_new[by_need]][: len(weights)]
    coverage = _Coverage(vectors[weighed], weights, nearest[weighed])

    is_left = np.ones(len(pool), dtype=bool)
    for turn in range(len(asked) + 1, len(asked) + len(pool) + 1):
        is_wanted = is_left & is_new if (is_left & is_new).any() else is_left
        if leads is not None and turn % _RANDOM_EVERY == 0:  # so that a missed label turns up
            place = is_wanted.argmax()
        elif is_wanted[weighed].any():
            place = weighed[np.where(is_wanted[weighed], coverage.gains, -np.inf).argmax()]
        else:
            place = by_need[is_wanted[by_need].argmax()]
        yield int(pool[place])
        cosines = cosines_of(vectors, vectors[[place]])[:, 0]
        is_left[place] = False
        is_new &= cosines < _REPEAT
        coverage.add(cosines[weighed])


def _leads(model: Model | None, rows: Ints) -> Floats | None:
    """Return how far each row is from getting another label, if a model can tell."""
    if model is None or len(model.labels) < 2:
        return None
    leads, is_known = np.zeros(len(rows)), rows < len(model.data.codes)
    scores = model.scores(model.inputs[rows[is_known]])
    if model.threshold is not None:
        scores = scores - [0, model.scale.boundary(model.threshold)]
    leads[is_known] = np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
    return leads


def _weights(count: int, *, by_doubt: bool) -> Floats:
    """Weigh the neediest of some rows. Going by rank suits every model's unit."""
    if not by_doubt:
        return np.ones(min(count, _MOST_WEIGHED))
    unsure = min(int(np.ceil(_UNSURE_SHARE * count)), _MOST_WEIGHED)
    return np.linspace(1, 0, unsure, endpoint=False)


class _Coverage:
    """How well the rows that were asked for stand for some others, and what each would add."""

    def __init__(self, vectors: Sparse | Floats, weights: Floats, nearest: Floats) -> None:
        cosines = cosines_of(vectors, vectors)
        self._power = _power_for(cosines)
        self._similarities, self._covered = cosines**self._power, nearest**self._power
        self._weights = weights
        self.gains = self._gains_from(np.arange(len(weights)))

    def add(self, cosines: Floats) -> None:
        """Take in one more row that was asked for, given its cosine with each row here."""
        similarities = cosines**self._power
        nearer = np.flatnonzero(similarities > self._covered)
        self.gains -= self._gains_from(nearer)
        self._covered[nearer] = similarities[nearer]
        self.gains += self._gains_from(nearer)

    def _gains_from(self, rows: Ints) -> Floats:
        rises = np.maximum(self._similarities[rows] - self._covered[rows, None], 0)
        gains: Floats = self._weights[rows] @ rises
        return gains


def _power_for(cosines: Floats) -> float:
    """Find the power of the cosine at which a row stands for its neighbours, and few others.

    Rows of a table are far more alike than texts, so no fixed power suits both.
    """
    if not len(cosines):
        return 1.0
    neighbour = min(_NEIGHBOURS, len(cosines) // _NEIGHBOURS) + 1  # the nearest is itself
    usual = np.median(np.partition(cosines, -neighbour, axis=1)[:, -neighbour])
    return float(np.log(_THEIR_SIMILARITY) / np.log(np.clip(usual, 0.1, 0.8)))
