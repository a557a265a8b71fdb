"""The header: what is open, undo and redo, the drawers; and the message after a failure."""

from nbx_widgets.charts.wording import counted
from nbx_widgets.ui.state import history, view
from nbx_widgets.ui.state.base import AnyState
from nbx_widgets.ui.widgets.controls import button
from nbx_widgets.ui.widgets.elements import Do, Node, el
from nbx_widgets.ui.widgets.screen import Heading


def render(state: AnyState, heading: Heading) -> Node:
    def menu(text: str, name: str, style: str = "button") -> Node:
        return button(text, Do(view.open_menu, name), style, aria_expanded=state.view.menu == name)

    notes = heading.notes
    return el(
        "",
        el(
            ".bar",
            el("h1.title", heading.title),
            el("span.summary", heading.summary),
            menu(f"{counted(len(notes), 'note')} on the data", "notes", "link") if notes else None,
            el(
                ".bar.nowrap.commands",
                menu("Data", "data"),
                button(
                    "↶ Undo",
                    Do(history.undo),
                    disabled=not state.past,
                    title="Ctrl+Z",
                    data_shortcut="undo",
                    data_repeats=True,
                ),
                button(
                    "↷ Redo",
                    Do(history.redo),
                    disabled=not state.future,
                    title="Ctrl+Y",
                    data_shortcut="redo",
                    data_repeats=True,
                ),
                menu("Export", "export"),
            ),
        ),
        el("ul.notes", (el("li", note) for note in notes)) if state.view.menu == "notes" else None,
        data_unsaved=state.has_unsaved_edits,
    )


def render_message(state: AnyState) -> Node:
    if state.message is None:
        return el("")
    return el(
        ".message",
        el("span", state.message),
        button("Dismiss", Do(view.dismiss)),
        role="alert",
        popover="manual",
    )
