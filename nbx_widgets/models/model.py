"""`Model`: what a family implements, and the records that it answers with."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Features, Query, stacked
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.label_terms import LabelTerms
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.scale import Scale, Scorer

# "chance" is one label's probability, and "probability" the difference between two labels'.
Unit: TypeAlias = Literal["bits", "probability", "score", "log-odds", "chance", "number"]

_COPIES = 7  # of its parameters: its own, its five folds', and one to compare with
_OVERRULING = 1e6  # added to a score, it outweighs any other


@dataclass(frozen=True)
class Capabilities:
    """What a model can do. Code outside `models` asks this, and never which class it has."""

    unit: Unit  # of its parts
    takes_threshold: bool
    is_exact: bool = True  # its parts are no estimates
    options: tuple[str, ...] = ()  # the fields of `Settings` that a user may choose
    is_pretrained: bool = False  # it learnt elsewhere, so it is scored on the data's rows as it is
    has_label_terms: bool = False  # `label_terms` answers
    is_additive: bool = False  # those terms do not depend on each other, and `slot_gains` answers
    has_absent_terms: bool = False  # an input has a term when it is 0
    can_rule_out: bool = False  # some terms are minus infinity
    has_counts: bool = False  # rows can be taken out exactly, with no training
    centres_parts: bool = True  # its reasons are measured from a typical row
    affordable_rows: int = sys.maxsize  # so many rows' parts take a few seconds
    row_width: int = 0  # the numbers that a row's scores or parts take, besides its tokens'

    @property
    def has_costly_parts(self) -> bool:
        """Whether one row's parts take about a second, so that a screen explains one at a time."""
        return self.affordable_rows < 20


@dataclass(frozen=True, eq=False)
class Reference:
    """The row that others are compared with."""

    inputs: Floats
    cells: Mapping[str, object]  # by feature, in the user's units; the mean of a category is None
    is_mean: bool = False
    is_blank: bool = False  # the row itself, with padding in place of each token


@dataclass(frozen=True)
class Settings:
    """How an output is shared out among the features."""

    method: str = "reference"
    reference: Reference | None = None
    threshold: float | None = None
    steps: int | None = None
    labels: tuple[Label, Label] | None = None  # None compares the favourite with the contender
    groups: Mapping[str, list[int]] = field(default_factory=dict)  # the user's, of features

    @property
    def is_exact(self) -> bool:
        """Whether the method is exact. A path that is summed in pieces is not, however close."""
        return self.method != "integrated_gradients" and self.steps is None


@dataclass(frozen=True, eq=False)
class Contributions:
    """The parts of many rows. For each, baseline + parts + error = output - threshold."""

    outputs: Floats
    baselines: Floats
    parts: Floats  # rows x features
    pairs: Ints | None  # rows x the two labels compared; None for a number
    settings: Settings
    loses_signs: bool = False  # a feature that lowers the output may get a positive part

    @property
    def errors(self) -> Floats:
        """The completeness errors: what the parts leave unexplained."""
        explained = self.baselines + self.parts.sum(axis=1)
        errors: Floats = self.outputs - (self.settings.threshold or 0.0) - explained
        return errors

    @property
    def cancellations(self) -> Floats:
        """The share of each row's parts that cancel out, from 0 to 1."""
        # The baseline of `floor` is no starting point, but a sum of parts like the others.
        baselines = self.baselines if self.settings.method == "floor" else 0.0
        sums = np.abs(self.parts.sum(axis=1) + baselines)
        sizes = np.abs(self.parts).sum(axis=1) + np.abs(baselines)
        kept: Floats = np.divide(sums, sizes, out=np.ones_like(sums), where=sizes > 0)
        return np.maximum(1 - kept, 0.0)


class Influence(NamedTuple):
    """How far each of some training rows moves a gain or a number."""

    rows: Ints
    sizes: Floats
    method: Literal["closed form", "estimate", "nearest rows", "shares", "gradient shares"]
    is_exact: bool
    # Shares add up: the start, the sizes and the remainder make the gain or the number.
    start: float = 0.0
    remainder: float | None = None


class Choice(NamedTuple):
    """Why a model was chosen, in a line, and another built-in one that is worth offering."""

    reason: str
    other: str | None = None


