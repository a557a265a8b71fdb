"""The record of saved work, and its JSON. docs/reference.md describes the format."""

import hashlib
import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar, cast, get_args

from nbx_widgets.caching import weak_cache
from nbx_widgets.data.columns import holds_tokens, notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, EditKind
from nbx_widgets.data.features import Changes
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.table import Reading, Table
from nbx_widgets.views.wording import shortened
from nbx_widgets.work.decisions import Decision, Reason, json_key
from nbx_widgets.work.fingerprints import Fingerprint, fingerprints_of, hash_of_cell
from nbx_widgets.work.identity import Identity
from nbx_widgets.work.migrations import VERSION, migrated

FORMAT = "nbx_widgets work"
_EXCERPT_COLUMNS, _EXCERPT_LENGTH = 12, 120

Record = TypeVar("Record")


class File(NamedTuple):
    """An upload, a download, or the content of a path."""

    name: str
    content: bytes


@dataclass(frozen=True)
class PackedTable:
    """An uploaded test set, which travels inside the work."""

    name: str
    options: Mapping[str, Any]  # how it is read
    content: str  # in base 64

    @classmethod
    def of(cls, file: File, options: Mapping[str, Any]) -> Self:
        return cls(file.name, options, b64encode(file.content).decode())

    def read(self) -> Table:
        table = read_table(b64decode(self.content), Reading.among(self.options), name=self.name)
        return replace(table, uncomputed={})  # an earlier release took those cells as empty


@dataclass(frozen=True)
class DemoSource:
    demo: str


@dataclass(frozen=True)
class UploadSource:
    """The recipe for opening an upload again from its copy in the autosave folder."""

    upload: str  # the key of that copy
    kinds: Mapping[str, str]
    name: str
    options: Mapping[str, Any]
    label: str | None
    separator: str
    is_number: bool = False


@dataclass(frozen=True)
class FileSource:
    """The file that a program or a command opened."""

    path: str
    is_number: bool


DataSource: TypeAlias = DemoSource | UploadSource | FileSource


@dataclass(frozen=True)
class Bookmark:
    """The user's place on the screen."""

    page: str
    list: Mapping[str, Any] | str | None  # what the arrows step through; "queue" is Review's list
    in_list: int
    queue: str | None  # the list that is open on Review
    search: str
    in_queue: int
    in_sight: tuple[int, Sequence[int]]  # where Review's page starts, and its rows' positions
    locked: Sequence[str] | None = None
    to_label: Sequence[int] = ()  # positions, as are the next
    skipped: Sequence[int] = ()


class RowTrace(NamedTuple):
    """What saved work knows of a row that was decided on."""

    position: int
    excerpt: str
    old_cells: Mapping[str, int]


class Decisions(NamedTuple):
    """The part of some work that the user would miss, as against a place on the screen."""

    edits: tuple[Edit, ...]
    waiting: tuple[Decision, ...]
    test: PackedTable | None
    cut_off: float | None
    threshold: float | None
    dismissed: tuple[str, ...]

    @property
    def rules(self) -> tuple[float | None, float | None]:
        return self.cut_off, self.threshold


@dataclass(frozen=True)
class Work:
    """The whole of saved work."""

    data: Identity
    edits: tuple[Edit, ...]
    row: RowId | None
    query: Mapping[str, object]
    what_if: Changes
    focus: Sequence[str | None] | None
    compared: tuple[Label | None, Label | None]
    cut_off: float | None
    threshold: float | None
    model: str | None  # a built-in model's name
    embedder: str | None  # of sentence embeddings, which
    place: Bookmark | None
    source: DataSource | None
    test: PackedTable | None
    waiting: tuple[Decision, ...] = ()  # those that are not applied
    includes: tuple[str, ...] = ()  # the `key` of each work that was combined into it
    author: str | None = None
    dismissed: tuple[str, ...] = ()  # the keys of findings that the user called fine
    is_thorough: bool = False  # whether suspects are ranked thoroughly
    # Only work that was read from a file has these two.
    rows: Mapping[str, Any] | None = None  # stored `Fingerprints`
    traces: Mapping[str, RowTrace] = field(default_factory=dict)  # by the JSON of a row's id

    @property
    def decisions(self) -> Decisions:
        return Decisions(
            self.edits, self.waiting, self.test, self.cut_off, self.threshold, self.dismissed
        )

    def is_within(self, other: "Work") -> bool:
        """Whether `other` is on the same data, and holds every decision of this work."""
        return (
            self.data.sha256 == other.data.sha256
            and self.data.label_column == other.data.label_column
            and self.data.columns == other.data.columns
            and self.edits == other.edits[: len(self.edits)]
            and all(decision in other.waiting for decision in self.waiting)
            and set(self.dismissed) <= set(other.dismissed)
            and self.test in (None, other.test)
            and self.cut_off in (None, other.cut_off)
            and self.threshold in (None, other.threshold)
        )

    @cached_property
    def key(self) -> str:
        """A name for these decisions on this data."""
        text = repr((self.data.sha256, self.decisions, [edit.cells for edit in self.edits]))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]

    @property
    def size(self) -> int:
        """How many decisions it holds. An edit of many rows is one for each."""
        waiting = sum(not decision.is_closed for decision in self.waiting)
        made = sum(len(edit.rows) or 1 for edit in self.edits)
        return made + waiting + len(self.dismissed)


