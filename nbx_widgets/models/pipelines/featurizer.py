"""The featurizer of a fitted model: every query and what-if runs through its own transformers."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import entry_rows
from nbx_widgets.data.features import Changes, InputMap, Query
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.cells import MISSING, as_array, as_pandas, cell_text
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.pipelines.columns import (
    BagColumn,
    ExactCategoryColumn,
    NumberColumn,
    VectorisedColumn,
    number_text,
    with_amount,
)
from nbx_widgets.models.pipelines.lineage import InputFormat, default_names, tidied

FittedTokenColumn: TypeAlias = VectorisedColumn | BagColumn
RawColumn: TypeAlias = FittedTokenColumn | ExactCategoryColumn | NumberColumn
Cells: TypeAlias = Mapping[str, object]


class NotFiniteError(ValueError):
    """The transformers gave a value that is not finite, at some row and output."""

    def __init__(self, row: int, output: int) -> None:
        super().__init__("a value is missing or infinite. Fill it in.")
        self.row, self.output = row, output


@contextmanager
def reading(subject: str) -> Iterator[None]:
    """Turn scikit-learn's objections to the input into one line."""
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise NbxError(f"The model cannot read {subject}: {reason}") from error


@dataclass(frozen=True, eq=False)
class Transformers:
    input_format: InputFormat
    columns: Sequence[RawColumn]  # every one, though some may not reach the model
    steps: Sequence[Any]
    threshold: float | None  # a BernoulliNB's binarize
    moves_zero: bool
    passes_gaps: bool  # the estimator takes NaN, and says itself if it takes no infinity

    def raw(self, typed: Mapping[str, Sequence[object]], count: int) -> Any:
        """Join typed cells by column, as the model takes them. A column not given gets a filler."""
        columns = [
            column.array(typed.get(column.name, [column.fill] * count)) for column in self.columns
        ]
        if isinstance(first := self.columns[0], BagColumn):
            return self.input_format.of_matrix(first.matrix(columns[0]))
        return self.input_format.of_columns(columns)

    def raw_rows(self, rows: Sequence[Cells]) -> Any:
        return self.raw({name: [cells[name] for cells in rows] for name in rows[0]}, len(rows))

    def raw_table(self, frame: pd.DataFrame, read: Collection[str]) -> Any:
        """Return rows of X in their types. Added rows may lack the columns that are not `read`."""
        if isinstance(first := self.columns[0], BagColumn):
            return self.input_format.of_matrix(first.matrix(frame[first.name].tolist()))
        for column in self.columns:
            cells = frame[column.name]
            if column.name not in read and cells.dtype != "category" and cells.hasnans:
                filled = cells.astype(object).where(cells.notna(), column.fill)
                frame = frame.assign(**{column.name: filled.infer_objects()})
            elif isinstance(column, NumberColumn) and cells.dtype == "Int64" and cells.hasnans:
                frame = frame.assign(**{column.name: cells.astype(float)})  # few steps take pd.NA
        return self.input_format.of_table(frame)

    def transform(self, raw: Any) -> Sparse:
        for step in self.steps:
            raw = step.transform(raw)
        inputs = tidied(raw)
        if not self.passes_gaps and not (is_finite := np.isfinite(inputs.data)).all():
            first = is_finite.argmin()
            raise NotFiniteError(entry_rows(inputs)[first], inputs.indices[first])
        return inputs if self.threshold is None else tidied(inputs > self.threshold)

    def moved(self, inputs: Sparse) -> Sparse:
        """Return where the inputs differ from those of a row without tokens."""
        if not self.moves_zero:
            return inputs
        return sparse.csr_array(~np.isclose(inputs.toarray(), self._without_tokens, 1e-6, 1e-12))

    @cached_property
    def _without_tokens(self) -> Floats:
        inputs: Floats = self.transform(self.raw({}, 1)).toarray()
        return inputs


class InputRange(NamedTuple):
    """The values other than 0 that a model can take as inputs."""

    above: float
    below: float | Ints = math.inf  # one for all inputs, or one each
    is_whole: bool = False

    def holds(self, inputs: Ints, values: Floats) -> Bools:
        below = self.below[inputs] if isinstance(self.below, np.ndarray) else self.below
        is_within: Bools = (values > self.above) & (values < below)
        return is_within & (values % 1 == 0) if self.is_whole else is_within


