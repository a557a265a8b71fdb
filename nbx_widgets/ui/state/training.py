"""Training copies of a model a fold at a time, so that the screen is drawn first."""

import time
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from nbx_widgets.errors import NbxError
from nbx_widgets.models.folds import FOLDS
from nbx_widgets.models.model import Model

QUICK_SECONDS = 1.0
_QUICK_COUNTS = 150_000_000  # entries x labels, that a model which counts holds out in that time

_failures: WeakKeyDictionary[Model, str] = WeakKeyDictionary()
_fit_seconds: WeakKeyDictionary[Model, float] = WeakKeyDictionary()  # by unedited model


def held_out_obstacle(model: Model) -> str | None:
    return model.held_out_obstacle or _failures.get(model)


def has_training_record(model: Model) -> bool:
    """Whether its answers for its training rows are at hand, held out or not."""
    return model.data.has_rows and not model.unfitted_folds


def folds_to_fit(models: Iterable[Model]) -> list[tuple[Model, int]]:
    able = (model for model in dict.fromkeys(models) if model not in _failures)
    return [(model, fold) for model in able for fold in model.unfitted_folds]


def fit_one_fold(models: Iterable[Model]) -> None:
    for model, fold in folds_to_fit(models)[:1]:
        start, base = time.monotonic(), model.unedited or model
        try:
            model.fit_fold(fold)
        except NbxError as error:
            _failures[model] = str(error)
        seconds = time.monotonic() - start
        _fit_seconds[base] = min(seconds, _fit_seconds.get(base, seconds))


def fit_every_fold(model: Model) -> None:
    while folds_to_fit([model]):
        fit_one_fold([model])


def is_quick(base: Model) -> bool:
    """Whether it can be trained again, and its rows held out, after every edit."""
    if base.trainer is None:
        return bool(base.held_out_obstacle) or base.inputs.nnz * len(base.labels) <= _QUICK_COUNTS
    if base not in _fit_seconds:
        fit_one_fold([base])
    return (FOLDS + 1) * _fit_seconds.get(base, 0) <= QUICK_SECONDS
