"""A search object or a Pipeline, taken apart into its transformers and its classifier."""

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC
from sklearn.utils.validation import check_is_fitted

from nbx_widgets.errors import NbxError

CLASSIFIERS = (
    BernoulliNB,
    MultinomialNB,
    ComplementNB,
    CategoricalNB,
    GaussianNB,
    LogisticRegression,
    LinearSVC,
    SGDClassifier,
)
_SUPPORTED = (
    f"Supported are {', '.join(kind.__name__ for kind in CLASSIFIERS)}: bare, in a search object, "
    "or at the end of a Pipeline with CountVectorizer, TfidfVectorizer, TfidfTransformer, feature "
    "selection, scalers, SimpleImputer, OneHotEncoder, OrdinalEncoder or a ColumnTransformer."
)


def unsupported(problem: str) -> NbxError:
    return NbxError(f"{problem} {_SUPPORTED}")


def flattened(model: Any) -> list[Any]:
    """The steps that do something, in order, however they are nested."""
    if isinstance(model, Pipeline):
        return [step for _, part in model.steps for step in flattened(part)]
    if hasattr(model, "best_estimator_"):
        return flattened(model.best_estimator_)
    is_identity = isinstance(model, FunctionTransformer) and model.func is None
    return [] if model is None or isinstance(model, str) or is_identity else [model]


def taken_apart(fitted: Any) -> tuple[list[Any], Any]:
    """The transformers, and the classifier that follows them."""
    if isinstance(fitted, type):
        raise unsupported(f"{fitted.__name__} is a class. Make a model from it, and fit that.")
    *transformers, classifier = flattened(fitted) or [fitted]
    name = type(classifier).__name__
    if hasattr(classifier, "cv") and hasattr(classifier, "refit") and "Search" in name:
        raise unsupported(f"This {name} holds no fitted model. Call fit, with refit=True.")
    if not isinstance(classifier, CLASSIFIERS):
        raise unsupported(f"{name} is not supported.")
    try:
        check_is_fitted(classifier)
    except NotFittedError:
        raise unsupported(f"This {name} is not fitted. Call its fit method first.") from None
    if len(classifier.classes_) < 2:
        raise NbxError(f"This {name} knows only one label. Fit it on rows of two labels or more.")
    return transformers, classifier
