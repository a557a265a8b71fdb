"""What every model offers, and what it gets for nothing once it can be trained again."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, cast

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import REMOVED, Dataset
from nbx_widgets.data.edits.batch import Batch, edit
from nbx_widgets.data.features import Features
from nbx_widgets.data.information import in_fifths, mutual_information, tiers
from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError

from .folds import FOLDS, NO_FOLD, assign_folds
from .held_out import HeldOut
from .scale import Scale, Scorer

_DRIFT = 0.002  # of a probability, or of the spread of other outputs
_DRIFT_ROWS = 2000


class Trainer(Protocol):
    """A fitted estimator, with the recipe for another one like it."""

    repeats_itself: ClassVar[bool]  # a new fit to the same rows gives the same model

    def editable(self, data: Dataset) -> Dataset:
        """The data, ready to take values that only a new fit will know."""

    def fit(self, data: Dataset) -> "Trainer":
        """A clone, fitted to the training rows."""

    def model_on(self, data: Dataset) -> "Model": ...


class Influence(NamedTuple):
    """How far each of some training rows moves a gain or a number."""

    rows: Ints
    sizes: Floats
    method: Literal["closed form", "estimate", "nearest rows", "shares", "gradient shares"]
    is_exact: bool
    # Shares add up: the start, the sizes and the remainder make the gain or the number.
    start: float = 0.0
    remainder: float | None = None


class _Fold(NamedTuple):
    trainer: Trainer
    rows: Ints
    scores: Floats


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
    trainer: Trainer | None = None
    is_edited: bool = False
    unedited: "Model | None" = None  # of a retrained model, whose folds it keeps
    held_out_from: "Model | None" = None  # of a model that leaves rows out
    why_not_counted: str = "is no table of counts"  # follows its name
    why_estimated: str | None = None

    holds_out_by_default: ClassVar[bool] = False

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

    @property
    def keeps_test_rows(self) -> bool:
        """Whether test rows join its data, and do not stand beside it as a test set."""
        return False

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

    # Holding rows out

    @property
    def counting_obstacle(self) -> str | None:
        """Why rows cannot be taken out of a table of counts, exactly and at once."""
        return self.held_out_obstacle or (
            f"This {self.name} {self.why_not_counted}, so a copy of it is trained again to hold "
            "rows out and to follow edits."
        )

    @property
    def held_out_obstacle(self) -> str | None:
        if not self.data.has_rows:
            return self.data.why_no_rows
        if self.trainer is None:
            return (
                f"This {self.name} cannot be trained again here, so no row can be held out. "
                "To see its score and its mistakes on test rows, use performance and evaluate."
            )
        return None

    def need_held_out(self) -> None:
        if self.held_out_obstacle:
            raise NbxError(self.held_out_obstacle)

    @property
    def has_record(self) -> bool:
        """Whether it has predictions for rows that it never saw: held-out ones, or test rows."""
        return not self.held_out_obstacle or self.data.has_test_truths

    @property
    def whole(self) -> "Model":
        """The model with all of its rows."""
        return self.held_out_from or self

    @cached_property
    def folds(self) -> Ints:
        return assign_folds(self.data, self.unedited.folds if self.unedited else None)

    @cached_property
    def _fitted_folds(self) -> dict[int, _Fold]:
        return {}

    @cached_property
    def _fold_models(self) -> dict[int, "Model"]:
        return {}

    @property
    def unfitted_folds(self) -> list[int]:
        """The folds that `held_out` would still have to fit."""
        if self.held_out_obstacle or self.trainer is None:
            return []
        used = np.flatnonzero(np.bincount(self.folds[self.folds != NO_FOLD])).tolist()
        return [fold for fold in used if fold not in self._fitted_folds]

    def fit_fold(self, fold: int) -> None:
        assert self.trainer is not None
        data, rows = self._lacking(fold), np.flatnonzero(self.folds == fold)
        trainer = self.trainer.fit(data)
        model = trainer.model_on(data)
        self._fitted_folds[fold] = _Fold(trainer, rows, model.scores(model.inputs[rows]))

    def _lacking(self, fold: int) -> Dataset:
        return replace(self.data, codes=np.where(self.folds == fold, REMOVED, self.data.codes))

    def can_hold_out(self, row: int) -> bool:
        return not self.held_out_obstacle and bool(self.folds[row] != NO_FOLD)

    def without(self, row: int) -> Self:
        """The model that never saw a row which `can_hold_out`."""
        fold = int(self.folds[row])
        if fold not in self._fitted_folds:
            self.fit_fold(fold)
        if fold not in self._fold_models:
            model = self._fitted_folds[fold].trainer.model_on(self._lacking(fold))
            self._fold_models[fold] = replace(model, held_out_from=self, is_edited=self.is_edited)
        return cast(Self, self._fold_models[fold])

    def _unseen_scores(self) -> Iterator[tuple[Ints, Floats]]:
        if not self.held_out_obstacle:
            for fold in self.unfitted_folds:
                self.fit_fold(fold)
            yield from ((fold.rows, fold.scores) for fold in self._fitted_folds.values())
        elif self.has_record:
            rows = np.flatnonzero(np.array(self.data.test_codes) >= 0)
            yield rows, self.scores(self.inputs[rows])

    @cached_property
    def held_out(self) -> HeldOut:
        """Its predictions for rows that it never saw. Empty unless it `has_record`."""
        truths = self.data.truths
        return HeldOut.joined(
            HeldOut.of(rows, truths[rows], scores, self.scale)
            for rows, scores in self._unseen_scores()
        )

    # Edits

    @property
    def edit_obstacle(self) -> str | None:
        return self.data.edit_obstacle or (None if self.data.has_rows else self.data.why_no_rows)

    def edited(self, batch: Batch) -> Self:
        """The model after edits. One that cannot be trained again keeps its parameters."""
        self.data.need_rows_in_memory()
        if self.trainer is None:
            return replace(self, data=self.data_after(batch), is_edited=True)
        data = self.data_after(batch)
        model = self.trainer.fit(data).model_on(data)
        return cast(Self, replace(model, is_edited=True, unedited=self.unedited or self))

    def data_after(self, batch: Batch) -> Dataset:
        """The data after edits, with no training."""
        if self.trainer is not None:
            return edit(self.trainer.editable(self.data), batch).data
        data = edit(self.data, batch, keep_labels=True).data
        if data.labels != self.labels or data.dropped != self.data.dropped:
            raise NbxError(
                f"This {self.name} cannot be trained again here, so it can neither learn a new "
                "label nor drop a feature. Edit its rows, and train it on the corrected data."
            )
        return data

    @property
    def refitted(self) -> Self:
        """What edits are measured against: a clone, trained on the same rows."""
        return self._refit or self

    @cached_property
    def _refit(self) -> Self | None:
        if (
            self.trainer is None
            or self.trainer.repeats_itself
            or self.is_edited
            or self.edit_obstacle
        ):
            return None
        return cast(Self, self.trainer.fit(self.data).model_on(self.data))

    @cached_property
    def drift(self) -> str | None:
        """A warning, if training again moves the predictions with no edit at all."""
        if self.refitted is self:
            return None
        rows = self.data.training_positions
        rows = rows[:: len(rows) // _DRIFT_ROWS + 1]
        link = self.scale.link or np.asarray
        own, again = (link(model.scores(model.inputs[rows])) for model in (self, self.refitted))
        gap = float(np.abs(own - again).max())
        if gap <= _DRIFT * (1 if self.scale.link else own.std()):
            return None
        what = "a probability" if self.scale.link else "an output"
        return (
            f"Trained again on the same rows, this {self.name} moves {what} by up to {gap:.2g}: "
            "it may have had no seed, sample weights or other rows. Measure edits against edit() "
            "with no arguments."
        )
