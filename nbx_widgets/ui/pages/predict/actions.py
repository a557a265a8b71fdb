"""Predict's state, and its actions: taking rows from a file, from pasted lines or from the data."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from nbx_widgets.analysis.predictions import as_frame
from nbx_widgets.data.arrays import sample_of
from nbx_widgets.data.columns import numbers_in
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Ints, Label
from nbx_widgets.errors import NbxError
from nbx_widgets.io.copies import Form
from nbx_widgets.io.copies.revision import Revision
from nbx_widgets.io.corrected import revision_of
from nbx_widgets.io.new_rows import NewRows, read_like, read_new_rows
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.state import downloads, findings, labelling, lists, navigation
from nbx_widgets.ui.state.state import NewTable, PageState, State, remembered
from nbx_widgets.views.report import predictions

PREDICTED_ROWS = "new"  # the name of the list
_PASTED = "Pasted lines"
_MOST_TO_LABEL = 30  # are enough for the model to learn a kind


@dataclass(frozen=True)
class PredictState(PageState):
    only: Literal["unsure"] | None = None
    label: Label | None = None


def choose_only(state: State, only: str | None) -> State:
    return navigation.turn_to(state.updating(PredictState, only=only), PREDICTED_ROWS, 0)


def choose_label(state: State, label: Label | None) -> State:
    return navigation.turn_to(state.updating(PredictState, label=label), PREDICTED_ROWS, 0)


def use_rows(state: State, name: str, read: NewRows, positions: Ints | None = None) -> State:
    table = NewTable(replace(read, name=name), positions)
    state = navigation.reset_lists(navigation.open_page(state, "predict"), PREDICTED_ROWS)
    state = state.updating(PredictState, only=None, label=None)
    is_walked = state.view.walk and state.view.walk.asked and state.view.walk.asked.source == "new"
    return state.viewing(new_rows=table, walk=None if is_walked else state.view.walk)


def paste(state: State, text: str) -> State:
    data, lines = state.model.data, [line for line in text.splitlines() if line.strip()]
    if not lines:
        raise NbxError("Paste at least one line.")
    if len(data.featurizer.essential) > 1:
        return use_rows(
            state, _PASTED, read_new_rows(read_like(text.encode(), _PASTED, data), data)
        )
    frame = pd.DataFrame({data.featurizer.essential[0]: lines}, range(1, len(lines) + 1))
    return use_rows(state, _PASTED, read_new_rows(frame, data))


def take_unlabelled(state: State) -> State:
    data, rows = state.model.data, lists.found(state, lists.UNLABELLED_ROWS).rows
    rows = rows[rows < len(data.codes)]
    frame = data.table_of(rows) if data.edit_obstacle else data.rows_as_written(rows)
    if data.id_column is None and "id" not in frame:
        frame.insert(0, "id", data.ids_of(rows))
    return use_rows(state, lists.UNLABELLED_ROWS.title, read_new_rows(frame, data), rows)


def send_to_label(state: State, key: str) -> State:
    """Open To label on some of a finding's rows, adding those that the data lacks."""
    new, data, group = state.view.new_rows, state.data, findings.group_of(state, key)
    if new is None or not group:
        return state
    rows = sample_of(group[0].rows, _MOST_TO_LABEL)
    if new.positions is not None:
        return labelling.send_rows(state, new.positions[rows].tolist())
    cells = new.read.frame.iloc[rows].copy()
    for name in cells:
        if notation := data.notation_of(
            str(name)
        ):  # an edit reads them as the data's file has them
            numbers = numbers_in(data.featurizer.columns[str(name)], cells[name]).tolist()
            cells[name] = ["" if math.isnan(at) else notation.write(at) for at in numbers]
    added = [edit.cells for edit in state.work if edit.kind == "add"]
    is_new = [row not in added for row in cells.map(cell_text).to_dict("records")]
    return labelling.add_rows(state, cells[is_new]) if any(is_new) else labelling.open_tab(state)


def clear(state: State) -> State:
    return state.viewing(new_rows=None)


def file_choices(state: State) -> list[downloads.FileChoice]:
    def choices() -> list[downloads.FileChoice]:
        rows = _rows_to_send(state)
        # The predictions themselves may be slow to make.
        rows = rows.with_columns(pd.DataFrame({"predicted": [""] * len(rows.frame)}))
        purpose = "Your rows, with their predictions"
        return downloads.file_choices(rows, "Predictions", purpose, "Predictions, exact copy")

    assert state.view.new_rows is not None
    return remembered(state.view.new_rows.read, "file choices", choices)


def save_predictions(state: State, form: Form) -> State:
    assert state.view.new_rows is not None
    validation_of(state.model).finish()  # or the file would lack the confidences
    rows, record = state.view.new_rows.read, lists.record_of(state, "new")
    options: dict[str, Any] = {"says_absent": True, "only_for": True, "cut_off": state.cut_off}
    answers = as_frame(state.model, rows, record, with_reasons=has_reasons(state), **options)
    revision = predictions.beside(_rows_to_send(state), answers)
    return downloads.offering(state, revision, form, "predictions", rows.name)


def _rows_to_send(state: State) -> Revision:
    new, data = state.view.new_rows, state.model.data
    assert new is not None
    rows = predictions.rows_to_send(new.read.original, data)
    if new.positions is None or data.edit_obstacle:
        return rows
    whole = revision_of(data)  # the rows are from the data's file
    return replace(rows, read_from=whole.read_from, notations=whole.notations)


def has_reasons(state: State) -> bool:
    """Tell whether the table gives reasons. Costly ones are left to Explain, a row at a time."""
    capabilities, rows = state.model.capabilities, len(lists.record_of(state, "new"))
    return not capabilities.has_costly_parts or rows <= capabilities.affordable_rows
