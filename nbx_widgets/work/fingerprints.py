"""Hashes by which a row is known again in another version of its file.

Saved work holds them, so what goes into a hash can never change.
"""

import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nbx_widgets.caching import weak_cache
from nbx_widgets.data.columns import notation_of, number_in
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.types import Floats, Ints, Label

Hashes: TypeAlias = NDArray[np.uint64]

_TYPES = {"ids": "<u8", "cells": "<u8", "labels": "<u4", "others": "<u4"}
_MOST_BYTES = 24 * 20_000_000  # for four times as many rows as a file may have


class Fingerprint(NamedTuple):
    """One row, as it was in the file on which a decision was made."""

    id: int  # 0 where rows have no ids
    cells: int
    label: int
    others: int
    # How many rows had these cells, and the label too; then both again with the other columns.
    equals: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Every row of some data, before any edit."""

    ids: Hashes  # zeros where rows have no ids
    cells: Hashes  # the sum of its feature columns' hashes
    labels: Hashes
    others: Hashes  # of the other columns, which tell rows with equal features apart
    other_columns: Sequence[str]
    size: int  # the rows of the file itself; any queries follow

    @classmethod
    def of(cls, data: Dataset, other_columns: Sequence[str]) -> Self:
        zeros = np.zeros(len(data.codes), dtype=np.uint64)
        labels = np.array([*map(hash_of_label, data.labels), 0], dtype=np.uint64)[data.codes]
        if data.predicts_number:
            labels = np.where(data.codes < 0, zeros, _short(_of_numbers(data.truths)))
        return cls(
            ids=_of_texts(data.frame.index.to_flat_index()) if _has_ids(data) else zeros,
            cells=hash_of_columns(data, data.featurizer.columns),
            labels=labels,
            others=_short(hash_of_columns(data, other_columns)),
            other_columns=other_columns,
            size=len(data.codes) - len(data.queries),
        )

    @property
    def has_ids(self) -> bool:
        return bool(self.ids.any())

    def __getitem__(self, row: int) -> Fingerprint:
        row_id, cells, label, others = (int(getattr(self, name)[row]) for name in _TYPES)
        return Fingerprint(row_id, cells, label, others, tuple(self._equals[row].tolist()))

    @cached_property
    def _equals(self) -> Ints:
        wide = paired(self.cells, self.others)
        keys = self.cells, paired(self.cells, self.labels), wide, paired(wide, self.labels)
        groups = [pd.factorize(key)[0] for key in keys]
        return np.column_stack([np.bincount(group)[group] for group in groups])

    @cached_property
    def stored(self) -> str:
        """The JSON that saved work holds. It is made once, since every click saves."""
        arrays = (getattr(self, name).astype(kind).tobytes() for name, kind in _TYPES.items())
        hashes = b64encode(zlib.compress(b"".join(arrays), 1)).decode()
        return json.dumps({"size": self.size, "others": self.other_columns, "hashes": hashes})

    @classmethod
    def from_stored(cls, saved: Mapping[str, Any]) -> Self:
        widths = [np.dtype(kind).itemsize for kind in _TYPES.values()]
        try:  # with a limit, as a small file could unpack to gigabytes
            content = zlib.decompressobj().decompress(b64decode(saved["hashes"]), _MOST_BYTES)
        except zlib.error as error:
            raise ValueError(error) from None
        count, rest = divmod(len(content), sum(widths))
        if rest or not 0 <= saved["size"] <= count:
            raise ValueError(count)
        starts = count * np.cumsum([0, *widths])
        ids, cells, labels, others = (
            np.frombuffer(content, kind, count, start).astype(np.uint64)
            for kind, start in zip(_TYPES.values(), starts, strict=False)
        )
        return cls(ids, cells, labels, others, list(saved["others"]), saved["size"])


@weak_cache
def fingerprints_of(data: Dataset) -> Fingerprints | None:
    """Hash unedited data; None if its rows are elsewhere, or are a matrix without cells."""
    if data.edit_obstacle or not data.featurizer.columns.keys() <= set(data.frame.columns):
        return None
    # The frame lacks hidden columns, whose values could be guessed from a short hash.
    left_out = {*data.featurizer.columns, data.label_column, data.id_column}
    return Fingerprints.of(data, [name for name in data.frame.columns if name not in left_out])


def _has_ids(data: Dataset) -> bool:
    """Unnamed numbers only count the rows, and would be other rows' after a sort."""
    index = data.frame.index
    return bool(data.id_column or index.name or not pd.api.types.is_integer_dtype(index))


def hash_of_columns(data: Dataset, names: Iterable[str]) -> Hashes:
    """Hash each row's cells in some columns. Spacing and a number's notation make no difference."""
    total = np.zeros(len(data.codes), dtype=np.uint64)
    for name in names:
        feature = data.features.positions.get(name)
        if notation_of(data.featurizer.columns.get(name)) and feature in data.values:
            hashes = _of_numbers(data.values[feature])
        else:
            hashes = _of_texts(data.frame[name])
        total += paired(hashes, _of_text(name))
    return total


def hash_of_cell(data: Dataset, name: str, cell: object) -> int:
    """Return one cell's part in `Fingerprints.cells`."""
    column = data.featurizer.columns[name]
    if notation_of(column):
        try:  # saved work has numbers in plain notation
            number = float(cell) if column.kind == "number" else number_in(column, cell)  # type: ignore[arg-type]
        except (TypeError, ValueError):
            number = number_in(column, cell)
        hashes = _of_numbers(np.array([number]))
    else:
        hashes = np.array([_of_text(cell_text(cell))], dtype=np.uint64)
    return int(paired(hashes, _of_text(name))[0])


def hash_of_label(label: Label | None, is_number: bool = False) -> int:
    if label is None:
        return 0
    if is_number:
        return int(_short(_of_numbers(np.array([label], dtype=float)))[0])
    return _of_text(fold(cell_text(label))) >> 32


def paired(first: Hashes, second: Hashes | int) -> Hashes:
    return _mixed(_mixed(first) ^ np.asarray(second, dtype=np.uint64))


def _mixed(bits: Hashes) -> Hashes:
    """Scramble 64 bits with the last steps of SplitMix64. pandas does not promise its own hash."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def _short(hashes: Hashes) -> Hashes:
    return hashes >> np.uint64(32)


def _of_numbers(numbers: Floats) -> Hashes:
    bits = np.where(np.isfinite(numbers), numbers + 0.0, np.inf).view(np.uint64)  # and no -0.0
    return _mixed(~bits)


def _of_text(text: str) -> int:
    content = " ".join(text.split()).encode(errors="replace")
    return int.from_bytes(blake2b(content, digest_size=8).digest(), "little")


def _of_texts(cells: "pd.Series[Any] | pd.Index[Any]") -> Hashes:
    places, texts = pd.factorize(np.array(list(map(cell_text, cells.tolist())), dtype=object))
    return np.fromiter(map(_of_text, texts), np.uint64, len(texts))[places]
