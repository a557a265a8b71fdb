"""Comparing the built-in models, and switching from one to another."""

from typing import NamedTuple

import pandas as pd

from nbx_widgets.analysis.contest import Contest, is_quick
from nbx_widgets.models.built_in.choices import built_in, choice_of, choices_for
from nbx_widgets.models.folds import FOLDS
from nbx_widgets.ui.state import edits, view
from nbx_widgets.ui.state.edit import Edit, batch_of
from nbx_widgets.ui.state.state import State

SHOWN = "comparison"  # the switch that shows the table


class _Held(NamedTuple):
    """A contest, and the data that it is on. Every built-in model shares the frame."""

    frame: pd.DataFrame
    edits: tuple[Edit, ...]
    threshold: float | None
    contest: Contest


def choices(state: State) -> tuple[str, ...]:
    """Empty where there is nothing to choose."""
    base = state.choices.base
    names = choices_for(base.data) if choice_of(base) else ()
    return names if len(names) > 1 else ()


def contest(state: State) -> Contest | None:
    held: _Held | None = state.pick("contest")
    is_current = held and held.frame is state.choices.base.data.frame and not state.is_behind
    terms = state.choices.learnt, state.model.threshold
    return held.contest if held and is_current and (held.edits, held.threshold) == terms else None


def steps_left(state: State) -> int:
    """It only runs while its page is open: when asked for, or where it is quick."""
    if state.view.page != "model" or state.view.drawer or state.is_behind or not choices(state):
        return 0
    if not (state.is_on(SHOWN) or is_quick(state.model)):
        return 0
    return own.left if (own := contest(state)) else (FOLDS + 1) * len(choices(state)) - 1


def step(state: State) -> State:
    base, learnt = state.choices.base, state.choices.learnt
    if (own := contest(state)) is None:
        own = Contest(base, state.model, batch_of(base.data, learnt) if learnt else None)
        state = view.pick(
            state, "contest", _Held(base.data.frame, learnt, state.model.threshold, own)
        )
    if own.left:
        own.step()
    return state


def switch(state: State, name: str) -> State:
    """The edits, the row and the test set stay."""
    if name == choice_of(state.choices.base):
        return state
    own = contest(state)
    entrant = own.entrants.get(name) if own else None
    base = entrant.base if entrant else built_in(state.choices.base.data, name)
    return edits.on_other_base(state, base, entrant and entrant.model).amending(chosen_model=name)
