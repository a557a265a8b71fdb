"""Settling, once, how each column of numbers or dates is written."""

from collections.abc import Mapping
from functools import cache

import pandas as pd

from nbx_widgets.data.schema.cells import Unreadable
from nbx_widgets.data.schema.dates import DateNotation
from nbx_widgets.data.schema.notation import Notation, only_mark, read_column
from nbx_widgets.data.schema.numbers import (
    NumberNotation,
    amount_of,
    marks_shown,
    marks_shown_in,
    telling_texts,
    unusual_texts,
)
from nbx_widgets.data.types import Floats, Kind
from nbx_widgets.errors import NbxError
from nbx_widgets.io.all_cells import PlainNumbers
from nbx_widgets.io.table import Table

_EXAMPLES = 200


def settle_notations(
    table: Table, kinds: Mapping[str, Kind], decimal: str | None, day_first: bool | None
) -> tuple[dict[str, Notation], list[str]]:
    """By column; and notes. What a column leaves open, the table's other columns may show."""

    @cache
    def table_mark() -> str | None:
        others = (table.values(name) for name in table.frame.columns if name not in table.plain)
        points = {"." for own in table.plain.values() if own.shows_point}
        return only_mark(marks_shown_in(others) | points)

    def plain_mark(plain: PlainNumbers) -> str | None:
        return decimal or ("." if plain.shows_point else table_mark() if plain.is_text else None)

    notations: dict[str, Notation] = {}
    notes = []
    for name, kind in kinds.items():
        if kind == "date":
            notations[name] = DateNotation.of(
                table.frame[name], table.day_first.get(name, day_first)
            )
        elif (
            kind == "number"
            and (plain := table.plain.get(name))
            and plain.reads_with(plain_mark(plain))
        ):
            notations[name] = NumberNotation(plain_mark(plain))
        elif kind == "number":
            cells = table.values(name)
            texts = telling_texts(cells)
            shown = marks_shown(texts)
            if len(shown) > 1 and not decimal:
                raise _mixed_marks(name, texts)
            mark = decimal or (only_mark(shown) if shown or not texts else table_mark())
            if mark is None and any(text.lstrip("-( ").startswith(("$", "£")) for text in texts):
                mark = "."  # $1,200 is not a dollar and twenty cents
            notations[name] = notation = NumberNotation.of(cells, mark)
            notes += _reading_notes(table, name, notation, texts)
    return notations, notes


def numbers_of(table: Table, name: str, notation: Notation) -> Floats:
    plain = table.plain_numbers(name, notation)
    return read_column(notation, table.values(name), table.row_name) if plain is None else plain


def _mixed_marks(name: str, texts: list[str]) -> NbxError:
    point, comma = (next(t for t in texts if mark in marks_shown([t])) for mark in ".,")
    return NbxError(
        f"{name!r} has both decimal marks, as in {point.strip()!r} and {comma.strip()!r}. "
        "Correct the odd one, or say which is the usual mark, with decimal."
    )


def check_options(decimal: object, day_first: object) -> None:
    if decimal not in (None, ".", ","):
        raise NbxError(f"decimal is '.' or ',', not {decimal!r}.")
    if not isinstance(day_first, bool | None):
        raise NbxError(f"day_first is True, False or left out, not {day_first!r}.")


def _reading_notes(
    table: Table, name: str, notation: NumberNotation, texts: list[str]
) -> list[str]:
    examples = (texts if notation.mark == "," else unusual_texts(texts))[:_EXAMPLES]
    try:
        changed = [text for text in examples if notation.plain(text) != text]
        if changed:
            example = max(changed, key=len)
            number = f"{notation.read(example):.15g}"
            return [f"In {name!r}, numbers like {example.strip()!r} are read as {number}."]
    except Unreadable as reason:  # for the preview; loading will name the row
        return [f"In {name!r}, a number {reason}"]
    dialect = table.origin and table.origin.dialect
    if notation.mark is None and dialect and dialect.delimiter == ";":
        for text in texts[:_EXAMPLES]:
            if (amount := amount_of(text)) and amount.is_ambiguous:
                return [
                    f"In {name!r}, the point in {text.strip()!r} is read as a decimal mark. If "
                    f"that number is {amount.readings[',']}, make the comma the decimal mark."
                ]
    return []


def in_own_notation(table: Table, notations: Mapping[str, Notation]) -> pd.DataFrame:
    """The table's cells, with a workbook's real numbers written as their column will read them."""
    frame = table.frame.copy(deep=False)
    for name, numbers in table.numbers.items():
        if getattr(notations.get(name), "mark", None) == ",":
            with_commas = frame[name].str.replace(".", ",", regex=False)
            frame[name] = frame[name].mask(numbers.notna().to_numpy(), with_commas)
    return frame
