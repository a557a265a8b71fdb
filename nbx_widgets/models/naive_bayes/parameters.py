"""A classifier's fitted parameters as an additive model. Nothing is refitted."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

from nbx_widgets.data.features import Features
from nbx_widgets.data.ranking import probabilities
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import Additive
from nbx_widgets.models.scale import BITS, Scale, clipped_one_vs_rest, logistic_one_vs_rest
from nbx_widgets.models.terms import Normal, Tabled, Weighted


def scale_of(classifier: Any) -> Scale:
    if isinstance(classifier, ComplementNB):
        return Scale("bits", probabilities, has_prior=False)
    if not hasattr(classifier, "coef_"):
        return BITS
    linear = partial(Scale, has_prior=bool(classifier.fit_intercept), prior_is_intercept=True)
    if not hasattr(classifier, "predict_proba"):
        return linear("score", None)
    if getattr(classifier, "loss", None) == "modified_huber":
        return linear("score", clipped_one_vs_rest)
    if len(classifier.classes_) > 2 and _is_one_vs_rest(classifier):
        return linear("score", logistic_one_vs_rest)
    return linear("bits", probabilities)


def _is_one_vs_rest(classifier: Any) -> bool:
    if not isinstance(classifier, LogisticRegression):
        return True
    # Until scikit-learn 1.8, logistic regression could be fitted one label at a time.
    return getattr(classifier, "multi_class", None) == "ovr" or classifier.solver == "liblinear"


def additive_of(classifier: Any, inputs: Features) -> Additive:
    if isinstance(classifier, GaussianNB):
        return _gaussian(classifier, inputs)
    if not isinstance(classifier, BernoulliNB | MultinomialNB | ComplementNB | CategoricalNB):
        return _linear(classifier, inputs)

    prior = in_bits(classifier.class_log_prior_)
    if isinstance(classifier, CategoricalNB):
        table = _known(np.vstack([in_bits(own) for own in classifier.feature_log_prob_]), prior)
        starts = np.cumsum([0, *classifier.n_categories_])
        return Additive(inputs, prior, Tabled(table, starts), True, bool(np.isinf(table).any()))
    if isinstance(classifier, ComplementNB):
        weights = in_bits(classifier.feature_log_prob_)
        if not np.isfinite(weights).all():
            raise NbxError(
                "This ComplementNB has weights that are not finite, so it gives no probabilities. "
                "Fit it with an alpha above 0."
            )
        return Additive(inputs, np.zeros(len(prior)), Weighted(weights))
    weights = _known(in_bits(classifier.feature_log_prob_), prior)
    absent = absent_weights(weights) if isinstance(classifier, BernoulliNB) else None
    can_rule_out = np.isinf(weights).any() or (absent is not None and np.isinf(absent).any())
    return Additive(inputs, prior, Weighted(weights, absent), can_rule_out=bool(can_rule_out))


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


def _gaussian(classifier: Any, inputs: Features) -> Additive:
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
        return Additive(inputs, np.log2(prior), Normal(means, variances), is_dense=True)


def _linear(classifier: Any, inputs: Features) -> Additive:
    weights = classifier.coef_.toarray() if sparse.issparse(classifier.coef_) else classifier.coef_
    weights = np.atleast_2d(weights)
    table = np.vstack([weights.T, np.broadcast_to(classifier.intercept_, len(weights))])
    table = table.astype(float) / (np.log(2) if scale_of(classifier).unit == "bits" else 1)
    if len(weights) == 1:  # the one output speaks for the second label
        is_softmax = getattr(classifier, "multi_class", None) == "multinomial"
        table = np.hstack([-table if is_softmax else np.zeros_like(table), table])
    return Additive(inputs, table[-1], Weighted(table[:-1]))
