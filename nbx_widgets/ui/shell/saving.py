"""From the state to the record of saved work, and back."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.features import Changes
from nbx_widgets.demos import DEMOS
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.io.new_rows import read_test_rows
from nbx_widgets.io.table import LoadedData
from nbx_widgets.models.built_in.choices import choice_of, embedder_name
from nbx_widgets.models.built_in.recipes import EMBEDDING
from nbx_widgets.models.model import Model
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.messages import for_screen
from nbx_widgets.ui.pages.explain.actions import ExplainState
from nbx_widgets.ui.pages.review import actions as review
from nbx_widgets.ui.pages.review.actions import ReviewState
from nbx_widgets.ui.state import edits, explaining, lists, navigation
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.state import Lookup, Message, NewTable, RowList, Rows, Saving, State
from nbx_widgets.views.picture import MOST_IN_FOCUS
from nbx_widgets.work.autosave import Autosaver, SaveStatus, Snapshot, worth_offering
from nbx_widgets.work.changes import changes_csv
from nbx_widgets.work.decisions import by_row, to_settle, with_same_names
from nbx_widgets.work.identity import Identity, OtherDataError, moved
from nbx_widgets.work.record import (
    Bookmark,
    DataSource,
    Decisions,
    DemoSource,
    File,
    FileSource,
    UploadSource,
    Work,
    as_stored,
    read_work,
    reporting_damage,
    write_work,
)
from nbx_widgets.work.restoring import (
    Fit,
    fit_work,
    fits,
    on_matched_data,
    restore,
    summary,
    translated,
)
from nbx_widgets.work.storage import Found, NamedFile, Store, default_store

_QUEUE = "queue"  # in place of a list: the one that is open on Review


def work_of(state: State) -> Work:
    choices, row, data = state.choices, state.original.row, state.model.data
    cells, changes = state.original.query.cells, state.explanation.changes or Changes()
    return Work(
        data=Identity.of(choices.base.data),
        edits=state.work,
        row=row.id if row else None,
        query={name: cells.get(name) for name in data.featurizer.columns if state.has_model},
        what_if=changes,
        focus=choices.focus if state.has_model else None,
        compared=(choices.first, choices.second),
        cut_off=choices.cut_off,
        threshold=choices.base.threshold,
        model=choice_of(choices.base),
        embedder=embedder_name(choices.base),
        place=_bookmark(state),
        source=None,
        test=choices.test_upload,
        waiting=choices.waiting,
        includes=choices.includes,
        author=state.view.author,
        dismissed=choices.dismissed,
        is_thorough=choices.is_thorough,
    )


def work_file(state: State) -> File:
    data = state.choices.base.data
    return File(f"your work on {data.name}", write_work(work_of(state), data))


def _bookmark(state: State) -> Bookmark:
    walk, reviewing, locked = state.view.walk, state.of(ReviewState), state.of(ExplainState).locked
    titles = (queue.title_for(state.model) for queue in review.queues(state))
    walked: Mapping[str, Any] | str | None = None
    if walk and walk.asked:
        among = walk.asked.among
        walked = walk.asked._asdict() | {"among": None if among is None else sorted(among)}
    elif walk and walk.title in titles:
        walked = _QUEUE
    return Bookmark(
        page=state.view.page,
        list=walked,
        in_list=state.view.place,
        queue=state.view.queue,
        search=state.search(review.SEARCH),
        in_queue=reviewing.cursor,
        in_sight=(reviewing.pinned_from, reviewing.pinned),
        to_label=state.choices.to_label,
        skipped=state.choices.skipped,
        locked=None if locked is None else sorted(locked),
    )


def _source_of(state: State) -> DataSource | None:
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
    return state.offering("work.json", work_file(state).content).as_saved()


def save_changes(state: State) -> State:
    choices = state.choices
    return state.offering(
        "changes.csv", changes_csv(choices.base.data, state.work, choices.waiting)
    )


def load_work(state: State, file: File, keeps_data: bool = False) -> State:
    """Open saved work, or add it to the work on screen, as one step that can be undone."""
    work, base, source = read_work(file), state.choices.base, state.view.source
    has_work = bool(state.work or state.choices.waiting)
    with reporting_damage(file):
        fit = fit_work(
            work, base.data, file.name, is_upload=bool(source), keeps_data=keeps_data or has_work
        )
        if fit.match.data is not base.data:  # Undo cannot reach across a change of data
            assert isinstance(fit.match.data, LoadedData)
            fresh = explaining.opening(on_matched_data(base, fit.match), None, state.pace)
            fresh = fresh.amending(test_upload=fresh.model.test and state.choices.test_upload)
            fresh = fresh.viewing(source=source and Draft.of(fit.match.data))
            state = _with_new_rows(fresh.amending(work_id=state.choices.work_id), state, {})
        if has_work:
            opened, text = _added(state, fit, file.name)
        else:
            opened = _back_at(_restored(state, fit.work), fit.work.place).as_saved()
            text = f"Opened {file.name}, with {counted(fit.work.size, 'decision')}."
            text = summary(fit) or text
            stand_in = opened.choices.base  # if the work's encoder is not at hand
            if work.model == EMBEDDING != choice_of(stand_in) and stand_in.why_chosen:
                text += f" {stand_in.why_chosen.reason}"
    includes = {*state.choices.includes, *work.includes}
    if has_work or summary(fit):  # otherwise the edits themselves show that it is the same work
        includes.add(work.key)
    opened = opened.amending(includes=tuple(sorted(includes)))
    opened = replace(opened, past=(*state.past, state.archived()), future=())
    if to_settle(opened.choices.waiting):
        text += " See “To settle” on Review."
    return navigation.open_drawer(opened, None).telling(text)


def _added(state: State, fit: Fit, name: str) -> tuple[State, str]:
    """Combine other work with that on screen. Of the model and the rules, those on screen stay."""
    work = fit.work
    sent = [*by_row(work.edits), *work.waiting]
    sent = [replace(each, source=each.source or name) for each in sent]
    mine, theirs = with_same_names(edits.decisions_of(state), sent)
    state, both = edits.combining(state, mine, theirs)
    state = _with_preferences(state, work)
    if state.choices.cut_off is None:
        state = state.amending(cut_off=work.cut_off)
    if state.model.threshold is None and state.model.capabilities.takes_threshold:
        state = edits.using(state, threshold=work.threshold)
    if state.model.test is None and work.test:
        test = read_test_rows(work.test.read(), state.choices.base.data)
        state = edits.using(state, test=test).amending(test_upload=work.test)
    sentences = [
        f"Added {name}, with {counted(sum(not each.is_closed for each in theirs), 'decision')}: "
        f"{both.agreements:,} the same as yours, and {both.conflicts:,} in conflict.",
        summary(fit),
    ]
    rules = {"cut-off": (work.cut_off, state.choices.cut_off)}
    rules["threshold"] = work.threshold, state.model.threshold
    if other := [rule for rule, (its, ours) in rules.items() if its not in (None, ours)]:
        sentences.append(f"It has another {' and '.join(other)}; yours stays.")
    return state, " ".join(filter(None, sentences))


def carried_to_new_file(state: State, fresh: State) -> State | None:
    """Take the work on screen to another version of its file; None if that is other data."""
    file = work_file(state)
    if not fits(read_work(file), fresh.data):
        return None
    fresh = _with_new_rows(_with_test_set(fresh, state, {}), state, {})
    try:
        return load_work(fresh, file, keeps_data=True)
    except OtherDataError:
        return None


def _with_new_rows(fresh: State, state: State, columns: Mapping[str, str]) -> State:
    """Keep the rows on Predict, and the user's name."""
    fresh, new = fresh.viewing(author=state.view.author), state.view.new_rows
    if new is None or new.positions is not None:  # the data's own rows are one click away
        return fresh
    try:
        read = new.read.read_for(fresh.data, columns)
    except NbxError as error:
        return fresh.telling(f"{for_screen(error)} The rows on Predict were cleared.")
    return fresh.viewing(new_rows=NewTable(replace(read, original=new.read.original)))


