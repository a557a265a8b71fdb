"""What kind each column seems to be, and which one seems to be the label."""

import re
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..core.types import Kind
from .cells import LISTS, as_list, cell_text, fold
from .notation import mostly_numeric
from .numbers import is_no_number
from .phrases import listed
from .words import words

InferredKind: TypeAlias = Kind | Literal["identifier"]

_SAMPLE_ROWS = 5_000
_FEW_ROWS = 10
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uuid|index)(?:$|[\W_])|^unnamed: )|[a-z]I[dD]$")
_TEXT_NAME = re.compile(r"(?i)text|body|message|review|comment|description|sentence")
_DATE = re.compile(
    r"(?:\d{1,4}[-./ ](?:\d{1,2}|[a-z]{3,9})[-./ ]\d{1,4}|[a-z]{3,9} \d{1,2},? \d{4})"
    r"(?:[ t]\d{1,2}:\d\d[-+:.\d apmzutc]*)?"
)
_ZERO_PADDED = re.compile(r"0\d+")
_WORD_GAP = re.compile(r"[\s,|\u3040-\u9fff]")
_LABEL_NAMES = ("label", "class", "target", "category", "y", "outcome", "intent", "sentiment")


def infer_kinds(frame: pd.DataFrame, *, separator: str = ";") -> dict[str, InferredKind]:
    """Each column's kind. "identifier" stands for any column that is better left out."""
    sample = _sample(frame)
    return {str(name): _kind(cells, len(frame), separator) for name, cells in sample.items()}


def guess_label(frame: pd.DataFrame) -> str | None:
    """The likeliest label among the columns with a few repeated values, if there is one."""
    candidates = []
    for name, cells in _sample(frame).items():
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
        "identifier": "left out, as identifiers or nearly constant",
    }
    groups = [
        f"{heading}: {listed(columns, 12)}"
        for kind, heading in headings.items()
        if (columns := [column for column in kinds if kinds[column] == kind])
    ]
    return f"The columns' kinds were inferred ({'; '.join(groups)}). Name them to choose others."


def _sample(frame: pd.DataFrame) -> pd.DataFrame:
    """At random, since files are often sorted, but the same rows each time."""
    return frame.sample(_SAMPLE_ROWS, random_state=0) if len(frame) > _SAMPLE_ROWS else frame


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
    if not all(_DATE.fullmatch(value) or is_no_number(value) for value in distinct):
        if _TEXT_NAME.fullmatch(name):
            return "text"
        if _are_lists(values, separator):
            return "tokens"
        if _are_texts(values, repeats):
            return "text"
    if len(cells) < _FEW_ROWS:
        return "identifier" if is_named_id else "category"
    return "category" if repeats else "identifier"


def _numbers_the_rows(values: list[str], rows: int, is_named_id: bool) -> bool:
    digits = [value.removesuffix(".0") for value in values if not is_no_number(value)]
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
    tokens = [
        token for value in values for part in value.split(separator) if (token := part.strip())
    ]
    are_short = sum(len(token.split()) for token in tokens) <= 4 * len(tokens)
    return are_short and len(set(tokens)) < len(tokens)


def _are_texts(values: list[str], repeats: bool) -> bool:
    if np.mean([bool(_WORD_GAP.search(value)) for value in values]) < 0.5:
        return False
    found = [word for value in values for word in words(value[:1_000])]
    if len(found) >= 3 * len(values):
        return True
    # Two words a cell: "New York" is a category if the cells repeat, and text if only words do.
    return not repeats and (len(set(found)) < 0.9 * len(found) or len(values) < _FEW_ROWS)
