"""Opening a demo; or an uploaded file, as data, as a test set or as rows to predict."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from nbx_widgets.analysis.performance import seen_notes
from nbx_widgets.demos import DEMOS, demo_named
from nbx_widgets.errors import NbxError, ReadingError
from nbx_widgets.io.companion import read_like
from nbx_widgets.io.load import load
from nbx_widgets.io.loaded import SCHEMA_OPTIONS, LoadedData
from nbx_widgets.io.new_rows import NewRows, read_new_rows, read_test_rows
from nbx_widgets.io.queries import plain_lines
from nbx_widgets.io.roles import OPTION_OF
from nbx_widgets.models.built_in.choices import built_in
from nbx_widgets.models.model import Model
from nbx_widgets.ui.state import edits, predicting, view
from nbx_widgets.ui.state.draft import Draft, Purpose
from nbx_widgets.ui.state.explaining import opening
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.state import File, State
from nbx_widgets.ui.state.work import carried_over, is_work, open_work

READING = "reading-options"  # the switch that shows them


class Trial(NamedTuple):
    """What a test set or rows to predict would come to."""

    rows: NewRows | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def demo_on_screen(state: State) -> str | None:
    return next((name for name, demo in DEMOS.items() if demo.title == state.data.name), None)


def open_demo(state: State, name: str) -> State:
    state.check_saved()
    return opening(*demo_named(name).open())


def receive(state: State, purpose: Purpose, file: File) -> State:
    if purpose == "data" and is_work(file):
        return open_work(state, file)
    draft, data = Draft(file.name, file.content, purpose), state.choices.base.data
    if purpose != "data":
        with suppress(ReadingError):
            lines = plain_lines(file.content, file.name, data) if purpose == "new" else None
            table = lines or read_like(file.content, file.name, data)
            draft = replace(draft, table=table, options=table.reading.given)
    draft = draft if draft.table else draft.read_with()
    # A note on numbers or dates may call for one of those options.
    return _previewing(view.switched(state, READING, bool(draft.doubts)), draft)


def _previewing(state: State, draft: Draft | None) -> State:
    return view.turn_to(state, "columns", 0).viewing(draft=draft, drawer="data", popup=None)


def _draft(state: State) -> Draft:
    if state.view.draft is None:
        raise NbxError("That file is no longer open. Choose it again.")
    return state.view.draft


def change_columns(state: State) -> State:
    return _previewing(state, state.view.source)


def reread(state: State, option: str, value: object) -> State:
    """Read the upload again, with one of `load`'s options changed."""
    changes = {option: value}
    if option == "sheet":
        changes |= {"header": None, "header_row": None}
    return _previewing(state, _draft(state).read_with(**changes))


def set_header(state: State, text: str) -> State:
    """Take the number of the header's row, or 0 or "none"; nothing leaves it to be found."""
    text = text.strip().lower()
    if text not in ("", "none") and not (text.isdecimal() and len(text) < 9):
        raise NbxError(f"Give the number of the header's row, or “none”; not {text!r}.")
    row = int(text) if text.isdecimal() else 0
    changes = {"header": False if text and not row else None, "header_row": row or None}
    return _previewing(state, _draft(state).read_with(**changes))


def set_missing_labels(state: State, text: str) -> State:
    marks = [mark.strip() for mark in text.split(",") if mark.strip()]
    return amend(state, "options", {**_draft(state).options, "missing_labels": marks})


def amend(state: State, name: str, value: Any) -> State:
    return state.viewing(draft=replace(_draft(state), **{name: value}))


def set_label(state: State, column: str | None) -> State:
    return amend(amend(state, "label", column), "is_number", None)


def set_kind(state: State, column: str, kind: str) -> State:
    chosen = dict(_draft(state).chosen)
    if kind == "id":  # only one column can name the rows
        chosen |= {name: "identifier" for name, old in _draft(state).kinds.items() if old == "id"}
    return amend(state, "chosen", {**chosen, column: kind})


def choose_data(state: State) -> State:
    return view.open_drawer(state.viewing(draft=None), "data")


def close_drawer(state: State) -> State:
    return view.open_drawer(state.viewing(draft=None), None)


def trial(state: State, draft: Draft) -> Trial:
    model = state.choices.base if draft.purpose == "test" else state.model
    return remembered(draft, model.data, lambda: _tried(draft, model))


def _tried(draft: Draft, model: Model) -> Trial:
    assert draft.table is not None
    try:
        if draft.purpose == "new":
            rows = read_new_rows(draft.table, model.data)
            return Trial(rows, rows.notes, rows.warnings)
        rows = read_test_rows(draft.table, model.data)
    except NbxError as error:
        return Trial(None, warnings=(str(error),))
    return Trial(rows, rows.notes, doubts_about(rows, model))


def doubts_about(test: NewRows, model: Model) -> tuple[str, ...]:
    """`model` is the one before any edit."""
    seen = remembered(test, "seen", lambda: seen_notes(model.has_seen(test), "and are left out"))
    return *seen, *test.warnings


def remove_test_set(state: State) -> State:
    state = edits.using(close_drawer(state), test=None).amending(test_source=None)
    return state.viewing(walk=None, listed=None).telling("The test set is no longer used.")


def is_same_data(state: State, draft: Draft) -> bool:
    """Whether it is the open file read another way, so that the edits can stay."""
    source = state.view.source
    if (
        state.is_on("discard")
        or source is None
        or source.table is None
        or draft.table is None
        or draft.label is None
        or draft.predicts_number != source.predicts_number
    ):
        return False
    is_same_sheet = (source.content, source.table.sheet) == (draft.content, draft.table.sheet)
    return is_same_sheet and draft.renamed_from(source.table).get(str(source.label)) == draft.label


def open_draft(state: State) -> State:
    draft = state.view.draft
    if draft is None:  # a second click that was already on its way
        return state
    if draft.purpose != "data":
        rows, _, warnings = trial(state, draft)
        if rows is None:
            raise NbxError(warnings[0])
        if draft.purpose == "new":
            return predicting.use_rows(close_drawer(state), draft.name, rows)
        page = "review" if state.view.page == "review" else "model"
        state = view.open_page(close_drawer(state), page)  # type: ignore[arg-type]
        state = edits.using(state, test=rows).amending(test_source=draft)
        return view.pick(state.viewing(walk=None), "record", "test")
    if not is_same_data(state, draft):
        state.check_saved()
    fresh = opened(draft)
    if not is_same_data(state, draft):
        return fresh
    assert state.view.source is not None
    assert state.view.source.table is not None
    return carried_over(state, fresh, draft.renamed_from(state.view.source.table))


def opened(draft: Draft) -> State:
    return opening(built_in(_loaded(draft))).viewing(source=draft)


def _loaded(draft: Draft) -> LoadedData:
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
    named["target" if draft.predicts_number else "label"] = draft.label
    data = load(draft.table, id=id_column, separator=draft.separator, **named)
    assert isinstance(data, LoadedData)
    return data
