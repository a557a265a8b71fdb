"""scikit-learn's naive Bayes: as a table of counts if X and y give its own, else by parameters."""

from dataclasses import replace
from typing import Any

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.ranking import probabilities
from nbx_widgets.data.types import Floats
from nbx_widgets.models.agreement import tolerance_for
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Model
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.counting import CountingModel, Counts
from nbx_widgets.models.naive_bayes.multinomial import Multinomial
from nbx_widgets.models.naive_bayes.parameters import absent_weights, in_bits, parameters_of
from nbx_widgets.models.naive_bayes.smoothing import Lidstone
from nbx_widgets.models.parametric import ParametricModel
from nbx_widgets.models.pipelines.input_format import Reads
from nbx_widgets.models.pipelines.rows import pipeline_of
from nbx_widgets.models.pipelines.steps import is_a, leaves
from nbx_widgets.models.pipelines.transformers import InputRange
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


def _reads(classifier: Any) -> Reads:
    width = classifier.n_features_in_
    if is_a(classifier, "GaussianNB"):
        return Reads(width, is_dense=True)
    if is_a(classifier, "CategoricalNB"):
        label = classifier.class_log_prior_.argmax()
        tables = classifier.feature_log_prob_
        return Reads(
            width, codes=[(table.shape[1], int(table[label].argmax())) for table in tables]
        )
    return Reads(width, "matrix", threshold=getattr(classifier, "binarize", None))


def _guarded(data: Dataset, counts: Counts) -> Dataset:
    """Make the data's featurizer refuse what the counts could not take."""
    encoder = pipeline_of(data)
    if isinstance(counts, NaiveBayes):
        return replace(data, encoder=replace(encoder, allowed=InputRange(0, 2, is_whole=True)))
    return (
        data
        if encoder.is_gathered
        else replace(data, encoder=replace(encoder, allowed=InputRange(0)))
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
