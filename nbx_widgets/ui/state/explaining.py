"""Choosing what to explain: a row from a list or a search, or a typed query."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from nbx_widgets.data.filters import filtered
from nbx_widgets.data.query import Changes
from nbx_widgets.data.test_set import TestSet
from nbx_widgets.data.types import RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.model import Model
from nbx_widgets.models.parametric import AllRuledOutError
from nbx_widgets.public.explanations import explanation_type
from nbx_widgets.questions.explanations.base import AnyExplanation
from nbx_widgets.questions.record import Rule, takes_threshold

from . import lists, view
from .focus import settled
from .rows import RowList, Rows
from .state import Choices, Outsider, State, View

TYPING = "typing"


def opening(model: Model, first_row: RowId | None = None, test: TestSet | None = None) -> State:
    if first_row is None and not len(model.data.frame):
        explanation = _blank(model)
    else:
        row = 0 if first_row is None else model.data.position(first_row)
        explanation = explanation_type(model).of_row(model, row)
    choices = Choices(model, model, model.data, explanation, test=test)
    if isinstance(model, ContributionModel):
        (first, second), threshold = model.settings.labels or (None, None), model.settings.threshold
        choices = replace(choices, first=first, second=second)
        if threshold is not None and takes_threshold(model) and not model.explains_lead:
            threshold = 1 - threshold if first == model.labels[0] else threshold
            choices = replace(choices, rule=Rule(threshold=threshold))
    is_empty = not explanation.row and not len(explanation.present)
    return settled(State(choices, View(opened=frozenset([TYPING] if is_empty else []))))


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


def restated(model: Model, explanation: AnyExplanation) -> AnyExplanation:
    """The same query under another model, less whatever that model lacks."""
    kind, row, fields = explanation_type(model), explanation.row, _options(explanation)
    if fields and not set(fields["options"].get("labels") or ()) <= set(model.labels):
        fields = {"options": fields["options"] | {"labels": None}}
    if row and row.position < len(model.data.codes) and model.data.id_of(row.position) == row.id:
        # The row itself may have been edited, and holding it out may have become possible.
        held_out = (row.held_out and model.can_hold_out(row.position)) or None
        now: AnyExplanation = kind.of_row(model, row.position, held_out, **fields)
    else:
        now = kind.of(model, explanation.original.query.cells, **fields)
    return now.changed_where_known(explanation.changes) if explanation.changes else now


def show(state: State, explanation: AnyExplanation, outsider: Outsider | None = None) -> State:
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
    if table is not None:
        own = table.cells_of(row)
        cells = {name: own.get(name) for name in model.data.encoder.columns}
        outsider = Outsider(f"Row {table.id_of(row)} of {table.name}", table.label_of(row))
        return show(state, kind.of(model, cells, **fields), outsider)
    if row >= len(model.data.codes):
        raise NbxError("The model has not learnt this row yet. Press Retrain first.")
    # A list of held-out answers has to open on that answer.
    held_out = (rows.record is not None and model.can_hold_out(row)) or None
    return show(state, kind.of_row(model, row, held_out, **fields))


def take_up(state: State, rows: Rows, place: int) -> State:
    """Go on stepping through a list, from the row on screen."""
    if rows.table is not None and state.explanation.row is None and not state.explanation.changes:
        return _visit(state, rows, int(rows.rows[place]))
    return state.viewing(walk=rows, place=place) if len(rows.rows) else state


def walk_of(state: State) -> Rows:
    return state.view.walk or lists.found(state, lists.EVERY_ROW)


def place_in_walk(state: State) -> int | None:
    walk, row = walk_of(state), state.explanation.row
    if walk.table is not None:
        return state.view.place if row or state.choices.outsider else None
    places = np.flatnonzero(walk.rows == (row.position if row else -1))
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
    return Rows(f"Found: {text.strip()}", None, filtered(state.data, every, text))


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
    return _visit(state, lists.found(state, lists.EVERY_ROW) if is_alone else rows, row)


def go_back(state: State) -> State:
    if not state.view.trail:
        return state
    *trail, (left, explanation, outsider) = state.view.trail
    if left.page == "explain" and left.listed is None:
        state = show(state, restated(state.model, explanation), outsider)
    now = state.view
    counters = {"arrivals": now.arrivals + 1, "reveals": now.reveals}
    kept = {"trail": tuple(trail), "new_rows": now.new_rows, "source": now.source}
    return replace(state, view=left).viewing(**kept, **counters)
