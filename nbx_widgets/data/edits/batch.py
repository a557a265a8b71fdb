"""A batch of edits as plain data, and the data set that it leaves."""

import dataclasses
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.dataset import REMOVED, UNLABELLED, Dataset
from nbx_widgets.data.edits.frame import fresh_ids, with_cells
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.edits.rows import read_row
from nbx_widgets.data.edits.vocabulary import Moved, grow, shrink
from nbx_widgets.data.encoder import holds_tokens, notation_of
from nbx_widgets.data.matrices import with_rows
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.schema.cells import LISTS, MISSING, cell_text
from nbx_widgets.data.schema.frames import column_name
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.storing import example_of, stored_like
from nbx_widgets.data.types import Ints, Label, RowId
from nbx_widgets.errors import NbxError

_EXAMPLE_ROWS = 10_000

REMOVED_AGAIN = object()  # as the label of an added row: it only takes up its id


class Batch(NamedTuple):
    """`Explainer.edit` describes the fields."""

    remove: Iterable[RowId] = ()
    relabel: Mapping[Any, Label] | None = None
    replace: Mapping[Any, object] | None = None
    add: Iterable[tuple[object, Label]] = ()
    drop_features: Iterable[str] = ()


class Edited(NamedTuple):
    """The data after a batch, and what a table of counts needs to follow it."""

    data: Dataset
    rows: Ints  # the positions of all rows that were touched
    input_origins: Ints | None  # each input's old position, or -1; None if nothing has moved
    label_origins: Ints  # each label's old code, or -1


def edit(old: Dataset, batch: Batch, *, keep_labels: bool = False) -> Edited:
    """With `keep_labels`, a label stays even if it loses its last row."""
    removed = [_position(old, row_id) for row_id in _listed(batch.remove)]
    labels = _by_position(old, batch.relabel, "relabel")
    contents = _by_position(old, batch.replace, "replace")
    if both := sorted({*labels, *contents}.intersection(removed)):
        raise NbxError(f"Row {old.id_of(both[0])!r} is both removed and changed. Choose one.")
    pairs = checked_pairs(batch.add)
    for row, (content, label) in enumerate(pairs, len(old.codes)):
        contents[row], labels[row] = content, label
        removed += [row] * (label is REMOVED_AGAIN)
    labels = {row: None if label is REMOVED_AGAIN else label for row, label in labels.items()}

    book, old_label_count = LabelBook.of(old), len(old.labels)
    codes = np.concatenate([old.codes, np.full(len(pairs), UNLABELLED, dtype=old.codes.dtype)])
    if old.targets is None:
        codes[list(labels)] = [book.code(label) for label in labels.values()]
    else:
        old, codes = _with_targets(old, codes, labels)
    codes[removed] = REMOVED
    if old.targets is not None and not keep_labels and not (codes >= 0).any():
        raise NbxError("This edit would leave no training row. Keep at least one.")
    is_fixed = keep_labels or old.targets is not None
    survivors = np.arange(len(book.labels)) if is_fixed else book.survivors(codes)

    queries = {row: _read(old, given, row) for row, given in contents.items()}
    cells = _new_cells(old, book, codes, queries, labels)
    # The matrix lacks what is new in an unlabelled row, as it was never learnt from.
    queries |= {
        r: old.query_of(r) for r in labels if r not in queries and old.codes[r] == UNLABELLED
    }

    grown = grow(old, (query for row, query in queries.items() if codes[row] >= 0))
    if grown:
        queries = {row: grown.data.encoder.encode(query.cells) for row, query in queries.items()}
    new = _with_rows(grown.data if grown else old, codes, queries, cells)
    new = _with_labels(new, book, survivors)
    new, names = _features_named(new, batch.drop_features, [own.cells for own in queries.values()])
    shrunk = shrink(new, names)
    return Edited(
        shrunk.data if shrunk else new,
        np.array(sorted({*removed, *labels, *queries}), dtype=np.intp),
        _origins(grown, shrunk),
        np.where(survivors < old_label_count, survivors, -1),
    )


def _origins(grown: Moved | None, shrunk: Moved | None) -> Ints | None:
    if grown and shrunk:
        return grown.origins[shrunk.origins]
    moved = grown or shrunk
    return moved.origins if moved else None


def _with_targets(data: Dataset, codes: Ints, given: Mapping[int, object]) -> tuple[Dataset, Ints]:
    assert data.targets is not None
    targets = np.pad(data.targets, (0, len(codes) - len(data.codes)), constant_values=np.nan)
    for row, number in given.items():
        targets[row] = read_cell(data.target_notation, number, data.label_column)
        codes[row] = UNLABELLED if np.isnan(targets[row]) else 0
    return dataclasses.replace(data, targets=targets), codes


