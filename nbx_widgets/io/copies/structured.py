"""A copy of a JSON, Parquet or ARFF file, in which each column keeps its type."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

import arff
import pyarrow as pa
from pyarrow import parquet

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.notation import example_of, stored_like
from nbx_widgets.errors import NbxError
from nbx_widgets.io.copies.revision import Cells, Revision
from nbx_widgets.io.formats.structured import attributes_of, is_array, json_records, read_arrow
from nbx_widgets.io.table import TextFile

# JSON and Parquet, whose rows are nested records

_Record = dict[str, Any]
_KeyPath = tuple[str, ...]
_EXAMPLE_ROWS = 2_000


def json_copy(revision: Revision, text: TextFile) -> str:
    found = list(json_records(text, json.JSONDecoder(strict=False)))
    rows = dict(enumerate(record for _, record in found)) if is_array(text) else dict(found)
    editor = _RecordEditor(revision, rows.values())
    changed_cells, added_cells = revision.cells_to_write()

    def dumped(record: _Record) -> str:
        return json.dumps(record, ensure_ascii=text.raw.isascii())

    added = [dumped(editor.with_cells({}, cells)) for cells in added_cells]
    changed = {
        at: dumped(editor.with_cells(rows[at], row_edits))
        for at, row_edits in changed_cells.items()
    }
    if is_array(text):
        kept = (
            changed.get(at) or dumped(row) for at, row in rows.items() if at not in revision.removed
        )
        return "[\n" + ",\n".join([*kept, *added]) + "\n]\n"
    lines = []
    for at, line in enumerate(text.lines()):
        if at not in revision.removed:
            lines.append(changed.get(at) or line.rstrip("\r\n"))
        if at == revision.row_places[-1]:
            lines += added
    return text.line_end.join([*lines, ""])


def parquet_copy(revision: Revision, content: bytes) -> bytes:
    file = io.BytesIO()
    try:
        table = read_arrow(content)
        rows = table.take(pa.array(revision.changed, pa.int64())).to_pylist()
        editor = _RecordEditor(revision, [*table.slice(0, _EXAMPLE_ROWS).to_pylist(), *rows])
        rows = list(map(editor.with_cells, rows, revision.changed.values()))
        rows += [editor.with_cells({}, cells) for cells in revision.added]
        table = _with_room_for_texts(table, rows)
        new = pa.Table.from_pylist(rows, table.schema)
        if not all(map(_is_kept, new.to_pylist(), rows)):
            raise ValueError("a value would be cut short")
        moved = {row: at for at, row in enumerate(revision.changed, len(table))}
        order = [moved.get(row, row) for row in range(len(table)) if row not in revision.removed]
        order += range(len(table) + len(moved), len(table) + len(new))
        table = pa.concat_tables([table, new]).take(order)
        for name in revision.new_columns:
            table = table.append_column(name, pa.array(revision.frame[name], from_pandas=True))
        parquet.write_table(table, file)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise NbxError(
            f"An edit does not fit its column's type in the Parquet file ({error}). "
            "Change that edit, or download the data as CSV."
        ) from None
    return file.getvalue()


def _with_room_for_texts(table: Any, rows: Sequence[_Record]) -> Any:
    """Let an empty column take text, such as the first labels. Its type was only a guess."""
    for place, name in enumerate(table.column_names):
        is_empty = table[place].null_count == len(table)
        if is_empty and any(isinstance(row.get(name), str) for row in rows):
            table = table.set_column(place, name, pa.nulls(len(table), pa.string()))
    return table


def _is_kept(stored: _Record, given: _Record) -> bool:
    """Arrow drops the fraction of a number that goes into a column of integers."""
    cells = dict(_leaves(stored))
    return all(
        cells.get(path) == value
        for path, value in _leaves(given)
        if isinstance(value, float) and isinstance(cells.get(path), int)
    )


class _RecordEditor:
    """An editor of nested records, which knows each column's place and type."""

    def __init__(self, revision: Revision, rows: Iterable[_Record]) -> None:
        self._revision = revision
        self._examples: dict[str, tuple[_KeyPath, object]] = {}
        for row in rows:
            for path, value in _leaves(row):
                if example_of([self._examples.get(_column_at(path), (path, None))[1]]) is None:
                    self._examples[_column_at(path)] = path, value

    def with_cells(self, row: _Record, cells: Cells) -> _Record:
        row, is_new = deepcopy(row), not row
        paths = {fold(_column_at(path)): path for path, _ in _leaves(row)}
        exact = {_column_at(path) for path in paths.values()}
        for name, cell in cells.items():
            if name in self._revision.new_columns:
                row[name] = cell if cell_text(cell) else None
                continue
            if is_new and not cell_text(cell):
                continue
            path, example = self._examples.get(name, (tuple(name.split(".")), None))
            *parents, key = path if name in exact else paths.get(fold(name), path)
            inner = row
            for parent in parents:
                inner[parent] = inner.get(parent) or {}
                inner = inner[parent]
            is_label = name not in self._revision.joints and not isinstance(cell, list)
            if is_label and isinstance(example, list):  # ["spam"] was read as spam
                cell = [cell] if cell_text(cell) else []
            inner[key] = stored_like(example, cell, self._revision.notations.get(name))
        return row


