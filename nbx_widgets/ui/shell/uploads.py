"""The Data drawer's actions: opening a demo, an upload, a test set or earlier work."""

from dataclasses import replace
from typing import Any, NamedTuple

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.demos import demo_named
from nbx_widgets.errors import NbxError
from nbx_widgets.io import copies
from nbx_widgets.io.new_rows import NewRows, read_new_rows, read_test_rows
from nbx_widgets.io.roles import match_column
from nbx_widgets.models.model import Model
from nbx_widgets.ui.pages.model.actions import choose_source
from nbx_widgets.ui.pages.predict.actions import use_rows
from nbx_widgets.ui.shell import earlier, saving
from nbx_widgets.ui.state import edits, labelling, lists, navigation
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.state import State, remembered
from nbx_widgets.views.report.predictions import rows_to_send
from nbx_widgets.work.identity import Identity
from nbx_widgets.work.record import (
    File,
    PackedTable,
    is_work,
)


class TrialReading(NamedTuple):
    """An upload as it would be read for a test set, or for rows to predict."""

    rows: NewRows | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def open_demo(state: State, name: str) -> State:
    state.check_saved()
    return earlier.on_model(state, *demo_named(name).open())


def open_file(state: State, file: File) -> State:
    if is_work(file):
        return earlier.open_work_file(state, file)
    state = navigation.preview_upload(state, "data", file)
    draft, data = _draft(state), state.choices.base.data
    if not (state.work or state.choices.waiting) or draft.table is None:
        return state
    # It may be next week's file, which should get the columns that the work was made with.
    return state.viewing(draft=earlier.with_columns(draft, Identity.of(data), data.predicts_number))


def toggle_discard(state: State) -> State:
    return state.viewing(discards_edits=not state.view.discards_edits)


def toggle_reading_options(state: State) -> State:
    return state.viewing(shows_reading_options=not state.view.shows_reading_options)


def _draft(state: State) -> Draft:
    if state.view.draft is None:
        raise NbxError("That file is no longer open. Choose it again.")
    return state.view.draft


def change_columns(state: State) -> State:
    return navigation.preview(state, state.view.source)


def reread(state: State, option: str, value: object) -> State:
    """Read the upload again, with one of `load`'s options changed."""
    changes = {option: value}
    if option == "sheet":
        changes |= {"header": None, "header_row": None}
    return navigation.preview(state, _draft(state).read_with(**changes))


def set_header(state: State, text: str) -> State:
    """Take the number of the header's row, or 0 or "none"; nothing leaves it to be found."""
    text = text.strip().lower()
    if text not in ("", "none") and not (text.isdecimal() and len(text) < 9):
        raise NbxError(f"Give the number of the header's row, or “none”; not {text!r}.")
    row = int(text) if text.isdecimal() else 0
    changes = {"header": False if text and not row else None, "header_row": row or None}
    return navigation.preview(state, _draft(state).read_with(**changes))


def set_missing_labels(state: State, text: str) -> State:
    marks = [mark.strip() for mark in text.split(",") if mark.strip()]
    return amend(state, "options", {**_draft(state).options, "missing_labels": marks})


def amend(state: State, name: str, value: Any) -> State:
    return state.viewing(draft=replace(_draft(state), **{name: value}))


def set_label(state: State, column: str | None) -> State:
    return amend(amend(state, "label", column), "is_number", None)


def name_label(state: State, text: str) -> State:
    """Name the column that is added for the labels."""
    draft, name = _draft(state), " ".join(text.split())
    if not name or match_column(draft.examples.frame.columns, name):
        raise NbxError("Give the new column a name that no other column has.")
    return set_label(state, name)


def set_kind(state: State, column: str, kind: str) -> State:
    chosen = dict(_draft(state).chosen)
    if kind == "id":  # only one column can name the rows
        chosen |= {name: "identifier" for name, old in _draft(state).kinds.items() if old == "id"}
    return amend(state, "chosen", {**chosen, column: kind})


def trial_reading(state: State, draft: Draft) -> TrialReading:
    model = state.choices.base if draft.purpose == "test" else state.model
    return remembered(draft, model.data, lambda: _tried(draft, model))


def _tried(draft: Draft, model: Model) -> TrialReading:
    assert draft.table is not None
    try:
        if draft.purpose == "new":
            rows = read_new_rows(draft.table, model.data)
            return TrialReading(rows, rows.notes, rows.warnings)
        rows = read_test_rows(draft.table, model.data)
    except NbxError as error:
        return TrialReading(None, warnings=(str(error),))
    return TrialReading(rows, rows.notes, lists.test_set_doubts(rows, model))


def remove_test_set(state: State) -> State:
    state = edits.using(navigation.close_drawer(state), test=None).amending(test_upload=None)
    return state.viewing(walk=None, listed=None).telling("The test set is no longer used.")


def is_same_data(state: State, draft: Draft) -> bool:
    """Whether it is the open file read another way, so that the edits can stay."""
    source = state.view.source
    if (
        state.view.discards_edits
        or source is None
        or source.table is None
        or draft.table is None
        or draft.label is None
        or draft.predicts_number != source.predicts_number
    ):
        return False
    is_same_sheet = (source.content, source.table.sheet) == (draft.content, draft.table.sheet)
    label = (
        source.label
        if source.is_label_new
        else draft.renamed_from(source.table).get(str(source.label))
    )
    return is_same_sheet and label == draft.label


def _packed(draft: Draft, data: Dataset) -> PackedTable:
    """Pack a test set for saved work. That is sent on, so it must not hold hidden columns."""
    assert draft.table is not None
    content, options = draft.content, draft.options
    if (revision := rows_to_send(draft.table, data)).private:
        content = copies.to_excel(revision).content
        options = {name: options[name] for name in options.keys() - {"sheet", "header_row"}}
    return PackedTable.of(File(draft.name, content), options)


def open_draft(state: State) -> State:
    draft = state.view.draft
    if draft is None:  # a second click that was already on its way
        return state
    if draft.purpose != "data":
        rows, _, warnings = trial_reading(state, draft)
        if rows is None:
            raise NbxError(warnings[0])
        if draft.purpose == "new":
            return use_rows(navigation.close_drawer(state), draft.name, rows)
        page = "review" if state.view.page == "review" else "model"
        state = navigation.open_page(navigation.close_drawer(state), page)
        upload = _packed(draft, state.choices.base.data)
        state = edits.using(state, test=rows).amending(test_upload=upload)
        return choose_source(state.viewing(walk=None), "test")
    fresh = earlier.opened(state, draft)
    if not is_same_data(state, draft):
        has_work = (state.work or state.choices.waiting) and not state.view.discards_edits
        if has_work and (carried := saving.carried_to_new_file(state, fresh)):
            goes_on = labelling.is_open(state) and labelling.is_chosen(carried)
            return labelling.open_tab(carried) if goes_on else carried
        state.check_saved()
        return fresh
    assert state.view.source is not None
    assert state.view.source.table is not None
    return saving.carried_over(state, fresh, draft.renamed_from(state.view.source.table))
