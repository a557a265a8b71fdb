"""A model's features, and the slots that stand for their values.

A token has one slot, which is on when the token is present. A category or a binned number has
one slot a value, of which one is on. A row is its set of slots, so every table stays sparse.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.search import closeness
from nbx_widgets.data.types import Bools, Floats, Ints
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