@dataclass(frozen=True, eq=False)
class PipelineFeaturizer(Featurizer):
    columns: Mapping[str, RawColumn]
    transformers: Transformers
    output_names: Sequence[str]  # the feature that each of the pipeline's outputs belongs to
    is_gathered: bool  # False where each output is a token of its own
    coupled: frozenset[str]  # the columns that are normalised, so that one feature moves others
    allowed: InputRange | None = None

    is_fixed: ClassVar[bool] = True

    @cached_property
    def _owners(self) -> Ints:
        """The feature of each output, or -1 once an edit has dropped that."""
        positions = self.features.positions
        return np.array([positions.get(name, -1) for name in self.output_names], dtype=np.intp)

    @cached_property
    def kept_outputs(self) -> Ints:
        return np.flatnonzero(self._owners >= 0)

    @cached_property
    def input_map(self) -> InputMap | None:
        if not self.is_gathered:
            return None
        return InputMap(self.features, self._owners[self.kept_outputs])

    @property
    def headings(self) -> list[str]:
        first = self.transformers.columns[0]
        return [first.name, *first.tokens] if isinstance(first, BagColumn) else list(self.columns)

    def changes_add(self, columns: Collection[str]) -> bool:
        is_presence = self.transformers.threshold == 0 and not self.transformers.moves_zero
        texts = [c for name in columns if isinstance(c := self.columns[name], FittedTokenColumn)]
        return (is_presence or self.coupled.isdisjoint(columns)) and all(
            c.toggles_add for c in texts
        )

    def reads_something(self, inputs: Sparse) -> Bools:
        if self.features.values:
            return np.ones(inputs.shape[0], dtype=bool)
        return super().reads_something(self.transformers.moved(inputs))

    def blank(self) -> Query:
        return self.encode({name: column.fill for name, column in self.columns.items()})

    def recall(self, cells: Cells, slots: Ints, amounts: Floats | None) -> Query:
        return self.encode(cells)

    def _parse(self, query: object) -> Query:
        with reading("this query"):
            query = self.transformers.input_format.flat(as_array(query))
        if isinstance(query, pd.Series) and self._goes_by_place(query.index):
            query = query.tolist()
        if isinstance(query, bytes) and len(self.columns) == 1:
            return self._from_cells(dict.fromkeys(self.columns, query), strict=True)
        if isinstance(query, str) and self._are_counted(query.split()):
            return self._from_list(list(query.split()))
        shape: Sequence[int] = getattr(query, "shape", ())
        if len(shape) == 2 and 1 not in shape:
            raise NbxError(
                f"A query is one row, but this one has {shape[0]:,}. "
                "For several rows, use predict; for a network or a regressor, also explain_many."
            )
        return super()._parse(query)

    def change(self, query: Query, changes: Changes) -> Query:
        return self.encode(self._changed_cells(query, changes)) if changes else query

    def read_changed(self, query: Query, changes: Sequence[Changes]) -> Sparse:
        with reading("this query"):
            rows = [self._typed(self._changed_cells(query, each)) for each in changes]
            return self._inputs(self.transformers.transform(self.transformers.raw_rows(rows)))

    def _changed_cells(self, query: Query, changes: Changes) -> dict[str, object]:
        given = {self._spelled(name): cell for name, cell in changes.cells.items()}
        first = self.transformers.columns[0]
        if given and isinstance(first, BagColumn) and given.keys() <= first.places.keys():
            given = {first.name: {**first.amounts(query.cells[first.name]), **given}}
        if stray := [name for name in given if name not in self.columns]:
            raise not_found("feature column", stray[0], self.columns)
        cells = {**query.cells, **given}
        if not (changes.add or changes.remove):
            return cells
        has_new_text = any(isinstance(self.columns[name], FittedTokenColumn) for name in given)
        present = set((self.encode(cells) if has_new_text else query).slots.tolist())
        off = self.cells_of([self._token_slot(name) for name in changes.remove])
        on = self.cells_of([s for s in map(self._token_slot, changes.add) if s not in present])
        for name, column in self.columns.items():
            if isinstance(column, FittedTokenColumn) and (name in off or name in on):
                cells[name] = column.toggled(cells[name], set(off.get(name, ())), on.get(name, ()))
        return cells

    def table_of(self, rows: Any) -> pd.DataFrame:
        """Read rows that may also come as X did. A matrix of tokens becomes one column."""
        input_format = self.transformers.input_format
        with reading("these rows"):
            rows = input_format.flat(as_array(as_pandas(rows)))
        first, names = self.transformers.columns[0], list(input_format.names)
        if input_format.form == "documents" or not _is_grid(rows):
            return super().table_of(rows)
        if isinstance(rows, pd.DataFrame):
            renamed = dict(zip(input_format.fitted_names or (), names, strict=False))
            rows = rows.rename(columns=str if set(names) & set(map(str, rows)) else renamed)
            if rows.shape[1] == len(names) and self._goes_by_place(rows.columns):
                rows = rows.set_axis(names, axis=1)
            if not isinstance(first, BagColumn) or not set(names) <= set(rows.columns):
                return super().table_of(rows)
        with reading("these rows"):
            if not isinstance(first, BagColumn):
                return input_format.table(rows)
            bags = np.fromiter(first.bags(input_format.matrix(rows)), object)
        others = rows.drop(columns=names) if isinstance(rows, pd.DataFrame) else pd.DataFrame()
        return others.assign(**{first.name: bags})

    def _goes_by_place(self, headings: "pd.Index[Any]") -> bool:
        """Tell whether order decides, as it does where either side only numbers its columns."""
        input_format = self.transformers.input_format
        names = list(input_format.names)
        if input_format.form == "documents" or {*names, *self.columns} & set(map(str, headings)):
            return False
        is_numbered = headings.dtype.kind in "iu" or names == default_names(len(names))
        return is_numbered and len(headings) == len(names)

    def typed_columns(self, frame: pd.DataFrame) -> dict[str, Sequence[object]]:
        """Return the cells that `read_later_rows` gave, as the pipeline takes them."""
        return {
            name: column.typed_all(frame[name])
            for name, column in self.columns.items()
            if not self._is_dropped(column)
        }

    def read_all(self, frame: pd.DataFrame) -> Sparse:
        if not len(frame):
            return sparse.csr_array((0, len(self.owners)))
        with reading("these rows"):
            raw = self.transformers.raw(self.typed_columns(frame), len(frame))
            return self._inputs(self.transformers.transform(raw))

    def token_slots(self, inputs: Sparse) -> tuple[Ints, Ints]:
        """Return the rows and slots of the tokens that are present in the pipeline's outputs."""
        moved = self.transformers.moved(inputs)
        rows = np.repeat(np.arange(moved.shape[0]), np.diff(moved.indptr))
        owners = self._owners[moved.indices]
        is_token = (owners >= 0) & self.features.is_token[owners]
        return rows[is_token], self.features.first_slots[owners[is_token]]

    def _inputs(self, outputs: Sparse) -> Sparse:
        """Return the outputs that no edit has dropped."""
        if (
            self.allowed
            and not (is_fine := self.allowed.holds(outputs.indices, outputs.data)).all()
        ):
            at = is_fine.argmin()
            raise NbxError(
                f"The model cannot take this value of {self.output_names[outputs.indices[at]]!r}, "
                f"which reaches it as {number_text(outputs.data[at])}. Use one like those that it "
                "was fitted on."
            )
        kept = self.kept_outputs
        return outputs if len(kept) == outputs.shape[1] else outputs[:, kept].sorted_indices()

    def _typed(self, cells: Mapping[Any, object]) -> dict[str, object]:
        return {
            name: column.fill
            if self._is_dropped(column) and not cell_text(cells.get(name))
            else column.typed(cells.get(name))
            for name, column in self.columns.items()
        }

    def _is_dropped(self, column: RawColumn) -> bool:
        """Tell whether an edit dropped a column, for which the pipeline still needs a value."""
        return not self.slots[column.name] and not isinstance(column, FittedTokenColumn)

    def _from_cells(self, given: Mapping[Any, object], *, strict: bool) -> Query:
        first, raw_names = self.transformers.columns[0], self.transformers.input_format.names
        if isinstance(first, BagColumn) and isinstance(given.get(first.name, 0), Real):
            # Amounts by token. A row of a table brings its id and its label along.
            given = {
                first.name: {t: n for t, n in given.items() if strict or str(t) in first.places}
            }
        cells = {self._spelled(name): cell for name, cell in given.items()}
        stray = [name for name in cells if name not in self.columns and name not in raw_names]
        if stray and (strict or len(stray) == len(cells)):
            self._refuse_misspelt(stray, cells)
        with reading("this query"):
            typed = self._typed(cells)
            outputs = self.transformers.transform(self.transformers.raw_rows([typed]))
        return self._query(cells | typed, outputs)

    def _query(self, cells: Cells, outputs: Sparse) -> Query:
        inputs, features = self._inputs(outputs), self.features
        slots = set(self.token_slots(outputs)[1].tolist())
        ignored: list[str] = []
        descriptions: dict[int, str] = {}
        for name, column in self.columns.items():
            cell = cells[name]
            if isinstance(column, FittedTokenColumn):
                for token, amount in column.amounts(cell).items():
                    slot = self.slots[name].get(token)
                    if slot is None:
                        ignored.append(token)
                    elif amount != 1 and self.transformers.threshold is None:
                        feature = int(features.of_slot[slot])
                        descriptions[feature] = with_amount(features.names[feature], amount)
                continue
            piece = column.pieces(cell)[0]
            if (slot := self.slot(name, piece)) is None:
                ignored += [] if self._is_dropped(column) else [f"{name} = {piece}"]
                continue
            slots.add(slot)
            if isinstance(column, NumberColumn) and piece != MISSING:
                descriptions[features.positions[name]] = (
                    f"{name} = {number_text(column.typed(cell))}"
                )
        read = Query(cells, inputs.indices.astype(np.intp), amounts=inputs.data)
        unknown = tuple(dict.fromkeys(ignored))
        if self.is_gathered:
            return Query(cells, np.array(sorted(slots), np.intp), unknown, None, read, descriptions)
        return Query(cells, read.slots, unknown, read.amounts, None, descriptions)

    def _from_list(self, items: list[object]) -> Query:
        first, names = self.transformers.columns[0], self.transformers.input_format.names
        is_words = all(isinstance(item, str) for item in items)
        if len(items) == 1 and isinstance(items[0], list | tuple | np.ndarray):
            return self.encode(items[0])  # one row, as predict takes it
        if is_words and len(self.columns) == 1:
            ((name, column),) = self.columns.items()
            if isinstance(column, FittedTokenColumn) and (
                column is first or len(items) != len(names)
            ):
                return self._from_cells({name: items}, strict=True)
        if is_words and self._are_counted(items):
            return self._from_cells({name: items.count(name) for name in names}, strict=True)
        if self.transformers.input_format.form == "documents":
            raise NbxError("The pipeline reads texts, so a query is a string or a list of words.")
        if len(items) != len(names):
            raise NbxError(
                f"An array row needs {len(names):,} values, but this one has {len(items):,}."
            )
        pairs = zip(names, items, strict=True)
        if isinstance(first, BagColumn):
            amounts = {token: amount for token, amount in pairs if amount != 0}
            return self._from_cells({first.name: amounts}, strict=True)
        return self._from_cells(dict(pairs), strict=True)

    def _are_counted(self, words: Sequence[object]) -> bool:
        """Tell whether these words name the columns of a dense matrix of counts."""
        if any(
            isinstance(column, FittedTokenColumn | ExactCategoryColumn)
            for column in self.transformers.columns
        ):
            return False
        return bool(words) and set(words) <= set(self.transformers.input_format.names)


def _is_grid(rows: Any) -> bool:
    """Tell rows x raw columns from a list of texts, of token lists or of mappings."""
    if isinstance(rows, list | tuple):
        is_nested = bool(rows) and all(isinstance(row, list | tuple | np.ndarray) for row in rows)
        return is_nested and not all(isinstance(cell, str) for row in rows for cell in row)
    return getattr(rows, "ndim", 1) == 2
