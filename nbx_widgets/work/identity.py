"""Which data some work was saved for, and where its rows, columns and labels are in other data.

The same source may have been read with other choices, or by a release that read it less well.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from nbx_widgets.data.columns import notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.earlier_readings import earlier_readings, starting_lines
from nbx_widgets.io.formats import read_table
from nbx_widgets.io.load import load
from nbx_widgets.io.roles import OPTION_OF
from nbx_widgets.io.table import SCHEMA_OPTIONS, LoadedData, Reading, Table

_digests: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()  # one reads every cell


@dataclass(frozen=True)
class Identity:
    """The description of its unedited data that saved work holds."""

    name: str
    training_rows: int
    label_column: str
    id_column: str | None
    separator: str | None
    columns: Mapping[str, str]  # each feature column's kind
    sha256: str
    options: Mapping[str, Any] | None = None  # how it was read; early releases did not say

    @classmethod
    def of(cls, data: Dataset) -> Self:
        columns = data.featurizer.columns
        separators = (getattr(column, "separator", None) for column in columns.values())
        if data not in _digests:
            _digests[data] = _digest(data)
        return cls(
            name=data.name,
            training_rows=len(data),
            label_column=data.label_column,
            id_column=data.id_column,
            separator=next(filter(None, separators), None),
            columns={name: column.kind for name, column in columns.items()},
            sha256=_digests[data],
            options=data.told if isinstance(data, LoadedData) else {},
        )

    def describes(self, data: Dataset) -> bool:
        return len(data) == self.training_rows and self.difference(data) is None

    def difference(self, data: Dataset) -> str | None:
        """Say what the saved data has that `data` has not."""
        other = Identity.of(data)
        kinds = ", ".join(f"{name} ({kind})" for name, kind in list(self.columns.items())[:12])
        reasons = {
            "label_column": f"the label {self.label_column!r}, not {other.label_column!r}",
            "training_rows": f"{self.training_rows:,} training rows, not {other.training_rows:,}",
            "columns": f"the feature columns {kinds}",
            "id_column": f"its rows named by {self.id_column or 'their number'}",
            "separator": f"{self.separator!r} between tokens",
            "sha256": "other ids, labels or cells",
        }
        differing = (name for name in reasons if getattr(self, name) != getattr(other, name))
        return next(map(reasons.get, differing), None)


def _digest(data: Dataset) -> str:
    """Hash the training rows as written, and not their features, which a later release may refine.

    Saved work holds it, so what goes into it can never change.
    """
    if data.edit_obstacle:  # the rows are elsewhere, so their counts stand for them
        named = json.dumps([data.labels, data.features.names], default=str).encode()
        return hashlib.sha256(named + data.count().astype("<i8").tobytes()).hexdigest()
    rows = np.flatnonzero(data.codes >= 0)
    truths = [data.labels[code] for code in data.codes[rows].tolist()] if data.labels else None
    truths = truths or data.truths[rows].tolist()
    if data.awaits_labels:  # or all files without labels would be the same
        rows = np.arange(len(data.codes) - len(data.queries))
    frame, digest = data.frame.iloc[rows], hashlib.sha256()
    columns = [frame.index.tolist(), truths]
    for name in sorted(data.featurizer.columns.keys() & set(frame.columns)):
        cells, notation = frame[name], notation_of(data.featurizer.columns[name])
        if isinstance(notation, NumberNotation) and isinstance(data, LoadedData):
            is_written = cells.dtype.kind == "O" and data.plain_numbers(name) is None
            cells = notation.respelled(cells, notation.plain) if is_written else cells
        columns.append(cells.tolist())
    for column in columns:
        texts = (str(cell) if isinstance(cell, bytes) else cell_text(cell) for cell in column)
        digest.update(json.dumps([" ".join(text.split()) for text in texts]).encode())
    if not data.featurizer.columns.keys() <= set(frame.columns):  # a matrix has no cells
        held = data.weights[rows]
        for part in (held.indptr, held.indices, held.data):
            digest.update(part.astype("<f8").tobytes())
    return digest.hexdigest()


class OtherDataError(NbxError):
    """Saved work that is not for this data."""


@dataclass(frozen=True)
class Match:
    """The data to go on with, and what has another name in it than in the work."""

    data: Dataset
    ids: Mapping[RowId, RowId | None] = field(default_factory=dict)  # None: it is no row now
    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[Label, Label] = field(default_factory=dict)


def match(saved: Identity, data: Dataset, file_name: str, is_upload: bool = False) -> Match:
    """Find the reading of `data`'s source that the work fits, or raise.

    Only an upload is read again freely: choices that a program or a command named stay.
    """
    reason = saved.difference(data)
    is_read_alike = not is_upload or saved.options in (None, Identity.of(data).options)
    if reason is None and is_read_alike:
        return Match(data)
    if isinstance(data, LoadedData):
        with suppress(NbxError):
            for found in _matches(saved, data, is_upload):
                if is_upload or keeps_choices(data, found.data):
                    return found
    if reason is None:
        return Match(data)
    raise OtherDataError(
        f"{other_data(saved, file_name, reason)} "
        "Open that data once as it was, and then this file. From then on it follows changes."
    )


def readings_for(
    saved: Identity, data: Dataset, file_name: str, is_upload: bool
) -> Iterator[Dataset]:
    """Yield the data's source as read with the work's columns, the likeliest reading first."""
    options = {**(saved.options or {}), **data.told} if isinstance(data, LoadedData) else {}
    if isinstance(data, LoadedData) and is_upload and options != data.told:
        with suppress(NbxError):  # this week's file may lack last week's sheet
            yield _load(saved, *_read_again(saved, data, options), {})
    wanted = [saved.label_column, *saved.columns]
    columns = {*data.frame.columns, *data.hidden_cells(np.arange(0)).columns}
    if lacking := [name for name in wanted if name not in columns]:
        raise other_data(saved, file_name, f"the column {lacking[0]!r}")
    id_column = saved.id_column if saved.id_column in columns else None
    kinds = {name: column.kind for name, column in data.featurizer.columns.items()}
    has_label = data.label_column == saved.label_column
    if has_label and kinds == saved.columns and id_column in (None, data.id_column):
        yield data
    elif isinstance(data, LoadedData) and (has_label or is_upload):
        yield _load(replace(saved, id_column=id_column), data.source, data.options, {})
    else:
        raise other_data(saved, file_name, saved.difference(data))


def other_data(saved: Identity, file_name: str, reason: object) -> NbxError:
    return OtherDataError(
        f"{file_name} was saved for other data: “{saved.name}”, which has {reason}."
    )


def _read_again(
    saved: Identity, data: LoadedData, options: Mapping[str, Any]
) -> tuple[Table, dict[str, Any]]:
    """Read an upload with other options, and return it with those for `load`."""
    table, label = data.source, saved.label_column
    if table.origin:
        heading = None if label.isdecimal() else label
        reading = Reading.among(options)
        table = read_table(table.origin.content, reading, name=table.name, heading=heading)
    return table, {**data.options, **{name: options.get(name) for name in SCHEMA_OPTIONS}}


def _matches(saved: Identity, data: LoadedData, is_upload: bool) -> Iterator[Match]:
    table, options = data.source, dict(data.options)
    if is_upload and saved.options is not None and table.origin:
        table, options = _read_again(saved, data, saved.options)
    if again := _loaded_as(saved, table, options):
        yield Match(again)
    wanted = saved.label_column, saved.columns, saved.training_rows
    for earlier in earlier_readings(table, *wanted):
        if before := _loaded_as(saved, earlier, options | {"queries": None, "links": None}):
            now = {place: name for name, place in table.column_places.items()}
            columns = {name: now.get(at, name) for name, at in earlier.column_places.items()}
            yield moved(before, _load(saved, table, options, columns), columns)


def _loaded_as(saved: Identity, table: Table, options: Mapping[str, Any]) -> LoadedData | None:
    with suppress(NbxError):
        data = _load(saved, table, options, {})
        if saved.describes(data):
            return data
    return None


def _load(
    saved: Identity, table: Table, options: Mapping[str, Any], columns: Mapping[str, str]
) -> LoadedData:
    """Load a table with the work's choice of columns."""
    chosen = {
        option: [columns.get(name, name) for name, was in saved.columns.items() if was == kind]
        for kind, option in OPTION_OF.items()
    }
    label = columns.get(saved.label_column, saved.label_column)
    id_column = saved.id_column and columns.get(saved.id_column, saved.id_column)
    role = "label" if label in table.frame.columns or saved.training_rows else "new_label"
    roles = {
        "label": None,
        "new_label": None,
        role if options["target"] is None else "target": label,
        "id": id_column,
        "separator": saved.separator or ";",
    }
    data = load(table, **{**options, **chosen, **roles})
    assert isinstance(data, LoadedData)
    return data


