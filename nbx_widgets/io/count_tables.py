"""Reading and checking the two tables that `from_counts` takes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import LISTS, cell_text, fold
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.io.partitioned import is_partitioned
from nbx_widgets.io.roles import match_column

_MOST_ROWS = 10**15  # whole numbers up to this are exact as floats


class CountTable(NamedTuple):
    label_column: str
    tokens: Sequence[str]
    # One entry for each line of the table:
    features: Ints  # a place in `tokens`
    groups: Ints  # a place in the sizes
    counts: Ints


def read_sizes(given: Any) -> "pd.Series[int]":
    """By label as it is spelt, the largest first."""
    if isinstance(given, Mapping | pd.Series):
        given = list(given.items())
    frame = _frame(given, "sizes", ["label", "count"])
    if frame.shape[1] != 2:
        raise NbxError(
            "sizes needs two columns, the label and its number of rows, but it has: "
            f"{listed(frame.columns)}."
        )
    labels, cells = (frame[name] for name in _columns(frame, {"label": None, "count": None}))
    found, texts = _spellings(labels, "sizes", "label")
    if len(texts) < len(found):
        twice = texts[np.bincount(found).argmax()]
        raise NbxError(f"sizes has the label {twice!r} twice. Give each label one size.")
    sizes, bad = _whole_numbers(cells, 1)
    if bad is not None:
        raise NbxError(
            f"The size of {texts[bad]!r} is {_shown(cells, bad)}, but a label's size is its "
            "number of rows: a whole number, 1 or more."
        )
    if len(set(map(fold, texts))) < 2:
        raise NbxError(f"A classifier needs two labels or more, but sizes has only {texts[0]!r}.")
    by_label = pd.Series(sizes, index=pd.Index(labels.tolist(), dtype=object))
    return by_label.sort_values(ascending=False, kind="stable")


def read_counts(given: Any, sizes: "pd.Series[int]", named: Mapping[str, str | None]) -> CountTable:
    frame = _frame(given, "The table", list(named))
    features, labels, cells = (frame[name] for name in _columns(frame, named))
    places, tokens = _spellings(features, "the table", "feature", strip=True)
    found, texts = _spellings(labels, "the table", "label")
    groups = _places_among(texts, [cell_text(label) for label in sizes.index])[found]

    def pair(line: int) -> str:
        return f"{tokens[places[line]]!r} under {texts[found[line]]!r}"

    counts, bad = _whole_numbers(cells, 0)
    if bad is not None:
        raise NbxError(
            f"The count of {pair(bad)} is {_shown(cells, bad)}, but a count is a number of rows: "
            "a whole number, 0 or more."
        )
    for line in np.flatnonzero(pd.Index(places * len(sizes) + groups).duplicated())[:1]:
        raise NbxError(
            f"The table counts {pair(line)} twice. Group by feature and label, so that each pair "
            "has one line."
        )
    most = sizes.to_numpy()[groups]
    for line in np.flatnonzero(counts > most)[:1]:
        raise NbxError(
            f"The count of {pair(line)} is {counts[line]:,}, but that label's size is "
            f"{most[line]:,}. Count the rows that hold a token, and not how often it occurs."
        )
    return CountTable(str(labels.name), tokens, places, groups, counts)


def _frame(given: Any, subject: str, columns: list[str]) -> pd.DataFrame:
    if is_partitioned(given):
        given = given.compute()
    if isinstance(given, pd.Series):
        given = given.to_frame("count" if given.name is None else given.name)
    if isinstance(given, pd.DataFrame):
        if given.shape[1] < len(columns) and all(given.index.names):  # as groupby leaves them
            given = given.reset_index(allow_duplicates=True)
        frame: pd.DataFrame = given.rename(columns=str)
    else:
        lines = list(given) if isinstance(given, Iterable) else [given]
        if not all(_is_line(line, len(columns)) for line in lines):
            raise NbxError(
                f"{subject} must be a pandas DataFrame, or rows of {listed(columns)}. "
                "From Spark, call toPandas()."
            )
        frame = pd.DataFrame(map(tuple, lines), columns=columns, dtype=object)
    if not len(frame):
        raise NbxError(f"{subject} is empty. It needs rows of {listed(columns)}.")
    if frame.columns.has_duplicates:
        raise NbxError(f"{subject} has two columns of one name. Rename one.")
    return frame


def _is_line(line: Any, width: int) -> bool:
    is_row = isinstance(line, Sequence | np.ndarray) and not isinstance(line, str)
    return is_row and len(line) == width


def _columns(frame: pd.DataFrame, named: Mapping[str, str | None]) -> list[str]:
    """Each role's column: by name or, where the table has no others, by its place."""
    found = {role: match_column(frame.columns, name or role) for role, name in named.items()}
    rest = [name for name in frame.columns if name not in found.values()]
    columns = []
    for role, column in found.items():
        if column is None and named[role] is not None:
            raise not_found("column", named[role], frame.columns)
        if column is None and frame.shape[1] != len(named):
            raise NbxError(
                f"The table needs a column each for {listed(named)}. Name the {role}'s with "
                f"{role}=. Choose from: {listed(frame.columns)}."
            )
        columns.append(rest.pop(0) if column is None else column)
    if len(set(columns)) < len(columns):
        raise NbxError(f"{listed(named)} must be different columns, not {listed(columns)}.")
    return columns


def _spellings(
    cells: "pd.Series[Any]", table: str, role: str, *, strip: bool = False
) -> tuple[Ints, list[str]]:
    """Each line's place among the different spellings, and those."""
    if cells.dtype == object and any(isinstance(cell, (*LISTS, dict)) for cell in cells):
        raise NbxError(f"A {role} in {table} is a list. Give each line one {role}.")
    found, distinct = pd.factorize(cells, use_na_sentinel=False)
    texts = [cell_text(value) for value in distinct.tolist()]
    for blank in (place for place, text in enumerate(texts) if not text.strip()):
        raise NbxError(
            f"Line {np.argmax(found == blank) + 1:,} of {table} has no {role}. "
            f"Leave out what has no {role} when you count."
        )
    places, spellings = pd.factorize(
        np.array([t.strip() if strip else t for t in texts], dtype=object)
    )
    return places[found], list(spellings)


def _places_among(labels: Sequence[str], known: Sequence[str]) -> Ints:
    exact = {label: place for place, label in enumerate(known)}
    loose = {fold(label): place for label, place in reversed(exact.items())}
    for label in labels:
        if fold(label) not in loose:
            raise NbxError(
                f"The table has the label {label!r}, but sizes has only: {listed(known)}. "
                "Give every label's number of rows."
            )
    return np.array([exact.get(label, loose[fold(label)]) for label in labels])


def _whole_numbers(cells: "pd.Series[Any]", least: int) -> tuple[Ints, int | None]:
    """The numbers, and the first line that has none from `least` up."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    is_good = (numbers >= least) & (numbers <= _MOST_ROWS) & (numbers == np.floor(numbers))
    bad = None if is_good.all() else int(is_good.argmin())
    return np.where(is_good, numbers, 0).astype(np.int64), bad


def _shown(cells: "pd.Series[Any]", line: int) -> str:
    return cell_text(cells.iloc[line]).strip() or "missing"
