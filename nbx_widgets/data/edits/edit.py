"""`Edit`: one decision about the training data, from the click to the saved file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache
from itertools import count, islice
from typing import Any, Literal

import numpy as np

from nbx_widgets.data.columns import holds_tokens, notation_of
from nbx_widgets.data.dataset import REMOVED, UNLABELLED, Dataset
from nbx_widgets.data.edits.labels import LabelBook, label_key
from nbx_widgets.data.edits.rows import (
    fresh_ids,
    grow,
    read_row,
    shrink,
    with_cells,
    with_unlabelled_rows_read_again,
)
from nbx_widgets.data.features import Changes, Query, with_rows
from nbx_widgets.data.schema.cells import LISTS, MISSING, cell_text, column_name
from nbx_widgets.data.schema.notation import example_of, read_cell, stored_like
from nbx_widgets.data.types import Ints, Label, RowId
from nbx_widgets.errors import NbxError, not_found

EditKind = Literal["remove", "change", "add", "ignore", "ignore column", "keep", "rename"]

_EXAMPLE_ROWS = 10_000


@dataclass(frozen=True)
class Edit:
    """A change to some rows, a feature or a label; or, for "keep", the decision to change nothing.

    Wherever a "rename" stands among edits, it comes first: it renames the data's own label, and
    the other edits already use the new name. `renamed` keeps them so.
    """

    kind: EditKind
    rows: tuple[RowId, ...] = ()  # for "add", the id that the new row was given
    label: Label | None = None  # None leaves it as it is, and "" takes it away
    cells: Any = field(default_factory=dict, repr=False)  # text by column; from Python, any query
    feature: str | None = None  # or the column to ignore, or the label to rename
    suggested: bool = False  # the label is the model's own suggestion
    old_label: Label | None = field(default=None, compare=False)  # `resolve` fills it in
    at: str | None = field(default=None, compare=False, repr=False)  # in UTC, as ISO 8601
    by: tuple[str, ...] = field(default=(), compare=False, repr=False)  # all who made or agreed
    # What its label was called before each rename, so that one can be reverted.
    earlier_names: tuple[Label, ...] = field(default=(), compare=False, repr=False)

    @property
    def is_rename(self) -> bool:
        return self.kind == "rename"

    @property
    def is_first_label(self) -> bool:
        return self.kind == "change" and self.label is not None and self.old_label is None

    @property
    def is_review(self) -> bool:
        """Whether it is a second look at its rows, after which they are suspects no longer."""
        return self.kind != "add" and not self.is_first_label

    def renames(self, label: Label | None) -> bool:
        return self.is_rename and label is not None and label_key(label) == label_key(self.feature)

    def as_keep(self) -> "Edit":
        """Return the decision to leave these rows as they are, by the same people at that time."""
        return replace(self, kind="keep", label=None, cells={})


def timestamp() -> str:
    """Return the present time, as `Edit.at` holds it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def name_after(edits: Iterable[Edit], label: Any) -> Any:
    """Return what one of the data's own labels is called after the renames among these edits."""
    for edit in edits:
        label = edit.label if edit.renames(label) else label
    return label


def renamed(edits: Iterable[Edit], rename: Edit) -> tuple[Edit, ...]:
    """Make edits use a label's new name."""

    def changed(edit: Edit) -> Edit:
        edit = replace(edit, old_label=name_after([rename], edit.old_label))
        if edit.label is None or not rename.renames(edit.label):
            return edit
        return replace(edit, label=rename.label, earlier_names=(*edit.earlier_names, edit.label))

    return tuple(edit if edit.is_rename else changed(edit) for edit in edits)


def with_renames(data: Dataset, edits: Sequence[Edit], names: Mapping[Any, Label]) -> list[Edit]:
    """Add renames that all happen at once, so that two labels can swap their names."""
    known = [*data.labels, *(edit.label for edit in edits if edit.label not in (None, ""))]
    steps: dict[str, tuple[Label, Label]] = {}  # by a name in between, which no label has
    for old, new in names.items():
        if data.predicts_number or label_key(old) not in map(label_key, known):
            raise not_found("label", old, data.labels)
        if LabelBook(data).code(new) < 0:
            raise NbxError(f"{new!r} stands for no label. Give {old!r} another name.")
        steps[f"\0renaming {len(steps)}"] = old, new
    away = [Edit("rename", label=step, feature=cell_text(old)) for step, (old, _) in steps.items()]
    back = [Edit("rename", label=new, feature=step) for step, (_, new) in steps.items()]
    for rename in away + back:
        edits = renamed(edits, rename)
    return [*away, *back, *edits]


