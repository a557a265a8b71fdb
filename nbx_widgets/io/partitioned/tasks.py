"""What a worker does with one partition. Row positions count from the partition's start."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.encoder import Column, Encoder
from nbx_widgets.data.features import Features
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.search import RowSearch
from nbx_widgets.data.types import Ints, Label, Sparse
from nbx_widgets.data.vocabulary import encode_pieces
from nbx_widgets.errors import NbxError

# The work on one partition, whose row positions count from its start

Uses = list[Counter[str]]  # by column: in order of appearance, each piece's uses in training rows


@dataclass(frozen=True)
class Roles:
    names: Sequence[str]  # of all columns
    label: str
    id: str | None
    features: Sequence[Column]


@dataclass(frozen=True)
class PartitionSummary:
    """A partition's labels, and a checksum of them, which are all that the client keeps."""

    labels: "pd.Series[Any]"  # by id
    fingerprint: int


@dataclass(frozen=True, eq=False, repr=False)
class EncodedPartition(Dataset):
    """A partition's codes and matrix, without its cells or the vocabulary."""

    def __sizeof__(self) -> int:
        """Dask spills to disk by this."""
        arrays = self.codes, self.matrix.data, self.matrix.indices, self.matrix.indptr
        return sum(int(array.nbytes) for array in arrays)


def name_columns(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    frame = frame.set_axis(list(roles.names), axis=1)
    return frame if roles.id is None else frame.set_axis(pd.Index(frame[roles.id]).rename(None))


def summarise(frame: pd.DataFrame, roles: Roles) -> PartitionSummary:
    labels = frame[roles.label]
    hashes = pd.util.hash_pandas_object(labels.astype(str).set_axis(labels.index.astype(str)))
    places = 2 * np.arange(len(frame), dtype=np.uint64) + np.uint64(1)
    return PartitionSummary(labels.copy(), int(hashes.to_numpy() @ places))


def unchanged(frame: pd.DataFrame, roles: Roles, fingerprint: int) -> pd.DataFrame:
    """Rows are known by their place, so a partition must come back as it was first read."""
    if summarise(frame, roles).fingerprint != fingerprint:
        raise NbxError(
            "The Dask DataFrame gives other rows, or another order, than when it was loaded. "
            "Load it again; if it is shuffled or sampled, call persist() on it first."
        )
    return frame


def count_uses(frame: pd.DataFrame, roles: Roles) -> Uses:
    is_training = [bool(cell_text(label).strip()) for label in frame[roles.label].tolist()]
    found: Uses = [Counter() for _ in roles.features]
    for column, counter in zip(roles.features, found, strict=True):
        for cell, counts in zip(frame[column.name].tolist(), is_training, strict=True):
            pieces = column.pieces(cell)
            # An unlabelled row adds no use, but the order of appearance settles ties.
            counter.update(pieces if counts else dict.fromkeys(pieces, 0))
    return found


def merge_uses(*parts: Uses) -> Uses:
    found: Uses = [Counter() for _ in parts[0]]
    for part in parts:
        for counter, more in zip(found, part, strict=True):
            counter.update(more)
    return found


def add_tables(*tables: Ints) -> Ints:
    return sum(tables[1:], tables[0])


def encode_partition(
    frame: pd.DataFrame, roles: Roles, encoder: Encoder, labels: Sequence[Label]
) -> EncodedPartition:
    code_of = {fold(cell_text(label)): code for code, label in enumerate(labels)}
    found, distinct = pd.factorize(frame[roles.label], use_na_sentinel=False)
    codes = [code_of.get(fold(cell_text(label)), UNLABELLED) for label in distinct.tolist()]
    first, *others = (_in_slots(frame[column.name], column, encoder) for column in roles.features)
    return EncodedPartition(
        pd.DataFrame(),
        roles.label,
        tuple(labels),
        np.array(codes, dtype=np.int32)[found],
        sum(others, first).sorted_indices(),
        Encoder({}, Features((), (), ()), {}),
    )


def _in_slots(cells: "pd.Series[Any]", column: Column, encoder: Encoder) -> Sparse:
    """Encode with the partition's vocabulary, then move to the slots of the whole table's."""
    local = encode_pieces(column, cells, np.ones(len(cells), dtype=bool))
    known = encoder.slots[column.name]
    slots = np.array(
        [known.get(column.key(piece), -1) for piece in local.spellings], dtype=np.int32
    )
    kept = np.flatnonzero(slots >= 0).astype(np.int32)
    shape = len(slots), len(encoder.features.of_slot)
    return local.held @ sparse.csr_array((np.ones(len(kept), bool), (kept, slots[kept])), shape)


def row_lengths(part: EncodedPartition) -> Ints:
    return part.lengths


def take_rows(frame: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return frame.iloc[rows].copy()


def search_partition(
    frame: pd.DataFrame, text: str, skipped: str | None, first_id: int | None
) -> tuple[Ints, Ints]:
    """Search a partition. `first_id` numbers its rows, where its index is not unique."""
    if first_id is not None:
        frame = frame.set_axis(pd.RangeIndex(first_id, first_id + len(frame)))
    return RowSearch(frame.drop(columns=[skipped], errors="ignore")).matches(text)
