"""Saving work whenever it changes, and finding earlier work that is worth offering."""

import json
import os
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from weakref import ref

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.work.record import Decisions, FileSource, Work, write_work
from nbx_widgets.work.restoring import fits
from nbx_widgets.work.storage import Earlier, Found, NamedFile, Store, WriteConflictError, key_of

ONE_USER_VARIABLE = "NBX_ONE_USER"  # `nbx serve` sets it, unless it serves a team


def new_work_id() -> str:
    return secrets.token_hex(8)


class Snapshot(NamedTuple):
    """Work in progress, as the autosaver is given it."""

    work_id: str  # each has a file of its own, so tabs need no lock
    data: Dataset  # before any edit
    decisions: Decisions
    upload: bytes | None  # what the data was read from
    upload_key: str | None
    record: Callable[[], Work]  # called only when needed, as the first call hashes every cell

    def to_json(self, *, with_source: bool = True) -> bytes:
        work = self.record()
        return write_work(work if with_source else replace(work, source=None), self.data)


class SaveStatus(NamedTuple):
    where: str | None = None  # None if the work is not saved
    problem: str | None = None  # why not, or why not in the file that was named


class Autosaver:
    """Keeps work in the named file if it can, and otherwise in the autosave folder.

    Under Voilà many people may share one account. The folder is then left alone until
    `set_viewer` has told who is looking.
    """

    def __init__(self, start: Snapshot, store: Store | None, named: NamedFile | None) -> None:
        is_served = "VOILA_PREHEAT" in os.environ  # true or false, every kernel of Voilà has it
        self.is_shared = is_served and not os.environ.get(ONE_USER_VARIABLE)
        self._common_store, self._store = store, None if self.is_shared else store
        self._start_key = key_of(f"{start.data.name} {_data_key(start.data)}".encode())
        # Other data may replace the frame, but another model keeps it.
        self._start_frame = ref(start.data.frame)
        self._start_rules = start.decisions.rules  # a program may have set them
        self._named, self._named_id = named, start.work_id
        self._named_decisions = start.decisions  # what that file holds, as far as we know
        self._paths: dict[str, Path] = {}  # by work id
        self.status = SaveStatus(str(named.path) if named else None)

    def set_viewer(self, viewer: str) -> None:
        if self._common_store and self._store is None:
            self._store = Store(self._common_store.root, viewer)

    def save(self, now: Snapshot) -> None:
        """Save the work, and note in `status` how that went."""
        try:
            self.status = self._save(now)
        except OSError as error:
            self.status = SaveStatus(problem=error.strerror or str(error))

    @property
    def has_folder(self) -> bool:
        return self._store is not None

    def related(self, now: Snapshot) -> Found:
        """Find other work on a version of this data, or on what was opened in its place."""
        start = self._start_key if now.data.frame is self._start_frame() else None
        leads = [key for key in (start, now.upload_key) if key]
        readable, damaged = self._others(now, _data_key(now.data), _label_key(now.data), *leads)
        related = []
        for earlier in readable:
            work, is_led_to = earlier.work, any(key in earlier.path.name for key in leads)
            with suppress(TypeError, AttributeError, ValueError, LookupError):  # it is damaged
                can_reopen = work.source and not isinstance(work.source, FileSource)
                is_same = work.data.describes(now.data)
                if is_same or (can_reopen and is_led_to) or (work.size and fits(work, now.data)):
                    related.append(earlier)
        return Found(related, damaged)

    def everything(self, now: Snapshot) -> Found:
        """Find all other work, whatever data it is on."""
        return self._others(now)

    def _others(self, now: Snapshot, *keys: str) -> Found:
        readable, damaged = self._store.find(*keys) if self._store else Found([], [])
        current = self._paths.get(now.work_id)
        return Found([earlier for earlier in readable if earlier.path != current], damaged)

    def _save(self, now: Snapshot) -> SaveStatus:
        named, problem = self._named, None
        if named and now.data.frame is self._start_frame():
            try:
                self._save_named(now, named)
                return SaveStatus(str(named.path))
            except WriteConflictError:
                if now.decisions == self._named_decisions:  # only the place is not saved
                    return SaveStatus(str(named.path))
                problem = f"{named.path.name} was changed elsewhere"
        elif named:
            problem = f"{named.path.name} is for the data that the dashboard started on"
        has_new_rules = now.decisions.rules not in ((None, None), self._start_rules)
        edits, waiting, test, *_, dismissed = now.decisions
        if not (edits or waiting or test or dismissed or has_new_rules or now.upload):
            if self._store and (path := self._paths.pop(now.work_id, None)):
                self._store.delete(path)
            return SaveStatus()
        if self._store is None:
            return SaveStatus(problem=problem)
        self._put(self._store, now, now.work_id, now.to_json())
        where = "the server, for this browser" if self.is_shared else str(self._store.folder)
        return SaveStatus(where, problem)

    def _save_named(self, now: Snapshot, named: NamedFile) -> None:
        if now.work_id != self._named_id and self._store and named.file:
            # Other work takes its place, which must not be the end of it.
            self._put(self._store, now, self._named_id, named.content)
        self._named_id = now.work_id
        named.write(now.to_json(with_source=False))
        self._named_decisions = now.decisions

    def _put(self, store: Store, now: Snapshot, work_id: str, content: bytes) -> None:
        keys = work_id, self._start_key, _label_key(now.data), now.upload_key
        path, old = store.path_for(*filter(None, keys)), self._paths.get(work_id)
        store.put(path, content)
        self._paths[work_id] = path
        if old is not None and old != path:
            store.delete(old)
        if now.upload and now.upload_key and not store.upload_path(now.upload_key).exists():
            store.put(store.upload_path(now.upload_key), now.upload)
        if old is None:
            with suppress(OSError):
                store.clear_needless()


def _data_key(data: Dataset) -> str:
    """Return the key under which earlier releases saved work on this data."""
    return key_of(json.dumps([len(data), data.label_column], default=str).encode())


def _label_key(data: Dataset) -> str:
    """Return a key that next week's file has too."""
    return key_of(json.dumps(data.label_column).encode())


def worth_offering(found: Sequence[Earlier], current: Work) -> tuple[Earlier, ...]:
    """Leave out what the current or newer work already holds, and put work with edits first."""
    newer, offered = [current], []
    edited = [earlier.work for earlier in found if earlier.work.size]
    for earlier in found:
        others = newer if earlier.work.size else newer + edited
        if not any(map(earlier.work.is_within, others)):
            offered.append(earlier)
        newer.append(earlier.work)
    return tuple(sorted(offered, key=lambda earlier: not earlier.work.size))


def delete_earlier(unwanted: Earlier, found: Sequence[Earlier]) -> None:
    """Delete work, and the older files that it holds whole, which would be offered in its place."""
    for other in found:
        if other.time <= unwanted.time and other.work.is_within(unwanted.work):
            Store(other.path.parent).delete(other.path)
