"""What-if on the training data: making edits, reverting them, and what they did."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.questions.explanations.base import restate
from nbx_widgets.questions.explanations.labels import Explanation
from nbx_widgets.questions.performance import Results, TestSet

from .edit import Edit, Step
from .memo import remembered
from .state import State
from .view import reveal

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
    model, step = _stepped(state.model, edit, state.choices.test)
    return moved_to(state, model, (*state.choices.steps, step))


def revert(state: State, number: int) -> State:
    """Take one edit back and keep the others."""
    edits = [step.edit for step in state.choices.steps]
    reverted = edits.pop(number)
    gone = reverted.rows if reverted.kind == "add" else ()
    # Edits to a row that was never added go with it.
    kept = []
    for place, edit in enumerate(edits):
        rows = tuple(row for row in edit.rows if place < number or row not in gone)
        if rows or not edit.rows:
            kept.append(replace(edit, rows=rows))
    try:
        return moved_to(state, *replayed(state.choices.base, kept, state.choices.test))
    except NbxError as error:
        raise NbxError(f"A later edit depends on this one, so revert that first. {error}") from None


def revert_all(state: State) -> State:
    return moved_to(state, state.choices.base, ())


def use_test_set(state: State, test: TestSet) -> State:
    edits = [step.edit for step in state.choices.steps]
    return state.choosing(test=test, steps=replayed(state.choices.base, edits, test)[1])


def replayed(
    model: Explainer, edits: Iterable[Edit], test: TestSet | None
) -> tuple[Explainer, tuple[Step, ...]]:
    steps = []
    new_ids: dict[RowId, RowId] = {}  # an added row may get another id this time
    for edit in edits:
        rows = tuple(new_ids.get(row, row) for row in edit.rows)
        model, step = _stepped(model, replace(edit, rows=rows), test)
        if edit.kind == "add":
            new_ids[edit.rows[0]] = step.edit.rows[0]
        steps.append(step)
    return model, tuple(steps)


def _stepped(before: Explainer, edit: Edit, test: TestSet | None) -> tuple[Explainer, Step]:
    after = edit.applied_to(before)
    if edit.kind == "add":
        edit = replace(edit, rows=(after.data.id_of(len(after.data.codes) - 1),))
    effect = None if test is None else results(test, after).since(results(test, before))
    return after, Step(edit, edit.described(before), effect)


def results(test: TestSet, model: Explainer) -> Results:
    return remembered(model, test, lambda: test.results(model))


def moved_to(state: State, model: Explainer, steps: Sequence[Step], **choices: object) -> State:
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


def _restated(model: Explainer, explanation: Explanation) -> Explanation:
    row = explanation.row
    if row and not (
        row.position < len(model.data.codes) and model.data.id_of(row.position) == row.id
    ):
        return model.explain(explanation.query.cells)  # an added row, which is gone again
    if row is None:
        return restate(model, explanation)
    # The row itself may have been edited, and holding it out may have become possible.
    now = model.explain_position(row.position)
    return now if explanation.before is None else restate(model, replace(explanation, before=now))


def before_edits(state: State) -> Explanation | None:
    """What the unedited model makes of the query on screen."""
    base, explanation = state.choices.base, state.explanation
    if not state.choices.steps:
        return None
    return remembered(explanation, "unedited", lambda: _restated(base, explanation))
