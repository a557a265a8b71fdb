"""From a table's tokens, categories and numbers to the inputs that suit a built-in model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import Encoder, holds_tokens, notation_of, number_in, numbers_in
from nbx_widgets.data.features import Features
from nbx_widgets.data.information import in_fifths
from nbx_widgets.data.input_map import InputMap
from nbx_widgets.data.matrices import entry_rows, row_sums, stacked
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.schema.cells import MISSING
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse


@dataclass(frozen=True, eq=False)
class Weighing:
    """The inputs are some slots, each times a weight, and then some numbers."""

    slots: Ints
    weights: Floats
    is_tf_idf: Bools  # such counts are damped, and together brought to the length 1
    numbers: Ints  # features
    centres: Floats | None = None  # None leaves the numbers as they are, gaps included
    scales: Floats | None = None

    def __call__(self, counts: Sparse, numbers: Floats) -> Sparse:
        inputs = sparse.csr_array(counts[:, self.slots], dtype=float)
        is_tf_idf = self.is_tf_idf[inputs.indices]
        values = np.where(is_tf_idf, 1 + np.log(inputs.data), inputs.data)
        values *= self.weights[inputs.indices]
        lengths = np.sqrt(row_sums(inputs, values**2 * is_tf_idf))[entry_rows(inputs)]
        inputs.data = np.divide(values, lengths, out=values, where=is_tf_idf & (lengths > 0))
        if self.centres is not None and self.scales is not None:
            numbers = np.nan_to_num((numbers - self.centres) * self.scales)
        if len(self.numbers):
            inputs = sparse.hstack([inputs, sparse.csr_array(numbers)], format="csr")
        inputs.eliminate_zeros()
        return inputs

    def of(self, data: Dataset) -> Sparse:
        counts = data.matrix if data.encoder.is_fixed else data.weights
        return self(counts, _numbers(data, self.numbers))

    def owners(self, features: Features) -> Ints:
        return np.concatenate([features.of_slot[self.slots], self.numbers])


def as_counts(data: Dataset) -> Weighing:
    """Every slot, bins included."""
    count = data.matrix.shape[1]
    return Weighing(np.arange(count), np.ones(count), np.zeros(count, bool), np.arange(0))


def as_one_text(data: Dataset) -> Weighing:
    """Every slot as a word, so that the product of two rows is their cosine."""
    every = as_counts(data)
    return replace(every, weights=_rarity(data), is_tf_idf=~every.is_tf_idf)


def for_linear(data: Dataset, column_weight: float) -> Weighing:
    """TF-IDF for tokens. Categories are one-hot and numbers standardised, both times the weight."""
    features, measured = data.features, _measured(data)
    is_kept = ~np.isin(features.of_slot, measured)
    for feature in measured.tolist():  # that a number is missing may say something too
        if features.values[feature][-1:] == [MISSING]:
            is_kept[features.first_slots[feature] + features.slot_counts[feature] - 1] = True
    is_token = features.is_token[features.of_slot]
    weights = np.where(is_token, _rarity(data), column_weight)
    known = pd.DataFrame(_numbers(data, measured)[data.training_positions])
    centres, spreads = (own.fillna(0).to_numpy(float) for own in (known.mean(), known.std(ddof=0)))
    varies = (known.max() > known.min()).to_numpy(bool)
    scales = np.divide(column_weight, spreads, out=np.zeros(len(measured)), where=varies)
    slots = np.flatnonzero(is_kept)
    return Weighing(slots, weights[slots], is_token[slots], measured, centres, scales)


def for_trees(data: Dataset, most: int) -> Weighing:
    """The tokens, categories and numbers that say most about the label, by chi-squared."""
    labelled, features = data if data.labels else in_fifths(data), data.features
    counts = labelled.count()
    expected = counts.sum(axis=1, keepdims=True) * labelled.sizes / len(labelled)
    strengths = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=1)
    measured = _measured(data)
    slots = np.flatnonzero(~np.isin(features.of_slot, measured))
    by_number = np.bincount(features.of_slot, strengths, len(features))[measured]
    chosen = np.sort(largest(np.concatenate([strengths[slots], by_number]), most))
    slots, measured = (
        slots[chosen[chosen < len(slots)]],
        measured[chosen[chosen >= len(slots)] - len(slots)],
    )
    return Weighing(slots, np.ones(len(slots)), np.zeros(len(slots), bool), measured)


def _rarity(data: Dataset) -> Floats:
    """The smoothed inverse document frequency; 0 for what no training row holds."""
    holders = data.count_in(data.training_positions)
    return np.where(holders > 0, 1 + np.log((1 + len(data)) / (1 + holders)), 0.0)


def _measured(data: Dataset) -> Ints:
    """The features that are numbers or dates."""
    features, columns = data.features, data.encoder.columns
    valued = features.valued.tolist()
    return np.array([at for at in valued if notation_of(columns[features.columns[at]])], np.intp)


def _numbers(data: Dataset, features: Ints) -> Floats:
    return np.array([data.values[at] for at in features.tolist()]).reshape(-1, len(data.codes)).T


@dataclass(frozen=True, eq=False)
class WeighingEncoder(Encoder):
    """It counts how often a row holds each token. Without a weighing, those are the inputs."""

    weighing: Weighing | None = None

    @cached_property
    def input_map(self) -> InputMap | None:
        own, features = self.weighing, self.features
        return None if own is None else InputMap(features, own.owners(features))

    @property
    def reads_numbers(self) -> bool:
        return bool(self.weighing and len(self.weighing.numbers))

    def changes_add(self, columns: Collection[str]) -> bool:
        is_coupled = bool(self.weighing and self.weighing.is_tf_idf.any())
        return not (is_coupled and any(holds_tokens(self.columns[own].kind) for own in columns))

    def reads_something(self, inputs: Sparse) -> Bools:
        is_table = np.full(inputs.shape[0], bool(self.features.values))
        return is_table | super().reads_something(inputs)

    def encode(self, query: object) -> Query:
        return self._weighed(super().encode(query))

    def change(self, query: Query, changes: Changes) -> Query:
        return self._weighed(super().change(query, changes))

    def recall(self, cells: Mapping[str, object], slots: Ints, amounts: Floats | None) -> Query:
        return self._weighed(Query(cells, slots))

    def read_changed(self, query: Query, changes: Sequence[Changes]) -> Sparse:
        return self._inputs([self._counted(Encoder.change(self, query, own)) for own in changes])

    def read_all(self, frame: pd.DataFrame) -> Sparse:
        counts = self.count_all(frame, self.columns, float)
        if self.weighing is None:
            return counts
        names = [self.features.columns[at] for at in self.weighing.numbers.tolist()]
        numbers = [numbers_in(self.columns[name], frame[name]) for name in names]
        return self.weighing(counts, np.array(numbers).reshape(len(names), len(frame)).T)

    def _counted(self, query: Query) -> Query:
        """A token that was switched on, and so is not in the cell, counts once."""
        counts = Counter(
            self.slot(name, piece)
            for name, column in self.columns.items()
            if holds_tokens(column.kind)
            for piece in column.pieces(query.cells.get(name))
        )
        amounts = np.array([counts[slot] or 1 for slot in query.slots.tolist()], dtype=float)
        return Query(query.cells, query.slots, query.ignored, amounts)

    def _inputs(self, queries: Sequence[Query]) -> Sparse:
        counts = stacked(queries, len(self.features.of_slot))
        if self.weighing is None:
            return counts
        columns = [self.columns[self.features.columns[at]] for at in self.weighing.numbers.tolist()]
        numbers = [
            [number_in(own, query.cells.get(own.name)) for own in columns] for query in queries
        ]
        return self.weighing(counts, np.array(numbers).reshape(len(queries), len(columns)))

    def _weighed(self, query: Query) -> Query:
        query = self._counted(query)
        if self.weighing is None:
            return query
        row = self._inputs([query])
        return replace(query, inputs=Query(query.cells, row.indices.astype(np.intp), (), row.data))


def plain(data: Dataset) -> Dataset:
    """As it was loaded, with any edits: a row holds a token or lacks it."""
    encoder = data.encoder
    if not isinstance(encoder, WeighingEncoder):
        return data
    own = Encoder(encoder.columns, encoder.features, encoder.slots)
    return replace(data, encoder=own, amounts=None, inputs=None)


def counted(data: Dataset) -> Dataset:
    """With how often each row holds each token. Edits are made to this form."""
    encoder = data.encoder
    if isinstance(encoder, WeighingEncoder):
        return replace(data, encoder=replace(encoder, weighing=None), inputs=None)
    texts = [n for n, own in encoder.columns.items() if holds_tokens(own.kind) and n in data.frame]
    amounts = data.matrix.astype(float)
    if texts:
        amounts = amounts.maximum(amounts * encoder.count_all(data.frame, texts, float))
    own = WeighingEncoder(encoder.columns, encoder.features, encoder.slots)
    return replace(data, encoder=own, amounts=amounts.sorted_indices())


def weighed(data: Dataset, weighing: Weighing) -> Dataset:
    """From data that is `counted`, or weighed otherwise."""
    assert isinstance(data.encoder, WeighingEncoder)
    return replace(data, encoder=replace(data.encoder, weighing=weighing), inputs=weighing.of(data))
