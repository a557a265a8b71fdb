"""The state in which a dashboard opens on a model."""

from ..core.explainer import Explainer
from ..core.types import RowId
from .base import AnyState
from .state import State


def opening(model: Explainer, first_row: RowId | None = None) -> AnyState:
    row = 0 if first_row is None else model.data.position(first_row)
    return State.opening(model, model.explain_position(row))
