"""A linear estimator's coefficients as a model."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from nbx_widgets.data.arrays import probabilities
from nbx_widgets.data.types import Floats
from nbx_widgets.models.additive import Weighted
from nbx_widgets.models.contributions import contribution_data
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.linear.influence import objective_of
from nbx_widgets.models.linear.model import LinearClassifier, LinearRegressor
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.lineage import InputSpec
from nbx_widgets.models.pipelines.steps import is_a, several_targets
from nbx_widgets.models.scale import NUMBER, Scale, clipped_one_vs_rest, logistic_one_vs_rest

_CLASSIFIERS = ("LinearClassifierMixin",)
_REGRESSORS = ("LinearModel", "BaseSGDRegressor")


def adapt(fitted: Fitted) -> Model | None:
    final = fitted.final
    if "method" in fitted.options and is_a(final, "LogisticRegression"):
        return None  # it is asked for as a network
    heads = final.estimators_ if is_a(final, "OneVsRestClassifier") else [final]
    if all(is_a(head, *_CLASSIFIERS) and hasattr(head, "coef_") for head in heads):
        return _classifier(fitted, heads)
    return _regressor(fitted) if is_a(final, *_REGRESSORS) else None


def _classifier(fitted: Fitted, heads: list[Any]) -> LinearClassifier:
    fitted.allow_options()
    binariser = getattr(
        fitted.final, "label_binarizer_", getattr(fitted.final, "_label_binarizer", None)
    )
    if binariser is not None and binariser.y_type_.startswith("multilabel"):
        raise several_targets(fitted.name)
    labels, table = fitted.labels, np.hstack(list(map(_coefficients, heads)))
    scale = _scale(fitted.final, heads[0], len(labels))
    table /= np.log(2) if scale.unit == "bits" else 1
    if table.shape[1] == 1:  # the one output speaks for the second label
        is_softmax = getattr(fitted.final, "multi_class", None) == "multinomial"
        table = np.hstack([-table if is_softmax else np.zeros_like(table), table])
    data = fitted.dataset(InputSpec(len(table) - 1), labels)
    return LinearClassifier(
        data=data,
        name=fitted.name,
        scale=scale,
        trainer=fitted.trainer(),
        prior=table[-1],
        form=Weighted(table[:-1]),
        objective=objective_of(fitted, heads, data, scale),
    )


def _regressor(fitted: Fitted) -> LinearRegressor:
    fitted.allow_options([*LinearRegressor.option_names, "groups"])
    table, (scale, offset) = _coefficients(fitted.final), fitted.target_scaling()
    if table.shape[1] > 1:
        raise several_targets(fitted.name)
    data = contribution_data(fitted, InputSpec(len(table) - 1, "table"), ())
    return LinearRegressor(
        data=data,
        name=fitted.name,
        scale=NUMBER,
        trainer=fitted.trainer(),
        options=fitted.options,
        weights=table[:-1, 0] * scale,
        intercept=float(table[-1, 0] * scale + offset),
        objective=objective_of(fitted, [fitted.final], data, NUMBER),
    ).checked()


def _coefficients(head: Any) -> Floats:
    """Return inputs x outputs, with the intercepts as a last row."""
    weights = np.atleast_2d(head.coef_.toarray() if sparse.issparse(head.coef_) else head.coef_)
    table = np.vstack([weights.T, np.broadcast_to(head.intercept_, len(weights))])
    return np.array(table, dtype=float, order="C")


def _scale(final: Any, head: Any, label_count: int) -> Scale:
    has_intercept = bool(getattr(head, "fit_intercept", True))
    linear = partial(Scale, has_prior=has_intercept, prior_is_intercept=True)
    if not hasattr(head, "predict_proba"):
        return linear("score", None)
    if getattr(head, "loss", None) == "modified_huber":
        return linear("score", clipped_one_vs_rest)
    if label_count > 2 and _is_one_vs_rest(final):
        return linear("score", logistic_one_vs_rest)
    return linear("bits", probabilities)


def _is_one_vs_rest(final: Any) -> bool:
    if not is_a(final, "LogisticRegression"):
        return not is_a(final, "LinearDiscriminantAnalysis")
    # Until scikit-learn 1.8, logistic regression could be fitted one label at a time.
    return getattr(final, "multi_class", None) == "ovr" or final.solver == "liblinear"
