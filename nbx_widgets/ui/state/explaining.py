"""Choosing what to explain: a row from a list or a search, or a typed query."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nbx_widgets.analysis.explanations.base import AnyExplanation, test_position
from nbx_widgets.data.filters import filtered
from nbx_widgets.data.query import Changes
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.model import Model
from nbx_widgets.models.parametric import AllRuledOutError
from nbx_widgets.public.explanations import explanation_type
from nbx_widgets.ui.state import lists, view
from nbx_widgets.ui.state.focus import settled
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.rows import RowList, Rows
from nbx_widgets.ui.state.state import Choices, State, View

TYPING = "typing"


def opening(model: Model, first_row: RowId | None = None) -> State:
    """By default on the first row; for a user's model of outputs, on its first test row."""
    place = None if first_row is None else test_position(model, first_row)
    if first_row is None and model.test is not None:
        is_first = model.is_users and isinstance(model, ContributionModel)
        place = 0 if is_first or not len(model.data.frame) else None
    if place is not None:
        explanation = explanation_type(model).of_test_row(model, place)
    elif first_row is None and not len(model.data.frame):
        explanation = _blank(model)
    else:
        explanation = of_row(model, 0 if first_row is None else model.data.position(first_row))
    choices = Choices(model, model, model.data, explanation)
    if isinstance(model, ContributionModel):
        first, second = model.settings.labels or (None, None)
        choices = replace(choices, first=first, second=second)
    is_empty = not explanation.row and not len(explanation.present)
    state = settled(State(choices, View(opened=frozenset([TYPING] if is_empty else []))))
    return state if place is None else state.viewing(walk=lists.found(state, lists.TEST_ROWS))


def of_row(model: Model, row: int, as_copy: bool = False, **fields: Any) -> AnyExplanation:
    """A built-in model holds the row out. The user's own answers itself, unless a copy is asked."""
    held_out = (as_copy or not model.is_users) and model.can_hold_out(row)
    explanation: AnyExplanation = explanation_type(model).of_row(model, row, held_out, **fields)
    return explanation


def ask_copy(state: State, as_copy: bool) -> State:
    """Switch between the user's model and the copy of it that has not seen the row."""
    old, row = state.explanation, state.explanation.position
    if row is None:
        return state
    now = of_row(state.model, row, as_copy, **_options(old))
    now = now.changed_where_known(old.changes) if old.changes else now
    return settled(state.choosing(explanation=now))


def _blank(model: Model) -> AnyExplanation:
    """Where there is no row to start from: no tokens, and typical values."""
    encoder, kind = model.data.encoder, explanation_type(model)
    query = encoder.blank()
    if isinstance(model, AdditiveModel):
        try:
            model.evidence(query)
        except AllRuledOutError as error:  # an unsmoothed model can insist on some tokens
            needed = min((names for names in error.names if names), key=len)
            query = encoder.change(query, Changes(tuple(needed)))
    elif isinstance(model, ContributionModel) and (reference := model.settings.reference):
        known = {name: own for name, own in reference.cells.items() if own is not None}
        query = encoder.encode({name: known.get(name, own) for name, own in query.cells.items()})
    elif isinstance(model, ContributionModel) and model.settings.method != "floor":
        raise NbxError(
            "The dashboard needs rows, or a row to compare with: dashboard(model, X, y) or "
            'dashboard(model, reference=row). Only method="floor" needs neither.'
        )
    blank: AnyExplanation = kind(model, query)
    return blank


def _options(explanation: AnyExplanation) -> dict[str, Any]:
    """A network's method and threshold go on to the next row."""
    options = getattr(explanation, "options", None)
    return {} if options is None else {"options": options}


def as_edited(state: State) -> State:
    """While the model is behind, it explains the row on screen with the cells that it has now."""
    old, row, data = state.explanation, state.explanation.position, state.data
    if row is None or row >= len(data.codes):
        return state
    cells, shown = data.cells_of(row), old.original.query.cells
    if all(
        cell_text(cells.get(name)) == cell_text(shown.get(name)) for name in data.encoder.columns
    ):
        return state
    try:
        query = old.model.data.encoder.encode(cells)
    except NbxError:  # only a new fit will know such a value
        return state
    now = replace(old.original, query=query)
    return settled(
        state.amending(explanation=now.changed_where_known(old.changes) if old.changes else now)
    )


def restated(model: Model, explanation: AnyExplanation) -> AnyExplanation:
    """The same query under another model, less whatever that model lacks."""
    kind, row, fields = explanation_type(model), explanation.row, _options(explanation)
    if fields and not set(fields["options"].get("labels") or ()) <= set(model.labels):
        fields = {"options": fields["options"] | {"labels": None}}
    ids, position = model.data.frame.index, explanation.position
    if (
        row
        and position is not None
        and position < len(ids)
        and model.data.id_of(position) == row.id
    ):
        # The row itself may have been edited, and holding it out may have become possible.
        now = of_row(model, position, row.held_out, **fields)
    elif row and row.test_position is not None and model.test is explanation.model.whole.test:
        now = kind.of_test_row(model, row.test_position, **fields)
    else:
        now = kind.of(model, explanation.original.query.cells, **fields)
    return now.changed_where_known(explanation.changes) if explanation.changes else now


def show(state: State, explanation: AnyExplanation, outsider: str | None = None) -> State:
    state = state.choosing(
        explanation=explanation,
        outsider=outsider,
        focus=(),
        is_focus_chosen=False,
        first=None,
        second=None,
        look=replace(state.choices.look, zoom=None),
    )
    state = view.forget(state, "find", "behind", "behind label", "wanted", "patient with", "trial")
    return settled(view.switched(state, TYPING, False).viewing(lookup=None, popup=None))


