"""The thorough ranking of suspects, which takes the place of the instant one once it is ready.

After edits the last ranking stays on screen while another search runs.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from nbx_widgets.analysis.suspects import Suspects, ThoroughSearch
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, without_keeps
from nbx_widgets.ui.state.state import PageState, State, remembered


class StartedSearch(NamedTuple):
    """A search, with what it was started on."""

    search: ThoroughSearch
    data: Dataset
    unedited: Dataset
    edits: tuple[Edit, ...]


@dataclass(frozen=True, eq=False)
class ThoroughState(PageState):
    running: StartedSearch | None = None
    finished: StartedSearch | None = None


def _if_usable(state: State, started: StartedSearch | None) -> StartedSearch | None:
    """Return a search, unless one of its rows or labels is no longer the same one."""
    if started is None or not state.choices.is_thorough:
        return None
    data, is_same_table = state.model.data, started.unedited.frame is state.choices.base.data.frame
    fits = started.data.labels == data.labels and len(started.data.codes) <= len(data.codes)
    return started if is_same_table and fits else None


def running(state: State) -> StartedSearch | None:
    return _if_usable(state, state.of(ThoroughState).running)


def finished(state: State) -> StartedSearch | None:
    return _if_usable(state, state.of(ThoroughState).finished)


def is_possible(state: State) -> bool:
    return state.model.data.has_rows and not state.model.data.edit_obstacle


def is_outdated(state: State) -> bool:
    """Tell whether the model has learnt edits, or an embedding, that the latest search lacks."""
    latest = running(state) or finished(state)
    return latest is not None and (
        latest.edits != without_keeps(state.choices.learnt)
        or latest.data.featurizer.embedder is not state.model.data.featurizer.embedder
    )


def should_start(state: State) -> bool:
    """Tell whether to search unasked. A slow search after each decision would hold up the next."""
    if not (state.choices.is_thorough and is_possible(state)):
        return False
    latest = running(state) or finished(state)
    return latest is None or (is_outdated(state) and latest.search.is_quick)


def start(state: State) -> State:
    model, chosen = state.model, state.choices
    edits = without_keeps(chosen.learnt)
    started = StartedSearch(ThoroughSearch(model), model.data, chosen.base.data, edits)
    return _wanting(state, is_thorough=True).updating(ThoroughState, running=started)


def finish(state: State) -> State:
    return state.updating(ThoroughState, running=None, finished=running(state))


def stop(state: State) -> State:
    return _wanting(state, is_thorough=False).updating(ThoroughState, running=None, finished=None)


def _wanting(state: State, *, is_thorough: bool) -> State:
    """Set the wish in every step of the history, as undoing an edit should not switch it."""
    if state.choices.is_thorough == is_thorough:
        return state
    past, future = (
        tuple(replace(choices, is_thorough=is_thorough) for choices in steps)
        for steps in (state.past, state.future)
    )
    return replace(state.amending(is_thorough=is_thorough), past=past, future=future)


def ranking(state: State) -> Suspects | None:
    if (done := finished(state)) is None:
        return None
    search, threshold = done.search, state.model.threshold
    return remembered(search, threshold, lambda: search.ranking(threshold))
