"""The features that count most: in one prediction, over all rows, and for one label."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import blocks, entry_rows, largest, top_two
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import TIE, Floats, Ints, Label, Sparse, code_of
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model, offsets_by_pair

REASONS = 5


def reasons(model: Model, inputs: Sparse, pairs: Ints, *, only_for: bool = False) -> Ints:
    """Return rows x 5 features, the largest part first; -1 where there are fewer."""
    parts = model.parts(inputs, pairs)
    rows, features, sizes = [entry_rows(parts)], [parts.indices], [parts.data]
    centred = model.capabilities.centres_parts
    for alike, offsets in offsets_by_pair(model, pairs, from_typical=centred):
        listed = parts[alike]
        starts = np.repeat(parts.indptr[alike] - listed.indptr[:-1], np.diff(listed.indptr))
        parts.data[starts + np.arange(listed.nnz)] += offsets[listed.indices]
        places, unlisted = _strongest_unlisted(listed, offsets, only_for)
        rows.append(alike[places])
        features.append(unlisted)
        sizes.append(offsets[unlisted])
    if len(rows) > 1:
        entries = np.concatenate(sizes), (np.concatenate(rows), np.concatenate(features))
        parts = sparse.csr_array(entries, shape=parts.shape)
    if only_for:
        parts.data = np.maximum(parts.data, 0)
    return strongest(parts, is_lead=bool(model.labels))


def _strongest_unlisted(listed: Sparse, offsets: Floats, only_for: bool) -> tuple[Ints, Ints]:
    """Find the rows and features that are not listed and yet could be reasons."""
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
    """Pick `reasons` from rows x features. In a lead, one is the strongest for the favourite."""
    chosen = np.full((parts.shape[0], REASONS), -1)
    filled = np.flatnonzero(np.diff(parts.indptr))
    if not len(filled):
        return chosen
    starts, lengths = parts.indptr[filled], np.diff(parts.indptr)[filled]

    def best_of(strengths: Floats) -> tuple[Ints, Ints]:
        """Find the rows that have a strength above 0, and the first largest entry of each."""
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


def importance(model: Model, rows: Ints | None = None) -> "pd.Series[float]":
    """Return the mean size of each feature's part: over all rows, or over some in memory."""
    data, portable = model.data, model.data.portable()
    if not len(data.typical_positions):
        raise NbxError(data.why_no_rows)
    given = data.typical_positions if rows is None else rows
    used = affordable(model, given)
    if rows is None and used is given:
        sent = model if portable is data else replace(model, data=portable, test=None)
        means = np.sum(data.by_part(_of_part, sent), axis=0) / len(used)
    else:
        means = _summed_sizes(data, used, model) / len(used)
    order = largest(means / (means.max() or 1))
    sizes = pd.Series(means[order], index=model.features.index[order], name="importance")
    if used is not given or not model.capabilities.is_exact:
        sizes.attrs = {"is_exact": False, "rows": len(used)}
    return sizes


def affordable(model: Model, rows: Ints) -> Ints:
    """Return the rows or, where their parts would take long, some from all over them."""
    most = model.capabilities.affordable_rows
    if len(rows) <= most:
        return rows
    return rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]


def effects(model: Model, feature: int, rows: Ints, label: int) -> Floats:
    """Return a feature's part in each row's number, or in a label's lead over the next best."""
    inputs = model.inputs[rows]
    pairs = pairs_of(model, model.scores(inputs))
    if model.labels:
        rivals = np.where(pairs[:, 0] == label, pairs[:, 1], pairs[:, 0])
        pairs = np.column_stack([np.full(len(rows), label), rivals])
    parts: Floats = model.parts(inputs, pairs)[:, [feature]].toarray()[:, 0]
    for alike, offsets in offsets_by_pair(model, pairs, from_typical=True):
        parts[alike] += offsets[feature]
    return parts


def pairs_of(model: Model, scores: Floats) -> Ints:
    """Return each row's two highest labels; for a number, zeros."""
    return top_two(scores) if model.labels else np.zeros((len(scores), 2), dtype=np.intp)


def _of_part(part: Dataset, first_row: int, model: Model) -> Floats:
    rows = model.data.typical_positions if part is model.data else part.training_positions
    return _summed_sizes(part, rows, model)


def _summed_sizes(part: Dataset, rows: Ints, model: Model) -> Floats:
    sums = np.zeros(len(model.features))
    for block in blocks(len(rows), model.capabilities.row_width):
        inputs = part.as_read.weights[rows[block]]
        pairs = pairs_of(model, model.scores(inputs))
        parts = model.parts(inputs, pairs)
        sums += np.bincount(parts.indices, np.abs(parts.data), len(sums))
        for alike, offsets in offsets_by_pair(model, pairs, from_typical=True):
            listed = parts[alike]
            starts = offsets[listed.indices]
            # Every row has the offset's size; a listed part has its own in place of both.
            changes = np.abs(listed.data + starts) - np.abs(listed.data) - np.abs(starts)
            sums += len(alike) * np.abs(offsets) + np.bincount(listed.indices, changes, len(sums))
    return np.maximum(sums, 0)


class TopSlots(NamedTuple):
    """Tokens and each column's strongest value, the strongest first."""

    slots: Ints
    gains: Floats
    counts: Ints  # the label's rows that hold it


def top_features(model: Model, label: Label, count: int | None = None) -> "pd.Series[float]":
    top, features = top_slots(model, label, count), model.features
    return pd.Series(top.gains, index=features.index[features.of_slot[top.slots]], name="gain")


def top_slots(model: Model, label: Label, count: int | None = None) -> TopSlots:
    if count is not None and not (isinstance(count, int | np.integer) and count >= 0):
        raise NbxError(f"count must be a whole number, 0 or more, not {count!r}.")
    features = model.features
    code = code_of(model.labels, label) if model.capabilities.is_additive else 0
    gains, slots = model.slot_gains(code), features.first_slots.copy()
    for feature, values in features.values.items():
        slots[feature] += gains[slots[feature] : slots[feature] + len(values)].argmax()
    slots = slots[largest(gains[slots], count)]
    return TopSlots(slots, gains[slots], model.data.holders[slots, code])
