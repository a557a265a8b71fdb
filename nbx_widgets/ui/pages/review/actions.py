"""Review's state, and its actions: going through a queue, and review sheets."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbx_widgets.analysis.labelling import rows_to_label
from nbx_widgets.analysis.performance import number_performance
from nbx_widgets.analysis.rows import nearest
from nbx_widgets.data.filters import filtered
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, counted, listed
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.pages.review import thorough
from nbx_widgets.ui.pages.review.queues import QUEUES, Candidates, Queue
from nbx_widgets.ui.state import edits, labelling, lists, navigation
from nbx_widgets.ui.state.state import Job, Message, PageState, Rows, State, remembered
from nbx_widgets.work import review_sheet
from nbx_widgets.work.decisions import Decision
from nbx_widgets.work.record import File

PAGE = 12
SEARCH = "review"  # the name of the list
_SIMILAR = 3
_MOST_PINS = 200
_ROWS_TO_LABEL = 100  # on a sheet


@dataclass(frozen=True)
class ReviewState(PageState):
    cursor: int = 0
    # A decision ranks all rows anew, but those that the user sees must stay as they stand.
    pinned: tuple[int, ...] = ()
    pinned_from: int = 0  # their place in the queue


def queues(state: State) -> list[Queue]:
    if not state.has_model:  # opening one has the model trained
        return [] if state.data.awaits_labels else QUEUES
    return [queue for queue in QUEUES if queue.is_offered(state.model)]


def open_queue(state: State) -> Queue:
    offered, name = queues(state), state.view.queue
    return next((queue for queue in offered if queue.name == name), (offered or QUEUES)[0])


def choose_queue(state: State, name: str) -> State:
    return _from_the_top(state).viewing(queue=name, popup=None)


def search(state: State, text: str) -> State:
    return _from_the_top(navigation.search(state, SEARCH, text)).viewing(popup=None)


def move_to(state: State, place: int) -> State:
    return state.updating(ReviewState, cursor=place).viewing(popup=None)


def _from_the_top(state: State) -> State:
    return state.updating(ReviewState, cursor=0, pinned=(), pinned_from=0)


def pending(state: State) -> Candidates:
    """Find the open queue's rows that await a decision and match the search."""
    queue, data, text = open_queue(state), state.data, state.search(SEARCH)
    found = queue.find(state)
    rows = found.rows[queue.is_pending(state)[found.rows]]
    if text.strip() and not lists.problem_with(data, text):
        rows = rows[np.isin(rows, filtered(data, rows, text))]
    review = state.of(ReviewState)
    start, pinned = review.pinned_from, np.array(review.pinned, dtype=np.intp)
    others = rows[~np.isin(rows, pinned)]
    rows = np.concatenate([others[:start], pinned[np.isin(pinned, rows)], others[start:]])
    return found._replace(rows=rows)


def as_walk(state: State, found: Candidates) -> Rows:
    """Turn the open queue's rows into a list that Explain can step through."""
    return Rows(open_queue(state).title_for(state.model), None, found.rows, found.predictions)


def decide(state: State, decision: Callable[..., State], *value: object) -> State:
    """Pin the rows on screen, and then make a decision."""
    review = state.of(ReviewState)
    start = review.cursor // PAGE * PAGE
    seen = pending(state).rows[start : start + PAGE].tolist()
    # Rows that were decided lately keep their pins, so that Undo brings them back into sight.
    before = review.pinned if review.pinned_from == start else ()
    kept = {*seen, *before[-_MOST_PINS:]}
    pinned = tuple(row for row in dict.fromkeys([*before, *seen]) if row in kept)
    return decision(state.updating(ReviewState, pinned=pinned, pinned_from=start), *value)


def unsuggested(found: Candidates) -> Ints:
    if found.suggested is None:
        return found.rows
    return found.rows[np.isnan(found.suggested[found.rows])]


def remove_unsuggested(state: State, name: str) -> State:
    if open_queue(state).name != name:  # a click that was on its way as another queue opened
        return state
    return edits.remove_rows(state, *state.data.ids_of(unsuggested(pending(state))).tolist())


def switch_thorough(state: State, is_wanted: bool) -> State:
    return _from_the_top(thorough.start(state) if is_wanted else thorough.stop(state))


def _should_search(state: State) -> bool:
    is_in_sight = state.view.page == "review" and open_queue(state).has_thorough_ranking
    return is_in_sight and thorough.should_start(state)


