"""The encoder of a fitted model: every query and every what-if runs through its own pipeline."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from nbx_widgets.data.encoder import Encoder
from nbx_widgets.data.gathering import Gathering
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.schema.cells import MISSING, cell_text
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.errors import NbxError, not_found

from .matrix_column import BagColumn, number_text, with_amount
from .transformers import Cells, RawColumn, TokenColumn, Transformers, reading
from .value_columns import Category, Measurement

Accepts = Callable[[Ints, Floats], Bools]


@dataclass(frozen=True, eq=False)
class PipelineEncoder(Encoder):
    columns: Mapping[str, RawColumn]
    transformers: Transformers
    output_names: Sequence[str]  # the feature that each of the pipeline's outputs belongs to
    is_gathered: bool  # False where each output is a token of its own
    is_coupled: bool  # rows are normalised, so one token moves the others
    accepts: Accepts | None = None  # which values the classifier can take at which outputs
    is_fixed: ClassVar[bool] = True

    @cached_property
    def _owners(self) -> Ints:
        """By output: its feature, or -1 once an edit has dropped that."""
        positions = self.features.positions
        return np.array([positions.get(name, -1) for name in self.output_names], dtype=np.intp)

    @cached_property
    def gathering(self) -> Gathering | None:
        if not self.is_gathered:
            return None
        return Gathering(self.features, self._owners[self._owners >= 0])

    @property
    def toggles_add(self) -> bool:
        is_presence = self.transformers.threshold == 0 and not self.transformers.moves_zero
        own = [column for column in self.columns.values() if isinstance(column, TokenColumn)]
        return (is_presence or not self.is_coupled) and all(c.toggles_add for c in own)

    def blank(self) -> Query:
        return self.encode({name: column.fill for name, column in self.columns.items()})

    def recall(self, cells: Cells, slots: Ints, amounts: Floats | None) -> Query:
        return self.encode(cells)

    def encode(self, query: object) -> Query:
        if isinstance(query, bytes) and len(self.columns) == 1:
            return self._from_cells(dict.fromkeys(self.columns, query), strict=True)
        if isinstance(query, str) and self._are_counted(query.split()):
            return self._from_list(list(query.split()))
        shape: Sequence[int] = getattr(query, "shape", ())
        if len(shape) == 2 and 1 not in shape:
            raise NbxError(f"A query is one row, but this one has {shape[0]:,}.")
        return super().encode(query)

    def change(self, query: Query, changes: Changes) -> Query:
        if changes.cells:
            given = {self._spelled(name): cell for name, cell in changes.cells.items()}
            first = self.transformers.columns[0]
            if isinstance(first, BagColumn) and given.keys() <= first.places.keys():
                given = {first.name: {**first.amounts(query.cells[first.name]), **given}}
            if stray := [name for name in given if name not in self.columns]:
                raise not_found("feature column", stray[0], self.columns)
            query = self.encode({**query.cells, **given})
        if not (changes.add or changes.remove):
            return query
        present = set(query.slots.tolist())
        off = self.cells_of([self._token_slot(name) for name in changes.remove])
        on = self.cells_of([s for s in map(self._token_slot, changes.add) if s not in present])
        # A BernoulliNB sees a token only when it is there more often than its threshold.
        times = math.floor(self.transformers.threshold or 0) + 1
        cells = dict(query.cells)
        for name, column in self.columns.items():
            if isinstance(column, TokenColumn) and (name in off or name in on):
                toggles = set(off.get(name, ())), on.get(name, ())
                cells[name] = column.toggled(cells[name], *toggles, times)
        return self.encode(cells)

    def arranged(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column for each token becomes the one column of a matrix."""
        first, frame = self.transformers.columns[0], frame.rename(columns=str)
        if not isinstance(first, BagColumn) or not first.places.keys() <= set(frame.columns):
            return frame
        tokens = list(first.tokens)
        with reading("the test set"):
            bags = first.bags(self.transformers.intake.matrix(frame[tokens]))
        return frame.drop(columns=tokens).assign(**{first.name: np.array(bags, dtype=object)})

    def read_all(self, frame: pd.DataFrame, like: Sparse) -> Sparse:
        rows = [self._typed(cells) for cells in frame[list(self.columns)].to_dict("records")]
        with reading("the test set"):
            return self._inputs(self.transformers.transform(self.transformers.raw(rows)))

    def token_slots(self, inputs: Sparse) -> tuple[Ints, Ints]:
        """The rows and the slots of the tokens that are present, from the pipeline's outputs."""
        moved = self.transformers.moved(inputs)
        rows = np.repeat(np.arange(moved.shape[0]), np.diff(moved.indptr))
        owners = self._owners[moved.indices]
        is_token = (owners >= 0) & self.features.is_token[owners]
        return rows[is_token], self.features.first_slots[owners[is_token]]

    def _inputs(self, outputs: Sparse) -> Sparse:
        """The outputs that no edit has dropped."""
        if self.accepts and not (is_fine := self.accepts(outputs.indices, outputs.data)).all():
            at = is_fine.argmin()
            raise NbxError(
                f"The model cannot take this value of {self.output_names[outputs.indices[at]]!r}, "
                f"which reaches it as {number_text(outputs.data[at])}. Use one like those that it "
                "was fitted on."
            )
        is_read = self._owners >= 0
        return outputs if is_read.all() else outputs[:, np.flatnonzero(is_read)].sorted_indices()

    def _typed(self, cells: Mapping[Any, object]) -> dict[str, object]:
        return {
            name: column.fill
            if self._is_dropped(column) and not cell_text(cells.get(name))
            else column.typed(cells.get(name))
            for name, column in self.columns.items()
        }

    def _is_dropped(self, column: RawColumn) -> bool:
        """The pipeline still needs a value for a column that an edit has dropped."""
        return not self.slots[column.name] and not isinstance(column, TokenColumn)

    def _from_cells(self, given: Mapping[Any, object], *, strict: bool) -> Query:
        first, raw_names = self.transformers.columns[0], self.transformers.intake.names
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
            outputs = self.transformers.transform(self.transformers.raw([typed]))
        return self._query(cells | typed, outputs)

    def _query(self, cells: Cells, outputs: Sparse) -> Query:
        inputs, features = self._inputs(outputs), self.features
        slots = set(self.token_slots(outputs)[1].tolist())
        ignored: list[str] = []
        descriptions: dict[int, str] = {}
        for name, column in self.columns.items():
            cell = cells[name]
            if isinstance(column, TokenColumn):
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
            if isinstance(column, Measurement) and piece != MISSING:
                descriptions[features.positions[name]] = (
                    f"{name} = {number_text(column.typed(cell))}"
                )
        read = Query(cells, inputs.indices.astype(np.intp), amounts=inputs.data)
        unknown = tuple(dict.fromkeys(ignored))
        if self.is_gathered:
            return Query(cells, np.array(sorted(slots), np.intp), unknown, None, read, descriptions)
        return Query(cells, read.slots, unknown, read.amounts, None, descriptions)

    def _from_list(self, items: list[object]) -> Query:
        first, names = self.transformers.columns[0], self.transformers.intake.names
        is_words = all(isinstance(item, str) for item in items)
        if len(items) == 1 and isinstance(items[0], list | tuple | np.ndarray):
            return self.encode(items[0])  # one row, as predict takes it
        if is_words and len(self.columns) == 1:
            ((name, column),) = self.columns.items()
            if isinstance(column, TokenColumn) and (column is first or len(items) != len(names)):
                return self._from_cells({name: items}, strict=True)
        if is_words and self._are_counted(items):
            return self._from_cells({name: items.count(name) for name in names}, strict=True)
        if self.transformers.intake.form == "documents":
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
        """Whether these name the columns of a dense matrix of counts, and so are its tokens."""
        if any(isinstance(own, TokenColumn | Category) for own in self.transformers.columns):
            return False
        return bool(words) and set(words) <= set(self.transformers.intake.names)
