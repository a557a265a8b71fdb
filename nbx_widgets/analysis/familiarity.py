"""What new rows hold, beside the training rows, and which of them are unlike all those."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from operator import length_hint
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.caching import weak_cache
from nbx_widgets.data.arrays import blocks, sample_of
from nbx_widgets.data.columns import Column, holds_tokens, joint_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.information import smoothed_idf
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.built_in.vectors import cosines_of, row_vectors

RARELY = 0.01  # so many training rows would themselves count as unfamiliar
FEWEST_IN_FILE = 30
_MOSTLY_KNOWN = 0.75  # of a row's words
_LARGELY_UNKNOWN = 0.55  # the share of them that is known, by weight
_YARDSTICK = 1000  # training rows that show what is ordinary
_REFERENCE = 5000  # training rows among which the nearest are sought
_NEIGHBOURS = 5

CellsOf = Callable[[str], Sequence[object]]  # some rows' cells in a column


@dataclass(frozen=True, eq=False)
class Terms:
    """What some rows hold, whether the model knows it or not."""

    columns: "np.ndarray[Any, Any]"  # by term, as are the next three
    keys: "np.ndarray[Any, Any]"
    slots: Ints  # -1 where the model has none
    is_token: Bools
    matrix: Sparse  # rows x terms

    @classmethod
    def of(cls, data: Dataset, cells: Mapping[str, Sequence[object]]) -> "Terms":
        parts = []
        for name, column_cells in cells.items():
            column, known = data.featurizer.columns[name], data.featurizer.slots[name]
            keys, matrix = _keys_in(column, column_cells)
            if data.dropped:
                kept = [at for at, key in enumerate(keys) if (name, key) not in data.dropped]
                keys, matrix = keys[kept], matrix[:, kept]
            slots = np.fromiter(map(known.get, keys, repeat(-1)), np.intp)
            is_token = np.full(len(keys), holds_tokens(column.kind))
            parts.append((np.full(len(keys), name, dtype=object), keys, slots, is_token, matrix))
        *by_term, matrices = zip(*parts, strict=True)
        columns, keys, slots, is_token = map(np.concatenate, by_term)
        return cls(columns, keys, slots, is_token, sparse.hstack(matrices, format="csr"))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.matrix.indices, minlength=len(self.keys))

    def holding(self, chosen: Bools) -> Bools:
        """Tell which rows hold any of the chosen terms."""
        holds: Bools = self.matrix @ chosen
        return holds


def _keys_in(column: Column, cells: Sequence[object]) -> tuple["np.ndarray[Any, Any]", Sparse]:
    """Return the different keys in some cells, and cells x keys of which holds which."""
    pieces = list(map(column.pieces, cells))
    codes, spellings = pd.factorize(np.fromiter(chain.from_iterable(pieces), object))
    places, keys = pd.factorize(np.fromiter(map(column.key, spellings), object))
    starts = np.cumsum([0, *map(len, pieces)])
    entries = np.ones(len(codes), dtype=bool), places[codes], starts
    matrix = sparse.csr_array(entries, shape=(len(cells), len(keys)))
    matrix.sum_duplicates()
    return keys, matrix


def worded_columns(data: Dataset, *, tokens_only: bool = False) -> list[str]:
    """Name the texts and token lists that the model reads, and perhaps its categories."""
    kinds = ("text", "tokens") if tokens_only else ("text", "tokens", "category")
    columns, slots = data.featurizer.columns, data.featurizer.slots
    return [name for name, column in columns.items() if slots[name] and column.kind in kinds]


def terms_in(data: Dataset, frame: pd.DataFrame, names: Sequence[str]) -> Terms:
    return Terms.of(data, {name: frame[name].tolist() for name in names})


@weak_cache
def rows_by_slot(data: Dataset) -> Ints:
    """Count the training rows that hold each slot. A last 0 serves the slot -1."""
    return np.append(data.count_in(data.training_positions), 0)


def is_unfamiliar(data: Dataset, inputs: Sparse, cells_of: CellsOf) -> Bools:
    """Tell which rows are less familiar than 99 training rows in 100, and plainly strange."""
    flags = np.zeros(inputs.shape[0], dtype=bool)
    names = worded_columns(data, tokens_only=True)
    if not names or data.edit_obstacle or len(data) < FEWEST_IN_FILE:
        return flags
    cells = {name: cells_of(name) for name in names}
    if data.featurizer.embedded_columns and len(flags):  # to it, a new word is nothing new
        vectors = text_vectors(data, pd.DataFrame(cells, dtype=object))
        return likeness(vectors, _reference_vectors(data))[0] < _least_likeness(data)
    # Splitting every text again would double the time of a prediction, so most are let off here.
    pieces = sum(_rough_lengths(data.featurizer.columns[name], cells[name]) for name in names)
    known = inputs.astype(bool) @ data.features.is_token[data.featurizer.owners].astype(np.intp)
    if rows := np.flatnonzero(known <= _MOSTLY_KNOWN * pieces).tolist():
        terms = Terms.of(data, {name: [cells[name][row] for row in rows] for name in names})
        shares = _known_shares(data, terms, rows_by_slot(data)[terms.slots])
        if (shares < _LARGELY_UNKNOWN).any():
            flags[rows] = shares < min(_LARGELY_UNKNOWN, _least_known_share(data))
    return flags


def _rough_lengths(column: Column, cells: Sequence[object]) -> Ints:
    joint = joint_of(column)
    return np.array(
        [cell.count(joint) + 1 if isinstance(cell, str) else length_hint(cell) for cell in cells],
        dtype=np.intp,
    )


def _known_shares(data: Dataset, terms: Terms, holders: Ints) -> Floats:
    """Return the share of each row's terms that training rows hold. Rare ones weigh more."""
    weights = smoothed_idf(len(data), holders)
    unknown = terms.matrix @ (weights * (holders == 0))
    shares: Floats = 1 - unknown / (terms.matrix @ weights).clip(1)
    return shares


