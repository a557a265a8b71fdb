"""Cross-validation by retrained copies, a fit at a time, and whether a copy stands in."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import ClassVar, Generic, Protocol, TypeVar

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.folds import NO_FOLD, assign_folds
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.scale import Scale

_SAME = 0.002  # of a probability, or of the spread of other outputs
_MOST_COPIES = 4
_SEED_ALLOWANCE = 1.5  # times the gap between two copies
_ROWS_COMPARED = 1000
_LOST_SETTINGS = " XGBoost's own file format loses its settings, so save it with joblib."


ModelT = TypeVar("ModelT", bound="Validated")
ModelT_co = TypeVar("ModelT_co", covariant=True)


class Trainer(Protocol[ModelT_co]):
    """A fitted estimator, with the recipe for another one like it."""

    repeats_itself: ClassVar[bool]  # a new fit to the same rows gives the same model

    def editable(self, data: Dataset) -> Dataset:
        """The data, ready to take values that only a new fit will know."""

    def fit(self, data: Dataset, seed: int | None = None) -> "Trainer[ModelT_co]":
        """A clone, fitted to the training rows; with a `seed` its own, and in another order."""

    def mixed_inputs(self, data: Dataset, rows: Ints) -> Sparse:
        """Of rows that it has not seen: those given, with each column shuffled."""

    def model_on(self, data: Dataset) -> ModelT_co: ...


class Validated(Protocol):
    """What validation asks of a model."""

    @property
    def data(self) -> Dataset: ...

    @property
    def name(self) -> str: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def inputs(self) -> Sparse: ...

    def scores(self, inputs: Sparse) -> Floats: ...

    def predict(self, table: Dataset, rows: Ints, inputs: Sparse) -> Predictions: ...

    def counted_out(self) -> Iterable[Predictions]: ...


class Validation(Generic[ModelT]):
    """What copies of one model have shown so far. It knows no threshold and no test set."""

    def __init__(
        self, model: ModelT, trainer: Trainer[ModelT] | None, unedited: "Validation[ModelT] | None"
    ) -> None:
        self._model, self._trainer, self._unedited = model, trainer, unedited
        self._fold_trainers: dict[int, Trainer[ModelT]] = {}
        self._fold_models: dict[int, ModelT] = {}
        self._by_fold: list[Predictions] = []
        self.failure: str | None = None  # why copies say nothing about the model
        self.first_copy: ModelT | None = None  # trained on the same rows
        self.gap = 0.0  # the most that its answers differ from the model's
        self._outputs: list[list[Floats]] = []  # the model's and then each copy's, by set of rows
        is_known = unedited is not None or trainer is None or trainer.repeats_itself
        self._is_settled = is_known or not model.data.has_rows

    @cached_property
    def folds(self) -> Ints:
        return assign_folds(self._model.data, self._unedited.folds if self._unedited else None)

    @property
    def stands_in(self) -> bool:
        """Whether it is known by now that a copy stands in for the model."""
        return self._is_settled

    @property
    def steps_left(self) -> int:
        if self.failure or self._trainer is None or not self._model.data.has_rows:
            return 0
        to_check = 0 if self._is_settled else _MOST_COPIES + 1 - max(len(self._outputs), 1)
        return to_check + len(self._unfitted)

    @property
    def _unfitted(self) -> list[int]:
        used = np.flatnonzero(np.bincount(self.folds[self.folds != NO_FOLD])).tolist()
        return [fold for fold in used if fold not in self._fold_trainers]

    def step(self) -> None:
        """One fit. If it fails, that is the `failure`."""
        try:
            if self._is_settled:
                self._fit(self._unfitted[0])
            else:
                self._compare_a_copy()
        except NbxError as error:
            self.failure = str(error)

    def settle(self) -> None:
        """Find out whether a copy stands in."""
        while not (self._is_settled or self.failure):
            self.step()

    def finish(self) -> None:
        while self.steps_left:
            self.step()

    @cached_property
    def predictions(self) -> Predictions:
        """For the training rows that can be held out."""
        self.finish()
        parts = self._by_fold if self._trainer else self._model.counted_out()
        joined = Predictions.joined(self._model.data, () if self.failure else parts)
        return replace(joined, by="holding out", is_unseen=True)

    def model_without(self, row: int) -> ModelT:
        """The copy that was trained without the row's fold."""
        fold = int(self.folds[row])
        if fold not in self._fold_trainers:
            self._fit(fold)
        if fold not in self._fold_models:
            self._fold_models[fold] = self._fold_trainers[fold].model_on(self._lacking(fold))
        return self._fold_models[fold]

    def _fit(self, fold: int) -> None:
        assert self._trainer is not None
        data, rows = self._lacking(fold), np.flatnonzero(self.folds == fold)
        trainer = self._trainer.fit(data)
        copy = trainer.model_on(data)
        self._by_fold.append(copy.predict(self._model.data, rows, copy.inputs[rows]))
        self._fold_trainers[fold] = trainer

    def _lacking(self, fold: int) -> Dataset:
        return self._model.data.without(self.folds == fold)

    def _compare_a_copy(self) -> None:
        """The first copy keeps the model's seed. The others show what a seed and row order do."""
        model, trainer = self._model, self._trainer
        assert trainer is not None
        self._outputs = self._outputs or [self._outputs_of(model)]
        seed = len(self._outputs) - 1
        copy = trainer.fit(model.data, seed or None).model_on(model.data)
        self._outputs.append(self._outputs_of(copy))
        own, *copies = self._outputs
        slack = _SAME * (1 if model.scale.link else own[0].std())
        if not seed:
            self.first_copy, gap = copy, float(np.abs(own[0] - copies[0][0]).max())
            self.gap = gap if gap > slack else 0.0
            self._is_settled = all(np.abs(a - b).max() <= slack for a, b in zip(own, copies[0]))  # noqa: B905
            return
        nearest = np.min([_gaps(own, other) for other in copies], axis=0)
        spread = np.max([_gaps(*pair) for pair in combinations(copies, 2)], axis=0)
        self._is_settled = bool((nearest <= np.maximum(_SEED_ALLOWANCE * spread, slack / 4)).all())
        if not self._is_settled and (len(copies) == _MOST_COPIES or not spread.any()):
            what = "a probability" if model.scale.link else "an output"
            self.failure = (
                f"Trained again on these rows, this {model.name} comes out differently: {what} "
                f"moves by up to {self.gap or nearest.max():.2g}, which no seed explains. So a "
                "copy cannot stand in for it, to hold rows out or to learn edits. Give the rows "
                "and the columns that it was fitted on, and any weights as sample_weight."
                + (_LOST_SETTINGS if model.name.startswith("XGB") else "")
            )

    def _outputs_of(self, model: ModelT) -> list[Floats]:
        """On training rows, and on mixes of them: a model that memorises agrees on the first."""
        trainer, rows = self._trainer, self._model.data.training_positions
        assert trainer is not None
        rows = rows[:: len(rows) // _ROWS_COMPARED + 1]
        sets = [model.inputs[rows], trainer.mixed_inputs(model.data, rows)]
        link = model.scale.link or np.asarray
        return [link(model.scores(inputs)) for inputs in sets]


def _gaps(first: list[Floats], second: list[Floats]) -> list[float]:
    """By set of rows, the root mean square."""
    return [float(np.sqrt(np.mean((a - b) ** 2))) for a, b in zip(first, second, strict=True)]
