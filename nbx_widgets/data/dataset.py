"""Rows, their labels and their features."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import Column, holds_tokens, notation_of, number_in, numbers_in
from nbx_widgets.data.features import Features, Query
from nbx_widgets.data.featurizer import Featurizer, Preprocessor
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.search import RowSearch
from nbx_widgets.data.types import Bools, Floats, Ints, Label, RowId, Sparse
from nbx_widgets.errors import NbxError, Notice

_ENTRIES_AT_ONCE = 4_000_000

UNNAMED_LABEL = "label"  # the column of a y that has no name
UNLABELLED = -1
REMOVED = -2  # by an edit; the row keeps its place, so that positions and ids never shift

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Source:
    """Something raw that a row's features were taken from, for the data trace."""

    title: str
    raw: str
    features: Sequence[str]
    url: str | None = None


Trace = Callable[["pd.Series[Any]"], Sequence[Source]]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `load` returns. Rows without a label are kept, as queries."""

    frame: pd.DataFrame  # every original column, indexed by row id
    label_column: str
    labels: tuple[Label, ...]  # sorted; none where a number is predicted
    codes: Ints  # each row's position in `labels` (0 for a number), UNLABELLED or REMOVED
    matrix: Sparse  # rows x slots
    featurizer: Featurizer
    name: str = "Your data"
    id_column: str | None = None
    links: Mapping[str, str] = field(default_factory=dict)
    trace: Trace | None = None
    notes: tuple[str, ...] = ()  # what was decided while reading, for the user to check
    # Token counts or TF-IDF weights, stored at exactly the entries of `matrix`; None means ones.
    amounts: Sparse | None = None
    dropped: frozenset[tuple[str, str]] = frozenset()  # tokens that edits dropped: column, key
    inputs: Sparse | None = None  # rows x the model's inputs, if those are not the slots
    missing_labels: frozenset[str] = frozenset()  # the keys of marks that stand for no label
    new_names: Mapping[str, Label] = field(default_factory=dict)  # by a renamed label's key
    targets: Floats | None = None  # by row, the number to predict; NaN where it is not known
    target_notation: NumberNotation = field(default_factory=NumberNotation)
    queries: range = range(0)  # the rows that came from a table of queries

    _answers_kept: ClassVar[int] = 2

    def __len__(self) -> int:
        """Return the number of training rows."""
        return int(self.sizes.sum())

    def __repr__(self) -> str:
        labels = f"{len(self.labels):,} labels, " if self.labels else ""
        rows, features = f"{len(self):,} training rows", f"{len(self.features):,} features"
        return f"<Dataset {self.name!r}: {rows}, {labels}{features}>"

    @property
    def features(self) -> Features:
        return self.featurizer.features

    @property
    def awaits_labels(self) -> bool:
        """Whether it has fewer than the two labels that a model needs.

        Until then its features are those of every row, labelled or not.
        """
        return len(self.labels) < 2 and self.targets is None and not self.featurizer.is_fixed

    @property
    def predicts_number(self) -> bool:
        return not (self.labels or self.awaits_labels)

    @property
    def has_rows(self) -> bool:
        """Whether there are training rows to look at."""
        return bool(self.sizes.any()) and not self.awaits_labels

    @property
    def why_no_rows(self) -> str:
        if self.awaits_labels:
            found = f"only one label, {self.labels[0]!r}" if self.labels else "no labels"
            return Notice(
                "{problem} Label some rows first: in the dashboard, or with rows_to_label and "
                "edit.",
                "no_model_yet",
                problem=f"There is no model yet: {self.label_column!r} has {found}, and a model "
                "needs two.",
            )
        return Notice(
            "This needs the training rows. Pass them too: nbx.explainer(fitted, X, y).",
            "no_training_rows",
        )

    @property
    def edit_obstacle(self) -> str | None:
        """Why the rows cannot be changed or compared with each other, if they cannot."""
        return None

    @property
    def why_not_editable(self) -> str | None:
        return self.edit_obstacle or (
            None if self.has_rows or self.awaits_labels else self.why_no_rows
        )

    def need_editable(self) -> None:
        if self.why_not_editable:
            raise NbxError(self.why_not_editable)

    def need_rows(self) -> None:
        if not self.has_rows:
            raise NbxError(self.why_no_rows)

    def need_rows_in_memory(self) -> None:
        self.need_rows()
        if self.edit_obstacle:
            raise NbxError(self.edit_obstacle)

    @property
    def column_names(self) -> Sequence[str]:
        return list(self.frame.columns)

    @property
    def lengths(self) -> Ints:
        """The number of slots that are on in each row."""
        lengths: Ints = np.diff(self.matrix.indptr)
        return lengths

    @property
    def weights(self) -> Sparse:
        """The rows x slots that the model reads: the amounts if there are any, else the matrix."""
        return self.matrix if self.amounts is None else self.amounts

    @property
    def as_read(self) -> "Dataset":
        """The same rows with a slot for each of the model's inputs."""
        return self if self.inputs is None else self._by_input

    @cached_property
    def _by_input(self) -> "Dataset":
        input_map, inputs = self.featurizer.input_map, self.inputs
        assert input_map is not None
        assert inputs is not None
        featurizer = Featurizer({}, input_map.inputs, {})
        return replace(
            self, matrix=inputs.astype(bool), amounts=inputs, inputs=None, featurizer=featurizer
        )

    def with_presence(self) -> "Dataset":
        """Return the data as it was loaded, with any edits: a row holds a token or lacks it."""
        if not self.featurizer.counts_tokens:
            return self
        featurizer = replace(self.featurizer, counts_tokens=False, preprocessor=None)
        return replace(self, featurizer=featurizer, amounts=None, inputs=None)

    def with_counts(self) -> "Dataset":
        """Return the data with how often each row holds each token. Edits are made to this form."""
        featurizer, amounts = self.featurizer, self.amounts
        if not featurizer.counts_tokens:
            texts = [name for name in featurizer.columns if name in self.frame]
            texts = [name for name in texts if holds_tokens(featurizer.columns[name].kind)]
            amounts = self.matrix.astype(float)
            if texts:
                amounts = amounts.maximum(amounts * featurizer.count_all(self.frame, texts, float))
            amounts = amounts.sorted_indices()
        featurizer = replace(featurizer, counts_tokens=True, preprocessor=None)
        return replace(self, featurizer=featurizer, amounts=amounts, inputs=None)

    def with_preprocessor(self, preprocessor: Preprocessor) -> "Dataset":
        featurizer = replace(self.featurizer, preprocessor=preprocessor)
        return replace(self, featurizer=featurizer, inputs=self.inputs_from(preprocessor))

    def inputs_from(self, preprocessor: Preprocessor) -> Sparse:
        """Return rows x inputs, as this preprocessor gives them."""
        values = [
            self.values[self.features.positions[name]]
            if self.notation_of(name)
            else self.frame[name].tolist()
            for name in preprocessor.columns(self.features)
        ]
        counts = self.weights if self.featurizer.counts_tokens else self.matrix
        return preprocessor.transform(counts, values)

    @cached_property
    def holders(self) -> Ints:
        """The result of `count()`, kept for a model that has no such table itself."""
        return self.count()

    @cached_property
    def sizes(self) -> Ints:
        """The number of training rows of each label."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.labels))

    def without(self, rows: Ints | Bools) -> "Dataset":
        """Hold these rows out. Positions, labels and features stay as they are."""
        codes = self.codes.copy()
        codes[rows] = REMOVED
        return replace(self, codes=codes)

    def to_frame(self) -> pd.DataFrame:
        """Return every original column, by row id: edits in, removed rows out, added rows last."""
        return self.for_programs(self.rows_as_written(np.flatnonzero(self.codes != REMOVED)))

    def rows_as_written(self, rows: Ints) -> pd.DataFrame:
        if self.edit_obstacle:
            raise NbxError(self.edit_obstacle)
        frame = self.frame.iloc[rows].copy()
        # A matrix has no cells of its own, so its tokens stand in for them.
        for name in self.featurizer.columns:
            if name not in frame.columns:
                cells = (
                    self.featurizer.cells_of(self.slots_of(r)).get(name, []) for r in rows.tolist()
                )
                frame[name] = np.fromiter(cells, dtype=object, count=len(rows))
        return frame

    def hidden_cells(self, rows: Ints) -> pd.DataFrame:
        """Return the cells of these rows that a workbook hides, and `frame` therefore lacks."""
        return pd.DataFrame(index=rows)

    def for_programs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Copy some rows, with a file's numbers in plain notation: 1234.5 for "1.234,5 €"."""
        return rows

    @cached_property
    def training_positions(self) -> Ints:
        return np.flatnonzero(self.codes >= 0)

    @cached_property
    def unlabelled_positions(self) -> Ints:
        return np.flatnonzero(self.codes == UNLABELLED)

    @cached_property
    def typical_positions(self) -> Ints:
        """The rows that say what is typical: the training rows or, with no label at all, X."""
        return self.training_positions if self.has_rows else self.unlabelled_positions

    @cached_property
    def truths(self) -> Floats:
        """Each row's number or its label's code; NaN where there is none."""
        codes = self.codes
        return np.where(codes < 0, np.nan, codes if self.targets is None else self.targets)

    @cached_property
    def values(self) -> dict[int, Floats]:
        """Each row's number, or its category's position, for each feature that is no token.

        NaN stands for a missing or infinite number, and for an unknown category.
        """
        features, values = self.features, {}
        slots = np.flatnonzero(~features.is_token[features.of_slot])
        by_slot = self.matrix[:, slots].tocsc() if len(slots) else None
        for feature in features.valued.tolist():
            column = self.featurizer.columns[features.columns[feature]]
            if notation_of(column):
                numbers = self._numbers_of(column)
                values[feature] = np.where(np.isinf(numbers), np.nan, numbers)
            elif by_slot is not None:
                first, count = (
                    slots.searchsorted(features.first_slots[feature]),
                    len(features.values[feature]),
                )
                places = by_slot[:, first : first + count] @ np.arange(1, count + 1)
                values[feature] = np.where(places > 0, places - 1, np.nan)
        return values

    def _numbers_of(self, column: Column) -> Floats:
        return numbers_in(column, self.frame[column.name])

    def values_in(self, query: Query) -> dict[int, float]:
        """Return a query's `values`."""
        features, values = self.features, dict.fromkeys(self.features.valued.tolist(), np.nan)
        for slot in query.slots[~features.is_token[features.of_slot[query.slots]]].tolist():
            feature = int(features.of_slot[slot])
            values[feature] = float(slot - features.first_slots[feature])
        for feature in values:
            if notation_of(column := self.featurizer.columns[features.columns[feature]]):
                number = number_in(column, query.cells.get(column.name))
                values[feature] = math.nan if math.isinf(number) else number
        return values

    @cached_property
    def search(self) -> RowSearch:
        return RowSearch(self.frame, self.label_column)

    def by_part(self, work: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        """Call `work(part, its first position, *arguments)` on each part, wherever it is.

        A part has codes and matrices, but may lack the cells and the featurizer.
        """
        return [work(self, 0, *arguments)]

    def by_cells(self, rows: Ints, work: Callable[..., Answer], *arguments: Any) -> list[Answer]:
        """Call `work(the cells of some rising rows, *arguments)` on each part, wherever it is."""
        return [work(self.frame.iloc[rows], *arguments)]

    def portable(self) -> "Dataset":
        """Return what a model that is sent to the parts takes along in place of this data."""
        return self

    def notation_of(self, column: str) -> Notation | None:
        """Return the notation of a feature column, or of the number to predict."""
        is_target = column == self.label_column and self.predicts_number
        return (
            self.target_notation if is_target else notation_of(self.featurizer.columns.get(column))
        )

    def id_of(self, row: int) -> RowId:
        row_id: RowId = self.frame.index[row : row + 1].tolist()[0]
        return row_id

    def ids_of(self, rows: Ints) -> "pd.Index[Any]":
        return self.frame.index[rows].to_flat_index().rename("id")

    def label_of(self, row: int) -> Any:
        """Return the row's label or number, if it is known."""
        code = self.codes[row]
        if code < 0:
            return None
        return self.labels[code] if self.targets is None else float(self.targets[row])

    def position(self, row_id: RowId) -> int:
        """Find the row with this id. 7 and "7" are the same id, as a terminal has only text."""
        ids = self.frame.index
        if ids.empty:
            raise NbxError("The model came without rows. Pass the X and y that it was fitted on.")
        text = str(row_id).strip()
        spellings = [row_id, text, *([int(text)] if text.removeprefix("-").isdecimal() else [])]
        for spelling in spellings:
            found = (
                ids.get_loc(spelling)
                if isinstance(spelling, Hashable) and spelling in ids
                else None
            )
            if isinstance(found, int | np.integer):
                return int(found)
        if (alike := ids.map(str) == text).any():  # a date or a tuple
            return int(alike.argmax())
        raise NbxError(
            f"There is no row with the id {row_id!r}. "
            f"The first row has {self.id_of(0)!r}, and the last {self.id_of(len(ids) - 1)!r}."
        )

    def slots_of(self, row: int) -> Ints:
        slots: Ints = self.matrix.indices[self.matrix.indptr[row] : self.matrix.indptr[row + 1]]
        return slots

    def amounts_of(self, row: int) -> Floats | None:
        if self.amounts is None:
            return None
        start, end = self.amounts.indptr[row : row + 2]
        return np.asarray(self.amounts.data[start:end], dtype=float)

    def prefetch(self, rows: Ints) -> None:
        """Notice that these rows are about to be shown, for data that has to fetch them."""

    def table_of(self, rows: Ints) -> pd.DataFrame:
        """Return a copy of some rows, given in rising order."""
        return self.for_programs(self.frame.iloc[rows].copy())

    def cells_of(self, row: int, names: Collection[str] = ()) -> dict[str, object]:
        """Return a row's cells; with `names`, perhaps only those, as a wide row is slow to get."""
        if names and all(name in self.frame for name in names):
            return {name: self.frame[name].array[row : row + 1].tolist()[0] for name in names}
        cells: dict[str, object] = {
            str(name): cell for name, cell in self.frame.iloc[row].to_dict().items()
        }
        if not self.featurizer.columns.keys() <= cells.keys():
            cells.update(self.featurizer.cells_of(self.slots_of(row)))
        return cells

    def query_of(self, row: int) -> Query:
        cells = self.cells_of(row)
        if self.codes[row] >= 0:
            return self.featurizer.recall(cells, self.slots_of(row), self.amounts_of(row))
        return self.featurizer.encode(cells)

    def rows_holding(self, slot: int) -> Ints:
        """Return the training rows in which a slot is on."""

        def scan() -> Ints:
            entries = np.flatnonzero(self.matrix.indices == slot).astype(self.matrix.indptr.dtype)
            rows = np.searchsorted(self.matrix.indptr, entries, side="right") - 1
            return rows[self.codes[rows] >= 0]

        return self._remembered(slot, scan)

    @cached_property
    def _answers(self) -> dict[Hashable, Ints]:
        return {}

    def _remembered(self, question: Hashable, ask: Callable[[], Ints]) -> Ints:
        """Cache an answer that reads every row, as each click draws the open panels anew."""
        if question not in self._answers:
            if len(self._answers) >= self._answers_kept:
                del self._answers[next(iter(self._answers))]
            self._answers[question] = ask()
        return self._answers[question].copy()

    def count_in(self, rows: Ints) -> Ints:
        """Count, by slot, how many of some rows, given in rising order, have it on."""
        return np.bincount(self.matrix[rows].indices, minlength=self.matrix.shape[1])

    def totals_of(self, rows: Ints, by_slot: Floats) -> Floats:
        """Sum the values of each row's slots, for some rows given in rising order."""
        totals: Floats = self.matrix[rows] @ by_slot
        return totals

    def count(self) -> Ints:
        """Count, by slot and label, the training rows that have the slot on.

        For a number, there is one column.
        """
        starts, shape = self.matrix.indptr, (self.matrix.shape[1], len(self.labels) or 1)
        table = np.zeros(shape, dtype=np.int32)
        parts = 1 + int(starts[-1]) // max(_ENTRIES_AT_ONCE, table.size)
        for first, last in pairwise(np.linspace(0, len(self.codes), parts + 1, dtype=int)):
            slots = self.matrix.indices[starts[first] : starts[last]]
            codes = np.repeat(self.codes[first:last], np.diff(starts[first : last + 1]))
            if self.codes[first:last].min(initial=0) < 0:
                slots, codes = slots[codes >= 0], codes[codes >= 0]
            # Making it dense adds up the repeated entries, quicker than bincount would.
            ones = np.ones(len(slots), dtype=np.int32)
            table += sparse.coo_array((ones, (slots, codes)), shape=shape).toarray()
        return table

    def sums(self) -> Floats:
        """Sum, by slot and label, the amounts in the training rows."""
        table = np.empty((self.matrix.shape[1], len(self.labels)))
        for code in range(len(self.labels)):
            rows = self.weights[np.flatnonzero(self.codes == code)]
            table[:, code] = np.bincount(rows.indices, rows.data, minlength=len(table))
        return table
