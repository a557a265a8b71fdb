"""Downloading the user's file, with their edits or with predictions."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.predictions import for_unlabelled_rows
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.io import copies
from nbx_widgets.io.copies import Form
from nbx_widgets.io.copies.revision import Revision
from nbx_widgets.io.corrected import revision_of, with_predictions
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.state import State, remembered
from nbx_widgets.work.decisions import to_settle


class FileChoice(NamedTuple):
    form: Form
    title: str
    purpose: str


def file_choices(revision: Revision, title: str, purpose: str, exact: str) -> list[FileChoice]:
    """List the forms that a file can take, each with what it will not keep.

    Args:
        exact: The title of the exact copy.
    """
    form, csv = copies.exact_format(revision), purpose
    if guarded := copies.guarded_cells(revision):
        csv += f". {counted(guarded, 'cell')} that Excel would run will start with an apostrophe"
    choices = [
        FileChoice("xlsx", f"{title} (Excel)", purpose),
        FileChoice("csv", f"{title} (CSV)", csv),
    ]
    if form != "CSV":
        choices.append(
            FileChoice("exact", f"{exact} ({form})", "In your file's format, for programs")
        )
    elif guarded or revision.new_columns:  # whose cells are not known yet
        choices.append(
            FileChoice("exact", f"{exact} (CSV)", "No apostrophes. For programs, not for Excel")
        )
    return [_with_cautions(choice, revision) for choice in choices]


def _with_cautions(choice: FileChoice, revision: Revision) -> FileChoice:
    try:
        cautions = copies.cautions(choice.form, revision)
    except NbxError as error:
        cautions = [str(error)]
    return (
        choice._replace(purpose=f"{choice.purpose}. {' '.join(cautions)}") if cautions else choice
    )


def offering(state: State, revision: Revision, form: Form, ending: str, name: str) -> State:
    copy = copies.copy_as(form, revision)
    ending += "-exact" if form == "exact" else ""
    return state.offering(ending + copy.suffix, copy.content, name)


def corrected_choices(state: State) -> list[FileChoice]:
    purpose = "Your rows, with your edits"
    if unsettled := len(to_settle(state.choices.waiting)):
        purpose += f". It lacks {counted(unsettled, 'decision')} to settle"

    def choices() -> list[FileChoice]:
        return file_choices(revision_of(state.data), "Corrected data", purpose, "Exact copy")

    return remembered(state.data, ("file choices", purpose), choices)


def can_predict_the_rest(state: State) -> bool:
    """Whether there are rows without a label, and labels enough to predict those."""
    data = state.data
    return len(data.labels) > 1 and not data.why_not_editable and len(data.unlabelled_positions) > 0


def labelled_choices(state: State) -> list[FileChoice]:
    def choices() -> list[FileChoice]:
        blank = with_predictions(state.data, np.arange(0), [], np.empty(0))
        purpose = "Your table and your labels. The model's are in columns of their own"
        return file_choices(blank, "Labels and predictions", purpose, "The same, exact copy")

    return remembered(state.data, "choices with predictions", choices)


def save_labelled(state: State, form: Form) -> State:
    """Download the table with people's labels, and the model's for the rows that have none."""
    state = state.within_step(edits.retrain)
    model, data, rows = state.model, state.data, state.data.unlabelled_positions
    made = for_unlabelled_rows(model, rows) if len(rows) else Predictions.joined(data, ())
    labels = model.label_index[made.predicted].tolist()
    revision = with_predictions(data, rows, labels, made.confidence)
    return offering(state, revision, form, "labelled", data.name)


def save_corrected(state: State, form: Form) -> State:
    # The data holds neither what was kept nor what is ignored.
    is_whole = all(edit.kind in ("remove", "change", "add") for edit in state.work)
    after = offering(state, revision_of(state.data), form, "corrected", state.data.name)
    return replace(after, saved=state.work if is_whole else state.saved)
