"""Training copies of a model a fit at a time, so that the screen is drawn first."""

import time
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from nbx_widgets.models.folds import FOLDS
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import Validation

QUICK_SECONDS = 1.0
_QUICK_COUNTS = 150_000_000  # entries x labels, that a model which counts holds out in that time

_fit_seconds: WeakKeyDictionary[Validation[Model], float] = WeakKeyDictionary()  # when unedited


def has_training_record(model: Model) -> bool:
    """Whether its answers for its training rows are at hand, held out or not."""
    return model.data.has_rows and not model.validation.steps_left


def steps_left(models: Iterable[Model]) -> int:
    return sum(own.steps_left for own in {model.validation for model in models})


def step(models: Iterable[Model]) -> None:
    if model := next((own for own in models if own.validation.steps_left), None):
        start, base = time.monotonic(), (model.unedited or model).validation
        model.validation.step()
        seconds = time.monotonic() - start
        _fit_seconds[base] = min(seconds, _fit_seconds.get(base, seconds))


def is_quick(base: Model) -> bool:
    """Whether it can be trained again, and its rows held out, after every edit."""
    if base.trainer is None:
        return bool(base.held_out_obstacle) or base.inputs.nnz * len(base.labels) <= _QUICK_COUNTS
    if base.validation not in _fit_seconds:
        step([base])
    seconds = (FOLDS + 1) * _fit_seconds.get(base.validation, 0)
    return seconds <= QUICK_SECONDS or bool(base.held_out_obstacle)
