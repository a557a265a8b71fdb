"""The formats that name their own columns: JSON, Parquet and ARFF."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

import arff
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, parquet

from nbx_widgets.data.schema.cells import cell_text, flattened, fold
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.layout import gather
from nbx_widgets.io.table import SourceFile, Table, TextFile

# JSON Lines, and a JSON array of objects

_BETWEEN_OBJECTS = re.compile(rb"\}\s*+,\s*+\{")
_BEFORE_ITEM = re.compile(r"[\s,]*+")
_READ_AT_ONCE = 1_000_000
# Integers stay text, so that no digit of a long id is lost.
_DECODER = json.JSONDecoder(parse_int=str, strict=False)


def read_json_lines(text: TextFile) -> Table:
    columns: dict[str, list[object]] = {}
    spellings: dict[str, str] = {}
    places: list[int] = []
    for place, record in json_records(text):
        rows = len(places)
        if not isinstance(record, dict):
            raise NbxError(f'Row {rows + 1:,} of {text.name} is not an object like {{"a": 1}}.')
        try:
            cells = dict(_flat_cells(record))
        except RecursionError:
            raise _too_deep(place, text) from None
        for key, cell in cells.items():
            # "Text" in one row and "text" in another are one column, but not in the same row.
            if key not in columns:
                first = spellings.setdefault(fold(key), key)
                if first not in cells and len(columns[first]) <= rows:
                    key = first
            if key not in columns:
                limits.check_shape(rows + 1, len(columns) + 1, text.name)
            column = columns.setdefault(key, [])
            column += [""] * (rows - len(column))
            column.append(cell)
        places.append(place)
        limits.check_shape(rows + 1, len(columns), text.name)
    if len(places) == 1 and record and all(isinstance(value, dict) for value in record.values()):
        raise NbxError(f'{text.name} is one object, not one a row. Save it with orient="records".')
    numbers = {}
    for key, column in columns.items():
        column += [""] * (len(places) - len(column))
        if any(isinstance(cell, float) for cell in column):
            numbers[key] = pd.Series([c if isinstance(c, float) else math.nan for c in column])
            column[:] = (cell_text(cell) if isinstance(cell, float) else cell for cell in column)
    return Table(
        pd.DataFrame(columns),
        text.name,
        origin=SourceFile("JSON", text.raw, text=text),
        row_places=None if is_array(text) else np.array(places),
        numbers=numbers,
    )


def is_array(text: TextFile) -> bool:
    return text.opening.lstrip().startswith("[")


def json_records(text: TextFile, decoder: json.JSONDecoder = _DECODER) -> Iterator[tuple[int, Any]]:
    """Yield each row, with the line on which it starts, counted from 0."""
    if is_array(text):
        gaps = islice(_BETWEEN_OBJECTS.finditer(text.raw), limits.ROWS.most)
        limits.ROWS.check(sum(1 for _ in gaps) + 1, text.name)
        yield from _array_items(text, decoder)
        return
    limits.ROWS.check(max(text.raw.count(b"\n"), text.raw.count(b"\r")), text.name)
    for place, line in enumerate(text.lines()):
        if line.strip() and not line.lstrip().startswith(("//", "#", "```")):
            try:
                yield place, decoder.decode(line.rstrip().removesuffix(","))
            except json.JSONDecodeError as error:
                raise _invalid(error, place, text) from None
            except RecursionError:
                raise _too_deep(place, text) from None


def _array_items(text: TextFile, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """Yield an array's items one at a time, as all of them take many times the file's size."""
    stream, longest = text.stream(), limits.ROW_MB.most * limits.MEGABYTE
    window = text.read(stream, _READ_AT_ONCE)
    at, place = window.index("[") + 1, 0  # `place` is the line on which the window starts
    while True:
        at = _BEFORE_ITEM.match(window, at).end()  # type: ignore[union-attr]
        if window.startswith("]", at):
            if (window[at + 1 :] + text.read(stream, _READ_AT_ONCE)).strip():
                raise NbxError(f"{text.name} goes on after its array. Write one object a line.")
            return
        try:
            item, at = decoder.raw_decode(window, at)
        except RecursionError:
            raise _too_deep(place + window.count("\n", 0, at), text) from None
        except json.JSONDecodeError as error:
            rest = window[at:]
            if error.pos > len(window) - 10 or error.msg.startswith("Unterminated"):
                limits.ROW_MB.check(len(rest) / limits.MEGABYTE, text.name)
                wanted = min(max(len(rest), _READ_AT_ONCE), longest + 1 - len(rest))
                if more := text.read(stream, wanted):
                    window, at, place = rest + more, 0, place + window.count("\n", 0, at)
                    continue
            raise _invalid(error, place, text) from None
        yield place, item


def _invalid(error: json.JSONDecodeError, place: int, text: TextFile) -> NbxError:
    return NbxError(
        f"Line {place + error.lineno:,} of {text.name} is not valid JSON ({error.msg} at "
        f"character {error.colno:,}). Write one whole object a line."
    )


def _too_deep(place: int, text: TextFile) -> NbxError:
    return NbxError(f"Line {place + 1:,} of {text.name} is nested too deeply. Flatten it.")


def _flat_cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        name = prefix + _json_text(key).strip()
        if isinstance(value, dict):
            yield from _flat_cells(value, f"{name}.")
        elif isinstance(value, list):
            yield name, list(map(_json_text, value))
        else:
            yield name, value if isinstance(value, float) else _json_text(value)


def _json_text(value: object) -> str:
    # JSON can hold half an emoji, which nothing downstream can encode.
    return cell_text(value).encode(errors="replace").decode()


# Parquet

_ROWS_AT_ONCE = 2_048


def read_parquet(raw: bytes, name: str) -> Table:
    try:
        _check_parquet_size(raw, name)
        columns = flattened(read_arrow(raw))
        readable = pa.Table.from_arrays(list(map(_readable, columns.columns)), columns.column_names)
        frame = frame_of(readable)
    except (pa.ArrowException, LookupError, OSError, OverflowError, ValueError) as error:
        raise NbxError(f"{name} is a damaged Parquet file ({error}). Get a new copy.") from None
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise NbxError(f"Two columns of {name} are named {twice!r}. Rename one.")
    return Table(frame, name, origin=SourceFile("Parquet", raw))


def read_arrow(raw: bytes, int96_unit: str = "us") -> Any:
    """Read Parquet as an Arrow table. In nanoseconds, dates after 2262 would wrap round."""
    return parquet.ParquetFile(pa.BufferReader(raw), coerce_int96_timestamp_unit=int96_unit).read()


def frame_of(columns: Any) -> pd.DataFrame:
    frame: pd.DataFrame = columns.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    return frame


def _readable(column: Any) -> Any:
    if column.type == pa.time64("ns"):  # Python's times end at microseconds
        return column.cast(pa.time64("us"), safe=False)
    if column.type in (pa.binary(), pa.large_binary()):  # as Hive and Impala store strings
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.large_string())
    return column


def _check_parquet_size(raw: bytes, name: str) -> None:
    about = parquet.ParquetFile(pa.BufferReader(raw)).metadata
    limits.check_shape(about.num_rows, about.num_columns, name)
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(about.num_columns)]
    limits.CELLS.check(sum(chunk.num_values for chunk in chunks), name)
    limits.UNPACKED_MB.check(sum(g.total_byte_size for g in groups) / limits.MEGABYTE, name)
    # The declared size counts a repeated value once. So measure it, without repeating any.
    repeated = sorted({chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page})
    file, size = parquet.ParquetFile(pa.BufferReader(raw), read_dictionary=repeated), 0
    for group in range(about.num_row_groups):
        for batch in file.iter_batches(_ROWS_AT_ONCE, row_groups=[group]):
            size += sum(map(_unpacked_size, batch.columns))
            limits.UNPACKED_MB.check(size / limits.MEGABYTE, name)


def _unpacked_size(values: Any) -> int:
    if pa.types.is_struct(values.type):
        return sum(map(_unpacked_size, values.flatten()))
    if pa.types.is_nested(values.type):
        return _unpacked_size(values.values)
    if pa.types.is_dictionary(values.type):
        with suppress(pa.ArrowNotImplementedError):  # only text has lengths
            lengths = compute.binary_length(values.dictionary).take(values.indices)
            return int(compute.sum(lengths).as_py() or 0)
    return int(values.nbytes)


# Weka's ARFF, dense and sparse

_KEYWORD = re.compile(r"\s*(@\w+)\s+")
# Weka allows these, and the library does not.
_BEFORE_COMMENT = re.compile(r"""((?:[^%'"]|'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")*?)\s%""")
_GAP = re.compile(
    r"""(?P<quoted>'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+")|[ \t]*+,[ \t]*+| *+\t[ \t]*+"""
)
_DATE_ORDER = re.compile(r"""\s(?i:date)\s+["']?([dM])""")
_TIGHT_BRACE = re.compile(r"""^(@attribute (?:'[^']*'|"[^"]*"|[^\s{'"]+))\{""", re.IGNORECASE)
# The library knows no dates, and cuts the fractions off "integer" values, which Weka keeps.
_RETYPED = re.compile(
    r"""(@attribute (?:'.*?'|".*?"|\S+)\s+)(?:(date)\b|integer\b|real\b|numeric\b).*""",
    re.IGNORECASE,
)


def read_arff(text: TextFile) -> Table:
    headings = sum(text.raw.count(start) for start in (b"\n@", b"\n%")) + 1
    limits.ROWS.check(text.raw.count(b"\n") - headings, text.name)
    try:
        content = arff.load(_arff_lines(text), return_type=arff.DENSE_GEN)
        # A sparse row of two bytes may stand for thousands of cells.
        limits.CELLS.check(text.raw.count(b"\n{") * len(content["attributes"]), text.name)
        rows = (
            [cell_text(value) for value in row] for row in _arff_rows(content["data"], text.name)
        )
        cells = gather(rows, text.name).cells
    except (arff.ArffException, ValueError, IndexError) as error:
        raise NbxError(f"{text.name} is not valid ARFF: {error} Correct its header.") from None
    origin = SourceFile("ARFF", text.raw, text=text)
    if cells.empty:
        return Table(cells, text.name, origin=origin)
    frame = pd.DataFrame(
        {
            name: cells[place].astype("category") if isinstance(kind, list) else cells[place]
            for place, (name, kind) in enumerate(content["attributes"])
        }
    )
    declared = (line for line in _arff_header(text) if line.lower().startswith("@attribute"))
    orders = zip(frame.columns, map(_DATE_ORDER.search, declared), strict=False)
    day_first = {name: order[1] == "d" for name, order in orders if order}
    return Table(frame, text.name, origin=origin, day_first=day_first)


def _arff_header(text: TextFile) -> Iterator[str]:
    return takewhile(
        lambda line: not line.lower().startswith("@data"), map(str.strip, text.lines())
    )


def attributes_of(text: TextFile) -> list[tuple[str, Any]]:
    """List each column's name, with its type or its list of values."""
    return list(arff.load(_arff_lines(text), return_type=arff.DENSE_GEN)["attributes"])


def _arff_lines(text: TextFile) -> Iterator[str]:
    for line in text.lines():
        if "%" in line and (uncommented := _BEFORE_COMMENT.match(line)):
            line = uncommented[1]
        if keyword := _KEYWORD.match(line):
            rest = "any" if keyword[1].lower() == "@relation" else line[keyword.end() :]
            line = _TIGHT_BRACE.sub(r"\1 {", f"{keyword[1]} {rest}")
            if typed := _RETYPED.match(line):
                line = typed[1] + ("string" if typed[2] else "numeric")
        yield _tabs_as_commas(line.strip()) if "\t" in line and not keyword else line.strip()


def _tabs_as_commas(row: str) -> str:
    """Weka takes either between values. In a sparse row, a tab may also follow an index."""
    if row.startswith("{"):
        return row
    return _GAP.sub(lambda found: found["quoted"] or ",", row)


def _arff_rows(rows: Iterator[list[Any]], name: str) -> Iterator[list[Any]]:
    """Yield the rows, and number one that is wrong, as the library does not."""
    finished = 0
    try:
        for row in rows:
            yield row
            finished += 1
    except (arff.ArffException, ValueError, IndexError) as error:
        is_undeclared = isinstance(error, arff.BadNominalValue)
        problem = "a value that is not declared" if is_undeclared else "values that do not fit"
        raise NbxError(
            f"Data row {finished + 1:,} of {name} has {problem} "
            "in the @attribute lines. Correct the row, or the attributes."
        ) from None
