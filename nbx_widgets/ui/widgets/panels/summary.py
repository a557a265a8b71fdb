"""The data's name, size and accuracy, for the header."""

from nbx_widgets.charts.verdict import HELD_OUT_HINT, accuracy_summary, data_summary
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import hinted
from nbx_widgets.ui.widgets.screen import Heading


def heading(state: State) -> Heading:
    model = state.model
    size = data_summary(model)
    if state.obstacle:
        return Heading(model.data.name, [size], model.data.notes)
    right, total = model.held_out.overall
    accuracy = hinted(accuracy_summary(model.held_out), f"{right:,} of {total:,}. {HELD_OUT_HINT}")
    return Heading(model.data.name, [size, " · ", accuracy], model.data.notes)
