"""What-if on the training data: the counts move by the difference, and nothing is refitted."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nbx_widgets.data.dataset import REMOVED, UNLABELLED, Dataset
from nbx_widgets.data.encoder import notation_of
from nbx_widgets.data.matrices import with_rows
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.schema.cells import LISTS, MISSING, cell_text
from nbx_widgets.data.schema.frames import column_name
from nbx_widgets.data.schema.storing import example_of, stored_like
from nbx_widgets.data.types import Ints, Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.naive_bayes.counting import CountModel, editable_model
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.questions.explanations.base import restate
from nbx_widgets.questions.explanations.labels import Explanation

from .frame import fresh_ids, with_cells
from .labels import LabelBook
from .rows import read_row
from .vocabulary import grow, shrink

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer

_EXAMPLE_ROWS = 10_000


def edit(
    explainer: "Explainer",
    *,
    remove: Iterable[RowId] = (),
    relabel: Mapping[Any, Label] | None = None,
    replace: Mapping[Any, object] | None = None,
    add: Iterable[tuple[object, Label]] = (),
    drop_features: Iterable[str] = (),
) -> "Explainer":
    """A new explainer, as if trained on the edited data. The old one is unchanged.

    Rows keep their ids and positions, and features their names. A label that loses its last row
    disappears. New tokens join the vocabulary, unless that is a fitted model's.

    Args:
        remove: Row ids.
        relabel: By row id, its label, which may be new. An empty one makes the row a query.
        replace: By row id, what it holds from now on: a query, an explanation (for its query,
            what-if changes included), or the `Changes` to make to the row. A mapping changes only
            the columns that it names.
        add: Pairs of a query or an explanation, and its label. Each gets a fresh id.
        drop_features: Names of features to ignore everywhere, from now on.
    """
    model, old = editable_model(explainer), explainer.data
    removed = [_position(old, row_id) for row_id in _listed(remove)]
    labels = _by_position(old, relabel, "relabel")
    contents = _by_position(old, replace, "replace")
    if both := sorted({*labels, *contents}.intersection(removed)):
        raise NbxError(f"Row {old.id_of(both[0])!r} is both removed and changed. Choose one.")
    pairs = _pairs(add)
    for row, (content, label) in enumerate(pairs, len(old.codes)):
        contents[row], labels[row] = content, label

    book = LabelBook.of(old)
    codes = np.concatenate([old.codes, np.full(len(pairs), UNLABELLED, dtype=old.codes.dtype)])
    codes[removed] = REMOVED
    codes[list(labels)] = [book.code(label) for label in labels.values()]
    survivors = book.survivors(codes)

    queries = {row: _read(explainer, given, row) for row, given in contents.items()}
    cells = {row: _changed_cells(old, row, query) for row, query in queries.items()}
    label_cells = {code: _label_cell(old, book, code) for code in set(codes[list(labels)].tolist())}
    for row in labels:
        if row >= len(old.codes) or codes[row] != old.codes[row]:
            cells.setdefault(row, {})[old.label_column] = label_cells[codes[row]]
        # The matrix lacks what is new in an unlabelled row, as it was never learnt from.
        if row not in queries and old.codes[row] == UNLABELLED:
            queries[row] = old.query_of(row)

    old, model, queries = grow(old, model, queries, learn_from=codes >= 0)
    new = _with_rows(old, codes, queries, cells)
    touched = np.array(sorted({*removed, *labels, *queries}), dtype=np.intp)
    model = _recounted(model, old, new, touched, len(book.labels))
    new, model = _with_labels(new, model, book, survivors)
    new, model = shrink(new, model, _features_named(new, drop_features))
    return dataclasses.replace(explainer, data=new, model=model, is_edited=True)


def _listed(items: Any) -> list[Any]:
    """A lone id or name stands for a list of one, and not for a list of its letters."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _features_named(data: Dataset, names: object) -> list[str]:
    """A column of text or tokens stands for all its tokens."""
    features, found = data.features, []
    for name in map(data.encoder.feature_named, map(column_name, _listed(names))):
        if name in data.encoder.columns and name not in features.positions:
            pairs = zip(features.names, features.columns, strict=True)
            found += [feature for feature, column in pairs if column == name] or [name]
        else:
            found.append(name)
    return found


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


