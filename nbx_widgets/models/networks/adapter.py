"""A `Network`, a PyTorch module, an MLP or, with `method=`, a logistic regression."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy import sparse

from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.io.labels import label_cells
from nbx_widgets.models.contributions import contribution_data
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.networks.model import NetworkModel
from nbx_widgets.models.networks.network import SOFTMAX, Network
from nbx_widgets.models.pipelines.lineage import InputSpec
from nbx_widgets.models.pipelines.steps import NoExactMethodError, is_a
from nbx_widgets.models.scale import BITS, NUMBER


def adapt(fitted: Fitted) -> NetworkModel | None:
    final = fitted.final
    if isinstance(final, Network):
        return network_model(fitted, deepcopy(final))
    if is_a(final, "Module", library="torch"):
        from nbx_widgets.models.networks.pytorch import network_of

        network, notes = network_of(final)
        return network_model(fitted, network, notes=notes)
    is_asked_for = "method" in fitted.options and is_a(final, "LogisticRegression")
    if not (is_asked_for or is_a(final, "MLPClassifier", "MLPRegressor")):
        return None
    labels, (scale, offset) = fitted.labels, fitted.target_scaling()
    *hidden, (weights, biases, link) = _layers(final, fitted.name)
    return network_model(
        fitted, Network([*hidden, (weights * scale, biases * scale + offset, link)]), labels
    )


def network_model(
    fitted: Fitted,
    network: Network,
    labels: tuple[Label, ...] | None = None,
    notes: tuple[str, ...] = (),
) -> NetworkModel:
    """Make a network's model. `labels` is empty for a number; None leaves them to y."""
    link, known = network.layers[-1].link, [*NetworkModel.option_names, "groups", "name"]
    if network.outputs > 1 and link != SOFTMAX:
        raise NbxError(
            f"The network has {network.outputs} {link.name} outputs, and one is explained at a "
            'time. End it with "softmax" if they are labels, or keep one column of its last layer.'
        )
    if unknown := [name for name in fitted.options if name not in known]:
        raise not_found("option for a network", unknown[0], known)
    labels = _labels(network, fitted) if labels is None else labels
    data = contribution_data(fitted, InputSpec(network.inputs, "table"), labels)
    return NetworkModel(
        data=replace(
            data, name=fitted.options.get("name", "Your network"), notes=(*notes, *data.notes)
        ),
        name=fitted.name if is_a(fitted.final, "BaseEstimator") else "network",
        scale=BITS if labels else NUMBER,
        trainer=fitted.trainer(),
        options=fitted.options,
        network=network,
    ).checked()


def _labels(network: Network, fitted: Fitted) -> tuple[Label, ...]:
    """Name the outputs: output k is label k, or the k-th of y's sorted values."""
    link = network.layers[-1].link
    if link != SOFTMAX and link.name not in ("sigmoid", "probit"):
        return ()
    given = [fitted.y, *(fitted.test[1:] if isinstance(fitted.test, tuple) else ())]
    seen = {
        label
        for y in given
        for label in label_cells(y).dropna().tolist()
        if pd.api.types.is_scalar(label)
    }
    numbered = range(max(network.outputs, 2))
    if seen <= set(numbered):
        return tuple(numbered)
    if len(seen) == len(numbered):
        return tuple(sorted(seen, key=lambda label: (isinstance(label, str), label)))
    if link == SOFTMAX or any(isinstance(label, str) for label in seen):
        raise NbxError(
            f"The network has {len(numbered)} labels, but y has {len(seen):,}. "
            f"Number them from 0 to {numbered[-1]}, in the order of the outputs."
        )
    return ()


def _layers(final: Any, name: str) -> list[tuple[Any, Any, str]]:
    if is_a(final, "LogisticRegression"):
        weights = final.coef_.toarray() if sparse.issparse(final.coef_) else final.coef_
        return [(weights.T, final.intercept_, _logistic_link(final))]
    if final.out_activation_ == "exp":
        raise NoExactMethodError(f'{name}(loss="poisson") ends in an exponential.')
    if final.out_activation_ != "softmax" and final.n_outputs_ > 1:
        raise NbxError(
            f"This {name} predicts {final.n_outputs_} targets at once, and one is explained at a "
            "time. Build an nbx.Network from its coefs_, with one column of the last."
        )
    links = [final.activation] * (len(final.coefs_) - 1) + [final.out_activation_]
    pairs = zip(final.coefs_, final.intercepts_, links, strict=True)
    return [(weights.astype(float), biases.astype(float), link) for weights, biases, link in pairs]


def _logistic_link(final: Any) -> str:
    """Name the link. Older scikit-learn also fits forms that are not one layer of a network."""
    link = "softmax" if len(final.classes_) > 2 else "sigmoid"
    form = getattr(final, "multi_class", None)
    is_one_vs_rest = form == "ovr" or (form != "multinomial" and final.solver == "liblinear")
    if is_one_vs_rest if link == "softmax" else form == "multinomial":
        raise NbxError(
            "This LogisticRegression is neither one sigmoid nor a softmax over three labels or "
            "more. Fit it with the default solver and multi_class, or leave out method=."
        )
    return link
