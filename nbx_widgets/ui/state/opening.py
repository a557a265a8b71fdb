"""The state in which a dashboard opens on a model."""

from nbx_widgets.data.types import RowId
from nbx_widgets.models.networks.model import NetworkExplainer
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.questions.performance import TestSet
from nbx_widgets.ui.state.networks.state import NetworkState

from .base import AnyState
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