def carried_over(state: State, fresh: State, columns: Mapping[str, str]) -> State:
    """Move the work and the test set to another reading of the same file."""
    before, now = state.choices.base.data, fresh.data
    assert isinstance(before, LoadedData)
    assert isinstance(now, LoadedData)
    fresh = _with_new_rows(_with_test_set(fresh, state, columns), state, columns)
    work = work_of(state)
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
        carried = _restored(fresh, translated(as_stored(work, before), moved(before, now, columns)))
    except NbxError as error:
        if state.has_unsaved_edits and not state.view.discards_edits:
            raise NbxError(
                f"An edit does not fit these columns. "
                f"{for_screen(error)} Revert it, or tick “Discard”."
            ) from None
        carried = fresh
    carried = navigation.open_page(
        replace(carried, past=(), saved=state.saved, saved_waiting=state.saved_waiting),
        state.view.page,
    )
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


def _restored(state: State, work: Work) -> State:
    work, base, model = restore(work, state.choices.base)
    if choice_of(base) != choice_of(state.choices.base):
        state = state.amending(chosen_model=choice_of(base))
    state = edits.showing(state, base, model, work.edits)
    if state.choices.learnt and edits.follows_at_once(state):  # or the lists would blink
        validation_of(model).finish()
    labels = {str(label): label for label in model.labels}
    first, second = (None if label is None else labels.get(str(label)) for label in work.compared)
    has_query = state.has_model and (work.row is not None or bool(work.query))
    state = state.viewing(is_typing=False).amending(
        explanation=_explanation(model, work) if has_query else state.explanation,
        new_row_name=None,
        focus=tuple(work.focus or ())[:MOST_IN_FOCUS],
        is_focus_chosen=work.focus is not None,
        first=first,
        second=second,
        cut_off=work.cut_off,
        waiting=work.waiting,
        includes=work.includes,
        test_upload=work.test or state.choices.test_upload,
    )
    return explaining.settled(_with_preferences(state, work))


