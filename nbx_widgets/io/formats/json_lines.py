"""JSON Lines, and a JSON array of objects."""

import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.table import Origin, Table
from nbx_widgets.io.text import Text

_BETWEEN_OBJECTS = re.compile(rb"\}\s*+,\s*+\{")
_BEFORE_ITEM = re.compile(r"[\s,]*+")
_READ_AT_ONCE = 1_000_000
# Integers stay text, so that no digit of a long id is lost.
_DECODER = json.JSONDecoder(parse_int=str, strict=False)


def read_json_lines(text: Text) -> Table:
    columns: dict[str, list[object]] = {}
    spellings: dict[str, str] = {}
    places: list[int] = []
    for place, record in records(text):
        rows = len(places)
        if not isinstance(record, dict):
            raise NbxError(f'Row {rows + 1:,} of {text.name} is not an object like {{"a": 1}}.')
        try:
            cells = dict(_cells(record))
        except RecursionError:
            raise _too_deep(place, text) from None
        for key, cell in cells.items():
            # "Text" in one row and "text" in another are one column, but not in the same row.
            if key not in columns and (first := spellings.setdefault(fold(key), key)) not in cells:
                key = first if len(columns[first]) <= rows else key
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
        origin=Origin("JSON", text.raw, text=text),
        row_places=None if is_array(text) else np.array(places),
        numbers=numbers,
    )


def is_array(text: Text) -> bool:
    return text.opening.lstrip().startswith("[")


def records(text: Text, decoder: json.JSONDecoder = _DECODER) -> Iterator[tuple[int, Any]]:
    """Each row, with the line on which it starts, counted from 0."""
    if is_array(text):
        gaps = islice(_BETWEEN_OBJECTS.finditer(text.raw), limits.ROWS.most)
        limits.ROWS.check(sum(1 for _ in gaps) + 1, text.name)
        yield from _items(text, decoder)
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


def _items(text: Text, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    """One at a time, as a whole array takes many times its size in memory."""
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


def _invalid(error: json.JSONDecodeError, place: int, text: Text) -> NbxError:
    return NbxError(
        f"Line {place + error.lineno:,} of {text.name} is not valid JSON ({error.msg} at "
        f"character {error.colno:,}). Write one whole object a line."
    )


def _too_deep(place: int, text: Text) -> NbxError:
    return NbxError(f"Line {place + 1:,} of {text.name} is nested too deeply. Flatten it.")


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        name = prefix + _text(key).strip()
        if isinstance(value, dict):
            yield from _cells(value, f"{name}.")
        elif isinstance(value, list):
            yield name, list(map(_text, value))
        else:
            yield name, value if isinstance(value, float) else _text(value)


def _text(value: object) -> str:
    # JSON can hold half an emoji, which nothing downstream can encode.
    return cell_text(value).encode(errors="replace").decode()
