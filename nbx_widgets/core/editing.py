"""What-if on the training data: the counts move by the difference, and nothing is refitted."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import NbxError
from .counting import CountModel, editable_model
from .dataset import REMOVED, UNLABELLED, Dataset
from .explanation import Explanation
from .frame_edits import fresh_ids, written
from .label_edits import LabelBook
from .matrix_edits import with_rows
from .multinomial import Multinomial
from .query import Query
from .restating import restate
from .row_edits import read_row
from .types import Ints, Label, RowId
from .vocabulary_edits import grow, shrink

if TYPE_CHECKING:
    from .explainer import Explainer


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
            what-if changes included), or the `Changes` to make to the row.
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

    book = LabelBook(old.labels)
    codes = np.concatenate([old.codes, np.full(len(pairs), UNLABELLED, dtype=old.codes.dtype)])
    codes[removed] = REMOVED
    codes[list(labels)] = [book.code(label) for label in labels.values()]
    survivors = book.survivors(codes)

    queries = {row: _read(explainer, given, row) for row, given in contents.items()}
    cells = {row: _own_cells(old, query) for row, query in queries.items()}
    for row in labels:
        label = book.labels[codes[row]] if codes[row] >= 0 else None
        cells.setdefault(row, {})[old.label_column] = label
        # The matrix lacks what is new in an unlabelled row, as it was never learnt from.
        if row not in queries and old.codes[row] == UNLABELLED:
            queries[row] = old.query_of(row)

    old, model, queries = grow(old, model, queries, learn_from=codes >= 0)
    new = _with_rows(old, codes, queries, cells)
    touched = np.array(sorted({*removed, *labels, *queries}), dtype=np.intp)
    model = _recounted(model, old, new, touched, len(book.labels))
    new, model = _with_labels(new, model, book, survivors)
    new, model = shrink(new, model, _listed(drop_features))
    return dataclasses.replace(explainer, data=new, model=model, is_edited=True)


def _listed(items: Any) -> list[Any]:
    """A lone id or name stands for a list of one, and not for a list of its letters."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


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
    return read_row(explainer.data, given, row if row < len(explainer.data.codes) else None)


def _own_cells(data: Dataset, query: Query) -> dict[str, object]:
    """A query taken from a table brings an id and a label along, which are not the row's."""
    foreign = {data.label_column, data.id_column} - data.encoder.columns.keys()
    return {name: cell for name, cell in query.cells.items() if name not in foreign}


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
        frame=written(data.frame, cells, new_ids),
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
