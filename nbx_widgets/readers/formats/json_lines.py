"""JSON Lines, and a JSON array of objects."""

import json
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ...errors import NbxError
from .. import limits
from ..cells import cell_text, fold
from ..table import Table
from .text import Text


def read_json_lines(text: Text) -> Table:
    columns: dict[str, list[object]] = {}
    spellings: dict[str, str] = {}
    rows = 0
    for record in _records(text):
        if not isinstance(record, dict):
            raise NbxError(f'Row {rows + 1:,} of {text.name} is not an object like {{"a": 1}}.')
        cells = dict(_cells(record))
        for key, cell in cells.items():
            # "Text" in one row and "text" in another are one column, but not in the same row.
            if key not in columns and (first := spellings.setdefault(fold(key), key)) not in cells:
                key = first if len(columns[first]) <= rows else key
            column = columns.setdefault(key, [])
            column += [""] * (rows - len(column))
            column.append(cell)
        rows += 1
        limits.check_shape(rows, len(columns), text.name)
    if rows == 1 and all(isinstance(value, dict) for value in record.values()):
        raise NbxError(f'{text.name} is one object, not one a row. Save it with orient="records".')
    padded = {key: column + [""] * (rows - len(column)) for key, column in columns.items()}
    return Table(pd.DataFrame(padded), text.name)


def _records(text: Text) -> Iterator[Any]:
    if text.opening.lstrip().startswith("["):
        yield from _decode(text.lines().read(), text.name, first_line=1)
        return
    limits.ROWS.check(text.raw.count(b"}\n") + text.raw.count(b"}\r"), text.name)
    for number, line in enumerate(text.lines(), 1):
        if line.strip() and not line.lstrip().startswith(("//", "#", "```")):
            yield _decode(line.rstrip().removesuffix(","), text.name, first_line=number)


def _decode(source: str, name: str, first_line: int) -> Any:
    try:
        # Integers stay text, so that no digit of a long id is lost.
        return json.loads(source, parse_int=str, strict=False)
    except json.JSONDecodeError as error:
        raise NbxError(
            f"Line {first_line + error.lineno - 1:,} of {name} is not valid JSON ({error.msg} at "
            f"character {error.colno:,}). Write one whole object a line."
        ) from None
    except RecursionError:
        raise NbxError(f"Line {first_line:,} of {name} is nested too deeply. Flatten it.") from None


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in record.items():
        name = prefix + _text(key).strip()
        if isinstance(value, dict):
            yield from _cells(value, f"{name}.")
        else:
            yield name, list(map(_text, value)) if isinstance(value, list) else _text(value)


def _text(value: object) -> str:
    # JSON can hold half an emoji, which nothing downstream can encode.
    return cell_text(value).encode(errors="replace").decode()
