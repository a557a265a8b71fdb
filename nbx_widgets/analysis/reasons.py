"""The few features that count most in each of many predictions."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from nbx_widgets.data.matrices import entry_rows
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Floats, Ints, Sparse
from nbx_widgets.models.model import Model

REASONS = 5


def reasons(model: Model, inputs: Sparse, pairs: Ints, *, only_for: bool = False) -> Ints:
    """Rows x 5 features, the largest part first, for or against; -1 where there are fewer."""
    parts = model.parts(inputs, pairs)
    rows, features, sizes = [entry_rows(parts)], [parts.indices], [parts.data]
    for own, offsets in offsets_by_pair(model, pairs, from_typical=model.centres_reasons):
        listed = parts[own]
        starts = np.repeat(parts.indptr[own] - listed.indptr[:-1], np.diff(listed.indptr))
        parts.data[starts + np.arange(listed.nnz)] += offsets[listed.indices]
        places, unlisted = _strongest_unlisted(listed, offsets, only_for)
        rows.append(own[places])
        features.append(unlisted)
        sizes.append(offsets[unlisted])
    if len(rows) > 1:
        entries = np.concatenate(sizes), (np.concatenate(rows), np.concatenate(features))
        parts = sparse.csr_array(entries, shape=parts.shape)
    if only_for:
        parts.data = np.maximum(parts.data, 0)
    return strongest(parts, is_lead=bool(model.labels))


def offsets_by_pair(
    model: Model, pairs: Ints, *, from_typical: bool
) -> Iterator[tuple[Ints, Floats]]:
    """The rows that compare the same two labels, with their offsets, where they have any."""
    keys = pairs[:, 0] * len(model.labels) + pairs[:, 1]
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(pairs) else ():
        a, b = pairs[rows[0]].tolist()
        if (offsets := model.offsets(a, b, from_typical=from_typical)) is not None:
            yield rows, offsets


def _strongest_unlisted(listed: Sparse, offsets: Floats, only_for: bool) -> tuple[Ints, Ints]:
    """Rows and features: of those that a row does not list, all that could be its reasons."""
    longest = int(np.diff(listed.indptr).max())
    is_listed = sparse.csr_array(
        (np.ones(listed.nnz, bool), listed.indices, listed.indptr), listed.shape
    )
    found = []
    for strengths, count in ((np.abs(offsets), REASONS), (offsets, REASONS if only_for else 1)):
        candidates = largest(strengths, longest + count)
        is_free = ~is_listed[:, candidates].toarray()
        rows, places = np.nonzero(is_free & (is_free.cumsum(axis=1) <= count))
        found.append(rows * len(offsets) + candidates[places])
    rows, features = np.divmod(np.union1d(*found), len(offsets))
    return rows, features


def strongest(parts: Sparse, *, is_lead: bool) -> Ints:
    """As `reasons`, from rows x features. In a lead, the strongest for the favourite is one."""
    chosen = np.full((parts.shape[0], REASONS), -1)
    filled = np.flatnonzero(np.diff(parts.indptr))
    if not len(filled):
        return chosen
    starts, lengths = parts.indptr[filled], np.diff(parts.indptr)[filled]

    def best_of(strengths: Floats) -> tuple[Ints, Ints]:
        """The rows that have a strength above 0, and in each the first entry with its largest."""
        best = np.maximum.reduceat(strengths, starts)
        tying = np.flatnonzero(strengths == np.repeat(best, lengths))
        return filled[best > 0], tying[np.searchsorted(tying, starts)][best > 0]

    signed = np.rint(parts.data / TIE) if is_lead else parts.data
    sizes = np.abs(signed)
    for place in range(REASONS):
        rows, entries = best_of(sizes)
        chosen[rows, place], sizes[entries] = parts.indices[entries], 0
    if is_lead:
        rows, entries = best_of(signed)
        is_left = sizes[entries] > 0
        chosen[rows[is_left], -1] = parts.indices[entries[is_left]]
    return chosen