class Trainer(Protocol):
    """A fitted estimator, with the recipe for another one like it."""

    repeats_itself: ClassVar[bool]  # a new fit to the same rows gives the same model

    def editable(self, data: Dataset) -> Dataset:
        """Return the data, ready to take values that only a new fit will know."""

    def fit(self, data: Dataset, seed: int | None = None) -> "Trainer":
        """Fit a clone to the training rows; with a `seed`, to the rows in another order."""

    def mixed_inputs(self, data: Dataset, rows: Ints) -> Sparse:
        """Return the inputs of rows that it has not seen: these, with each column shuffled."""

    def model_on(self, data: Dataset) -> "Model": ...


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
    trainer: Trainer | None = None  # brings held-out rows, suspects and edits

    # How it decides, and what it is tested on
    threshold: float | None = None  # of two labels, the second wins from this probability on
    own_predict: Scorer | None = None  # a user's predict, where that may not go by the scores
    test: NewRows | None = None  # rows that edits never touch

    # Where it comes from
    unedited: "Model | None" = None
    held_out_from: "Model | None" = None  # or the one that it only adds features to
    without_rules: "Model | None" = field(default=None, init=False)  # what `using` copied
    left_out: Ints = field(default_factory=lambda: np.arange(0))  # held out, but still in `data`
    why_not_counted: str = "is no table of counts"  # follows its name
    why_estimated: str | None = None
    why_chosen: Choice | None = None  # for a built-in model that the user left to us

    family: ClassVar[str] = ""  # its name in the JSON of an output's explanation

    def __repr__(self) -> str:
        return f"{self.name} on {self.data!r}"

    # What every family implements

    @abstractmethod
    def scorer(self) -> Scorer:
        """Return only what it takes to predict, for the saved model."""

    @abstractmethod
    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        """Return rows x features: the parts less the `offsets`, which keeps a vocabulary sparse."""

    @abstractmethod
    def unexplained(self, query: Query, scores: Floats) -> float:
        """Measure how far a query's parts are from adding up to its scores, relative to those."""

    # What a family may override

    @cached_property
    def capabilities(self) -> Capabilities:
        has_two_chances = len(self.labels) == 2 and self.scale.link is not None
        return Capabilities(self.scale.unit, has_two_chances, row_width=len(self.labels))

    def scores(self, inputs: Sparse) -> Floats:
        """Return rows x labels, in the scale's unit; for a number, one column."""
        return self.scorer().scores(inputs)

    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        """Return, by feature, what every row's part starts from; None for zeros.

        With `from_typical`, parts are measured from those of a typical row.
        """
        return None

    def settings(self, options: Mapping[str, Any] | None = None) -> Settings:
        """Return its settings, with a user's options checked and applied."""
        return Settings("gains")

    def with_words_of(self, inputs: Sparse) -> Self:
        """Return the model with a feature for each word that has a part in these rows.

        Most models cannot read a word that they never saw, and so have them all.
        """
        return self

    def with_settings(self, settings: Settings) -> Self:
        """Return the model as it decides under some settings, which may hold a threshold."""
        return self

    def contributions(
        self, inputs: Sparse, settings: Settings, pairs: Ints | None
    ) -> Contributions:
        """Share out the gain of each row's pair: by default, of the second label over the first."""
        pairs = np.tile([1, 0], (inputs.shape[0], 1)) if pairs is None else pairs
        by_pair = np.take_along_axis(self.scores(inputs), pairs, axis=1)
        gains, parts = by_pair[:, 0] - by_pair[:, 1], self.parts(inputs, pairs).toarray()
        centred = self.capabilities.centres_parts
        for rows, offsets in offsets_by_pair(self, pairs, from_typical=centred):
            parts[rows] += offsets
        return Contributions(gains, gains - parts.sum(axis=1), parts, pairs, settings)

    def label_terms(self, query: Query, *, from_typical: bool = False) -> LabelTerms | None:
        """Return a query's term for each feature and label, if the model has such terms."""
        return None

    def slot_gains(self, label: int) -> Floats:
        """Return, by slot, its gain for a label over the mean of the others, whatever the row."""
        raise NbxError(
            "This model has no term of its own for each feature and label. Try importance()."
        )

    def standard_errors(self, row: Sparse, a: int, b: int) -> Floats | None:
        """Return the standard error of each feature's part, if the parts are sampled."""
        return None

    def influence(self, query: Query, a: int, b: int) -> Influence | None:
        """Return each training row's influence; None if the nearest rows are the best it has."""
        return None

    def leave_one_out(self) -> Iterable[Predictions]:
        """Predict each training row without it and its twins, if the model has counts."""
        return ()

    @property
    def editable_data(self) -> Dataset:
        """Its data, ready to take values that only a new fit will know."""
        return self.trainer.editable(self.data) if self.trainer else self.data

    def refit(self, data: Dataset) -> "Model":
        """Return the same kind of model, trained on other rows."""
        assert self.trainer is not None
        return self.trainer.fit(data).model_on(data)

    def own_answers(self, source: Any, raw: Any) -> Floats:
        """Ask the user's model itself: for probabilities if it has any, else for scores."""
        method = "predict_proba" if self.scale.link else "decision_function"
        answers = np.asarray(getattr(source, method if self.labels else "predict")(raw), float)
        answers = answers.reshape(len(answers), -1)
        if self.scale.link:  # one-vs-rest gives zeros, and so no answer, if no head claims a row
            answers = np.where(answers.any(axis=1, keepdims=True), answers, np.nan)
        if answers.shape[1] < len(self.labels):  # the one output speaks for the second label
            answers = np.hstack([np.zeros_like(answers), answers])
        return answers

    @cached_property
    def typical_inputs(self) -> Floats:
        """Each input's mean, except that a token is typically absent. Zeros without rows."""
        is_token = self.features.is_token[self.data.featurizer.owners]
        rows = self.data.typical_positions
        if is_token.all() or not len(rows):
            return np.zeros(len(is_token))
        return np.where(is_token, 0.0, self.inputs[rows].mean(axis=0))

    @property
    def nbytes(self) -> int:
        """The rough size of its parameters, with those of its folds."""
        return 8 * _COPIES * len(self.data.featurizer.owners) * max(len(self.labels), 1)

    # What every model inherits

    @property
    def labels(self) -> tuple[Label, ...]:
        """The labels, of which a model that predicts a number has none."""
        return self.data.labels

    @cached_property
    def label_index(self) -> "pd.Index[Any]":
        return pd.Index(self.labels, name="label", tupleize_cols=False)

    @property
    def features(self) -> Features:
        return self.data.features

    @property
    def inputs(self) -> Sparse:
        """The inputs of the data's rows."""
        return self.data.as_read.weights

    def inputs_of(self, query: Query) -> Sparse:
        return stacked([query.as_read], len(self.data.featurizer.owners))

    @property
    def is_prefit(self) -> bool:
        """Whether it came fitted, or is a copy of a model that did."""
        return self.data.featurizer.is_fixed

    @property
    def whole(self) -> "Model":
        """The model with no row held out."""
        return self.held_out_from or self

    @property
    def goes_by_scores(self) -> bool:
        """Whether the label with the highest score always wins."""
        return self.threshold is None and self.own_predict is None

    def decision_scores(self, inputs: Sparse, scores: Floats) -> Floats:
        """Move the scores so that the label which is chosen has the highest."""
        if self.threshold is not None:
            return scores - [0, self.scale.boundary(self.threshold)]
        if self.own_predict is not None and inputs.shape[0]:
            return scores + _OVERRULING * self.own_predict.scores(inputs)
        return scores

    def predict(self, table: Dataset, rows: Ints, inputs: Sparse) -> Predictions:
        """Predict some rows of a table, given their inputs. The confidences are left unknown."""
        parts = []
        for block in blocks(len(rows), len(self.labels)) if len(rows) else ():
            scores = self.scores(inputs[block])
            decided = self.decision_scores(inputs[block], scores)
            parts.append(Predictions.of(table, rows[block], scores, self.scale, decided))
        return Predictions.joined(table, parts)

    def using(self, **changes: Any) -> Self:
        """As `replace`, for fields that no fit depends on. The copy shares what is worked out."""
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        other = copy(self)
        vars(other).update(changes, without_rules=self.without_rules or self)
        return other

    def used_like(self, other: "Model") -> Self:
        """Take another model's test rows and, unless there is now a third label, its threshold."""
        threshold = other.threshold if self.capabilities.takes_threshold else None
        return self.using(threshold=threshold, test=other.test)

    def with_threshold(self, threshold: object) -> Self:
        """Check and apply a threshold that a user gave."""
        if not self.capabilities.takes_threshold:
            raise NbxError(
                f"A threshold needs two labels with probabilities, which this {self.name} lacks. "
                "Leave it out."
            )
        if not isinstance(threshold, Real) or not 0 < float(threshold) < 1:
            raise NbxError(
                f"The threshold must be a number above 0 and below 1; not {threshold!r}."
            )
        return self.using(threshold=float(threshold))


def offsets_by_pair(
    model: Model, pairs: Ints, *, from_typical: bool
) -> Iterator[tuple[Ints, Floats]]:
    """Yield the rows that compare the same two labels, with their offsets, where they have any."""
    if not len(pairs):
        return
    keys = pairs[:, 0] * len(model.labels) + pairs[:, 1]
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        a, b = pairs[rows[0]].tolist()
        if (offsets := model.offsets(a, b, from_typical=from_typical)) is not None:
            yield rows, offsets
