"""Training rows by what they hold, whatever the model: a feature, a likeness, or a twin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.columns import notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Query, stacked
from nbx_widgets.data.information import smoothed_idf
from nbx_widgets.data.schema.cells import cell_text, column_name
from nbx_widgets.data.twins import feature_groups
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError, not_found


@dataclass(frozen=True, eq=False)
class FeatureContext:
    data: Dataset
    slot: int
    holding: bool  # False: the rows that lack the token
    without: Ints  # held-out rows, so that the counts here match its explanation's

    @cached_property
    def rows(self) -> Ints:
        rows = self.data.rows_holding(self.slot)
        if not self.holding:
            rows = np.setdiff1d(np.flatnonzero(self.data.codes >= 0), rows, assume_unique=True)
        return np.setdiff1d(rows, self.without, assume_unique=True)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.data.codes[self.rows], minlength=len(self.data.labels))

    @cached_property
    def sizes(self) -> Ints:
        taken = np.bincount(self.data.codes[self.without], minlength=len(self.data.sizes))
        return self.data.sizes - taken

    def rows_of(self, label: int) -> Ints:
        rows: Ints = self.rows[self.data.codes[self.rows] == label]
        return rows


def rows_with(data: Dataset, feature: str, value: object) -> pd.DataFrame:
    data.need_rows()
    slots = _slots_meant(data, column_name(feature), value)
    return data.table_of(np.unique(np.concatenate([data.rows_holding(slot) for slot in slots])))


def _slots_meant(data: Dataset, name: str, value: object) -> list[int]:
    featurizer, features = data.featurizer, data.features
    if featurizer.feature_named(name) in featurizer.columns:
        name = featurizer.feature_named(name)
    feature = features.positions.get(name, -1)
    if feature not in features.values:
        if not (slots := featurizer.slots_named(name)):
            raise not_found("feature", name, features.names)
        if value is not None:
            raise NbxError(f"{name!r} is a token, so it has no values. Leave value out.")
        return slots
    column = featurizer.columns[name]
    if value is None:
        missing = featurizer.slot(name, column.pieces(None)[0])
        return [slot for slot in featurizer.slots[name].values() if slot != missing] or [-1]
    slot = featurizer.slot(name, column.pieces(value)[0])
    if slot is None:
        raise not_found(f"value of {name}", value, features.values[feature])
    return [slot]


def distances(data: Dataset, query: Query, own_row: int | None) -> tuple[Ints, Floats]:
    """The training rows other than the query's own, and how far each is from the query.

    A number counts in standard deviations, and a category or a gap as 1 if it differs. The tokens
    together count from 0 to √2, by the cosine of the two rows, in which rare tokens weigh more.
    An embedded text counts likewise, by the cosine of the two vectors.
    """
    rows, features = data.typical_positions, data.features
    if data.edit_obstacle or not len(rows):
        raise NbxError(data.edit_obstacle or data.why_no_rows)
    squares, is_token = np.zeros(len(rows)), features.is_token
    if texts := [column.name for column in data.featurizer.embedded_columns]:
        squares += _meaning_squares(data, query, rows)
        is_token = is_token & ~np.isin(features.columns, texts)
    if is_token.any():
        squares += _token_squares(data, query, rows, is_token)
    for feature, value in data.values_in(query).items():
        column = data.values[feature][rows]
        is_known = ~np.isnan(column)
        if np.isnan(value):
            squares += is_known
        elif not notation_of(data.featurizer.columns[features.columns[feature]]):
            squares += column != value
        elif is_known.any() and np.ptp(column[is_known]):
            with np.errstate(over="ignore"):  # an absurd value is simply far from every row
                squares += np.where(is_known, ((column - value) / column[is_known].std()) ** 2, 1)
    is_other = rows != own_row
    return rows[is_other], np.sqrt(squares[is_other])


def _meaning_squares(data: Dataset, query: Query, rows: Ints) -> Floats:
    preprocessor: Any = data.featurizer.preprocessor
    asked = stacked([query.as_read], len(data.featurizer.owners))
    vector = preprocessor.vectors(preprocessor.split(asked)[1])
    numbers = preprocessor.split(data.as_read.weights[rows])[1]
    return np.concatenate(
        [
            ((preprocessor.vectors(numbers[block]) - vector) ** 2).sum(axis=1)
            for block in blocks(len(rows), vector.size)
        ]
    )


def _token_squares(data: Dataset, query: Query, rows: Ints, is_token: Bools) -> Floats:
    held, features = data.matrix[rows], data.features
    holders = np.bincount(held.indices, minlength=held.shape[1])
    weights = smoothed_idf(len(rows), holders) ** 2 * is_token[features.of_slot]
    asked = np.zeros(len(weights))
    asked[query.slots] = weights[query.slots]
    lengths = held @ weights
    cosines = (held @ asked) / np.sqrt(np.maximum(lengths * asked.sum(), 1e-12))
    return np.where((lengths == 0) & (asked.sum() == 0), 0.0, np.maximum(2 - 2 * cosines, 0))


def nearest(data: Dataset, query: Query, own_row: int | None, count: int) -> tuple[Ints, Floats]:
    rows, gaps = distances(data, query, own_row)
    order = np.argsort(gaps, kind="stable")[:count]
    return rows[order], gaps[order]


def nearest_rows(data: Dataset, query: Query, own_row: int | None, count: int) -> pd.DataFrame:
    if not isinstance(count, int | np.integer) or count < 1:
        raise NbxError(f"count must be a whole number from 1 up, not {count!r}.")
    rows, gaps = nearest(data, query, own_row, count)
    frame = data.table_of(rows)
    frame.insert(0, "distance", gaps, allow_duplicates=True)
    return frame


class Twins(NamedTuple):
    rows: Ints  # positions
    disagree: bool  # their labels differ


def twin_groups(data: Dataset) -> list[Twins]:
    """Groups of rows with the same features: first those whose labels differ, then by size."""
    data.need_rows_in_memory()
    rows = data.training_positions
    numbers = pd.factorize(feature_groups(data)[rows])[0]
    has_twin = np.bincount(numbers)[numbers] > 1
    rows, numbers = rows[has_twin], numbers[has_twin]
    order = np.argsort(numbers, kind="stable")
    alike = np.split(rows[order], np.flatnonzero(np.diff(numbers[order])) + 1) if len(rows) else []
    groups = [Twins(group, bool(np.ptp(data.truths[group]))) for group in alike]
    return sorted(groups, key=lambda group: (not group.disagree, -len(group.rows)))


def duplicates(data: Dataset) -> pd.DataFrame:
    records = [
        (row, number, data.label_of(row), group.disagree)
        for number, group in enumerate(twin_groups(data), 1)
        for row in group.rows.tolist()
    ]
    table = pd.DataFrame(records, columns=["row", "group", "label", "disagree"])
    return table.set_index(data.ids_of(table.pop("row").to_numpy(dtype=int)))


def disputed_twins(data: Dataset, groups: Sequence[Twins], decided: Ints) -> tuple[Ints, Floats]:
    """List the twins whose label is in doubt and, by position, the label that speaks against each.

    The latest of the `decided` rows speaks for its group, and otherwise the majority. Where there
    is neither, every row is listed, since any may be the right one.
    """
    rows, suggested = list[int](), np.full(len(data.codes), np.nan)
    turns = np.zeros(len(data.codes), dtype=np.intp)
    turns[decided] = np.arange(1, len(decided) + 1)
    for group in (group.rows for group in groups if group.disagree):
        truths = data.truths[group]
        (first, most), (second, next_most) = Counter(truths.tolist()).most_common(2)
        if turns[group].any():
            against = np.full(len(group), truths[turns[group].argmax()])
        else:
            against = np.where((truths == first) & (most == next_most), second, first)
        suggested[group] = np.where(against != truths, against, np.nan)
        rows += group[against != truths].tolist()
    return np.array(rows, dtype=np.intp), suggested


def plain_repeats(data: Dataset) -> Ints:
    """Find the training rows that equal an earlier one in every column but the id."""
    rows = np.sort(np.concatenate([np.arange(0), *(group.rows for group in twin_groups(data))]))
    cells = data.rows_as_written(rows).drop(
        columns=[data.id_column, data.label_column], errors="ignore"
    )
    cells = cells.set_axis(rows).join(data.hidden_cells(rows))
    texts = cells.map(lambda cell: " ".join(cell_text(cell).split()))
    keys = pd.Series(zip(data.truths[rows], *(column for _, column in texts.items()), strict=True))
    repeats: Ints = rows[keys.duplicated().to_numpy(bool)]
    return repeats