def _leaves(record: _Record, above: _KeyPath = ()) -> Iterator[tuple[_KeyPath, object]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def _column_at(path: _KeyPath) -> str:
    return ".".join(key.strip() for key in path)


# ARFF

_ARFF_VALUE = re.compile(
    r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[^\s,]++(?: ++[^\s,%]++)*+"""
)


def arff_copy(revision: Revision, text: TextFile) -> str:
    names, new = list(revision.table.frame.columns), revision.new_columns
    changed, added = revision.cells_to_write()
    lines = [line.rstrip("\r\n") for line in text.lines()]
    words = [line.strip().lower() for line in lines]
    start = next(at for at, line in enumerate(words) if line.startswith("@data")) + 1
    rows = [at for at in range(start, len(lines)) if words[at][:1] not in ("", "%")]

    def value(name: str, cell: object) -> str:
        written = revision.text(name, cell)
        if not written:
            return "?"
        return "'?'" if written == "?" else str(arff.encode_string(written))

    def whole(cells: Cells) -> str:
        return ",".join(value(name, cells[name]) for name in (*names, *new))

    for row, cells in changed.items():
        line = lines[rows[row]]
        if words[rows[row]].startswith("{"):  # a sparse row is written out
            line = whole(dict(zip(names, revision.table.frame.iloc[row], strict=True)) | cells)
        else:
            values = list(zip(names, _ARFF_VALUE.finditer(line), strict=False))
            end = values[-1][1].end()
            line = ",".join([line[:end], *(value(name, cells[name]) for name in new)]) + line[end:]
            for name, found in reversed(values):
                if name in cells:
                    line = line[: found.start()] + value(name, cells[name]) + line[found.end() :]
        lines[rows[row]] = line

    declared = [at for at in range(start) if words[at].startswith("@attribute")]
    for at, (name, kind) in zip(declared, attributes_of(text), strict=True):
        if isinstance(kind, list):
            used = (cells.get(name) for cells in [*changed.values(), *added])
            fresh = {value(name, cell) for cell in used if revision.text(name, cell) not in kind}
            before, _, after = lines[at].rpartition("}")
            lines[at] = ",".join([before, *sorted(fresh - {"?"})]) + "}" + after
    for name in new:
        kind = "numeric" if revision.frame[name].dtype.kind in "iuf" else "string"
        lines[declared[-1]] += f"{text.line_end}@attribute {arff.encode_string(name)} {kind}"

    removed = {rows[row] for row in revision.removed}
    kept = [line for at, line in enumerate(lines) if at not in removed]
    return text.line_end.join([*kept, *map(whole, added), ""])
