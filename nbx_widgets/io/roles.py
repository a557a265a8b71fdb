"""The role and the kind of each column, as the user names them or as its cells suggest."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import (
    LISTS,
    Unreadable,
    as_list,
    cell_text,
    column_name,
    fold,
    is_missing_mark,
    unlisted,
)
from nbx_widgets.data.schema.dates import DateNotation, moments_of
from nbx_widgets.data.schema.notation import (
    Notation,
    only_mark,
    read_column,
    stray_words,
    strays_note,
)
from nbx_widgets.data.schema.numbers import (
    NumberNotation,
    amount_of,
    marks_shown,
    marks_shown_in,
    mostly_numeric,
    telling_texts,
    unusual_texts,
)
from nbx_widgets.data.search import OUTPUT_MARK
from nbx_widgets.data.types import Floats, Ints, Kind
from nbx_widgets.data.words import unsplit_script, words
from nbx_widgets.errors import NbxError, Notice, listed, not_found
from nbx_widgets.io.table import PlainNumbers, Table

ColumnNames: TypeAlias = str | int | Sequence[str | int] | None
OPTION_OF: dict[Kind, str] = {
    "text": "text",
    "tokens": "tokens",
    "category": "categories",
    "number": "numbers",
    "date": "dates",
}


def match_column(columns: Collection[str], wanted: object) -> str | None:
    """Find the column of that name, or the only one that differs just in case or space."""
    wanted = column_name(wanted)
    if wanted in columns:
        return wanted
    alike = [name for name in columns if fold(name) == fold(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(table: Table, wanted: object) -> str:
    if (column := match_column(table.frame.columns, wanted)) is not None:
        return column
    by_place = {str(place + 1): name for name, place in table.column_places.items()}
    if str(wanted) in by_place:
        return by_place[str(wanted)]
    raise _no_such_column(table, wanted)


def _no_such_column(table: Table, wanted: object) -> NbxError:
    """The likeliest causes are a wrong header row and a wrong sheet, so the error names both."""
    problem, sheets = str(not_found("column", wanted, table.frame.columns)), ""
    if len(table.sheets) > 1:
        sheets = f" This is the sheet {table.sheet!r}; sheet can be: {listed(table.sheets)}."
    if not table.has_header:
        return NbxError(
            "{problem} The first row was read as data; if it is a header, say so with "
            "header.{sheets}",
            "column_not_found_without_header",
            problem=problem,
            sheets=sheets,
        )
    if table.header_place is None:
        return NbxError(problem)
    return NbxError(
        "{problem} Row {row} was read as the header; header_row names another.{sheets}",
        "column_not_in_header",
        problem=problem,
        row=table.header_place + 1,
        sheets=sheets,
    )


def named_kinds(table: Table, named: Mapping[Kind, ColumnNames], label: str) -> dict[str, Kind]:
    """Give the kinds of the feature columns that the user named, in the table's order."""
    kinds: dict[str, Kind] = {}
    for kind, names in named.items():
        if names is None:
            continue
        is_several = isinstance(names, Iterable) and not isinstance(names, str)
        if isinstance(names, tuple) and len(names) > 1 and column_name(names) in table.frame:
            is_several = False  # the levels of one heading
        for wanted in names if is_several else [names]:  # type: ignore[union-attr]
            column = find_column(table, wanted)
            if column == label:
                raise NbxError(f"{column!r} is the label, so it cannot be a feature too.")
            if kinds.setdefault(column, kind) != kind:
                raise NbxError(f"{column!r} is named as {kinds[column]} and as {kind}. Choose one.")
    if not kinds:
        raise _no_features("Name at least one feature column", table)
    return {column: kinds[column] for column in table.frame.columns if column in kinds}


def inferred_kinds(
    table: Table, taken: list[str], separator: str, day_first: bool | None
) -> tuple[dict[str, Kind], list[str]]:
    """Infer the feature columns among those not taken as label or id, and give notes."""
    free = [name for name in table.visible.columns if name not in taken]
    table.check_computed(free)
    inferred, notes = infer_kinds(table, free, separator, day_first)
    kinds: dict[str, Kind] = {name: kind for name, kind in inferred.items() if kind != "identifier"}
    if not kinds:
        error = _no_features("No column looks like a feature. Name at least one", table)
        if notes:  # a column of dates that could not be read
            raise NbxError("{cause} {problem}", "no_features", cause=notes[0], problem=str(error))
        raise error
    return kinds, [kinds_note(inferred), *notes]


