"""The featurizer, which takes rows to a model's inputs, with a map back to features."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import chain, pairwise
from operator import length_hint
from typing import Any, ClassVar, Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import Column, holds_tokens, notation_of, number_in, numbers_in
from nbx_widgets.data.features import Changes, Features, InputMap, Query, stacked
from nbx_widgets.data.schema.cells import LISTS, as_pandas, column_name, fold
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.errors import NbxError, listed, not_found

_CHARACTERS_AT_ONCE = 10_000_000


class Preprocessor(Protocol):
    """The step from rows to inputs that are not just the slots, such as TF-IDF or an embedding."""

    @property
    def couples_tokens(self) -> bool:
        """Whether one token changes what the others count for."""

    def owners(self, features: Features) -> Ints:
        """Return the feature of each input, or NO_FEATURE."""

    def columns(self, features: Features) -> Sequence[str]:
        """Name the columns whose numbers or cells it needs, besides the counts."""

    def transform(self, counts: Sparse, values: Sequence[Any]) -> Sparse:
        """Return rows x inputs, from rows x slots and the values of each of those columns."""


@dataclass(frozen=True, eq=False)
class Featurizer:
    """Reads rows as slots, and as a model's inputs. Without a preprocessor those are the same."""

    columns: Mapping[str, Column]
    features: Features
    slots: Mapping[str, Mapping[str, int]]  # column, then key
    _: KW_ONLY
    counts_tokens: bool = False  # otherwise a row only holds a token or lacks it
    preprocessor: Preprocessor | None = None
    embedder: Any = None  # the texts' vectors, once there are any; other models keep them too
    is_fixed: ClassVar[bool] = False  # a fitted model's vocabulary never grows

    @cached_property
    def input_map(self) -> InputMap | None:
        """The map from the model's inputs back to features; None if its inputs are the slots."""
        if self.preprocessor is None:
            return None
        return InputMap(self.features, self.preprocessor.owners(self.features))

    @property
    def owners(self) -> Ints:
        """The feature of each of the model's inputs, or NO_FEATURE."""
        return self.input_map.owners if self.input_map else self.features.of_slot

    @cached_property
    def preprocessed_columns(self) -> list[Column]:
        names = self.preprocessor.columns(self.features) if self.preprocessor else ()
        return [self.columns[name] for name in names]

    @property
    def embedded_columns(self) -> list[Column]:
        """The texts that the model reads whole, for their meaning."""
        return [column for column in self.preprocessed_columns if column.kind == "text"]

    @property
    def reads_numbers(self) -> bool:
        """Whether a number itself reaches the model, and not only its bin."""
        return self.is_fixed or any(map(notation_of, self.preprocessed_columns))

    def changes_add(self, columns: Collection[str]) -> bool:
        """Tell whether a change to one feature of these columns leaves every other as it is."""
        if self.preprocessor is None or not self.preprocessor.couples_tokens:
            return True
        return not any(holds_tokens(self.columns[name].kind) for name in columns)

    def reads_something(self, inputs: Sparse) -> Bools:
        """Tell, by row, whether it has any token or value that the model knows."""
        if self.preprocessor and self.features.values:  # a typical value may reach it as 0
            return np.ones(inputs.shape[0], dtype=bool)
        has_slots: Bools = np.diff(inputs.indptr) > 0
        return has_slots

    @cached_property
    def essential(self) -> list[str]:
        """The columns that a test set or a bare row has to have. It may leave dates out."""
        undated = [name for name, column in self.columns.items() if column.kind != "date"]
        return undated or list(self.columns)

    @property
    def headings(self) -> list[str]:
        """The columns to look for in another file."""
        return list(self.columns)

    def blank(self) -> Query:
        """Return a query that says as little as the model allows."""
        return self.encode({})

    def recall(self, cells: Mapping[str, object], slots: Ints, amounts: Floats | None) -> Query:
        """Return the query of a training row."""
        return self._with_inputs(Query(cells, slots, amounts=amounts))

    def table_of(self, rows: Any) -> pd.DataFrame:
        """Put many rows under the names of these columns, as far as they have those.

        They may be a DataFrame, or a list, Series or array of texts, mappings or rows.
        """
        rows = as_pandas(rows)
        if isinstance(rows, pd.DataFrame):
            return rows.set_axis([self._spelled_among(rows.columns, n) for n in rows], axis=1)
        if isinstance(rows, Mapping) or not pd.api.types.is_list_like(rows):
            raise NbxError(
                f"Many rows are a DataFrame, a file or a list of texts, not {type(rows).__name__}."
            )
        ids = rows.index if isinstance(rows, pd.Series) else None
        items = list(rows)
        if all(isinstance(item, Mapping) for item in items):
            return self.table_of(pd.DataFrame(items, ids, None if items else list(self.columns)))
        if len(self.essential) == 1:
            return pd.DataFrame({self.essential[0]: np.fromiter(items, object)}, ids)
        cells = [self._as_row(list(item)) if isinstance(item, LISTS) else None for item in items]
        if None in cells:
            raise NbxError(
                f"The model reads {len(self.columns):,} columns ({listed(self.columns)}). "
                "Give the rows as a DataFrame that has them."
            )
        return pd.DataFrame(cells, ids)

    def read_all(self, frame: pd.DataFrame) -> Sparse:
        """Return rows x inputs, from a table that `read_later_rows` gave."""
        counts = self.count_all(frame, self.columns, float if self.counts_tokens else bool)
        if self.preprocessor is None:
            return counts
        values = [
            numbers_in(column, frame[column.name])
            if notation_of(column)
            else frame[column.name].tolist()
            for column in self.preprocessed_columns
        ]
        return self.preprocessor.transform(counts, values)

    def count_all(self, frame: pd.DataFrame, names: Collection[str], dtype: type) -> Sparse:
        """Return rows x slots: how often some columns hold each, or as `bool` whether they do."""
        # In blocks, as the words of a whole corpus take thirty times the memory of its text.
        lengths = np.zeros(len(frame), np.intp)
        for name in names:
            if holds_tokens(self.columns[name].kind):
                lengths += np.fromiter(map(length_hint, frame[name].tolist()), np.intp)
        cuts = np.flatnonzero(np.diff(lengths.cumsum() // _CHARACTERS_AT_ONCE)) + 1
        parts = [
            self._count_block(frame.iloc[start:end], names, dtype)
            for start, end in pairwise([0, *cuts, len(frame)])
        ]
        return sparse.vstack(parts, format="csr")

    def _count_block(self, frame: pd.DataFrame, names: Iterable[str], dtype: type) -> Sparse:
        rows, slots = [], []
        for name in names:
            column = self.columns[name]
            piece_rows, pieces = _pieces_in(column, frame[name])
            codes, spellings = pd.factorize(np.fromiter(pieces, object))
            known = self.slots[name]
            found = np.array(
                [known.get(column.key(spelling), -1) for spelling in spellings], np.intp
            )[codes]
            rows.append(piece_rows[found >= 0])
            slots.append(found[found >= 0])
        places = np.concatenate(rows, dtype=np.int32), np.concatenate(slots, dtype=np.int32)
        shape = len(frame), len(self.features.of_slot)
        return sparse.coo_array((np.ones(len(places[0]), dtype=dtype), places), shape).tocsr()

    def read_changed(self, query: Query, changes: Sequence[Changes]) -> Sparse:
        """Return rows x inputs: the query after each of several what-ifs."""
        return self._inputs_of([self._counted(self._changed(query, each)) for each in changes])

    def encode(self, query: object) -> Query:
        """Read a string, a list of tokens, a mapping by column or an array row."""
        return self._with_inputs(self._parse(as_pandas(query)))

    def _with_inputs(self, query: Query) -> Query:
        query = self._counted(query)
        if self.preprocessor is None:
            return query
        row = self._inputs_of([query])
        return replace(query, inputs=Query(query.cells, row.indices.astype(np.intp), (), row.data))

    def _counted(self, query: Query) -> Query:
        """Add how often each token is there. One that was switched on counts once."""
        if not self.counts_tokens:
            return query
        counts = Counter(
            self.slot(name, piece)
            for name, column in self.columns.items()
            if holds_tokens(column.kind)
            for piece in column.pieces(query.cells.get(name))
        )
        amounts = np.array([counts[slot] or 1 for slot in query.slots.tolist()], dtype=float)
        return Query(query.cells, query.slots, query.ignored, amounts)

    def _inputs_of(self, queries: Sequence[Query]) -> Sparse:
        counts = stacked(queries, len(self.features.of_slot))
        if self.preprocessor is None:
            return counts
        values = [
            [self.value_in(query, column) for query in queries]
            for column in self.preprocessed_columns
        ]
        return self.preprocessor.transform(counts, values)

    def value_in(self, query: Query, column: Column) -> object:
        """Return a query's number or cell, rewritten if tokens were switched after it was read."""
        cell, features = query.cells.get(column.name), self.features
        if not holds_tokens(column.kind):
            return number_in(column, cell) if notation_of(column) else cell
        slot_of = {piece: self.slot(column.name, piece) for piece in column.pieces(cell)}
        wanted = {
            slot: features.tokens[feature]
            for slot, feature in zip(
                query.slots.tolist(), features.of_slot[query.slots], strict=True
            )
            if features.columns[feature] == column.name
        }
        off = {piece for piece, slot in slot_of.items() if slot is not None and slot not in wanted}
        on = [token for slot, token in wanted.items() if slot not in slot_of.values()]
        return column.toggled(cell, off, on) if off or on else cell

    def _parse(self, query: object) -> Query:
        if isinstance(query, Mapping):
            return self._from_cells(query, strict=True)
        if isinstance(query, pd.Series):
            if not any(self._spelled(name) in self.columns for name in query.index):
                self._refuse_several(query.tolist())
            # A row of a table brings its id and its label along.
            return self._from_cells(query.to_dict(), strict=False)
        if isinstance(query, str | int | float | np.generic | date | timedelta):
            if len(self.essential) > 1:
                raise NbxError(
                    f"The model reads {len(self.columns)} columns ({', '.join(self.columns)}). "
                    f"Say which one this is: {{{next(iter(self.columns))!r}: ...}}."
                )
            return self._from_cells(dict.fromkeys(self.essential, query), strict=True)
        if isinstance(query, pd.DataFrame):
            if len(query) != 1:
                raise NbxError(f"A query is one row, but this table has {len(query)}.")
            return self.encode(query.astype(object).iloc[0])
        if isinstance(query, np.ndarray) or sparse.issparse(query):
            row = query if isinstance(query, np.ndarray) else sparse.csr_array(query).toarray()
            items = np.ravel(row).tolist()
            is_text = bool(items) and all(isinstance(item, str) for item in items)
            cells = self._as_row(items)
            if is_text and cells and len(items) > 1 and not self._are_tokens(items):
                return self._from_cells(cells, strict=True)
            self._refuse_several(items)
            return self._from_list(items)
        if isinstance(query, Iterable):
            items = list(query)
            self._refuse_several(items)
            return self._from_list(items)
        raise NbxError(
            "A query is a string, a list of tokens, a mapping by column or an array row, "
            f"not {type(query).__name__}."
        )

    def slot(self, column: str, piece: str) -> int | None:
        return self.slots[column].get(self.columns[column].key(piece))

    def slots_named(self, token: str) -> list[int]:
        """Return the slots that a feature name, "column = value" or a bare token can mean."""
        feature = self.features.positions.get(token)
        if feature is not None and self.features.is_token[feature]:
            return [int(self.features.first_slots[feature])]
        name, _, value = token.partition(" = ")
        wanted = [(c.name, token) for c in self.columns.values() if holds_tokens(c.kind)]
        if value and name in self.columns:
            wanted.append((name, value))
        found = (self.slot(column, piece) for column, piece in wanted)
        return [slot for slot in found if slot is not None]

    def by_feature(
        self, cells: Mapping[str, object], names: Iterable[str] | None = None
    ) -> dict[str, object]:
        """Return a row by feature: the cell of a column, and the amount of a token."""
        features, columns = self.features, self.columns
        amounts = {
            name: column.amounts(cells.get(name))
            for name, column in columns.items()
            if holds_tokens(column.kind)
        }

        def cell(feature: int) -> object:
            column = features.columns[feature]
            if column not in amounts:
                return cells.get(column)
            return amounts[column].get(columns[column].key(features.tokens[feature]), 0)

        names = features.names if names is None else names
        return {name: cell(features.positions[name]) for name in names}

    def feature_named(self, name: str) -> str:
        """Return a feature's name, given any spelling that a query could have for it."""
        if name in self.features.positions:
            return name
        if (column := self._spelled(name)) in self.features.positions and column in self.columns:
            return column
        found = {int(self.features.of_slot[slot]) for slot in self.slots_named(str(name))}
        tokens = [feature for feature in found if self.features.is_token[feature]]
        return self.features.names[tokens[0]] if len(tokens) == 1 else name

    def under_own_names(self, changes: Changes) -> Changes:
        return Changes(
            tuple(map(self.feature_named, changes.add)),
            tuple(map(self.feature_named, changes.remove)),
            {self._spelled(name): cell for name, cell in changes.cells.items()},
        )

    def change(self, query: Query, changes: Changes) -> Query:
        """Return the query as it would be after what-if changes."""
        return self._with_inputs(self._changed(query, changes))

    def _changed(self, query: Query, changes: Changes) -> Query:
        if not changes:
            return query
        if unknown := [name for name in changes.cells if name not in self.columns]:
            raise not_found("feature column", unknown[0], self.columns)
        changed = self._from_cells({**query.cells, **changes.cells}, strict=False)
        anew = {slot for column in changes.cells for slot in self.slots[column].values()}
        slots = (set(query.slots.tolist()) - anew) | anew.intersection(changed.slots.tolist())
        slots -= {self._token_slot(name) for name in changes.remove}
        slots |= {self._token_slot(name) for name in changes.add}
        return Query(changed.cells, _sorted(slots), changed.ignored)

    def cells_of(self, slots: Ints | list[int]) -> dict[str, list[str]]:
        """Return token lists that stand for the slots, for input that came without raw cells."""
        cells: dict[str, list[str]] = {}
        columns, tokens = self.features.columns, self.features.tokens
        for feature in self.features.of_slot[slots].tolist():
            cells.setdefault(columns[feature], []).append(tokens[feature])
        return cells

    def _token_slot(self, name: str) -> int:
        feature = self.features.position(name)
        if not self.features.is_token[feature]:
            raise NbxError(f"{name!r} is not a token, so it has no switch. Give it a new value.")
        return int(self.features.first_slots[feature])

    def _from_cells(self, given: Mapping[Any, object], *, strict: bool) -> Query:
        cells = {self._spelled(name): cell for name, cell in given.items()}
        stray = [name for name in cells if name not in self.columns]
        if stray and (strict or len(stray) == len(cells)):
            self._refuse_misspelt(stray, cells)
        slots: set[int] = set()
        ignored: dict[str, None] = {}
        for name, column in self.columns.items():
            for piece in column.pieces(cells.get(name)):
                slot = self.slot(name, piece)
                if slot is not None:
                    slots.add(slot)
                else:
                    ignored[piece if holds_tokens(column.kind) else f"{name} = {piece}"] = None
        return Query(cells, _sorted(slots), tuple(ignored))

    def _spelled(self, name: object) -> str:
        if str(name) in self.columns:
            return str(name)
        text = column_name(name)
        return next((known for known in self.columns if fold(known) == fold(text)), text)

    def _spelled_among(self, names: Collection[object], name: object) -> str:
        """Match a heading to a column, unless another heading is exactly that column's name."""
        known = self._spelled(name)
        return known if known == name or known not in names else column_name(name)

    def _refuse_misspelt(self, stray: Sequence[str], cells: Mapping[str, object]) -> None:
        # Extra keys are harmless once every feature column is there.
        if any(name not in cells for name in self.essential):
            raise not_found("feature column", stray[0], self.columns)

    def _from_list(self, items: list[object]) -> Query:
        has_tokens = any(holds_tokens(column.kind) for column in self.columns.values())
        if has_tokens and all(isinstance(item, str) for item in items):
            # ["win lunch"] is no token, but the row of a table with one column.
            if len(items) == len(self.essential) == 1 and not self._are_tokens(items):
                return self.encode(items[0])
            return self._from_tokens([str(item) for item in items])
        if not self.features.values and len(items) == len(self.features):
            slots = np.flatnonzero(np.asarray(items, dtype=float) > 0)
            return Query(self.cells_of(slots), slots)
        if cells := self._as_row(items):
            return self._from_cells(cells, strict=True)
        expected = len(self.columns) if self.features.values else len(self.features)
        raise NbxError(f"An array row needs {expected:,} values, but this one has {len(items):,}.")

    def _as_row(self, items: list[object]) -> dict[str, object] | None:
        for names in (self.columns, self.essential):
            if len(names) == len(items):
                return dict(zip(names, items, strict=True))
        return None

    def _refuse_several(self, items: list[object]) -> None:
        """Refuse a list of texts or of rows, which would pass for one query's tokens."""
        if all(isinstance(item, str) and item in self.features.positions for item in items):
            return
        columns = [column for column in self.columns.values() if holds_tokens(column.kind)]

        def is_query(item: object) -> bool:
            if not isinstance(item, str):
                return isinstance(item, (Mapping, pd.Series, *LISTS))
            if not columns or item in self.features.positions or self.slots_named(item):
                return False
            return all(len(column.pieces(item)) > 1 for column in columns)

        are_texts = all(isinstance(item, str) for item in items)
        is_row = len(items) == len(self.columns) and (self.is_fixed or not are_texts)
        if len(items) > 1 and not is_row and sum(map(is_query, items)) > len(items) / 2:
            raise NbxError(
                f"A query is one row, but this list holds {len(items):,}. Explain each in turn, or "
                "give them all to predict."
            )

    def _are_tokens(self, items: list[object]) -> bool:
        return all(self.slots_named(str(item)) for item in items)

    def _from_tokens(self, tokens: Sequence[str]) -> Query:
        # Where every feature is a token, its position is its slot.
        known = {} if self.features.values else self.features.positions
        found = {token: self.slots_named(token) for token in tokens if token not in known}
        slots = {known[token] for token in tokens if token in known}.union(*found.values())
        unknown = tuple(token for token, matches in found.items() if not matches)
        if not self.features.values:  # no column is left to count as missing
            in_order = _sorted(slots)
            return Query(self.cells_of(in_order), in_order, unknown)
        words = [slot for slot in slots if self.features.value_of(slot) is None]
        cells: dict[object, object] = dict(self.cells_of(sorted(words)).items())
        for slot in slots.difference(words):
            cells[self.features.columns[self.features.of_slot[slot]]] = self.features.value_of(slot)
        query = self._from_cells(cells, strict=True)
        return Query(query.cells, query.slots, unknown + query.ignored)


def _pieces_in(column: Column, cells: "pd.Series[Any]") -> tuple[Ints, Iterable[str]]:
    """Return every piece of every cell, with its row."""
    if notation_of(column):  # many cells are equal, and reading one is slow
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        bins = np.array([column.pieces(cell)[0] for cell in distinct], dtype=object)
        return np.arange(len(cells)), bins[codes]
    pieces = list(map(column.pieces, cells.tolist()))
    lengths = np.fromiter(map(len, pieces), np.intp, len(pieces))
    return np.repeat(np.arange(len(pieces)), lengths), chain.from_iterable(pieces)


def _sorted(slots: Iterable[int]) -> Ints:
    return np.array(sorted(slots), dtype=np.intp)
