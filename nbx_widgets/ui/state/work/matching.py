"""Finding saved work's rows, columns and labels in the data on screen.

The same source may have been read with other choices, or by a release that read it less well.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.io.earlier_readings import earlier_readings, starting_lines
from nbx_widgets.io.files import read_table
from nbx_widgets.io.load import load
from nbx_widgets.io.loaded import SCHEMA_OPTIONS, LoadedData
from nbx_widgets.io.roles import OPTION_OF
from nbx_widgets.io.table import Reading, Table
from nbx_widgets.ui.state.work.identity import Identity, difference, identity_of


@dataclass(frozen=True)
class Match:
    """The data to go on with, and what has another name in it than in the work."""

    data: Dataset
    ids: Mapping[RowId, RowId | None] = field(default_factory=dict)  # None: it is no row now
    columns: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[Label, Label] = field(default_factory=dict)


def match(saved: Identity, data: Dataset, is_upload: bool, file_name: str) -> Match:
    """Choices that a program or a command named are never overruled."""
    reason = difference(saved, identity_of(data))
    is_read_alike = not is_upload or saved.get("options") in (None, identity_of(data)["options"])
    if reason is None and is_read_alike:
        return Match(data)
    if isinstance(data, LoadedData):
        with suppress(NbxError):
            for found in _matches(saved, data, is_upload):
                if is_upload or _keeps_choices(data, found.data):
                    return found
    if reason is None:
        return Match(data)
    raise NbxError(
        f"{file_name} was saved for other data: “{saved['name']}”, which has {reason}. "
        "Open that data as it was before any edits, then this file."
    )


def _matches(saved: Identity, data: LoadedData, is_upload: bool) -> Iterator[Match]:
    table, options = data.source, dict(data.options)
    if is_upload and "options" in saved and table.origin:
        options |= {name: saved["options"].get(name) for name in SCHEMA_OPTIONS}
        reading, label = Reading.among(saved["options"]), saved["label_column"]
        heading = None if label.isdecimal() else label
        table = read_table(table.origin.content, reading, name=table.name, heading=heading)
    if again := _loaded_as(saved, table, options):
        yield Match(again)
    if "options" in saved:  # which no release that misread wrote
        return
    wanted = saved["label_column"], saved["columns"], saved["training_rows"]
    for earlier in earlier_readings(table, *wanted):
        if before := _loaded_as(saved, earlier, options | {"queries": None, "links": None}):
            now = {place: name for name, place in table.column_places.items()}
            columns = {name: now.get(at, name) for name, at in earlier.column_places.items()}
            yield moved(before, _load(saved, table, options, columns), columns)


def _loaded_as(saved: Identity, table: Table, options: Mapping[str, Any]) -> LoadedData | None:
    with suppress(NbxError):
        data = _load(saved, table, options, {})
        if difference(saved, identity_of(data)) is None:
            return data
    return None


def _load(
    saved: Identity, table: Table, options: Mapping[str, Any], columns: Mapping[str, str]
) -> LoadedData:
    """With the work's choice of columns."""
    chosen = {
        option: [columns.get(name, name) for name, own in saved["columns"].items() if own == kind]
        for kind, option in OPTION_OF.items()
    }
    label, id_column = (
        columns.get(saved[key], saved[key]) for key in ("label_column", "id_column")
    )
    roles = {
        "label" if options["target"] is None else "target": label,
        "id": id_column,
        "separator": saved["separator"] or ";",
    }
    data = load(table, **{**options, **chosen, **roles})
    assert isinstance(data, LoadedData)
    return data


def _keeps_choices(data: LoadedData, other: Dataset) -> bool:
    own, theirs = identity_of(data), identity_of(other)
    is_inferred = all(data.options[option] is None for option in OPTION_OF.values())
    named = ["label_column", "id_column", *([] if is_inferred else ["columns", "separator"])]
    return all(own[key] == theirs[key] for key in named)


def moved(before: LoadedData, now: LoadedData, columns: Mapping[str, str]) -> Match:
    """From one reading of a file to another, by where each row stands in the file."""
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
