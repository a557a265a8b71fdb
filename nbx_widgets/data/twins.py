"""Rows that a model cannot tell apart: the same tokens and categories, and equal numbers."""

from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from pandas.util import hash_array

from .dataset import Dataset
from .encoder import notation_of
from .matrices import blocks
from .types import Ints

_known: WeakKeyDictionary[Dataset, Ints] = WeakKeyDictionary()


def twin_numbers(data: Dataset) -> Ints:
    """By row, a number that it shares with its twins alone. They count up by first appearance."""
    if data not in _known:
        hashes = _hashed_inputs(data.as_read)
        for feature, values in data.values.items():
            # A bin holds many numbers, and rows that differ in those are different rows.
            if notation_of(data.encoder.columns[data.features.columns[feature]]):
                hashes = hash_array(hashes) ^ hash_array(np.nan_to_num(values + 0.0, nan=np.inf))
        _known[data] = pd.factorize(hashes)[0]
    return _known[data]


def _hashed_inputs(data: Dataset) -> "np.ndarray[tuple[int], np.dtype[np.uint64]]":
    """Of 64 bits, so that among ten million rows a false pair has one chance in 300,000."""
    matrix = data.weights
    by_slot = hash_array(np.arange(1, matrix.shape[1] + 1))
    hashes = np.zeros(matrix.shape[0], dtype=np.uint64)
    for rows in blocks(matrix.shape[0], matrix.nnz // max(matrix.shape[0], 1)):
        block = matrix[rows]
        entries = by_slot[block.indices]
        if data.amounts is not None:
            entries = hash_array(entries ^ block.data.astype(float).view(np.uint64))
        totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
        hashes[rows] = np.diff(totals[block.indptr])
    return hashes
