"""Rows that repeat one another. docs/method.md says which are held out together, and why."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.columns import Column, holds_tokens, notation_of, numbers_in
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import TIE, Bools, Ints, Sparse
from nbx_widgets.data.words import words

Hashes: TypeAlias = NDArray[np.uint64]

_BY_CHANCE = 3  # more equal rows than this are expected even if no row was copied
_NEARLY_ALL = 0.9
_MANY = 20  # different rows; fewer may all repeat equally often by chance

_twins: WeakKeyDictionary[Dataset, Ints] = WeakKeyDictionary()


class _Compared(NamedTuple):
    """Some training rows, cell by cell."""

    names: list[str]  # of the columns that count
    keys: Hashes
    is_chance: Bools  # whether rows equal to it are to be expected
    copies: int  # how many times over the table holds every row, label and all


def feature_groups(data: Dataset) -> Ints:
    """Number the rows, so that those which the model cannot tell apart share a number."""
    hashes = _of_inputs(data)
    for name, column in data.featurizer.columns.items():
        # A bin holds many numbers, and rows that differ in those are different rows.
        if notation_of(column) and name in data.features.positions:
            hashes = hash_array(hashes) ^ _of_column(data.frame[name], column)
    return pd.factorize(hashes)[0]


def first_twins(data: Dataset) -> Ints:
    """Return each row's first training row that equals it in all but the id and the label.

    Rows that are equal by chance are no twins, unless the whole table was copied.
    """
    if data not in _twins:
        firsts, rows = np.arange(len(data.codes), dtype=np.int32), data.training_positions
        hashes = np.concatenate(data.by_part(_of_inputs))[rows]
        is_repeated = pd.Index(hashes).duplicated(keep=False)
        if is_repeated.any():
            rows = rows[is_repeated]
            _, keys, is_chance, copies = _compared(
                data, rows, hashes[is_repeated], data.column_names
            )
            labelled = _with_labels(data, rows, keys)
            originals = pd.Series(labelled).groupby(labelled).cumcount().to_numpy() // copies
            keys = np.where(is_chance, _joined(labelled, hash_array(originals)[:, None]), keys)
            _, places, groups = np.unique(keys, return_index=True, return_inverse=True)
            firsts[rows] = rows[places][groups]
        _twins[data] = firsts
    return _twins[data]


def has_training_twin(data: Dataset, inputs: Sparse, cells: pd.DataFrame) -> Bools:
    """Tell which other rows equal a training row, in the columns that they share."""
    featurizer, of_part = data.featurizer, _as_read
    if featurizer.embedded_columns:  # their inputs tell texts apart by a comma or a capital
        inputs, of_part = featurizer.count_all(cells, featurizer.columns, bool), _of_inputs
    rows, theirs = data.training_positions, _of_matrix(inputs)
    hashes = np.concatenate(data.by_part(of_part))[rows]
    if not (is_alike := np.isin(hashes, theirs)).any():
        return np.zeros(len(theirs), dtype=bool)
    is_alike |= pd.Index(hashes).duplicated(keep=False)
    shared = [name for name in data.column_names if name in cells]
    names, keys, is_chance, copies = _compared(data, rows[is_alike], hashes[is_alike], shared)
    theirs = _joined(theirs, _of_cells(cells, names, data.featurizer.columns))
    # By chance, they would have an equal among the training rows as often as those do themselves.
    is_equal, usual = np.isin(theirs, keys), (_equal_others(keys) >= copies).sum() / len(data)
    error = np.sqrt((usual * (1 - usual) + 1 / len(data)) * (1 / len(theirs) + 1 / len(data)))
    return is_equal if is_equal.mean() > usual + 3 * error else np.isin(theirs, keys[~is_chance])


def _compared(data: Dataset, rows: Ints, hashes: Hashes, columns: Sequence[str]) -> _Compared:
    """Compare rows cell by cell. `rows` are at least all that repeat."""
    known = data.featurizer.columns
    names = [name for name in columns if name not in (data.label_column, data.id_column)]
    cells = np.concatenate(data.by_cells(rows, _of_cells, names, known))
    others = [_equal_others(column) for column in cells.T]
    ids = _ids_among(
        data, [name for name, equals in zip(names, others, strict=True) if not equals.any()]
    )
    kept = [at for at, name in enumerate(names) if name not in ids]
    keys = _joined(hashes, cells[:, kept])
    sizes = np.unique(_with_labels(data, rows, keys), return_counts=True)[1]
    copies = int(np.gcd.reduce(sizes)) if len(rows) == len(data) and len(sizes) >= _MANY else 1
    expected = _log_rows_with_its_tokens(data, rows) - np.log(copies)
    for at in kept:
        if not (names[at] in known and holds_tokens(known[names[at]].kind)):
            expected += np.log(np.maximum(others[at], 1e-9) / len(rows))
    is_chance, is_repeated = expected > np.log(_BY_CHANCE) + TIE, _equal_others(keys) > 0
    # Columns that go together make more repeats than that, in a table with few combinations.
    distinct = len(data) - len(rows) + len(np.unique(keys))
    if distinct**2 <= len(data) or is_chance[is_repeated].sum() > _NEARLY_ALL * is_repeated.sum():
        is_chance[:] = True
    return _Compared([names[at] for at in kept], keys, is_chance, copies)


def _with_labels(data: Dataset, rows: Ints, keys: Hashes) -> Hashes:
    return _joined(keys, hash_array(data.truths[rows])[:, None])


def _ids_among(data: Dataset, names: Sequence[str]) -> list[str]:
    """Guess the id column, if none was named: the first that is left out and never repeats."""
    names = [name for name in names if name not in data.featurizer.columns]
    if data.id_column is not None or not names:
        return []
    cells = np.concatenate(data.by_cells(data.training_positions, _as_written, names))
    return [
        name for name, hashes in zip(names, cells.T, strict=True) if pd.Index(hashes).is_unique
    ][:1]


def _as_written(frame: pd.DataFrame, names: Sequence[str]) -> Hashes:
    return np.column_stack([hash_array(frame[name].astype(str).to_numpy(object)) for name in names])


def _log_rows_with_its_tokens(data: Dataset, rows: Ints) -> Any:
    """Estimate how many of these rows would hold exactly a row's tokens by chance, as a log."""
    is_token = data.features.is_token[data.features.of_slot]
    shares = (data.count_in(data.training_positions) + 0.5) / (len(data) + 1)
    absent = np.log1p(-shares) * is_token
    by_row = data.totals_of(rows, np.log(shares) * is_token - absent)
    return np.log(len(rows)) + absent.sum() + by_row


