"""Finding the rows of saved decisions in another version of their file, never by a guess."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, resolve
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.work.decisions import Decision
from nbx_widgets.work.fingerprints import (
    Fingerprint,
    Fingerprints,
    Hashes,
    fingerprints_of,
    hash_of_cell,
    hash_of_label,
    paired,
)

_MOST_CANDIDATES = 20


class Difference(NamedTuple):
    """How a file's rows differ from an earlier version's."""

    new: int
    changed: int | None  # without ids only labels count, as other cells make a row another row
    gone: int
    same: int


class Carrier:
    """Compares two versions of a file, and takes decisions from the first to the second.

    `data` is the second, read with the first one's feature columns.
    """

    def __init__(self, old: Fingerprints, data: Dataset) -> None:
        others = [name for name in old.other_columns if name in data.frame.columns]
        new = fingerprints_of(data)
        if new is None or list(new.other_columns) != others:
            new = Fingerprints.of(data, others)
        self._old, self._new, self._data = old, new, data
        self._ids = data.frame.index.to_flat_index().tolist()
        self._by_id = old.has_ids and new.has_ids
        # A column such as the day of the export changes in every row, and tells none apart.
        in_both = _common(old.cells, new.cells)
        wide = _common(paired(old.cells, old.others), paired(new.cells, new.others))
        self._by_others = 2 * wide > in_both
        self._before, self._now = (self._whole_rows(prints) for prints in (old, new))
        # Where rows were only appended, even equal ones are known by their place.
        start = slice(old.size)
        self.is_appended = np.array_equal(self._before[start], self._now[start])

    def _whole_rows(self, prints: Fingerprints) -> Hashes:
        hashes = paired(prints.cells, prints.labels)
        if self._by_id:
            return paired(hashes, prints.ids)
        return paired(hashes, prints.others) if self._by_others else hashes

    @cached_property
    def difference(self) -> Difference:
        old, new = self._old, self._new
        same = _common(self._before[: old.size], self._now[: new.size])
        known = _common(self._names(old)[: old.size], self._names(new)[: new.size])
        changed = known - same if self._by_id or known > same else None
        return Difference(new.size - known, changed, old.size - known, same)

    def _names(self, prints: Fingerprints) -> Hashes:
        """Hash what a row is known by, whatever its label."""
        if self._by_id:
            return prints.ids
        return paired(prints.cells, prints.others) if self._by_others else prints.cells

    def row_now(self, position: int) -> RowId | None:
        """Find a row of the earlier version, if it is surely still there."""
        probe = Decision((Edit("keep"),), was=self._old[position])
        found = self._carried(probe, position, 0)
        return found.rows[0] if found.reason in (None, "changed") else None

    def carry(self, decisions: Sequence[tuple[Decision, int | None]]) -> list[Decision]:
        """Find each decision's row. Each comes with its position in the earlier version."""
        originals = [each.was if each.reason == "changed" else None for each, _ in decisions]
        decisions = [
            (decision if position is None else replace(decision, was=self._old[position]), position)
            for decision, position in decisions
        ]
        # Of several equal rows, this many are not as they were once the decisions are in the file.
        altered = Counter(
            self._kind_of(decision.was)
            for decision, _ in decisions
            if decision.was and any(edit.kind != "keep" for edit in decision.edits)
        )
        arrivals = Counter(paired(self._new.cells, self._new.labels).tolist())
        arrivals.subtract(paired(self._old.cells, self._old.labels).tolist())
        named, carried = {decision.label for decision, _ in decisions}, []
        for (decision, position), original in zip(decisions, originals, strict=True):
            if decision.is_added_row:
                carried.append(self._added(decision, arrivals))
            elif decision.was:
                found = self._carried(decision, position, altered[self._kind_of(decision.was)])
                carried.append(
                    self._judged_again(found, original) if original else _no_bolder(found, decision)
                )
            elif decision.is_rename:
                is_done = not decision.reason and self._is_renamed(decision.edits[0], named)
                carried.append(decision.waiting("done") if is_done else decision)
            elif decision.edits[0].feature:
                is_there = bool(resolve(self._data, decision.edits))
                carried.append(replace(decision, reason=None if is_there else "done"))
            else:  # nothing is known by which to find its row
                carried.append(
                    replace(decision, rows=()) if decision.is_closed else decision.waiting("gone")
                )
        return carried

    def _is_renamed(self, rename: Edit, named: Iterable[Label | None]) -> bool:
        """Tell whether the old name was used again, and now stands in the file for other rows.

        Any other rename can safely be made twice.
        """
        if not any(map(rename.renames, named)):
            return False
        label = hash_of_label(rename.feature)
        before, now = (rows.cells[rows.labels == label] for rows in (self._old, self._new))
        return len(now) > 0 and not _common(before, now)

    def _judged_again(self, found: Decision, original: Fingerprint) -> Decision:
        """Compare a row that had changed with what it was at first, as it may have changed back."""
        decision = replace(found, was=original)
        if not found.is_held:
            return decision
        return self._on_row(replace(decision, reason=None), self._data.position(found.rows[0]))

    def _kind_of(self, row: Fingerprint) -> Hashable:
        return row.cells, row.label, row.others if self._by_others else 0

    def _added(self, decision: Decision, arrivals: Counter[int]) -> Decision:
        """Add a row again, unless the file has gained one like it."""
        typed = dict.fromkeys(self._data.featurizer.columns, "") | decision.cells
        cells = np.array([self._hash_of(typed)], dtype=np.uint64)
        key = int(paired(cells, self._label_after(decision))[0])
        if decision.reason == "done":  # then it is no longer new, but in both versions
            is_there = key in self._labelled_rows
        else:
            is_there = arrivals[key] > 0 and not decision.is_removal
            arrivals[key] -= is_there
        return replace(decision, reason="done" if is_there else None)

    def _carried(self, decision: Decision, position: int | None, altered: int) -> Decision:
        was = decision.was
        assert was is not None
        if self.is_appended and position is not None and position < self._old.size:
            return self._on_row(decision, position)
        if self._by_id and was.id:
            if rows := self._rows_by_id.get(was.id):
                return self._on_row(decision, rows[0])
            return decision.waiting("done" if decision.is_removal else "gone")
        alike = self._rows_by_cells.get(was.cells, [])
        equal = self._with_others_of(was, alike)
        same = [row for row in equal if self._new.labels[row] == was.label]
        equal_before, same_before = was.equals[2:] if self._by_others else was.equals[:2]
        if len(same) == same_before == 1:
            return self._on_row(decision, same[0])
        if not same and len(equal) == equal_before == 1:  # it has another label now
            return self._on_row(decision, equal[0])
        if altered and len(same) <= same_before - altered and self._shows(decision):
            return decision.waiting("done")
        if len(alike) == was.equals[0] == 1:  # in other columns, so it may even be another row
            return replace(decision.waiting("changed", self._ids[alike[0]]), was=None)
        candidates = (self._ids[row] for row in (same or alike)[:_MOST_CANDIDATES])
        return decision.waiting("ambiguous", *candidates) if alike else decision.waiting("gone")

    def _with_others_of(self, was: Fingerprint, rows: list[int]) -> list[int]:
        if not self._by_others:
            return rows
        return [row for row in rows if self._new.others[row] == was.others]

    def _shows(self, decision: Decision) -> bool:
        """Tell whether the file has a row as the decision leaves it, if it leaves one."""
        assert decision.was is not None
        if decision.is_removal:
            return True
        rows = self._rows_by_cells.get(self._cells_after(decision), [])
        labels = self._new.labels[self._with_others_of(decision.was, rows)]
        return self._label_after(decision) in labels

    def _on_row(self, decision: Decision, row: int) -> Decision:
        """Apply a decision to its row, unless something else has changed that."""
        was, row_id = decision.was, self._ids[row]
        assert was is not None
        cells, label = int(self._new.cells[row]), int(self._new.labels[row])
        if decision.is_held:
            return replace(decision, rows=(row_id,), was=None)
        if (cells, label) == (was.cells, was.label):
            return replace(decision, rows=(row_id,), reason=None, was=None)
        after = self._cells_after(decision), self._label_after(decision)
        if (cells, label) == after and not decision.is_removal:
            return decision.waiting("done")
        if cells in (was.cells, after[0]) and label in (was.label, after[1]):  # the file has a part
            return replace(decision, rows=(row_id,), reason=None, was=None)
        return decision.waiting("changed", row_id)

    def _hash_of(self, cells: Mapping[str, str]) -> int:
        known = self._data.featurizer.columns.keys() & cells.keys()
        return sum(hash_of_cell(self._data, name, cells[name]) for name in known) % 2**64

    def _cells_after(self, decision: Decision) -> int:
        assert decision.was is not None
        untouched = decision.was.cells - sum(decision.old_cells.values())
        return (untouched + self._hash_of(decision.cells)) % 2**64

    def _label_after(self, decision: Decision) -> int:
        return hash_of_label(decision.label, self._data.predicts_number)

    @cached_property
    def _rows_by_id(self) -> dict[int, list[int]]:
        return _rows_by(self._new.ids)

    @cached_property
    def _rows_by_cells(self) -> dict[int, list[int]]:
        return _rows_by(self._new.cells)

    @cached_property
    def _labelled_rows(self) -> set[int]:
        return set(paired(self._new.cells, self._new.labels).tolist())


def _no_bolder(found: Decision, before: Decision) -> Decision:
    """What was done needs no settling, and what waited for the user never applies by itself."""
    if before.reason == "done" and found.reason is not None:
        return before
    if before.reason == "overruled":
        return replace(before, rows=found.rows if found.reason == "overruled" else (), was=None)
    if before.is_held and not found.is_held:
        # If its row returns, so does the other side of a conflict, and `combine` holds both again.
        return (
            found
            if before.reason == "conflict" and not found.is_closed
            else replace(found, was=None)
        )
    return found


def _rows_by(hashes: Hashes) -> dict[int, list[int]]:
    rows: dict[int, list[int]] = {}
    for row, key in enumerate(hashes.tolist()):
        rows.setdefault(key, []).append(row)
    return rows


def _common(first: Hashes, second: Hashes) -> int:
    """Count the items that two lists share, as often as both have them."""
    codes, distinct = pd.factorize(np.concatenate([first, second]))
    counts = (np.bincount(part, minlength=len(distinct)) for part in np.split(codes, [len(first)]))
    return int(np.minimum(*counts).sum())
