"""A copy as delimited text: the user's own lines with the changes spliced in, or plain CSV."""

import csv
import io
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from nbx_widgets.data.formula_escape import escape_formula
from nbx_widgets.io.copies.revision import Cells, Revision
from nbx_widgets.io.table import NO_DELIMITER, Dialect, TextFile


class _Row(NamedTuple):
    text: str  # as in the file; for an added row, that of the row before it
    old: list[str]
    new: list[str]


def own_file(revision: Revision) -> tuple[TextFile, Dialect] | None:
    """Return the user's file, if it is delimited text that can take the changes."""
    file = revision.table.origin
    if not (revision.fits_file and file and file.text and file.dialect):
        return None
    is_rigid = file.dialect.delimiter == NO_DELIMITER or file.dialect.quoting == "none"
    return None if revision.new_columns and is_rigid else (file.text, file.dialect)


def edited_text(revision: Revision, text: TextFile, dialect: Dialect, *, guard: bool) -> str:
    end, pieces = text.line_end, list[str]()
    for row in _edited_rows(revision, text, dialect):
        new = [_guarded(cell, dialect) for cell in row.new] if guard else row.new
        if pieces and not pieces[-1].endswith(("\n", "\r")):
            pieces.append(end)
        pieces.append(row.text if new == row.old else _rewritten(row._replace(new=new), dialect))
    return "".join(pieces)


def plain_csv(revision: Revision, *, guard: bool) -> str:
    file, rows = io.StringIO(newline=""), _plain_rows(revision)
    csv.writer(file).writerows((map(escape_formula, row) for row in rows) if guard else rows)
    return file.getvalue()


def guarded_cells(revision: Revision) -> int:
    if not (file := own_file(revision)):
        return sum(escape_formula(cell) != cell for row in _plain_rows(revision) for cell in row)
    rows = _edited_rows(revision, *file)
    return sum(_guarded(cell, file[1]) != cell for row in rows for cell in row.new)


def _plain_rows(revision: Revision) -> Iterator[list[str]]:
    if headings := revision.headings:
        yield headings
    for row in revision.public_rows():
        yield list(map(revision.text, revision.public_columns, row))


def _edited_rows(revision: Revision, text: TextFile, dialect: Dialect) -> Iterator[_Row]:
    (changed, added), places = revision.cells_to_write(), revision.column_places
    width = len(revision.new_columns) and places[revision.new_columns[0]]

    def written(name: str, cell: object) -> str:
        if isinstance(cell, float) and name in revision.new_columns and revision.has_decimal_commas:
            return revision.text(name, cell).replace(".", ",")
        return revision.text(name, cell)

    def with_cells(old: list[str], cells: Cells) -> list[str]:
        return _put(old, {places[name]: written(name, cell) for name, cell in cells.items()})

    for place, (cells, lines) in enumerate(dialect.rows(text.lines())):
        row = _Row("".join(lines), cells, cells)
        if place == revision.table.header_place and len(cells) < width:
            # R's write.table gives the row names no heading.
            yield row._replace(new=[*cells, *revision.new_columns])
        elif place in changed:
            yield row._replace(new=with_cells(cells, changed[place]))
        elif place not in revision.removed:
            yield row
        if place == revision.row_places[-1]:
            for new in added:
                yield row._replace(new=with_cells([""] * len(cells), new))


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
