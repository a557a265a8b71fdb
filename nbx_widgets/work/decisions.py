"""Decisions row by row: what each comes to, and combining two people's."""

import json
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal, NamedTuple, TypeAlias

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, renamed, resolve, unrenamed
from nbx_widgets.data.edits.labels import label_key
from nbx_widgets.data.edits.rows import fresh_ids
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.work.fingerprints import Fingerprint

Reason: TypeAlias = Literal[
    "conflict",  # with another decision on the same row
    "changed",  # its row is no longer as it was
    "ambiguous",  # its row cannot be told from others
    "gone",
    "done",  # the file holds it already. It is kept, since the next file may not.
    "overruled",  # the user chose otherwise. It is kept, since a colleague may send it again.
]


@dataclass(frozen=True)
class Decision:
    """All of one person's edits to one row or feature."""

    edits: tuple[Edit, ...]  # each of at most one row
    rows: tuple[RowId, ...] = ()  # its row in the data; if it is ambiguous, those that it may be
    reason: Reason | None = None  # why it is not applied
    # The row as it was, while it is not known in the data.
    was: Fingerprint | None = None
    old_cells: Mapping[str, int] = field(default_factory=dict)  # hashes of those that it edits
    excerpt: str = ""
    row_name: str = ""  # its row's id, where rows have ids, for when the row is no longer found
    source: str = field(default="", compare=False)  # the file that it came in
    places: tuple[int, ...] = field(default=(), compare=False)  # of its edits, among all edits

    @property
    def is_added_row(self) -> bool:
        return self.edits[0].kind == "add"

    @property
    def is_rename(self) -> bool:
        return self.edits[0].is_rename

    @property
    def is_held(self) -> bool:
        """Whether it belongs to one known row, but is not applied."""
        return bool(self.rows) and self.reason in ("conflict", "changed", "overruled")

    @property
    def is_closed(self) -> bool:
        """Whether it neither applies nor waits for the user."""
        return self.reason in ("done", "overruled")

    @property
    def is_removal(self) -> bool:
        return any(edit.kind == "remove" for edit in self.edits)

    @property
    def label(self) -> Label | None:
        """The row's label afterwards."""
        labels = (edit.label for edit in reversed(self.edits) if edit.label is not None)
        return next(labels, self.edits[0].old_label)

    @property
    def cells(self) -> dict[str, str]:
        return {name: cell for edit in self.edits for name, cell in edit.cells.items()}

    @property
    def outcome(self) -> Hashable:
        """What comes of it. Two decisions agree if this is equal."""
        if self.is_rename:
            return label_key(self.edits[0].feature), label_key(self.label)
        if self.is_removal or self.edits[0].feature:
            return self.edits[-1].kind, self.edits[0].feature
        cells = sorted((name, " ".join(cell.split())) for name, cell in self.cells.items())
        return fold(cell_text(self.label)), tuple(cells)

    @property
    def by(self) -> tuple[str, ...]:
        return self.edits[-1].by

    def waiting(self, reason: Reason, *rows: RowId) -> "Decision":
        return replace(self, reason=reason, rows=rows)


def by_row(edits: Sequence[Edit]) -> list[Decision]:
    """Gather edits into decisions."""
    groups: dict[Hashable, list[tuple[int, Edit]]] = {}
    for place, edit in enumerate(edits):
        for row in edit.rows:
            groups.setdefault(json_key(row), []).append((place, replace(edit, rows=(row,))))
        if not edit.rows:
            groups.setdefault((edit.kind, edit.feature), []).append((place, edit))
    return [
        Decision(
            tuple(edit for _, edit in group),
            group[0][1].rows,
            places=tuple(place for place, _ in group),
        )
        for group in groups.values()
    ]


def json_key(row: object) -> str:
    """Write an id as saved work does, which has no dates or tuples."""
    return json.dumps(row, default=str)


def as_edits(data: Dataset, decisions: Sequence[Decision]) -> tuple[Edit, ...]:
    """List the edits of the decisions that apply, in the order in which they were made."""
    applied = [decision for decision in decisions if decision.reason is None]
    new_ids = iter(fresh_ids(data.frame.index, sum(each.is_added_row for each in applied)))
    placed: dict[int, Edit] = {}
    for decision in sorted(applied, key=lambda each: each.places):
        rows = (next(new_ids),) if decision.is_added_row else decision.rows
        for place, edit in zip(decision.places, decision.edits, strict=True):
            together = placed[place].rows if place in placed else ()  # changed with one click
            placed[place] = replace(edit, rows=together + rows)
    return resolve(data, [placed[place] for place in sorted(placed)])


def waiting_among(decisions: Iterable[Decision]) -> tuple[Decision, ...]:
    return tuple(replace(each, places=()) for each in decisions if each.reason is not None)


def to_settle(decisions: Iterable[Decision]) -> list[list[Decision]]:
    """Group the decisions that wait for the user: all those on one row stand side by side."""
    groups: dict[Hashable, list[Decision]] = {}
    for place, decision in enumerate(decisions):
        if decision.reason is not None and not decision.is_closed:
            groups.setdefault(_subject_of(decision) or place, []).append(decision)
    return list(groups.values())


def _subject_of(decision: Decision) -> str | None:
    """Name the row that a decision is known to be about, or the label that it renames."""
    if decision.is_rename:
        return f"label {label_key(decision.edits[0].feature)}"
    is_known = (decision.reason is None or decision.is_held) and not decision.is_added_row
    return json_key(decision.rows[0]) if is_known and decision.rows else None