def _pairs(add: object) -> list[Any]:
    pairs = _listed(add)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise NbxError('add takes a list of (query, label) pairs, such as [("win cash", "spam")].')
    return pairs


def _read(explainer: "Explainer", given: object, row: int) -> Query:
    if isinstance(given, Explanation):
        given = restate(explainer, given).query
    data = explainer.data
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


def _changed_cells(data: Dataset, row: int, query: Query) -> dict[str, object]:
    """What is new in the row, each cell in its column's type and notation."""
    old = data.cells_of(row) if row < len(data.codes) else {}
    # A query taken from a table brings an id and a label along, which are not the row's.
    foreign = {data.label_column, data.id_column} - data.encoder.columns.keys()
    return {
        name: cell if data.encoder.is_fixed else _stored(data, name, cell)
        for name, cell in query.cells.items()
        if name in data.frame.columns and name not in foreign
        if name not in old or not _is_same(old[name], cell)
    }


def _is_same(old: object, new: object) -> bool:
    return type(old) is type(new) and cell_text(old) == cell_text(new)


def _stored(data: Dataset, name: str, cell: object) -> object:
    column = data.encoder.columns.get(name)
    if column is not None and column.kind == "category":
        piece = column.pieces(cell)[0]
        slot = data.encoder.slot(name, piece)
        value = piece if slot is None else data.features.value_of(slot)
        cell = None if value == MISSING else value
    elif column is not None and isinstance(_example(data, name), LISTS):
        cell = cell if isinstance(cell, LISTS) else list(column.pieces(cell))
    return stored_like(_example(data, name), cell, notation_of(column))


def _example(data: Dataset, name: str) -> object:
    example = example_of(data.frame[name].iloc[:_EXAMPLE_ROWS])
    return 0 if example is None and data.frame[name].dtype.kind in "biuf" else example


def _label_cell(data: Dataset, book: LabelBook, code: int) -> object:
    """As the table has that label elsewhere: a file may write the label 1 as 1.0."""
    if code < 0:
        return None
    label, cells = book.labels[code], data.frame[data.label_column]
    if code < len(data.labels) and data.sizes[code]:
        cell = cells.iloc[int(np.argmax(data.codes == code))]
        return label if isinstance(cell, str) and isinstance(label, str) else cell
    return stored_like(_example(data, data.label_column), label)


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


def _recounted(
    model: CountModel, old: Dataset, new: Dataset, rows: Ints, label_count: int
) -> CountModel:
    """The model with the old state of some rows taken out of its table, and the new put in."""
    table: Any = np.pad(model.table, [(0, 0), (0, label_count - model.table.shape[1])])
    for data, sign in ((old.as_read, -1), (new.as_read, 1)):
        counted = rows[rows < len(data.codes)]
        counted = counted[data.codes[counted] >= 0]
        held = (data.weights if isinstance(model, Multinomial) else data.matrix)[counted]
        cells = held.indices, np.repeat(data.codes[counted], np.diff(held.indptr))
        np.add.at(table, cells, sign * held.data.astype(table.dtype))
        table[cells] = np.maximum(table[cells], 0)  # fractions can come out a hair below zero
    return dataclasses.replace(model, table=table)


def _with_labels(
    data: Dataset, model: CountModel, book: LabelBook, survivors: Ints
) -> tuple[Dataset, CountModel]:
    table: Any = model.table
    codes = data.codes
    if not np.array_equal(survivors, np.arange(len(book.labels))):
        places = np.zeros(len(book.labels), dtype=codes.dtype)
        places[survivors] = np.arange(len(survivors))
        codes = np.where(codes >= 0, places[np.maximum(codes, 0)], codes)
        table = table.take(survivors, axis=1)
    labels = tuple(book.labels[code] for code in survivors.tolist())
    data = dataclasses.replace(data, labels=labels, codes=codes)
    prior = book.prior_of(survivors, model.fixed_prior)
    return data, dataclasses.replace(model, table=table, sizes=data.sizes, fixed_prior=prior)
