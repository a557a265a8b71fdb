"""Where the user was: the page, the list, and the place in it."""

from contextlib import suppress
from typing import Any, get_args

import numpy as np

from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state import explaining, lists, review, view
from nbx_widgets.ui.state.rows import Lookup, RowList, Rows
from nbx_widgets.ui.state.state import Page, State

_QUEUE = "queue"


def place_of(state: State) -> dict[str, Any]:
    walk = state.view.walk
    start, seen = state.pick("page in review", (0, np.arange(0)))
    is_queue = walk is not None and walk.title in review.queues(state).values()
    return {
        "page": state.view.page,
        "list": walk.asked._asdict() if walk and walk.asked else _QUEUE if is_queue else None,
        "in_list": state.view.place,
        "queue": state.pick("queue"),
        "search": state.search("review"),
        "in_queue": state.pick("cursor", 0),
        "in_sight": [start, seen.tolist()],
        "locked": None if state.pick("locked") is None else sorted(state.pick("locked")),
    }


def back_at(state: State, place: dict[str, Any] | None) -> State:
    """As far as that is still possible: no place is worth refusing the edits for."""
    with suppress(NbxError, ValueError, LookupError, TypeError):
        if place is None or place["page"] not in get_args(Page):
            return state
        state = review.search(view.open_page(state, place["page"]), str(place["search"]))
        if place.get("locked") is not None:
            state = view.pick(state, "locked", frozenset(place["locked"]))
        start, seen = place["in_sight"]
        state = view.pick(state, "page in review", (int(start), np.array(seen, dtype=np.intp)))
        state = view.pick(state, "queue", place["queue"] and str(place["queue"]))
        state = review.move_to(state, max(int(place["in_queue"]), 0))
        if place["list"] is not None:
            state = explaining.take_up(state, _rows(state, place["list"]), int(place["in_list"]))
    return state


def _rows(state: State, saved: Any) -> Rows:
    if saved == _QUEUE or saved["source"] == "training":
        state.model.validation.finish()
    if saved == _QUEUE:
        return review.queue(state).rows
    band, lookup = saved["band"], saved["lookup"]
    fields = saved | {"band": band and tuple(band), "lookup": lookup and Lookup(*lookup)}
    return lists.found(state, RowList(**fields))
