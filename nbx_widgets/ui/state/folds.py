"""Fitting a model's folds one at a time, so that the screen is drawn first and stays usable."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model

_failures: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


def fold_failure(model: Model) -> str | None:
    return _failures.get(model)


def folds_to_fit(models: Iterable[Model]) -> list[tuple[Model, int]]:
    able = (model for model in dict.fromkeys(models) if model not in _failures)
    return [(model, fold) for model in able for fold in model.unfitted_folds]


def fit_one_fold(models: Iterable[Model]) -> None:
    for model, fold in folds_to_fit(models)[:1]:
        try:
            model.fit_fold(fold)
        except NbxError as error:
            _failures[model] = str(error)
