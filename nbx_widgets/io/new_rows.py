"""Rows outside the training data: rows to predict, a test set, and the queries of `load`.

All take the same two steps. `read_companion` gives a table the data's names for its columns, and
`read_later_rows` reads its cells in the data's notation.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import notation_of, numbers_in
from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.edits.labels import LabelBook
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.later_rows import as_values, read_later_rows, with_columns
from nbx_widgets.data.schema.cells import as_pandas, cell_text, fold
from nbx_widgets.data.schema.dates import moments_of
from nbx_widgets.data.schema.notation import RowName, example_of, read_later_column, stored_like
from nbx_widgets.data.schema.numbers import looks_numeric
from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError, Notice, counted, listed, quoted
from nbx_widgets.io.formats import TableSource, content_of, read_table, table_of
from nbx_widgets.io.labels import integers_if_lossless, label_cells, warn_of_other_order
from nbx_widgets.io.layout import examples, header_score
from nbx_widgets.io.roles import TEXT_NAME, match_column
from nbx_widgets.io.table import NO_DELIMITER, LoadedData, Reading, Table

_SAMPLE_ROWS = 100


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows to predict or, with `labels`, a test set. A label that the model lacks is a mistake."""

    name: str
    frame: pd.DataFrame  # by id: the feature columns, read by the training data's schema
    original: Table  # with every column as it came
    labels: "pd.Series[Any] | None"
    notes: tuple[str, ...]  # on how the file was read
    warnings: tuple[str, ...]  # on what puts the predictions in doubt
    _given: pd.DataFrame  # every column, by id, under the data's names
    # A copy under another name shares the inputs, which are slow to make.
    _inputs: WeakKeyDictionary[Featurizer, Sparse] = field(default_factory=WeakKeyDictionary)
    _tables: WeakKeyDictionary[Dataset, Dataset] = field(
        default_factory=WeakKeyDictionary, init=False
    )
    _ids: WeakKeyDictionary[Dataset, "pd.Index[Any]"] = field(
        default_factory=WeakKeyDictionary, init=False
    )

    def __len__(self) -> int:
        return len(self.frame)

    def __reduce__(self) -> tuple[Any, ...]:
        """Leave out the caches, whose weak keys cannot be pickled."""
        notes = self.notes, self.warnings
        return NewRows, (self.name, self.frame, self.original, self.labels, *notes, self._given)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The feature columns as they were read, and the others beside them."""
        others = self.original.visible if self.labels is None else self._given
        return with_columns(others, self.frame)

    def read_for(self, data: Dataset, renamed: Mapping[str, str] | None = None) -> "NewRows":
        """Read the same rows again, for data that has been read another way."""
        given = self._given.rename(columns=renamed or {})
        read = _read(given, Table(given, self.name), data, self.labels is not None)
        return replace(read, name=self.name, notes=self.notes)

    def inputs(self, data: Dataset) -> Sparse:
        """Encode the rows for the data that they were read with, or any edit of it."""
        if data.featurizer not in self._inputs:  # most edits leave the vocabulary as it is
            is_enough = data.featurizer.columns.keys() <= set(self.frame.columns)
            frame = self.frame if is_enough else self.read_for(data).frame
            self._inputs[data.featurizer] = data.featurizer.read_all(frame)
        return self._inputs[data.featurizer]

    def as_table(self, data: Dataset) -> Dataset:
        """Make a data set to list and search. Its labels are the data's, then any unknown ones."""
        if data not in self._tables:
            self._tables[data] = self._new_table(data)
        return self._tables[data]

    def _new_table(self, data: Dataset) -> Dataset:
        book, truths = LabelBook(data), np.full(len(self), np.nan)
        if self.labels is not None:
            truths = _truths(data, self.labels, book=book)
        codes = np.where(np.isnan(truths), UNLABELLED, 0 if data.predicts_number else truths)
        return Dataset(
            frame=self.cells,
            label_column=data.label_column,
            labels=tuple(book.labels),
            codes=codes.astype(np.intp),
            matrix=None,
            featurizer=data.featurizer,
            name=self.name,
            targets=truths if data.predicts_number else None,
        )

    def ids_beside(self, data: Dataset) -> "pd.Index[Any]":
        """The rows' ids or, where those would be ambiguous, "test 0", "test 1" and so on."""
        if data not in self._ids:
            ids = self.frame.index.to_flat_index()
            if ids.has_duplicates or ids.isin(data.frame.index).any():
                ids = pd.Index([f"test {at}" for at in range(len(ids))])
            self._ids[data] = ids
        return self._ids[data]


