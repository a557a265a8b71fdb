"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import arff
import pandas as pd

from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.grid import gather
from nbx_widgets.io.table import Origin, Table
from nbx_widgets.io.text import Text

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


def read_arff(text: Text) -> Table:
    headings = sum(text.raw.count(start) for start in (b"\n@", b"\n%")) + 1
    limits.ROWS.check(text.raw.count(b"\n") - headings, text.name)
    try:
        content = arff.load(_lines(text), return_type=arff.DENSE_GEN)
        # A sparse row of two bytes may stand for thousands of cells.
        limits.CELLS.check(text.raw.count(b"\n{") * len(content["attributes"]), text.name)
        rows = ([cell_text(value) for value in row] for row in _located(content["data"], text.name))
        cells = gather(rows, text.name).cells
    except (arff.ArffException, ValueError, IndexError) as error:
        raise NbxError(f"{text.name} is not valid ARFF: {error} Correct its header.") from None
    origin = Origin("ARFF", text.raw, text=text)
    if cells.empty:
        return Table(cells, text.name, origin=origin)
    frame = pd.DataFrame(
        {
            name: cells[place].astype("category") if isinstance(kind, list) else cells[place]
            for place, (name, kind) in enumerate(content["attributes"])
        }
    )
    declared = (line for line in _header(text) if line.lower().startswith("@attribute"))
    orders = zip(frame.columns, map(_DATE_ORDER.search, declared), strict=False)
    day_first = {name: order[1] == "d" for name, order in orders if order}
    return Table(frame, text.name, origin=origin, day_first=day_first)


def _header(text: Text) -> Iterator[str]:
    return takewhile(
        lambda line: not line.lower().startswith("@data"), map(str.strip, text.lines())
    )


def attributes_of(text: Text) -> list[tuple[str, Any]]:
    """Each column's name, and its type or its list of values."""
    return list(arff.load(_lines(text), return_type=arff.DENSE_GEN)["attributes"])


def _lines(text: Text) -> Iterator[str]:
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


def _located(rows: Iterator[list[Any]], name: str) -> Iterator[list[Any]]:
    """The library gives no line number for an error in the data."""
    finished = 0
    try:
        for row in rows:
            yield row
            finished += 1
    except (arff.ArffException, ValueError, IndexError) as error:
        problem = "a value that is not declared" if isinstance(error, arff.BadNominalValue) else ""
        raise NbxError(
            f"Data row {finished + 1:,} of {name} has {problem or 'values that do not fit'} "
            "in the @attribute lines. Correct the row, or the attributes."
        ) from None