def swaps_labels(before: Dataset, after: Dataset) -> bool:
    """Tell whether a rename has changed the order of two labels, which a threshold depends on."""
    if before.labels == after.labels or {len(before.labels), len(after.labels)} != {2}:
        return False
    old, new = (data.codes[: min(len(before.codes), len(after.codes))] for data in (before, after))
    return bool((old != new)[(old >= 0) & (new >= 0)].all())


def unrenamed(edits: Iterable[Edit], rename: Edit) -> tuple[Edit, ...]:
    """Take `renamed` back."""
    return tuple(
        replace(edit, label=edit.earlier_names[-1], earlier_names=edit.earlier_names[:-1])
        if edit.earlier_names and rename.renames(edit.earlier_names[-1])
        else edit
        for edit in edits
    )


def resolve(data: Dataset, edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Return the edits that have an effect on `data` when they are made in this order.

    Each comes back with its row's old label, and an added row with the id that it gets.
    """
    unused_ids = iter(fresh_ids(data.frame.index, sum(edit.kind == "add" for edit in edits)))
    new_ids: dict[RowId, RowId] = {}
    labels: dict[RowId, Label | None] = {}
    renames, resolved = [edit for edit in edits if edit.is_rename], []

    def label_of(row: RowId) -> Label | None:
        if row in labels:
            return labels[row]
        label: Label | None = name_after(renames, data.label_of(data.position(row)))
        return label

    for number, edit in enumerate(edits):
        rows, old = tuple(new_ids.get(row, row) for row in edit.rows), None
        if edit.kind == "add":
            rows = (next(unused_ids),)
            new_ids |= dict.fromkeys(edit.rows, rows[0])
        elif edit.kind == "change" and len(rows) > 1:
            if not (rows := tuple(row for row in rows if label_of(row) != edit.label or renames)):
                continue
            old, *others = dict.fromkeys(map(label_of, rows))
            old = None if others else old
        elif rows:
            old = label_of(rows[0])
        elif edit.kind == "ignore column":
            if edit.feature not in data.features.columns:
                continue
        elif not edit.is_rename and not _is_feature(
            data, str(edit.feature), (made.cells for made in islice(edits, number))
        ):
            continue
        # One that a rename has left without effect stays, as that may be reverted.
        label = None if edit.label == old and not renames else edit.label
        if label is not None:
            labels |= dict.fromkeys(rows, label)
        if edit.kind != "change" or label is not None or edit.cells:
            resolved.append(replace(edit, rows=rows, label=label, old_label=old))
    return tuple(resolved)


def without_keeps(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """Return the edits that change the data."""
    return tuple(edit for edit in edits if edit.kind != "keep")


def _ignored_by(edit: Edit, data: Dataset) -> list[str]:
    if edit.kind != "ignore column":
        return [edit.feature] if edit.feature and not edit.is_rename else []
    pairs = zip(data.features.names, data.features.columns, strict=True)
    return [name for name, column in pairs if column == edit.feature]


def _is_feature(data: Dataset, name: str, new_cells: Iterable[Mapping[str, object]]) -> bool:
    is_known = data.featurizer.feature_named(name) in data.features.positions
    return is_known or bool(_find_token(data, name, new_cells))


def apply_edits(old: Dataset, edits: Sequence[Edit], *, keep_labels: bool = False) -> Dataset:
    """Return the data after edits, all in one pass.

    With `keep_labels`, a label stays even if it loses its last row.
    """
    awaited_labels = old.awaits_labels
    if renames := [edit for edit in edits if edit.is_rename]:
        old = _with_new_names(old, renames)
    removed, labels, contents = _net_effect(old, edits)
    added = sum(edit.kind == "add" for edit in edits)
    book = LabelBook(old)
    codes = np.concatenate([old.codes, np.full(added, UNLABELLED, dtype=old.codes.dtype)])
    if old.targets is None:
        codes[list(labels)] = [book.code(label) for label in labels.values()]
    else:
        old, codes = _with_targets(old, codes, labels)
    codes[removed] = REMOVED
    if old.targets is not None and not keep_labels and not (codes >= 0).any():
        raise NbxError("This edit would leave no training row. Keep at least one.")
    is_fixed = keep_labels or old.targets is not None
    survivors: Ints = np.arange(len(book.labels))
    if not is_fixed:
        survivors = book.survivors(codes, needs_two=not awaited_labels)

    queries = {row: _read(old, given, row) for row, given in contents.items()}
    cells = _new_cells(old, book, codes, queries, labels)
    # The matrix lacks what is new in an unlabelled row, as it was never learnt from.
    for row in () if awaited_labels else labels:
        if row not in queries and old.codes[row] == UNLABELLED:
            queries[row] = old.query_of(row)

    grown = grow(old, (query for row, query in queries.items() if codes[row] >= 0))
    if grown is not old:
        queries = {row: grown.featurizer.encode(query.cells) for row, query in queries.items()}
    new = _with_rows(grown, codes, queries, cells)
    if grown is not old:
        new = with_unlabelled_rows_read_again(new)
    new = _with_labels(new, book, survivors)
    names = [name for edit in edits for name in _ignored_by(edit, old)]
    # A token may have come with cells that a later edit has replaced.
    typed = [edit.cells for edit in edits if isinstance(edit.cells, dict)]
    new, names = _features_named(new, names, [*(query.cells for query in queries.values()), *typed])
    return shrink(new, names)


def with_labels_given(data: Dataset, edits: Sequence[Edit]) -> Dataset:
    """Label rows that had no label, at once: the result is to be shown, and not learnt from."""
    labels, book, codes = _net_effect(data, edits)[1], LabelBook(data), data.codes.copy()
    codes[list(labels)] = [book.code(label) for label in labels.values()]
    return _recoded(data, book, codes)


def _with_new_names(data: Dataset, renames: Sequence[Edit]) -> Dataset:
    """Rename labels. Those that end with the same name become one."""
    earlier = {label_key(edit.feature): edit.feature for edit in renames} | dict(data.new_names)
    data = replace(data, new_names={key: name_after(renames, was) for key, was in earlier.items()})
    names = {code: name_after(renames, label) for code, label in enumerate(data.labels)}
    names = {code: name for code, name in names.items() if name != data.labels[code]}
    book, codes = LabelBook(data), data.codes.copy()
    for code in names:
        book.forget(code)  # or a change of case alone would lead back to it
    for code, name in names.items():
        codes[data.codes == code] = book.code(name)
    return _recoded(data, book, codes)


def _recoded(data: Dataset, book: LabelBook, codes: Ints) -> Dataset:
    """Give rows other labels, and leave their features as they are."""
    rows = np.flatnonzero(codes != data.codes).tolist()
    frame = with_cells(data.frame, _new_cells(data, book, codes, {}, rows), [])
    survivors = book.survivors(codes, needs_two=False)
    return _with_labels(replace(data, frame=frame, codes=codes), book, survivors)


def _net_effect(
    data: Dataset, edits: Sequence[Edit]
) -> tuple[list[int], dict[int, object], dict[int, Any]]:
    """Return, by position, the rows that are removed, the new labels and the new contents."""
    removed: list[int] = []
    labels: dict[int, object] = {}
    contents: dict[int, Any] = {}
    added: dict[RowId, int] = {}
    new_rows = count(len(data.codes))

    def position(row_id: RowId) -> int:
        if row_id in added:
            return added[row_id]
        row = data.position(row_id)
        if data.codes[row] == REMOVED:
            raise NbxError(f"Row {row_id!r} has been removed. Undo that before you edit it.")
        return row

    for edit in edits:
        if edit.kind == "add":
            row = next(new_rows)
            added |= dict.fromkeys(edit.rows, row)
            labels[row], contents[row] = edit.label, edit.cells
        elif edit.kind == "remove":
            removed += map(position, edit.rows)
        elif edit.kind == "change":
            row = position(edit.rows[0])
            if edit.label is not None:
                labels |= dict.fromkeys(map(position, edit.rows), edit.label)
            if not isinstance(edit.cells, dict):
                contents[row] = edit.cells
            elif edit.cells:
                contents[row] = contents.get(row, {}) | edit.cells
    for row in removed:
        if row >= len(data.codes):
            labels[row] = None  # it only takes up its id
        else:
            labels.pop(row, None)
            contents.pop(row, None)
    return removed, labels, contents


def _with_targets(data: Dataset, codes: Ints, given: Mapping[int, object]) -> tuple[Dataset, Ints]:
    assert data.targets is not None
    targets = np.pad(data.targets, (0, len(codes) - len(data.codes)), constant_values=np.nan)
    for row, number in given.items():
        targets[row] = read_cell(data.target_notation, number, data.label_column)
        codes[row] = UNLABELLED if np.isnan(targets[row]) else 0
    return replace(data, targets=targets), codes


def _features_named(
    data: Dataset, names: Sequence[str], new_rows: list[Mapping[str, object]]
) -> tuple[Dataset, list[str]]:
    """Find the features to drop. A column of text or tokens stands for all its tokens.

    A token of the new rows that is no feature yet is marked as dropped, so it never becomes one.
    """
    features, found = data.features, []
    for name in map(data.featurizer.feature_named, map(column_name, names)):
        if name in features.positions:
            found.append(name)
        elif name in data.featurizer.columns:
            pairs = zip(features.names, features.columns, strict=True)
            found += [feature for feature, column in pairs if column == name] or [name]
        elif token := _find_token(data, name, new_rows):
            data = replace(data, dropped=data.dropped | {token})
        else:
            found.append(name)
    return data, list(dict.fromkeys(found))


def _find_token(
    data: Dataset, name: str, rows: Iterable[Mapping[str, object]]
) -> tuple[str, str] | None:
    """Find the column and the key of the token with this name, if any of the rows hold it."""
    for cells in rows:
        for column in data.featurizer.columns.values():
            key = column.key(name.removesuffix(f" ({column.name})"))
            if holds_tokens(column.kind) and key in map(
                column.key, column.pieces(cells.get(column.name))
            ):
                return column.name, key
    return None


def _read(data: Dataset, given: object, row: int) -> Query:
    if row >= len(data.codes):
        return read_row(data, given)
    if isinstance(given, Changes):
        given = data.featurizer.under_own_names(given)
    if isinstance(given, Mapping):
        named = dict(data.featurizer.under_own_names(Changes(cells=given)).cells)
        if named.keys() <= data.featurizer.columns.keys():  # the other cells stay as they are
            cells = data.cells_of(row)
            given = {name: cells.get(name) for name in data.featurizer.columns} | named
    return read_row(data, given, row)


def _new_cells(
    data: Dataset,
    book: LabelBook,
    codes: Ints,
    queries: Mapping[int, Query],
    labelled: Iterable[int],
) -> dict[int, dict[str, object]]:
    """Return what is new in each row, each cell in its column's type and notation."""

    @cache
    def example(name: str) -> object:
        cell = example_of(data.frame[name].iloc[:_EXAMPLE_ROWS])
        return 0 if cell is None and data.frame[name].dtype.kind in "biuf" else cell

    @cache
    def label_cell(code: int) -> object:
        """Write a label as the table has it elsewhere: a file may write the label 1 as 1.0."""
        if code < 0:
            return None
        label, cells = book.labels[code], data.frame[data.label_column]
        if code < len(data.labels) and data.sizes[code]:
            cell = cells.iloc[int(np.argmax(data.codes == code))]
            return label if isinstance(cell, str) and isinstance(label, str) else cell
        return stored_like(example(data.label_column), label)

    # A query taken from a table brings an id and a label along, which are not the row's.
    foreign = {data.label_column, data.id_column} - data.featurizer.columns.keys()
    changed: dict[int, dict[str, object]] = {}
    for row, query in queries.items():
        old = data.cells_of(row) if row < len(data.codes) else {}
        changed[row] = {
            name: cell if data.featurizer.is_fixed else _stored(data, name, cell, example(name))
            for name, cell in query.cells.items()
            if name in data.frame.columns and name not in foreign
            if name not in old or not _is_same(old[name], cell)
        }
    for row in labelled:
        if data.targets is not None:
            number, name = float(data.targets[row]), data.label_column
            stored = stored_like(example(name), number, data.target_notation)
            changed.setdefault(row, {})[name] = number if data.featurizer.is_fixed else stored
        elif row >= len(data.codes) or codes[row] != data.codes[row]:
            changed.setdefault(row, {})[data.label_column] = label_cell(int(codes[row]))
    return changed


def _is_same(old: object, new: object) -> bool:
    return type(old) is type(new) and cell_text(old) == cell_text(new)


def _stored(data: Dataset, name: str, cell: object, example: object) -> object:
    column = data.featurizer.columns.get(name)
    if column is not None and column.kind == "category":
        piece = column.pieces(cell)[0]
        slot = data.featurizer.slot(name, piece)
        value = piece if slot is None else data.features.value_of(slot)
        cell = None if value == MISSING else value
    elif column is not None and isinstance(example, LISTS):
        cell = cell if isinstance(cell, LISTS) else list(column.pieces(cell))
    return stored_like(example, cell, notation_of(column))


def _with_rows(
    data: Dataset, codes: Ints, queries: Mapping[int, Query], cells: dict[int, dict[str, object]]
) -> Dataset:
    new_ids = fresh_ids(data.frame.index, len(codes) - len(data.codes))
    if data.id_column is not None:
        for row, row_id in enumerate(new_ids, len(data.codes)):
            cells[row][data.id_column] = row_id
    as_read = {row: query.as_read for row, query in queries.items()}
    return replace(
        data,
        frame=with_cells(data.frame, cells, new_ids),
        codes=codes,
        matrix=with_rows(data.matrix, queries),
        amounts=None if data.amounts is None else with_rows(data.amounts, queries),
        inputs=None if data.inputs is None else with_rows(data.inputs, as_read),
    )


def _with_labels(data: Dataset, book: LabelBook, survivors: Ints) -> Dataset:
    codes = data.codes
    if not np.array_equal(survivors, np.arange(len(book.labels))):
        places = np.full(len(book.labels), UNLABELLED, dtype=codes.dtype)
        places[survivors] = np.arange(len(survivors))
        codes = np.where(codes >= 0, places[np.maximum(codes, 0)], codes)
    labels = tuple(book.labels[code] for code in survivors.tolist())
    return replace(data, labels=labels, codes=codes)