def _no_features(opening: str, table: Table) -> NbxError:
    return NbxError(
        f"{opening}, as text, tokens, categories, numbers or dates. "
        f"Choose from: {listed(table.frame.columns)}."
    )


# What kind each column seems to be, and which one seems to be the label

InferredKind: TypeAlias = Kind | Literal["identifier"]


_SAMPLE_ROWS = 5_000
_FEW_ROWS = 10
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|index)(?:$|[\W_])|^unnamed: )|[a-z]I[dD]$")
TEXT_NAME = re.compile(r"(?i)text|body|message|review|comment|description|sentence")
_CODED = re.compile(r"[\[(]\w+:\w+[\])]$")  # as in "cell wall [go:0005618]"
_ZERO_PADDED = re.compile(r"0\d+")
_WORD_GAP = re.compile(r"[\s,|\u3040-\u9fff]")
_LABEL_NAMES = ("label", "class", "target", "category", "y", "outcome", "intent", "sentiment")


def infer_kinds(
    table: Table, columns: Sequence[str], separator: str = ";", day_first: bool | None = None
) -> tuple[dict[str, InferredKind], list[str]]:
    """Infer each column's kind, and give notes. "identifier" is any that is better left out."""
    frame, rows = table.frame, _sampled_rows(table.frame)
    kinds: dict[str, InferredKind] = {}
    notes: list[str] = []
    for name in columns:
        if name.endswith(OUTPUT_MARK):
            kinds[name] = "identifier"
            continue
        if name in table.plain and _is_measured(name, table.plain[name].numbers[rows]):
            kinds[name] = "number"
            continue
        cells = frame[name].iloc[rows]
        kinds[name] = _kind(cells, len(frame), separator)
        if kinds[name] == "date":
            notation = DateNotation.of(frame[name], table.day_first.get(name, day_first))
            try:
                read_column(notation, frame[name], table.row_name)
            except NbxError as reason:
                kinds[name] = _plain_kind(cells, _values(cells))
                outcome = "a category" if kinds[name] == "category" else "left out"
                notes.append(
                    Notice(
                        "{problem} Until then, that column is {outcome}.",
                        "not_read_as_dates",
                        problem=str(reason),
                        outcome=outcome,
                    )
                )
    if columns and _starts_with_an_index(columns, frame[columns[0]].iloc[rows]):
        kinds[columns[0]] = "identifier"
    return kinds, notes


def _is_measured(name: str, numbers: Floats) -> bool:
    """Tell quickly whether `_kind` would say "number": it varies, and cannot number the rows."""
    known = np.sort(numbers[~np.isnan(numbers)])
    is_nearly_empty = len(known) < max(len(numbers) / 50, 2)
    if is_nearly_empty or known[0] == known[-1] or _ID_NAME.search(name):
        return False
    return bool((known % 1).any() or (known[1:] == known[:-1]).any())


def _starts_with_an_index(names: Sequence[str], first: "pd.Series[Any]") -> bool:
    """pandas and R write row numbers under an empty heading. Shuffled, they can leak the label."""
    has_header = not all(name.isdecimal() for name in names)
    if not has_header or names[0] not in ("1", "1 (1)"):
        return False
    values = _values(first)
    return all(map(str.isdecimal, values)) and len(set(values)) > len(first) / 2


def guess_label(frame: pd.DataFrame) -> str | None:
    """Find the likeliest label among the columns with a few repeated values, if there is one."""
    for column in map(str, frame.columns):
        if prediction_column(column) in frame.columns:
            return column
    candidates, unfilled = [], []
    for name, cells in frame.iloc[_sampled_rows(frame)].items():
        values = _values(cells)
        if str(name).endswith(OUTPUT_MARK):
            continue
        if not values or (len(set(values)) == 1 and len(values) < len(cells)):
            unfilled += [] if _is_unnamed(str(name)) else [str(name)]
        is_listed = any(isinstance(unlisted(cell), LISTS) for cell in cells)
        if not is_listed and 2 <= len(set(values)) <= max(len(values) / 2, min(len(values) - 1, 5)):
            is_measured = mostly_numeric(values) and len(set(values)) > 20
            is_stray = len(values) < 0.05 * len(cells)  # a few cells that spilled over
            if not is_measured and not is_stray:
                candidates.append(str(name))
    for usual in _LABEL_NAMES:
        for name in [*candidates, *(name for name in unfilled if fold(name) == usual)]:
            if usual in re.split(r"[\W_]+", fold(name)):
                return name
    # By custom the label comes last, or else first.
    if candidates and candidates[-1] == str(frame.columns[-1]):
        return candidates[-1]
    return next(iter(candidates + unfilled[::-1]), None)


