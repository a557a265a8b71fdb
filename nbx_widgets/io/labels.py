"""The label column: which labels there are, and which one each row has."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import UNLABELLED
from nbx_widgets.data.schema.cells import LISTS, cell_text, fold, is_missing_mark
from nbx_widgets.data.schema.notation import Notation, read_column
from nbx_widgets.data.schema.numbers import NumberNotation, mostly_numeric
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.schema.spellings import (
    category_key,
    commonest_spellings,
    merge_notes,
    value_key,
)
from nbx_widgets.data.tags import several_labels_note
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.table import Table

_MOST_GRADES = 25  # a scale with more steps than this is more likely a measurement


class Labels(NamedTuple):
    labels: tuple[Label, ...]
    codes: Ints
    notes: list[str]


def integers_if_lossless(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """A file's column as integers, if that loses nothing: "007" stays text."""
    plain = cells.astype(object) if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    if pd.api.types.infer_dtype(plain) != "string":
        return plain
    texts = plain.fillna("").astype(str).str.strip()
    filled = texts != ""
    if not texts[filled].str.fullmatch(r"(?:0|-?[1-9][0-9]{0,17})(?:\.0)?").all():
        return plain
    return texts.str.removesuffix(".0").where(filled).astype("int64" if filled.all() else "Int64")


def missing_marks(given: object) -> frozenset[str]:
    """The `missing_labels` option, as keys."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    if isinstance(given, bool):
        raise NbxError('missing_labels lists what stands for no label, such as ["N/A", "?"].')
    marks: Iterable[object] = given if is_several else [given]  # type: ignore[assignment]
    return frozenset(filter(None, (value_key(cell_text(mark)) for mark in marks)))


def without_marks(cells: "pd.Series[Any]", marks: Collection[str]) -> "pd.Series[Any]":
    """A label column in which the marks of a missing label are gaps."""
    if not marks:
        return cells
    is_marked = [value_key(cell_text(cell)) in marks for cell in cells.tolist()]
    return cells.astype(object).mask(np.array(is_marked), None)


def likely_marks(labels: Iterable[object]) -> list[str]:
    """Labels that may stand for no label. "None" is too often a real one to be among them."""
    texts = dict.fromkeys(cell_text(label).strip() for label in labels)
    return [text for text in texts if text and is_missing_mark(text) and fold(text) != "none"]


def read_labels(cells: "pd.Series[Any]") -> Labels:
    column = str(cells.name)
    if cells.dtype == object and any(isinstance(cell, (*LISTS, dict)) for cell in cells):
        raise NbxError(f"The label column {column!r} holds lists. Give each row one label.")
    found, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = distinct.tolist()
    texts = [cell_text(value) for value in values]
    uses: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(found).tolist(), strict=True):
        if text.strip():
            uses[text] += count
    spelling_of, merges = commonest_spellings(uses)

    label_of: dict[str, Any] = dict(spelling_of)
    for value, text in zip(values, texts, strict=True):
        if text and isinstance(value, int | float):
            label_of[fold(text)] = int(value) if text != str(value) else value
    keys = sorted(label_of, key=lambda key: (isinstance(label_of[key], str), label_of[key]))
    _require_two([label_of[key] for key in keys], column)
    code_of = {key: code for code, key in enumerate(keys)}
    codes = np.array([code_of.get(fold(text), UNLABELLED) for text in texts], dtype=np.int32)
    return Labels(tuple(label_of[key] for key in keys), codes[found], merge_notes(column, merges))


def read_targets(
    table: Table, column: str, notation: Notation, marks: Collection[str]
) -> tuple[Labels, Floats, Notation]:
    """A column of numbers to predict. It has no labels, and its known rows have the code 0."""
    assert isinstance(notation, NumberNotation)
    try:
        numbers = read_column(notation, without_marks(table.values(column), marks), table.row_name)
    except NbxError as error:
        raise NbxError(f"{error} To predict labels, name the column as label.") from None
    known = numbers[~np.isnan(numbers)]
    if len(known) < 2 or known.min() == known.max():
        raise NbxError(f"The column {column!r} needs two or more different numbers to learn from.")
    codes = np.where(np.isnan(numbers), UNLABELLED, 0).astype(np.int32)
    return Labels((), codes, []), numbers, notation.fitted_to(known)


def is_continuous(texts: Sequence[str]) -> bool:
    """Whether a column with these different cells is more likely a measurement than a grade."""
    return len(texts) > _MOST_GRADES and mostly_numeric(texts)


def check_labels(read: Labels, column: str) -> list[str]:
    """Refuse a column that cannot be meant as a label; give notes on a doubtful one."""
    texts = [cell_text(label) for label in read.labels]
    count, rows = len(texts), int((read.codes >= 0).sum())
    spread = f"{count:,} different values in {rows:,} rows"
    is_numeric = mostly_numeric(texts)
    has_fractions = is_numeric and any("." in text or "," in text for text in texts)
    if has_fractions and (count > _MOST_GRADES or count == rows >= 5):
        raise NbxError(
            f"The label column {column!r} looks continuous, with {spread}. "
            "To predict that number, name it as target; or group them into a few ranges."
        )
    if rows >= 10 and count > 0.9 * rows:
        raise NbxError(
            f"The label column {column!r} is nearly unique, with {spread}. "
            f"Choose a column whose values repeat{', or name it as target' * is_numeric}."
        )
    limits.LABELS.check(count, f"The label column {column!r}, with {spread},")
    notes = _lookalike_notes(texts, column)
    if several := several_labels_note(texts, column):
        notes.insert(0, several)
    if marks := likely_marks(texts):
        notes.append(
            f"In {column!r}, these count as labels: {listed(map(repr, marks))}. If they mean that "
            "a row has none, name them as missing_labels."
        )
    if is_continuous(texts):
        notes.append(
            f"{column!r} may be continuous: each of its {spread} is taken as a label. "
            "To predict a number, name it as target."
        )
    elif rows >= 10 and count > rows / 2:
        notes.append(f"{column!r} has {spread}, so most labels have too few rows to learn from.")
    sizes = np.bincount(read.codes[read.codes >= 0], minlength=count)
    lone = [repr(texts[code]) for code in np.flatnonzero(sizes == 1)]
    if 0 < len(lone) <= 3 and rows >= 20 * count:
        notes.append(f"Labels with only one row, which may be slips: {listed(lone)}.")
    return notes


def _lookalike_notes(texts: Sequence[str], column: str) -> list[str]:
    groups: dict[str, list[str]] = {}
    for text in texts:
        groups.setdefault(category_key(text), []).append(repr(text))
    alike = [" and ".join(group) for group in groups.values() if len(group) > 1]
    return (
        [f"In {column!r}, these look alike but are different labels: {listed(alike, 3)}."]
        if alike
        else []
    )


def _require_two(labels: Sequence[Label], column: str) -> None:
    if not labels:
        raise NbxError(f"The label column {column!r} is empty. Label at least two rows.")
    if len(labels) == 1:
        raise NbxError(
            f"The label column {column!r} has only one label, {labels[0]!r}. "
            "A classifier needs two or more: add rows, or choose another column."
        )
