"""The state in which a dashboard opens on a model."""

from nbx_widgets.data.query import Changes
from nbx_widgets.data.test_set import TestSet
from nbx_widgets.data.types import RowId
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.model import Model
from nbx_widgets.models.parametric import AllRuledOutError
from nbx_widgets.public.explanations import Explanation

from .base import AnyState
from .networks.state import NetworkState
from .state import State


def opening(model: Model, first_row: RowId | None = None, test: TestSet | None = None) -> AnyState:
    if isinstance(model, ContributionModel):
        return NetworkState.opening(model, first_row)
    assert isinstance(model, AdditiveModel)
    if first_row is None and not len(model.data.frame):
        return State.opening(model, _blank(model), test)
    row = 0 if first_row is None else model.data.position(first_row)
    return State.opening(model, Explanation.of_row(model, row), test)


def _blank(model: AdditiveModel) -> Explanation:
    """Where there is no row to start from: no tokens, and typical values."""
    encoder = model.data.encoder
    query = encoder.blank()
    try:
        model.evidence(query)
    except AllRuledOutError as error:  # an unsmoothed model can insist on some tokens
        needed = min((names for names in error.names if names), key=len)
        query = encoder.change(query, Changes(tuple(needed)))
    return Explanation(model, query)
