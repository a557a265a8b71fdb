"""The data's name, size and accuracy; undo and redo; and the message after a failure."""

from ...charts.verdict import HELD_OUT_HINT, accuracy_summary, data_summary
from ...charts.wording import counted
from ...state import history, view
from ...state.state import State
from ..controls import button, hinted
from ..elements import Do, Node, el


def render(state: State) -> Node:
    model, notes = state.model, state.model.data.notes
    right, total = model.held_out.overall
    size = data_summary(len(model.data), len(model.labels), len(model.features))
    accuracy = hinted(accuracy_summary(model.held_out), f"{right:,} of {total:,}. {HELD_OUT_HINT}")
    is_open = state.is_on("notes")
    show_notes = button(
        f"{counted(len(notes), 'note')} on the data",
        Do(view.flip, "notes"),
        "link",
        aria_expanded=is_open,
    )
    return el(
        "",
        el(
            ".bar",
            el("h1.title", model.data.name),
            el("span.summary", size, " · ", accuracy),
            show_notes if notes else None,
            el("span.spacer"),
            button("↶ Undo", Do(history.undo), disabled=not state.past),
            button("↷ Redo", Do(history.redo), disabled=not state.future),
        ),
        el("ul.notes", (el("li", note) for note in notes)) if notes and is_open else None,
    )


def render_message(state: State) -> Node:
    if state.message is None:
        return el("")
    return el(
        ".message", el("span", state.message), button("Dismiss", Do(view.dismiss)), role="alert"
    )
