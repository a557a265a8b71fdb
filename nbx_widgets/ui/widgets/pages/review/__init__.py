"""Review: which rows are wrong? A list to decide on, and the edits with their effect."""

from nbx_widgets.ui.state import review
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import empty
from nbx_widgets.ui.widgets.elements import Node, el
from nbx_widgets.ui.widgets.pages.review import edit_list, queue


def render(state: State) -> Node:
    if not review.queues(state):
        return el(
            "section.card", empty("There is nothing to review: this model has no training rows.")
        )
    side = None if state.model.edit_obstacle else edit_list.render(state)
    return el(".review", queue.render(state), side)
