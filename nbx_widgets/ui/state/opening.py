"""The state in which a dashboard opens on a model."""

from nbx_widgets.core.evaluation import TestSet
from nbx_widgets.core.explainer import Explainer
from nbx_widgets.core.networks.explainer import NetworkExplainer
from nbx_widgets.core.types import RowId

from .base import AnyState
from .networks.state import NetworkState
from .state import State


def opening(
    model: Explainer | NetworkExplainer, first_row: RowId | None = None, test: TestSet | None = None
) -> AnyState:
    if isinstance(model, NetworkExplainer):
        return NetworkState.opening(model, first_row)
    if first_row is not None:
        explanation = model.explain_position(model.data.position(first_row))
    else:
        explanation = model.explain_position(0) if len(model.data.frame) else model.blank_query()
    return State.opening(model, explanation, test)
