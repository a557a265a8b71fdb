"""What an edit does to rows and features: new cells, new tokens, and dropped features."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, count, islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import with_slots
from nbx_widgets.data.columns import Column, holds_tokens, joint_of, notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import NO_FEATURE, Changes, Features, Query
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.types import Bools, Ints, RowId
from nbx_widgets.errors import NbxError


def read_row(data: Dataset, given: object, row: int | None = None) -> Query:
    """Read a query, or the what-if changes to the row at `row`. Unknown tokens are kept."""
    featurizer = data.featurizer
    if featurizer.is_fixed:  # a fitted pipeline reads the cells, so they are right as they are
        if isinstance(given, Changes) and row is not None:
            return featurizer.change(data.query_of(row), given)
        return featurizer.encode(given.cells if isinstance(given, Query) else given)
    unknown: Sequence[str] = ()
    if isinstance(given, Changes) and row is not None:
        known = featurizer.features.positions
        unknown = [token for token in given.add if token not in known]
        changes = replace(given, add=tuple(token for token in given.add if token in known))
        query = featurizer.change(data.query_of(row), changes)
    elif isinstance(given, Query):
        query = given
    else:
        query = featurizer.encode(given)
        if _is_token_list(given):
            unknown = [token for token in query.ignored if not _is_in_cells(data, query, token)]

    cells = {**dict.fromkeys(featurizer.columns), **query.cells}
    for name, column in featurizer.columns.items():
        if holds_tokens(column.kind):
            cells[name] = featurizer.value_in(query, column)
    for token in unknown:
        _place(data, cells, token)
    for name, column in featurizer.columns.items():
        if holds_tokens(column.kind) and _is_token_list(cells[name]) and _holds_text(data, name):
            cells[name] = _joined(column, column.pieces(cells[name]))
        elif notation := notation_of(column):
            cells[name] = _as_number(data, column, notation, cells[name])
    return replace(query, cells=cells, ignored=(*query.ignored, *unknown))


def _is_token_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "keys")


def _is_in_cells(data: Dataset, query: Query, ignored: str) -> bool:
    """Tell whether something that the featurizer ignored is still in the query's cells."""
    return any(
        ignored in (piece, f"{name} = {piece}")
        for name, column in data.featurizer.columns.items()
        for piece in column.pieces(query.cells.get(name))
    )


def _holds_text(data: Dataset, name: str) -> bool:
    return name in data.frame.columns and not _is_token_list(data.frame[name].iloc[0])


def _place(data: Dataset, cells: dict[str, object], token: str) -> None:
    """Put a token that came without a column into the column that suits it best."""
    columns = data.featurizer.columns
    name, _, value = token.partition(" = ")
    if value and name in columns and not holds_tokens(columns[name].kind):
        cells[name] = value
        return
    suited = sorted(
        (column for column in columns.values() if holds_tokens(column.kind)),
        key=lambda c: (
            (c.name, c.key(token)) not in data.dropped,
            not c.reads_as(token, [token]),
        ),
    )
    for column in suited[:1]:
        cells[column.name] = column.toggled(cells[column.name], (), [token])


def _as_number(data: Dataset, column: Column, notation: Notation, cell: object) -> object:
    """Replace a bin's name with a number from a row in that bin, as a table needs one."""
    if not isinstance(cell, str) or column.pieces(cell) != [cell]:
        return cell
    if column.pieces(cell) == column.pieces(None):
        return None
    with suppress(Unreadable):
        if column.pieces(notation.value(notation.read(cell))) == [cell]:  # a bin of one value
            return cell
    slot = data.featurizer.slot(column.name, cell)
    entries = np.flatnonzero(data.matrix.indices == (-1 if slot is None else slot))
    if not len(entries):
        return cell
    return data.frame[column.name].iloc[
        int(np.searchsorted(data.matrix.indptr, entries[0], "right")) - 1
    ]


def _joined(column: Column, pieces: Sequence[str]) -> object:
    """Return the pieces as text; as a list where no text would be read back as just these."""
    text = joint_of(column).join(pieces)
    return text if column.reads_as(text, pieces) else list(pieces)


def grow(data: Dataset, queries: Iterable[Query]) -> Dataset:
    """Make room for what is new in the queries of training rows, if anything is."""
    return data if data.featurizer.is_fixed else with_unseen(data, _unseen(data, queries))


def with_unseen(data: Dataset, unseen: Mapping[str, Mapping[str, str]]) -> Dataset:
    """Give a slot to each of some pieces, which are by column and key."""
    if not unseen:
        return data
    old = data.features
    features = _with_pieces(old, data, unseen)
    moves = _moves(old, features, np.arange(len(old)))
    slots = _moved_keys(data, moves)
    next_token = len(old)
    for name, pieces in unseen.items():
        if holds_tokens(data.featurizer.columns[name].kind):
            fresh = features.first_slots[next_token : next_token + len(pieces)].tolist()
            next_token += len(pieces)
        else:
            feature = old.position(name)
            end = features.first_slots[feature] + features.slot_counts[feature]
            fresh = range(end - len(pieces), end)
        slots[name] = {**slots[name], **dict(zip(pieces, fresh, strict=True))}
    return _moved(data, features, slots, moves)


