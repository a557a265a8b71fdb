"""What every model offers, and what it gets for nothing once it can be trained again."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal, NamedTuple, Self, cast

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.batch import Batch, edit
from nbx_widgets.data.features import Features
from nbx_widgets.data.information import in_fifths, mutual_information, tiers
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.query import Query
from nbx_widgets.data.twins import has_training_twin
from nbx_widgets.data.types import Bools, Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.calibration import Calibration
from nbx_widgets.models.folds import FOLDS, NO_FOLD
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.scale import Scale, Scorer
from nbx_widgets.models.validation import Trainer, Validation

_OVERRULING = 1e6  # added to a score, it outweighs any other


class Choice(NamedTuple):
    """Why a model was chosen, in a line, and another built-in one that is worth offering."""

    reason: str
    other: str | None = None


class Influence(NamedTuple):
    """How far each of some training rows moves a gain or a number."""

    rows: Ints
    sizes: Floats
    method: Literal["closed form", "estimate", "nearest rows", "shares", "gradient shares"]
    is_exact: bool
    # Shares add up: the start, the sizes and the remainder make the gain or the number.
    start: float = 0.0
    remainder: float | None = None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(ABC):
    """An immutable model together with its training data.

    Many rows come as a sparse matrix of its inputs, which `data.encoder` makes. A *pair* is two
    label codes, and a *part* is what one feature adds to the first label's gain over the second.
    For a number the pairs are ignored, and a part is what the feature adds to that number.
    """

    data: Dataset
    name: str
    scale: Scale
    trainer: "Trainer[Model] | None" = None
    is_edited: bool = False
    unedited: "Model | None" = None  # of an edited model, whose folds it keeps
    held_out_from: "Model | None" = None  # of a model that leaves rows out
    why_not_counted: str = "is no table of counts"  # follows its name
    why_estimated: str | None = None
    threshold: float | None = None  # of two labels, the second wins from this probability on
    own_predict: Scorer | None = None  # a user's predict, where that may not go by the scores
    test: NewRows | None = None  # rows that edits never touch
    why_chosen: Choice | None = None  # of a built-in model that the user left to us

    @cached_property
    def label_index(self) -> "pd.Index[Any]":
        return pd.Index(self.labels, name="label", tupleize_cols=False)

    @abstractmethod
    def scores(self, inputs: Sparse) -> Floats:
        """Rows x labels, in the scale's unit; for a number, one column."""

    @abstractmethod
    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        """Rows x features: the parts, less the `offsets`. That keeps a long vocabulary sparse."""

    @abstractmethod
    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        """By feature, what every row's part starts from; None for zeros.

        With `from_typical`, parts are measured from those of a typical row.
        """

    @abstractmethod
    def unexplained(self, query: Query, scores: Floats) -> float:
        """How far a query's explanation is from adding up to its scores, relative to their size."""

    def split_gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Floats]:
        """For rows that compare the same two labels: where each gain starts, and all its parts."""
        (a, b), scores = pairs[0].tolist(), self.scores(inputs)
        offsets = self.offsets(a, b, from_typical=self.centres_reasons)
        parts = self.parts(inputs, pairs).toarray() + (0.0 if offsets is None else offsets)
        return scores[:, a] - scores[:, b] - parts.sum(axis=1), parts

    @property
    def is_exact(self) -> bool:
        """Whether the parts are exact, and not estimates."""
        return True

    def standard_errors(self, row: Sparse, a: int, b: int) -> Floats | None:
        """By feature, of parts that are sampled."""
        return None

    @property
    def affordable_rows(self) -> int:
        """How many rows' parts take it a few seconds. A summary of more goes by so many of them."""
        return sys.maxsize

    @property
    def row_width(self) -> int:
        """How many numbers a row's scores or parts take, besides those of its own tokens."""
        return len(self.labels)

    def influence(self, query: Query, a: int, b: int) -> Influence | None:
        """None where the family has nothing better than the nearest rows."""
        return None

    def own_answers(self, source: Any, raw: Any) -> tuple[str, Floats]:
        """The user's model's method, and its output: probabilities if it has any, else scores."""
        method = "predict_proba" if self.scale.link else "decision_function"
        method = method if self.labels else "predict"
        answers = np.asarray(getattr(source, method)(raw), dtype=float)
        answers = answers.reshape(len(answers), -1)
        if self.scale.link:  # one-vs-rest gives zeros, and so no answer, if no head claims a row
            answers = np.where(answers.any(axis=1, keepdims=True), answers, np.nan)
        if answers.shape[1] < len(self.labels):  # the one output speaks for the second label
            answers = np.hstack([np.zeros_like(answers), answers])
        return method, answers

    def __repr__(self) -> str:
        return f"{self.name} on {self.data!r}"

    @property
    def labels(self) -> tuple[Label, ...]:
        """Empty for a model that predicts a number."""
        return self.data.labels

    @property
    def features(self) -> Features:
        return self.data.features

    @property
    def inputs(self) -> Sparse:
        """Those of the data's rows."""
        return self.data.as_read.weights

    @property
    def centres_reasons(self) -> bool:
        """Whether its reasons are measured from a typical row."""
        return True

    @abstractmethod
    def scorer(self) -> Scorer:
        """Only what it takes to predict."""

    @property
    def nbytes(self) -> int:
        """About how much its parameters take, with what is worked out from them."""
        return 8 * (FOLDS + 2) * len(self.data.encoder.owners) * max(len(self.labels), 1)

    @cached_property
    def typical_inputs(self) -> Floats:
        """Each input's mean; but a token is typically absent. Zeros without rows."""
        is_token = self.features.is_token[self.data.encoder.owners]
        rows = self.data.typical_positions
        if is_token.all() or not len(rows):
            return np.zeros(len(is_token))
        return np.where(is_token, 0.0, self.inputs[rows].mean(axis=0))

    @property
    def holders(self) -> Ints:
        """Slots x labels: how many training rows have each slot on."""
        return self.data.holders

    @cached_property
    def information(self) -> Floats:
        """By feature: its mutual information with the label, in bits. Zeros without rows."""
        if not self.data.sizes.any():
            return np.zeros(len(self.features))
        if self.labels:
            return mutual_information(self.features, self.holders, self.data.sizes)
        fifths = in_fifths(self.data)
        return mutual_information(self.features, fifths.count(), fifths.sizes)

    @cached_property
    def information_tiers(self) -> Ints:
        return tiers(self.information)

    # Deciding

    @property
    def takes_threshold(self) -> bool:
        return len(self.labels) == 2 and self.scale.link is not None

    @property
    def goes_by_scores(self) -> bool:
        """Whether the label with the highest score always wins."""
        return self.threshold is None and self.own_predict is None

    def decision_scores(self, inputs: Sparse, scores: Floats) -> Floats:
        """The scores, moved so that the label which is chosen has the highest."""
        if self.threshold is not None:
            return scores - [0, self.scale.boundary(self.threshold)]
        if self.own_predict is not None and inputs.shape[0]:
            return scores + _OVERRULING * self.own_predict.scores(inputs)
        return scores

    def predict(self, table: Dataset, rows: Ints, inputs: Sparse) -> Predictions:
        """For some rows of a table, given their inputs. The confidences are left unknown."""

        def of_block(block: slice) -> Predictions:
            scores = self.scores(inputs[block])
            decided = self.decision_scores(inputs[block], scores)
            return Predictions.of(table, rows[block], scores, self.scale, decided)

        parts = blocks(len(rows), len(self.labels)) if len(rows) else ()
        return Predictions.joined(table, map(of_block, parts))

    def predict_new(self, rows: NewRows) -> Predictions:
        return self.predict(rows.as_table(self.data), np.arange(len(rows)), rows.inputs(self.data))

    def using(self, **changes: Any) -> Self:
        """With another `threshold` or `test`. It keeps what its copies have shown."""
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        _ = self.validation
        return self._sharing(**changes)

    def with_threshold(self, threshold: object) -> Self:
        """As a user gave it."""
        if not self.takes_threshold:
            raise NbxError(
                f"A threshold needs two labels with probabilities, which this {self.name} lacks. "
                "Leave it out."
            )
        if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
            raise NbxError(
                f"The threshold must be a number above 0 and below 1; not {threshold!r}."
            )
        return self.using(threshold=float(threshold))

    def used_like(self, other: "Model") -> Self:
        """With the other's test rows and, if an edit has brought no third label, its threshold."""
        threshold = other.threshold if self.takes_threshold else None
        return self.using(threshold=threshold, test=other.test)

    def _sharing(self, **changes: Any) -> Self:
        """As `replace`, but it keeps what has been worked out and does not depend on a rule."""
        other = copy(self)
        for name in ("held_out", "record", "calibration", "_refit"):
            vars(other).pop(name, None)
        vars(other).update(changes)
        return other

    # Holding rows out

    @property
    def is_users(self) -> bool:
        """Whether it came fitted, or is a copy of one that did."""
        return self.data.encoder.is_fixed

    @property
    def is_copy(self) -> bool:
        """Whether it answers in place of a user's model, having learnt from other rows."""
        has_learnt = self.is_edited and not self.held_out_obstacle
        return self.is_users and (self.held_out_from is not None or has_learnt)

    @property
    def holds_out_by_default(self) -> bool:
        return not self.is_users

    @property
    def counting_obstacle(self) -> str | None:
        """Why rows cannot be taken out of a table of counts, exactly and at once."""
        return self.held_out_obstacle or (
            f"This {self.name} {self.why_not_counted}, so a copy of it is trained again to hold "
            "rows out and to follow edits."
        )

    @property
    def held_out_obstacle(self) -> str | None:
        """As far as is known without training a copy."""
        if not self.data.has_rows:
            return self.data.why_no_rows
        if self.trainer is None:
            return (
                f"This {self.name} cannot be trained again here, so no row can be held out. "
                "To see its score and its mistakes on test rows, use performance and evaluate."
            )
        return self.validation.failure

    def need_held_out(self) -> None:
        self.validation.settle()
        if self.held_out_obstacle:
            raise NbxError(self.held_out_obstacle)

    @property
    def whole(self) -> "Model":
        """The model with all of its rows."""
        return self.held_out_from or self

    @cached_property
    def validation(self) -> "Validation[Model]":
        plain = replace(self, threshold=None, test=None)
        return Validation(plain, self.trainer, self.unedited.validation if self.unedited else None)

    def counted_out(self) -> Iterable[Predictions]:
        """Its training rows' predictions, if it can hold them out with no training."""
        return ()

    @cached_property
    def held_out(self) -> Predictions:
        """Its training rows, each predicted without having been seen; none if that cannot be."""
        predictions = self.validation.predictions
        if self.threshold is None:
            return predictions
        return predictions.at_threshold(self.threshold, self.scale)

    @cached_property
    def record(self) -> Predictions:
        """Its predictions for labelled rows that it never saw: held-out ones, or else test rows."""
        if len(self.held_out) or self.test is None or self.test.labels is None:
            return self.held_out
        return replace(self.predict_new(self.test).where(~self.has_seen(self.test)), is_unseen=True)

    @cached_property
    def calibration(self) -> Calibration | None:
        return Calibration.of(self.record)

    def has_seen(self, rows: NewRows) -> Bools:
        """By row: whether it is the twin of a training row."""
        if not self.data.has_rows:
            return np.zeros(len(rows), dtype=bool)
        return has_training_twin(self.data, rows.inputs(self.data), rows.cells)

    def can_hold_out(self, row: int) -> bool:
        return not self.held_out_obstacle and bool(self.validation.folds[row] != NO_FOLD)

    def without(self, row: int) -> Self:
        """The model that never saw a row which `can_hold_out`, nor its twins."""
        self.need_held_out()
        other = self.validation.model_without(row).using(threshold=self.threshold)
        return cast(Self, other._sharing(held_out_from=self, is_edited=self.is_edited))

    @property
    def left_out(self) -> Ints:
        """The rows that are held out, though its data still lists them as training rows."""
        return np.arange(0)

    # Edits

    @property
    def edit_obstacle(self) -> str | None:
        return self.data.edit_obstacle or (None if self.data.has_rows else self.data.why_no_rows)

    def edited(self, batch: Batch) -> Self:
        """The model after edits. One for which no copy stands in keeps its parameters."""
        self.data.need_rows_in_memory()
        data = self.data_after(batch)
        if self.trainer is None or not self.validation.stands_in:
            return replace(self, data=data, is_edited=True, trainer=None)
        model = self.trainer.fit(data).model_on(data)
        model = replace(model, is_edited=True, unedited=self.unedited or self)
        return cast(Self, model.used_like(self))

    def data_after(self, batch: Batch) -> Dataset:
        """The data after edits, with no training."""
        self.validation.settle()
        if self.trainer is not None and self.validation.stands_in:
            return edit(self.trainer.editable(self.data), batch).data
        data = edit(self.data, batch, keep_labels=True).data
        if data.labels != self.labels or data.dropped != self.data.dropped:
            raise NbxError(
                f"This {self.name} cannot be trained again here, so it can neither learn a new "
                "label nor drop a feature. Edit its rows, and train it on the corrected data."
            )
        return data

    @property
    def refitted(self) -> "Model":
        """What edits are measured against: itself or, if a seed moves it, an unedited copy."""
        self.validation.settle()
        return self._refit if self.validation.gap and self.validation.stands_in else self

    @cached_property
    def _refit(self) -> "Model":
        assert self.validation.first_copy is not None
        return self.validation.first_copy.used_like(self)