def keeps_choices(data: LoadedData, other: Dataset) -> bool:
    """Tell whether another reading has all that a program or a command named for this one."""
    is_inferred = all(data.options[option] is None for option in OPTION_OF.values())

    def named(reading: Dataset) -> object:
        columns = reading.featurizer.columns.items()
        kinds = {name: (each.kind, getattr(each, "separator", None)) for name, each in columns}
        return reading.label_column, data.id_column and reading.id_column, is_inferred or kinds

    return named(data) == named(other)


def moved(before: LoadedData, now: LoadedData, columns: Mapping[str, str]) -> Match:
    """Match one reading of a file to another, by where each row stands in the file."""
    row_at = {line: row for row, line in enumerate(starting_lines(now.examples).tolist())}
    new_ids = now.frame.index.tolist()
    ids: dict[RowId, RowId | None] = {}
    labels: dict[Label, Label] = {}
    lines = starting_lines(before.examples).tolist()
    for old, (old_id, line) in enumerate(zip(before.frame.index.tolist(), lines, strict=True)):
        row = row_at.get(line)
        ids[old_id] = None if row is None else new_ids[row]
        if row is not None and now.labels and before.label_of(old) not in (None, *now.labels):
            labels[before.label_of(old)] = now.label_of(row)
    return Match(now, ids, columns, labels)
