"""Groups of new rows that are more like each other than like any training row.

Words that have become common say where to look, which is cheap. The nearest rows then tell a new
kind from more rows of a known one.
"""

from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from nbx_widgets.analysis.chance import contrast, is_beyond_chance, surprise
from nbx_widgets.analysis.familiarity import (
    FEWEST_IN_FILE,
    RARELY,
    is_unfamiliar,
    likeness,
    reference_rows,
    rows_by_slot,
    terms_in,
    text_vectors,
    worded_columns,
)
from nbx_widgets.caching import weak_cache
from nbx_widgets.data.arrays import largest, sample_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.io.new_rows import NewRows

_FEWEST, _SMALLEST = 5, 0.01  # rows of a new kind, and their share of the file
_COMMONER, _FAR_COMMONER = 2, 5  # times: for a word to mark a kind, and to settle who is in it
_FURTHER = 0.2  # of the training rows are as far from the others as a new kind's middle row
_APART = 0.9  # the distance between its rows, beside that to the training rows
_MOST_MARKS, _ROUNDS = 30, 3
_FIRST_LOOK, _COMPARED, _YARDSTICK = 3000, 1000, 300  # rows


class Mark(NamedTuple):
    """A word or a category that marks a new kind, and how many rows hold it on each side."""

    name: str
    in_training: int
    in_new: int


class NewKind(NamedTuple):
    marks: list[Mark]  # the most telling first
    rows: Ints


_kinds: WeakKeyDictionary[Dataset, list[NewKind]] = WeakKeyDictionary()


def fewest_of_a_kind(size: int) -> float:
    return max(_FEWEST, _SMALLEST * size)


def new_kinds(data: Dataset, rows: NewRows) -> list[NewKind]:
    """Find the new kinds among some rows, the largest first."""
    if min(len(rows), len(data)) < FEWEST_IN_FILE or data.edit_obstacle or not worded_columns(data):
        return []
    table = rows.as_table(data)  # there is one for each such pair
    if table not in _kinds:
        every = np.arange(len(rows))
        found = _Search(data, rows, sample_of(every, _FIRST_LOOK)).kinds()
        if found and len(rows) > _FIRST_LOOK:
            found = _Search(data, rows, every).kinds()
        _kinds[table] = sorted(found, key=lambda kind: -len(kind.rows))
    return _kinds[table]


class _Nearness(NamedTuple):
    """How some of the new rows stand to the training rows, and to each other."""

    rows: Ints
    ranks: Floats  # the share of training rows that are further from the others
    ratios: Floats  # the distance to the nearest new rows, over that to the nearest training rows
    neighbours: Ints  # rows x the nearest, as places in `rows`


