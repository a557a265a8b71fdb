"""Edits to the training data: making them, reverting them, and training the model on them."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nbx_widgets.data.dataset import REMOVED
from nbx_widgets.data.edits.edit import (
    Edit,
    renamed,
    resolve,
    swaps_labels,
    timestamp,
    unrenamed,
    without_keeps,
)
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.search import closeness
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import data_after, edited, validation_of
from nbx_widgets.ui.messages import for_screen
from nbx_widgets.ui.state import navigation
from nbx_widgets.ui.state.explaining import as_edited, restated, settled
from nbx_widgets.ui.state.state import Job, Rows, State, remembered
from nbx_widgets.work.decisions import (
    Combined,
    Decision,
    after_rename,
    as_edits,
    by_row,
    combine,
    overruling,
    waiting_among,
)

# The row form's own field. A column's field has the prefix, so no column can be taken for it.
LABEL_FIELD, CELL_PREFIX = "label", "cell "


def remove_rows(state: State, *rows: RowId) -> State:
    data = state.data  # a second click may already have been on its way
    left = tuple(row for row in rows if data.codes[data.position(row)] != REMOVED)
    return make(state, Edit("remove", left)) if left else state


def keep(state: State, row: RowId) -> State:
    edit = Edit("keep", (row,))
    return state if edit in state.work else make(state, edit)


def relabel(state: State, row: RowId, label: Any, suggested: bool = False) -> State:
    return make(state, Edit("change", (row,), label, suggested=suggested))


def label_typed(state: State, text: str) -> Any:
    """Read typed text as a label, which may be new, or as a number."""
    if not text.strip():
        raise NbxError(f"Type the row's {'number' if state.data.predicts_number else 'label'}.")
    if state.data.predicts_number:
        number = read_cell(state.data.target_notation, text, state.data.label_column)
        if math.isnan(number):
            raise NbxError(f"{text!r} is no number.")
        return number
    book = LabelBook(state.data)
    if (code := book.code(text)) < 0:
        raise NbxError(f"{text!r} stands for no label here. Choose another one.")
    return book.labels[code]


def relabel_typed(state: State, row: RowId, text: str) -> State:
    """Give a row the first label that the list offers, or else a new one."""
    offered = labels_offered(state, state.data.position(row), text) if text.strip() else []
    return relabel(state, row, offered[0]) if offered else relabel_as_typed(state, row, text)


def relabel_as_typed(state: State, row: RowId, text: str) -> State:
    label, known = label_typed(state, text), state.data.labels
    state = relabel(state, row, label)
    is_new = known and label not in known
    return state.telling(f"“{label}” is a new label. Undo takes it back.") if is_new else state


def relabel_all(state: State, rows: Rows, _search: str, text: str) -> State:
    """Give one label to all the rows of a list. The search tells one such list from the next."""
    label = label_typed(state, text)
    others = [row for row in rows.rows.tolist() if state.data.label_of(row) != label]
    if not others:
        raise NbxError(f"All of these rows have the label “{label}” already.")
    ids = tuple(state.data.ids_of(np.array(others)).tolist())
    after = make(state, Edit("change", ids, label))
    return after.telling(f"Labelled {counted(len(ids), 'row')} as “{label}”. Undo takes it back.")


def relabel_all_typed(state: State, rows: Rows, search: str, text: str) -> State:
    offered = labels_offered(state, None, text) if text.strip() else []
    return relabel_all(state, rows, search, str(offered[0]) if offered else text)


def rename(state: State, old: Label, text: str) -> State:
    """Rename a label. If another one has that name, the two become one."""
    if old not in state.data.labels:  # a second click that was already on its way
        return state
    if not text.strip() or text.strip() == str(old):
        raise NbxError("Type the label's new name, or choose one to merge it with.")
    new = label_typed(state, text)
    new = text.strip() if new == old else new  # only its spelling changes
    edit = signed(state, Edit("rename", label=new, feature=cell_text(old)))
    done = f"Merged “{old}” into" if new in state.data.labels else f"Renamed “{old}” to"
    after = with_rename(state.viewing(popup=None), edit, state.choices.waiting)
    return after.telling(f"{done} “{new}”. Undo takes it back.")


def merge_targets(state: State, old: Label, text: str) -> list[Label]:
    """List the other labels that hold `text`; none if it only respells this one."""
    if _as_words(text) == _as_words(str(old)):
        return [label for label in state.data.labels if label != old and str(label) == text]
    return [label for label in labels_offered(state, None, text) if label != old]


def rename_typed(state: State, old: Label, text: str) -> State:
    """Merge a label into the first that the list offers, or else give it a new name."""
    offered = merge_targets(state, old, text.strip()) if text.strip() else []
    return rename(state, old, str(offered[0]) if offered else text)


def with_rename(state: State, edit: Edit, waiting: Iterable[Decision]) -> State:
    return set_work(state, (*renamed(state.work, edit), edit), after_rename(waiting, edit))


def labels_offered(
    state: State, row: int | None, text: str, model: Model | None = None
) -> list[Label]:
    """List the labels that hold `text`, the closest first, and else the row's likeliest."""
    wanted, model, labels = _as_words(text), model or state.model, list(state.data.labels)
    if len(model.labels) > 1 and row is not None and row < len(model.data.codes):
        scores = dict(zip(model.labels, model.scores(model.inputs[[row]])[0], strict=True))
        labels.sort(key=lambda label: -scores.get(label, -math.inf))
    names = {label: _as_words(str(label)) for label in labels}
    if not wanted:
        return labels
    rank = closeness(wanted)
    found = [label for label, name in names.items() if wanted in name]
    return sorted(found, key=lambda label: (names[label] != wanted, rank(names[label])))


