"""The corrected data: the user's file with their edits, or its table in another format.

In the file's own format, whatever no edit touches is copied as it stands.
"""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from pathlib import PurePath
from typing import Any, NamedTuple

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from nbx_widgets.data.columns import joint_of
from nbx_widgets.data.dataset import REMOVED, Dataset
from nbx_widgets.data.formula_escape import escape_formula
from nbx_widgets.data.schema.cells import (
    LISTS,
    SPREADSHEET_ERRORS,
    cell_text,
    fold,
    is_missing_mark,
)
from nbx_widgets.data.schema.notation import example_of, stored_like
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io.formats.structured import attributes_of, is_array, json_records, read_arrow
from nbx_widgets.io.formats.workbook import open_sheet
from nbx_widgets.io.table import Dialect, Format, LoadedData, SourceFile, TextFile

_SUFFIXES = {"CSV": ".csv", "Parquet": ".parquet", "JSON": ".jsonl", "ARFF": ".arff"}
_TEXT_SUFFIXES = {"CSV": (".tsv", ".tab", ".txt"), "JSON": (".json", ".ndjson")}


class Copy(NamedTuple):
    suffix: str
    content: bytes


def to_csv(data: Dataset) -> Copy:
    """Write CSV for spreadsheets.

    A cell that one would run gets a leading apostrophe, which `load` takes off.
    """
    return Copy(_suffix(data, "CSV"), _write_delimited(data, guard=True))


def to_excel(data: Dataset) -> Copy:
    """Write a workbook of one sheet. Its cells are values, never formulas."""
    return Copy(".xlsx", _write_workbook(data))


def exact_copy(data: Dataset) -> Copy:
    """Write the data for programs: in its file's format, and with no cell guarded."""
    form, file = exact_format(data), _file_of(data)
    suffix = _suffix(data, form)
    if not isinstance(data, LoadedData) or file is None or file.format != form:
        return Copy(suffix, _write_delimited(data, guard=False))
    edits = _corrections(data)
    if not edits:
        return Copy(suffix, file.content)
    if form == "CSV":
        return Copy(suffix, _write_delimited(data, guard=False))
    if form == "Parquet":
        return Copy(suffix, _write_parquet(data, file.content, edits))
    assert file.text is not None
    write = _write_json if form == "JSON" else _write_arff
    return Copy(suffix, write(data, file.text, edits))


def exact_format(data: Dataset) -> Format:
    """The format that `exact_copy` writes. A workbook gets CSV, as `to_excel` is its copy."""
    file = _file_of(data)
    return "CSV" if file is None or file.format == "Excel" else file.format


def guarded_cells(data: Dataset) -> int:
    """Count the cells to which `to_csv` adds an apostrophe."""
    if not (file := _delimited_file(data)):
        return sum(escape_formula(cell) != cell for row in _plain_text_rows(data) for cell in row)
    loaded, text, dialect = file
    rows = _corrected_rows(loaded, text, dialect)
    return sum(_guarded(cell, dialect) != cell for row in rows for cell in row.new)


def other_sheets(data: Dataset) -> int:
    """Count the sheets of the data's workbook that `to_excel` leaves out."""
    return len(data.source.sheets[1:]) if isinstance(data, LoadedData) else 0


def _file_of(data: Dataset) -> SourceFile | None:
    return data.source.origin if isinstance(data, LoadedData) else None


def _suffix(data: Dataset, form: Format) -> str:
    if isinstance(data, LoadedData) and (file := data.source.origin) and file.format == form:
        suffix = PurePath(data.source.name.lower().removesuffix(".gz")).suffix
        if suffix in _TEXT_SUFFIXES.get(form, ()):
            return suffix
    return _SUFFIXES[form]


# What the edits changed

_Cells = dict[str, object]


class _Corrections(NamedTuple):
    """The edits, with each row known by its place among all the rows of the file."""

    removed: set[int]
    changed: dict[int, _Cells]  # only the cells that differ
    added: list[_Cells]
    last: int  # the table's last row, after which the added ones go

    def __bool__(self) -> bool:
        return bool(self.removed or self.changed or self.added)


