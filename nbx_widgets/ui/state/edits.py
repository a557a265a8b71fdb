"""What-if on the training data: making edits, reverting them, and training on them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.data.dataset import REMOVED
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.search import closeness
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model
from nbx_widgets.ui.state import training, view
from nbx_widgets.ui.state.edit import Edit, Step, batch_of, steps_of
from nbx_widgets.ui.state.explaining import as_edited, restated
from nbx_widgets.ui.state.focus import settled
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.state import State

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
    """The label that is spelled so, which may be new; or the number."""
    if not text.strip():
        raise NbxError(f"Type the row's {'label' if state.data.labels else 'number'}.")
    if not state.data.labels:
        number = read_cell(state.data.target_notation, text, state.data.label_column)
        if math.isnan(number):
            raise NbxError(f"{text!r} is no number.")
        return number
    book = LabelBook.of(state.data)
    if (code := book.code(text)) < 0:
        raise NbxError(f"{text!r} stands for no label here. Choose another one.")
    return book.labels[code]


def relabel_typed(state: State, row: RowId, text: str) -> State:
    """Enter takes the first label that the list offers, or else makes a new one."""
    offered = labels_offered(state, state.data.position(row), text) if text.strip() else []
    return relabel(state, row, offered[0]) if offered else relabel_as_typed(state, row, text)


def relabel_as_typed(state: State, row: RowId, text: str) -> State:
    label, known = label_typed(state, text), state.data.labels
    state = relabel(state, row, label)
    is_new = known and label not in known
    return state.telling(f"“{label}” is a new label. Undo takes it back.") if is_new else state


def labels_offered(state: State, row: int, text: str) -> list[Label]:
    """Those that hold `text`, the closest first; and else the likeliest for the row."""
    wanted, model, labels = _as_words(text), state.model, list(state.data.labels)
    if labels and row < len(model.data.codes):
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
    """Only a model that learns again can do without a feature."""
    return not (state.model.edit_obstacle or state.model.held_out_obstacle)


def can_ignore_column(state: State, column: str) -> bool:
    used = set(state.data.features.columns)
    return can_ignore(state) and column in used and len(used) > 1


def ignore_feature(state: State, name: str) -> State:
    return make(state, Edit("ignore", feature=name))


def ignore_column(state: State, name: str) -> State:
    return make(state, Edit("ignore column", feature=name))


def open_form(state: State, row: int) -> State:
    """For a row's position, or NEW_ROW."""
    return view.open_drawer(view.pick(state, "editing", row), "row")


def submit_row(state: State, row: RowId | None, fields: Mapping[str, str]) -> State:
    """Take the row form: a new row if `row` is None, else whatever differs from that row."""
    data, state = state.data, view.open_drawer(state, None)
    is_labelled = row is None or fields[LABEL_FIELD].strip()
    label = label_typed(state, fields[LABEL_FIELD]) if is_labelled else None
    cells = {
        name: fields[CELL_PREFIX + name]
        for name in data.encoder.columns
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
    state.data.need_rows_in_memory()
    steps = (*state.choices.steps, *steps_of(state.data, edits))
    after = with_steps(state.viewing(popup=None), steps)
    if state.view.page != "explain" or state.view.listed or not state.model.labels:
        return after
    # The rows under the graph may have pushed the verdict out of sight.
    was, now = state.explanation.favourite, after.explanation.favourite
    return after if was == now else after.telling(f"The prediction changes from {was} to {now}.")


def revert(state: State, step: Step) -> State:
    """Take one step back and keep the others."""
    steps = state.choices.steps
    if step not in steps:  # a second click that was already on its way
        return state
    # Edits to a row that was never added go with it.
    gone, edits = step.edit.rows if step.edit.kind == "add" else (), []
    for other in steps:
        rows = tuple(row for row in other.edit.rows if row not in gone)
        if other is not step and (rows or not other.edit.rows):
            edits.append(replace(other.edit, rows=rows))
    try:
        return with_steps(state, tuple(steps_of(state.choices.base.data, edits)))
    except NbxError as error:
        raise NbxError(f"A later edit depends on this one, so revert that first. {error}") from None


def revert_all(state: State) -> State:
    return with_steps(state, ())


def with_steps(state: State, steps: tuple[Step, ...]) -> State:
    """The data follows at once, and so does the model if that is quick."""
    edits = _changing(steps)
    if edits == _changing(state.choices.steps):
        return state.choosing(steps=steps)
    start, rest = _nearest_model(state, edits)
    if rest and not training.is_quick(state.choices.base):
        return as_edited(
            state.choosing(steps=steps, data=start.data_after(batch_of(start.data, rest)))
        )
    state = _trained(state, steps)
    if rest:  # or the lists would blink
        state.model.validation.finish()
    return state


def retrain(state: State) -> State:
    return _trained(state, state.choices.steps) if state.is_behind else state


def model_with_every_edit(state: State) -> Model:
    if not state.is_behind:
        return state.model
    return remembered(state.data, "model", lambda: _model_for(state, state.choices.steps))


def _changing(steps: Sequence[Step]) -> tuple[Edit, ...]:
    return tuple(step.edit for step in steps if step.edit.kind != "keep")


def _nearest_model(state: State, edits: tuple[Edit, ...]) -> tuple[Model, tuple[Edit, ...]]:
    """A model that has the first of these edits, and the edits that it lacks."""
    now = state.choices
    for choices in (now, *reversed(state.past)):
        if choices.base.validation is now.base.validation and choices.learnt == edits:
            return choices.model.used_like(now.base) if edits else now.base, ()
    if edits[: len(now.learnt)] == now.learnt:
        return now.model, edits[len(now.learnt) :]
    return now.base, edits


def _model_for(state: State, steps: Sequence[Step]) -> Model:
    start, rest = _nearest_model(state, _changing(steps))
    return start.edited(batch_of(start.data, rest)) if rest else start


def on_other_base(state: State, base: Model, model: Model | None) -> State:
    """With every edit. `model` is the base after those, if that is at hand."""
    steps, base = state.choices.steps, base.used_like(state.choices.base)
    if not (made := _changing(steps)):
        return _showing(state, steps, base, base)
    model = model or base.edited(batch_of(base.data, made))
    return _showing(state, steps, model.used_like(base), base)


def using(state: State, **changes: Any) -> State:
    """With another threshold or test set, for the model as it is and as it was before the edits."""
    old = state.choices
    base = old.base.using(**changes)
    model = base if old.model is old.base else old.model.used_like(base)
    explanation = restated(model, old.explanation)
    return settled(state.choosing(base=base, model=model, explanation=explanation))


def _trained(state: State, steps: tuple[Step, ...]) -> State:
    return _showing(state, steps, _model_for(state, steps), state.choices.base)


def _showing(state: State, steps: tuple[Step, ...], model: Model, base: Model) -> State:
    old = state.choices
    state = state.choosing(
        base=base,
        steps=steps,
        learnt=_changing(steps),
        model=model,
        data=model.data,
        explanation=restated(model, old.explanation),
        first=old.first if old.first in model.labels else None,
        second=old.second if old.second in model.labels else None,
    )
    return settled(state)


def before_edits(state: State) -> AnyExplanation | None:
    """What the unedited model makes of the query on screen."""
    base, explanation = state.choices.base, state.explanation
    if state.model is base:
        return None
    return remembered(explanation, "unedited", lambda: restated(base, explanation))
