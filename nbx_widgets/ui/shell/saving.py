"""From the state to the record of saved work, and back."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.features import Changes
from nbx_widgets.demos import DEMOS
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.io.table import LoadedData
from nbx_widgets.models.built_in.choices import choice_of
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.messages import for_screen
from nbx_widgets.ui.pages.explain.actions import ExplainState
from nbx_widgets.ui.pages.review import actions as review
from nbx_widgets.ui.pages.review.actions import ReviewState
from nbx_widgets.ui.state import edits, explaining, lists, navigation
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.state import Lookup, Message, RowList, Rows, Saving, State
from nbx_widgets.views.picture import MOST_IN_FOCUS
from nbx_widgets.work.autosave import Autosaver, SaveStatus, Snapshot, new_work_id, worth_offering
from nbx_widgets.work.identity import Identity, Match, match, moved
from nbx_widgets.work.record import (
    Bookmark,
    Decisions,
    DemoSource,
    File,
    UploadSource,
    Work,
    plain_cells,
    read_work,
    reporting_damage,
)
from nbx_widgets.work.restoring import on_matched_data, restore
from nbx_widgets.work.storage import NamedFile, Store, default_store

_QUEUE = "queue"  # in place of a list: the one that is open on Review


def work_of(state: State) -> Work:
    choices, row, data = state.choices, state.original.row, state.model.data
    cells, changes = state.original.query.cells, state.explanation.changes or Changes()
    return Work(
        data=Identity.of(choices.base.data),
        edits=tuple(replace(edit, cells=plain_cells(data, edit.cells)) for edit in state.work),
        row=row.id if row else None,
        query=plain_cells(data, {name: cells.get(name) for name in data.featurizer.columns}),
        what_if=replace(changes, cells=plain_cells(data, changes.cells)),
        focus=choices.focus,
        compared=(choices.first, choices.second),
        cut_off=choices.cut_off,
        threshold=choices.base.threshold,
        model=choice_of(choices.base),
        place=_bookmark(state),
        source=None,
        test=choices.test_upload,
    )


def _bookmark(state: State) -> Bookmark:
    walk, reviewing, locked = state.view.walk, state.of(ReviewState), state.of(ExplainState).locked
    titles = (queue.title_for(state.model) for queue in review.queues(state))
    walked: Mapping[str, Any] | str | None = None
    if walk and walk.asked:
        walked = walk.asked._asdict()
    elif walk and walk.title in titles:
        walked = _QUEUE
    return Bookmark(
        page=state.view.page,
        list=walked,
        in_list=state.view.place,
        queue=reviewing.queue,
        search=state.search(review.SEARCH),
        in_queue=reviewing.cursor,
        in_sight=(reviewing.pinned_from, reviewing.pinned),
        locked=None if locked is None else sorted(locked),
    )


def _source_of(state: State) -> DemoSource | UploadSource | None:
    """Say how to open this data again, where the screen can do so by itself."""
    if draft := state.view.source:
        return UploadSource(
            upload=draft.key,
            kinds=draft.kinds,
            name=draft.name,
            options=draft.options,
            label=draft.label,
            separator=draft.separator,
            is_number=draft.predicts_number,
        )
    demo = demo_on_screen(state)
    return DemoSource(demo) if demo else None


def demo_on_screen(state: State) -> str | None:
    return next((name for name, demo in DEMOS.items() if demo.title == state.data.name), None)


def save_work(state: State) -> State:
    return replace(state.offering("work.json", work_of(state).to_json()), saved=state.work)


def load_work(state: State, file: File) -> State:
    """Restore saved work, as one step that can be undone."""
    work, base, source = read_work(file), state.choices.base, state.view.source
    with reporting_damage(file):
        found = match(work.data, base.data, file.name, is_upload=source is not None)
        state.check_saved()
        if found.data is not base.data:  # Undo cannot reach across a change of data
            assert isinstance(found.data, LoadedData)
            fresh = explaining.opening(on_matched_data(base, found), None, state.pace)
            fresh = fresh.amending(test_upload=fresh.model.test and state.choices.test_upload)
            state = fresh.viewing(source=source and Draft.of(found.data))
        opened = _back_at(_restored(state, work, found), work.place).amending(work_id=new_work_id())
    opened = replace(opened, past=(*state.past, state.archived()), saved=opened.work)
    return navigation.open_drawer(opened, None).telling(
        f"Opened {file.name}, with {counted(len(opened.work), 'decision')}."
    )


def carried_over(state: State, fresh: State, columns: Mapping[str, str]) -> State:
    """Move the work and the test set to another reading of the same file."""
    before, now = state.choices.base.data, fresh.data
    assert isinstance(before, LoadedData)
    assert isinstance(now, LoadedData)
    fresh, work = _with_test_set(fresh, state, columns), work_of(state)
    work = replace(
        work,
        model=state.choices.chosen_model or choice_of(fresh.model),
        test=None,
        row=before.id_of(0) if work.row is None else work.row,
        # Of the row on screen, a column or a value may be gone.
        query={},
        what_if=Changes(),
        focus=None,
    )
    try:
        carried = _restored(fresh, work.as_stored(), moved(before, now, columns))
    except NbxError as error:
        if state.has_unsaved_edits and not state.view.discards_edits:
            raise NbxError(
                f"An edit does not fit these columns. "
                f"{for_screen(error)} Revert it, or tick “Discard”."
            ) from None
        carried = fresh
    carried = navigation.open_page(replace(carried, past=(), saved=state.saved), state.view.page)
    if lost := len(state.work) - len(carried.work):
        fate = "The work as it was is still saved" if state.saving.where else "They are gone"
        return carried.telling(f"{lost:,} of your edits no longer apply. {fate}.")
    return carried.amending(work_id=state.choices.work_id)


def _with_test_set(fresh: State, state: State, columns: Mapping[str, str]) -> State:
    if (test := state.model.test) is None:
        return fresh
    try:
        carried = edits.using(fresh, test=test.read_for(fresh.data, columns))
        return carried.amending(test_upload=state.choices.test_upload)
    except NbxError as error:  # it may lack a column that is read now
        return fresh.telling(f"{for_screen(error)} It is no longer used.")


def _restored(state: State, work: Work, found: Match) -> State:
    work, base, model = restore(work, state.choices.base, found)
    if choice_of(base) != choice_of(state.choices.base):
        state = state.amending(chosen_model=choice_of(base))
    state = edits.showing(state, base, model, work.edits)
    if state.choices.learnt and edits.follows_at_once(state):  # or the lists would blink
        validation_of(model).finish()
    labels = {str(label): label for label in model.labels}
    first, second = (None if label is None else labels.get(str(label)) for label in work.compared)
    state = state.viewing(is_typing=False).amending(
        explanation=_explanation(model, work),
        new_row_name=None,
        focus=tuple(work.focus or ())[:MOST_IN_FOCUS],
        is_focus_chosen=work.focus is not None,
        first=first,
        second=second,
        cut_off=work.cut_off,
        test_upload=work.test or state.choices.test_upload,
    )
    return explaining.settled(state)


def _explanation(model: Model, work: Work) -> Explanation:
    try:
        explanation = Explanation.of_id(model, work.row, held_out=not model.is_prefit)
    except NbxError:  # it was typed, or came from a file of queries that is not open now
        explanation = Explanation.of(model, work.query)
    known = model.features.positions
    add = tuple(name for name in work.what_if.add if name in known)
    remove = tuple(name for name in work.what_if.remove if name in known)
    changes = Changes(add, remove, work.what_if.cells)
    return explanation.changed(changes) if changes else explanation


def _back_at(state: State, place: Bookmark | None) -> State:
    """Return to a place as far as that is still possible. None is worth refusing the edits for."""
    if place is None:
        return state
    with suppress(NbxError, ValueError, LookupError, TypeError, OverflowError):
        state = review.search(navigation.open_page(state, str(place.page)), str(place.search))
        if place.locked is not None:
            state = state.updating(ExplainState, locked=frozenset(place.locked))
        start, seen = place.in_sight
        state = state.updating(
            ReviewState,
            queue=place.queue and str(place.queue),
            cursor=max(int(place.in_queue), 0),
            pinned=tuple(np.array(seen, dtype=np.intp).ravel().tolist()),
            pinned_from=int(start),
        )
        if place.list is not None:
            state = explaining.take_up(state, _walk(state, place.list), int(place.in_list))
    return state


def _walk(state: State, saved: Any) -> Rows:
    if saved == _QUEUE or saved["source"] == "training":
        validation_of(state.model).finish()
    if saved == _QUEUE:
        return review.as_walk(state, review.pending(state))
    band, lookup = saved["band"], saved["lookup"]
    fields = saved | {"band": band and tuple(band), "lookup": lookup and Lookup(*lookup)}
    return lists.found(state, RowList(**fields))


class SaveHook:
    """Hands each new state to the autosaver, and notes in the state how that went."""

    def __init__(self, state: State, store: Store | None, named: NamedFile | None) -> None:
        self.autosaver = Autosaver(_snapshot(state), store, named)
        self._last = state.choices, _bookmark(state)

    def __call__(self, state: State) -> State:
        before, now = self.autosaver.status, _snapshot(state)
        current = state.choices, _bookmark(state)
        if current != self._last or not before.where:
            self.autosaver.save(now)
            self._last = current
        status = self.autosaver.status
        if status.problem and status.problem != before.problem:
            state = replace(state, message=Message(_warning(status)))
        # Earlier work is looked for once, and again in the Data drawer, which lists it.
        is_listed = state.view.drawer == "data" and not state.view.draft
        is_offered = is_listed or not state.view.has_declined_earlier
        found = tuple(self.autosaver.earlier(now, look_again=is_listed)) if is_offered else ()
        offered = worth_offering(found, work_of(state)) if found else ()
        saved = state.work if status.where else state.saved
        return replace(state, saving=Saving(*status, found, offered), saved=saved)


def _snapshot(state: State) -> Snapshot:
    choices, upload = state.choices, state.view.source
    return Snapshot(
        work_id=choices.work_id,
        data=choices.base.data,
        decisions=Decisions(
            state.work, choices.test_upload, choices.cut_off, choices.base.threshold
        ),
        upload=upload.content if upload else None,
        upload_key=upload.key if upload else None,
        record=lambda: replace(work_of(state), source=_source_of(state)),
    )


def _warning(status: SaveStatus) -> str:
    if status.where:
        return (
            f"{status.problem}, so it is left as it is. Your work here is saved apart, "
            "and is offered when this data is opened again."
        )
    return f"Your work is not saved: {status.problem}. Download it from Export."


def with_saving(state: State, work: object) -> tuple[State, SaveHook]:
    """Set up saving as `dashboard`'s `work` asks, and open the file if it names one."""
    if work is not None and work is not False and not isinstance(work, (str, os.PathLike)):
        raise NbxError(f"work= takes the name of a file, or False; not {type(work).__name__}.")
    named = None if work is None or work is False else NamedFile(work)
    if named and named.file:
        state = replace(load_work(state, named.file), past=())
    return state, SaveHook(state, None if work is False else default_store(), named)