def _listed(items: Any) -> list[Any]:
    """A lone id or name stands for a list of one, and not for a list of its letters."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _features_named(
    data: Dataset, names: object, new_rows: list[Mapping[str, object]]
) -> tuple[Dataset, list[str]]:
    """A column of text or tokens stands for all its tokens.

    A token of the new rows that is no feature yet is marked as dropped, so it never becomes one.
    """
    features, found = data.features, []
    for name in map(data.encoder.feature_named, map(column_name, _listed(names))):
        if name in features.positions:
            found.append(name)
        elif name in data.encoder.columns:
            pairs = zip(features.names, features.columns, strict=True)
            found += [feature for feature, column in pairs if column == name] or [name]
        elif token := find_token(data, name, new_rows):
            data = dataclasses.replace(data, dropped=data.dropped | {token})
        else:
            found.append(name)
    return data, found


def find_token(
    data: Dataset, name: str, rows: Iterable[Mapping[str, object]]
) -> tuple[str, str] | None:
    """The column and the key of the token that would have this name, if any of the rows hold it."""
    for cells in rows:
        for column in data.encoder.columns.values():
            key = column.key(name.removesuffix(f" ({column.name})"))
            if holds_tokens(column.kind) and key in map(
                column.key, column.pieces(cells.get(column.name))
            ):
                return column.name, key
    return None


def _position(data: Dataset, row_id: RowId) -> int:
    row = data.position(row_id)
    if data.codes[row] == REMOVED:
        raise NbxError(f"Row {row_id!r} has been removed. Undo that before you edit it.")
    return row


def _by_position(data: Dataset, by_id: Any, name: str) -> dict[int, object]:
    if by_id is None:
        return {}
    if not hasattr(by_id, "items"):
        raise NbxError(f"{name} takes a mapping by row id, not {type(by_id).__name__}.")
    return {_position(data, row_id): value for row_id, value in by_id.items()}


def checked_pairs(add: object) -> list[Any]:
    pairs = _listed(add)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise NbxError('add takes a list of (query, label) pairs, such as [("win cash", "spam")].')
    return pairs


def _read(data: Dataset, given: object, row: int) -> Query:
    if row >= len(data.codes):
        return read_row(data, given)
    if isinstance(given, Changes):
        given = data.encoder.under_own_names(given)
    if isinstance(given, Mapping):
        named = dict(data.encoder.under_own_names(Changes(cells=given)).cells)
        if named.keys() <= data.encoder.columns.keys():  # the other cells stay as they are
            cells = data.cells_of(row)
            given = {name: cells.get(name) for name in data.encoder.columns} | named
    return read_row(data, given, row)


def _new_cells(
    data: Dataset,
    book: LabelBook,
    codes: Ints,
    queries: Mapping[int, Query],
    labelled: Iterable[int],
) -> dict[int, dict[str, object]]:
    """By row: what is new in it, each cell in its column's type and notation."""

    @cache
    def example(name: str) -> object:
        cell = example_of(data.frame[name].iloc[:_EXAMPLE_ROWS])
        return 0 if cell is None and data.frame[name].dtype.kind in "biuf" else cell

    @cache
    def label_cell(code: int) -> object:
        """As the table has that label elsewhere: a file may write the label 1 as 1.0."""
        if code < 0:
            return None
        label, cells = book.labels[code], data.frame[data.label_column]
        if code < len(data.labels) and data.sizes[code]:
            cell = cells.iloc[int(np.argmax(data.codes == code))]
            return label if isinstance(cell, str) and isinstance(label, str) else cell
        return stored_like(example(data.label_column), label)

    # A query taken from a table brings an id and a label along, which are not the row's.
    foreign = {data.label_column, data.id_column} - data.encoder.columns.keys()
    changed: dict[int, dict[str, object]] = {}
    for row, query in queries.items():
        old = data.cells_of(row) if row < len(data.codes) else {}
        changed[row] = {
            name: cell if data.encoder.is_fixed else _stored(data, name, cell, example(name))
            for name, cell in query.cells.items()
            if name in data.frame.columns and name not in foreign
            if name not in old or not _is_same(old[name], cell)
        }
    for row in labelled:
        if data.targets is not None:
            number, name = float(data.targets[row]), data.label_column
            stored = stored_like(example(name), number, data.target_notation)
            changed.setdefault(row, {})[name] = number if data.encoder.is_fixed else stored
        elif row >= len(data.codes) or codes[row] != data.codes[row]:
            changed.setdefault(row, {})[data.label_column] = label_cell(int(codes[row]))
    return changed


def _is_same(old: object, new: object) -> bool:
    return type(old) is type(new) and cell_text(old) == cell_text(new)


def _stored(data: Dataset, name: str, cell: object, example: object) -> object:
    column = data.encoder.columns.get(name)
    if column is not None and column.kind == "category":
        piece = column.pieces(cell)[0]
        slot = data.encoder.slot(name, piece)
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
    return dataclasses.replace(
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
    return dataclasses.replace(data, labels=labels, codes=codes)
