"""The corrected data as JSON or Parquet, whose rows are nested records."""

import io
import json
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.storing import example_of
from nbx_widgets.errors import NbxError
from nbx_widgets.io.corrected.corrections import Cells, corrections, in_type_of
from nbx_widgets.io.formats.json_lines import is_array, records
from nbx_widgets.io.formats.parquet import columns_of
from nbx_widgets.io.loaded import LoadedData

Score = dict[str, Any]
Path = tuple[str, ...]
_EXAMPLE_ROWS = 2_000


def write_json(data: LoadedData) -> bytes:
    origin, edits = data.source.origin, corrections(data)
    assert origin is not None
    assert origin.text is not None
    if not edits:
        return origin.content
    text = origin.text
    found = list(records(text, json.JSONDecoder(strict=False)))
    rows = dict(enumerate(record for _, record in found)) if is_array(text) else dict(found)
    editor = _Editor(data, rows.values())

    def dumped(record: Score) -> str:
        return json.dumps(record, ensure_ascii=text.raw.isascii())

    added = [dumped(editor.with_cells({}, cells)) for cells in edits.added]
    changed = {at: dumped(editor.with_cells(rows[at], own)) for at, own in edits.changed.items()}
    if is_array(text):
        kept = (
            changed.get(at) or dumped(row) for at, row in rows.items() if at not in edits.removed
        )
        return text.encoded("[\n" + ",\n".join([*kept, *added]) + "\n]\n")
    lines = []
    for at, line in enumerate(text.lines()):
        if at not in edits.removed:
            lines.append(changed.get(at) or line.rstrip("\r\n"))
        lines += added if at == edits.last else []
    return text.encoded(text.line_end.join([*lines, ""]))


def write_parquet(data: LoadedData) -> bytes:
    origin, edits = data.source.origin, corrections(data)
    assert origin is not None
    if not edits:
        return origin.content
    file = io.BytesIO()
    try:
        table = columns_of(origin.content)
        rows = table.take(pa.array(edits.changed, pa.int64())).to_pylist()
        editor = _Editor(data, [*table.slice(0, _EXAMPLE_ROWS).to_pylist(), *rows])
        rows = list(map(editor.with_cells, rows, edits.changed.values()))
        rows += [editor.with_cells({}, cells) for cells in edits.added]
        new = pa.Table.from_pylist(rows, table.schema)
        if not all(map(_is_kept, new.to_pylist(), rows)):
            raise ValueError("a value would be cut short")
        moved = {row: at for at, row in enumerate(edits.changed, len(table))}
        order = [moved.get(row, row) for row in range(len(table)) if row not in edits.removed]
        order += range(len(table) + len(moved), len(table) + len(new))
        parquet.write_table(pa.concat_tables([table, new]).take(order), file)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise NbxError(
            f"An edit does not fit its column's type in the Parquet file ({error}). "
            "Change that edit, or download the data as CSV."
        ) from None
    return file.getvalue()


def _is_kept(stored: Score, given: Score) -> bool:
    """Arrow drops the fraction of a number that goes into a column of integers."""
    cells = dict(_leaves(stored))
    return all(
        cells.get(path) == value
        for path, value in _leaves(given)
        if isinstance(value, float) and isinstance(cells.get(path), int)
    )


class _Editor:
    """Knows where in a record each column is, and what type it has."""

    def __init__(self, data: LoadedData, rows: Iterable[Score]) -> None:
        self._data = data
        self._examples: dict[str, tuple[Path, object]] = {}
        for row in rows:
            for path, value in _leaves(row):
                if example_of([self._examples.get(_name(path), (path, None))[1]]) is None:
                    self._examples[_name(path)] = path, value

    def with_cells(self, row: Score, cells: Cells) -> Score:
        row, is_new = deepcopy(row), not row
        own = {fold(_name(path)): path for path, _ in _leaves(row)}
        exact = {_name(path) for path in own.values()}
        for name, cell in cells.items():
            if is_new and not cell_text(cell):
                continue
            path, example = self._examples.get(name, (tuple(name.split(".")), None))
            *parents, key = path if name in exact else own.get(fold(name), path)
            inner = row
            for parent in parents:
                inner[parent] = inner.get(parent) or {}
                inner = inner[parent]
            inner[key] = in_type_of(example, self._data, name, cell)
        return row


def _leaves(record: Score, above: Path = ()) -> Iterator[tuple[Path, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _name(path: Path) -> str:
    return ".".join(key.strip() for key in path)