def prediction_column(label_column: str) -> str:
    """Name the column that holds a model's labels, beside people's."""
    return f"predicted {label_column}{OUTPUT_MARK}"


def has_only_texts(table: Table) -> bool:
    """Tell whether a table is texts to label, with no column that could be meant for predicting."""
    frame = table.visible
    if len(frame) < _FEW_ROWS or len(table.sheets) > 1 or guess_label(frame) is not None:
        return False
    kinds = set(infer_kinds(table, list(frame.columns))[0].values())
    return kinds - {"identifier", "date"} == {"text"}


def _is_unnamed(column: str) -> bool:
    return column.removeprefix("Unnamed: ").isdecimal()


def kinds_note(kinds: Mapping[str, InferredKind]) -> str:
    headings = {
        "text": "text",
        "tokens": "tokens",
        "category": "categories",
        "number": "numbers",
        "date": "dates and times",
        "identifier": "left out, as identifiers or nearly constant",
    }
    groups = [
        f"{heading}: {listed(columns, 12)}"
        for kind, heading in headings.items()
        if (columns := [column for column in kinds if kinds[column] == kind])
    ]
    return f"The columns' kinds were inferred ({'; '.join(groups)}). Name them to choose others."


def _sampled_rows(frame: pd.DataFrame) -> Ints | slice:
    """Sample rows at random, since files are often sorted, but the same rows each time."""
    if len(frame) <= _SAMPLE_ROWS:
        return slice(None)
    return np.random.RandomState(0).choice(len(frame), _SAMPLE_ROWS, replace=False)


def _values(cells: "pd.Series[Any]") -> list[str]:
    return [value for cell in cells.tolist() if (value := fold(cell_text(cell)))]


def _kind(cells: "pd.Series[Any]", rows: int, separator: str) -> InferredKind:
    name, values = str(cells.name), _values(cells)
    distinct = set(values)
    is_constant = len(distinct) == 1 and len(values) == len(cells) > 1
    is_spill = _is_unnamed(name) and len(values) < len(cells) / 50
    if not values or is_constant or is_spill:
        return "identifier"
    has_lists = cells.dtype == object and any(isinstance(cell, LISTS) for cell in cells)
    if has_lists or all(as_list(value) is not None for value in distinct):
        return "tokens"
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    repeats = len(distinct) <= len(values) / 2
    is_named_id = bool(_ID_NAME.search(name)) and not repeats
    if mostly_numeric(distinct) and not _are_codes(distinct):
        return "identifier" if _numbers_the_rows(values, rows, is_named_id) else "number"
    dates = [bool(moments_of(value)) for value in distinct if not is_missing_mark(value)]
    if sum(dates) >= 0.9 * len(dates):
        return "date" if dates else _plain_kind(cells, values)
    if TEXT_NAME.fullmatch(name):
        return "text"
    if _are_lists(values, separator):
        return "tokens"
    return "text" if _are_texts(values, repeats) else _plain_kind(cells, values)


def _are_codes(numerals: Collection[str]) -> bool:
    """Tell whether leading zeros matter, as in postcodes. One 00 or 07 among many is a slip."""
    padded = list(filter(_ZERO_PADDED.fullmatch, numerals))
    is_slip = len(padded) == 1 and len(padded[0]) <= 3 and len(numerals) > _FEW_ROWS
    return bool(padded) and not is_slip


def _plain_kind(cells: "pd.Series[Any]", values: list[str]) -> InferredKind:
    """Choose between category and identifier, for a column of no more particular kind."""
    if len(set(values)) <= len(values) / 2:
        return "category"
    is_few = len(cells) < _FEW_ROWS and not _ID_NAME.search(str(cells.name))
    return "category" if is_few else "identifier"


def _numbers_the_rows(values: list[str], rows: int, is_named_id: bool) -> bool:
    digits = [value.removesuffix(".0") for value in values if not is_missing_mark(value)]
    if not all(value.isdecimal() and len(value) < 40 for value in digits):
        return False
    numbers = set(map(int, digits))
    if is_named_id or len(numbers) < len(values):
        return is_named_id
    # In a small table, a run such as 20 to 39 may well be ages.
    is_run = max(numbers) - min(numbers) < 1.5 * rows
    return is_run and (rows >= 100 or (min(numbers) <= 1 and rows >= _FEW_ROWS))


