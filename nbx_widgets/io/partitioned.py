"""A Dask DataFrame as training data, whose rows stay with the workers.

This is imported only once such a table is given, so Dask is optional.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from typing import Any, ClassVar, NoReturn, TypeAlias

import dask.base
import dask.dataframe
import numpy as np
import pandas as pd
from dask.delayed import delayed
from scipy import sparse

from nbx_widgets.data.columns import Column, column_of
from nbx_widgets.data.dataset import UNLABELLED, Answer, Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.search import RowSearch
from nbx_widgets.data.types import Floats, Ints, Kind, Label, Sparse
from nbx_widgets.data.vocabulary import Encoded, combine, encode_pieces, learn_spellings
from nbx_widgets.errors import NbxError, listed
from nbx_widgets.io import limits
from nbx_widgets.io.labels import check_ids, check_labels, read_labels
from nbx_widgets.io.roles import ColumnNames, named_kinds
from nbx_widgets.io.table import Table

DaskFrame: TypeAlias = dask.dataframe.DataFrame
Task: TypeAlias = Any  # a dask.delayed value

_FAN_IN = 8


def partitions(frame: DaskFrame) -> list[Task]:
    return list(frame.to_delayed())  # type: ignore[no-untyped-call]


def shared(value: object) -> Task:
    """Wrap a value so that it is sent once, however many tasks take it."""
    return delayed(value, traverse=False, pure=False)


def task(function: Callable[..., object], *arguments: object) -> Task:
    return delayed(function, pure=False)(*arguments)


def merged(merge: Callable[..., object], tasks: Sequence[Task]) -> Task:
    """Neighbours are merged on the workers, in order, until one result is left."""
    while len(tasks) > 1:
        tasks = [task(merge, *tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
    return tasks[0]


def compute(tasks: Sequence[Task]) -> list[Any]:
    with _sending():
        return list(dask.base.compute(*tasks))  # type: ignore[no-untyped-call]


class Persisted:
    """Results that stay on a cluster's workers between questions.

    Without a cluster they would all sit in this process, so they are worked out anew each time.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = self._held = tasks
        self._holder: object = None

    def tasks(self) -> Sequence[Task]:
        client = _client()
        if client is not self._holder:
            with _sending():
                self._held = self._tasks if client is None else client.persist(list(self._tasks))
            self._holder = client
        return self._held


def _client() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_client()
    return None


@contextmanager
def _sending() -> Iterator[None]:
    # The vocabulary and the counts go in the graph on purpose: unlike scattered data, they then
    # outlive a worker.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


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
    frame: pd.DataFrame, roles: Roles, featurizer: Featurizer, labels: Sequence[Label]
) -> EncodedPartition:
    code_of = {fold(cell_text(label)): code for code, label in enumerate(labels)}
    found, distinct = pd.factorize(frame[roles.label], use_na_sentinel=False)
    codes = [code_of.get(fold(cell_text(label)), UNLABELLED) for label in distinct.tolist()]
    first, *others = (
        _in_slots(frame[column.name], column, featurizer) for column in roles.features
    )
    return EncodedPartition(
        pd.DataFrame(),
        roles.label,
        tuple(labels),
        np.array(codes, dtype=np.int32)[found],
        sum(others, first).sorted_indices(),
        Featurizer({}, Features((), (), ()), {}),
    )


def _in_slots(cells: "pd.Series[Any]", column: Column, featurizer: Featurizer) -> Sparse:
    """Encode with the partition's vocabulary, then move to the slots of the whole table's."""
    local = encode_pieces(column, cells, np.ones(len(cells), dtype=bool))
    known = featurizer.slots[column.name]
    slots = np.array(
        [known.get(column.key(piece), -1) for piece in local.spellings], dtype=np.int32
    )
    kept = np.flatnonzero(slots >= 0).astype(np.int32)
    shape = len(slots), len(featurizer.features.of_slot)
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


