"""Going through the training data: suspect labels, the confusion matrix, duplicates."""

from collections.abc import Sequence

import numpy as np

from nbx_widgets.data.types import Label, RowId
from nbx_widgets.questions.duplicates import Twins, twin_groups, twins_of
from nbx_widgets.questions.suspects import Suspects, ranked_suspects
from nbx_widgets.questions.top_features import TopSlots, top_slots

from .edits import remove_rows
from .memo import remembered
from .state import State
from .view import reorder, reveal, turn_to

TWIN_GROUPS_A_PAGE = 3


def reviewed(state: State) -> frozenset[RowId]:
    """The rows whose label the user has confirmed or chosen."""
    edits = (step.edit for step in state.choices.steps)
    return state.choices.kept.union(*(edit.rows for edit in edits if edit.label is not None))


def confusion_cell(state: State) -> tuple[Label, Label] | None:
    cell = state.view.cell
    return cell if cell and set(cell) <= set(state.model.labels) else None


def suspects(state: State) -> Suspects:
    """Those that await review or, with a cell of the confusion matrix open, all of that cell."""
    model, cell = state.model, confusion_cell(state)
    ranked = remembered(model, "suspects", lambda: ranked_suspects(model))
    if cell:
        listed = np.isin(
            ranked.rows, model.held_out.rows_in_cell(*map(state.explanation.code, cell))
        )
    elif state.is_on("reviewed"):
        return ranked
    else:
        done = np.flatnonzero(model.data.frame.index.isin(reviewed(state)))
        listed = ~np.isin(ranked.rows, done)
    return Suspects._make(column[listed] for column in ranked)


def keep(state: State, row: RowId) -> State:
    return state.choosing(kept=state.choices.kept | {row})


def open_cell(state: State, cell: tuple[Label, Label] | None) -> State:
    state = reorder(state, "suspects", "cell", None if cell == state.view.cell else cell)
    return reveal(state, "suspects")  # in a narrow window, the list is above the matrix


def strongest_features(state: State, label: Label, count: int) -> TopSlots:
    model = state.model
    return remembered(model, ("top", label, count), lambda: top_slots(model, label, count))


def duplicates(state: State) -> Sequence[Twins]:
    data = state.model.data
    return remembered(data, "duplicates", lambda: twin_groups(data))


def remove_twins(state: State, row: int) -> State:
    data = state.model.data
    return remove_rows(state, *data.frame.index[twins_of(data, row)].tolist())


def open_twins(state: State, twin: int) -> State:
    place = next(at for at, group in enumerate(duplicates(state)) if twin in group.rows)
    return reveal(turn_to(state, "duplicates", place // TWIN_GROUPS_A_PAGE), "duplicates")
