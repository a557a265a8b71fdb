"""What takes a page's place for a moment: the choice of data, a file's preview, a row's form."""

from nbx_widgets.ui.state import uploads
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, spacer
from nbx_widgets.ui.widgets.drawers import data, preview, row_form
from nbx_widgets.ui.widgets.elements import Do, Node, el


def render(state: State) -> Node:
    if state.view.drawer == "row":
        title, content = row_form.render(state)
    elif state.view.draft:
        title, content = preview.render(state, state.view.draft)
    else:
        title, content = "Data", data.render(state)
    close = button("Close", Do(uploads.close_drawer), data_escape=True)
    top = el(".bar", el("h2.name", title), spacer(), close)
    return el("section.card.sheet", top, content, aria_label=title, key=title)
