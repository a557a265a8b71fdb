"""Holding rows out of a model, and training it again after edits.

A table of counts does both exactly. Any other model takes copies, which are fitted one at a time
so that a screen can show progress, and only once a copy is known to stand in for the model.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from nbx_widgets.caching import weak_cache
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, apply_edits, without_keeps
from nbx_widgets.data.twins import first_twins
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError, Notice
from nbx_widgets.models.model import Model, Trainer
from nbx_widgets.models.predictions import Predictions

FOLDS = 5
NO_FOLD = -1
_SEED = 0


def assign_folds(data: Dataset, before_edits: Ints | None = None) -> Ints:
    """Give each row a fold: stratified, seeded, and with twins together.

    Rows keep the folds that they had before edits, so that a change of score is the edits' own.
    """
    rows, twins = data.training_positions, first_twins(data)
    _, places, groups = np.unique(twins[rows], return_index=True, return_inverse=True)
    firsts = rows[places]
    order = np.random.default_rng(_SEED).permutation(len(firsts))
    order = order[np.argsort(data.codes[firsts[order]], kind="stable")]
    by_group = np.argsort(order) % FOLDS
    if before_edits is not None and (before_edits != NO_FOLD).any():
        earlier = np.pad(before_edits, (0, len(twins) - len(before_edits)), constant_values=NO_FOLD)
        by_group = np.where(earlier[firsts] == NO_FOLD, firsts % FOLDS, earlier[firsts])
    folds = np.full(len(twins), NO_FOLD)
    folds[rows] = by_group[groups]
    # A fold that took all of a label's rows would leave a model that has never seen the label.
    counts = np.zeros((len(data.sizes), FOLDS), dtype=np.intp)
    np.add.at(counts, (data.codes[rows], folds[rows]), 1)
    is_confined = (counts > 0).sum(axis=1) == 1
    folds[np.isin(twins, twins[rows[is_confined[data.codes[rows]]]])] = NO_FOLD
    return folds


_SAME = 0.002  # of a probability, or of the spread of other outputs
_MOST_COPIES = 4
_SEED_ALLOWANCE = 1.5  # times the gap between two copies
_ROWS_COMPARED = 1000
_ROWS_A_STEP = 100  # for a pretrained model
_LOST_SETTINGS = " XGBoost's own file format loses its settings, so save it with joblib."


class Validation:
    """What copies of one model have shown so far. It knows no threshold and no test set."""

    def __init__(self, model: Model) -> None:
        trainer, unedited = model.trainer, model.unedited and validation_of(model.unedited)
        self._model, self._trainer, self._unedited = model, trainer, unedited
        self._fold_trainers: dict[int, Trainer] = {}
        self._fold_models: dict[int, Model] = {}
        self._by_fold: list[Predictions] = []
        self._unscored = _blocks_to_score(model)
        self.failure: str | None = None  # why copies say nothing about the model
        self.first_copy: Model | None = None  # trained on the same rows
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
    def obstacle(self) -> str | None:
        """Why no row can be held out, as far as is known without training a copy."""
        model = self._model
        if not model.data.has_rows:
            return model.data.why_no_rows
        if self._trainer is None and not model.capabilities.has_counts:
            return Notice(
                "{problem} To see its score and its mistakes on test rows, use performance and "
                "evaluate.",
                "cannot_retrain",
                problem=f"This {model.name} cannot be trained again here, so no row can be "
                "held out.",
            )
        return self.failure

    @property
    def can_score(self) -> bool:
        """Whether the rows get predictions from a model that has not learnt from them."""
        model = self._model
        return not self.obstacle or (model.capabilities.is_pretrained and model.data.has_rows)

    def require(self) -> None:
        """Raise an error unless rows can be held out, or need not be."""
        self.settle()
        if self.obstacle and not self.can_score:
            raise NbxError(self.obstacle)

    def can_hold_out(self, row: int) -> bool:
        data = self._model.data
        if self.obstacle or data.codes[row] < 0:
            return False
        if self._model.capabilities.has_counts:  # every label has to keep a row
            taken = np.bincount(data.codes[_with_twins(data, row)], minlength=len(data.labels))
            return bool((taken < data.sizes).all())
        return bool(self.folds[row] != NO_FOLD)

    @property
    def steps_left(self) -> int:
        if self.failure or self._trainer is None or not self._model.data.has_rows:
            return len(self._unscored)
        to_check = 0 if self._is_settled else _MOST_COPIES + 1 - max(len(self._outputs), 1)
        return to_check + len(self._unfitted)

    @property
    def _unfitted(self) -> list[int]:
        used = np.flatnonzero(np.bincount(self.folds[self.folds != NO_FOLD])).tolist()
        return [fold for fold in used if fold not in self._fold_trainers]

    def step(self) -> None:
        """Make one fit or score one block. If a fit fails, that is the `failure`."""
        if self._unscored:
            model, rows = self._model, self._unscored[-1]
            self._by_fold.append(model.predict(model.data, rows, model.inputs[rows]))
            self._unscored.pop()
            return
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
        """The held-out predictions of all the training rows that can have one."""
        self.finish()
        if self._model.capabilities.is_pretrained:
            return replace(Predictions.joined(self._model.data, self._by_fold), is_unseen=True)
        parts = self._by_fold if self._trainer else self._model.leave_one_out()
        joined = Predictions.joined(self._model.data, () if self.obstacle else parts)
        return replace(joined, by="holding out", is_unseen=True)

    def model_without(self, row: int) -> Model:
        """Return the copy that was trained without the row's fold."""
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
        original, *copies = self._outputs
        slack = _SAME * (1 if model.scale.link else original[0].std())
        if not seed:
            self.first_copy, gap = copy, float(np.abs(original[0] - copies[0][0]).max())
            self.gap = gap if gap > slack else 0.0
            pairs = zip(original, copies[0], strict=True)
            self._is_settled = all(np.abs(a - b).max() <= slack for a, b in pairs)
            return
        nearest = np.min([_gaps(original, other) for other in copies], axis=0)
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

    def _outputs_of(self, model: Model) -> list[Floats]:
        """Score training rows and mixes of them: any model that memorises agrees on the former."""
        trainer, rows = self._trainer, self._model.data.training_positions
        assert trainer is not None
        rows = rows[:: len(rows) // _ROWS_COMPARED + 1]
        sets = [model.inputs[rows], trainer.mixed_inputs(model.data, rows)]
        link = model.scale.link or np.asarray
        return [link(model.scores(inputs)) for inputs in sets]


def _blocks_to_score(model: Model) -> list[Ints]:
    """Split the rows of a pretrained model. After edits it remembers its answers."""
    if not (model.capabilities.is_pretrained and model.data.has_rows):
        return []
    rows = model.data.training_positions
    return np.array_split(rows, 1 if model.unedited else len(rows) // _ROWS_A_STEP + 1)


def _gaps(first: list[Floats], second: list[Floats]) -> list[float]:
    """Return the root mean square difference, by set of rows."""
    return [float(np.sqrt(np.mean((a - b) ** 2))) for a, b in zip(first, second, strict=True)]


def validation_of(model: Model) -> Validation:
    """Return a model's validation, which its copies with other rules share."""
    return _validation(model.without_rules or model)


@weak_cache
def _validation(model: Model) -> Validation:
    return Validation(replace(model, threshold=None, test=None))


def holding_out(model: Model, row: int) -> Model:
    """Return the model that never saw a row, nor its twins. `can_hold_out` must allow it."""
    validation = validation_of(model)
    validation.require()
    if model.capabilities.has_counts:
        return replace(model, left_out=_with_twins(model.data, row), held_out_from=model)
    return validation.model_without(row).using(threshold=model.threshold, held_out_from=model)


def _with_twins(data: Dataset, row: int) -> Ints:
    firsts = first_twins(data)
    return np.flatnonzero(firsts == firsts[row])


def is_copy(model: Model) -> bool:
    """Tell whether it answers in place of a user's model, having learnt from other rows."""
    if model.capabilities.is_pretrained:
        return False
    has_learnt = model.unedited is not None and not validation_of(model).obstacle
    return model.is_prefit and (model.held_out_from is not None or has_learnt)


def _can_learn(model: Model) -> bool:
    if model.data.awaits_labels:
        return True
    validation = validation_of(model)
    validation.settle()
    return model.capabilities.has_counts or (model.trainer is not None and validation.stands_in)


def data_after(model: Model, edits: Sequence[Edit]) -> Dataset:
    """Return a model's data after edits, with no training."""
    if _can_learn(model):
        return apply_edits(model.editable_data, edits)
    data = apply_edits(model.data, edits, keep_labels=True)
    if data.labels != model.labels or data.dropped != model.data.dropped:
        raise NbxError(
            f"This {model.name} cannot be trained again here, so it can neither learn a new "
            "label nor drop a feature. Edit its rows, and train it on the corrected data."
        )
    return data


def edited(model: Model, edits: Sequence[Edit]) -> Model:
    """Return the model after edits. One for which no copy stands in keeps its parameters."""
    if not without_keeps(edits):
        return model
    model.data.need_editable()
    data, unedited = data_after(model, edits), model.unedited or model
    if not _can_learn(model):
        return replace(model, data=data, trainer=None, unedited=unedited)
    # A model that began without labels is chosen anew, as the first few say little about which.
    learner = unedited if unedited.data.awaits_labels else model
    return replace(learner.refit(data), unedited=unedited).used_like(model)


def refitted(model: Model) -> Model:
    """Return what edits are measured against: the model or, if a seed moves it, a fresh copy."""
    validation = validation_of(model)
    validation.settle()
    return _first_copy(model) if validation.gap and validation.stands_in else model


@weak_cache
def _first_copy(model: Model) -> Model:
    first = validation_of(model).first_copy
    assert first is not None
    return first.used_like(model)
