"""Rows that a model cannot tell apart: the same tokens and categories, and equal numbers."""

from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.util import hash_array

from .dataset import Dataset
from .encoder import notation_of, numbers_in
from .matrices import blocks
from .types import Bools, Ints, Sparse

Hashes: TypeAlias = NDArray[np.uint64]

_known: WeakKeyDictionary[Dataset, Ints] = WeakKeyDictionary()


def twin_numbers(data: Dataset) -> Ints:
    """By row, a number that it shares with its twins alone. They count up by first appearance."""
    if data not in _known:
        # Every built-in model has the same twins, and so the same folds.
        read = data.as_read.weights if data.encoder.is_fixed else data.matrix
        hashes = _hashed(data, read, data.frame)
        _known[data] = pd.factorize(hashes)[0]
    return _known[data]


def has_training_twin(data: Dataset, inputs: Sparse, frame: pd.DataFrame) -> Bools:
    """For other rows, as `read_later_rows` and `read_all` give them."""
    own = _hashed(data, data.as_read.weights, data.frame)
    return np.isin(_hashed(data, inputs, frame), own[data.training_positions])


def _hashed(data: Dataset, inputs: Sparse, frame: pd.DataFrame) -> Hashes:
    hashes = _hashed_inputs(inputs)
    for name, column in data.encoder.columns.items():
        # A bin holds many numbers, and rows that differ in those are different rows.
        if notation_of(column) and name in data.features.positions:
            numbers = np.nan_to_num(numbers_in(column, frame[name]) + 0.0, nan=np.inf)
            hashes = hash_array(hashes) ^ hash_array(numbers)
    return hashes


def _hashed_inputs(matrix: Sparse) -> Hashes:
    """Of 64 bits, so that among ten million rows a false pair has one chance in 300,000."""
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
