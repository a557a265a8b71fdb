"""A Pipeline or a search object, taken apart into its steps.

Classes are recognised by name, so that no library is imported before one of its models is given.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nbx_widgets.errors import NbxError


class NoExactMethodError(NbxError):
    """The model is sound, but no family can take it apart. Its parts can still be sampled."""


def several_targets(name: str) -> NbxError:
    return NbxError(
        f"This {name} predicts several targets at once, and one is explained at a time. "
        "Fit a model for each."
    )


@dataclass(frozen=True, eq=False)
class Resampling:
    """A sampler such as SMOTE, which changes the rows to learn from and leaves queries alone."""

    sampler: Any

    def transform(self, rows: Any) -> Any:
        return rows

    def trace(self, _lineage: Any, origins: Any) -> Any:
        return origins

    def __getattr__(self, name: str) -> Any:
        if name not in ("n_features_in_", "feature_names_in_"):
            raise AttributeError(name)
        return getattr(self.sampler, name)


def is_a(model: object, *names: str, library: str = "sklearn") -> bool:
    return any(
        kind.__name__ in names and kind.__module__.partition(".")[0] == library
        for kind in type(model).__mro__
    )


def flattened(model: Any) -> list[Any]:
    """The steps that do something, in order, however they are nested."""
    if is_a(model, "Pipeline"):
        return [step for _, part in model.steps for step in flattened(part)]
    if hasattr(model, "best_estimator_"):
        return flattened(model.best_estimator_)
    is_identity = is_a(model, "FunctionTransformer") and model.func is None
    return [] if model is None or isinstance(model, str) or is_identity else [model]


def branches(step: Any) -> list[Any]:
    """The parts of a FeatureUnion or a ColumnTransformer, fitted or not."""
    if is_a(step, "FeatureUnion"):
        return [part for _, part in step.transformer_list]
    if not is_a(step, "ColumnTransformer"):
        return []
    if hasattr(step, "transformers_"):
        return [part for _, part, _ in step.transformers_]
    return [*(part for _, part, _ in step.transformers), step.remainder]


def leaves(steps: list[Any]) -> Iterator[Any]:
    """Every step that has no other within it."""
    for step in (own for part in steps for own in flattened(part)):
        yield from leaves(parts) if (parts := branches(step)) else [step]


def taken_apart(fitted: Any) -> tuple[list[Any], Any, list[Any]]:
    """The transformers, the estimator after them, and those of the target, outermost first."""
    if isinstance(fitted, type):
        raise NbxError(f"{fitted.__name__} is a class. Make a model from it, and fit that.")
    *steps, final = flattened(fitted) or [fitted]
    steps = [Resampling(step) if hasattr(step, "fit_resample") else step for step in steps]
    name = type(final).__name__
    if is_a(final, "BaseSearchCV"):
        raise NbxError(f"This {name} holds no fitted model. Call fit, with refit=True.")
    if not _is_fitted(final):
        raise NbxError(f"This {name} is not fitted. Call its fit method first.")
    if is_a(final, "TransformedTargetRegressor"):
        inner_steps, inner, of_target = taken_apart(final.regressor_)
        return [*steps, *inner_steps], inner, [final.transformer_, *of_target]
    return steps, final, []


def _is_fitted(estimator: Any) -> bool:
    """A user's own class may have nothing to learn."""
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    is_scikits = type(estimator).__module__.startswith("sklearn.")
    return not is_scikits or any(own.endswith("_") for own in vars(estimator))