def _search_steps_left(state: State) -> int:
    if state.choices.is_thorough and _should_search(state):
        return 1
    running = thorough.running(state)
    return running.search.left + 1 if running else 0  # the last one shows the ranking


def _search_step(state: State) -> State:
    running = thorough.running(state)
    try:
        if running is None or _should_search(state):
            return thorough.start(state)
        if running.search.left:
            running.search.step()
            return state
    except NbxError as error:  # or the page would ask for this step again and again
        return replace(thorough.stop(state), message=Message(str(error)))
    if thorough.finished(state):
        return decide(state, thorough.finish)  # the rows in sight stay where they are
    return _from_the_top(thorough.finish(state))


SEARCHING = Job("Searching thoroughly", _search_steps_left, _search_step)


def similar_rows(state: State, row: int) -> Ints:
    data = state.data
    return remembered(
        data, ("like", row), lambda: nearest(data, data.query_of(row), row, _SIMILAR)[0]
    )


def decisions(state: State) -> list[bool]:
    """List, for each row that the user has decided on, whether they changed it."""
    made = (edit for edit in state.work if len(edit.rows) == 1 and edit.is_review)
    return [edit.kind != "keep" for edit in made]


def is_worse(model: Model, before: Predictions, after: Predictions) -> bool:
    if model.labels:
        return after.score.right < before.score.right
    return number_performance(model, after).error > number_performance(model, before).error


def _rows_to_send(state: State) -> dict[int, Any]:
    """Map the position of each row of a review sheet to what is suggested for it."""
    if labelling.is_chosen(state):
        return _rows_to_label(state)
    found = pending(state)
    every = {row: found.suggestion(row) for row in found.rows[: review_sheet.MOST_ROWS].tolist()}
    if not every:
        raise NbxError("This list has no rows to send. Choose another one.")
    suggested = {row: label for row, label in every.items() if label is not None}
    return suggested if suggested and open_queue(state).sends_only_suggested else every


def _rows_to_label(state: State) -> dict[int, Any]:
    """Choose rows for a colleague, other than those that are about to be labelled here."""
    model, here = labelling.suggesting_model(state), labelling.upcoming(state)
    rows = rows_to_label(state.data, model, _ROWS_TO_LABEL, skipped=here).tolist() or here
    if not rows:
        raise NbxError("Every row has a label, so there are none to send.")
    return dict.fromkeys(rows)  # a suggestion would sway them


def save_review_sheet(state: State) -> State:
    rows = _rows_to_send(state)
    return state.offering("review.xlsx", review_sheet.write(state.data, rows)).telling(
        f"The sheet has {counted(len(rows), 'row')} from this list. "
        "Send it to your colleague, and upload it here when it is filled in."
    )


def set_author(state: State, text: str) -> State:
    return state.viewing(author=" ".join(text.split()) or None)


def apply_sheet(state: State, file: File) -> State:
    """Combine a colleague's answers with the work on screen."""
    decisions, unused = review_sheet.sheet_decisions(
        file, state.choices.base.data, state.data, state.work
    )
    after, both = edits.combining(state.viewing(popup=None), edits.decisions_of(state), decisions)
    kinds = Counter(_kind_of(decision) for decision in decisions if decision.reason is None)
    corrected = f"{kinds['correct']:,} corrected, " if kinds["correct"] else ""
    labelled = f"{counted(kinds['label'], 'row')} labelled, " if kinds["label"] else ""
    lines = [
        f"{file.name}: {labelled}{counted(kinds['change'], 'row')} relabelled, {corrected}"
        f"{kinds['remove']:,} removed and {kinds['keep']:,} kept."
    ]
    if both.agreements or both.conflicts:
        lines.append(
            f"It agrees with decisions here on {counted(both.agreements, 'row')}, and differs on "
            f"{both.conflicts:,}."
        )
    if lost := sum(decision.reason is not None for decision in decisions):
        lines.append(f"{counted(lost, 'row')} had changed or gone since the sheet was made.")
    if unused:
        lines.append(f"Left alone, as it is not one of the choices: {listed(unused)}.")
    if lost or both.conflicts:
        after = choose_queue(after, "settle")
        lines.append("See “To settle”.")
    return after.telling(" ".join(lines))


def _kind_of(decision: Decision) -> str:
    edit = decision.edits[-1]
    if edit.is_first_label:
        return "label"
    return "correct" if edit.kind == "change" and edit.label == edit.old_label else edit.kind
