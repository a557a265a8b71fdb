"""The Model page as one file: the very tree that the screen draws, without its controls."""

from nbx_widgets.ui.state.downloads import offering
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import notes
from nbx_widgets.ui.widgets.elements import el
from nbx_widgets.ui.widgets.pages.model.cards import render
from nbx_widgets.ui.widgets.surface import STYLE_SHEET
from nbx_widgets.views.report.tree import static_page


def save_model_report(state: State) -> State:
    title = f"{state.data.name}: predicting {state.data.label_column}"
    made = state.picture.edits
    edits = el("section.card", el("h2", "The training data was edited"), notes(made))
    page = el(
        ".stack.cards", el("h1.title", title), render(state, in_full=True), edits if made else None
    )
    return offering(state, "model.html", static_page(title, page.to_json({}), STYLE_SHEET))
