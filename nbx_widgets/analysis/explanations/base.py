"""What every explanation has, and how one is made, changed, and restated by another model."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from nbx_widgets.analysis.confidence import confidence
from nbx_widgets.analysis.reasons import reasons
from nbx_widgets.data.features import Features
from nbx_widgets.data.matrices import stacked
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.ranking import largest, winner
from nbx_widgets.data.types import TIE, Floats, Ints, Label, RowId, Sparse, code_of
from nbx_widgets.errors import NbxError
from nbx_widgets.models.evidence import find
from nbx_widgets.models.model import Model

ModelT = TypeVar("ModelT", bound=Model)


@dataclass(frozen=True)
class Row:
    """The row that an explanation is about: one of the data, or one of the test rows."""

    position: int | None  # in the data
    id: RowId
    label: Any  # or its number; None if that is not known
    held_out: bool
    test_position: int | None = None

    @property
    def is_test(self) -> bool:
        return self.test_position is not None


@dataclass(frozen=True, eq=False, repr=False)
class BaseExplanation(ABC, Generic[ModelT]):
    model: ModelT  # for a held-out row, the one that never saw it
    query: Query
    row: Row | None = None
    before: Self | None = None  # in a what-if: the explanation without the changes
    changes: Changes | None = None

    @property
    @abstractmethod
    def score_array(self) -> Floats:
        """By label, finite. For a number, that number alone."""

    @property
    @abstractmethod
    def focus(self) -> list[str]:
        """The features that its paper would draw."""

    @classmethod
    def of(cls, model: ModelT, subject: object, **fields: Any) -> Self:
        """Explain a query, or the query of an explanation by this or another model.

        What-if changes stay, and so does holding out.
        """
        if not isinstance(subject, BaseExplanation):
            return cls(model, model.data.encoder.encode(subject), **fields)._worked_out()
        if isinstance(subject, cls) and subject.model.whole is model and not fields:
            return subject
        if subject.before is not None and subject.changes is not None:
            return cls.of(model, subject.before, **fields).changed_where_known(subject.changes)
        fields, row = cls._carried_over(model, subject) | fields, subject.row
        if subject.row and not subject.row.is_test:
            position = model.data.position(subject.row.id)
            held_out = subject.row.held_out and model.can_hold_out(position)
            row = _row(model, position, held_out)
            model = model.without(position) if held_out else model
        query = subject.query
        if subject.model.data.encoder is not model.data.encoder:
            query = model.data.encoder.encode(query.cells)
        return cls(model, query, row, **fields)._worked_out()

    @classmethod
    def of_row(
        cls, model: ModelT, position: int, held_out: bool | None = None, **fields: Any
    ) -> Self:
        """By default a row is held out if the model does that, and as far as it can be."""
        if held_out is None:
            held_out = model.holds_out_by_default and model.can_hold_out(position)
        row = _row(model, position, held_out)
        model = model.without(position) if held_out else model
        return cls(model, model.data.query_of(position), row, **fields)._worked_out()

    @classmethod
    def of_test_row(cls, model: ModelT, position: int, **fields: Any) -> Self:
        assert model.test is not None
        table, encoder = model.test.as_table(model.data), model.data.encoder
        cells = table.cells_of(position)
        query = encoder.encode({name: cells.get(name) for name in encoder.columns})
        row_id = model.test.ids_beside(model.data)[position : position + 1].tolist()[0]
        row = Row(None, row_id, table.label_of(position), False, position)
        return cls(model, query, row, **fields)._worked_out()

    @classmethod
    def _carried_over(cls, model: ModelT, subject: "BaseExplanation[Any]") -> dict[str, Any]:
        return {}

    def _worked_out(self) -> Self:
        """So that a query which the model cannot take is refused at once."""
        _ = self.score_array
        return self

    def changed(self, changes: Changes, **fields: Any) -> Self:
        """A what-if."""
        encoder = self.model.data.encoder
        changes = encoder.under_own_names(changes)
        query = encoder.change(self.query, changes)
        return replace(self, query=query, before=self, changes=changes, **fields)._worked_out()

    def changed_where_known(self, changes: Changes) -> Self:
        """As `changed`, less the features and columns that an edit has taken away."""
        known, columns = self.features.positions, self.model.data.encoder.columns
        add, remove = (
            tuple(filter(known.__contains__, own)) for own in (changes.add, changes.remove)
        )
        cells = {
            name: own for name, own in changes.cells.items() if name in columns or name in known
        }
        return self.changed(Changes(add, remove, cells))

    def comparing(self, pair: tuple[Label, Label] | None) -> Self:
        """The same explanation, if it holds the parts of every pair of labels."""
        return self

    @property
    def as_reasons(self) -> Self:
        """With its parts measured as its reasons are."""
        return self

    @property
    def original(self) -> Self:
        """The explanation without its what-if changes."""
        return self.before or self

    @property
    def position(self) -> int | None:
        """Of its row in the data."""
        return self.row.position if self.row else None

    @property
    def features(self) -> Features:
        return self.model.features

    @property
    def inputs(self) -> Sparse:
        return stacked([self.query.as_read], len(self.model.data.encoder.owners))

    @property
    def is_exact(self) -> bool:
        """Whether the parts are exact, and not estimates."""
        return self.model.is_exact

    def standard_errors(
        self, a: Label | None = None, b: Label | None = None
    ) -> "pd.Series[float] | None":
        """By feature, of the gains of `a` over `b` or of the contributions; None unless sampled."""
        if self.model.is_exact:
            return None
        errors = self.model.standard_errors(self.inputs, *self.codes_of(a, b))
        return pd.Series(errors, index=self.features.index, name="standard error")

    def codes_of(self, a: Label | None, b: Label | None) -> tuple[int, int]:
        """By default the favourite and the contender; for a number, zeros."""
        if not self.model.labels:
            if a is not None or b is not None:
                raise NbxError(
                    "This model predicts a number, so it has no labels to compare. Leave them out."
                )
            return 0, 0
        first = int(self.ranking[0]) if a is None else self.code(a)
        second = int(self.ranking[self.ranking != first][0]) if b is None else self.code(b)
        if first == second:
            raise NbxError(f"This compares two labels, but both are {a!r}. Choose another one.")
        return first, second

    @property
    def ignored(self) -> list[str]:
        """The query's tokens and values that the model has never seen."""
        return list(self.query.ignored)

    @cached_property
    def ranking(self) -> Ints:
        """Label positions: the one that is chosen, and then the others, the most probable first."""
        if not self.model.labels:
            raise NbxError("This model predicts a number, not a label. Read `output`.")
        return _in_order(self.decision_scores)

    @cached_property
    def decision_scores(self) -> Floats:
        if self.model.goes_by_scores:
            return self.score_array
        scores: Floats = self.model.decision_scores(self.inputs, self.score_array[None])[0]
        return scores

    @property
    def by_score(self) -> Ints:
        """Label positions, the most probable first, whichever is chosen."""
        is_plain = self.model.goes_by_scores or not self.model.labels
        return self.ranking if is_plain else _in_order(self.score_array)

    @property
    def favourite(self) -> Label:
        first = int(self.ranking[0])
        return self.model.labels[first]

    @property
    def contender(self) -> Label:
        second = int(self.ranking[1])
        return self.model.labels[second]

    def code(self, label: Label) -> int:
        return code_of(self.model.labels, label)

    @property
    def lead(self) -> float:
        """The favourite's score less the contender's; below 0 where a threshold chose it."""
        gain = self._total_gain(*self.ranking[:2].tolist())
        return max(gain, 0.0) if self.model.goes_by_scores else gain

    def _total_gain(self, a: int, b: int) -> float:
        return float(self.score_array[a] - self.score_array[b])

    @property
    def is_tie(self) -> bool:
        return self.model.goes_by_scores and self.lead <= TIE

    @cached_property
    def shares(self) -> Floats:
        """The probabilities, in the order of the model's labels."""
        link = self.model.scale.link
        if link is None:
            raise NbxError(f"This {self.model.name} gives no probabilities. Use its scores.")
        return link(self._exact_scores)

    @property
    def _exact_scores(self) -> Floats:
        return self.score_array

    @cached_property
    def confidence(self) -> float | None:
        """The chance that the favourite is right, by the model's record; None if unknown."""
        if not self.model.labels:
            return None
        chance = confidence(
            self.model,
            self.ranking[:1],
            np.array([self.lead]),
            self.inputs,
            self.values.__getitem__,
        )
        return None if math.isnan(chance[0]) else float(chance[0])

    @property
    def reasons(self) -> list[str]:
        """Up to five features that count most between the favourite and the contender."""
        return [self.features.names[at] for at in self._reasons.tolist() if at >= 0]

    @cached_property
    def _reasons(self) -> Ints:
        pair = self.ranking[None, :2] if self.model.labels else np.zeros((1, 2), dtype=np.intp)
        features: Ints = reasons(self.model, self.inputs, pair)[0]
        return features

    @cached_property
    def values(self) -> Mapping[int, float]:
        """As `Dataset.values`, for the query."""
        return self.model.data.values_in(self.query)

    @cached_property
    def present(self) -> Ints:
        """The tokens that the query holds, and the other features that it gives a value."""
        return self.features.of_slot[self.query.slots]

    def describe(self, feature: int) -> str:
        """A feature as the query has it: "cash", "cash ×3", "Sex = male" or "age = 31.5"."""
        if feature in self.query.descriptions:
            return self.query.descriptions[feature]
        features, slot = self.features, self.slot_of(feature)
        if slot is not None:
            return features.describe(slot)
        return features.names[feature] + ("" if features.is_token[feature] else " = (unknown)")

    def slot_of(self, feature: int) -> int | None:
        """The query's slot for a feature; None if it is absent or its value is unknown."""
        found, where = find(self.present, np.array([feature]))
        return int(self.query.slots[where[0]]) if found[0] else None


def test_position(model: Model, row_id: RowId) -> int | None:
    """Of the test row with this id. No row of the data has one of those ids."""
    if model.test is None:
        return None
    places = np.flatnonzero(model.test.ids_beside(model.data).map(str) == str(row_id).strip())
    return int(places[0]) if len(places) else None


def _in_order(scores: Floats) -> Ints:
    first = winner(scores)
    order = largest(scores - scores[first])
    return order if order[0] == first else np.concatenate([[first], order[order != first]])


def _row(model: Model, position: int, held_out: bool) -> Row:
    return Row(position, model.data.id_of(position), model.data.label_of(position), held_out)


AnyExplanation = BaseExplanation[Any]
