"""The models that are tables of counts, which alone can answer for their training rows."""

from typing import TYPE_CHECKING, TypeAlias

from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import Additive

from .bernoulli import NaiveBayes
from .multinomial import Multinomial

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer

CountModel: TypeAlias = NaiveBayes | Multinomial


def count_model(explainer: "Explainer") -> CountModel:
    """The model, if a training row can be taken out of its counts."""
    if explainer.counting_obstacle:
        raise NbxError(explainer.counting_obstacle)
    return table_model(explainer)


def editable_model(explainer: "Explainer") -> CountModel:
    """The model, if its training rows can be changed too."""
    if explainer.data.edit_obstacle:
        raise NbxError(explainer.data.edit_obstacle)
    return count_model(explainer)


def table_model(explainer: "Explainer") -> CountModel:
    """The model, if it has counts, with or without the rows behind them."""
    if isinstance(explainer.model, Additive):
        raise NbxError(explainer.counting_obstacle)
    return explainer.model
