"""A table of test rows or queries, read by the training data's schema."""

from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.columns import Column, holds_tokens, notation_of
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.data.schema.notation import (
    Notation,
    RowName,
    only_mark,
    read_later_column,
    stray_words,
    strays_note,
)
from nbx_widgets.data.schema.numbers import marks_shown_in
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError, listed, quoted

_SAMPLE_ROWS = 500
_ENOUGH_ROWS = 10  # for a column without values to be no chance


def read_later_rows(
    featurizer: Featurizer, frame: pd.DataFrame, row_name: RowName, is_strict: bool = False
) -> tuple[pd.DataFrame, list[str]]:
    """Read the feature columns, with numbers and dates as values. Note what looks wrong.

    The odd word among those counts as missing, unless `is_strict`.
    """
    rows: dict[str, Any] = {}
    notes = []
    if twice := [
        name for name in frame.columns[frame.columns.duplicated()] if name in featurizer.columns
    ]:
        raise NbxError(f"Two columns are named {twice[0]!r}. Keep one.")
    if lacking := [name for name in featurizer.columns if name not in frame]:
        notes.append(f"These columns are not there, and count as empty: {listed(lacking)}.")
    present = (name for name in featurizer.columns if name in frame and len(frame) >= _ENOUGH_ROWS)
    if empty := [name for name in present if not any(map(cell_text, frame[name]))]:
        notes.append(f"These columns are empty in every row: {listed(empty)}.")
    numeric = [name for name, column in featurizer.columns.items() if column.kind == "number"]
    mark = only_mark(marks_shown_in(frame[name] for name in numeric if name in frame))
    for name, column in featurizer.columns.items():
        if name in lacking:
            rows[name] = np.full(len(frame), None)
        elif notation := notation_of(column):
            cells, stray_notes = frame[name], list[str]()
            if not is_strict:
                cells, stray_notes = _without_stray_words(cells, row_name)
            numbers, number_notes = _numbers(column, notation, cells, row_name, mark)
            rows[name] = numbers if notation.kind == "number" else as_values(notation, numbers)
            notes += [*stray_notes, *number_notes]
        else:
            # A table's gap may be what its library made of "NA", as NaN may; None would not say so.
            has_gaps = column.kind == "category" and not featurizer.is_fixed
            cells = frame[name].astype(object)
            rows[name] = cells.mask(cells.isna(), np.nan) if has_gaps else frame[name]
            notes += _unknown_notes(featurizer, column, frame[name])
    # By position, as the ids may repeat.
    columns = {
        name: pd.Series(cells, dtype=cells.dtype).reset_index(drop=True)
        for name, cells in rows.items()
    }
    return pd.DataFrame(columns).set_axis(frame.index), notes


def _without_stray_words(
    cells: "pd.Series[Any]", row_name: RowName
) -> tuple["pd.Series[Any]", list[str]]:
    """Empty the cells such as "tbc". If they are most, it is the wrong column, and is refused."""
    if words := stray_words(cells):
        texts = cells.astype(object).map(cell_text)
        is_stray = texts.isin(words).to_numpy()
        if is_stray.sum() <= (texts != "").sum() / 2:
            return cells.astype(object).mask(is_stray, ""), [strays_note(cells, words, row_name)]
    return cells, []


def _numbers(
    column: Column, notation: Notation, cells: "pd.Series[Any]", row_name: RowName, mark: str | None
) -> tuple[Floats, list[str]]:
    """Read numbers. A fitted model that takes a gap may take infinity too, so that stays."""
    if not (getattr(column, "gap", None) and cells.dtype.kind == "f"):
        return read_later_column(notation, cells, row_name, mark)
    given = cells.to_numpy(float, na_value=np.nan)
    numbers, notes = read_later_column(notation, cells.mask(np.isinf(given)), row_name, mark)
    return np.where(np.isinf(given), given, numbers), notes


def with_columns(original: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Put the table's other columns beside what `read_later_rows` gave."""
    others = original.loc[:, ~original.columns.isin(rows.columns) & ~original.columns.duplicated()]
    parts = [part.reset_index(drop=True) for part in (rows, others)]
    return pd.concat(parts, axis=1).set_axis(rows.index)


def as_values(notation: Notation, numbers: Floats) -> "np.ndarray[Any, Any]":
    """Return numbers or dates as Python's own objects, with None for a gap."""
    values = (None if np.isnan(number) else notation.value(number) for number in numbers.tolist())
    return np.fromiter(values, dtype=object, count=len(numbers))


def _unknown_notes(featurizer: Featurizer, column: Column, cells: "pd.Series[Any]") -> list[str]:
    if not featurizer.slots[column.name]:  # an edit has dropped it
        return []
    if column in featurizer.embedded_columns:  # an encoder reads every word
        return []
    sample = cells.iloc[:: len(cells) // _SAMPLE_ROWS + 1].tolist()
    filled = [cell for cell in sample if cell_text(cell).strip()]
    unknown = [
        cell
        for cell in filled
        if all(featurizer.slot(column.name, piece) is None for piece in column.pieces(cell))
    ]
    if len(unknown) <= len(filled) / 2:
        return []
    examples = listed(list(dict.fromkeys(quoted(cell_text(cell)) for cell in unknown))[:3])
    what = "have no word or token from" if holds_tokens(column.kind) else "are not in"
    return [
        f"Most values of {column.name!r} {what} the training rows, and are ignored: {examples}."
    ]