def shrink(data: Dataset, names: Sequence[str]) -> Dataset:
    """Drop features. They are remembered, so that a later edit does not bring them back."""
    if not names:
        return data
    old = data.features
    gone = [old.position(name) for name in names]
    is_kept = np.ones(len(old), dtype=bool)
    is_kept[gone] = False
    owners = data.featurizer.owners
    if not (is_kept[owners] | (owners == NO_FEATURE)).any():
        raise NbxError("This edit would drop every feature. Keep at least one.")
    columns = data.featurizer.columns
    dropped = {(old.columns[f], columns[old.columns[f]].key(old.tokens[f])) for f in gone}
    return _keeping(replace(data, dropped=data.dropped | dropped), is_kept)


def without_unseen_tokens(data: Dataset) -> Dataset:
    """Drop the tokens that no training row holds, as `load` would have. They may come back."""
    features = data.features
    is_kept = ~features.is_token
    is_kept[features.of_slot[data.count_in(data.training_positions) > 0]] = True
    has_cells = data.featurizer.columns.keys() <= set(data.frame.columns)
    return _keeping(data, is_kept) if has_cells and is_kept.any() else data


def with_unlabelled_rows_read_again(data: Dataset) -> Dataset:
    """Give the rows without a label the slots that have been added since they were read."""
    rows, columns = data.unlabelled_positions, data.featurizer.columns
    names = [name for name in columns if name in data.frame and not notation_of(columns[name])]
    if not (len(rows) and names):
        return data
    found = data.featurizer.count_all(data.frame.iloc[rows], names, float).tocoo()
    places = rows[found.row].astype(found.col.dtype), found.col
    counts = sparse.csr_array((found.data, places), shape=data.matrix.shape)
    amounts = None if data.amounts is None else data.amounts.maximum(counts)
    return replace(data, matrix=data.matrix + counts.astype(bool), amounts=amounts)


def _keeping(data: Dataset, is_kept: Bools) -> Dataset:
    old = data.features
    places, flags = np.where(is_kept, np.cumsum(is_kept) - 1, -1), is_kept.tolist()
    features = Features(
        list(compress(old.names, flags)),
        list(compress(old.tokens, flags)),
        list(compress(old.columns, flags)),
        {
            int(places[feature]): values
            for feature, values in old.values.items()
            if is_kept[feature]
        },
    )
    moves = _moves(old, features, places)
    return _moved(data, features, _moved_keys(data, moves), moves)


def _unseen(data: Dataset, queries: Iterable[Query]) -> dict[str, dict[str, str]]:
    """Return, by column and key, each piece that has no slot and was not dropped."""
    unseen: dict[str, dict[str, str]] = {}
    for query in queries:
        for name, column in data.featurizer.columns.items():
            if not holds_tokens(column.kind) and name not in data.features.positions:
                continue
            for piece in column.pieces(query.cells.get(name)) if query.ignored else ():
                key = column.key(piece)
                if key not in data.featurizer.slots[name] and (name, key) not in data.dropped:
                    unseen.setdefault(name, {}).setdefault(key, piece)
    return unseen


def _with_pieces(old: Features, data: Dataset, unseen: Mapping[str, Mapping[str, str]]) -> Features:
    """Add new tokens after all features, and a column's new values after its old ones."""
    fresh: dict[str, tuple[str, str]] = {}
    values = dict(old.values)
    for column, pieces in unseen.items():
        if not holds_tokens(data.featurizer.columns[column].kind):
            feature = old.position(column)
            values[feature] = [*values[feature], *pieces.values()]
            continue
        for token in pieces.values():
            name = token
            while name in old.positions or name in fresh:
                name = f"{name} ({column})"
            fresh[name] = token, column
    return old.extended(fresh, values)


def _moves(old: Features, new: Features, places: Ints) -> Ints:
    """Return each old slot's new position, or -1, from each old feature's."""
    shifts = new.first_slots[places] - old.first_slots
    moves = np.arange(len(old.of_slot)) + shifts[old.of_slot]
    return np.where(places[old.of_slot] >= 0, moves, -1)


def _moved_keys(data: Dataset, moves: Ints) -> dict[str, Mapping[str, int]]:
    if np.array_equal(moves, np.arange(len(moves))):
        return dict(data.featurizer.slots)
    to = moves.tolist()
    return {
        name: {key: to[slot] for key, slot in keys.items() if to[slot] >= 0}
        for name, keys in data.featurizer.slots.items()
    }


