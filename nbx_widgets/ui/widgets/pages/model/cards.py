"""The cards of the Model page, for the screen and for its report."""

from nbx_widgets.ui.state import scoring
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.elements import Child, Node, el
from nbx_widgets.ui.widgets.pages.model import errors, labels, reliance, scores, trust


def render(state: State, *, in_full: bool = False) -> Node:
    """`in_full` lists every label, and shows at once the views that take turns on screen."""
    scope = scoring.scope(state)
    cards: list[Child] = []
    if scope and len(scope.record) and state.model.labels:
        cards += labels.weakest(state, scope, in_full), labels.mixed_up(state, scope, in_full)
        cards.append(trust.render(state, scope, in_full) if scope.record.is_unseen else None)
    elif scope and len(scope.record):
        cards += errors.sizes(state, scope), errors.against_actual(scope)
    cards.append(reliance.render(state))
    return el(".stack.cards", scores.render(state), el(".grid", cards), scores.about(state))