# Combining


class Combined(NamedTuple):
    decisions: list[Decision]
    agreements: int
    conflicts: int  # rows that were not in conflict before


def combine(*sides: Sequence[Decision]) -> Combined:
    """Join decisions on the same data. The order of the sides makes no difference."""
    groups: dict[Hashable, list[Decision]] = {}
    for side in _in_order(sides):
        seen = Counter[Hashable]()  # one person may add, or decide on, two equal rows
        for decision in side:
            key: Hashable = _subject_of(decision)
            if key is None:
                # An added row is known by what it was added as, whatever was done to it since.
                first = Decision(decision.edits[:1]) if decision.is_added_row else decision
                kind = first.outcome, decision.reason, decision.was
                seen[kind] += 1
                key = kind, seen[kind]
            groups.setdefault(key, []).append(decision)
    decisions, agreements, conflicts = list[Decision](), 0, 0
    for group in groups.values():
        overruled, group = _without_overruled(group)
        decisions += overruled
        if not group:
            continue
        distinct = _distinct(group)
        agreements += len(distinct) < len(group) and distinct[0].reason is None
        is_disputed = len(distinct) > 1 or distinct[0].reason == "conflict"
        if is_disputed and not distinct[0].is_added_row:  # two added rows can both stay
            conflicts += any(each.reason is None for each in group)
            distinct = [each.waiting(each.reason or "conflict", *each.rows) for each in distinct]
        decisions += distinct
    return Combined(decisions, agreements, conflicts)


def with_same_names(*sides: Sequence[Decision]) -> list[Sequence[Decision]]:
    """Make each side call the labels as they will be called once the sides are combined."""

    def applied(decisions: Iterable[Decision]) -> dict[Hashable, Decision]:
        return {each.outcome: each for each in decisions if each.is_rename and not each.reason}

    renames = ([each for each in side if each.is_rename] for side in sides)
    agreed, aligned = applied(combine(*renames).decisions), []
    for side in sides:
        made = applied(side)
        for rename in (made[key] for key in reversed(made) if key not in agreed):
            side = [replace(each, edits=unrenamed(each.edits, rename.edits[0])) for each in side]
        for rename in (agreed[key] for key in agreed if key not in made):
            side = after_rename(side, rename.edits[0])
        aligned.append(side)
    return aligned


def after_rename(decisions: Iterable[Decision], rename: Edit) -> tuple[Decision, ...]:
    return tuple(replace(each, edits=renamed(each.edits, rename)) for each in decisions)


def _in_order(sides: Sequence[Sequence[Decision]]) -> Iterator[list[Decision]]:
    """Put the earlier work first, and number all edits in one sequence."""
    start = 0
    for side in sorted(sides, key=lambda side: [_when(decision) for decision in side]):
        spare = count(1 + max((at for each in side for at in each.places), default=0))
        places = [each.places or [next(spare) for _ in each.edits] for each in side]
        yield [
            replace(decision, places=tuple(start + at for at in its_places))
            for decision, its_places in zip(side, places, strict=True)
        ]
        start += next(spare)


def _when(decision: Decision) -> tuple[str, str]:
    return decision.edits[0].at or "", repr((decision.rows, decision.outcome, decision.by))


def _without_overruled(group: Sequence[Decision]) -> tuple[list[Decision], list[Decision]]:
    """Split a row's decisions into the overruled, and the others that do not repeat those."""
    overruled = {(each.outcome, each.by): each for each in group if each.reason == "overruled"}

    def is_repeat(decision: Decision) -> bool:
        before = overruled.get((decision.outcome, decision.by))
        # A sheet gets a new time whenever it is read. One made anew on screen is no repeat.
        return bool(before and (decision.source or decision.edits[-1].at == before.edits[-1].at))

    others = [each for each in group if each.reason != "overruled"]
    new = [each for each in others if not is_repeat(each)]
    if not new and len({each.outcome for each in others}) > 1:  # each side overruled the other
        return [], others
    return list(overruled.values()), new


def overruling(waiting: Iterable[Decision], rows: Collection[RowId]) -> tuple[Decision, ...]:
    """Close the decisions that wait on these rows."""
    return tuple(
        replace(each, reason="overruled", was=None)
        if each.is_held and each.rows[0] in rows
        else each
        for each in waiting
    )


def _distinct(group: Sequence[Decision]) -> list[Decision]:
    """Fold decisions that agree into one, and drop any that another one went on from."""
    by_outcome: dict[Hashable, Decision] = {}
    for decision in group:
        if any(_continues(other, decision) for other in group):
            continue
        first = by_outcome.setdefault(decision.outcome, decision)
        if first is not decision:
            # What was made on the row as it is now settles what waited for that.
            kept = decision if first.reason == "changed" else first
            last = replace(kept.edits[-1], by=tuple(sorted({*first.by, *decision.by})))
            by_outcome[decision.outcome] = replace(kept, edits=(*kept.edits[:-1], last))
    return list(by_outcome.values())


def _continues(later: Decision, earlier: Decision) -> bool:
    def steps(decision: Decision) -> list[Hashable]:
        return [(edit.kind, edit.label, edit.at) for edit in decision.edits]

    size = len(earlier.edits)
    return size < len(later.edits) and steps(later)[:size] == steps(earlier)
