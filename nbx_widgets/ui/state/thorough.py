"""The thorough ranking of suspects, which takes the place of the instant one once it is ready."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from nbx_widgets.analysis.suspects import Suspects
from nbx_widgets.analysis.thorough import ThoroughSearch
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.memo import remembered
from nbx_widgets.ui.state.state import Message, State


class _Thorough(NamedTuple):
    """It stays as it was found, through edits and through a change of model."""

    search: ThoroughSearch
    data: Dataset
    unedited: pd.DataFrame


def _thorough(state: State) -> _Thorough | None:
    """Unless it has a row or a label that is no longer the same one."""
    own: _Thorough | None = state.pick("thorough")
    if own is None or own.unedited is not state.choices.base.data.frame:
        return None
    data = state.model.data
    return (
        own if own.data.labels == data.labels and len(own.data.codes) <= len(data.codes) else None
    )


def is_on(state: State) -> bool:
    return _thorough(state) is not None


def is_possible(state: State) -> bool:
    return not (state.model.edit_obstacle or state.is_behind)


def switch(state: State, is_wanted: bool) -> State:
    unedited, model = state.choices.base.data.frame, state.model
    own = _Thorough(ThoroughSearch(model), model.data, unedited) if is_wanted else None
    return _from_the_top(view.pick(state, "thorough", own))


def steps_left(state: State) -> int:
    return own.search.left if (own := _thorough(state)) else 0


def step(state: State) -> State:
    own = _thorough(state)
    assert own is not None
    try:
        own.search.step()
    except NbxError as error:  # or the page would ask for this step again and again
        return replace(view.forget(state, "thorough"), message=Message(str(error)))
    return state if own.search.left else _from_the_top(state)


def ranking(state: State) -> Suspects | None:
    own = _thorough(state)
    if own is None or own.search.left:
        return None
    threshold = state.model.threshold
    return remembered(own.search, threshold, lambda: own.search.ranking(threshold))


def _from_the_top(state: State) -> State:
    return view.forget(state, "page in review", "cursor")
