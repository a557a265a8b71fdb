"""The models that are tables of counts, which alone can answer for their training rows."""

from typing import TYPE_CHECKING, TypeAlias

from ..errors import NbxError
from .additive import Additive
from .multinomial import Multinomial
from .naive_bayes import NaiveBayes

if TYPE_CHECKING:
    from .explainer import Explainer

CountModel: TypeAlias = NaiveBayes | Multinomial


def count_model(explainer: "Explainer") -> CountModel:
    if isinstance(explainer.model, Additive):
        raise NbxError(explainer.counting_obstacle)
    return explainer.model