def _moved(
    data: Dataset,
    features: Features,
    slots: Mapping[str, Mapping[str, int]],
    moves: Ints,
) -> Dataset:
    width, before = len(features.of_slot), data.featurizer.input_map
    data = replace(
        data,
        featurizer=replace(data.featurizer, features=features, slots=slots),
        matrix=with_slots(data.matrix, moves, width),
        amounts=None if data.amounts is None else with_slots(data.amounts, moves, width),
    )
    if before:  # an input stays as long as its feature does
        stays = (moves[before.features.first_slots] >= 0)[before.owners]
        stays |= before.owners == NO_FEATURE
        moves, width = np.where(stays, np.cumsum(stays) - 1, -1), int(stays.sum())
        data = replace(data, inputs=with_slots(data.inputs, moves, width))
    return data


# By NumPy's letter for a type: what takes a gap, or a fraction, too.
_WIDER_TYPES = {"i": ["Int64", "float64"], "u": ["Int64", "float64"], "b": ["boolean"]}


def fresh_ids(ids: "pd.Index[Any]", wanted: int, stem: str = "added") -> list[RowId]:
    """Numbers go on counting; other ids become "added-1", "added-2" and so on."""
    if not wanted:
        return []
    if pd.api.types.is_integer_dtype(ids):
        return list(islice(count(int(ids.max()) + 1 if len(ids) else 0), wanted))
    names = (f"{stem}-{number}" for number in count(1))
    return list(islice((name for name in names if name not in ids), wanted))


def with_cells(
    frame: pd.DataFrame, cells: Mapping[int, Mapping[str, object]], new_ids: Sequence[RowId]
) -> pd.DataFrame:
    """The frame with `cells`, by row position and column. Positions past its end are new rows."""
    if not any(cells.values()):
        return frame
    added = [cells[row] for row in range(len(frame), len(frame) + len(new_ids))]
    named = {name for new in cells.values() for name in new}
    columns = {}
    for name in frame.columns if added else named.intersection(frame.columns):
        changed = {row: new[name] for row, new in cells.items() if row < len(frame) and name in new}
        columns[name] = _column_with(frame[name], changed, [new.get(name) for new in added])
    if added:
        ids = frame.index.append(pd.Index(list(new_ids), name=frame.index.name))
        return pd.DataFrame(columns, copy=False).set_axis(ids)
    result = frame.copy(deep=False)
    for name, column in columns.items():
        result[name] = column.set_axis(frame.index)
    return result


def _column_with(
    column: "pd.Series[Any]", changed: Mapping[int, object], added: Sequence[object]
) -> "pd.Series[Any]":
    if isinstance(column.dtype, pd.SparseDtype):  # its cells cannot be set
        dense = _column_with(pd.Series(np.asarray(column)), changed, added)
        with suppress(TypeError, ValueError):
            return dense.astype(pd.SparseDtype(dense.dtype, column.dtype.fill_value))
        return dense
    cells = [*changed.values(), *added]
    values: pd.Series[Any] = pd.Series(np.fromiter(cells, object, len(cells)), dtype=object)
    column, values = _of_one_type(column, values)
    if added:
        column = pd.concat([column, values.iloc[len(changed) :]], ignore_index=True)
    array = column.array.copy()
    array[np.array(list(changed), dtype=np.intp)] = values.array[: len(changed)]
    return pd.Series(array, dtype=column.dtype, name=column.name, copy=False)


def _of_one_type(
    column: "pd.Series[Any]", values: "pd.Series[Any]"
) -> tuple["pd.Series[Any]", "pd.Series[Any]"]:
    """The column and its new cells in the column's type, or else the nearest that loses nothing."""
    if column.dtype == object or not all(map(pd.api.types.is_scalar, values)):
        return column.astype(object), values
    if isinstance(column.dtype, pd.StringDtype):
        return column, values.map(cell_text, na_action="ignore").astype(column.dtype)
    if isinstance(column.dtype, pd.CategoricalDtype):
        unseen = pd.Index(values.dropna().unique()).difference(column.cat.categories)
        column = column.cat.add_categories(unseen.tolist())
        return column, values.astype(column.dtype)
    wider: list[Any] = _WIDER_TYPES.get(column.dtype.kind, [])
    for dtype in (column.dtype, *wider):
        with suppress(TypeError, ValueError, OverflowError):
            typed = values.astype(dtype)
            if all(map(_is_kept, typed.tolist(), values.tolist())):
                return column.astype(dtype), typed
    return column.astype(object), values


def _is_kept(kept: Any, given: Any) -> bool:
    if pd.isna(kept) or pd.isna(given):
        return bool(pd.isna(kept) and pd.isna(given))
    is_rounded = isinstance(given, float) and abs(given) < 1e38 and kept == float(np.float32(given))
    return bool(kept == given or is_rounded)
