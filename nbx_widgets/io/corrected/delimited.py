"""The corrected data as delimited text. What no edit touches is copied as it stands."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.formula_escape import escape_formula
from nbx_widgets.io.corrected.corrections import Cells, as_text, corrections, plain_table
from nbx_widgets.io.dialect import Dialect
from nbx_widgets.io.loaded import LoadedData
from nbx_widgets.io.text import Text


class _Row(NamedTuple):
    text: str  # as in the file; for an added row, that of the row before it
    old: list[str]
    new: list[str]


def write(data: Dataset, *, guard: bool) -> bytes:
    if not (file := _own_file(data)):
        return _write_plain(data, guard)
    loaded, text, dialect, content = file
    if not guard and not corrections(loaded):
        return content
    end, pieces = text.line_end, list[str]()
    for row in _corrected_rows(loaded, text, dialect):
        new = [_guarded(cell, dialect) for cell in row.new] if guard else row.new
        if pieces and not pieces[-1].endswith(("\n", "\r")):
            pieces.append(end)
        pieces.append(row.text if new == row.old else _rewritten(row._replace(new=new), dialect))
    return text.encoded("".join(pieces))


def count_guarded(data: Dataset) -> int:
    if not (file := _own_file(data)):
        return sum(escape_formula(cell) != cell for row in _plain_rows(data) for cell in row)
    loaded, text, dialect, _ = file
    rows = _corrected_rows(loaded, text, dialect)
    return sum(_guarded(cell, dialect) != cell for row in rows for cell in row.new)


def _own_file(data: Dataset) -> tuple[LoadedData, Text, Dialect, bytes] | None:
    if not isinstance(data, LoadedData):
        return None
    if (origin := data.source.origin) and origin.text and origin.dialect:
        return data, origin.text, origin.dialect, origin.content
    return None


def _corrected_rows(data: LoadedData, text: Text, dialect: Dialect) -> Iterator[_Row]:
    edits, places = corrections(data), data.examples.column_places

    def with_cells(old: list[str], cells: Cells) -> list[str]:
        return _put(old, {places[name]: as_text(data, name, cell) for name, cell in cells.items()})

    for place, (cells, lines) in enumerate(dialect.rows(text.lines())):
        row = _Row("".join(lines), cells, cells)
        if place in edits.changed and place not in edits.removed:
            yield row._replace(new=with_cells(cells, edits.changed[place]))
        elif place not in edits.removed:
            yield row
        if place == edits.last:
            for added in edits.added:
                yield row._replace(new=with_cells([""] * len(cells), added))


def _put(row: list[str], cells: Mapping[int, str]) -> list[str]:
    row = row + [""] * (max(cells) + 1 - len(row))
    for place, cell in cells.items():
        # An apostrophe of the user's own must not pass for a guard.
        row[place] = escape_formula(cell) if cell.startswith("'") else cell
    return row


def _guarded(cell: str, dialect: Dialect) -> str:
    if cell.startswith("'"):
        return cell
    # A spreadsheet takes off quotes that this file has as mere characters.
    seen = cell.lstrip('"') if dialect.quoting == "none" else cell
    return cell if escape_formula(seen) == seen else f"'{cell}"


def _rewritten(row: _Row, dialect: Dialect) -> str:
    body = row.text.removesuffix("\n").removesuffix("\r")
    fields = dialect.fields(body)
    old = row.old if len(fields) == len(row.old) else []
    written = [
        fields[at]
        if at < len(old) and cell == old[at]
        else dialect.field(cell, *fields[at : at + 1])
        for at, cell in enumerate(row.new)
    ]
    return dialect.delimiter.join(written) + row.text[len(body) :]


def _plain_rows(data: Dataset) -> Iterator[list[str]]:
    headings, columns, rows = plain_table(data)
    if headings:
        yield headings
    for row in rows:
        yield [as_text(data, name, cell) for name, cell in zip(columns, row, strict=True)]


def _write_plain(data: Dataset, guard: bool) -> bytes:
    file, rows = io.StringIO(newline=""), _plain_rows(data)
    csv.writer(file).writerows((map(escape_formula, row) for row in rows) if guard else rows)
    # Without the mark, Excel guesses another encoding.
    return file.getvalue().encode("utf-8-sig" if guard else "utf-8", errors="replace")
