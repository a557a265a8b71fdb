"""The state in which a dashboard opens on a model."""

from ..core.explainer import Explainer
from ..core.networks.explainer import NetworkExplainer
from ..core.types import RowId
from .base import AnyState
from .networks.state import NetworkState
from .state import State


def opening(model: Explainer | NetworkExplainer, first_row: RowId | None = None) -> AnyState:
    if isinstance(model, NetworkExplainer):
        return NetworkState.opening(model, first_row)
    row = 0 if first_row is None else model.data.position(first_row)
    return State.opening(model, model.explain_position(row))
