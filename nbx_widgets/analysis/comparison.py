"""The built-in models side by side, each scored on the same folds."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.choices import built_in, choice_of, choices_for
from nbx_widgets.models.built_in.recipes import EMBEDDING
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import NO_FOLD, assign_folds, edited, holding_out, validation_of

_WORTH_IT = 0.01  # of the rows; for a number, 3 times this share of the error
_QUICK_CELLS, _QUICK_COLUMNS = 10_000, 200  # rows x trees in a stage of boosting


class Candidate(NamedTuple):
    base: Model  # before the edits
    model: Model
    losses: Floats  # by row: whether it is wrong, or by how much


def is_quick(model: Model) -> bool:
    cells = len(model.data) * (len(model.labels) if len(model.labels) > 2 else 1)
    return cells <= _QUICK_CELLS and len(model.features.valued) <= _QUICK_COLUMNS


def compared(data: Dataset) -> list[str]:
    """Name the models to compare. Sentence embeddings join once the user has chosen them."""
    is_chosen = data.featurizer.embedder is not None
    return [name for name in choices_for(data) if name != EMBEDDING or is_chosen]


class Comparison:
    """A comparison that goes a fit at a time. `model`, `base` after `edits`, enters as it is."""

    def __init__(self, base: Model, model: Model, edits: Sequence[Edit]) -> None:
        self.candidates: dict[str, Candidate] = {}
        self.failures: dict[str, str] = {}
        self._folds = assign_folds(model.data, validation_of(base).folds if edits else None)
        self._tasks = deque[tuple[str, Callable[[], None]]]()
        self._enter(str(choice_of(model)), base, model)
        for name in compared(model.data):
            if name != choice_of(model):
                self._tasks.append((name, partial(self._train, name, base, edits)))
            for fold in np.unique(self._folds[self._folds != NO_FOLD]).tolist():
                self._tasks.append((name, partial(self._score, name, fold)))

    @property
    def left(self) -> int:
        return len(self._tasks)

    def step(self) -> None:
        name, task = self._tasks.popleft()
        try:
            task()
        except NbxError as error:
            self.failures[name] = str(error)
            self._tasks = deque(task for task in self._tasks if task[0] != name)

    def _enter(self, name: str, base: Model, model: Model) -> None:
        self.candidates[name] = Candidate(base, model, np.full(len(self._folds), np.nan))

    def _train(self, name: str, current: Model, edits: Sequence[Edit]) -> None:
        base = built_in(current.data, name).used_like(current)
        self._enter(name, base, edited(base, edits))

    def _score(self, name: str, fold: int) -> None:
        _, model, losses = self.candidates[name]
        data, rows = model.data, np.flatnonzero(self._folds == fold)
        if model.capabilities.has_counts:
            other = model.refit(data.without(rows))
        else:  # which keeps the fit, for its held-out rows
            other = holding_out(model, int(rows[0]))
        errors = (
            other.using(threshold=model.threshold).predict(data, rows, other.inputs[rows]).errors
        )
        losses[rows] = errors != 0 if data.labels else np.abs(errors)

    def losses(self, name: str) -> Floats | None:
        """Return a model's loss on each row; None until it has been scored on every fold."""
        if name in self.failures or any(waiting == name for waiting, _ in self._tasks):
            return None
        losses: Floats = self.candidates[name].losses[self._folds != NO_FOLD]
        return losses if len(losses) else None

    def clearly_better(self, than: str) -> str | None:
        """Name the best, if its lead is worth having and beyond two standard errors."""
        scored = {
            name: found for name in self.candidates if (found := self.losses(name)) is not None
        }
        if self.left or than not in scored:
            return None
        best = min(scored, key=lambda name: scored[name].mean())
        gains = scored[than] - scored[best]
        has_labels = self.candidates[than].model.labels
        least = _WORTH_IT if has_labels else 3 * _WORTH_IT * scored[than].mean()
        return best if gains.mean() > max(least, 2 * gains.std() / np.sqrt(len(gains))) else None
