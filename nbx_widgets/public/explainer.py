"""The object that answers users' questions, whatever the model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.analysis import importance, influence, performance, predictions, suspects
from nbx_widgets.analysis import rows as context
from nbx_widgets.analysis import rows as duplicates
from nbx_widgets.analysis import rows as nearest
from nbx_widgets.analysis.attribution import contributions_of
from nbx_widgets.analysis.checks.checkup import findings_table
from nbx_widgets.analysis.confidence import has_seen
from nbx_widgets.analysis.explanation import (
    Explanation,
    Options,
    holds_out_by_default,
    test_position,
)
from nbx_widgets.analysis.labelling import rows_to_label
from nbx_widgets.analysis.suspects import ranking_of
from nbx_widgets.analysis.why_not.search import WhyNot, why_not
from nbx_widgets.data.dataset import REMOVED, Dataset
from nbx_widgets.data.edits.edit import Edit, swaps_labels, with_renames
from nbx_widgets.data.features import Changes
from nbx_widgets.data.information import information
from nbx_widgets.data.schema.cells import column_name
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError, warn
from nbx_widgets.io.new_rows import NewRows, read_new_rows
from nbx_widgets.models.built_in.choices import choice_of
from nbx_widgets.models.families import as_network
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import edited, refitted, validation_of
from nbx_widgets.public.estimator import Estimator
from nbx_widgets.public.explanations import Explanations, explanation_type


@dataclass(frozen=True, eq=False, repr=False)
class Explainer:
    """What `explainer` returns. It never changes: an edit gives a new one.

    A *query* is a string, a list of tokens, a mapping or Series by column, or an array row. The
    questions about a query take an explanation too, and then keep its row held out.
    """

    model: Model
    cut_off: float | None = None  # from saved work: below this confidence, a row needs a person
    decided: frozenset[RowId] = frozenset()  # likewise: rows that are suspects no longer
    dismissed: frozenset[str] = frozenset()  # likewise: the keys of findings that were called fine

    def __repr__(self) -> str:
        return f"<Explainer: {self.model!r}>"

    @property
    def data(self) -> Dataset:
        return self.model.data

    @property
    def name(self) -> str:
        """A built-in model's, as `model=` takes it; else that of the model's class."""
        return choice_of(self.model) or self.model.name

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels, of which a model that predicts a number has none."""
        return self.model.labels

    @property
    def counting_obstacle(self) -> str | None:
        """Why rows cannot be taken out of a table of counts, exactly and at once; else None."""
        model = self.model
        if (obstacle := validation_of(model).obstacle) or model.capabilities.has_counts:
            return obstacle
        return (
            f"This {model.name} {model.why_not_counted}, so a copy of it is trained again to hold "
            "rows out and to follow edits."
        )

    # One prediction

    def explain(self, query: object, **options: Any) -> Any:
        """The explanation of a query.

        Networks take the options `method`, `reference`, `threshold`, `steps` and `labels`, and so
        does a logistic regression once `method` is among them. A regressor takes `reference`.
        """
        model = self._taking(options)
        return explanation_type(model).of(model, query, options)

    def explain_row(self, row_id: RowId, *, held_out: bool | None = None, **options: Any) -> Any:
        """The explanation of a row of the data, with the options of `explain`.

        A built-in model, and any that counts, holds a training row out unless told not to, or it
        would vote for itself. Your own answers for itself; held out, a copy of it answers.
        """
        model = self._taking(options)
        validation = validation_of(model)
        if held_out and test_position(model, row_id) is None:
            validation.require()
        explanation = explanation_type(model).of_id(model, row_id, held_out, options)
        if held_out is None:
            held_out = holds_out_by_default(model) and not validation.obstacle
        row = explanation.row
        is_training_row = row and not row.is_test and row.label is not None
        if held_out and row and is_training_row and not row.held_out:
            raise NbxError(
                f"Row {row_id!r} cannot be held out: without it and any twins, a label would have "
                "no row left. Pass held_out=False to explain it with the model as it is."
            )
        return explanation

    def _taking(self, options: Options) -> Model:
        """Return the model that takes these options."""
        if not options or not self.model.capabilities.has_label_terms:
            return self.model
        if "method" not in options or self._as_network is None:
            raise NbxError(
                f"{', '.join(options)} cannot be applied here. Such options are for networks, "
                "and for a LogisticRegression together with method=."
            )
        return self._as_network

    @cached_property
    def _as_network(self) -> Model | None:
        return as_network(self.model)

    def _explained(self, query: object) -> Explanation:
        explanation: Explanation = self.explain(query)
        return explanation

    def what_if(
        self,
        query: object,
        changes: Mapping[str, object] | Changes | None = None,
        *,
        add: str | Iterable[str] = (),
        remove: str | Iterable[str] = (),
    ) -> Any:
        """The explanation after changes to a query.

        Args:
            changes: By column, its new cell.
            add: Tokens to switch on, by feature name.
            remove: Tokens to switch off.
        """
        if not isinstance(changes, Mapping | Changes | pd.Series | None):
            raise NbxError("changes maps columns to new cells. For tokens, use add= or remove=.")
        if not isinstance(changes, Changes):
            on, off = (tuple([each] if isinstance(each, str) else each) for each in (add, remove))
            changes = Changes(on, off, {} if changes is None else dict(changes))
        return self._explained(query).changed(changes)

    def why_not(
        self,
        query: object,
        label: Label,
        *,
        locked: Iterable[str] | None = None,
        removals_only: bool = False,
        time_limit: float = 5.0,
    ) -> WhyNot:
        """The fewest changes that make `label` the favourite. The model confirms every answer.

        Args:
            locked: The columns that must stay as they are; [] locks none. By default those are
                the texts of a table that is mostly values.
            removals_only: Whether to do nothing but switch tokens off.
            time_limit: In seconds.
        """
        start = self._explained(query)
        return why_not(
            start, label, locked=locked, removals_only=removals_only, time_limit=time_limit
        )

    def influence(
        self, query: object, a: Label | None = None, b: Label | None = None
    ) -> "pd.Series[float]":
        """Return how far each training row moves the gain of `a` over `b`, or the number.

        The labels default to the favourite and the contender. The result's `attrs` give the
        `method` and whether it `is_exact`. Where a model has nothing better than the nearest
        rows, the result is named "similarity", and is positive on the side of `a`. Trees give
        each row's share of the gain instead, and `attrs` add the `start` and the `remainder`.
        """
        self.data.need_rows()
        return influence.influence(self._explained(query), a, b)

    def rows_that_flip(self, query: object, *, time_limit: float = 5.0) -> list[RowId]:
        """The ids of rows whose removal changes the favourite; empty if none were found."""
        return influence.find_flip(self._explained(query), time_limit).rows

    def nearest_rows(self, query: object, count: int = 5) -> pd.DataFrame:
        """The training rows most like a query, by id, with their `distance`."""
        position = query.position if isinstance(query, Explanation) else None
        cells = query.query.cells if isinstance(query, Explanation) else query
        rows = nearest.nearest_rows(self.data, self.data.featurizer.encode(cells), position, count)
        has_columns_of_x = self.model.is_prefit and not self.model.capabilities.has_label_terms
        return rows.drop(columns=self.data.label_column) if has_columns_of_x else rows

    # Many rows

    def predict(self, rows: Any, *, reasons: bool = True) -> pd.DataFrame:
        """Return each row's `predicted`, `probability`, `confidence`, `contender` and `reasons`.

        For a number, only the first and the last. A value that is not known is NaN.

        Args:
            rows: A DataFrame, a file, a list of texts, or rows in the form of X.
            reasons: Whether to work those out. Without them, the model gets each row once.
        """
        read = self._new_rows(rows)
        made = predictions.for_new_rows(self.model, read)
        return predictions.as_frame(
            self.model, read, made, with_reasons=reasons, cut_off=self.cut_off
        )

    def explain_many(self, rows: Any = None, **options: Any) -> Explanations:
        """The contributions in many rows, by default the data's, with the options of `explain`.

        For a classifier that is no network, they are the gains of its second label over its first.
        """
        model = self._taking(options)
        if model.capabilities.has_label_terms and len(model.labels) > 2:
            raise NbxError(
                "explain_many is for a number, two labels or a network. Try predict, which gives "
                "reasons."
            )
        if rows is None:
            if model.data.edit_obstacle:
                raise NbxError(model.data.edit_obstacle)
            kept = np.flatnonzero(model.data.codes != REMOVED)
            inputs, ids = model.inputs[kept], model.data.frame.index[kept]
            if model.test is not None and model.is_prefit:
                inputs = sparse.vstack([model.test.inputs(model.data), inputs], format="csr")
                ids = model.test.ids_beside(model.data).append(ids)
        else:
            read = self._new_rows(rows)
            inputs, ids = read.inputs(model.data), read.frame.index
        model = model.with_words_of(inputs)
        return Explanations(model, ids, contributions_of(model, inputs, model.settings(options)))

    def _new_rows(self, rows: Any, *, labelled: bool = False) -> NewRows:
        read = read_new_rows(rows, self.data, labelled=labelled)
        warn(read.warnings)
        return read

    def performance(self, rows: Any = None) -> Any:
        """How good the model is when rows are held out, or on labelled `rows`.

        It has `accuracy`, `baseline`, `auc`, `by_label` and `confusions`; for a number `error`,
        `r2` and `baseline`. `rows` are as for `evaluate`, less any that are training rows.
        Without `rows`, `expected_accuracy` and `expected_range` are estimates for the rows that
        have no label, or None if there are none.
        """
        if rows is None:
            return performance.overall_performance(self.model)
        results, notes = performance.on_test_rows(self.model, self._new_rows(rows, labelled=True))
        warn(notes, depth=1)
        return performance.performance(self.model, results)

    @property
    def accuracy(self) -> float:
        """The share of training rows that are predicted rightly when held out."""
        if self.data.predicts_number:
            raise NbxError(
                "This model predicts a number, so it has no accuracy. Try performance()."
            )
        return float(performance.on_unseen_rows(self.model).is_right.mean())

    def evaluate(self, rows: Any) -> pd.DataFrame:
        """Return each row's `label`, the `predicted` one, and whether it is `right` or the `error`.

        Args:
            rows: A DataFrame or a file that has the label's column, or a pair `(X, y)`.
        """
        test = self._new_rows(rows, labelled=True)
        warn(performance.seen_notes(has_seen(self.model, test), "and flatter it"), depth=1)
        return performance.evaluate(self.model, test)

    def findings(self, rows: Any = None) -> pd.DataFrame:
        """Say what is wrong, the most serious first: `kind`, `subject`, `summary` and `rows` (ids).

        Without `rows` that is about the model and its data; with them, as for `predict`, about
        what is new or has drifted in those. What saved work has marked as fine is left out.
        """
        read = None if rows is None else self._new_rows(rows)
        return findings_table(self.model, read, self.dismissed)

    def importance(self) -> "pd.Series[float]":
        """Return the mean size of each feature's part from a typical row's, largest first."""
        return importance.importance(self.model)

    def top_features(self, label: Label, count: int | None = None) -> "pd.Series[float]":
        """Return each feature's mean gain over the other labels when present; strongest first."""
        return importance.top_features(self.model, label, count)

    # The training rows

    @property
    def information(self) -> "pd.Series[float]":
        """Each feature's mutual information with the label, or the number's fifth, in bits."""
        if not self.data.sizes.any():
            raise NbxError(self.data.why_no_rows)
        index = self.data.features.index
        return pd.Series(information(self.data), index=index, name="information", copy=True)

    def rows_with(self, feature: str, value: object = None) -> pd.DataFrame:
        """The training rows that hold a token, or have `value` in a category or number column.

        A column without a value gives the rows in which it is not missing.
        """
        return context.rows_with(self.data, feature, value)

    def suspects(self, *, thorough: bool = False) -> pd.DataFrame:
        """Rank the rows, worst first, with their `label`, the `suggested` one and a `score`.

        A score above 0 means that, held out, the row gets another label; docs/method.md defines it.
        For a number it is the size of the error. A row that cannot be held out is not ranked.

        Args:
            thorough: Whether to train several built-in models and rank by all their opinions. The
                score is then the surprise of the given label, in bits.
        """
        ranking = ranking_of(self.model, thorough=thorough).without(self.data, self.decided)
        warn(ranking.notes, depth=1)
        return suspects.suspects(self.model, ranking)

    def duplicates(self) -> pd.DataFrame:
        """List the training rows that have a twin: `group`, `label`, and if they `disagree`."""
        return duplicates.duplicates(self.data)

    def rows_to_label(self, count: int = 20) -> list[RowId]:
        """The ids of the rows without a label whose labels would help most, the best first.

        They are varied, and once there is a model, mostly rows that it is unsure of. The same
        data gives the same list.
        """
        ids: list[RowId] = self.data.ids_of(rows_to_label(self.data, self.model, count)).tolist()
        return ids

    def to_estimator(self) -> Estimator:
        """The model as edited, with `predict`, `predict_proba` and `classes_` for raw rows.

        It can be pickled. It holds the vocabulary and the categories, but no training row.
        """
        return Estimator.of(self.model)

    def edit(
        self,
        *,
        remove: Iterable[RowId] = (),
        relabel: Mapping[Any, Label] | None = None,
        replace: Mapping[Any, object] | None = None,
        add: Iterable[tuple[object, Label]] = (),
        drop_features: Iterable[str] = (),
        rename: Mapping[Any, Label] | None = None,
    ) -> "Explainer":
        """A new explainer, as if trained on the edited data. Rows keep their ids.

        A model that counts does so again, and any other trains a clone, once for the call.

        Args:
            remove: Row ids.
            relabel: By row id, its label, which may be new, or its number. An empty one makes the
                row a query. A label that loses its last row disappears.
            replace: By row id, what it holds from now on: a query, or an explanation for its
                query, what-if changes included. A mapping changes only the columns that it names.
            add: Pairs of a query or an explanation, and its label. Each gets a fresh id.
            drop_features: Names of features to ignore everywhere, from now on.
            rename: By label, its new name, also in `relabel` and `add`. Renaming to a label that
                exists merges the two.
        """
        self.data.need_editable()

        def content(given: object) -> object:
            if isinstance(given, Explanation):
                return self._explained(given).query
            return dict(given) if isinstance(given, Mapping) else given

        edits = [Edit("remove", tuple(_listed(remove)))]
        for row, label in _by_id(relabel, "relabel"):
            edits.append(Edit("change", (row,), "" if label is None else label))
        for row, given in _by_id(replace, "replace"):
            edits.append(Edit("change", (row,), cells=content(given)))
        _refuse_changing_removed_rows(self.data, edits)
        edits += [Edit("add", label=label, cells=content(given)) for given, label in _pairs(add)]
        edits += [Edit("ignore", feature=column_name(name)) for name in _listed(drop_features)]
        edits = with_renames(self.data, edits, dict(_by_id(rename, "rename", "label")))
        validation = validation_of(self.model)
        validation.settle()
        if not validation.stands_in:
            raise NbxError(validation.failure)
        if refitted(self.model) is not self.model:
            moved = (
                f"Trained again on the same rows, this {self.model.name} moves by up to "
                f"{validation.gap:.2g}, as another seed or order of rows would make it. "
                "Measure edits against edit() with no arguments."
            )
            warn([moved], depth=1)
        model = edited(self.model, edits)
        if model.threshold is not None and swaps_labels(self.data, model.data):
            model = model.using(threshold=1 - model.threshold)
        return Explainer(model, self.cut_off, self.decided, self.dismissed)


def _listed(items: Any) -> list[Any]:
    """A lone id or name stands for a list of one, and not for a list of its letters."""
    if items is None:
        return []
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _by_id(given: Any, name: str, key: str = "row id") -> list[tuple[RowId, Any]]:
    if given is not None and not hasattr(given, "items"):
        raise NbxError(f"{name} takes a mapping by {key}, not {type(given).__name__}.")
    return [] if given is None else list(given.items())


def _pairs(add: object) -> list[Any]:
    pairs = _listed(add)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise NbxError('add takes a list of (query, label) pairs, such as [("win cash", "spam")].')
    return pairs


def _refuse_changing_removed_rows(data: Dataset, edits: Sequence[Edit]) -> None:
    removed, changed = (
        {data.position(row) for edit in edits if edit.kind == kind for row in edit.rows}
        for kind in ("remove", "change")
    )
    if both := removed & changed:
        raise NbxError(f"Row {data.id_of(min(both))!r} is both removed and changed. Choose one.")
