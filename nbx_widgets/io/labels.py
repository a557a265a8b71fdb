"""What each row is called and what it should predict: labels, numeric targets and ids."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import UNLABELLED
from nbx_widgets.data.edits.rows import fresh_ids
from nbx_widgets.data.schema.cells import (
    LISTS,
    as_array,
    as_pandas,
    category_key,
    cell_text,
    commonest_spellings,
    fold,
    is_missing_mark,
    merge_notes,
    value_key,
)
from nbx_widgets.data.schema.notation import Notation, RowName, read_column
from nbx_widgets.data.schema.numbers import NumberNotation, mostly_numeric
from nbx_widgets.data.tags import several_labels_note
from nbx_widgets.data.types import Bools, Floats, Ints, Label
from nbx_widgets.errors import NbxError, Notice, listed
from nbx_widgets.io import limits
from nbx_widgets.io.table import Table

_MOST_GRADES = 25  # a scale with more steps than this is more likely a measurement


class Labels(NamedTuple):
    labels: tuple[Label, ...]
    codes: Ints
    notes: list[str]


def integers_if_lossless(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Convert a file's column to integers, if that loses nothing: "007" stays text."""
    plain = cells.astype(object) if isinstance(cells.dtype, pd.CategoricalDtype) else cells
    if pd.api.types.infer_dtype(plain) != "string":
        return plain
    texts = plain.fillna("").astype(str).str.strip()
    filled = texts != ""
    if not texts[filled].str.fullmatch(r"(?:0|-?[1-9][0-9]{0,17})(?:\.0)?").all():
        return plain
    return texts.str.removesuffix(".0").where(filled).astype("int64" if filled.all() else "Int64")


def missing_marks(given: object) -> frozenset[str]:
    """Turn the `missing_labels` option into keys."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    if isinstance(given, bool):
        raise NbxError('missing_labels lists what stands for no label, such as ["N/A", "?"].')
    marks: Iterable[object] = given if is_several else [given]  # type: ignore[assignment]
    return frozenset(filter(None, (value_key(cell_text(mark)) for mark in marks)))


def without_marks(cells: "pd.Series[Any]", marks: Collection[str]) -> "pd.Series[Any]":
    """Empty the cells of a label column that hold a mark for no label."""
    if not marks:
        return cells
    is_marked = [value_key(cell_text(cell)) in marks for cell in cells.tolist()]
    return cells.astype(object).mask(np.array(is_marked), None)


def likely_marks(labels: Iterable[object]) -> list[str]:
    """Find labels that may stand for no label. "None" is too often a real one to count."""
    texts = dict.fromkeys(cell_text(label).strip() for label in labels)
    return [text for text in texts if text and is_missing_mark(text) and fold(text) != "none"]


def read_labels(cells: "pd.Series[Any]", *, needs_two: bool = True) -> Labels:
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
    if needs_two:
        _require_two([label_of[key] for key in keys], column)
    code_of = {key: code for code, key in enumerate(keys)}
    codes = np.array([code_of.get(fold(text), UNLABELLED) for text in texts], dtype=np.int32)
    return Labels(tuple(label_of[key] for key in keys), codes[found], merge_notes(column, merges))


def read_targets(
    table: Table, column: str, notation: Notation, marks: Collection[str]
) -> tuple[Labels, Floats, Notation]:
    """Read a column of numbers to predict. It has no labels; its known rows have the code 0."""
    assert isinstance(notation, NumberNotation)
    try:
        numbers = read_column(notation, without_marks(table.values(column), marks), table.row_name)
    except NbxError as error:
        raise NbxError(
            "{problem} To predict labels, name the column as label.",
            "target_not_numeric",
            problem=str(error),
        ) from None
    known = numbers[~np.isnan(numbers)]
    if len(known) < 2 or known.min() == known.max():
        raise NbxError(f"The column {column!r} needs two or more different numbers to learn from.")
    codes = np.where(np.isnan(numbers), UNLABELLED, 0).astype(np.int32)
    return Labels((), codes, []), numbers, notation.fitted_to(known)


def is_continuous(texts: Sequence[str]) -> bool:
    """Tell whether a column's different cells are more likely measurements than grades."""
    return len(texts) > _MOST_GRADES and mostly_numeric(texts)


def check_labels(read: Labels, column: str) -> list[str]:
    """Refuse a column that cannot be meant as a label; give notes on a doubtful one."""
    texts = [cell_text(label) for label in read.labels]
    count, rows = len(texts), int((read.codes >= 0).sum())
    if not count:
        return []
    spread = f"{count:,} different values in {rows:,} rows"
    if rows >= len(read.codes) / 2 or mostly_numeric(texts):  # the first few labels may all differ
        _refuse_measurements_and_ids(texts, rows, column, spread)
    limits.LABELS.check(count, f"The label column {column!r}, with {spread},")

    notes = []
    if several := several_labels_note(texts, column):
        notes.append(several)
    if alike := _lookalikes(texts):
        notes.append(
            f"In {column!r}, these look alike but are different labels: {listed(alike, 3)}."
        )
    if marks := likely_marks(texts):
        notes.append(
            Notice(
                "{problem} If they mean that a row has none, name them as missing_labels.",
                "labels_like_gaps",
                problem=f"In {column!r}, these count as labels: {listed(map(repr, marks))}.",
            )
        )
    if is_continuous(texts):
        notes.append(
            Notice(
                "{problem} To predict a number, name it as target.",
                "many_number_labels",
                problem=f"{column!r} may be continuous: each of its {spread} is taken as a label.",
            )
        )
    elif rows >= 10 and count > rows / 2:
        notes.append(f"{column!r} has {spread}, so most labels have too few rows to learn from.")
    sizes = np.bincount(read.codes[read.codes >= 0], minlength=count)
    lone = [repr(texts[code]) for code in np.flatnonzero(sizes == 1)]
    if 0 < len(lone) <= 3 and rows >= 20 * count:
        notes.append(f"Labels with only one row, which may be slips: {listed(lone)}.")
    return notes