def _corrections(data: LoadedData) -> _Corrections:
    count, places = len(data.examples.frame), data.examples.row_places
    place_of = list(range(count)) if places is None else places.tolist()
    changed: dict[int, _Cells] = {}
    for name in data.frame.columns:
        old, new = (frame[name].iloc[:count] for frame in (data.unedited, data.frame))
        if not old.equals(new):
            for place, was, now in zip(place_of, old.tolist(), new.tolist(), strict=True):
                if was is not now and cell_text(was) != cell_text(now):
                    changed.setdefault(place, {})[name] = now
    added = data.frame.iloc[[row for row in _kept_rows(data).tolist() if row >= count]]
    return _Corrections(
        {place_of[row] for row in np.flatnonzero(data.codes[:count] == REMOVED).tolist()},
        changed,
        [dict(zip(added.columns, row, strict=True)) for row in _tuples(added)],
        place_of[-1],
    )


def _kept_rows(data: Dataset) -> Ints:
    """Find the rows to write. One from a file of queries is kept only once it has a label."""
    is_kept = data.codes != REMOVED
    queries = np.array(data.queries, dtype=np.intp)
    is_kept[queries] = data.codes[queries] >= 0
    return np.flatnonzero(is_kept)


def _as_text(data: Dataset, name: str, cell: object) -> str:
    """Write a cell as text. A list is joined as its column will split it again."""
    if isinstance(cell, LISTS) and name in data.featurizer.columns:
        return joint_of(data.featurizer.columns[name]).join(map(cell_text, cell))
    return cell_text(cell)


class _PlainTable(NamedTuple):
    headings: list[str] | None
    columns: list[str]  # the data's names for them
    rows: Iterator[tuple[object, ...]]


def _plain_table(data: Dataset) -> _PlainTable:
    """Take the header and the rows alone, for a format other than that of the data's file."""
    frame = data.rows_as_written(_kept_rows(data))
    headings: list[str] | None = list(frame.columns)
    if isinstance(data, LoadedData) and data.source.origin:
        table = data.examples
        written = [table.headings.get(name, name) for name in frame.columns]
        headings = written if table.has_header else None
    elif data.id_column is None:
        frame = _with_ids(frame, data)
        headings = list(frame.columns)
    return _PlainTable(headings, list(frame.columns), _tuples(frame))


