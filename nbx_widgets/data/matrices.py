"""Rows and slots of a sparse matrix, replaced, added and dropped in a copy."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Floats, Ints, Sparse

_CELLS_AT_ONCE = 4_000_000


def blocks(count: int, width: int) -> Iterator[slice]:
    """Split `count` rows into runs, each short enough for a dense table of this width."""
    step = max(1, _CELLS_AT_ONCE // max(width, 1))
    return (slice(start, start + step) for start in range(0, max(count, 1), step))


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


def stacked(queries: Sequence[Query], width: int) -> Sparse:
    """Return the queries' amounts, as the rows of a matrix."""
    return with_rows(sparse.csr_array((0, width), dtype=float), dict(enumerate(queries)))


def with_rows(matrix: Sparse, rows: Mapping[int, Query]) -> Sparse:
    """Return the matrix with these rows in place. Positions past its end add rows."""
    if not rows:
        return matrix
    height, starts = matrix.shape[0], matrix.indptr
    lengths = np.zeros(max(height, max(rows) + 1) + 1, dtype=starts.dtype)
    lengths[1 : height + 1] = np.diff(starts)
    slots, values, done = [], [], 0
    for row, query in sorted(rows.items()):
        kept = slice(done, starts[min(row, height)])
        slots += [matrix.indices[kept], query.slots.astype(matrix.indices.dtype)]
        values += [matrix.data[kept], _values(query, matrix)]
        lengths[row + 1] = len(query.slots)
        done = starts[min(row + 1, height)]
    entries = (
        np.concatenate([*values, matrix.data[done:]]),
        np.concatenate([*slots, matrix.indices[done:]]),
        np.cumsum(lengths, dtype=starts.dtype),
    )
    return sparse.csr_array(entries, shape=(len(lengths) - 1, matrix.shape[1]))


def _values(query: Query, matrix: Sparse) -> Sparse:
    if query.amounts is None or matrix.dtype == bool:
        return np.ones(len(query.slots), dtype=matrix.dtype)
    return query.amounts


def with_slots(matrix: Sparse, moves: Ints, width: int) -> Sparse:
    """Return the matrix with each slot where `moves` says, in the same order; -1 drops it."""
    values, slots, starts = matrix.data, matrix.indices, matrix.indptr
    if (moves != np.arange(len(moves))).any():
        slots = moves.astype(slots.dtype)[slots]
        dropped = np.flatnonzero(slots < 0)
        values, slots = np.delete(values, dropped), np.delete(slots, dropped)
        starts = (starts - np.searchsorted(dropped, starts)).astype(starts.dtype)
    return sparse.csr_array((values, slots, starts), shape=(matrix.shape[0], width))