def explain_typed(state: State, cells: Mapping[str, str]) -> State:
    model = state.model
    return show(state, explanation_type(model).of(model, cells, **_options(state.explanation)))


def open_row(state: State, rows: Rows, row: int) -> State:
    """From a list elsewhere, which Back returns to."""
    return _visit(view.go_to(state, "explain"), rows, row)


def _visit(state: State, rows: Rows, row: int) -> State:
    model, table, new = state.model, rows.table, state.view.new_rows
    state = state.viewing(walk=rows, place=int(np.argmax(rows.rows == row)))
    kind, fields = explanation_type(model), _options(state.explanation)
    if rows.asked and rows.asked.source == "new" and new and new.positions is not None:
        table, row = None, int(new.positions[row])
    if table is not None and rows.asked and rows.asked.source == "new":
        own = table.cells_of(row)
        cells = {name: own.get(name) for name in model.data.encoder.columns}
        name = f"Row {table.id_of(row)} of {table.name}"
        return show(state, kind.of(model, cells, **fields), name)
    if table is not None:
        if model.test is None or row >= len(model.test):
            raise NbxError("That test set is no longer in use.")
        return show(state, kind.of_test_row(model, row, **fields))
    if row >= len(model.data.codes):
        raise NbxError("The model has not learnt this row yet. Press Retrain first.")
    return as_edited(show(state, of_row(model, row, **fields)))


def take_up(state: State, rows: Rows, place: int) -> State:
    """Go on stepping through a list, from the row on screen."""
    if rows.table is not None and state.explanation.row is None and not state.explanation.changes:
        return _visit(state, rows, int(rows.rows[place]))
    return state.viewing(walk=rows, place=place) if len(rows.rows) else state


def naming_column(state: State) -> str | None:
    """The first column that the model does not read and that has a short word for most rows."""
    data = state.choices.base.data

    def first() -> str | None:
        read = {*data.encoder.columns, data.label_column, data.id_column}
        for name in (own for own in data.frame.columns if own not in read):
            cells = data.frame[name].iloc[:200].map(cell_text).astype(str)
            is_name = cells.str.fullmatch(r"[^\W\d].{0,59}")
            if cells[is_name].nunique() > 0.8 * len(cells):
                return str(name)
        return None

    return remembered(data, "naming column", first)


def walk_of(state: State) -> Rows:
    return state.view.walk or lists.found(state, lists.EVERY_ROW)


def place_in_walk(state: State) -> int | None:
    walk, row = walk_of(state), state.explanation.row
    if walk.asked and walk.asked.source == "new" and walk.table is not None:
        return state.view.place if row or state.choices.outsider else None
    position = row and (row.position if walk.table is None else row.test_position)
    places = np.flatnonzero(walk.rows == (-1 if position is None else position))
    return int(places[0]) if len(places) else None


def choose_walk(state: State, asked: RowList | None) -> State:
    """None stays with the list that the user came by."""
    rows = walk_of(state) if asked is None else lists.found(state, asked)
    if not len(rows.rows):
        raise NbxError("That list has no rows.")
    return _visit(state, rows, int(rows.rows[0]))


def step(state: State, direction: int) -> State:
    """The list keeps the order that it had, and skips the rows that have left it since."""
    walk, place = walk_of(state), place_in_walk(state)
    is_left = lists.is_still_listed(state, walk)
    if not is_left.any():
        raise NbxError("No row is left in this list.")
    start = state.view.place if place is None else place + direction
    skipped = np.roll(is_left[::direction], -start if direction > 0 else start + 1).argmax()
    return _visit(state, walk, int(walk.rows[(start + direction * skipped) % len(is_left)]))


def search_results(state: State, text: str) -> Rows:
    if not text.strip():
        return walk_of(state)
    every = lists.found(state, lists.EVERY_ROW).rows
    title, found = f"Found: {text.strip()}", filtered(state.data, every, text)
    if state.model.test is not None:
        test, place = lists.found(state, lists.TEST_ROWS), test_position(state.model, text)
        if place is not None:
            return Rows(title, test.table, np.array([place]))
        if not len(found) and test.table is not None and not lists.problem_with(test.table, text):
            return Rows(title, test.table, filtered(test.table, test.rows, text))
    return Rows(title, None, found)


def explain_found(state: State, text: str) -> State:
    if not text.strip():
        return state
    rows = search_results(state, text).rows
    if not len(rows):
        raise NbxError(f"No row matches “{text.strip()}”. To explain it, choose “Type your own”.")
    return explain_result(view.search(state, "find", text), int(rows[0]))


def explain_result(state: State, row: int) -> State:
    rows = search_results(state, state.search("find"))
    is_alone = len(rows.rows) == 1 and rows is not state.view.walk
    every = lists.EVERY_ROW if rows.table is None else lists.TEST_ROWS
    return _visit(state, lists.found(state, every) if is_alone else rows, row)


def go_back(state: State) -> State:
    if not state.view.trail:
        return state
    *trail, (left, explanation, shown) = state.view.trail
    if left.page == "explain" and left.listed is None:
        state = show(state, restated(state.model, explanation))
        lost = [side for side in ("first", "second") if shown[side] not in state.model.labels]
        state = settled(state.amending(**{**shown, **dict.fromkeys(lost)}))
    now = state.view
    counters = {"arrivals": now.arrivals + 1, "reveals": now.reveals}
    kept = {"trail": tuple(trail), "new_rows": now.new_rows, "source": now.source}
    return replace(state, view=left).viewing(**kept, **counters)