def _refuse_measurements_and_ids(texts: Sequence[str], rows: int, column: str, spread: str) -> None:
    count, is_numeric = len(texts), mostly_numeric(texts)
    has_fractions = is_numeric and any("." in text or "," in text for text in texts)
    if has_fractions and (count > _MOST_GRADES or count == rows >= 5):
        raise NbxError(
            "{problem} To predict that number, name it as target; or group them into a few ranges.",
            "continuous_labels",
            problem=f"The label column {column!r} looks continuous, with {spread}.",
        )
    if rows >= 10 and count > 0.9 * rows:
        problem = f"The label column {column!r} is nearly unique, with {spread}."
        if not is_numeric:
            raise NbxError(f"{problem} Choose a column whose values repeat.")
        raise NbxError(
            "{problem} Choose a column whose values repeat, or name it as target.",
            "unique_number_labels",
            problem=problem,
        )


def _lookalikes(texts: Sequence[str]) -> list[str]:
    groups: dict[str, list[str]] = {}
    for text in texts:
        groups.setdefault(category_key(text), []).append(repr(text))
    return [" and ".join(group) for group in groups.values() if len(group) > 1]


def _require_two(labels: Sequence[Label], column: str) -> None:
    if not labels:
        raise NbxError(f"The label column {column!r} is empty. Label at least two rows.")
    if len(labels) == 1:
        raise NbxError(
            f"The label column {column!r} has only one label, {labels[0]!r}. "
            "A classifier needs two or more: add rows, or choose another column."
        )


def ids_from(cells: "pd.Series[Any]", is_labelled: Bools, row_name: RowName) -> "pd.Index[Any]":
    """Read an id column. A row with neither an id nor a label is given a fresh id."""
    column = str(cells.name)
    ids: pd.Index[Any] = pd.Index(cells).rename(None)
    lacking = np.array([not cell_text(cell).strip() for cell in cells.tolist()])
    if (lacking & is_labelled).any():
        row = row_name(int(np.argmax(lacking & is_labelled)))
        raise NbxError(
            f"{row[0].upper()}{row[1:]} has no id in {column!r}. Fill it in, or leave id out."
        )
    if lacking.any():
        filled = cells.to_numpy(dtype=object, copy=True)
        filled[lacking] = fresh_ids(ids[~lacking], int(lacking.sum()), "unlabelled")
        ids = pd.Index(filled.tolist())
    check_ids(ids, column)
    return ids


def check_ids(ids: pd.Index, column: str | None) -> None:
    if column is not None:
        for place, row_id in enumerate(ids.tolist(), 1):
            if not isinstance(row_id, str | int) and pd.api.types.is_list_like(row_id):
                raise NbxError(f"The id column {column!r} holds lists. Choose another.")
            if not cell_text(row_id).strip():
                raise NbxError(f"Row {place} has no id in {column!r}. Fill it in, or leave id out.")
    if ids.has_duplicates:
        twice = ids[ids.duplicated()].tolist()[0]
        advice = "Choose another id column" if column else "Call reset_index(drop=True) first"
        raise NbxError(f"Two rows have the id {twice!r}, but ids must be unique. {advice}.")


def label_cells(y: Any, count: int | None = None) -> "pd.Series[Any]":
    """Read the y that comes with an X."""
    y = as_array(as_pandas(y))
    if y is None:
        return pd.Series([None] * (count or 0), dtype=object)
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = y[:, 0]
    if not pd.api.types.is_list_like(y) or getattr(y, "ndim", 1) != 1:
        raise NbxError("y is a list, a flat array or a Series with one value for each row.")
    if isinstance(y, np.ndarray):
        y = y.tolist()
    cells = y if isinstance(y, pd.Series) else pd.Series(list(y), dtype=object)
    if count is not None and len(cells) != count:
        raise NbxError(f"X has {count:,} rows, but y has {len(cells):,} labels.")
    return cells


def warn_of_other_order(X: Any, y: Any) -> None:
    if not all(isinstance(given, pd.DataFrame | pd.Series) for given in (X, y)):
        return
    if not X.index.equals(y.index) and set(X.index) == set(y.index):
        warnings.warn(
            "X and y have the same ids in another order, and are paired by position, as in "
            "scikit-learn. To pair them by id, pass y.loc[X.index].",
            stacklevel=2,
        )