def read_new_rows(source: Any, data: Dataset, *, labelled: bool = False) -> NewRows:
    """Read rows from a file, a table or a list.

    A file's ids are in the data's id column, if it has that, and otherwise count from 1. Labelled
    rows have the label's column, or are a pair `(X, y)`.
    """
    featurizer, source = data.featurizer, as_pandas(source)
    # Path.exists would raise on a long text.
    if isinstance(source, str) and not labelled and not os.path.exists(source):  # noqa: PTH110
        raise NbxError(f"There is no file {quoted(source)}. To predict one text, put it in a list.")
    if isinstance(source, str | PathLike | Table):
        table = _labelled_file(source, data) if labelled else read_queries(source, data)
        frame = featurizer.table_of(table.as_values())
        if labelled and table.origin is not None:
            frame[data.label_column] = integers_if_lossless(table.frame[data.label_column])
        if data.id_column in table.frame and table.frame[data.id_column].ne("").all():
            frame = frame.set_axis(integers_if_lossless(table.frame[data.id_column]))
    else:
        frame = _labelled_frame(source, data) if labelled else featurizer.table_of(source)
        table = Table(frame, "the test rows" if labelled else "Your rows")
    return _read(frame, table, data, labelled)


def read_test_rows(source: Any, data: Dataset) -> NewRows:
    """Read a test set. It needs labels, except that more rows of a fitted model's X will do."""
    source = as_pandas(source)
    is_labelled = isinstance(source, tuple | str | PathLike | Table) or any(
        fold(str(name)) == fold(data.label_column) for name in getattr(source, "columns", ())
    )
    rows = read_new_rows(source, data, labelled=is_labelled or not data.featurizer.is_fixed)
    rows.inputs(data)  # a cell that cannot be read is reported now, not at the first edit
    return rows if is_labelled else replace(rows, name="the test rows")


def _read(frame: pd.DataFrame, table: Table, data: Dataset, labelled: bool) -> NewRows:
    if labelled:
        return _read_labelled(_with_needed_columns(frame, data), table, data)
    columns = data.featurizer.columns
    if not columns.keys() & set(frame.columns):
        raise _no_feature_column(columns, frame.columns)
    rows, warnings = read_later_rows(data.featurizer, frame, table.row_name)
    original = table if table.whole is None or _is_unnamed(table) else table.whole
    return NewRows(table.name, rows, original, None, table.notes, tuple(warnings), frame)


def _no_feature_column(needed: Iterable[str], found: Iterable[object]) -> NbxError:
    return NbxError(
        "These rows have no feature column. They need: {needed}. Their columns are: {found}. "
        "Rename those that the model should read.",
        "no_feature_columns",
        needed=listed(needed),
        found=listed(found),
    )


def _read_labelled(frame: pd.DataFrame, table: Table, data: Dataset) -> NewRows:
    """Read a test set, and leave out its rows without a label."""
    ids = frame.index.to_flat_index()

    def row_name(at: int) -> str:
        if table.origin is not None:
            return table.row_name(at)
        return f"row {ids[at : at + 1].tolist()[0]!r} of the test set"

    truths = _truths(data, frame[data.label_column], row_name)
    kept = np.flatnonzero(~np.isnan(truths))
    if not len(kept):
        raise NbxError(f"The test set has no labelled row. Fill in {data.label_column!r}.")
    frame, notes = frame.iloc[kept], list(table.notes)
    rows, warnings = read_later_rows(
        data.featurizer, frame, lambda at: row_name(int(kept[at])), is_strict=True
    )
    if blank := len(truths) - len(kept):
        notes.append(f"Not counted, for lack of a label: {counted(blank, 'row')}.")
    labels = frame[data.label_column]
    unknown = labels[(truths[kept] >= len(data.labels)) & (len(data.labels) > 1)]
    examples = listed(quoted(cell_text(label)) for label in unknown.unique()[:3])
    if len(unknown) > len(kept) / 2:
        share = f"{len(unknown):,} of {counted(len(kept), 'row')}"
        warnings.append(
            f"Most of its labels are unknown, and count as wrong, in {share}: {examples}."
        )
    elif len(unknown):
        notes.append(
            f"Unknown labels count as wrong, in {counted(len(unknown), 'row')}: {examples}."
        )
    return NewRows(
        table.name,
        rows,
        table,
        labels,
        _about("Test set", notes),
        _about("Test set", warnings),
        frame,
    )