def write_work(work: Work, data: Dataset) -> bytes:
    """Write work as JSON. `data` is what it was made on, before any edit."""
    plain = replace(work, edits=(), waiting=(), query={}, what_if=Changes())
    saved = {"format": FORMAT, "version": VERSION, **asdict(plain)}
    saved |= {
        "row_position": None if work.row is None else _position(data, work.row),
        "query": _plain_cells(data, work.query),
        "what_if": asdict(replace(work.what_if, cells=_plain_cells(data, work.what_if.cells))),
    }
    for name in ("edits", "waiting", "rows", "traces"):
        del saved[name]
    fingerprints = fingerprints_of(data)
    long_parts = {
        "edits": _json_list(data, work.edits, _stored_edit),
        "waiting": _json_list(data, work.waiting, _stored_decision),
        "rows": fingerprints.stored if fingerprints else "null",
    }
    tail = "".join(f', "{name}": {text}' for name, text in long_parts.items())
    return f"{json.dumps(saved, default=str)[:-1]}{tail}}}".encode()


def as_stored(work: Work, data: Dataset) -> Work:
    """Return work as a file gives it back: a date is then text, and a tuple a list."""
    return read_work(File(work.data.name, write_work(work, data)))


def _json_list(
    data: Dataset, items: Sequence[Record], stored: Callable[[Dataset, Record], object]
) -> str:
    """Write each item once. Every click saves, and must not get slower with each decision."""
    written = _written(data)
    before = written.get(stored, {})
    written[stored] = now = {
        id(item): before.get(id(item)) or (item, json.dumps(stored(data, item), default=str))
        for item in items
    }
    return f"[{', '.join([now[id(item)][1] for item in items])}]"


@weak_cache
def _written(_data: Dataset) -> dict[object, dict[int, tuple[Any, str]]]:
    """Each entry keeps its item alive, or the id would be reused."""
    return {}


def _stored_edit(data: Dataset, edit: Edit) -> dict[str, Any]:
    positions = [_position(data, row) for row in edit.rows]
    saved = vars(edit) | {"cells": _plain_cells(data, edit.cells), "positions": positions}
    if len(positions) == 1 and (row := positions[0]) is not None and fingerprints_of(data):
        saved |= {"excerpt": excerpt_of(data, row), "old_cells": _old_cells(data, row, edit.cells)}
    return saved


def _stored_decision(data: Dataset, decision: Decision) -> dict[str, Any]:
    edits = [vars(edit) | {"cells": _plain_cells(data, edit.cells)} for edit in decision.edits]
    position = _position(data, decision.rows[0]) if decision.is_held else None
    return vars(decision) | {"edits": edits, "position": position, "places": None}


def _position(data: Dataset, row: RowId) -> int | None:
    """Find a row of the file. One that an edit added is none."""
    return data.position(row) if row in data.frame.index else None


def excerpt_of(data: Dataset, row: int) -> str:
    """Quote the start of a row, by which a person knows it once it has changed or gone."""
    return quoted_cells(data, data.cells_of(row, list(data.featurizer.columns)[:_EXCERPT_COLUMNS]))


def quoted_cells(data: Dataset, cells: Mapping[str, object]) -> str:
    parts = (
        text if holds_tokens(column.kind) else f"{name} {text}"
        for name, column in list(data.featurizer.columns.items())[:_EXCERPT_COLUMNS]
        if (text := " ".join(cell_text(cells.get(name)).split()))
    )
    return " · ".join(shortened(part, _EXCERPT_LENGTH) for part in parts)


def _old_cells(data: Dataset, row: int, names: Iterable[str]) -> dict[str, int]:
    names = [name for name in names if name in data.featurizer.columns]
    cells = _plain_cells(data, data.cells_of(row, names)) if names else {}
    return {name: hash_of_cell(data, name, cells[name]) for name in names}


def is_work(file: File) -> bool:
    return f'"{FORMAT}"'.encode() in file.content[:200]


