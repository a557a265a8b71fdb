"""One decision about the training data, in a form that can be saved and made again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.batch import REMOVED_AGAIN, Batch, find_token
from nbx_widgets.data.edits.frame import fresh_ids
from nbx_widgets.data.types import Label, RowId

EditKind = Literal["remove", "change", "add", "ignore", "ignore column", "keep"]


@dataclass(frozen=True)
class Edit:
    """A change to some rows or to a feature; or, for "keep", the decision to change nothing."""

    kind: EditKind
    rows: tuple[RowId, ...] = ()  # for "add", the id that the new row was given
    label: Label | None = None
    cells: Mapping[str, str] = field(default_factory=dict, repr=False)
    feature: str | None = None  # or the column to ignore
    suggested: bool = False  # the label is the model's own suggestion
    old_label: Label | None = field(default=None, compare=False)  # `resolve` fills it in


def resolve(data: Dataset, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Return the edits that have an effect on `data` when they are made in this order.

    Each comes back with its row's old label, and an added row with the id that it gets.
    """
    unused_ids = iter(fresh_ids(data.frame.index, sum(edit.kind == "add" for edit in edits)))
    new_ids: dict[RowId, RowId] = {}
    labels: dict[RowId, Label | None] = {}
    resolved = []
    for number, edit in enumerate(edits):
        rows, old = tuple(new_ids.get(row, row) for row in edit.rows), None
        if edit.kind == "add":
            rows = (next(unused_ids),)
            new_ids |= dict.fromkeys(edit.rows, rows[0])
        elif rows:
            old = labels[rows[0]] if rows[0] in labels else data.label_of(data.position(rows[0]))
        elif edit.kind == "ignore column":
            if edit.feature not in data.features.columns:
                continue
        elif not _is_feature(data, str(edit.feature), (made.cells for made in edits[:number])):
            continue
        label = None if edit.label == old else edit.label
        if label is not None:
            labels[rows[0]] = label
        if edit.kind != "change" or label is not None or edit.cells:
            resolved.append(replace(edit, rows=rows, label=label, old_label=old))
    return tuple(resolved)


def without_keeps(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Return the edits that change the data."""
    return tuple(edit for edit in edits if edit.kind != "keep")


def batch_of(data: Dataset, edits: Iterable[Edit]) -> Batch:
    """Combine resolved edits into one batch."""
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
        row: data.cells_of(data.position(row)) | changed
        for row, changed in cells.items()
        if row not in others
    }
    new_cells = [*rewritten.values(), *(changed for changed, _ in add)]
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
