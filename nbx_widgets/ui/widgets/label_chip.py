"""A row's label, which can be changed where it stands."""

from collections.abc import Callable, Hashable

from nbx_widgets.data.dataset import REMOVED
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import finder, link, popup, result
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.wording import value_text

_OFFERED = 100


def label_text(state: State, row: int) -> str:
    label = state.data.label_of(row)
    if label is None:
        return "removed" if state.data.codes[row] == REMOVED else "no label"
    return value_text(label)


def is_editable(state: State, row: int) -> bool:
    return not state.model.edit_obstacle and state.data.codes[row] != REMOVED


def label_chip(state: State, where: Hashable, row: int) -> Node:
    """`where` tells one place on the page from another."""
    text = label_text(state, row)
    if not is_editable(state, row):
        return el("span.chip", text, title=text)
    name = f"Change row {state.data.id_of(row)}: {text}"
    content = el("span.name", text), el("span.caret", aria_hidden=True)
    return popup(
        state, (where, row), content, lambda: menu(state, row), "chip", aria_label=name, title=text
    )


def menu(state: State, row: int, decide: Callable[[Do], Do] = lambda do: do) -> Child:
    """`decide` may wrap each action that changes the row."""
    data, text = state.data, state.search("popup").strip()
    row_id, offered = data.id_of(row), edits.labels_offered(state, row, text)
    results = [
        result(
            (el("span.grows", str(label)), "✓" if label == data.label_of(row) else None),
            decide(Do(edits.relabel, row_id, label)),
        )
        for label in offered[:_OFFERED]
    ]
    if text and data.labels and text.casefold() not in (str(own).casefold() for own in offered):
        results.append(
            result(f"New label “{text}”", decide(Do(edits.relabel_as_typed, row_id, text)))
        )
    placeholder = "Find a label, or type a new one" if data.labels else "Type the right number"
    return (
        finder(state, placeholder, results, decide(Do(edits.relabel_typed, row_id))),
        el(
            ".bar.popup-foot",
            link("Edit the row", Do(edits.open_form, row)),
            link("Remove the row", decide(Do(edits.remove_rows, row_id))),
        ),
    )
