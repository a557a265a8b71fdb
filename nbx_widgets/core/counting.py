"""The models that are tables of counts, which alone can answer for their training rows."""

from typing import TYPE_CHECKING, TypeAlias

from ..errors import NbxError
from .multinomial import Multinomial
from .naive_bayes import NaiveBayes

if TYPE_CHECKING:
    from .explainer import Explainer

CountModel: TypeAlias = NaiveBayes | Multinomial


def count_model(explainer: "Explainer") -> CountModel:
    model: object = explainer.model
    if not isinstance(model, NaiveBayes | Multinomial) or not len(explainer.data):
        raise NbxError(
            "This needs a model that counts its training rows. Use the built-in model, or pass "
            "a BernoulliNB or a MultinomialNB together with the X and y that it was fitted on."
        )
    return model
