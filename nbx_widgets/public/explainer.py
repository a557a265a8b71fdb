"""A model together with its training data: the object that answers users' questions."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast, overload

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits import batch as editing
from nbx_widgets.data.features import Features
from nbx_widgets.data.query import Changes, Query
from nbx_widgets.data.schema.frames import column_name
from nbx_widgets.data.search import RowSearch
from nbx_widgets.data.types import Floats, Ints, Label, RowId
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.additive import Additive, AllRuledOutError
from nbx_widgets.models.held_out import HeldOut
from nbx_widgets.models.naive_bayes import influence
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counting import CountModel, count_model
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.models.naive_bayes.row_tally import RowTally
from nbx_widgets.models.naive_bayes.smoothing import Smoothing
from nbx_widgets.models.networks.model import NetworkExplainer
from nbx_widgets.models.scale import BITS, Scale
from nbx_widgets.questions import duplicates as twins
from nbx_widgets.questions import flipping, suspects, top_features
from nbx_widgets.questions import performance as evaluation
from nbx_widgets.questions.explanations.base import restate
from nbx_widgets.questions.explanations.labels import Explanation, Row
from nbx_widgets.questions.explanations.outputs import NetworkExplanation
from nbx_widgets.questions.information import mutual_information, tiers
from nbx_widgets.questions.why_not import search as why_not


@dataclass(frozen=True, eq=False, repr=False)
class Explainer:
    """What `explainer` returns."""

    data: Dataset
    model: CountModel | Additive
    name: str = "Naive Bayes"
    scale: Scale = BITS
    # Why rows cannot be held out, ranked or edited. Always set for an Additive.
    counting_obstacle: str | None = None
    is_edited: bool = False
    build_network: Callable[[], NetworkExplainer] | None = None  # for a logistic regression

    @classmethod
    def trained_on(cls, data: Dataset, smoothing: Smoothing) -> "Explainer":
        return cls(data, NaiveBayes(data.features, data.count(), data.sizes, smoothing))

    # Each question has a module of its own, whose function takes the explainer first.
    duplicates = twins.duplicates
    edit = editing.edit
    evaluate = evaluation.evaluate
    influence = influence.influence
    rows_that_flip = flipping.rows_that_flip
    suspects = suspects.suspects
    top_features = top_features.top_features
    why_not = why_not.why_not

    def __repr__(self) -> str:
        return f"<Explainer: {self.name} on {self.data!r}>"

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.data.labels

    @cached_property
    def label_index(self) -> pd.Index:
        return pd.Index(self.labels, name="label", tupleize_cols=False)

    @property
    def features(self) -> Features:
        return self.data.features

    @property
    def has_data(self) -> bool:
        """Whether there are labelled rows. A fitted model may come without."""
        return self.data.has_rows

    @property
    def has_counts(self) -> bool:
        """Whether the model is a table of counts, with or without the rows behind them."""
        return not isinstance(self.model, Additive)

    def blank_query(self) -> Explanation:
        """An explanation to start from where there is no row: no tokens, and typical values."""
        query = self.data.encoder.blank()
        try:
            return self._explain(query, None)
        except AllRuledOutError as error:  # an unsmoothed model can insist on some tokens
            needed = min(filter(None, error.names), key=len)
            return self._explain(self.data.encoder.change(query, Changes(tuple(needed))), None)

    @overload
    def explain(self, query: object) -> Explanation: ...
    @overload
    def explain(self, query: object, *, method: str, **options: Any) -> NetworkExplanation: ...
    def explain(self, query: object, **options: Any) -> Explanation | NetworkExplanation:
        """Explain a string, a list of tokens, a mapping or Series by column, or an array row.

        With `method=` and a network's other options, a logistic regression is explained as one.
        """
        if options:
            return self._as_network(options).explain(query, **options)
        return self._explain(self.data.encoder.encode(query), None)

    def _as_network(self, options: dict[str, Any]) -> NetworkExplainer:
        if "method" not in options or self._network is None:
            raise NbxError(
                f"{', '.join(options)} cannot be applied here. Such options are for networks, "
                "and for a LogisticRegression together with method=."
            )
        return self._network

    @cached_property
    def _network(self) -> NetworkExplainer | None:
        return self.build_network() if self.build_network else None

    @overload
    def explain_row(self, row_id: RowId, *, held_out: bool | None = None) -> Explanation: ...
    @overload
    def explain_row(self, row_id: RowId, *, method: str, **options: Any) -> NetworkExplanation: ...
    def explain_row(
        self, row_id: RowId, *, held_out: bool | None = None, **options: Any
    ) -> Explanation | NetworkExplanation:
        """Explain a row of the data. A training row is held out, or it would vote for itself.

        With a `counting_obstacle` it cannot be: the explanation's `row.held_out` is then False.
        """
        if held_out:
            count_model(self)
        elif held_out is None:
            held_out = self.counting_obstacle is None
        if options:
            return self._as_network(options).explain_row(row_id, **options)
        position = self.data.position(row_id)
        label = self.data.label_of(position)
        held_out = held_out and label is not None
        if held_out and not self.can_hold_out(position):
            raise NbxError(
                f"Row {row_id!r} is the only row labelled {label!r}, so it cannot be held out. "
                "Pass held_out=False to explain it with its own counts included."
            )
        row = Row(position, self.data.id_of(position), label, held_out)
        return self._explain(self.data.query_of(position), row)

    def can_hold_out(self, row: int) -> bool:
        code = self.data.codes[row]
        return bool(self.counting_obstacle is None and code >= 0 and self.data.sizes[code] > 1)

    def explain_position(self, row: int) -> Explanation:
        """Explain a row, held out if it can be; the explanation's `row` says which."""
        return self.explain_row(self.data.id_of(row), held_out=self.can_hold_out(row))

    def what_if(
        self,
        query: object,
        changes: Mapping[str, object] | Changes | None = None,
        *,
        add: str | Iterable[str] = (),
        remove: str | Iterable[str] = (),
    ) -> Explanation:
        """The explanation after changes to a query or an explanation. A held-out row stays so.

        Args:
            changes: By column, its new cell.
            add: Tokens to switch on, by feature name.
            remove: Tokens to switch off.
        """
        is_own = isinstance(query, Explanation) and query.explainer is self
        before = cast(Explanation, query) if is_own else restate(self, query)
        if not isinstance(changes, Mapping | Changes | pd.Series | None):
            raise NbxError("changes maps columns to new cells. For tokens, use add= or remove=.")
        if not isinstance(changes, Changes):
            on, off = (tuple([each] if isinstance(each, str) else each) for each in (add, remove))
            changes = Changes(on, off, {} if changes is None else dict(changes))
        changes = self.data.encoder.under_own_names(changes)
        after = self._explain(self.data.encoder.change(before.query, changes), before.row)
        return replace(after, before=before, changes=changes)

    def _explain(self, query: Query, row: Row | None) -> Explanation:
        asked, without = query.as_read, row.position if row and row.held_out else None
        if without is None:
            evidence = self.model.evidence(asked.slots, asked.amounts)
        else:
            rows, code = self.data.as_read, int(self.data.codes[without])
            evidence = count_model(self).evidence_without(
                rows.slots_of(without), code, asked.slots, rows.amounts_of(without), asked.amounts
            )
        if gathering := self.data.encoder.gathering:
            evidence = gathering.gather(evidence)
        elif isinstance(self.model, Multinomial) and evidence.tally:
            tally = RowTally(self.data, evidence.tally, query.slots, without)
            evidence = replace(evidence, tally=tally, source=evidence)
        return Explanation(self, query, evidence, row)

    @cached_property
    def information_array(self) -> Floats:
        """Zeros without data."""
        if not len(self.data):
            return np.zeros(len(self.features))
        if isinstance(self.model, NaiveBayes) and self.data.inputs is None:
            return mutual_information(self.features, self.model.table, self.model.sizes)
        return mutual_information(self.features, self.data.holders, self.data.sizes)

    def _need_data(self) -> None:
        if not self.has_data:
            raise NbxError(self.data.why_no_rows)

    @property
    def information(self) -> "pd.Series[float]":
        """By feature: its mutual information with the label, in bits."""
        if not len(self.data):
            self._need_data()
        values = self.information_array
        return pd.Series(values, index=self.features.index, name="information", copy=True)

    @cached_property
    def information_tiers(self) -> Ints:
        return tiers(self.information_array)

    @cached_property
    def held_out(self) -> HeldOut:
        """Empty where there is a `counting_obstacle`."""
        return HeldOut.from_scores(() if self.counting_obstacle else self._held_out_blocks())

    @property
    def accuracy(self) -> float:
        """The share of training rows that are predicted rightly when held out."""
        count_model(self)
        right, total = self.held_out.overall
        if not total:
            raise NbxError("No row can be held out, as every label has only one. Add more rows.")
        return right / total

    def _held_out_blocks(self) -> Iterator[tuple[Ints, int, Floats]]:
        model, data = count_model(self), self.data.as_read
        matrix = data.weights if isinstance(model, Multinomial) else data.matrix
        for code in np.flatnonzero(self.data.sizes > 1).tolist():
            rows = np.flatnonzero(self.data.codes == code)
            yield rows, code, model.held_out_scores(matrix[rows], code)

    @cached_property
    def search(self) -> RowSearch:
        return RowSearch(self.data.frame)

    def rows_with(self, feature: str, value: object = None) -> pd.DataFrame:
        """The training rows that hold a token, or have `value` in a category or number column.

        A column without a value gives the rows in which it is not missing.
        """
        self._need_data()
        slots = self._slots_meant(column_name(feature), value)
        rows = np.unique(np.concatenate([self.data.rows_holding(slot) for slot in slots]))
        return self.data.table_of(rows)

    def _slots_meant(self, name: str, value: object) -> list[int]:
        encoder = self.data.encoder
        if encoder.feature_named(name) in encoder.columns:
            name = encoder.feature_named(name)
        feature = self.features.positions.get(name, -1)
        if feature not in self.features.values:
            if slots := encoder.slots_named(name):
                if value is not None:
                    raise NbxError(f"{name!r} is a token, so it has no values. Leave value out.")
                return slots
            raise not_found("feature", name, self.features.names)
        column = encoder.columns[name]
        if value is None:
            missing = encoder.slot(name, column.pieces(None)[0])
            return [slot for slot in encoder.slots[name].values() if slot != missing] or [-1]
        slot = encoder.slot(name, column.pieces(value)[0])
        if slot is None:
            raise not_found(f"value of {name}", value, self.features.values[feature])
        return [slot]
