"""The changes that may be made to a query: tokens to switch, and other values for its columns."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.columns import notation_of
from nbx_widgets.data.features import Changes
from nbx_widgets.data.schema.cells import MISSING, column_name
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import not_found

# What a change costs, among equally few. A number costs its move, in standard deviations.
_CATEGORY, _REMOVAL, _ADDITION, _UNSEEN = 1.0, 5.0, 10.0, 20.0
_MOST_CATEGORIES = 500  # of a column, the commonest
_NUMBERS_IN_ALL, _FEWEST_NUMBERS, _MOST_NUMBERS = 1500, 4, 100  # the last two are for a column


class _Value(NamedTuple):
    cell: object
    cost: float
    value: float = math.nan  # as in `Dataset.values`


class Moves:
    """Each change has a position. Those of one feature are neighbours, and tokens come first."""

    def __init__(
        self,
        start: Explanation,
        locked: Iterable[str],
        removals_only: bool,
        with_gaps: bool,
    ) -> None:
        """`with_gaps` allows a value to go missing."""
        self._start, known = start, start.features
        is_free = ~_locked(start, locked)
        is_present = np.zeros(len(known), dtype=bool)
        is_present[start.present] = True
        tokens = np.flatnonzero(is_free & known.is_token & (is_present | (not removals_only)))
        columns = np.flatnonzero(is_free & ~known.is_token & (not removals_only)).tolist()
        self.is_complete = True  # whether no value is left out
        self.has_gaps_left = False
        self._numbers = int(
            np.clip(_NUMBERS_IN_ALL // max(len(columns), 1), _FEWEST_NUMBERS, _MOST_NUMBERS)
        )
        values = [self._values(feature, with_gaps) for feature in columns]
        self.token_count, self.is_removal = len(tokens), is_present[tokens]
        counts = list(map(len, values))
        self.features: Ints = np.concatenate([tokens, np.repeat(columns, counts)]).astype(np.intp)
        self._cells = [value.cell for each in values for value in each]
        self._values_set = np.array([value.value for each in values for value in each])
        self._places = np.array([at for count in counts for at in range(count)], dtype=np.intp)
        switches = np.where(self.is_removal, _REMOVAL, _ADDITION)
        self.costs: Floats = np.append(switches, [value.cost for each in values for value in each])

    def __len__(self) -> int:
        return len(self.features)

    @property
    def columns(self) -> set[str]:
        return {self._start.features.columns[at] for at in self.features.tolist()}

    def changes(self, chosen: Ints) -> Changes:
        names, is_token = self._start.features.names, chosen < self.token_count
        tokens = chosen[is_token]
        add, remove = (
            tuple(names[feature] for feature in self.features[part].tolist())
            for part in (tokens[~self.is_removal[tokens]], tokens[self.is_removal[tokens]])
        )
        values = chosen[~is_token].tolist()
        cells = {names[self.features[at]]: self._cells[at - self.token_count] for at in values}
        return Changes(add, remove, cells)

    def towards(self, row: int) -> Ints:
        """The changes that make the query most like a row of the data."""
        data, count = self._start.model.data, self.token_count
        is_held = np.isin(self.features[:count], data.features.of_slot[data.slots_of(row)])
        chosen = np.flatnonzero(is_held != self.is_removal).tolist()
        features, firsts, sizes = np.unique(
            self.features[count:], return_index=True, return_counts=True
        )
        for feature, first, size in zip(features.tolist(), firsts, sizes, strict=True):
            wanted, offered = data.values[feature][row], self._values_set[first : first + size]
            gaps = np.nan_to_num(np.abs(offered - wanted), nan=np.inf)
            if gaps.min() < np.inf and wanted != self._start.values[feature]:
                chosen.append(count + int(first + gaps.argmin()))
        return np.array(chosen, dtype=np.intp)

    @property
    def rounds(self) -> Ints:
        """A number for each change, which no other change to the same feature shares."""
        return np.append(np.zeros(self.token_count, dtype=np.intp), self._places)

    def _values(self, feature: int, with_gaps: bool) -> list[_Value]:
        start, known = self._start, self._start.features
        column: Any = start.model.data.featurizer.columns[known.columns[feature]]
        names, slot = list(known.values[feature]), start.slot_of(feature)
        current = None if slot is None else known.value_of(slot)
        if notation_of(column):
            values = self._other_numbers(feature, column, current)
        else:
            rows = start.model.data.holders[known.first_slots[feature] :][: len(names)].sum(axis=1)
            commonest = np.argsort(-rows, kind="stable")[:_MOST_CATEGORIES].tolist()
            self.is_complete &= len(names) <= _MOST_CATEGORIES
            typed = getattr(column, "typed", str)
            values = [
                _Value(
                    typed(names[at]), _CATEGORY + (1 / (1 + rows[at]) if rows[at] else _UNSEEN), at
                )
                for at in commonest
                if names[at] not in (current, MISSING)
            ]
        can_go_missing = MISSING in names and current != MISSING
        self.has_gaps_left |= can_go_missing and not with_gaps
        return [*values, _Value(None, _UNSEEN)] if can_go_missing and with_gaps else values

    def _other_numbers(self, feature: int, column: Any, current: str | None) -> list[_Value]:
        """Numbers that occur in the data. Of each bin, where bins are what counts, the nearest."""
        data, value = self._start.model.data, self._start.values[feature]
        known = data.values[feature][data.typical_positions]
        known = known[~np.isnan(known)]
        is_binned = not data.featurizer.reads_numbers
        self.is_complete &= is_binned
        if not len(known):
            return []
        distinct = np.unique(known)
        moves = np.abs(distinct - (np.median(known) if np.isnan(value) else value))
        costs = moves / (known.std() or 1)

        def number(at: int) -> _Value:
            return _Value(
                column.notation.value(float(distinct[at])), float(costs[at]), distinct[at]
            )

        if not is_binned:
            spread = np.linspace(0, len(distinct) - 1, self._numbers).round().astype(np.intp)
            return [number(at) for at in np.unique(spread).tolist() if distinct[at] != value]
        bins = np.searchsorted(column.edges, distinct)
        return [
            number(int(np.where(bins == at, moves, np.inf).argmin()))
            if at in bins
            else _Value(name, _UNSEEN)
            for at, name in enumerate(column.bins)
            if name != current
        ]


def _locked(start: Explanation, locked: Iterable[str]) -> "np.ndarray[Any, np.dtype[np.bool_]]":
    """Mark the features that are locked. A column of text stands for all its tokens."""
    featurizer, known = start.model.data.featurizer, start.features
    is_locked, columns = np.zeros(len(known), dtype=bool), np.array(known.columns, dtype=object)
    for given in locked:
        (name,) = featurizer.under_own_names(Changes(cells={column_name(given): None})).cells
        if name in featurizer.columns:
            is_locked |= columns == name
        elif featurizer.feature_named(name) in known.positions:
            is_locked[known.positions[featurizer.feature_named(name)]] = True
        elif name not in start.model.data.column_names:
            raise not_found("column to lock", given, featurizer.columns)
    return is_locked
