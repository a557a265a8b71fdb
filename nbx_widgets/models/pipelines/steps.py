"""A Pipeline or a search object taken apart, and what each library does otherwise.

Classes are recognised by name, so that no library is imported before one of its models is given.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from nbx_widgets.errors import NbxError


class NoExactMethodError(NbxError):
    """The model is sound, but no family can take it apart. Its parts can still be sampled."""


def several_targets(name: str) -> NbxError:
    return NbxError(
        f"This {name} predicts several targets at once, and one is explained at a time. "
        "Fit a model for each."
    )


@dataclass(frozen=True, eq=False)
class Resampler:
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
    """Return the steps that do something, in order, however they are nested."""
    if is_a(model, "Pipeline"):
        return [step for _, part in model.steps for step in flattened(part)]
    if hasattr(model, "best_estimator_"):
        return flattened(model.best_estimator_)
    is_identity = is_a(model, "FunctionTransformer") and model.func is None
    return [] if model is None or isinstance(model, str) or is_identity else [model]


def branches(step: Any) -> list[Any]:
    """Return the parts of a FeatureUnion or a ColumnTransformer, fitted or not."""
    if is_a(step, "FeatureUnion"):
        return [part for _, part in step.transformer_list]
    if not is_a(step, "ColumnTransformer"):
        return []
    if hasattr(step, "transformers_"):
        return [part for _, part, _ in step.transformers_]
    return [*(part for _, part, _ in step.transformers), step.remainder]


def leaves(steps: list[Any]) -> Iterator[Any]:
    """Return every step that has no other within it."""
    for step in (inner for part in steps for inner in flattened(part)):
        yield from leaves(parts) if (parts := branches(step)) else [step]


def taken_apart(fitted: Any) -> tuple[list[Any], Any, list[Any]]:
    """Split a model into its transformers, its estimator, and the target's, outermost first."""
    if isinstance(fitted, type):
        raise NbxError(f"{fitted.__name__} is a class. Make a model from it, and fit that.")
    *steps, final = flattened(fitted) or [fitted]
    steps = [Resampler(step) if hasattr(step, "fit_resample") else step for step in steps]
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
    """Tell whether an estimator is fitted. A user's own class may have nothing to learn."""
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    is_scikits = type(estimator).__module__.startswith("sklearn.")
    return not is_scikits or any(name.endswith("_") for name in vars(estimator))


# LightGBM's other names for the number of stages, which overrule n_estimators.
_STAGES = """num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds nrounds
    num_boost_round max_iter""".split()  # noqa: SIM905
_STOPPING = "early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"
_CATEGORIES = "categorical_column", "categorical_feature"


def is_lightgbm(model: Any) -> bool:
    return is_a(model, "LGBMModel", library="lightgbm")


def _is_xgboost(model: Any) -> bool:
    return is_a(model, "XGBModel", library="xgboost")


def _is_catboost(model: Any) -> bool:
    return is_a(model, "CatBoost", library="catboost")


def knows_codes(model: Any) -> bool:
    """Tell whether a model can only be fitted on the labels 0, 1 and so on."""
    return is_a(model, "XGBClassifier", library="xgboost") or hasattr(
        model, "is_native_classifier_"
    )


def booster_library(model: Any) -> str | None:
    """Name the library of an XGBoost or LightGBM classifier or regressor."""
    if is_a(model, "XGBClassifier", "XGBRegressor", library="xgboost"):
        return "xgboost"
    is_lightgbms = is_a(model, "LGBMClassifier", "LGBMRegressor", library="lightgbm")
    return "lightgbm" if is_lightgbms else None


def computes_in_float32(model: Any) -> bool:
    return _is_xgboost(model)


def fitted_names(model: Any, headings: Iterable[Any] = ()) -> list[Any] | None:
    """Return the names of the columns that a model was fitted on, if they had any.

    LightGBM takes the spaces out of names, so a table's `headings` are used to put them back.
    """
    if _is_catboost(model):
        names = list(model.feature_names_)
        return None if names == list(map(str, range(len(names)))) else names
    if not hasattr(model, "feature_names_in_"):
        return None
    names = list(map(str, model.feature_names_in_))
    if not any(map(is_lightgbm, flattened(model)[:1])):
        return names
    if names == [f"Column_{place}" for place in range(len(names))]:
        return None
    spelt = {str(heading).replace(" ", "_"): heading for heading in headings}
    return [spelt.get(name, name) for name in names]


