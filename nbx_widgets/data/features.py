"""A model's features, a query in terms of them, and the map from its inputs back to them.

A token has one slot, which is on when the token is present. A category or a binned number has
one slot a value, of which one is on. A row is its set of slots, so every table stays sparse.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import largest
from nbx_widgets.data.search import closeness
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.errors import not_found


@dataclass(frozen=True, eq=False)
class Features:
    names: Sequence[str]
    tokens: Sequence[str]  # the name without the column that may have been added to it
    columns: Sequence[str]
    values: Mapping[int, Sequence[str]] = field(default_factory=dict)  # of all but tokens

    @classmethod
    def named(
        cls, tokens: Sequence[str], columns: Sequence[str], values: Mapping[int, Sequence[str]]
    ) -> "Features":
        """Name each feature by its token, adding the column where two would share a name."""
        uses = Counter(tokens)
        names = list(tokens)
        for feature, token in enumerate(tokens if len(uses) < len(tokens) else ()):
            if uses[token] > 1 and feature not in values:
                name = token
                while name in uses:
                    name = f"{name} ({columns[feature]})"
                names[feature] = name
                uses[name] = 1
        return cls(names, tokens, columns, values)

    def extended(
        self, fresh: Mapping[str, tuple[str, str]], values: Mapping[int, Sequence[str]]
    ) -> "Features":
        """Add tokens at the end. `fresh` gives each one's token and column, by its name."""
        return Features(
            [*self.names, *fresh],
            [*self.tokens, *(token for token, _ in fresh.values())],
            [*self.columns, *(column for _, column in fresh.values())],
            values,
        )

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def is_token(self) -> Bools:
        flags = np.ones(len(self), dtype=bool)
        flags[list(self.values)] = False
        return flags

    @cached_property
    def valued(self) -> Ints:
        """The features that are no tokens: categories, numbers and dates."""
        return np.flatnonzero(~self.is_token)

    @cached_property
    def slot_counts(self) -> Ints:
        counts = np.ones(len(self), dtype=np.intp)
        counts[list(self.values)] = [len(values) for values in self.values.values()]
        return counts

    @cached_property
    def domain_sizes(self) -> Ints:
        """How many values each feature can take; a token is present or absent."""
        return np.where(self.is_token, 2, self.slot_counts)

    @cached_property
    def first_slots(self) -> Ints:
        return np.cumsum(self.slot_counts) - self.slot_counts

    @cached_property
    def of_slot(self) -> Ints:
        return np.repeat(np.arange(len(self)), self.slot_counts)

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self)), strict=True))

    @cached_property
    def index(self) -> "pd.Index[str]":
        return pd.Index(self.names, name="feature")

    @cached_property
    def _folded(self) -> list[str]:
        return [name.casefold() for name in self.names]

    def position(self, name: str) -> int:
        if name not in self.positions:
            raise not_found("feature", name, self.names)
        return self.positions[name]

    def value_of(self, slot: int) -> str | None:
        """Return the category or bin that a slot stands for; None for a token."""
        feature = int(self.of_slot[slot])
        values = self.values.get(feature)
        return None if values is None else values[slot - self.first_slots[feature]]

    def describe(self, slot: int) -> str:
        name, value = self.names[self.of_slot[slot]], self.value_of(slot)
        return name if value is None else f"{name} = {value}"

    def search(self, text: str, strengths: Floats, count: int) -> Ints:
        """Find features by name: `text` itself, whole words, beginnings; then the strongest.

        One whose strength is NaN is left out.
        """
        wanted, found = text.strip().casefold(), np.flatnonzero(~np.isnan(strengths))
        if not wanted:
            return found[largest(strengths[found], count)]
        names, rank = self._folded, closeness(wanted)
        found = np.array([at for at in found.tolist() if wanted in names[at]], np.intp)
        ranks = [(names[at] != wanted) + rank(names[at]) for at in found.tolist()]
        return found[np.lexsort((-strengths[found], np.array(ranks)))[:count]]


@dataclass(frozen=True, eq=False)
class Query:
    cells: Mapping[str, object]  # the raw input, by column
    slots: Ints  # sorted
    ignored: tuple[str, ...] = ()  # tokens and values that the model has never seen
    amounts: Floats | None = None  # parallel to the slots; None means ones
    inputs: "Query | None" = None  # by the model's inputs, where those are not the slots
    descriptions: Mapping[int, str] = field(default_factory=dict)  # where a slot says too little

    @property
    def as_read(self) -> "Query":
        return self.inputs or self


@dataclass(frozen=True)
class Changes:
    """Tokens to switch on and off, by feature name, and new cells for other columns."""

    add: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()
    cells: Mapping[str, object] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.add or self.remove or self.cells)

    def toggled(self, name: str, *, originally_present: bool) -> "Changes":
        def flip(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(n for n in names if n != name) if name in names else (*names, name)

        if originally_present:
            return replace(self, remove=flip(self.remove))
        return replace(self, add=flip(self.add))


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


NO_FEATURE = -1  # the owner of an input that many features make together, as in an embedding


@dataclass(frozen=True, eq=False)
class InputMap:
    features: Features
    owners: Ints  # the feature of each input, or NO_FEATURE

    @cached_property
    def inputs(self) -> Features:
        """The inputs, each as a token that is named after its feature."""
        names = [
            f"input {at}" if owner == NO_FEATURE else self.features.names[owner]
            for at, owner in enumerate(self.owners.tolist())
        ]
        return Features(names, names, [""] * len(names))

    @cached_property
    def _owned(self) -> Ints:
        return np.flatnonzero(self.owners != NO_FEATURE)

    @cached_property
    def is_single_token(self) -> Bools:
        """Whether each feature is a token with exactly one input."""
        is_single: Bools = np.bincount(self.owners[self._owned], minlength=len(self.features)) == 1
        return self.features.is_token & is_single

    @cached_property
    def input_of(self) -> Ints:
        """One input of each feature."""
        inputs = np.zeros(len(self.features), dtype=np.intp)
        inputs[self.owners[self._owned]] = self._owned
        return inputs

    @cached_property
    def summed(self) -> Ints:
        """The inputs of all other features, whose terms have to be added up."""
        return self._owned[~self.is_single_token[self.owners[self._owned]]]