@weak_cache
def _least_known_share(data: Dataset) -> float:
    frame = data.rows_as_written(sample_of(data.training_positions, _YARDSTICK))
    terms = terms_in(data, frame, worded_columns(data, tokens_only=True))
    in_other_rows = (rows_by_slot(data)[terms.slots] - 1).clip(0)
    return float(np.quantile(_known_shares(data, terms, in_other_rows), RARELY, method="lower"))


@weak_cache
def _least_likeness(data: Dataset) -> float:
    """Find how like its nearest rows a row has to be: more so than most pairs of rows are."""
    vectors = _reference_vectors(data)
    some = vectors[sample_of(np.arange(len(vectors)), _YARDSTICK)]
    nearest, _ = likeness(some, vectors, is_among=True)
    return float(
        min(np.quantile(nearest, RARELY, method="lower"), np.quantile(some @ some.T, 0.75))
    )


def reference_rows(data: Dataset) -> Ints:
    return sample_of(data.training_positions, _REFERENCE)


def _reference_vectors(data: Dataset) -> Sparse | Floats:
    return text_vectors(data, data.rows_as_written(reference_rows(data)))


def text_vectors(data: Dataset, cells: pd.DataFrame) -> Sparse | Floats:
    """Give rows vectors by their texts and token lists alone."""
    columns = {
        name: data.featurizer.columns[name] for name in worded_columns(data, tokens_only=True)
    }
    return row_vectors(replace(data, featurizer=replace(data.featurizer, columns=columns)), cells)


def unfamiliar_rows(data: Dataset, rows: NewRows) -> Bools:
    return is_unfamiliar(data, rows.inputs(data), lambda name: rows.frame[name].tolist())


def likeness(
    rows: Sparse | Floats, others: Sparse | Floats, *, is_among: bool = False
) -> tuple[Floats, Ints]:
    """Return each row's mean cosine with the nearest others, and which those are.

    With `is_among`, the rows are among the others, so the very nearest is left out.
    """
    means, nearest, count = [], [], _NEIGHBOURS + is_among
    for block in blocks(rows.shape[0], others.shape[0]):
        cosines = cosines_of(rows[block], others)
        places = np.argpartition(cosines, [-count, -1], axis=1)[:, -count:][:, :_NEIGHBOURS]
        means.append(np.take_along_axis(cosines, places, axis=1).mean(axis=1))
        nearest.append(places)
    return np.concatenate(means), np.concatenate(nearest)