def _equal_others(hashes: Hashes) -> Ints:
    groups = pd.factorize(hashes)[0]
    others: Ints = np.bincount(groups)[groups] - 1
    return others


def _joined(hashes: Hashes, cells: Hashes) -> Hashes:
    for column in cells.T:
        hashes = hash_array(hashes) ^ column
    return hashes


def _of_cells(frame: pd.DataFrame, names: Sequence[str], known: Mapping[str, Column]) -> Hashes:
    """Hash each cell of some columns."""
    columns = [_of_column(frame[name], known.get(name)) for name in names]
    return np.array(columns, dtype=np.uint64).reshape(len(names), len(frame)).T


def _of_column(cells: "pd.Series[Any]", column: Column | None) -> Hashes:
    """Hash cells. Letter case, spacing, punctuation and notation make no difference."""
    if column and notation_of(column):
        return hash_array(np.nan_to_num(numbers_in(column, cells) + 0.0, nan=np.inf))

    def key(cell: object) -> str:
        if column is None:
            return fold(cell_text(cell))
        if column.kind == "text":
            return " ".join(words(cell_text(cell)))
        return ";".join(sorted(map(column.key, column.pieces(cell))))

    try:
        places, distinct = pd.factorize(cells, use_na_sentinel=False)
    except TypeError:  # lists
        places, distinct = np.arange(len(cells)), pd.Index(cells)
    return hash_array(np.array(list(map(key, distinct)), dtype=object))[places]


def _of_inputs(part: Dataset, _first_row: int = 0) -> Hashes:
    """Hash rows so that every built-in model has the same twins, and so the same folds."""
    return _as_read(part) if part.featurizer.is_fixed else _of_matrix(part.matrix)


def _as_read(part: Dataset, _first_row: int = 0) -> Hashes:
    return _of_matrix(part.as_read.weights)


def _of_matrix(matrix: Sparse) -> Hashes:
    """Hash rows to 64 bits. Among ten million, a false pair has one chance in 300,000."""
    by_slot = hash_array(np.arange(1, matrix.shape[1] + 1))
    hashes = np.zeros(matrix.shape[0], dtype=np.uint64)
    for rows in blocks(matrix.shape[0], matrix.nnz // max(matrix.shape[0], 1)):
        block = matrix[rows]
        entries = by_slot[block.indices]
        if matrix.dtype != bool:
            entries = hash_array(entries ^ block.data.astype(float).view(np.uint64))
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
        hashes[rows] = np.diff(totals[block.indptr])
    return hashes
