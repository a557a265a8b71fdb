"""The fitted parameters of scikit-learn's naive Bayes models, as a prior and terms in bits."""

from typing import Any

import numpy as np

from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.pipelines.steps import is_a
from nbx_widgets.models.terms import Normal, Tabled, Terms, Weighted


def parameters_of(classifier: Any, inputs: Features) -> tuple[Floats, Terms]:
    if is_a(classifier, "GaussianNB"):
        return _gaussian(classifier, inputs)
    prior = in_bits(classifier.class_log_prior_)
    if is_a(classifier, "CategoricalNB"):
        table = _known(np.vstack([in_bits(own) for own in classifier.feature_log_prob_]), prior)
        return prior, Tabled(table, np.cumsum([0, *classifier.n_categories_]))
    weights = in_bits(classifier.feature_log_prob_)
    if is_a(classifier, "ComplementNB"):
        if not np.isfinite(weights).all():
            raise NbxError(
                "This ComplementNB has weights that are not finite, so it gives no probabilities. "
                "Fit it with an alpha above 0."
            )
        return np.zeros(len(prior)), Weighted(weights)
    weights = _known(weights, prior)
    return prior, Weighted(
        weights, absent_weights(weights) if is_a(classifier, "BernoulliNB") else None
    )


def in_bits(natural: Any) -> Floats:
    """Natural logarithms, labels first, as bits with the labels last."""
    bits: Floats = np.ascontiguousarray(np.asarray(natural, dtype=float).T) / np.log(2)
    return bits


def absent_weights(weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        absent: Floats = np.log2(-np.expm1(weights * np.log(2)))
    return absent


def _known(weights: Floats, prior: Floats) -> Floats:
    """Without smoothing, a label that has no counts has the weights 0 / 0."""
    is_unknown = np.isnan(weights)
    if is_unknown[:, np.isfinite(prior)].any():
        raise NbxError(
            "One of the model's labels has no counts and no smoothing, so the model gives no "
            "probabilities. Fit it with an alpha above 0."
        )
    return np.where(is_unknown, -1.0, weights)  # any will do, as the prior rules the label out


def _gaussian(classifier: Any, inputs: Features) -> tuple[Floats, Terms]:
    means, variances, prior = (
        np.array(values, dtype=float).T
        for values in (classifier.theta_, classifier.var_, classifier.class_prior_)
    )
    is_flat = ~(variances > 0).all(axis=1)
    if is_flat.any():
        which = "every feature" if is_flat.all() else repr(inputs.names[int(is_flat.argmax())])
        raise NbxError(
            f"In this GaussianNB {which} is constant within a label, so it has no variance and "
            "the model gives no probabilities. Fit it on features that vary, with var_smoothing "
            "above 0."
        )
    with np.errstate(divide="ignore"):
        return np.log2(prior), Normal(means, variances)