class _Search:
    def __init__(self, data: Dataset, rows: NewRows, chosen: Ints) -> None:
        self.data, self.size, self.fewest = data, len(chosen), fewest_of_a_kind(len(chosen))
        self.frame = frame = rows.frame.iloc[chosen]
        self.terms = terms_in(data, frame, worded_columns(data))
        self.usual = self._in_training()
        inputs = rows.inputs(data)[chosen]
        self.is_odd = is_unfamiliar(data, inputs, lambda name: frame[name].tolist())

    def kinds(self) -> list[NewKind]:
        groups: list[Bools] = []
        for found in self._candidates():
            for group in groups:
                if 2 * (group & found).sum() >= min(group.sum(), found.sum()):
                    group |= found
                    break
            else:
                groups.append(found)
        return [NewKind(self._named(group), np.flatnonzero(group)) for group in groups]

    def _candidates(self) -> list[Bools]:
        found = [rows for rows in map(self._around, self._marks().tolist()) if rows is not None]
        # Unfamiliar rows that share no word are a kind too.
        odd = int(self.is_odd.sum())
        is_many = odd >= max(self.fewest, 3 * RARELY * self.size)
        if is_many and is_beyond_chance(surprise(odd, self.size, 2 * RARELY), tried=1):
            found.append(self.is_odd.copy())
        return sorted(found, key=lambda rows: -rows.sum())

    def _in_training(self) -> Ints:
        """Count the training rows that hold each term."""
        terms = self.terms
        usual, unread = rows_by_slot(self.data)[terms.slots], np.flatnonzero(terms.slots < 0)
        # A fitted model's vocabulary may lack words that its rows have, such as stop words.
        if self.data.featurizer.is_fixed and (terms.counts[unread] >= self.fewest).any():
            counts = _unread_terms(self.data)
            usual[unread] = [counts.get((terms.columns[at], terms.keys[at]), 0) for at in unread]
        return usual

    @cached_property
    def _growth(self) -> Floats:
        """How many times commoner each term is here than in the training rows."""
        growth: Floats = self.terms.counts / self.size / (self.usual.clip(1e-9) / len(self.data))
        return growth

    def _marks(self) -> Ints:
        counts, usual = self.terms.counts, self.usual
        is_commoner = (counts >= self.fewest) & (self._growth >= _COMMONER)
        is_commoner &= self.terms.is_token | (usual < _FEWEST)  # more of a known category is drift
        found = np.flatnonzero(is_commoner)
        nats = contrast(counts[found], self.size, usual[found], len(self.data))
        # Only a term with so many rows in all could have qualified.
        tried = int((rows_by_slot(self.data) >= _FEWEST).sum()) + len(found)
        is_real = is_beyond_chance(nats, tried)
        marks: Ints = found[is_real][largest(nats[is_real], _MOST_MARKS)]
        return marks

    def _around(self, mark: int) -> Bools | None:
        """Find the new kind that a term marks, unless its rows are of a known one."""
        holds = self.terms.holding(np.arange(len(self.usual)) == mark)
        settled = holds if self._growth[mark] >= _FAR_COMMONER else np.zeros_like(holds)
        if not self.terms.is_token[mark]:
            return holds
        rows, ranks, ratios, neighbours = self._nearness
        inside = holds[rows] & (ratios < 1)
        for _ in range(_ROUNDS):
            links = inside[neighbours].sum(axis=1)
            links += np.bincount(neighbours[inside].ravel(), minlength=len(rows))
            inside |= (ratios < 1) & (links >= np.where(ranks < _FURTHER, 1, 3))
        is_group = inside.sum() >= _FEWEST and 2 * inside[holds[rows]].sum() >= holds[rows].sum()
        if is_group and np.median(ranks[inside]) < _FURTHER and np.median(ratios[inside]) < _APART:
            settled[rows[inside]] = True
            return settled
        is_unknown = self.usual[mark] < _FEWEST and self._growth[mark] >= 2 * _FAR_COMMONER
        return holds if is_unknown and not self.data.featurizer.embedded_columns else None

    @cached_property
    def _nearness(self) -> _Nearness:
        # With more new rows than training rows, any row's nearest would be new ones.
        rows = sample_of(np.arange(self.size), min(_COMPARED, len(self.data)))
        known = self.data.rows_as_written(reference_rows(self.data))
        names = worded_columns(self.data, tokens_only=True)
        texts = pd.concat([known[names], self.frame[names].iloc[rows]], ignore_index=True)
        vectors = text_vectors(self.data, texts)
        old, new = vectors[: len(known)], vectors[len(known) :]
        to_old, _ = likeness(new, old)
        to_new, neighbours = likeness(new, new, is_among=True)
        some = old[sample_of(np.arange(len(known)), _YARDSTICK)]
        ordinary = np.sort(likeness(some, old, is_among=True)[0])
        ranks = ordinary.searchsorted(to_old, side="right") / len(ordinary)
        return _Nearness(rows, ranks, (1.001 - to_new) / (1.001 - to_old), neighbours)

    def _named(self, group: Bools) -> list[Mark]:
        terms, usual = self.terms, self.usual
        held = terms.matrix[np.flatnonzero(group)].sum(axis=0)
        nats = contrast(held, group.sum(), usual, len(self.data)) * (self._growth >= _COMMONER)
        nats *= 1 - 1 / self._growth.clip(1)  # a word that training rows lack says most
        marks: list[Mark] = []
        for at in largest(nats, 3).tolist():
            if not marks or (nats[at] and 4 * held[at] >= marks[0].in_new):
                key = terms.keys[at]
                name = key if terms.is_token[at] else f"{terms.columns[at]} = {key}"
                marks.append(Mark(name, int(usual[at]), int(terms.counts[at])))
        return marks


@weak_cache
def _unread_terms(data: Dataset) -> dict[tuple[str, str], int]:
    terms = terms_in(data, data.rows_as_written(data.training_positions), worded_columns(data))
    unread = np.flatnonzero(terms.slots < 0)
    return {(terms.columns[at], terms.keys[at]): int(terms.counts[at]) for at in unread}
