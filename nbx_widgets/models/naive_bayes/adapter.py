"""scikit-learn's naive Bayes: as a table of counts if X and y give its own, else by parameters."""

from dataclasses import replace
from typing import Any

import numpy as np

from nbx_widgets.data.arrays import probabilities
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import Normal, ParametricModel, Tabled, TermFunction, Weighted
from nbx_widgets.models.agreement import tolerance_for
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Model
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counts import Lidstone
from nbx_widgets.models.naive_bayes.model import CountingModel, Counts
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.models.pipelines.dataset import pipeline_of
from nbx_widgets.models.pipelines.featurizer import InputRange
from nbx_widgets.models.pipelines.lineage import InputSpec
from nbx_widgets.models.pipelines.steps import is_a, leaves
from nbx_widgets.models.scale import BITS, Scale

_OF_TOKENS = ("BernoulliNB", "MultinomialNB", "ComplementNB")
_OF_VALUES = ("GaussianNB", "CategoricalNB")
_LEAST_ALPHA = 1e-10  # scikit-learn's, unless force_alpha is set


def adapt(fitted: Fitted) -> Model | None:
    classifier = fitted.final
    if not is_a(classifier, *_OF_TOKENS, *_OF_VALUES):
        return None
    fitted.allow_options()
    data = fitted.dataset(_reads(classifier), fitted.labels)
    why_not_counted = Model.why_not_counted
    # A clone is never taken as counts, as it has to follow each edit with a new fit.
    if fitted.rows is None and data.has_rows and is_a(classifier, "BernoulliNB", "MultinomialNB"):
        tolerance = tolerance_for(classifier, fitted.X, *leaves(fitted.steps))
        counts = _counts(classifier, data.as_read, tolerance)
        if any(map(_saw_labels, leaves(fitted.steps))):
            counts = "follows a step that saw the labels"
        elif fitted.has_own_predict:
            counts = "chooses its labels by a rule of its own"
        if not isinstance(counts, str):
            return CountingModel(data=_guarded(data, counts), name=fitted.name, counts=counts)
        why_not_counted = counts
    prior, form = parameters_of(classifier, data.as_read.features)
    return ParametricModel(
        data=data,
        name=fitted.name,
        scale=Scale("bits", probabilities, has_prior=False)
        if is_a(classifier, "ComplementNB")
        else BITS,
        trainer=fitted.trainer(),
        why_not_counted=why_not_counted,
        prior=prior,
        form=form,
        is_dense=is_a(classifier, *_OF_VALUES),
    )


def _saw_labels(step: Any) -> bool:
    """Tell whether a step learnt from the labels, which counts could not then forget."""
    return is_a(step, "SelectorMixin", "TargetEncoder") and not is_a(step, "VarianceThreshold")


def _reads(classifier: Any) -> InputSpec:
    width = classifier.n_features_in_
    if is_a(classifier, "GaussianNB"):
        return InputSpec(width, is_dense=True)
    if is_a(classifier, "CategoricalNB"):
        label = classifier.class_log_prior_.argmax()
        tables = classifier.feature_log_prob_
        return InputSpec(
            width, codes=[(table.shape[1], int(table[label].argmax())) for table in tables]
        )
    return InputSpec(width, "matrix", threshold=getattr(classifier, "binarize", None))


def _guarded(data: Dataset, counts: Counts) -> Dataset:
    """Make the data's featurizer refuse what the counts could not take."""
    featurizer = pipeline_of(data)
    if isinstance(counts, NaiveBayes):
        return replace(
            data, featurizer=replace(featurizer, allowed=InputRange(0, 2, is_whole=True))
        )
    return (
        data
        if featurizer.is_gathered
        else replace(data, featurizer=replace(featurizer, allowed=InputRange(0)))
    )


def _counts(classifier: Any, data: Dataset, tolerance: float) -> Counts | str:
    """Count the data's rows, if the model's parameters follow from them; else say why not."""
    alpha = np.array(classifier.alpha, dtype=float)
    alpha = alpha if classifier.force_alpha else np.maximum(alpha, _LEAST_ALPHA)
    prior = in_bits(classifier.class_log_prior_)
    sums = np.array(classifier.feature_count_.T, dtype=float, order="C")
    if not (alpha.min() > 0 and np.isfinite(prior).all() and data.sizes.all()):
        return "has alpha 0, a prior of 0 or a label without rows"
    is_same = np.allclose(classifier.class_count_, data.sizes, rtol=1e-12, atol=0)
    if not (is_same and np.allclose(sums, data.sums(), rtol=tolerance, atol=0)):
        return "has other counts than X and y give, as after sample weights or other rows"
    is_fixed = classifier.class_prior is not None or not classifier.fit_prior
    fixed_prior = prior if is_fixed else None
    weights = in_bits(classifier.feature_log_prob_)
    model: Counts
    if is_a(classifier, "MultinomialNB"):
        alphas = alpha if alpha.ndim else float(alpha)
        model = Multinomial(data.features, sums, data.sizes, alphas, fixed_prior)
        pairs = [(weights, (sums + model.alphas[:, None]) / model.denominators)]
    elif alpha.ndim or (data.weights.data != 1).any():
        return "has an alpha for each token, or inputs other than 0 and 1"
    else:
        smoothing = Lidstone(float(alpha))
        model = NaiveBayes(data.features, data.count(), data.sizes, smoothing, fixed_prior)
        totals = data.sizes + 2 * alpha
        pairs = [
            (weights, (sums + alpha) / totals),
            (absent_weights(weights), (data.sizes - sums + alpha) / totals),
        ]
    pairs += [] if is_fixed else [(prior, data.sizes / len(data))]
    agrees = all(_agree(bits, chances, tolerance) for bits, chances in pairs)
    return model if agrees else "has parameters that were changed after fitting"


def _agree(bits: Floats, chances: Floats, tolerance: float) -> bool:
    return bool(np.allclose(bits, np.log2(chances), rtol=0, atol=tolerance))


def parameters_of(classifier: Any, inputs: Features) -> tuple[Floats, TermFunction]:
    if is_a(classifier, "GaussianNB"):
        return _gaussian(classifier, inputs)
    prior = in_bits(classifier.class_log_prior_)
    if is_a(classifier, "CategoricalNB"):
        table = _known(np.vstack([in_bits(logs) for logs in classifier.feature_log_prob_]), prior)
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
    """Fill in the weights of 0 / 0 that a label has with no counts and no smoothing."""
    is_unknown = np.isnan(weights)
    if is_unknown[:, np.isfinite(prior)].any():
        raise NbxError(
            "One of the model's labels has no counts and no smoothing, so the model gives no "
            "probabilities. Fit it with an alpha above 0."
        )
    return np.where(is_unknown, -1.0, weights)  # any will do, as the prior rules the label out


def _gaussian(classifier: Any, inputs: Features) -> tuple[Floats, TermFunction]:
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
