"""The data's name, size and accuracy, for the header; and the work that the accuracy waits for."""

from nbx_widgets.charts.verdict import accuracy_summary, data_summary, held_out_hint
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.folds import folds_to_fit
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import hinted
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.screen import Heading


def heading(state: State) -> Heading:
    model = state.model
    size = data_summary(model)
    if state.obstacle:
        return Heading(model.data.name, [size], model.data.notes)
    if state.is_holding_out:
        accuracy = hinted("holding rows out…", held_out_hint(model))
    else:
        right, total = model.held_out.overall
        hint = f"{right:,} of {total:,}. {held_out_hint(model)}"
        accuracy = hinted(accuracy_summary(model.held_out), hint)
    return Heading(model.data.name, [size, " · ", accuracy], model.data.notes)


def render_folds(state: State) -> Node:
    """Nothing to see. Once it is on the page, it asks for the next fold."""
    left = len(folds_to_fit([state.model, state.choices.base]))
    ask = Do(edits.fit_next_fold, left, id(state.model)) if left else None
    return el("", painted=ask, data_working="Holding rows out")
