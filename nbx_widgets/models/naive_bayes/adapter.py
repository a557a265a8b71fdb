"""A BernoulliNB or a MultinomialNB as a table of counts, if X and y give the model's own."""

from typing import Any

import numpy as np
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats

from .bernoulli import NaiveBayes
from .counting import CountModel
from .multinomial import Multinomial
from .parameters import absent_weights, in_bits
from .smoothing import Lidstone

_NEED = "Held-out predictions, influence, suspect labels and edits need"
_LEAST_ALPHA = 1e-10  # scikit-learn's, unless force_alpha is set


def counts_or_obstacle(classifier: Any, data: Dataset, tolerance: float) -> CountModel | str:
    """`data` has a slot for each of the model's inputs. The obstacle is a line for the user."""
    name = type(classifier).__name__
    if not isinstance(classifier, BernoulliNB | MultinomialNB):
        return (
            f"{_NEED} a model that can take a row out of its counts, which {name} cannot. Pass a "
            "BernoulliNB or a MultinomialNB with its X and y, or use the built-in model."
        )
    if not len(data):
        return f"{_NEED} the rows that the model was fitted on. Pass nbx.explainer(fitted, X, y)."
    alpha = np.array(classifier.alpha, dtype=float)
    alpha = alpha if classifier.force_alpha else np.maximum(alpha, _LEAST_ALPHA)
    prior = in_bits(classifier.class_log_prior_)
    if not alpha.min() > 0:
        return f"{_NEED} smoothing, but this {name} has alpha 0. Fit it with an alpha above 0."
    sums = np.array(classifier.feature_count_.T, dtype=float, order="C")
    is_same = np.allclose(classifier.class_count_, data.sizes, rtol=1e-12, atol=0)
    if not (is_same and np.allclose(sums, data.sums(), rtol=tolerance, atol=0)):
        return (
            f"{_NEED} the model's own counts, but X and y give others. Pass exactly the rows that "
            "it was fitted on, and fit it without sample weights."
        )
    if not (np.isfinite(prior).all() and data.sizes.all()):
        return f"{_NEED} rows and a prior above 0 for every label. Fit the model that way."

    is_fixed = classifier.class_prior is not None or not classifier.fit_prior
    fixed_prior = prior if is_fixed else None
    weights = in_bits(classifier.feature_log_prob_)
    model: CountModel
    if isinstance(classifier, MultinomialNB):
        alphas = alpha if alpha.ndim else float(alpha)
        model = Multinomial(data.features, sums, data.sizes, alphas, fixed_prior)
        pairs = [(weights, (sums + model.alphas[:, None]) / model.denominators)]
    elif alpha.ndim or (data.weights.data != 1).any():
        return f"{_NEED} a BernoulliNB with one alpha and inputs of 0 and 1. Set its binarize."
    else:
        smoothing = Lidstone(float(alpha))
        model = NaiveBayes(data.features, data.count(), data.sizes, smoothing, fixed_prior)
        totals = data.sizes + 2 * alpha
        pairs = [
            (weights, (sums + alpha) / totals),
            (absent_weights(weights), (data.sizes - sums + alpha) / totals),
        ]
    pairs += [] if is_fixed else [(prior, data.sizes / len(data))]
    if not all(_agree(own, chances, tolerance) for own, chances in pairs):
        return (
            f"{_NEED} parameters that follow from the counts, but this {name}'s do not: they were "
            "changed after fitting, or alpha is so small that it was rounded. Fit it again."
        )
    return model


def _agree(bits: Floats, chances: Floats, tolerance: float) -> bool:
    return bool(np.allclose(bits, np.log2(chances), rtol=0, atol=tolerance))