def _about(subject: str, notes: Iterable[str]) -> tuple[str, ...]:
    return tuple(Notice("{subject}: {note}", "about", subject=subject, note=note) for note in notes)


def _labelled_file(source: Any, data: Dataset) -> Table:
    label = data.label_column
    table = read_companion(source, data, [label, *data.featurizer.headings])
    needed = (*data.featurizer.essential, label)
    if lacking := [
        name for name in needed if name not in data.featurizer.table_of(table.frame[:0])
    ]:
        raise NbxError(
            "{problem} Its columns are: {found}. Add those, or rename them in its first row.",
            "test_lacks_columns",
            problem=f"The test set lacks columns that the training data has: {listed(lacking)}.",
            found=listed((table.whole or table).visible.columns),
        )
    first = table.frame[label].iloc[0]
    is_unknown = len(data.labels) > 1 and LabelBook(data).find(first) >= len(data.labels)
    if is_unknown and not table.has_header:
        raise NbxError(
            f"The test set starts with {str(first)!r}, which is neither a label nor the column "
            f"{label!r}. Name its columns in the first row: {listed(table.frame.columns)}."
        )
    return table


def _labelled_frame(source: Any, data: Dataset) -> pd.DataFrame:
    if isinstance(source, tuple) and len(source) == 2:
        frame = data.featurizer.table_of(source[0])
        warn_of_other_order(*source)
        return frame.assign(**{data.label_column: label_cells(source[1], len(frame)).to_numpy()})
    if not isinstance(source, pd.DataFrame):
        raise NbxError(
            f"Labelled rows are a pair (X, y), or a DataFrame or a file with the column "
            f"{data.label_column!r}, not {type(source).__name__}."
        )
    return data.featurizer.table_of(source)


