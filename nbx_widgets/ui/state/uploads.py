"""Opening other data: a demo, or an uploaded file once its columns are settled."""

from dataclasses import replace
from typing import Any

from nbx_widgets.data.readers.companion import read_like
from nbx_widgets.data.readers.load import load
from nbx_widgets.data.readers.loaded import SCHEMA_OPTIONS
from nbx_widgets.data.readers.roles import OPTION_OF
from nbx_widgets.data.readers.test_rows import read_test_rows
from nbx_widgets.demos import demo_named
from nbx_widgets.errors import NbxError
from nbx_widgets.models.naive_bayes.counting import CountingModel
from nbx_widgets.models.naive_bayes.smoothing import Proportional

from .base import AnyState, File, StateT
from .draft import Draft
from .edits import use_test_set
from .opening import opening
from .state import State
from .view import reveal, turn_to
from .work import is_work, open_work

READING = "reading-options"  # the switch that shows them


def open_demo(state: AnyState, name: str) -> AnyState:
    state.check_saved()
    return opening(*demo_named(name).open())


def receive(state: AnyState, file: File) -> AnyState:
    if is_work(file):
        if isinstance(state, State):
            return open_work(state, file)
        raise NbxError(f"{file.name} is saved work. Open the data that it was saved for first.")
    draft = Draft(file.name, file.content).read_with()
    # A note on numbers or dates may call for one of those options.
    opened = state.view.opened | {READING} if draft.doubts else state.view.opened - {READING}
    return turn_to(state, "columns", 0).viewing(draft=draft, opened=opened)


def change_columns(state: StateT) -> StateT:
    return state.viewing(draft=state.view.source)


def receive_test_set(state: State, file: File) -> State:
    base = state.choices.base
    test = read_test_rows(read_like(file.content, file.name, base.data), base.data)
    return reveal(use_test_set(state, test).viewing(menu=None), "edits")


def reread(state: StateT, option: str, value: object) -> StateT:
    """Read the upload again, with one of `load`'s options changed."""
    changes = {option: value}
    if option == "sheet":
        changes |= {"header": None, "header_row": None}
    return turn_to(state, "columns", 0).viewing(draft=state.view.draft.read_with(**changes))


def set_header(state: StateT, text: str) -> StateT:
    """Take the number of the header's row, or 0 or "none"; nothing leaves it to be found."""
    text = text.strip().lower()
    if text not in ("", "none") and not (text.isdecimal() and len(text) < 9):
        raise NbxError(f"Give the number of the header's row, or “none”; not {text!r}.")
    row = int(text) if text.isdecimal() else 0
    changes = {"header": False if text and not row else None, "header_row": row or None}
    return turn_to(state, "columns", 0).viewing(draft=state.view.draft.read_with(**changes))


def set_missing_labels(state: StateT, text: str) -> StateT:
    draft, marks = state.view.draft, [mark.strip() for mark in text.split(",") if mark.strip()]
    return state.viewing(draft=replace(draft, options={**draft.options, "missing_labels": marks}))


def set_label(state: StateT, column: str | None) -> StateT:
    return state.viewing(draft=replace(state.view.draft, label=column))


def set_separator(state: StateT, separator: str) -> StateT:
    return state.viewing(draft=replace(state.view.draft, separator=separator))


def set_kind(state: StateT, column: str, kind: str) -> StateT:
    chosen = dict(state.view.draft.chosen)
    if kind == "id":  # only one column can name the rows
        chosen = {name: "identifier" if old == "id" else old for name, old in chosen.items()}
    return state.viewing(draft=replace(state.view.draft, chosen={**chosen, column: kind}))


def discard_draft(state: StateT) -> StateT:
    return state.viewing(draft=None)


def open_draft(state: AnyState) -> AnyState:
    if state.view.draft is None:  # a second click that was already on its way
        return state
    state.check_saved()
    return _opened(state.view.draft)


def _opened(draft: Draft) -> AnyState:
    if draft.table is None or draft.label is None:
        raise NbxError("Choose the column to predict.")
    kinds = {name: kind for name, kind in draft.kinds.items() if name != draft.label}
    named: dict[str, Any] = {
        option: [name for name in kinds if kinds[name] == kind]
        for kind, option in OPTION_OF.items()
    }
    if not any(named.values()):
        raise NbxError("Every column is left out. Give at least one a kind, to learn from.")
    id_column = next((name for name in kinds if kinds[name] == "id"), None)
    named |= {option: draft.options.get(option) for option in SCHEMA_OPTIONS}
    data = load(draft.table, draft.label, id=id_column, separator=draft.separator, **named)
    return opening(CountingModel.trained_on(data, Proportional())).viewing(source=draft)
