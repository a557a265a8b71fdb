"""Searches such as `Age > 60 and Sex = male`. They are parsed, and never run as code."""

import operator
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.columns import holds_tokens, notation_of, numbers_in
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import MISSING, cell_text, fold, value_key
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError, not_found

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("==", "="), operator.eq),
    **dict.fromkeys(("!=", "<>", "≠"), operator.ne),
    **dict.fromkeys((">=", "≥"), operator.ge),
    **dict.fromkeys(("<=", "≤"), operator.le),
    ">": operator.gt,
    "<": operator.lt,
}
_SIGN = re.compile(f"({'|'.join(_COMPARISONS)})")
# Only before another condition, as a value such as "transport and metabolism" has its own "and".
_AND = re.compile(
    r"(?:\sand|[,;&])\s(?=(?:(?!\sand\s|[,;&]\s).)*(?:[=<>≠≥≤]|\shas\s))", re.IGNORECASE
)
_LONGEST = 500
_QUOTES = "\"'“”"


class Condition(NamedTuple):
    column: str
    sign: str
    value: str


class Filter(NamedTuple):
    conditions: list[Condition]
    words: str


def parse(data: Dataset, text: str) -> Filter:
    conditions, words = [], []
    columns = {fold(name): name for name in data.column_names}
    for clause in _AND.split(text[:_LONGEST]):
        name, *rest = (part.strip().strip(_QUOTES) for part in _SIGN.split(clause, maxsplit=1))
        column, has, token = clause.partition(" has ")
        if has and _has_tokens(data, columns.get(fold(column))):
            conditions.append(Condition(columns[fold(column)], "has", token.strip().strip(_QUOTES)))
        elif not rest or not name:
            words.append(clause)
        elif fold(name) not in columns:
            raise not_found("column", name, data.column_names)
        elif rest[1]:  # without a value it is still being typed
            conditions.append(Condition(columns[fold(name)], *rest))
    return Filter(conditions, " ".join(words).strip())


def _has_tokens(data: Dataset, name: str | None) -> bool:
    column = data.featurizer.columns.get(name or "")
    return column is not None and holds_tokens(column.kind)


def filtered(data: Dataset, rows: Ints, text: str, *, whole_words: bool = False) -> Ints:
    """Return the rows that match, in their order; but the closest match of words is first.

    With `whole_words` the order stays, and "male" does not find "female".
    """
    conditions, words = parse(data, text)
    rows = meeting(data, rows, conditions)
    for word in words.split() if whole_words else ():
        rows = rows[np.isin(rows, data.search.holding(word))]
    if words and not whole_words:
        found = data.search.find(words)
        rows = found[np.isin(found, rows)]
    return rows


def meeting(data: Dataset, rows: Ints, conditions: list[Condition]) -> Ints:
    for condition in conditions:
        rows = rows[_meets(data, condition)[rows]]
    return rows


def example_filter(data: Dataset, *, has_labels: bool = True) -> str:
    """Return the shortest of a few filters that would work on this data."""
    features, examples = data.features, []
    for feature in features.valued[:20].tolist():
        name, kind = (
            features.names[feature],
            data.featurizer.columns[features.columns[feature]].kind,
        )
        if kind == "category":
            examples.append(f"{name} = {features.values[feature][0]}")
        elif kind == "number":
            examples.append(f"{name} > 10")
    label = f"{data.label_column} = {data.labels[0] if data.labels else 1}"
    return min(examples, key=len, default=label if has_labels else "")


def sort_keys(data: Dataset, column: str) -> Floats:
    """Return, by row, its number or date, or else its place in the alphabet."""
    numbers = _numbers(data, column)
    if numbers is not None:
        return numbers
    texts = data.frame[column].map(lambda cell: fold(cell_text(cell)))
    return pd.factorize(texts, sort=True)[0].astype(float)


def _meets(data: Dataset, condition: Condition) -> Bools:
    column, sign, value = condition
    if sign == "has" and column not in data.frame and not data.edit_obstacle:
        data = replace(data, frame=data.rows_as_written(np.arange(len(data.codes))))  # a matrix
    if column not in data.frame:
        raise NbxError("These rows are not in memory, so search them by their words alone.")
    if sign == "has":
        reader = data.featurizer.columns[column]
        key = reader.key(value)
        return np.array([key in reader.amounts(cell) for cell in data.frame[column]], dtype=bool)
    compare, numbers = _COMPARISONS[sign], _numbers(data, column)
    is_equality = compare in (operator.eq, operator.ne)
    if numbers is not None and value != MISSING:
        notation = notation_of(data.featurizer.columns.get(column)) or NumberNotation()
        meets: Bools = compare(numbers, read_cell(notation, value, column))
        return meets
    if numbers is not None and is_equality:
        return np.asarray(compare(np.isnan(numbers), True))
    if not is_equality:
        raise NbxError(f"{column!r} holds no numbers, so compare it with = or !=.")
    codes, texts = pd.factorize(data.frame[column].map(cell_text))
    keys = np.array([value_key(text) or MISSING for text in texts], dtype=object)
    return np.asarray(compare(keys, value_key(value)), dtype=bool)[codes]


def _numbers(data: Dataset, name: str) -> Floats | None:
    column, cells = data.featurizer.columns.get(name), data.frame[name]
    if column is not None and notation_of(column):
        return numbers_in(column, cells)
    texts = cells.map(cell_text).astype(str).str.strip()
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    return numbers if (np.isnan(numbers) == (texts == "")).all() else None
