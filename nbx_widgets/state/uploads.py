"""Opening other data: a demo, or an uploaded file once its columns are settled."""

from dataclasses import replace
from typing import Any, cast

from ..core.evaluation import TestSet
from ..core.explainer import Explainer
from ..core.smoothing import Proportional
from ..demos import demo_named
from ..errors import NbxError
from ..readers.files import read_table
from ..readers.inference import guess_label, infer_kinds
from ..readers.load import load
from ..readers.test_rows import read_test_rows
from .base import AnyState, File, StateT
from .draft import Draft
from .edits import use_test_set
from .opening import opening
from .state import State
from .view import reveal, turn_to
from .work import data_saved_for, is_work, open_work

_OPTION_OF = {"text": "text", "tokens": "tokens", "category": "categories", "number": "numbers"}


def open_demo(state: AnyState, name: str) -> AnyState:
    _check_saved(state)
    return opening(*demo_named(name).open())


def receive(state: AnyState, file: File) -> AnyState:
    if not is_work(file):
        return _drafted(state, file, {})
    if isinstance(state, State):
        return receive_work(state, file)
    raise NbxError(f"{file.name} is saved work. Open the data that it was saved for first.")


def receive_work(state: State, file: File) -> State:
    """An upload is first read again, if the work was saved with other choices of columns."""
    source, saved = state.view.source, data_saved_for(file)
    if source and (wanted := source.chosen_as(saved)) and wanted.choices != source.choices:
        _check_saved(state)
        state = cast(State, _opened(wanted))
    return open_work(state, file)


def change_columns(state: StateT) -> StateT:
    return state.viewing(draft=state.view.source)


def receive_test_set(state: State, file: File) -> State:
    table = read_table(file.content, name=file.name)
    base = state.choices.base
    state = use_test_set(state, TestSet(base, read_test_rows(table, base.data)))
    return reveal(state.viewing(menu=None), "edits")


def reread(state: StateT, option: str, value: object) -> StateT:
    """Read the upload again with another sheet, header or decimal mark."""
    draft = state.view.draft
    options = {} if option == "sheet" else draft.options
    return _drafted(state, File(draft.table.name, draft.content), {**options, option: value})


def _drafted(state: StateT, file: File, options: dict[str, Any]) -> StateT:
    table = read_table(file.content, name=file.name, **options)
    draft = Draft(file.content, options, table, guess_label(table.frame), infer_kinds(table.frame))
    return turn_to(state, "columns", 0).viewing(draft=draft)


def set_label(state: StateT, column: str | None) -> StateT:
    return state.viewing(draft=replace(state.view.draft, label=column))


def set_separator(state: StateT, separator: str) -> StateT:
    return state.viewing(draft=replace(state.view.draft, separator=separator))


def set_kind(state: StateT, column: str, kind: str) -> StateT:
    kinds = dict(state.view.draft.kinds)
    if kind == "id":  # only one column can name the rows
        kinds = {name: "identifier" if old == "id" else old for name, old in kinds.items()}
    return state.viewing(draft=replace(state.view.draft, kinds={**kinds, column: kind}))


def discard_draft(state: StateT) -> StateT:
    return state.viewing(draft=None)


def open_draft(state: AnyState) -> AnyState:
    if state.view.draft is None:  # a second click that was already on its way
        return state
    _check_saved(state)
    return _opened(state.view.draft)


def _opened(draft: Draft) -> AnyState:
    if draft.label is None:
        raise NbxError("Choose the column to predict.")
    kinds = {name: kind for name, kind in draft.kinds.items() if name != draft.label}
    named: dict[str, Any] = {
        option: [name for name in kinds if kinds[name] == kind]
        for kind, option in _OPTION_OF.items()
    }
    if not any(named.values()):
        raise NbxError("Every column is left out. Give at least one a kind, to learn from.")
    id_column = next((name for name in kinds if kinds[name] == "id"), None)
    data = load(draft.table, draft.label, id=id_column, separator=draft.separator, **named)
    return opening(Explainer.trained_on(data, Proportional())).viewing(source=draft)


def _check_saved(state: AnyState) -> None:
    if state.has_unsaved_edits and not state.is_on("discard"):
        raise NbxError("Your edits are not saved. Download them from Export, or tick “Discard”.")
