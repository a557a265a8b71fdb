"""scikit-learn's MLPs and logistic regression as a Network, with the steps before them."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline

from nbx_widgets.errors import NbxError

from .adapter import Model, explainer_for
from .model import NetworkExplainer
from .network import Network
from .preprocessing import Wiring, require_fitted, scaling_of


def scikit_model(fitted: Any) -> Model:
    steps, final, target_scalers = _unwrapped(fitted)
    layers = _layers(final)
    for scaler in target_scalers:
        weights, biases, link = layers.pop()
        scales, offsets = scaling_of(scaler)
        layers.append((weights / scales, (biases - offsets) / scales, link))
    network = Network(layers)
    first = steps[0] if steps else final
    require_fitted(first)
    wiring = Wiring()
    count = getattr(first, "n_features_in_", 0)
    wires = wiring.through(steps, wiring.columns(count))
    if len(wires) != network.inputs:
        raise NbxError(
            f"The pipeline's steps give {len(wires)} values, but {type(final).__name__} takes "
            f"{network.inputs}. Fit the pipeline as a whole."
        )
    names = list(first.feature_names_in_) if hasattr(first, "feature_names_in_") else count
    labels = tuple(np.asarray(getattr(final, "classes_", [])).tolist())
    return Model(network, names, wires, wiring.categories, labels)


def logistic_explainer(
    steps: list[Any], classifier: Any, X: Any, y: Any, names: list[str] | None
) -> NetworkExplainer:
    """A classifier that was first explained by its terms, as a network of one layer."""
    pipeline = Pipeline([(str(at), step) for at, step in enumerate([*steps, classifier])])
    return explainer_for(scikit_model(pipeline), X, y, feature_names=names)


def _unwrapped(fitted: Any) -> tuple[list[Any], Any, list[Any]]:
    """The steps before the model, the model, and the scalers of its target."""
    if hasattr(fitted, "best_estimator_"):
        return _unwrapped(fitted.best_estimator_)
    if isinstance(fitted, Pipeline):
        steps, final, scalers = _unwrapped(fitted.steps[-1][1])
        before = [step for _, step in fitted.steps[:-1] if step not in (None, "passthrough")]
        return [*before, *steps], final, scalers
    if isinstance(fitted, TransformedTargetRegressor):
        require_fitted(fitted)
        steps, final, scalers = _unwrapped(fitted.regressor_)
        return steps, final, [*scalers, fitted.transformer_]
    return [], fitted, []


def _layers(final: Any) -> list[tuple[Any, Any, str]]:
    name = type(final).__name__
    if not isinstance(final, LogisticRegression | MLPClassifier | MLPRegressor):
        raise NbxError(
            f"method= is for networks and LogisticRegression, not for {name}. Leave it out."
        )
    require_fitted(final)
    if isinstance(final, LogisticRegression):
        weights = final.coef_.toarray() if sparse.issparse(final.coef_) else final.coef_
        return [(weights.T, final.intercept_, _logistic_link(final))]
    if final.out_activation_ == "exp":
        raise NbxError(
            f'{name}(loss="poisson") ends in an exponential, which cannot be explained. Build an '
            'nbx.Network from its coefs_, ending in "linear", to explain the log of its output.'
        )
    if final.out_activation_ != "softmax" and final.n_outputs_ > 1:
        raise NbxError(
            f"This {name} predicts {final.n_outputs_} targets at once, and one is explained at a "
            "time. Build an nbx.Network from its coefs_, with one column of the last."
        )
    if len(getattr(final, "classes_", "ab")) < 2:
        raise NbxError(f"This {name} has seen only one label. Train it on two or more.")
    links = [final.activation] * (len(final.coefs_) - 1) + [final.out_activation_]
    return list(zip(final.coefs_, final.intercepts_, links, strict=True))


def _logistic_link(final: Any) -> str:
    """Older versions of scikit-learn also fit forms that are not one layer of a network."""
    link = "softmax" if len(final.classes_) > 2 else "sigmoid"
    form = getattr(final, "multi_class", None)
    is_one_vs_rest = form == "ovr" or (form != "multinomial" and final.solver == "liblinear")
    if is_one_vs_rest if link == "softmax" else form == "multinomial":
        raise NbxError(
            "This LogisticRegression is neither one sigmoid nor a softmax over three labels or "
            "more. Fit it with the default solver and multi_class, or leave out method=."
        )
    return link
