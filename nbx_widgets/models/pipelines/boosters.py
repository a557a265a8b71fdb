"""What XGBoost, LightGBM and CatBoost do otherwise than scikit-learn's own estimators."""

import json
from typing import Any

import numpy as np

from nbx_widgets.models.pipelines.steps import is_a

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
    """Whether it could not have been given other labels than 0, 1 and so on."""
    return is_a(model, "XGBClassifier", library="xgboost") or hasattr(
        model, "is_native_classifier_"
    )


def fitted_names(model: Any) -> list[Any] | None:
    """The names of the columns that it was fitted on, if they had any."""
    if not _is_catboost(model):
        return list(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    names = list(model.feature_names_)
    return None if names == list(map(str, range(len(names)))) else names


def unfitted(model: Any) -> Any:
    """CatBoost copies its list of categories, which `clone` takes for a fault."""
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
    """What its `fit` was given, as far as it remembers."""
    if _is_catboost(fitted):
        return {"cat_features": fitted.get_cat_feature_indices()}
    if not is_lightgbm(fitted) or fitted.booster_.pandas_categorical:
        return {}
    parameters = fitted.booster_.params
    places = next((parameters[name] for name in _CATEGORIES if parameters.get(name)), None)
    return {"categorical_feature": places} if places and places != "auto" else {}


def as_estimator(model: Any) -> Any:
    """A native booster inside its library's scikit-learn class; any other model as it is."""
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
    """LightGBM has no way of its own to do this, so it sets what `fit` would."""
    import lightgbm
    from sklearn.preprocessing import LabelEncoder

    objective = str(booster.dump_model(num_iteration=1).get("objective", "regression")).split()[0]
    outputs, is_classifier = (
        booster.num_model_per_iteration(),
        objective.startswith(("bin", "multi")),
    )
    apart = {*_STAGES, *_STOPPING, *_CATEGORIES, "objective"}
    settings = {name: own for name, own in booster.params.items() if name not in apart}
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
