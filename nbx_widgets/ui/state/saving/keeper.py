"""Saving the work after every step that changes it."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import ref

from nbx_widgets.errors import NbxError
from nbx_widgets.ui.state.saving import earlier
from nbx_widgets.ui.state.saving.named import ChangedElsewhereError, NamedFile
from nbx_widgets.ui.state.saving.store import Store, default_store, key_of
from nbx_widgets.ui.state.state import Earlier, Message, Saving, State
from nbx_widgets.ui.state.work import decisions_in, work_json
from nbx_widgets.ui.state.work.place import place_of

ONE_USER_VARIABLE = "NBX_ONE_USER"  # `nbx serve` sets it, unless it serves a team


class Keeper:
    """`is_shared` says that many people use this account, as under Voilà.

    Nothing is then offered or put in the store until `meet` has told who is looking.
    """

    def __init__(
        self, state: State, store: Store | None, named: NamedFile | None, is_shared: bool
    ) -> None:
        data = state.choices.base.data
        self.is_shared, self._common = is_shared, store
        self._store = None if is_shared else store
        self._start = key_of(f"{data.name} {earlier.data_key(data)}".encode())
        self._first_frame = ref(data.frame)  # other data may replace it; another model keeps it
        self._first_rules = _rules(state)  # a program may have set it
        self._named, self._named_sitting = named, state.choices.sitting
        self._as_named = _decided(state)  # what the named file holds, as far as we know
        self._paths: dict[str, Path] = {}  # by sitting
        self._found: tuple[str, list[Earlier]] = "", []
        self._last: tuple[Any, ...] = ()
        self._saving = Saving()
        if named:
            self._last, self._saving = _signature(state), Saving(str(named.path))

    def meet(self, viewer: str) -> None:
        if self._common and self._store is None:
            self._store, self._found = Store(self._common.root, viewer), ("", [])

    def keep(self, state: State) -> State:
        """The state, saying whether it is saved, and what earlier work there is."""
        before, signature = self._saving, _signature(state)
        if signature != self._last or not before.where:
            try:
                self._saving = self._save(state)
            except OSError as error:
                self._saving = Saving(problem=error.strerror or str(error))
            self._last = signature
        saving = self._saving
        if saving.problem and saving.problem != before.problem:
            state = replace(state, message=Message(_warning(saving)))
        is_listed = state.view.drawer == "data" and not state.view.draft
        is_offered = is_listed or not state.is_on(earlier.DECLINED)
        if is_offered and (found := self._earlier(state, is_listed)):
            offered = earlier.worth_offering(found, decisions_in(json.loads(work_json(state))))
            saving = replace(saving, found=tuple(found), earlier=offered)
        return replace(state, saving=saving, saved=state.work if saving.where else state.saved)

    def _save(self, state: State) -> Saving:
        named, problem = self._named, None
        if named and state.choices.base.data.frame is self._first_frame():
            try:
                self._save_named(state, named)
                return Saving(str(named.path))
            except ChangedElsewhereError:
                if _decided(state) == self._as_named:  # only the place is not saved
                    return Saving(str(named.path))
                problem = f"{named.path.name} was changed elsewhere"
        elif named:
            problem = f"{named.path.name} is for the data that the dashboard started on"
        sitting = state.choices.sitting
        is_ruled = _rules(state) not in ((None, None), self._first_rules)
        if not (state.work or is_ruled or state.choices.test_source or state.view.source):
            if self._store and (path := self._paths.pop(sitting, None)):
                self._store.delete(path)
            return Saving()
        if self._store is None:
            return Saving(problem=problem)
        self._put(self._store, state, sitting, work_json(state, earlier.source_of(state)))
        where = "the server, for this browser" if self.is_shared else str(self._store.folder)
        return Saving(where, problem)

    def _save_named(self, state: State, named: NamedFile) -> None:
        if state.choices.sitting != self._named_sitting and self._store and named.content:
            # Other work takes its place, which must not be the end of it.
            displaced = json.dumps(json.loads(named.content) | {"source": None}).encode()
            self._put(self._store, state, self._named_sitting, displaced)
        self._named_sitting = state.choices.sitting
        named.write(work_json(state))
        self._as_named = _decided(state)

    def _put(self, store: Store, state: State, sitting: str, content: bytes) -> None:
        keys = [sitting, self._start, earlier.data_key(state.choices.base.data)]
        if draft := state.view.source:
            keys.append(earlier.upload_key(draft))
        path, old = store.path_for(*keys), self._paths.get(sitting)
        store.put(path, content)
        self._paths[sitting] = path
        if old is not None and old != path:
            store.delete(old)
        if draft and not store.upload_path(keys[-1]).exists():
            store.put(store.upload_path(keys[-1]), draft.content)
        if old is None:
            with suppress(OSError):
                earlier.clear_needless(store)

    def _earlier(self, state: State, is_listed: bool) -> list[Earlier]:
        """Looked for once in a sitting, and again in the Data drawer, which lists it."""
        sitting, data = state.choices.sitting, state.choices.base.data
        if self._store and (self._found[0] != sitting or is_listed):
            start = self._start if data.frame is self._first_frame() else None
            found = earlier.found_for(state, self._store, start)
            self._found = sitting, [own for own in found if own.path != self._paths.get(sitting)]
        return self._found[1]


def keeping(state: State, work: object) -> tuple[State, Keeper]:
    """`work` is as for `dashboard`. The state comes back with the named file opened."""
    if work is not None and work is not False and not isinstance(work, (str, os.PathLike)):
        raise NbxError(f"work= takes the name of a file, or False; not {type(work).__name__}.")
    named = None if work is None or work is False else NamedFile(work)
    state = replace(named.opened_on(state), past=()) if named else state
    is_served = "VOILA_PREHEAT" in os.environ  # true or false, every kernel of Voilà has it
    is_shared = is_served and not os.environ.get(ONE_USER_VARIABLE)
    return state, Keeper(state, None if work is False else default_store(), named, is_shared)


def _decided(state: State) -> tuple[Any, ...]:
    return state.work, state.choices.test_source, *_rules(state)


def _rules(state: State) -> tuple[float | None, float | None]:
    return state.choices.cut_off, state.choices.base.threshold


def _signature(state: State) -> tuple[Any, ...]:
    return state.choices, place_of(state)


def _warning(saving: Saving) -> str:
    if saving.where:
        return (
            f"{saving.problem}, so it is left as it is. Your work here is saved apart, "
            "and is offered when this data is opened again."
        )
    return f"Your work is not saved: {saving.problem}. Download it from Export."