def read_work(file: File) -> Work:
    """Parse saved work of any version."""
    if not is_work(file):
        raise NbxError(f"{file.name} is not saved work. That comes from Export, as a .json file.")
    with reporting_damage(file):
        saved = json.loads(file.content)
        if saved["version"] > VERSION:
            raise NbxError(f"{file.name} was saved by a newer nbx_widgets. Upgrade to open it.")
        saved = migrated(saved)
        source, (first, second) = saved["source"], saved["compared"]
        kinds: dict[str, Any] = {"demo": DemoSource, "upload": UploadSource, "path": FileSource}
        traces: dict[str, RowTrace] = {}
        for edit in saved["edits"]:
            _trace(traces, edit.get("rows", ()), edit.get("positions", ()), edit)
        for decision in saved["waiting"]:
            _trace(traces, decision["rows"], [decision["position"]], {})
        _trace(traces, [saved["row"]], [saved.get("row_position")], {})
        return Work(
            data=_record(Identity, saved["data"]),
            edits=tuple(map(_edit, saved["edits"])),
            row=saved["row"],
            query=saved["query"],
            what_if=_record(Changes, saved["what_if"]),
            focus=saved["focus"],
            compared=(first, second),
            cut_off=_share(saved["cut_off"]),
            threshold=_share(saved["threshold"]),
            model=saved.get("model"),
            embedder=saved.get("embedder") and str(saved["embedder"]),
            place=_bookmark(saved["place"]),
            source=source and _record(kinds[min(kinds.keys() & source)], source),
            test=saved["test"] and _record(PackedTable, saved["test"]),
            waiting=tuple(map(_decision, saved["waiting"])),
            includes=tuple(map(str, saved["includes"])),
            author=saved["author"] and str(saved["author"]),
            dismissed=tuple(map(str, saved.get("dismissed", ()))),
            is_thorough=bool(saved.get("is_thorough")),
            rows=saved["rows"],
            traces=traces,
        )


@contextmanager
def reporting_damage(file: File) -> Iterator[None]:
    """Blame the file for a value of the wrong type, which may only show once it is used."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NbxError(f"{file.name} is damaged. Open another copy of it.") from None


def _record(kind: type[Record], saved: Mapping[str, Any]) -> Record:
    """Build a dataclass from the keys that it knows."""
    known = {field.name for field in fields(cast(Any, kind))}
    return kind(**{name: value for name, value in saved.items() if name in known})


def _edit(saved: Mapping[str, Any]) -> Edit:
    edit = _record(Edit, saved)
    if edit.kind not in get_args(EditKind):
        raise ValueError(edit.kind)
    by, at = tuple(map(str, edit.by)), edit.at and datetime.fromisoformat(edit.at).isoformat()
    rows, names = tuple(edit.rows), tuple(edit.earlier_names)
    return replace(edit, rows=rows, cells=dict(edit.cells), by=by, at=at, earlier_names=names)


def _decision(saved: Mapping[str, Any]) -> Decision:
    if saved["reason"] not in get_args(Reason) or not saved["edits"]:
        raise ValueError(saved["reason"])
    was, edits = saved["was"], tuple(map(_edit, saved["edits"]))
    return replace(
        _record(Decision, saved),
        edits=edits,
        rows=tuple(saved["rows"]),
        was=was and Fingerprint(*was)._replace(equals=tuple(was[-1])),
        places=(),
    )


def _trace(
    traces: dict[str, RowTrace],
    rows: Sequence[Any],
    positions: Sequence[int | None],
    edit: Mapping[str, Any],
) -> None:
    for row, position in zip(rows, positions, strict=False):
        if position is not None:
            known = traces.get(json_key(row), RowTrace(position, "", {}))
            cells = {**known.old_cells, **edit.get("old_cells", {})}
            traces[json_key(row)] = RowTrace(position, edit.get("excerpt", known.excerpt), cells)


def _share(saved: float | None) -> float | None:
    if saved is not None and not 0 < saved < 1:
        raise ValueError(saved)
    return saved


def _bookmark(saved: Any) -> Bookmark | None:
    """Drop a damaged place, which is no reason to refuse the edits."""
    try:
        return _record(Bookmark, saved)
    except (TypeError, AttributeError):
        return None


def _plain_cells(data: Dataset, cells: Mapping[str, object]) -> dict[str, str]:
    """Write cells as they are stored: numbers with a point and no unit, whatever their column's."""
    texts = {name: cell_text(cell) for name, cell in cells.items()}
    for name, cell in cells.items():
        notation = notation_of(data.featurizer.columns.get(name))
        if isinstance(notation, NumberNotation) and isinstance(cell, str):
            with suppress(Unreadable):  # the name of a bin
                texts[name] = notation.for_programs(cell)
    return texts