def _as_words(text: str) -> str:
    return " ".join(re.sub("[_-]", " ", text).casefold().split()) or text.strip()


def can_ignore(state: State) -> bool:
    """Whether the model can do without a feature, which takes training it again."""
    return not (state.model.data.why_not_editable or validation_of(state.model).obstacle)


def can_ignore_column(state: State, column: str) -> bool:
    used = set(state.data.features.columns)
    return can_ignore(state) and column in used and len(used) > 1


def ignore_feature(state: State, name: str) -> State:
    return make(state, Edit("ignore", feature=name))


def ignore_column(state: State, name: str) -> State:
    return make(state, Edit("ignore column", feature=name))


def open_form(state: State, row: int) -> State:
    """Open the form for the row at a position, or for NEW_ROW."""
    return navigation.open_drawer(state.viewing(edited_row=row), "row")


def submit_row(state: State, row: RowId | None, fields: Mapping[str, str]) -> State:
    """Take the row form: a new row if `row` is None, else whatever differs from that row."""
    data, state = state.data, navigation.open_drawer(state, None)
    is_labelled = row is None or fields[LABEL_FIELD].strip()
    label = label_typed(state, fields[LABEL_FIELD]) if is_labelled else None
    cells = {
        name: fields[CELL_PREFIX + name]
        for name in data.featurizer.columns
        if CELL_PREFIX + name in fields  # a column that an edit dropped has no field
    }
    if row is None:
        return make(state, Edit("add", label=label, cells=cells))
    position = data.position(row)
    old = data.cells_of(position)
    # A browser respells line breaks, which is no edit.
    cells = {
        name: text
        for name, text in cells.items()
        if text.split() != cell_text(old.get(name)).split()
    }
    if label in (None, data.label_of(position)) and not cells:
        raise NbxError("Nothing in the row has changed. Change its label or a cell, or close it.")
    return make(state, Edit("change", (row,), label, cells))


def make(state: State, *edits: Edit) -> State:
    state.data.need_editable()
    made = resolve(state.data, [signed(state, edit) for edit in edits])
    rows = {row for edit in made for row in edit.rows}
    # To decide on a row anew settles what was waiting on it.
    waiting = overruling(state.choices.waiting, rows)
    after = set_work(state.viewing(popup=None), state.work + made, waiting)
    if state.view.page != "explain" or state.view.listed or not state.model.labels:
        return after
    # The rows under the graph may have pushed the verdict out of sight.
    was, now = state.explanation.favourite, after.explanation.favourite
    return after if was == now else after.telling(f"The prediction changes from {was} to {now}.")


def signed(state: State, edit: Edit) -> Edit:
    """Note when a new edit is made, and by whom."""
    if edit.at is not None:
        return edit
    by = (state.view.author,) if state.view.author else ()
    return replace(edit, at=timestamp(), by=by)


def set_work(state: State, edits: tuple[Edit, ...], waiting: tuple[Decision, ...]) -> State:
    """Change the edits and the decisions that wait, as one step."""
    after = _set_edits(state, edits)
    if after.choices is state.choices:  # edits that are equal may still differ in who agreed
        after = after.choosing(waiting=waiting)
    return after.amending(edits=edits, waiting=waiting)


def decisions_of(state: State) -> list[Decision]:
    return [*by_row(state.work), *state.choices.waiting]


def combining(state: State, *sides: Sequence[Decision]) -> tuple[State, Combined]:
    """Make the work that of several people's decisions on this data, as one step."""
    data, both = state.choices.base.data, combine(*sides)
    return set_work(state, as_edits(data, both.decisions), waiting_among(both.decisions)), both