def _are_lists(values: list[str], separator: str) -> bool:
    if np.mean([separator in value for value in values]) < 0.2:
        return False
    tokens = _items(values, separator)
    if sum(len(token.split()) for token in tokens) <= 4 * len(tokens):
        return len(set(tokens)) < len(tokens)
    # Long items may be a text's clauses, but those do not come again in other texts.
    uses = Counter(_items(list(set(values)), separator))
    terms = sum(count for token, count in uses.items() if count > 1 or _CODED.search(token))
    return terms > 0.7 * uses.total()


def _items(values: list[str], separator: str) -> list[str]:
    return [token for value in values for part in value.split(separator) if (token := part.strip())]


def _are_texts(values: list[str], repeats: bool) -> bool:
    if not repeats and unsplit_script(values):
        return True
    if np.mean([bool(_WORD_GAP.search(value)) for value in values]) < 0.5:
        return False
    found = [word for value in values for word in words(value[:1_000])]
    if len(found) >= 3 * len(values):
        return True
    # Two words a cell: "New York" is a category if the cells repeat, and text if only words do.
    return not repeats and (len(set(found)) < 0.9 * len(found) or len(values) < _FEW_ROWS)


# How each column of numbers or dates is written

_EXAMPLES = 200


def settle_notations(
    table: Table,
    kinds: Mapping[str, Kind],
    decimal: str | None,
    day_first: bool | None,
    inferred: Collection[str] = (),
) -> tuple[dict[str, Notation], list[str]]:
    """Settle how each column writes its numbers or dates, and give notes.

    What a column leaves open, the table's other columns may show. Among the numbers of an
    `inferred` column, the odd word counts as missing.
    """

    @cache
    def table_mark() -> str | None:
        others = (table.values(name) for name in table.frame.columns if name not in table.plain)
        marks = marks_shown_in(others)
        if any(plain.shows_point for plain in table.plain.values()):
            marks.add(".")
        return only_mark(marks)

    def plain_mark(plain: PlainNumbers) -> str | None:
        if decimal:
            return decimal
        if plain.shows_point:
            return "."
        return table_mark() if plain.is_text else None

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
            notation = NumberNotation.of(cells, mark)
            if name in inferred and (strays := stray_words(cells)) and _is_mostly_numbers(cells):
                notation = replace(notation, gaps=frozenset(strays))
                notes.append(strays_note(cells, strays, table.row_name))
            notations[name] = notation
            notes += _reading_notes(table, name, notation, texts)
    return notations, notes


def _is_mostly_numbers(cells: "pd.Series[Any]") -> bool:
    return mostly_numeric(set(_values(cells.iloc[_sampled_rows(cells.to_frame())])))


def numbers_of(table: Table, name: str, notation: Notation) -> Floats:
    plain = table.plain_numbers(name, notation)
    return read_column(notation, table.values(name), table.row_name) if plain is None else plain


def _mixed_marks(name: str, texts: list[str]) -> NbxError:
    point, comma = (next(t for t in texts if mark in marks_shown([t])) for mark in ".,")
    return NbxError(
        "{problem} Correct the odd one, or say which is the usual mark, with decimal.",
        "mixed_decimal_marks",
        problem=f"{name!r} has both decimal marks, as in {point.strip()!r} and {comma.strip()!r}.",
    )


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
        return [
            Notice(
                "In {column!r}, a number {reason}",
                "unreadable_number",
                column=name,
                reason=str(reason),
            )
        ]
    dialect = table.origin and table.origin.dialect
    if notation.mark is None and dialect and dialect.delimiter == ";":
        for text in texts[:_EXAMPLES]:
            if (amount := amount_of(text)) and amount.is_ambiguous:
                return [
                    f"In {name!r}, the point in {text.strip()!r} is read as a decimal mark. If "
                    f"that number is {amount.readings[',']}, make the comma the decimal mark."
                ]
    return []


def in_column_notation(table: Table, notations: Mapping[str, Notation]) -> pd.DataFrame:
    """Give the cells, with a workbook's real numbers written as their column reads them."""
    frame = table.frame.copy(deep=False)
    for name, numbers in table.numbers.items():
        if getattr(notations.get(name), "mark", None) == ",":
            with_commas = frame[name].str.replace(".", ",", regex=False)
            frame[name] = frame[name].mask(numbers.notna().to_numpy(), with_commas)
    return frame


def hidden_note(columns: Iterable[str]) -> str:
    return Notice(
        "{problem} To use one, name it.",
        "hidden_columns",
        problem=f"Columns that are hidden in the workbook are left out: {listed(columns, 12)}.",
    )