def _with_preferences(state: State, work: Work) -> State:
    """Add the findings that the work dismissed, and its wish for the thorough ranking."""
    choices = state.choices
    return state.amending(
        dismissed=tuple(dict.fromkeys(choices.dismissed + work.dismissed)),
        is_thorough=choices.is_thorough or work.is_thorough,
    )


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
        state = state.viewing(queue=place.queue and str(place.queue)).amending(
            to_label=tuple(map(int, place.to_label)), skipped=tuple(map(int, place.skipped))
        )
        start, seen = place.in_sight
        state = state.updating(
            ReviewState,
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
    if saved.get("among") is not None:
        fields["among"] = frozenset(saved["among"])
    return lists.found(state, RowList(**fields))


class SaveHook:
    """Hands each new state to the autosaver, and notes in the state how that went."""

    def __init__(
        self, state: State, store: Store | None, named: NamedFile | None, path: Path | None
    ) -> None:
        base = state.choices.base
        self._first = None if demo_on_screen(state) else base  # a demo can be opened again
        self._first_source = None
        if path is not None and not base.is_prefit:
            self._first_source = FileSource(str(path), is_number=base.data.predicts_number)
        self.autosaver = Autosaver(self._snapshot(state), store, named)
        self._last = state.choices, _bookmark(state), state.view.author
        self._offer: tuple[object, Saving] = None, Saving()

    def __call__(self, state: State) -> State:
        before, now = self.autosaver.status, self._snapshot(state)
        current = state.choices, _bookmark(state), state.view.author
        if current != self._last or not before.where:
            self.autosaver.save(now)
            self._last = current
        status = self.autosaver.status
        if status.problem and status.problem != before.problem:
            state = replace(state, message=Message(_warning(status)))
        saving = replace(self._other_work(state, now), first=self._first, **status._asdict())
        return replace(state.as_saved() if status.where else state, saving=saving)

    def _other_work(self, state: State, now: Snapshot) -> Saving:
        """Look for related work once, and for all work while the Data drawer lists it."""
        if state.view.drawer == "data" and not state.view.draft:
            self._offer = None, Saving()
            return _offers(state, self.autosaver.everything(now), ())
        if state.view.has_declined_earlier:
            return Saving()
        occasion = now.work_id, self.autosaver.has_folder, state.choices.includes
        if occasion != self._offer[0]:
            found = self.autosaver.related(now)
            included = {key for earlier in found.readable for key in earlier.work.includes}
            self._offer = occasion, _offers(state, found, included.union(state.choices.includes))
        return self._offer[1]

    def _snapshot(self, state: State) -> Snapshot:
        choices, upload = state.choices, state.view.source
        is_first = self._first is not None and choices.base.data.frame is self._first.data.frame
        rules = choices.cut_off, choices.base.threshold
        return Snapshot(
            work_id=choices.work_id,
            data=choices.base.data,
            decisions=Decisions(
                state.work, choices.waiting, choices.test_upload, *rules, choices.dismissed
            ),
            upload=upload.content if upload else None,
            upload_key=upload.key if upload else None,
            record=lambda: replace(
                work_of(state), source=self._first_source if is_first else _source_of(state)
            ),
        )


def _offers(state: State, found: Found, included: Collection[str]) -> Saving:
    others = [earlier for earlier in found.readable if earlier.work.key not in included]
    offered = worth_offering(others, read_work(work_file(state))) if others else ()
    return Saving(found=tuple(found.readable), earlier=offered, damaged=tuple(found.damaged))


def _warning(status: SaveStatus) -> str:
    if status.where:
        return (
            f"{status.problem}, so it is left as it is. Your work here is saved apart, "
            "and is offered when this data is opened again."
        )
    return f"Your work is not saved: {status.problem}. Download it from Export."


def with_saving(state: State, work: object, path: Path | None) -> tuple[State, SaveHook]:
    """Set up saving as `dashboard`'s `work` asks, and open the file if it names one.

    `path` is that of the data, if it is a file.
    """
    if work is not None and work is not False and not isinstance(work, (str, os.PathLike)):
        raise NbxError(f"work= takes the name of a file, or False; not {type(work).__name__}.")
    named = None if work is None or work is False else NamedFile(work)
    if named and named.file:
        state = replace(load_work(state, named.file), past=())
    return state, SaveHook(state, None if work is False else default_store(), named, path)
