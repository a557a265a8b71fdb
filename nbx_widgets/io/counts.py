"""A data set of counts that another engine made, with no rows behind them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import Column, MatrixColumn, TextColumn
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import LISTS, cell_text, fold, is_partitioned
from nbx_widgets.data.types import Ints, RowId
from nbx_widgets.data.vocabulary import Encoded, combine
from nbx_widgets.data.words import words
from nbx_widgets.errors import NbxError, Notice, listed, not_found
from nbx_widgets.io import limits
from nbx_widgets.io.labels import read_labels
from nbx_widgets.io.roles import match_column

NO_ROWS = Notice(
    "{problem} Give the rows to nbx.load, as a Dask DataFrame if they are many.",
    "counts_only",
    problem="This needs the training rows, but the model was made from counts alone.",
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Counts(Dataset):
    """Data without rows, of which the counts are known."""

    table: Ints  # slots x labels
    label_sizes: Ints

    @property
    def has_rows(self) -> bool:
        return False

    @property
    def why_no_rows(self) -> str:
        return NO_ROWS

    @property
    def edit_obstacle(self) -> str:
        return NO_ROWS

    @cached_property
    def sizes(self) -> Ints:
        return self.label_sizes

    def position(self, row_id: RowId) -> NoReturn:
        raise NbxError(NO_ROWS)

    def count(self) -> Ints:
        return self.table


def load_counts(
    table: object,
    sizes: object,
    columns: Mapping[str, str | None],
    kind: object,
    name: str | None,
) -> Counts:
    """Read and check the two tables that `from_counts` takes, which describes the arguments."""
    groups = read_sizes(sizes)
    counts = read_counts(table, groups, columns)
    # No row has two labels, so the counts of spellings that `load` would merge add up.
    labels = read_labels(pd.Series(groups.index, name=counts.label_column))
    label_sizes = np.zeros(len(labels.labels), dtype=np.int64)
    np.add.at(label_sizes, labels.codes, groups.to_numpy())

    limits.check_model(len(counts.tokens), len(labels.labels))
    column, notes = _feature_column(counts.tokens, kind)
    keys = [column.key(token) for token in counts.tokens]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    cells = np.zeros((len(keys), len(labels.labels)), dtype=np.int64)
    np.add.at(cells, (counts.features, labels.codes[counts.groups]), counts.counts)
    no_rows = sparse.csr_array((0, len(keys)), dtype=bool)
    featurizer, _ = combine([Encoded(column, [counts.tokens[at] for at in order], no_rows)])
    return Counts(
        pd.DataFrame(columns=[counts.label_column]),
        counts.label_column,
        labels.labels,
        labels.codes[:0],
        no_rows,
        featurizer,
        name=name or "Your counts",
        notes=(*labels.notes, *notes),
        table=cells[order],
        label_sizes=label_sizes,
    )


def _feature_column(tokens: Sequence[str], kind: object) -> tuple[Column, list[str]]:
    if kind not in (None, "text", "tokens"):
        raise NbxError(f'kind must be "text" or "tokens", not {kind!r}.')
    odd = next((token for token in tokens if words(token) != [token]), None)
    if kind == "text" and odd is not None:
        raise NbxError(
            f"No text can hold the feature {odd!r}: a word is two or more letters or digits, in "
            'lower case. Count such words, or pass kind="tokens".'
        )
    if kind != "tokens" and odd is None:
        return TextColumn("text"), []
    notes = [] if kind else [f"{odd!r} is not a word, so a query is read as tokens, split at ';'."]
    column = MatrixColumn("tokens", tokens=tokens)
    if alike := [repr(token) for token in tokens if fold(token) in column.clashing]:
        notes.append(
            f"Features that differ only in case, such as {alike[0]}, stay apart: their counts "
            "cannot be added, as a row may hold both."
        )
    return column, notes


_MOST_ROWS = 10**15  # whole numbers up to this are exact as floats


class CountTable(NamedTuple):
    label_column: str
    tokens: Sequence[str]
    # One entry for each line of the table:
    features: Ints  # a place in `tokens`
    groups: Ints  # a place in the sizes
    counts: Ints


def read_sizes(given: Any) -> "pd.Series[int]":
    """Read each label's number of rows, by the label as it is spelt, the largest first."""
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
    is_repeat = pd.Index(places * len(sizes) + groups).duplicated()
    if is_repeat.any():
        line = int(is_repeat.argmax())
        raise NbxError(
            f"The table counts {pair(line)} twice. Group by feature and label, so that each pair "
            "has one line."
        )
    most = sizes.to_numpy()[groups]
    if (counts > most).any():
        line = int(np.argmax(counts > most))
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
    """Find each role's column: by name or, where the table has no others, by its place."""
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
    if blanks := [place for place, text in enumerate(texts) if not text.strip()]:
        raise NbxError(
            f"Line {np.argmax(found == blanks[0]) + 1:,} of {table} has no {role}. "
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