def unfitted(model: Any) -> Any:
    """Clone a model. CatBoost copies its list of categories, which `clone` takes for a fault."""
    from sklearn.base import clone  # imported by now, as this is one of its models

    if not _is_catboost(model):
        return clone(model)
    settings = model.get_params()
    settings.pop("cat_features", None)  # `fit_settings` has them
    return type(model)(**settings)


def like_fitted(fresh: Any, fitted: Any) -> None:
    """Make a clone stop where its original did, which went by rows that were given to `fit`."""
    if _is_xgboost(fitted):
        stages = fitted.best_iteration + 1 if hasattr(fitted, "best_iteration") else None
        fresh.set_params(early_stopping_rounds=None, callbacks=None)
        fresh.set_params(n_estimators=stages or fitted.n_estimators)
        if fitted.objective == "multi:softprob" and len(fitted.classes_) > 2:
            # It chooses that by itself, and an edit may leave only two labels.
            fresh.set_params(objective="binary:logistic", num_class=None)
    elif is_lightgbm(fitted) and fitted.__sklearn_is_fitted__():
        given = fresh.get_params()
        stages = fitted.best_iteration_ or fitted.booster_.current_iteration()
        if fitted.best_iteration_ or any(name in given for name in _STOPPING):
            fresh.set_params(n_estimators=stages, **{n: stages for n in _STAGES if n in given})
            fresh.set_params(**{name: 0 for name in _STOPPING if name in given})
    elif _is_catboost(fitted) and fitted.is_fitted():
        fresh.set_params(allow_writing_files=False)
        settings = fitted.get_all_params()
        if settings.get("use_best_model") or "od_type" in settings:
            given = fresh.get_params()
            names = "n_estimators", "num_boost_round", "num_trees"
            stages_name = next((name for name in names if name in given), "iterations")
            fresh.set_params(**{stages_name: fitted.tree_count_}, use_best_model=False)
            # It would choose others for fewer stages.
            chosen = "learning_rate", "leaf_estimation_iterations"
            fresh.set_params(**{name: settings[name] for name in chosen})


def fit_settings(fitted: Any) -> dict[str, Any]:
    """Return what a model's `fit` was given, as far as it remembers."""
    if _is_catboost(fitted):
        return {"cat_features": fitted.get_cat_feature_indices()}
    if not is_lightgbm(fitted) or fitted.booster_.pandas_categorical:
        return {}
    parameters = fitted.booster_.params
    places = next((parameters[name] for name in _CATEGORIES if parameters.get(name)), None)
    return {"categorical_feature": places} if places and places != "auto" else {}


def as_estimator(model: Any) -> Any:
    """Wrap a native booster in its library's scikit-learn class. Any other model stays."""
    if is_a(model, "Booster", library="xgboost"):
        return _from_xgboost(model)
    return _from_lightgbm(model) if is_a(model, "Booster", library="lightgbm") else model


def _from_xgboost(booster: Any) -> Any:
    import xgboost  # imported by now, as this is one of its models

    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    is_classifier = objective.startswith(("binary:", "multi:"))
    estimator = (xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor)()
    estimator.load_model(booster.save_raw())
    trees = learner["gradient_booster"].get("tree_train_param", {})
    known = {name: _number(trees[name]) for name in estimator.get_params() if name in trees}
    return estimator.set_params(
        **known, n_estimators=booster.num_boosted_rounds(), enable_categorical=True
    )


def _number(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return None if text == "()" else text or None


def _from_lightgbm(booster: Any) -> Any:
    """Wrap a booster by setting what `fit` would, as LightGBM has no way to do this."""
    import lightgbm
    from sklearn.preprocessing import LabelEncoder

    objective = str(booster.dump_model(num_iteration=1).get("objective", "regression")).split()[0]
    outputs, is_classifier = (
        booster.num_model_per_iteration(),
        objective.startswith(("bin", "multi")),
    )
    apart = {*_STAGES, *_STOPPING, *_CATEGORIES, "objective"}
    settings = {name: value for name, value in booster.params.items() if name not in apart}
    kind = lightgbm.LGBMClassifier if is_classifier else lightgbm.LGBMRegressor
    estimator: Any = kind(objective=objective, n_estimators=booster.current_iteration(), **settings)
    width, classes = booster.num_feature(), np.arange(max(outputs, 2))
    vars(estimator).update(
        _Booster=booster,
        _n_features=width,
        _n_features_in=width,
        _objective=objective,
        _best_iteration=booster.best_iteration,
        _fitted_with_feature_names=True,
        fitted_=True,
    )
    if is_classifier:
        vars(estimator).update(
            _le=LabelEncoder().fit(classes),
            _classes=classes,
            _n_classes=len(classes),
            is_native_classifier_=True,
        )
    return estimator