@dataclass(frozen=True, eq=False)
class Partitions:
    """Questions about all rows, asked of each partition. Positions count through the table."""

    frames: Sequence[Task]
    encoded: Persisted
    starts: Ints  # each partition's first position, and then the number of rows
    is_numbered: bool  # a row's id is its position plus 1

    def count(self) -> Ints:
        return self._sum([task(EncodedPartition.count, part) for part in self.encoded.tasks()])

    def count_in(self, rows: Ints) -> Ints:
        parts = self._holding(rows, self.encoded.tasks())
        return self._sum([task(EncodedPartition.count_in, part, local) for part, local in parts])

    def lengths(self) -> Ints:
        return np.concatenate(compute([task(row_lengths, p) for p in self.encoded.tasks()]))

    def rows_holding(self, slot: int) -> Ints:
        parts = self.encoded.tasks()
        return self._positions(
            compute([task(EncodedPartition.rows_holding, p, slot) for p in parts])
        )

    def totals_of(self, rows: Ints, by_slot: Floats) -> Floats:
        parts, values = self._holding(rows, self.encoded.tasks()), shared(by_slot)
        totals = compute(
            [task(EncodedPartition.totals_of, part, local, values) for part, local in parts]
        )
        return np.concatenate(totals)

    def by_part(self, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        parts = zip(self.encoded.tasks(), self.starts.tolist(), strict=False)
        sent = list(map(shared, arguments))
        return compute([task(work, part, start, *sent) for part, start in parts])

    def by_cells(self, rows: Ints, work: Callable[..., Any], *arguments: Any) -> list[Any]:
        parts, sent = self._holding(rows, self.frames), list(map(shared, arguments))
        return compute([task(work, task(take_rows, part, local), *sent) for part, local in parts])

    def matches(self, text: str, skipped: str | None) -> tuple[Ints, Ints]:
        asked = [
            task(search_partition, frame, text, skipped, start + 1 if self.is_numbered else None)
            for frame, start in zip(self.frames, self.starts.tolist(), strict=False)
        ]
        rows, ranks = zip(*compute(asked), strict=True)
        return self._positions(rows), np.concatenate(ranks)

    def fetch(self, rows: Ints) -> pd.DataFrame:
        """Fetch some rows. This is the only way by which cells reach the client."""
        parts = self._holding(rows, self.frames)
        table: pd.DataFrame = pd.concat(compute([task(take_rows, p, local) for p, local in parts]))
        return table

    def _holding(self, rows: Ints, parts: Sequence[Task]) -> Iterator[tuple[Task, Ints]]:
        """Yield the partitions that hold some of the rising `rows`, each with its local positions.

        For no rows, the first partition, which gives an empty answer of the right type.
        """
        cuts = pairwise(np.searchsorted(rows, self.starts))
        for part, start, (low, high) in zip(parts, self.starts[:-1], cuts, strict=True):
            if low < high:
                yield part, rows[low:high] - start
        if not len(rows):
            yield parts[0], rows

    def _positions(self, found: Sequence[Ints]) -> Ints:
        return np.concatenate(
            [local + at for local, at in zip(found, self.starts[:-1], strict=True)]
        )

    def _sum(self, tables: Sequence[Task]) -> Ints:
        total: Ints = compute([merged(add_tables, tables)])[0]
        return total


NEEDS_MEMORY = (
    "Edits, duplicates, the nearest rows and rows that flip a prediction need the whole table in "
    "memory, but this one is in Dask partitions. Change it in Dask and load it again, or load a "
    "sample that fits."
)
# Each click draws the open panels anew, and that should not go to the workers again.
_ROWS_KEPT = 500


@dataclass(frozen=True)
class RemoteMatrix:
    """A stand-in for the matrix, so that whatever would read all of it says why it cannot."""

    width: int

    def __getitem__(self, rows: object) -> Sparse:
        """Allow only `[:0]`, the pattern for a matrix of other rows."""
        if not (isinstance(rows, slice) and rows.stop == 0):
            raise NbxError(NEEDS_MEMORY)
        return sparse.csr_array((0, self.width), dtype=bool)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else NbxError(NEEDS_MEMORY)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartitionedData(Dataset):
    """The data set of a Dask DataFrame. Its `frame` has the ids, and no columns."""

    names: Sequence[str]
    parts: Partitions
    table: Ints  # slots x labels
    _cells: dict[int, dict[str, object]] = field(default_factory=dict, init=False)

    _answers_kept: ClassVar[int] = 8

    @property
    def edit_obstacle(self) -> str:
        return NEEDS_MEMORY

    @property
    def column_names(self) -> Sequence[str]:
        return self.names

    @cached_property
    def lengths(self) -> Ints:
        return self.parts.lengths()

    def prefetch(self, rows: Ints) -> None:
        if len(self._cells) > _ROWS_KEPT:
            self._cells.clear()
        if lacking := sorted(set(rows.tolist()) - self._cells.keys()):
            table = self.parts.fetch(np.array(lacking))
            for place, row in enumerate(lacking):
                self._cells[row] = {str(n): cell for n, cell in table.iloc[place].to_dict().items()}

    def table_of(self, rows: Ints) -> pd.DataFrame:
        return self.parts.fetch(rows).set_axis(self.frame.index[rows])

    def cells_of(self, row: int, names: Collection[str] = ()) -> dict[str, object]:
        self.prefetch(np.array([row]))
        return dict(self._cells[row])

    def slots_of(self, row: int) -> Ints:
        return self.featurizer.encode(self.cells_of(row)).slots

    def rows_holding(self, slot: int) -> Ints:
        return self._remembered(slot, lambda: self.parts.rows_holding(slot))

    def count_in(self, rows: Ints) -> Ints:
        return self._remembered(sha256(rows.tobytes()).digest(), lambda: self.parts.count_in(rows))

    def totals_of(self, rows: Ints, by_slot: Floats) -> Floats:
        return self.parts.totals_of(rows, by_slot)

    def by_part(self, work: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        return self.parts.by_part(work, *arguments)

    def by_cells(self, rows: Ints, work: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        return self.parts.by_cells(rows, work, *arguments)

    def portable(self) -> Dataset:
        frame, no_rows = self.frame[:0], self.matrix[:0]
        return Dataset(
            frame, self.label_column, self.labels, self.codes[:0], no_rows, self.featurizer
        )

    @cached_property
    def search(self) -> RowSearch:
        return _SearchOfParts(self.frame, self.parts, self.label_column)

    def count(self) -> Ints:
        return self.table


class _SearchOfParts(RowSearch):
    def __init__(
        self,
        frame: pd.DataFrame,
        parts: Partitions,
        label_column: str | None,
        skipped: str | None = None,
    ) -> None:
        super().__init__(frame, label_column)
        self._parts, self._skipped = parts, skipped

    @cached_property
    def _unlabelled(self) -> RowSearch:
        return _SearchOfParts(
            self._frame, self._parts, self._label_column, skipped=self._label_column
        )

    def matches(self, text: str) -> tuple[Ints, Ints]:
        return self._parts.matches(text, self._skipped)


# Loading takes two passes: one learns the labels and the vocabulary, and one counts

_NUMBERED = "The index repeats, so the rows are counted from 1. To name them otherwise, pass id."


def columns_of(
    outline: Table,
    named: Mapping[Kind, ColumnNames],
    label: str,
    options: Mapping[str, Any],
) -> list[Column]:
    """Make the feature columns, and refuse what only a table in memory can have."""
    if options["missing_labels"] is not None:
        raise NbxError(
            "missing_labels cannot be applied to a Dask DataFrame. Empty those labels in Dask."
        )
    if options["queries"] is not None:
        raise NbxError(
            "queries cannot be applied to a Dask DataFrame. Add them to it as rows without a label."
        )
    if all(names is None for names in named.values()):
        raise NbxError(
            "A Dask DataFrame's columns are not inferred. Name its feature columns as text, "
            f"tokens or categories. Choose from: {listed(outline.frame.columns)}."
        )
    kinds = named_kinds(outline, named, label)
    if numbers := [repr(name) for name, kind in kinds.items() if kind in ("number", "date")]:
        raise NbxError(
            f"A Dask DataFrame cannot have number columns ({listed(numbers)}) or dates, as their "
            "bins need every value in one place. Cut them into ranges first, and name them as "
            "categories."
        )
    tokenizer, separator = options["tokenizer"], options["separator"]
    return [column_of(name, kind, tokenizer, separator) for name, kind in kinds.items()]


def load_partitioned(
    source: Any,
    names: Sequence[Any],
    label: str,
    id_column: str | None,
    features: Sequence[Column],
) -> PartitionedData:

    roles = shared(Roles(names, label, id_column, features))
    frames = [task(name_columns, frame, roles) for frame in partitions(source)]
    all_uses = merged(merge_uses, [task(count_uses, frame, roles) for frame in frames])
    uses, *surveys = compute([all_uses, *(task(summarise, frame, roles) for frame in frames)])

    starts = np.cumsum([0, *(len(survey.labels) for survey in surveys)])
    if not starts[-1]:
        raise NbxError("The data has no rows. It needs at least two, with different labels.")
    cells: pd.Series[Any] = pd.concat([survey.labels for survey in surveys if len(survey.labels)])
    # Dask starts the index again in each partition that it reads from a file.
    is_numbered = id_column is None and cells.index.has_duplicates
    ids = pd.RangeIndex(1, len(cells) + 1) if is_numbered else cells.index
    check_ids(ids, id_column)
    labels = read_labels(cells)
    notes = [*labels.notes, *check_labels(labels, label)]
    if is_numbered:
        notes.insert(0, _NUMBERED)
    featurizer, more_notes = _encoder(features, uses, len(labels.labels))

    frames = [
        task(unchanged, frame, roles, survey.fingerprint)
        for frame, survey in zip(frames, surveys, strict=True)
    ]
    known = shared(featurizer), shared(labels.labels)
    encoded = Persisted([task(encode_partition, frame, roles, *known) for frame in frames])
    parts = Partitions(frames, encoded, starts, is_numbered)
    return PartitionedData(
        pd.DataFrame(index=ids),
        label,
        labels.labels,
        labels.codes,
        RemoteMatrix(len(featurizer.features.of_slot)),
        featurizer,
        id_column=id_column,
        notes=(*notes, *more_notes),
        names=names,
        parts=parts,
        table=parts.count(),
    )


def _encoder(
    features: Sequence[Column], uses: Uses, label_count: int
) -> tuple[Featurizer, list[str]]:
    parts = []
    for column, counter in zip(features, uses, strict=True):
        spelling_of, notes = learn_spellings(column, +counter)
        no_rows = sparse.csr_array((0, len(spelling_of)), dtype=bool)
        parts.append(Encoded(column, list(spelling_of.values()), no_rows, notes))
    limits.check_model(sum(len(part.spellings) for part in parts), label_count)
    return combine(parts)[0], [note for part in parts for note in part.notes]
