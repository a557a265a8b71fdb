"""Numbers as people write them (1.234,5 or $1,200 or (3.50)), respelled in plain notation."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from itertools import filterfalse
from typing import Any, NamedTuple

import pandas as pd

from .numbers import is_no_number
from .table import Respelling, Table

_SAMPLE_CELLS = 500
_PLAIN = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
_AMOUNT = re.compile(
    r"(?P<sign>[-+]?)(?P<before>[$€£¥₹]?) ?(?P<inner>-?)(?P<digits>[0-9.,](?:[0-9.,' ’]*[0-9])?)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})? ?(?P<after>[$€£¥₹%]?)(?P<trailing>-?)"
)
_DIGITS = {
    mark: re.compile(
        rf"(?=.*[0-9])(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?:[{group}' ’][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+{re.escape(group)}[0-9]{{3}}(?<=,...))"  # India's 12,34,567
        rf"(?:[{mark}](?P<fraction>[0-9]+))?"
    )
    for mark, group in (".,", ",.")
}


class _Amount(NamedTuple):
    readings: dict[str, str]  # by decimal mark
    unit: str


def looks_numeric(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or _amount(text))


def mostly_numeric(texts: Iterable[str]) -> bool:
    """Nine in ten will do, so that a typing slip gets a message and does not change the kind."""
    found = [looks_numeric(text) for text in texts if not is_no_number(text)]
    return bool(found) and sum(found) >= 0.9 * len(found)


def respell_numbers(table: Table, decimal: str | None, *, all_text: bool) -> Table:
    """A column that could be read in two ways is left alone, and refused if used as numbers.

    Args:
        table: As it was read.
        decimal: The decimal mark, if the user gave it.
        all_text: Whether the format has no numbers of its own, which always have a point.
    """
    columns = dict(table.frame.items())
    written = {name: texts for name, cells in columns.items() if (texts := _numerals(cells))}
    unusual = {
        name: _amounts(texts)
        for name, texts in written.items()
        if not all(map(is_no_number, filterfalse(_PLAIN.fullmatch, texts)))
    }
    if not unusual and decimal != ",":
        return table
    amounts = {
        name: unusual.get(name) or _amounts(texts)
        for name, texts in written.items()
        if all_text or name in unusual
    }
    shown = {name: _marks_shown(found.values()) for name, found in amounts.items()}
    shown_in_file = set[str]().union(*shown.values())

    frame, respellings = table.frame.copy(deep=False), {}
    for name, found in amounts.items():
        marks = {decimal} if decimal else shown[name] or shown_in_file
        plain = _plain_spellings(found, marks)
        if plain:
            example = max(plain, key=len)
            note = f"In {name!r}, numbers like {example.strip()!r} are read as {plain[example]}."
            respellings[str(name)] = Respelling(columns[name], note)
            frame[name] = columns[name].map(plain).fillna(columns[name])
    notes = (respelling.note for respelling in respellings.values())
    return replace(table, frame=frame, respellings=respellings).noting(*notes)


def _numerals(cells: "pd.Series[Any]") -> list[str]:
    """The different cells of a column of numbers that are written as text; else none."""
    if pd.api.types.infer_dtype(cells) != "string":
        return []
    distinct = cells.unique()
    if not mostly_numeric(_texts(distinct[:_SAMPLE_CELLS])):
        return []
    return _texts(distinct)


def _texts(cells: Any) -> list[str]:
    return [cell for cell in cells.tolist() if isinstance(cell, str)]


def _amounts(texts: Iterable[str]) -> dict[str, _Amount]:
    return {text: amount for text in texts if (amount := _amount(text))}


def _amount(text: str) -> _Amount | None:
    text = unicodedata.normalize("NFKC", text).strip().replace("−", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    parts = _AMOUNT.fullmatch(text)
    if not parts or len(sign := parts["sign"] + parts["inner"] + parts["trailing"]) > 1:
        return None
    readings = {}
    for mark, pattern in _DIGITS.items():
        if digits := pattern.fullmatch(parts["digits"]):
            fraction = f".{digits['fraction']}" if digits["fraction"] else ""
            whole = re.sub(r"\D", "", digits["whole"])
            readings[mark] = sign + whole + fraction + (parts["exponent"] or "")
    return _Amount(readings, parts["before"] + parts["after"]) if readings else None


def _marks_shown(amounts: Iterable[_Amount]) -> set[str]:
    """The decimal marks of those numbers that can be read in one way only."""
    return {mark for amount in amounts if len(amount.readings) == 1 for mark in amount.readings}


def _plain_spellings(amounts: dict[str, _Amount], marks: set[str]) -> dict[str, str]:
    """The cells that change. Without one clear mark, only those that need none."""
    units = {amount.unit for amount in amounts.values()} - {""}
    if len(units) > 1:
        return {}
    plain = {}
    for text, (readings, _) in amounts.items():
        possible = {readings.get(mark) for mark in marks or ".,"}
        if not marks and "," not in text:
            possible = {readings.get(".")}
        if len(possible) == 1 and (spelling := possible.pop()) and spelling != text.strip():
            plain[text] = spelling
    return plain
