"""The rows and cells of a worksheet's XML, as text.

A tree of a large sheet would take gigabytes, and text that is not changed stays as it was written.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from xml.sax.saxutils import escape

import numpy as np

from nbx_widgets.io.copies.references import Corner, column_letters, column_number
from nbx_widgets.io.copies.sheet_values import checked_text, is_number, moment_format


def _element(name: str) -> re.Pattern[str]:
    """Match an element as its prefix, its attributes and its content."""
    return re.compile(
        rf"""<(\w+:|){name}(?=[\s/>])((?:[^>"'/]++|"[^"]*+"|'[^']*+')*+)(?:/>|>(.*?)</\1{name}\s*>)""",
        re.DOTALL,
    )


_SHEET_DATA, _ROW, _CELL, _FORMULA, _VALUE = map(_element, ["sheetData", "row", "c", "f", "v"])
SHARED_STRING = _element("si")
_ATTRIBUTE = re.compile(r"""([\w:]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_FORMULA_START = re.compile(r"<(?:\w+:)?f[\s/>]")
_FORMULA_CELL = re.compile(
    r"(<(?:\w+:)?c\s[^>]*+(?<!/)>\s*<(?:\w+:)?f[\s/>].*?</(?:\w+:)?c\s*>)", re.DOTALL
)
_UNNUMBERED = re.compile(r"<(?:\w+:)?c(?=[\s/>])(?![^>]*\sr\s*=)")
_CELL_ROW = re.compile(r"""(<(?:\w+:)?c\s(?:[^>]*?\s)?r\s*=\s*["'][A-Z]+)\d+""")
# XML cannot hold these, so Excel writes _x0001_. Text that looks like that is escaped too.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _attributes(text: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(text)
    return {name: double or single.replace('"', "&quot;") for name, double, single in found}


def _tag(name: str, attributes: dict[str, str], content: str) -> str:
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


@dataclass
class XmlFormula:
    attributes: dict[str, str]
    text: str


@dataclass
class XmlCell:
    attributes: dict[str, str] = field(default_factory=dict)
    content: str = ""  # all but the formula
    formula: XmlFormula | None = None

    @classmethod
    def of(cls, attributes: str, content: str) -> "XmlCell":
        if not (found := _FORMULA.search(content)):
            return cls(_attributes(attributes), content)
        formula = XmlFormula(_attributes(found[2]), html.unescape(found[3] or ""))
        return cls(_attributes(attributes), content.replace(found[0], "", 1), formula)

    @property
    def style(self) -> int:
        return int(self.attributes.get("s", 0))

    @property
    def stored(self) -> str | None:
        """The value that a formula last had, or a shared string's number."""
        found = _VALUE.search(self.content)
        if found is None or not (found[3] or self.attributes.get("t") == "str"):
            return None
        return found[3] or ""

    @property
    def number(self) -> float:
        """What the cell adds to a sum."""
        return float(self.stored or 0) if self.attributes.get("t", "n") == "n" else 0

    def store(self, result: float, prefix: str) -> None:
        self.drop_value()
        self.content = _tag(f"{prefix}v", {}, repr(result))

    @property
    def is_filled(self) -> bool:
        return bool(self.content or self.formula)

    def xml(self, prefix: str, **place: str) -> str:
        content = self.content
        if formula := self.formula:
            content = _tag(f"{prefix}f", formula.attributes, escape(formula.text)) + content
        return _tag(f"{prefix}c", place | self.attributes, content)

    def drop_formula(self) -> None:
        self.formula = None
        self.attributes.pop("cm", None)  # marks a formula that spills

    def drop_value(self) -> None:
        self.content = ""
        for name in ("t", "vm"):
            self.attributes.pop(name, None)


@dataclass
class XmlRow:
    """A row, whose cells are parsed only if they are asked for."""

    attributes: dict[str, str] = field(default_factory=dict)
    content: str = ""
    _cells: dict[int, XmlCell] | None = None

    @property
    def has_formulas(self) -> bool:
        return bool(_FORMULA_START.search(self.content))

    @property
    def cells(self) -> dict[int, XmlCell]:
        if self._cells is None:
            self._cells, column = {}, 0
            for _, attributes, content in _CELL.findall(self.content):
                cell = XmlCell.of(attributes, content)
                letters = cell.attributes.pop("r", "").rstrip("0123456789")
                column = column_number(letters) if letters else column + 1
                self._cells[column] = cell
        return self._cells

    def peek(self, column: int) -> XmlCell:
        """Return a cell to look at, without keeping the row's cells in memory."""
        cells = self._cells or XmlRow(content=self.content).cells
        return cells.get(column, XmlCell())

    def pack(self, number: int, prefix: str) -> None:
        """Turn the cells into text again, which takes far less memory."""
        if self._cells is not None:
            cells = sorted(self._cells.items())
            self.content = "".join(
                cell.xml(prefix, r=f"{column_letters(column)}{number}") for column, cell in cells
            )
            self.attributes.pop("spans", None)  # a hint at the columns that are filled
            self._cells = None


class SheetXml:
    """A worksheet as its rows, by their numbers in the original, and the XML around them."""

    def __init__(self, xml: str) -> None:
        found = _SHEET_DATA.search(xml)
        if found is None:
            raise ValueError("a sheet has no cells")
        self.prefix, self.rows, number = found[1], dict[int, XmlRow](), 0
        self.frame = f"{xml[: found.start()]}<{self.prefix}sheetData/>{xml[found.end() :]}"
        for row in _ROW.finditer(xml, *found.span()):
            attributes = _attributes(row[2])
            number = int(attributes.pop("r", number + 1))
            self.rows[number] = XmlRow(attributes, row[3] or "")

    def row(self, number: int) -> XmlRow:
        return self.rows.setdefault(number, XmlRow())

    def formulas(self) -> Iterator[tuple[Corner, XmlCell, XmlFormula]]:
        """Yield each cell that has a formula, and write it back with any changes made to it."""
        for number, row in self.rows.items():
            if not row.has_formulas:
                continue
            if _UNNUMBERED.search(row.content):
                _ = row.cells  # packing them gives each its number
            row.pack(number, self.prefix)
            pieces = _FORMULA_CELL.split(row.content)
            for at in range(1, len(pieces), 2):
                _, attributes, content = _CELL.findall(pieces[at])[0]
                cell = XmlCell.of(attributes, content)
                if cell.formula:
                    yield Corner.of(cell.attributes["r"]), cell, cell.formula
                    pieces[at] = cell.xml(self.prefix)
            row.content = "".join(pieces)

    def xml(self, rows: dict[int, XmlRow]) -> str:
        """Write the sheet with these rows, under their new numbers."""
        written = []
        for number, row in sorted(rows.items()):
            row.pack(number, self.prefix)
            content = _CELL_ROW.sub(lambda found: f"{found[1]}{number}", row.content)  # noqa: B023
            written.append(_tag(f"{self.prefix}row", {"r": str(number), **row.attributes}, content))
        name = f"{self.prefix}sheetData"
        return self.frame.replace(f"<{name}/>", _tag(name, {}, "".join(written)), 1)

    def cell_of(self, value: object, style: int, row: int, *, is_1904: bool) -> XmlCell:
        """Make a cell. Text is written as text, whatever it starts with."""
        attributes, text = {"s": str(style)} if style else {}, checked_text(value, row)
        if not text:
            return XmlCell(attributes)
        if isinstance(value, bool | np.bool_):
            attributes["t"], text = "b", str(int(value))
        elif isinstance(value, date | time | timedelta) and moment_format(value):
            text = repr(_serial(value, is_1904))
        elif not is_number(value):
            text = escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
            inner = _tag(f"{self.prefix}t", {"xml:space": "preserve"}, text)
            return XmlCell(attributes | {"t": "inlineStr"}, _tag(f"{self.prefix}is", {}, inner))
        return XmlCell(attributes, _tag(f"{self.prefix}v", {}, text))


def _serial(moment: date | time | timedelta, is_1904: bool) -> float:
    """Count days as Excel does, for which 1900 was a leap year."""
    if isinstance(moment, time):
        moment = datetime.combine(date.min, moment) - datetime.min
    elif isinstance(moment, date):
        day = moment if isinstance(moment, datetime) else datetime.combine(moment, time.min)
        start = datetime(1899, 12, 31 if day < datetime(1900, 3, 1) else 30)
        moment = day - (datetime(1904, 1, 1) if is_1904 else start)
    return moment / timedelta(days=1)
