"""The thorough ranking of suspects, which takes the place of the instant one once it is ready."""

from dataclasses import dataclass

import pandas as pd

from nbx_widgets.analysis.suspects import Suspects, ThoroughSearch
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.ui.state.state import PageState, State, remembered


@dataclass(frozen=True, eq=False)
class ThoroughState(PageState):
    """A thorough search, which stays as it is through edits and through a change of model."""

    search: ThoroughSearch | None = None
    data: Dataset | None = None  # that it searches
    unedited: pd.DataFrame | None = None


def current_search(state: State) -> ThoroughSearch | None:
    """Return the search, unless one of its rows or labels is no longer the same one."""
    started, data = state.of(ThoroughState), state.model.data
    if started.data is None or started.unedited is not state.choices.base.data.frame:
        return None
    fits = started.data.labels == data.labels and len(started.data.codes) <= len(data.codes)
    return started.search if fits else None


def is_possible(state: State) -> bool:
    return not (state.model.data.why_not_editable or state.is_behind)


def start(state: State) -> State:
    model, unedited = state.model, state.choices.base.data.frame
    return state.updating(
        ThoroughState, search=ThoroughSearch(model), data=model.data, unedited=unedited
    )


def stop(state: State) -> State:
    return state.updating(ThoroughState, search=None, data=None, unedited=None)


def steps_left(state: State) -> int:
    return search.left if (search := current_search(state)) else 0


def ranking(state: State) -> Suspects | None:
    search, threshold = current_search(state), state.model.threshold
    if search is None or search.left:
        return None
    return remembered(search, threshold, lambda: search.ranking(threshold))