def _with_needed_columns(frame: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    label = data.label_column
    if label not in frame.columns:
        spellings = (name for name in frame.columns if fold(name) == fold(label))
        frame = frame.rename(columns=dict.fromkeys(spellings, label))
    for name in (label, *data.featurizer.essential):
        if (count := list(frame.columns).count(name)) != 1:
            raise NbxError(
                f"The test set {'repeats' if count else 'lacks'} the column {name!r}. "
                f"Its columns are: {listed(frame.columns)}."
            )
    return frame


def _truths(
    data: Dataset, cells: "pd.Series[Any]", row_name: RowName = str, book: LabelBook | None = None
) -> Floats:
    """Read numbers, or the codes of labels, with NaN for none. Unknown labels join `book`."""
    if data.predicts_number:
        return read_later_column(data.target_notation, cells, row_name, None)[0]
    book = book or LabelBook(data)
    codes = np.array([book.find(label) for label in cells.tolist()], dtype=float)
    return np.where(codes < 0, np.nan, codes)


def _is_unnamed(table: Table) -> bool:
    """Tell whether the data's names are the only ones that the file's columns have."""
    return (
        not table.has_header
        and table.whole is not None
        and table.whole.frame.shape == table.frame.shape
    )


def with_queries(data: LoadedData, source: TableSource) -> LoadedData:
    """Add rows to explain after the data's rows, without labels."""
    table, featurizer = read_queries(source, data), data.featurizer
    rows, notes = read_later_rows(featurizer, table.as_values(), table.row_name)
    cells = table.frame.drop(columns=data.label_column, errors="ignore")
    for name, column in featurizer.columns.items():
        if name in cells and (notation := notation_of(column)):
            example = example_of(data.frame[name])
            values = as_values(notation, numbers_in(column, rows[name]))
            stored = [stored_like(example, value, notation) for value in values]
            cells[name] = pd.Series(stored, cells.index)
        elif name in cells and column.kind == "category" and cells[name].hasnans:
            cells[name] = rows[name]
    frame = append_queries(data.frame, cells)
    return replace(
        data,
        frame=frame,
        unedited=frame,
        queries=range(len(data.frame), len(frame)),
        codes=np.pad(data.codes, (0, len(rows)), constant_values=UNLABELLED),
        targets=None if data.targets is None else np.append(data.targets, [np.nan] * len(rows)),
        matrix=sparse.vstack([data.matrix, featurizer.read_all(rows)], format="csr"),
        notes=(*data.notes, *_about("Queries", [*table.notes, *notes])),
    )


def read_queries(source: TableSource, data: Dataset) -> Table:
    """Read rows to explain or predict, under the data's names for the columns."""
    source, features = as_pandas(source), data.featurizer.columns
    if isinstance(source, pd.DataFrame) and source.empty:
        raise NbxError("queries has no rows. Add some, or leave it out.")
    if isinstance(source, Table) and source.whole is not None:  # it has those names already
        return source
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if lines := plain_lines(path, path.name, data):
            return lines
    table = read_companion(source, data, data.featurizer.headings)
    if not {*features, *data.featurizer.headings} & set(table.frame.columns):
        raise _no_feature_column(features, (table.whole or table).visible.columns)
    if not table.has_header:
        table = table.noting(f"With no header, its columns are {listed(table.frame.columns)}.")
    return table


def plain_lines(file: Path | bytes, name: str, data: Dataset) -> Table | None:
    """Read one text a line, commas and all; None if the file is a table."""
    column, *others = data.featurizer.essential
    if others or data.featurizer.columns[column].kind != "text":
        return None
    known = [*data.column_names, *map(cell_text, data.labels)]
    try:
        table = read_table(file, Reading(header=False, delimiter=NO_DELIMITER), name=name)
    except NbxError:
        return None
    lines = table.frame.iloc[:, 0]
    if fold(lines.iloc[0]) == fold(column) or TEXT_NAME.fullmatch(lines.iloc[0].strip()):
        table = table.between(1, len(lines))
    else:
        cells = {fold(cell) for line in lines.iloc[:5] for cell in re.split(r'[,;\t|"]', line)}
        if not cells.isdisjoint(map(fold, known)) or _has_columns(file, name, data, lines.iloc[0]):
            return None
    return None if table.frame.empty else table.renamed({str(lines.name): column})


def _has_columns(file: Path | bytes, name: str, data: Dataset, first_line: str) -> bool:
    """Tell a table from lines of prose, whose commas vary in number and are followed by a space."""
    try:
        table = read_like(file, name, data)
    except NbxError:
        return False
    dialect, width = table.origin.dialect if table.origin else None, table.frame.shape[1]
    if dialect is None or dialect.delimiter == " " or width < 2 or table.overlong:
        return False
    mark = re.escape(dialect.delimiter)
    is_tight = re.search(rf"(?<!\d){mark}\S|{mark}[^\d\s]", first_line)  # and not as in 1,000
    if _by_name(table, data.featurizer.essential):  # below many titles
        return True
    if is_tight:
        return table.has_header or len(table.frame) > 1
    return table.has_header and width > 2


def append_queries(frame: pd.DataFrame, queries: pd.DataFrame) -> pd.DataFrame:
    # As objects, or the gaps would turn integers into floats.
    gapped = frame.columns.difference(queries.columns)
    widened = frame.astype({name: object for name in gapped if frame[name].dtype.kind in "iub"})
    ids = query_ids(len(queries), frame.index)
    return pd.concat([widened.set_axis(frame.index.to_flat_index()), queries.set_axis(ids)])


def query_ids(count: int, taken: pd.Index) -> pd.Index:
    """Make the ids "query 1", "query 2" and so on, with a longer stem if one is taken."""
    stem = "query"
    while True:
        ids = pd.Index([f"{stem} {number}" for number in range(1, count + 1)])
        if not ids.isin(taken).any():
            return ids
        stem = f"new {stem}"


def read_companion(source: TableSource, data: Dataset, needed: Sequence[str]) -> Table:
    """Read a second table, and keep the columns that the data has too, which may be none."""
    source = as_pandas(source)
    if not isinstance(source, str | PathLike | pd.DataFrame | Table):
        raise NbxError(
            f"queries and test take a file or a DataFrame with the columns {listed(needed)}, "
            f"not {type(source).__name__}."
        )
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        table = read_like(path, path.name, data)
    else:
        table = table_of(source)
    names = matched_columns(table, data, needed)
    heading_of = {name: heading for heading, name in names.items()}
    table = examples(table, heading_of.get(data.label_column))
    table.check_computed(heading_of[name] for name in needed if name in heading_of)
    return table.renamed(names)


def matched_columns(table: Table, data: Dataset, needed: Sequence[str]) -> dict[str, str]:
    """Map a second table's headings to the data's columns: as the user said, by name or by place.

    Without a header, its columns are all of the data's, or all but the label, or those `needed`.
    """
    label, columns = data.label_column, list(dict.fromkeys([*data.column_names, *needed]))
    layouts = [
        columns,
        [name for name in columns if name != label or label in needed],
        [name for name in columns if name in needed],
        [
            name
            for name in columns
            if name in needed and name in (label, *data.featurizer.essential)
        ],
    ]
    found = _by_name(table, columns) or _by_place(table, layouts)
    told = {heading: name for heading, name in table.reading.matched if heading in table.frame}
    found = {heading: name for heading, name in found.items() if name not in told.values()} | told
    return {
        heading: name
        for heading, name in found.items()
        if name in needed or (name in columns and heading not in table.hidden_columns)
    }


def read_like(file: Path | bytes, name: str, data: Dataset) -> Table:
    """Read a file that goes with the data, first with the options of the data's file."""
    content = content_of(file, name)
    known = data.source.reading if isinstance(data, LoadedData) else Reading()
    columns = list(dict.fromkeys([*data.column_names, *data.featurizer.headings]))
    with suppress(UnicodeDecodeError):  # no text in another encoding is valid UTF-8 by chance
        if known.encoding and content.decode():
            known = replace(known, encoding=None)
    if known.sheet is not None or known.header or known.header_row:
        with suppress(NbxError):  # it may be laid out as the data's file is
            table = read_table(content, known, name=name, heading=data.label_column)
            if table.has_header and set(data.featurizer.essential) <= set(table.frame.columns):
                return table
    known = replace(known, sheet=None, header=None, header_row=None)
    plain = Reading(keep_every_row=known.keep_every_row)
    readings = dict.fromkeys([known, replace(known, delimiter=None), plain])
    renamed = None
    for reading in readings:
        # A few rows are too few to recognise a header in, but its names are known.
        with suppress(NbxError):  # a lone row leaves no data below a header
            headed = replace(reading, header=True)
            table = read_table(content, headed, name=name, heading=data.label_column)
            if _names_columns(list(table.frame.columns), columns):
                return table
            if _has_other_names(table, data):
                renamed = table
    if renamed is not None:
        return renamed
    for reading in readings:
        with suppress(NbxError):  # some formats always name their columns
            table = read_table(content, replace(reading, header=False), name=name)
            is_split = table.frame.shape[1] > 1 or reading.delimiter is None
            if is_split and not _names_columns(table.frame.iloc[0].tolist(), columns):
                return table
    return read_table(content, replace(plain, header=True), name=name)


def _names_columns(row: Sequence[str], columns: Collection[str]) -> bool:
    """Tell whether a row is a header. One cell such as 1 may equal a name by chance."""
    found = {match_column(columns, cell) for cell in row}
    return found == set(columns) or any(name and not name.isdecimal() for name in found)


def _has_other_names(table: Table, data: Dataset) -> bool:
    """Tell whether what was taken for a header plainly is one, though none of the data's."""
    headings = [heading.strip() for heading in table.headings.values()]
    dialect, labels = table.origin.dialect if table.origin else None, LabelBook(data)
    if len(headings) == 1 or (dialect and dialect.delimiter == " "):
        return bool(TEXT_NAME.fullmatch(headings[0]))
    if any(
        looks_numeric(cell) or moments_of(cell) or 0 <= labels.find(cell) < len(data.labels)
        for cell in headings
    ):
        return False
    below = table.frame.iloc[:_SAMPLE_ROWS].to_numpy().tolist()
    return bool(headings) and header_score(headings, below) > 0


def _by_name(table: Table, columns: Collection[str]) -> dict[str, str]:
    matches = ((match_column(table.frame.columns, name), name) for name in columns)
    return {heading: name for heading, name in matches if heading is not None and table.has_header}


def _by_place(table: Table, layouts: Sequence[Collection[str]]) -> dict[str, str]:
    for names in layouts:
        if not table.has_header and len(names) == table.frame.shape[1]:
            return dict(zip(table.frame.columns, names, strict=True))
    return {}
