"""The record of saved work, and its JSON. docs/reference.md describes the format."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, NamedTuple, Self, TypeVar, cast, get_args

from nbx_widgets.data.columns import notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit, EditKind
from nbx_widgets.data.features import Changes
from nbx_widgets.data.schema.cells import Unreadable, cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.table import Reading, Table
from nbx_widgets.work.identity import Identity
from nbx_widgets.work.migrations import VERSION, migrated

FORMAT = "nbx_widgets work"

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
        return read_table(b64decode(self.content), Reading.among(self.options), name=self.name)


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


class Decisions(NamedTuple):
    """The part of some work that the user would miss, as against a place on the screen."""

    edits: tuple[Edit, ...]
    test: PackedTable | None
    cut_off: float | None
    threshold: float | None

    @property
    def rules(self) -> tuple[float | None, float | None]:
        return self.cut_off, self.threshold


@dataclass(frozen=True)
class Work:
    """The whole of saved work. The fields are the file's keys, in its order."""

    data: Identity
    edits: tuple[Edit, ...]
    row: RowId | None
    query: Mapping[str, str]
    what_if: Changes
    focus: Sequence[str | None] | None
    compared: tuple[Label | None, Label | None]
    cut_off: float | None
    threshold: float | None
    model: str | None  # a built-in model's name
    place: Bookmark | None
    source: DemoSource | UploadSource | None
    test: PackedTable | None

    @property
    def decisions(self) -> Decisions:
        return Decisions(self.edits, self.test, self.cut_off, self.threshold)

    def is_within(self, other: "Work") -> bool:
        """Whether `other` is on the same data, and holds every decision of this work."""
        settings = zip(self.decisions[1:], other.decisions[1:], strict=True)
        return (
            self.data.sha256 == other.data.sha256
            and self.data.label_column == other.data.label_column
            and self.data.columns == other.data.columns
            and self.edits == other.edits[: len(self.edits)]
            and all(ours in (None, theirs) for ours, theirs in settings)
        )

    def to_json(self) -> bytes:
        saved = asdict(self)
        for edit in saved["edits"]:
            del edit["old_label"]  # the data has it
        return json.dumps({"format": FORMAT, "version": VERSION, **saved}, default=str).encode()

    def as_stored(self) -> "Work":
        """Return the work as a file gives it back: a date is then text, and a tuple a list."""
        return read_work(File(self.data.name, self.to_json()))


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
        source_kind: Any = DemoSource if source and "demo" in source else UploadSource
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
            place=_bookmark(saved["place"]),
            source=source and _record(source_kind, source),
            test=saved["test"] and _record(PackedTable, saved["test"]),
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
    edit = Edit(**saved)
    if edit.kind not in get_args(EditKind):
        raise ValueError(edit.kind)
    return replace(edit, rows=tuple(edit.rows))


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


def plain_cells(data: Dataset, cells: Mapping[str, object]) -> dict[str, str]:
    """Write cells as they are stored: numbers with a point and no unit, whatever their column's."""
    texts = {name: cell_text(cell) for name, cell in cells.items()}
    for name, cell in cells.items():
        notation = notation_of(data.featurizer.columns.get(name))
        if isinstance(notation, NumberNotation) and isinstance(cell, str):
            with suppress(Unreadable):  # the name of a bin
                texts[name] = notation.for_programs(cell)
    return texts