def revert(state: State, place: int, edit: Edit) -> State:
    """Take one edit back and keep the others."""
    if state.work[place : place + 1] != (edit,):  # a second click that was already on its way
        return state
    if edit.is_rename:
        return _revert_rename(state, place)
    # Edits to a row that was never added go with it.
    gone, others = edit.rows if edit.kind == "add" else (), []
    for other in state.work[:place] + state.work[place + 1 :]:
        rows = tuple(row for row in other.rows if row not in gone)
        if rows or not other.rows:
            others.append(replace(other, rows=rows))
    try:
        return _set_edits(state, resolve(state.choices.base.data, others))
    except NbxError as error:
        raise NbxError(
            f"A later edit depends on this one, so revert that first. {for_screen(error)}"
        ) from None


def _revert_rename(state: State, place: int) -> State:
    edit, later = state.work[place], state.work[place + 1 :]
    if any(other.renames(edit.label) for other in later):
        raise NbxError("A later edit renames this label again, so revert that first.")
    edits = resolve(state.choices.base.data, (*unrenamed(state.work[:place], edit), *later))
    waiting = (replace(each, edits=unrenamed(each.edits, edit)) for each in state.choices.waiting)
    return set_work(state, edits, tuple(waiting))


def revert_all(state: State) -> State:
    return _set_edits(state, ())


def _set_edits(state: State, edits: tuple[Edit, ...]) -> State:
    """Let the data follow at once, and the model too if the pace allows."""
    if without_keeps(edits) == without_keeps(state.work):
        return state.choosing(edits=edits)
    start, lacking = nearest_model(state, edits)
    if lacking and not follows_at_once(state):
        after = as_edited(state.choosing(edits=edits, data=data_after(start, lacking)))
    else:
        after = showing(state, state.choices.base, edited(start, lacking), edits)
        if lacking:  # or the lists would blink
            validation_of(after.model).finish()
    threshold = state.model.threshold
    if threshold is None or not swaps_labels(state.data, after.data):
        return after
    return after.within_step(retrain).within_step(partial(using, threshold=1 - threshold))


def follows_at_once(state: State) -> bool:
    """Whether the model is trained again, and its rows held out, after every edit."""
    base = state.choices.base
    if base.data.awaits_labels:
        return state.pace.retrains_at_once(state.model)
    validation_of(base).settle()  # a model that no copy stands in for has nothing to catch up on
    return bool(validation_of(base).obstacle) or state.pace.retrains_at_once(base)


def nearest_model(state: State, edits: tuple[Edit, ...]) -> tuple[Model, tuple[Edit, ...]]:
    """Find a model that has the first of these edits, and return it with those that it lacks."""
    now, edits = state.choices, without_keeps(edits)
    for choices in (now, *reversed(state.past)):
        if validation_of(choices.base) is validation_of(now.base) and choices.learnt == edits:
            return choices.model.used_like(now.base) if edits else now.base, ()
    # Data without labels has every row's words already, so it is the quicker start.
    if edits[: len(now.learnt)] == now.learnt and not now.base.data.awaits_labels:
        return now.model, edits[len(now.learnt) :]
    return now.base, edits


def retrain(state: State) -> State:
    if not state.is_behind:
        return state
    return showing(state, state.choices.base, edited(*nearest_model(state, state.work)), state.work)


def model_with_every_edit(state: State) -> Model:
    if not state.is_behind:
        return state.model
    return remembered(state.data, "model", lambda: edited(*nearest_model(state, state.work)))


def using(state: State, **changes: Any) -> State:
    """Set the threshold or the test set, for the model both before and after the edits."""
    old = state.choices
    base = old.base.using(**changes)
    model = base if old.model is old.base else old.model.used_like(base)
    explanation = restated(model, old.explanation)
    return settled(state.choosing(base=base, model=model, explanation=explanation))


def showing(state: State, base: Model, model: Model, edits: tuple[Edit, ...]) -> State:
    """Put `model` on screen, which is `base` after `edits`."""
    old = state.choices
    state = state.choosing(
        base=base,
        edits=edits,
        learnt=without_keeps(edits),
        is_model_due=False,
        model=model,
        data=model.data,
        explanation=restated(model, old.explanation),
        first=old.first if old.first in model.labels else None,
        second=old.second if old.second in model.labels else None,
    )
    return settled(state)


def set_threshold(state: State, threshold: float | None) -> State:
    return using(state, threshold=threshold)


def _folds_left(state: State) -> int:
    validations = {validation_of(state.model), validation_of(state.choices.base)}
    return sum(validation.steps_left for validation in validations)


def _fit_fold(state: State) -> State:
    model = state.model if validation_of(state.model).steps_left else state.choices.base
    validation_of(model).step()
    return state


HOLDING_OUT = Job("Holding rows out", _folds_left, _fit_fold)
