"""Edits to the training data, in a form that can be saved, and made again all at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.batch import REMOVED_AGAIN, Batch, find_token
from nbx_widgets.data.edits.frame import fresh_ids
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.views.wording import counted, joined, value_text

EditKind = Literal["remove", "change", "add", "ignore", "ignore column", "keep"]


@dataclass(frozen=True)
class Edit:
    kind: EditKind
    rows: tuple[RowId, ...] = ()  # for "add", the id that the new row was given
    label: Label | None = None
    cells: Mapping[str, str] = field(default_factory=dict)
    feature: str | None = None  # or the column to ignore
    suggested: bool = False  # the label is the model's own suggestion

    def described(self, was: Label | None) -> str:
        """`was` is the row's label before."""
        if self.kind == "ignore":
            return f"Ignored “{self.feature}” everywhere."
        if self.kind == "ignore column":
            return f"Ignored the column {self.feature}."
        if self.kind == "keep":
            return f"Kept row {self.rows[0]} as {value_text(was)}."
        if self.kind == "add":
            return f"Added row {self.rows[0]}, labelled {value_text(self.label)}."
        if len(self.rows) > 1:
            ids = ", ".join(map(str, self.rows[:8])) + (", …" if len(self.rows) > 8 else ".")
            return f"Removed {counted(len(self.rows), 'row')}: {ids}"
        if self.kind == "remove":
            labelled = "" if was is None else f", labelled {value_text(was)}"
            return f"Removed row {self.rows[0]}{labelled}."
        changes = [f"changed {joined(list(self.cells))}"] if self.cells else []
        if self.label is not None:
            old = "no label" if was is None else value_text(was)
            changes.insert(0, f"{old} → {value_text(self.label)}")
        return f"Row {self.rows[0]}: {'; '.join(changes)}."


@dataclass(frozen=True, eq=False)
class Step:
    """An edit that has been made."""

    edit: Edit
    text: str

    def __repr__(self) -> str:
        """It names the actions on this step."""
        return f"{self.text} {id(self)}"


def steps_of(data: Dataset, edits: Sequence[Edit]) -> Iterator[Step]:
    """The edits that change something when made in this order, with the ids that added rows get."""
    unused_ids = iter(fresh_ids(data.frame.index, sum(edit.kind == "add" for edit in edits)))
    new_ids: dict[RowId, RowId] = {}
    labels: dict[RowId, Label | None] = {}
    for number, edit in enumerate(edits):
        rows, was = tuple(new_ids.get(row, row) for row in edit.rows), None
        if edit.kind == "add":
            rows = (next(unused_ids),)
            new_ids |= dict.fromkeys(edit.rows, rows[0])
        elif rows:
            was = labels[rows[0]] if rows[0] in labels else data.label_of(data.position(rows[0]))
        elif edit.kind == "ignore column":
            if edit.feature not in data.features.columns:
                continue
        elif not _is_feature(data, str(edit.feature), (own.cells for own in edits[:number])):
            continue
        edit = replace(edit, rows=rows, label=None if edit.label == was else edit.label)
        if edit.label is not None:
            labels[rows[0]] = edit.label
        if edit.kind != "change" or edit.label is not None or edit.cells:
            yield Step(edit, edit.described(was))


def batch_of(data: Dataset, edits: Iterable[Edit]) -> Batch:
    """What the edits from `steps_of` come to together."""
    labels: dict[RowId, Label] = {}
    cells: dict[RowId, dict[str, object]] = {}
    added: list[RowId] = []
    removed: set[RowId] = set()
    ignored: list[str] = []
    for edit in edits:
        ignored += _ignored_by(edit, data)
        removed.update(edit.rows if edit.kind == "remove" else ())
        added += edit.rows if edit.kind == "add" else ()
        if edit.label is not None:
            labels[edit.rows[0]] = edit.label
        if edit.cells:
            cells.setdefault(edit.rows[0], {}).update(edit.cells)
    add = [(cells.get(row, {}), REMOVED_AGAIN if row in removed else labels[row]) for row in added]
    others = removed.union(added)
    rewritten = {
        row: data.cells_of(data.position(row)) | own
        for row, own in cells.items()
        if row not in others
    }
    new_cells = [*rewritten.values(), *(own for own, _ in add)]
    return Batch(
        removed.difference(added),
        {row: label for row, label in labels.items() if row not in others},
        rewritten,
        add,
        [name for name in dict.fromkeys(ignored) if _is_feature(data, name, new_cells)],
    )


def _ignored_by(edit: Edit, data: Dataset) -> list[str]:
    if edit.kind != "ignore column":
        return [edit.feature] if edit.feature else []
    pairs = zip(data.features.names, data.features.columns, strict=True)
    return [name for name, column in pairs if column == edit.feature]


def _is_feature(data: Dataset, name: str, new_cells: Iterable[Mapping[str, object]]) -> bool:
    is_known = data.encoder.feature_named(name) in data.features.positions
    return is_known or bool(find_token(data, name, new_cells))
