"""One query under one model: its scores and decision, and how it is changed and restated."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.analysis.confidence import confidence
from nbx_widgets.analysis.importance import reasons, strongest
from nbx_widgets.data.arrays import largest, winner
from nbx_widgets.data.features import Changes, Features, Query
from nbx_widgets.data.types import TIE, Floats, Ints, Label, RowId, Sparse, code_of
from nbx_widgets.errors import NbxError
from nbx_widgets.models.label_terms import AllRuledOutError, LabelTerms, find
from nbx_widgets.models.model import Contributions, Model, Settings
from nbx_widgets.models.validation import holding_out, validation_of

Pair: TypeAlias = tuple[Label, Label]
Options: TypeAlias = Mapping[str, Any]

_FOCUS_OF_TERMS, _FOCUS_OF_OUTPUT = 5, 8  # as in the two papers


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
class Explanation:
    """An immutable record, the same for every model. `Attribution` shares its answer out."""

    model: Model  # for a held-out row, the one that never saw it
    query: Query
    row: Row | None = None
    options: Options = field(default_factory=dict)  # beyond the model's own
    before: Self | None = None  # in a what-if: the explanation without the changes
    changes: Changes | None = None

    # Making one

    @classmethod
    def of(cls, model: Model, subject: object, options: Options | None = None) -> Self:
        """Explain a query, or the query of an explanation by this or another model.

        What-if changes stay, and so do holding out and the options that this model takes.
        """
        if not isinstance(subject, Explanation):
            return cls(model, model.data.featurizer.encode(subject), None, options or {})._checked()
        if isinstance(subject, cls) and subject.model.whole is model and not options:
            return subject
        if subject.before is not None and subject.changes is not None:
            return cls.of(model, subject.before, options).changed_where_known(subject.changes)
        known = model.capabilities.options
        options = options or {
            name: subject.options[name] for name in subject.options.keys() & known
        }
        row, query = subject.row, subject.query
        if row and not row.is_test:
            model, row = _with_row(model, model.data.position(row.id), row.held_out)
        if subject.model.data.featurizer is not model.data.featurizer:
            query = model.data.featurizer.encode(query.cells)
        return cls(model, query, row, options)._checked()

    @classmethod
    def of_row(
        cls,
        model: Model,
        position: int,
        held_out: bool | None = None,
        options: Options | None = None,
    ) -> Self:
        """Explain a row of the data, held out if that is asked for or usual, and possible."""
        if held_out is None:
            held_out = holds_out_by_default(model)
        model, row = _with_row(model, position, held_out)
        return cls(model, model.data.query_of(position), row, options or {})._checked()

    @classmethod
    def of_test_row(cls, model: Model, position: int, options: Options | None = None) -> Self:
        assert model.test is not None
        table, featurizer = model.test.as_table(model.data), model.data.featurizer
        cells = table.cells_of(position)
        query = featurizer.encode({name: cells.get(name) for name in featurizer.columns})
        row_id = model.test.ids_beside(model.data)[position : position + 1].tolist()[0]
        row = Row(None, row_id, table.label_of(position), False, position)
        return cls(model, query, row, options or {})._checked()

    @classmethod
    def of_id(
        cls,
        model: Model,
        row_id: RowId,
        held_out: bool | None = None,
        options: Options | None = None,
    ) -> Self:
        """Explain the test row with this id or, if there is none, the row of the data."""
        if (place := test_position(model, row_id)) is not None:
            return cls.of_test_row(model, place, options)
        return cls.of_row(model, model.data.position(row_id), held_out, options)

    @classmethod
    def blank(cls, model: Model) -> Self:
        """Explain a query with no tokens and typical values, for a model that has no rows."""
        featurizer, settings = model.data.featurizer, model.settings()
        query = featurizer.blank()
        if settings.reference:
            typical = settings.reference.cells
            known = {name: typical[name] for name in query.cells if typical.get(name) is not None}
            query = featurizer.encode({**query.cells, **known})
        elif settings.method in ("reference", "integrated_gradients"):
            raise NbxError(
                "The dashboard needs rows, or a row to compare with: dashboard(model, X, y) or "
                'dashboard(model, reference=row). Only method="floor" needs neither.'
            )
        try:
            return cls(model, query)._checked()
        except AllRuledOutError as error:  # an unsmoothed model can insist on some tokens
            needed = min(filter(None, error.names), key=len)
            return cls(model, featurizer.change(query, Changes(tuple(needed))))

    def _checked(self) -> Self:
        """Refuse at once a query or an option that the model cannot take."""
        if (
            self.query.ignored
            and (wider := self.model.with_words_of(self.inputs)) is not self.model
        ):
            featurizer, before = wider.data.featurizer, self.before
            if before and self.changes:
                query = featurizer.change(before.query, self.changes)
            else:
                query = featurizer.encode(self.query.cells)
            return replace(self, model=wider, query=query)._checked()
        if self.label_terms is None:
            _ = self.output_parts
        if "threshold" not in self.options:
            return self
        model = self.model.with_settings(self.settings)
        return self if model is self.model else replace(self, model=model)

    # Changing it

    def changed(self, changes: Changes) -> Self:
        """Return a what-if. The output of a network stays that of the same two labels."""
        featurizer, options = self.model.data.featurizer, self.options
        if "labels" in self.model.capabilities.options and self.model.labels:
            options = {**options, "labels": self.output_labels}
        changes = featurizer.under_own_names(changes)
        query = featurizer.change(self.query, changes)
        return replace(self, query=query, options=options, before=self, changes=changes)._checked()

    def changed_where_known(self, changes: Changes) -> Self:
        """As `changed`, less the features and columns that an edit has taken away."""
        known, columns = self.features.positions, self.model.data.featurizer.columns
        add = tuple(name for name in changes.add if name in known)
        remove = tuple(name for name in changes.remove if name in known)
        cells = {
            name: cell for name, cell in changes.cells.items() if name in columns or name in known
        }
        return self.changed(Changes(add, remove, cells))

    def with_options(self, **options: Any) -> Self:
        before = self.before and self.before.with_options(**options)
        return replace(self, options={**self.options, **options}, before=before)._checked()

    def comparing(self, pair: Pair | None) -> Self:
        """Turn to two labels. Only an output in log-odds depends on which two."""
        if self.model.capabilities.unit == "log-odds" and pair != self.output_labels:
            return self.with_options(labels=pair)
        return self

    @property
    def original(self) -> Self:
        """The explanation without its what-if changes."""
        return self.before or self

    # The query

    @property
    def position(self) -> int | None:
        """The position of its row in the data."""
        return self.row.position if self.row else None

    @property
    def features(self) -> Features:
        return self.model.features

    @property
    def inputs(self) -> Sparse:
        return self.model.inputs_of(self.query)

    @property
    def ignored(self) -> list[str]:
        """The query's tokens and values that the model has never seen."""
        return list(self.query.ignored)

    @cached_property
    def values(self) -> Mapping[int, float]:
        """The query's numbers and categories, as in `Dataset.values`."""
        return self.model.data.values_in(self.query)

    @cached_property
    def present(self) -> Ints:
        """The tokens that the query holds, and the other features that it gives a value."""
        return self.features.of_slot[self.query.slots]

    def slot_of(self, feature: int) -> int | None:
        """Return the query's slot for a feature; None if it is absent or its value is unknown."""
        found, where = find(self.present, np.array([feature]))
        return int(self.query.slots[where[0]]) if found[0] else None

    def describe(self, feature: int) -> str:
        """Name a feature as the query has it: "cash", "cash ×3", "Sex = male" or "age = 31.5"."""
        if feature in self.query.descriptions:
            return self.query.descriptions[feature]
        features, slot = self.features, self.slot_of(feature)
        if slot is not None:
            return features.describe(slot)
        return features.names[feature] + ("" if features.is_token[feature] else " = (unknown)")

    def positions(self, names: Sequence[str]) -> Ints:
        """Find features by any spelling of their names."""
        spelt = map(self.model.data.featurizer.feature_named, names)
        return np.array([self.features.position(name) for name in spelt], dtype=np.intp)

    # What the model says

    @cached_property
    def settings(self) -> Settings:
        return self.model.settings(self.options)

    @cached_property
    def label_terms(self) -> LabelTerms | None:
        """Each label's term for each feature; None for a model that shares out one output."""
        return self.model.label_terms(self.query)

    @cached_property
    def output_parts(self) -> Contributions:
        """The parts of this row's one output."""
        return self.model.contributions(self.inputs, self.settings, None)

    @property
    def output_labels(self) -> Pair | None:
        """The label that a positive part of the output speaks for, and the one against."""
        if self.output_parts.pairs is None:
            return None
        first, second = self.output_parts.pairs[0].tolist()
        return self.model.labels[first], self.model.labels[second]

    @cached_property
    def score_array(self) -> Floats:
        """The scores by label, all finite. For a number, that number alone."""
        terms = self.label_terms
        return terms.scores if terms else self.model.scores(self.inputs)[0]

    @property
    def ruled_out(self) -> Mapping[int, list[str]]:
        """The features that leave a label no chance, by its position; none if its prior is zero."""
        blamed = self.label_terms.ruled_out if self.label_terms else {}
        return {code: [self.features.names[at] for at in blamed[code]] for code in blamed}

    @property
    def true_scores(self) -> Floats:
        """The scores, with minus infinity for a label that is ruled out."""
        scores = self.score_array.copy()
        scores[list(self.ruled_out)] = -np.inf
        return scores

    @cached_property
    def chances(self) -> Floats:
        """The probabilities, in the order of the model's labels."""
        link = self.model.scale.link
        if link is None:
            raise NbxError(f"This {self.model.name} gives no probabilities. Use its scores.")
        return link(self.true_scores)

    @cached_property
    def decision_scores(self) -> Floats:
        if self.model.goes_by_scores:
            return self.score_array
        scores: Floats = self.model.decision_scores(self.inputs, self.score_array[None])[0]
        return scores

    @cached_property
    def ranking(self) -> Ints:
        """Label positions: the one that is chosen, and then the others, the most probable first."""
        if not self.model.labels:
            raise NbxError("This model predicts a number, not a label. Read `output`.")
        return _in_order(self.decision_scores)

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

    @property
    def top_pair(self) -> Pair | None:
        """The favourite and the contender; None for a number."""
        return (self.favourite, self.contender) if self.model.labels else None

    def code(self, label: Label) -> int:
        return code_of(self.model.labels, label)

    def codes_of(self, a: Label | None, b: Label | None) -> tuple[int, int]:
        """Find two labels: by default the favourite and the contender; for a number, zeros."""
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

    def total_gain(self, a: Label, b: Label) -> float:
        """Return log2 of how many times likelier `a` is than `b`, or else their scores' difference.

        It is infinite if exactly one of the two is ruled out.
        """
        first, second, ruled_out = self.code(a), self.code(b), self.ruled_out
        if (first in ruled_out) != (second in ruled_out):
            return math.inf if second in ruled_out else -math.inf
        return float(self.score_array[first] - self.score_array[second])

    @property
    def lead(self) -> float:
        """The favourite's score less the contender's; below 0 where a threshold chose it."""
        gain = self.total_gain(self.favourite, self.contender)
        return max(gain, 0.0) if self.model.goes_by_scores else gain

    @property
    def is_tie(self) -> bool:
        return self.model.goes_by_scores and self.lead <= TIE

    @cached_property
    def confidence(self) -> float | None:
        """The chance that the favourite is right, by the model's record; None if unknown."""
        if not self.model.labels:
            return None
        leads, numbers_of = np.array([self.lead]), self.values.__getitem__
        featurizer, row = self.model.data.featurizer, self.row

        def cells_of(name: str) -> list[object]:
            if featurizer.is_fixed:  # its what-ifs are made in the cells themselves
                return [self.query.cells.get(name)]
            return [featurizer.value_in(self.query, featurizer.columns[name])]

        is_known = row and not row.is_test and row.label is not None and self.original is self
        cells = None if is_known else cells_of  # a training row is familiar
        (chance,) = confidence(self.model, self.ranking[:1], leads, self.inputs, numbers_of, cells)
        return None if math.isnan(chance) else float(chance)

    # Why

    @property
    def is_exact(self) -> bool:
        """Whether the parts are exact, and not estimates."""
        return self.model.capabilities.is_exact and self.settings.is_exact

    def standard_errors(
        self, a: Label | None = None, b: Label | None = None
    ) -> "pd.Series[float] | None":
        """Return, by feature, those of the gains or the contributions; None unless sampled."""
        if self.model.capabilities.is_exact:
            return None
        errors = self.model.standard_errors(self.inputs, *self.codes_of(a, b))
        if errors is None:
            return None
        return pd.Series(errors, index=self.features.index, name="standard error")

    @property
    def reasons(self) -> list[str]:
        """The five features, at most, that count most between the favourite and the contender."""
        pairs = self.ranking[None, :2] if self.model.labels else None
        if self.label_terms and pairs is not None:
            features = reasons(self.model, self.inputs, pairs)
        else:  # by this explanation's own method and reference
            parts = self.model.contributions(self.inputs, self.settings, pairs).parts
            features = strongest(sparse.csr_array(parts), is_lead=pairs is not None)
        return [self.features.names[at] for at in features[0].tolist() if at >= 0]

    @property
    def focus(self) -> list[str]:
        """The features that its paper would draw."""
        terms = self.label_terms
        features = self._focus_of_terms(terms) if terms else self._focus_of_output()
        return [self.features.names[feature] for feature in features.tolist()]

    def _focus_of_terms(self, terms: LabelTerms) -> Ints:
        """Find those that speak most for the favourite, against all labels together."""
        label, capabilities = int(self.ranking[0]), self.model.capabilities
        best = terms.strongest(label, _FOCUS_OF_TERMS)
        if capabilities.has_counts and capabilities.has_absent_terms:
            return best
        # Here an absent token may have no term, and would fill the focus with empty segments.
        candidates = np.union1d(self.present, best)
        table = terms.terms(candidates)
        matters = table.any(axis=1) | np.isin(candidates, self.present)
        gains = table.shape[1] * table[:, label] - table.sum(axis=1)
        focus: Ints = candidates[matters][largest(gains[matters], _FOCUS_OF_TERMS)]
        return focus

    def _focus_of_output(self) -> Ints:
        """Find the largest parts. An absent token that contributes nothing is left out."""
        parts = self.output_parts.parts[0]
        by_size = np.argsort(-np.abs(parts), kind="stable")
        matters = (parts != 0) | ~self.features.is_token
        focus: Ints = by_size[matters[by_size]][:_FOCUS_OF_OUTPUT]
        return focus


def holds_out_by_default(model: Model) -> bool:
    """A built-in model or one that counts would let a row vote for itself. A user's own answers."""
    return model.capabilities.has_counts or not model.is_prefit


def test_position(model: Model, row_id: RowId) -> int | None:
    """Find the test row with this id. No row of the data has one of those ids."""
    if model.test is None:
        return None
    places = np.flatnonzero(model.test.ids_beside(model.data).map(str) == str(row_id).strip())
    return int(places[0]) if len(places) else None


def _with_row(model: Model, position: int, held_out: bool) -> tuple[Model, Row]:
    held_out = held_out and validation_of(model).can_hold_out(position)
    row = Row(position, model.data.id_of(position), model.data.label_of(position), held_out)
    return holding_out(model, position) if held_out else model, row


def _in_order(scores: Floats) -> Ints:
    first = winner(scores)
    order = largest(scores - scores[first])
    return order if order[0] == first else np.concatenate([[first], order[order != first]])
