"""Helpers for arrays: blocks of rows, sparse sums, and orderings that rounding never decides."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from nbx_widgets.data.types import TIE, Floats, Ints, Sparse
from nbx_widgets.errors import NbxError

MOST_CELLS = 200_000_000  # in a dense table
_CELLS_AT_ONCE = 4_000_000

Scalar = TypeVar("Scalar", bound=np.generic)


def blocks(count: int, width: int) -> Iterator[slice]:
    """Split `count` rows into runs, each short enough for a dense table of this width."""
    step = max(1, _CELLS_AT_ONCE // max(width, 1))
    return (slice(start, start + step) for start in range(0, max(count, 1), step))


def sample_of(rows: NDArray[Scalar], most: int) -> NDArray[Scalar]:
    """Return a seeded sample of some rows, in their order."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def entry_rows(matrix: Sparse) -> Ints:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_sums(matrix: Sparse, entries: Floats) -> Floats:
    """Sum, by row, values that run parallel to the stored entries."""
    return np.bincount(entry_rows(matrix), entries, minlength=matrix.shape[0]).astype(float)


def by_feature(inputs: Sparse, entries: Floats, owners: Ints, feature_count: int) -> Sparse:
    """Sum, by feature, values that run parallel to the stored entries of rows x inputs.

    An input that belongs to no feature is left out.
    """
    by_input = sparse.csr_array((entries, inputs.indices, inputs.indptr), shape=inputs.shape)
    matrix = with_slots(by_input, owners, feature_count).copy()
    matrix.sum_duplicates()
    return matrix


def with_slots(matrix: Sparse, moves: Ints, width: int) -> Sparse:
    """Return the matrix with each slot where `moves` says, in the same order; -1 drops it."""
    values, slots, starts = matrix.data, matrix.indices, matrix.indptr
    if (moves != np.arange(len(moves))).any():
        slots = moves.astype(slots.dtype)[slots]
        dropped = np.flatnonzero(slots < 0)
        values, slots = np.delete(values, dropped), np.delete(slots, dropped)
        starts = (starts - np.searchsorted(dropped, starts)).astype(starts.dtype)
    return sparse.csr_array((values, slots, starts), shape=(matrix.shape[0], width))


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


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise NbxError(
            f"{rows:,} rows of {columns:,} columns are more than {MOST_CELLS:,} values. "
            "Pass a sample of the rows."
        )