def _with_ids(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """Put the index in front of the columns, unless it only counted the rows."""
    index = data.source.frame.index if isinstance(data, LoadedData) else data.frame.index
    if index.name in frame.columns:
        return frame
    if index.name is None and index.to_flat_index().equals(pd.RangeIndex(len(index))):
        return frame
    levels = pd.DataFrame(
        [dict(enumerate(key if isinstance(key, tuple) else [key])) for key in frame.index],
        dtype=object,
    )
    names: list[str] = []
    for level in range(levels.shape[1]):
        title = index.names[level] if level < index.nlevels else None
        name = "id" if title is None else str(title)
        while name in names or name in frame.columns:
            name = f"row {name}"
        names.append(name)
    return pd.concat([levels.set_axis(names, axis=1), frame.reset_index(drop=True)], axis=1)


def _tuples(frame: pd.DataFrame) -> Iterator[tuple[object, ...]]:
    # A 32-bit 0.1 would otherwise come out as 0.10000000149011612.
    singles = [name for name, dtype in frame.dtypes.items() if dtype == np.float32]
    exact = frame.astype(dict.fromkeys(singles, str)).astype(dict.fromkeys(singles, float))
    return iter(exact.itertuples(index=False, name=None))


# Delimited text


class _Row(NamedTuple):
    text: str  # as in the file; for an added row, that of the row before it
    old: list[str]
    new: list[str]


def _write_delimited(data: Dataset, *, guard: bool) -> bytes:
    if not (file := _delimited_file(data)):
        return _write_plain(data, guard)
    loaded, text, dialect = file
    end, pieces = text.line_end, list[str]()
    for row in _corrected_rows(loaded, text, dialect):
        new = [_guarded(cell, dialect) for cell in row.new] if guard else row.new
        if pieces and not pieces[-1].endswith(("\n", "\r")):
            pieces.append(end)
        pieces.append(row.text if new == row.old else _rewritten(row._replace(new=new), dialect))
    return text.encoded("".join(pieces))


def _delimited_file(data: Dataset) -> tuple[LoadedData, TextFile, Dialect] | None:
    if isinstance(data, LoadedData) and (file := data.source.origin) and file.text and file.dialect:
        return data, file.text, file.dialect
    return None


def _corrected_rows(data: LoadedData, text: TextFile, dialect: Dialect) -> Iterator[_Row]:
    edits, places = _corrections(data), data.examples.column_places

    def with_cells(old: list[str], cells: _Cells) -> list[str]:
        return _put(old, {places[name]: _as_text(data, name, cell) for name, cell in cells.items()})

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


def _plain_text_rows(data: Dataset) -> Iterator[list[str]]:
    headings, columns, rows = _plain_table(data)
    if headings:
        yield headings
    for row in rows:
        yield [_as_text(data, name, cell) for name, cell in zip(columns, row, strict=True)]


def _write_plain(data: Dataset, guard: bool) -> bytes:
    file, rows = io.StringIO(newline=""), _plain_text_rows(data)
    csv.writer(file).writerows((map(escape_formula, row) for row in rows) if guard else rows)
    # Without the mark, Excel guesses another encoding.
    return file.getvalue().encode("utf-8-sig" if guard else "utf-8", errors="replace")


# JSON and Parquet, whose rows are nested records

_Record = dict[str, Any]
_KeyPath = tuple[str, ...]
_EXAMPLE_ROWS = 2_000


def _write_json(data: LoadedData, text: TextFile, edits: _Corrections) -> bytes:
    found = list(json_records(text, json.JSONDecoder(strict=False)))
    rows = dict(enumerate(record for _, record in found)) if is_array(text) else dict(found)
    editor = _RecordEditor(data, rows.values())

    def dumped(record: _Record) -> str:
        return json.dumps(record, ensure_ascii=text.raw.isascii())

    added = [dumped(editor.with_cells({}, cells)) for cells in edits.added]
    changed = {
        at: dumped(editor.with_cells(rows[at], row_edits))
        for at, row_edits in edits.changed.items()
    }
    if is_array(text):
        kept = (
            changed.get(at) or dumped(row) for at, row in rows.items() if at not in edits.removed
        )
        return text.encoded("[\n" + ",\n".join([*kept, *added]) + "\n]\n")
    lines = []
    for at, line in enumerate(text.lines()):
        if at not in edits.removed:
            lines.append(changed.get(at) or line.rstrip("\r\n"))
        if at == edits.last:
            lines += added
    return text.encoded(text.line_end.join([*lines, ""]))


def _write_parquet(data: LoadedData, content: bytes, edits: _Corrections) -> bytes:
    file = io.BytesIO()
    try:
        table = read_arrow(content)
        rows = table.take(pa.array(edits.changed, pa.int64())).to_pylist()
        editor = _RecordEditor(data, [*table.slice(0, _EXAMPLE_ROWS).to_pylist(), *rows])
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

    def __init__(self, data: LoadedData, rows: Iterable[_Record]) -> None:
        self._data = data
        self._examples: dict[str, tuple[_KeyPath, object]] = {}
        for row in rows:
            for path, value in _leaves(row):
                if example_of([self._examples.get(_column_at(path), (path, None))[1]]) is None:
                    self._examples[_column_at(path)] = path, value

    def with_cells(self, row: _Record, cells: _Cells) -> _Record:
        row, is_new = deepcopy(row), not row
        paths = {fold(_column_at(path)): path for path, _ in _leaves(row)}
        exact = {_column_at(path) for path in paths.values()}
        for name, cell in cells.items():
            if is_new and not cell_text(cell):
                continue
            path, example = self._examples.get(name, (tuple(name.split(".")), None))
            *parents, key = path if name in exact else paths.get(fold(name), path)
            inner = row
            for parent in parents:
                inner[parent] = inner.get(parent) or {}
                inner = inner[parent]
            inner[key] = stored_like(example, cell, self._data.notation_of(name))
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


def _write_arff(data: LoadedData, text: TextFile, edits: _Corrections) -> bytes:
    names = list(data.frame.columns)
    lines = [line.rstrip("\r\n") for line in text.lines()]
    words = [line.strip().lower() for line in lines]
    start = next(at for at, line in enumerate(words) if line.startswith("@data")) + 1
    rows = [at for at in range(start, len(lines)) if words[at][:1] not in ("", "%")]

    def value(name: str, cell: object) -> str:
        written = _as_text(data, name, cell)
        if not written:
            return "?"
        return "'?'" if written == "?" else str(arff.encode_string(written))

    def whole(cells: _Cells) -> str:
        return ",".join(value(name, cells[name]) for name in names)

    for row, cells in edits.changed.items():
        line = lines[rows[row]]
        if words[rows[row]].startswith("{"):  # a sparse row is written out
            line = whole(data.cells_of(row))
        else:
            for name, found in reversed(list(zip(names, _ARFF_VALUE.finditer(line), strict=False))):
                if name in cells:
                    line = line[: found.start()] + value(name, cells[name]) + line[found.end() :]
        lines[rows[row]] = line

    declared = [at for at in range(start) if words[at].startswith("@attribute")]
    for at, (name, kind) in zip(declared, attributes_of(text), strict=True):
        if isinstance(kind, list):
            used = (cells.get(name) for cells in [*edits.changed.values(), *edits.added])
            fresh = {value(name, cell) for cell in used if _as_text(data, name, cell) not in kind}
            before, _, after = lines[at].rpartition("}")
            lines[at] = ",".join([before, *sorted(fresh - {"?"})]) + "}" + after

    removed = {rows[row] for row in edits.removed}
    kept = [line for at, line in enumerate(lines) if at not in removed]
    return text.encoded(text.line_end.join([*kept, *map(whole, edits.added), ""]))


# Excel

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_LONG_INTEGER = re.compile(r"-?[0-9]{16,}")  # Excel keeps 15 digits
_MOMENT_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class _Cell(NamedTuple):
    value: object
    number_format: str | int = 0  # its code, or its number among Excel's own
    is_error: bool = False


class _Exact(float):
    """A float that is written in full. XlsxWriter writes 16 digits, and it may need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).removesuffix(".0")


def _write_workbook(data: Dataset) -> bytes:
    from xlsxwriter import Workbook  # only a download needs it

    title, header, rows = "Data", 0, _plain_sheet_rows(data)
    if isinstance(data, LoadedData):
        header = 0 if data.examples.has_header else -1
        if data.source.sheet is not None:
            title, rows = data.source.sheet, _edited_sheet_rows(data)
            header += data.examples.header_place or 0
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        sheet, formats = book.add_worksheet(re.sub(r"[][:*?/\\]|^'|'$", " ", title)[:31]), {}
        for line, row in enumerate(rows):
            if line >= _EXCEL_ROWS or len(row) > _EXCEL_COLUMNS:
                raise NbxError(
                    f"An Excel sheet holds {_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns, "
                    "and this data has more. Download it as CSV."
                )
            for place, cell in enumerate(row):
                code = cell.number_format or _moment_format(cell.value) or 0
                if code and code not in formats:
                    formats[code] = book.add_format({"num_format": code})
                _write_cell(sheet, line, place, cell, formats.get(code))
                if code and line == header + 1:  # or a date would show as ########
                    sheet.set_column(place, place, 19 if isinstance(cell.value, datetime) else 12)
        sheet.freeze_panes(header + 1, 0)
    return file.getvalue()


def _edited_sheet_rows(data: LoadedData) -> Iterator[Sequence[_Cell]]:
    """The sheet that was read, with its titles and totals."""
    assert data.source.origin is not None
    sheet = open_sheet(data.source.origin.content, data.source.name, data.source.sheet)
    edits, places, first = _corrections(data), data.examples.column_places, sheet.first_column
    styles, formats, errors = sheet.styles(), sheet.survey.formats, sheet.survey.errors
    rows = [
        [
            _Cell(errors.get((line, at), value), formats[style], (line, at) in errors)
            for at, (value, style) in enumerate(zip(row, styles[line].tolist(), strict=True), first)
        ]
        for line, row in enumerate(sheet.rows())
    ]
    assert data.examples.row_places is not None
    lines = data.examples.row_places.tolist()

    def example_in(place: int) -> _Cell:
        column = (rows[line][place] for line in lines)
        filled = (cell for cell in column if not is_missing_mark(cell_text(cell.value)))
        return next(filled, _Cell(""))

    examples = {name: example_in(place) for name, place in places.items()}

    def with_cells(row: list[_Cell], cells: _Cells) -> list[_Cell]:
        row = list(row)
        for name, cell in cells.items():
            example, old = examples[name], row[places[name]]
            value = stored_like(example.value, _unlisted(data, name, cell), data.notation_of(name))
            row[places[name]] = _Cell(value, old.number_format or example.number_format)
        return [_Cell("")] * first + row

    for line, row in enumerate(rows):
        if line not in edits.removed:
            yield with_cells(row, edits.changed.get(line, {}))
        if line == edits.last:
            yield from (with_cells([_Cell("")] * len(row), added) for added in edits.added)


def _plain_sheet_rows(data: Dataset) -> Iterator[Sequence[_Cell]]:
    headings, columns, rows = _plain_table(data)
    notations = list(map(data.notation_of, columns))
    file = _file_of(data)
    is_all_text = file is not None and file.text is not None
    # Beside decimal commas, 1.234 in a column that is not read may be either number.
    has_commas = any(getattr(each, "mark", None) == "," for each in notations)

    def cell_of(name: str, notation: object, cell: object) -> _Cell:
        if isinstance(cell, str) and is_all_text and not is_missing_mark(cell):
            if isinstance(notation, NumberNotation) and not _LONG_INTEGER.fullmatch(cell):
                return _Cell(notation.read(cell), _number_format(notation))
            if _is_lossless(cell) and not (has_commas and "." in cell):
                return _Cell(float(cell))
        return _Cell(_unlisted(data, name, cell))

    if headings:
        yield list(map(_Cell, headings))
    for row in rows:
        yield list(map(cell_of, columns, notations, row))


def _unlisted(data: Dataset, name: str, cell: object) -> object:
    return _as_text(data, name, cell) if isinstance(cell, LISTS) else cell


def _number_format(notation: NumberNotation) -> str | int:
    """Make a format with the unit as a literal, so that 5% stays the number 5."""
    if not notation.unit:
        return 0
    digits = f"#,##0.{'0' * notation.decimals}" if notation.decimals else "General"
    return f'"{notation.before}"{digits}"{notation.after}"'.replace('""', "")


def _is_lossless(text: str) -> bool:
    """Tell whether a spreadsheet's number loses nothing: "007" and a 20-digit id stay text."""
    if not _PLAIN_NUMBER.fullmatch(text) or len(text) > 25:
        return False
    return cell_text(float(text)) == text and not _LONG_INTEGER.fullmatch(text)


def _moment_format(value: object) -> str | None:
    """Choose the format of a date or time that Excel can hold, or return None."""
    if not isinstance(value, date | time | timedelta) or not cell_text(value):
        return None
    is_negative = isinstance(value, timedelta) and value < timedelta(0)
    if is_negative or getattr(value, "tzinfo", None) or getattr(value, "year", 1900) < 1900:
        return None
    return next(code for kind, code in _MOMENT_FORMATS.items() if isinstance(value, kind))


def _write_cell(sheet: Any, line: int, place: int, cell: _Cell, style: Any) -> None:
    value, text = cell.value, cell_text(cell.value)
    # Excel counts as UTF-16 does, where an emoji is two.
    if (length := len(text.encode("utf-16-le", errors="replace")) // 2) > _EXCEL_CHARACTERS:
        raise NbxError(
            f"Row {line + 1:,} has a cell of {length:,} characters as Excel counts them, and it "
            f"holds {_EXCEL_CHARACTERS:,}. Download the data as CSV."
        )
    if not text:
        sheet.write_blank(line, place, None, style)
    elif cell.is_error and text.lower() in SPREADSHEET_ERRORS:
        sheet.write_formula(line, place, text, style, text)  # the only way to write an error value
    elif isinstance(value, bool | np.bool_):
        sheet.write_boolean(line, place, bool(value), style)
    elif _moment_format(value):
        sheet.write_datetime(line, place, value, style)
    elif _is_number(value):
        sheet.write_number(line, place, _Exact(text), style)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(line, place, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(line, place, text.encode(errors="replace").decode(), style)


def _is_number(value: object) -> bool:
    if isinstance(value, int | np.integer):
        return not _LONG_INTEGER.fullmatch(str(value))
    return isinstance(value, Real | Decimal) and math.isfinite(value)
