"""The row that is being explained, and the features in focus, which every page can change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nbx_widgets.analysis.explanation import Explanation, Options
from nbx_widgets.data.dataset import UNLABELLED
from nbx_widgets.data.features import Query
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.types import RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model
from nbx_widgets.ui.state import lists, navigation
from nbx_widgets.ui.state.pace import Pace
from nbx_widgets.ui.state.state import Choices, Rows, State, View
from nbx_widgets.views.chart import Focus
from nbx_widgets.views.picture import MOST_IN_FOCUS

ROW_SEARCH, ROWS_BEHIND = "find", "behind"  # the lists that start afresh with each row


def opening(model: Model, first_row: RowId | None, pace: Pace) -> State:
    """Make the first state: on row one, or on the first test row of a user's model of outputs."""
    if model.data.awaits_labels:
        choices = Choices(model, model, model.data, _nothing(model), page="review")
        return State(choices, View(page="review"), pace)
    has_rows = len(model.data.frame) > 0
    is_users_output = model.is_prefit and not model.capabilities.has_label_terms
    if first_row is not None:
        explanation = Explanation.of_id(model, first_row, held_out=not model.is_prefit)
    elif model.test is not None and (is_users_output or not has_rows):
        explanation = Explanation.of_test_row(model, 0)
    else:
        explanation = of_row(model, 0) if has_rows else Explanation.blank(model)
    first, second = model.settings().labels or (None, None)
    choices = Choices(model, model, model.data, explanation, first=first, second=second)
    is_empty = not explanation.row and not len(explanation.present)
    state = settled(State(choices, View(is_typing=is_empty), pace))
    if explanation.row and explanation.row.is_test:
        return state.viewing(walk=lists.found(state, lists.TEST_ROWS))
    return state


def _nothing(model: Model) -> Explanation:
    """Hold the explanation's place, while there is no model to ask."""
    return Explanation(model, Query({}, np.arange(0)))


def of_row(
    model: Model, row: int, as_copy: bool = False, options: Options | None = None
) -> Explanation:
    """Explain a training row. A built-in model holds it out, and a user's only if `as_copy`."""
    return Explanation.of_row(model, row, as_copy or not model.is_prefit, options)


def as_edited(state: State) -> State:
    """Explain the row on screen with its edited cells, while the model is behind."""
    old, row, data = state.explanation, state.explanation.position, state.data
    if row is None or row >= len(data.codes):
        return state
    cells, shown = data.cells_of(row), old.original.query.cells
    if all(
        cell_text(cells.get(name)) == cell_text(shown.get(name)) for name in data.featurizer.columns
    ):
        return state
    try:
        query = old.model.data.featurizer.encode(cells)
    except NbxError:  # only a new fit will know such a value
        return state
    now = replace(old.original, query=query)
    return settled(
        state.amending(explanation=now.changed_where_known(old.changes) if old.changes else now)
    )


def restated(model: Model, explanation: Explanation) -> Explanation:
    """Explain the same query with another model, less whatever that model lacks."""
    if model.data.awaits_labels:
        return _nothing(model)
    if explanation.model.data.awaits_labels:  # one without a label needs no copy of the model
        return of_row(model, int(np.argmax(model.data.codes == UNLABELLED)))
    row, options = explanation.row, explanation.options
    if not set(options.get("labels") or ()) <= set(model.labels):
        options = {**options, "labels": None}
    ids, position = model.data.frame.index, explanation.position
    if (
        row
        and position is not None
        and position < len(ids)
        and model.data.id_of(position) == row.id
    ):
        # The row itself may have been edited, and holding it out may have become possible.
        now = of_row(model, position, row.held_out, options)
    elif row and row.test_position is not None and model.test is explanation.model.whole.test:
        now = Explanation.of_test_row(model, row.test_position, options)
    else:
        now = Explanation.of(model, explanation.original.query.cells, options)
    return now.changed_where_known(explanation.changes) if explanation.changes else now


def show(state: State, explanation: Explanation, new_row_name: str | None = None) -> State:
    state = state.choosing(
        explanation=explanation,
        new_row_name=new_row_name,
        focus=(),
        is_focus_chosen=False,
        first=None,
        second=None,
        look=replace(state.choices.look, zoom=None),
    )
    state = navigation.reset_lists(state, ROW_SEARCH, ROWS_BEHIND)
    pages = {kind: page.for_another_row() for kind, page in state.view.pages.items()}
    return settled(state.viewing(pages=pages, is_typing=False, popup=None))


def open_row(state: State, rows: Rows, row: int) -> State:
    """Explain a row from a list elsewhere, which Back returns to."""
    return visit(navigation.go_to(state, "explain"), rows, row)


def visit(state: State, rows: Rows, row: int) -> State:
    model, table, new = state.model, rows.table, state.view.new_rows
    if not state.has_model:
        raise NbxError(model.data.why_no_rows)
    state = state.viewing(walk=rows, place=int(np.argmax(rows.rows == row)))
    options = state.explanation.options  # a network's method and threshold go on to the next row
    if rows.asked and rows.asked.source == "new" and new and new.positions is not None:
        table, row = None, int(new.positions[row])
    if table is not None and rows.asked and rows.asked.source == "new":
        given = table.cells_of(row)
        cells = {name: given.get(name) for name in model.data.featurizer.columns}
        name = f"Row {table.id_of(row)} of {table.name}"
        return show(state, Explanation.of(model, cells, options), name)
    if table is not None:
        if model.test is None or row >= len(model.test):
            raise NbxError("That test set is no longer in use.")
        return show(state, Explanation.of_test_row(model, row, options))
    if row >= len(model.data.codes):
        raise NbxError("The model has not learnt this row yet. Press Retrain first.")
    return as_edited(show(state, of_row(model, row, options=options)))


def take_up(state: State, rows: Rows, place: int) -> State:
    """Go on stepping through a list, from the row on screen."""
    if rows.table is not None and state.explanation.row is None and not state.explanation.changes:
        return visit(state, rows, int(rows.rows[place]))
    return state.viewing(walk=rows, place=place) if len(rows.rows) else state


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
    kept = {name: getattr(now, name) for name in ("new_rows", "source", "author")}
    return replace(state, view=left).viewing(trail=tuple(trail), **kept, **counters)


def refocused(focus: Focus, names: Sequence[str]) -> Focus:
    """Move the focus to `names`. A feature that stays keeps its colour."""
    newcomers = (name for name in names if name not in focus)
    places = [name if name in names else next(newcomers, None) for name in focus]
    places += newcomers
    while places and places[-1] is None:
        places.pop()
    return tuple(places)


def focus_names(state: State) -> list[str]:
    return [name for name in state.choices.focus if name is not None]


def settled(state: State) -> State:
    """Bring the focus and the parts in line with a new explanation, or new compared labels."""
    if not state.has_model:
        return state
    state = state.amending(explanation=state.explanation.comparing(state.pair))
    choices, attribution, features = (
        state.choices,
        state.picture.attribution,
        state.explanation.features,
    )
    if choices.is_focus_chosen or choices.look.as_paper:
        kept = focus_names(state) if choices.is_focus_chosen else state.explanation.focus
        names = [*(features.names[at] for at in attribution.changed), *kept]
    else:
        names = attribution.focus
    names = [name for name in dict.fromkeys(names) if name in features.positions]
    return state.amending(focus=refocused(choices.focus, names[:MOST_IN_FOCUS]))
