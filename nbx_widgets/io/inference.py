"""What kind each column seems to be, and which one seems to be the label."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import LISTS, as_list, cell_text, fold, is_missing_mark
from nbx_widgets.data.schema.dates import DateNotation, moments_of
from nbx_widgets.data.schema.notation import read_column
from nbx_widgets.data.schema.numbers import mostly_numeric
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import Floats, Ints, Kind
from nbx_widgets.data.words import unsplit_script, words
from nbx_widgets.errors import NbxError
from nbx_widgets.io.table import Table

InferredKind: TypeAlias = Kind | Literal["identifier"]

_SAMPLE_ROWS = 5_000
_FEW_ROWS = 10
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|index)(?:$|[\W_])|^unnamed: )|[a-z]I[dD]$")
_TEXT_NAME = re.compile(r"(?i)text|body|message|review|comment|description|sentence")
_CODED = re.compile(r"[\[(]\w+:\w+[\])]$")  # as in "cell wall [go:0005618]"
_ZERO_PADDED = re.compile(r"0\d+")
_WORD_GAP = re.compile(r"[\s,|\u3040-\u9fff]")
_LABEL_NAMES = ("label", "class", "target", "category", "y", "outcome", "intent", "sentiment")


def infer_kinds(
    table: Table, columns: Sequence[str], separator: str = ";", day_first: bool | None = None
) -> tuple[dict[str, InferredKind], list[str]]:
    """Each column's kind, and notes. "identifier" stands for any that is better left out."""
    frame, rows = table.frame, _sampled_rows(table.frame)
    kinds: dict[str, InferredKind] = {}
    notes = []
    for name in columns:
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
                notes.append(f"{reason} Until then, that column is {outcome}.")
    if columns and _starts_with_an_index(columns, frame[columns[0]].iloc[rows]):
        kinds[columns[0]] = "identifier"
    return kinds, notes


def _is_measured(name: str, numbers: Floats) -> bool:
    """True only where `_kind` would say "number": it varies, and cannot be numbering the rows."""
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
    """The likeliest label among the columns with a few repeated values, if there is one."""
    candidates = []
    for name, cells in frame.iloc[_sampled_rows(frame)].items():
        values = _values(cells)
        is_listed = any(isinstance(cell, LISTS) for cell in cells)
        if not is_listed and 2 <= len(set(values)) <= max(len(values) / 2, min(len(values) - 1, 5)):
            is_measured = mostly_numeric(values) and len(set(values)) > 20
            is_stray = len(values) < 0.05 * len(cells)  # a few cells that spilled over
            candidates += [] if is_measured or is_stray else [str(name)]
    for usual in _LABEL_NAMES:
        for name in candidates:
            if usual in re.split(r"[\W_]+", fold(name)):
                return name
    # By custom the label comes last, or else first.
    if candidates and candidates[-1] == str(frame.columns[-1]):
        return candidates[-1]
    return candidates[0] if candidates else None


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
    """At random, since files are often sorted, but the same rows each time."""
    if len(frame) <= _SAMPLE_ROWS:
        return slice(None)
    return np.random.RandomState(0).choice(len(frame), _SAMPLE_ROWS, replace=False)


def _values(cells: "pd.Series[Any]") -> list[str]:
    return [value for cell in cells.tolist() if (value := fold(cell_text(cell)))]


def _kind(cells: "pd.Series[Any]", rows: int, separator: str) -> InferredKind:
    name, values = str(cells.name), _values(cells)
    distinct = set(values)
    is_constant = len(distinct) == 1 and len(values) == len(cells) > 1
    is_spill = name.removeprefix("Unnamed: ").isdecimal() and len(values) < len(cells) / 50
    if not values or is_constant or is_spill:
        return "identifier"
    has_lists = cells.dtype == object and any(isinstance(cell, LISTS) for cell in cells)
    if has_lists or all(as_list(value) is not None for value in distinct):
        return "tokens"
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    repeats = len(distinct) <= len(values) / 2
    is_named_id = bool(_ID_NAME.search(name)) and not repeats
    if mostly_numeric(distinct) and not any(map(_ZERO_PADDED.fullmatch, distinct)):
        return "identifier" if _numbers_the_rows(values, rows, is_named_id) else "number"
    dates = [bool(moments_of(value)) for value in distinct if not is_missing_mark(value)]
    if sum(dates) >= 0.9 * len(dates):
        return "date" if dates else _plain_kind(cells, values)
    if _TEXT_NAME.fullmatch(name):
        return "text"
    if _are_lists(values, separator):
        return "tokens"
    return "text" if _are_texts(values, repeats) else _plain_kind(cells, values)


def _plain_kind(cells: "pd.Series[Any]", values: list[str]) -> InferredKind:
    """Of a column that is nothing more particular."""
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
