"""What-if on the training data: making edits, reverting them, and what they did."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.test_set import TestSet
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.public.explanations import Explanation
from nbx_widgets.questions.performance import Results, on_test_set

from .edit import Edit, Step, batch_of, steps_of
from .folds import fit_one_fold
from .memo import remembered
from .state import State
from .view import reveal

_MEASURED_STEPS = 20
# The row form's own fields. A column's field has the prefix, so no column can be taken for them.
LABEL_FIELD, NEW_LABEL_FIELD, CELL_PREFIX = "label", "new label", "cell "


def remove_rows(state: State, *rows: RowId) -> State:
    return make(state, Edit("remove", rows))


def relabel(state: State, row: RowId, label: Label, suggested: bool = False) -> State:
    data = state.model.data
    if data.label_of(data.position(row)) == label:  # a second click that was already on its way
        return state
    return make(state, Edit("change", (row,), label, suggested=suggested))


def open_own_form(state: State) -> State:
    """For the query's own row, whose form stands in the data trace."""
    row = state.original.row
    return reveal(state.viewing(traced=None, editing=row and row.position), "trace")


def ignore_feature(state: State, name: str) -> State:
    return make(state, Edit("ignore", feature=name))


def submit_row(state: State, row: RowId | None, fields: Mapping[str, str]) -> State:
    """Take the row form: a new row if `row` is None, else whatever differs from that row."""
    data, book = state.model.data, LabelBook.of(state.model.data)
    code = book.code(fields[NEW_LABEL_FIELD].strip() or fields[LABEL_FIELD])
    label = book.labels[code] if code >= 0 else None
    cells = {
        name: fields[CELL_PREFIX + name]
        for name in data.encoder.columns
        if CELL_PREFIX + name in fields  # a column that an edit dropped has no field
    }
    if row is None:
        if label is None:
            raise NbxError("Choose a label for the new row.")
        return make(state, Edit("add", label=label, cells=cells))
    position = data.position(row)
    old = data.cells_of(position)
    # A browser respells line breaks, which is no edit.
    cells = {
        name: text
        for name, text in cells.items()
        if text.split() != cell_text(old.get(name)).split()
    }
    label = None if label == data.label_of(position) else label
    if label is None and not cells:
        raise NbxError("Nothing in the row has changed. Change its label or a cell, or cancel.")
    return make(state, Edit("change", (row,), label, cells))


def make(state: State, edit: Edit) -> State:
    model, steps = replayed(state.model, [edit], state.choices.test)
    return moved_to(state, model, (*state.choices.steps, *steps))


def revert(state: State, number: int) -> State:
    """Take one edit back and keep the others."""
    base, steps, test = state.choices.base, state.choices.steps, state.choices.test
    earlier = steps[:number]
    for choices in state.past if number == len(steps) - 1 else ():
        if choices.steps == earlier and choices.base is base:
            return moved_to(state, choices.model, earlier)
    # Edits to a row that was never added go with it.
    gone = steps[number].edit.rows if steps[number].edit.kind == "add" else ()
    edits = [step.edit for step in earlier]
    for step in steps[number + 1 :]:
        rows = tuple(row for row in step.edit.rows if row not in gone)
        if rows or not step.edit.rows:
            edits.append(replace(step.edit, rows=rows))
    try:
        model, again = replayed(base, edits, test)
    except NbxError as error:
        raise NbxError(f"A later edit depends on this one, so revert that first. {error}") from None
    return moved_to(state, model, (*earlier, *again[number:]))


def revert_all(state: State) -> State:
    return moved_to(state, state.choices.base, ())


def use_test_set(state: State, test: TestSet) -> State:
    edits = [step.edit for step in state.choices.steps]
    return state.choosing(test=test, steps=replayed(state.choices.base, edits, test)[1])


def replayed(
    model: AdditiveModel, edits: Sequence[Edit], test: TestSet | None
) -> tuple[AdditiveModel, tuple[Step, ...]]:
    """In one batch; but the last few are made one by one, to measure each on the test set."""
    steps = list(steps_of(model.data, edits))
    measured = 0 if test is None else 1 if model.trainer else _MEASURED_STEPS
    first = max(len(steps) - measured, 0)
    if first:
        model = model.edited(batch_of(model.data, (step.edit for step in steps[:first])))
    for at in range(first, len(steps)):
        assert test is not None
        before, model = model, model.edited(batch_of(model.data, [steps[at].edit]))
        effect = results(test, model).since(results(test, before.refitted))
        steps[at] = replace(steps[at], effect=effect)
    return model, tuple(steps)


def results(test: TestSet, model: AdditiveModel) -> Results:
    return remembered(model, test, lambda: on_test_set(model, test))


def fit_next_fold(state: State, _left: int, _model: int) -> State:
    """The arguments only tell one request from the next."""
    fit_one_fold([state.model, state.choices.base])
    return state


def moved_to(state: State, model: AdditiveModel, steps: Sequence[Step], **choices: object) -> State:
    """The same query and focus under another model, less whatever that model lacks."""
    old = state.choices
    changes = {
        "model": model,
        "steps": tuple(steps),
        "explanation": _restated(model, state.explanation),
        "focus": tuple(name if name in model.features.positions else None for name in old.focus),
        "first": old.first if old.first in model.labels else None,
        "second": old.second if old.second in model.labels else None,
    }
    return state.choosing(**changes | choices).restored()


def _restated(model: AdditiveModel, explanation: Explanation) -> Explanation:
    row = explanation.row
    if row and not (
        row.position < len(model.data.codes) and model.data.id_of(row.position) == row.id
    ):
        return Explanation.of(model, explanation.query.cells)  # an added row, which is gone again
    if row is None:
        return Explanation.of(model, explanation)
    # The row itself may have been edited, and holding it out may have become possible.
    now = Explanation.of_row(model, row.position)
    return now.changed_where_known(explanation.changes) if explanation.changes else now


def before_edits(state: State) -> Explanation | None:
    """What the unedited model makes of the query on screen."""
    base, explanation = state.choices.base, state.explanation
    if not state.choices.steps:
        return None
    return remembered(explanation, "unedited", lambda: _restated(base.refitted, explanation))
