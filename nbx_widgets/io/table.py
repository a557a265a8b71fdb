"""A table as it was read, the options that it was read with, and the data set made of it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import Column
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.schema.numbers import SHOWS_POINT, NumberNotation, Percentage
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io.text import Dialect, TextFile

_GAPS = ["", "NA", "NaN"]
_PLAIN = r"^(?:-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?|NA|NaN|)$"


class PlainNumbers(NamedTuple):
    """A column that holds nothing but numbers and gaps, as programs write them.

    Such columns are found and read many at a time, which loads a wide table four times as fast.
    """

    numbers: Floats
    is_text: bool = False
    has_point: bool = False
    shows_point: bool = False  # 1.234 does not, as its point may stand between thousands

    def reads_with(self, mark: str | None) -> bool:
        """Tell whether these are the column's numbers beyond doubt, given that decimal mark."""
        return mark == "." or not self.has_point


def filled(texts: pd.DataFrame) -> Bools:
    """Tell which cells hold more than space, as rows x columns."""
    by_column = [
        _by_column(pc.not_equal(pc.utf8_trim_whitespace(cells), ""), len(names))
        for names, cells in _end_to_end(texts)
    ]
    return np.concatenate([np.empty((0, len(texts)), dtype=bool), *by_column]).T


def typed_numbers(columns: Iterable["pd.Series[Any]"]) -> dict[str, PlainNumbers]:
    typed = (cells for cells in columns if cells.dtype in (np.float64, np.int64))
    numbers = ((str(cells.name), cells.to_numpy(float)) for cells in typed)
    return {name: PlainNumbers(values) for name, values in numbers if not np.isinf(values).any()}


def written_numbers(texts: pd.DataFrame) -> dict[str, PlainNumbers]:
    found = {}
    for names, cells in _end_to_end(texts):
        is_plain = _by_column(pc.match_substring_regex(cells, _PLAIN), len(names)).all(axis=1)
        if not len(names := names[is_plain]):
            continue
        cells = cells.filter(pa.array(np.repeat(is_plain, len(texts))))
        has_point, shows_point = (
            _by_column(marks, len(names)).any(axis=1).tolist()
            for marks in (
                pc.greater_equal(pc.find_substring(cells, "."), 0),
                pc.match_substring_regex(cells, f"^{SHOWS_POINT}$"),
            )
        )
        known = pc.if_else(pc.is_in(cells, pa.array(_GAPS, cells.type)), None, cells)
        numbers = _by_column(known.cast(pa.float64()), len(names))
        for at, name in enumerate(names.tolist()):
            found[name] = PlainNumbers(numbers[at], True, has_point[at], shows_point[at])
    return found


def _end_to_end(texts: pd.DataFrame) -> Iterator[tuple["pd.Index[str]", Any]]:
    """Yield blocks of columns: their names, and their cells as one Arrow array."""
    columns = (pa.array(cells.array, pa.large_string()) for _, cells in texts.items())
    for block in blocks(texts.shape[1], len(texts)):
        if len(names := texts.columns[block]):
            parts = (getattr(each, "chunks", [each]) for each in islice(columns, len(names)))
            yield names, pa.chunked_array(chain.from_iterable(parts)).combine_chunks()


def _by_column(cells: Any, count: int) -> Any:
    return cells.to_numpy(zero_copy_only=False).reshape(count, -1)


Format = Literal["CSV", "Excel", "Parquet", "JSON", "ARFF"]
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Reading:
    """The options of `load` that say where a file's cells are. None is worked out from the file."""

    sheet: str | int | None = None
    header: bool | None = None
    header_row: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    keep_every_row: bool = False

    def __post_init__(self) -> None:
        for name in ("header", "keep_every_row"):
            if not isinstance(value := getattr(self, name), bool | None):
                advice = " To say which row it is, use header_row." if name == "header" else ""
                raise NbxError(f"{name} is True, False or left out, not {value!r}.{advice}")
        if (row := self.header_row) is not None:
            if isinstance(row, bool) or not isinstance(row, int | np.integer) or row < 1:
                raise NbxError(f"header_row is a row's number, counted from 1, not {row!r}.")
            if self.header is False:
                raise NbxError("A file without a header has no header_row. Leave one of them out.")
        if self.delimiter is not None:
            delimiter = _NAMED_DELIMITERS.get(str(self.delimiter).lower(), self.delimiter)
            if not isinstance(delimiter, str) or len(delimiter) != 1 or delimiter in '"\\\r\n\0':
                raise NbxError(
                    f"delimiter is one character, such as ';' or tab, not {delimiter!r}."
                )
            object.__setattr__(self, "delimiter", delimiter)

    @classmethod
    def among(cls, options: Mapping[str, Any]) -> "Reading":
        return cls(
            **{
                option.name: options[option.name]
                for option in fields(cls)
                if option.name in options
            }
        )

    @property
    def given(self) -> dict[str, Any]:
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {
            option.name: value for option, value in values if value not in (None, option.default)
        }


@dataclass(frozen=True, eq=False)
class SourceFile:
    """The file that a table came from, kept so that edits can be written into a copy of it."""

    format: Format
    content: bytes  # unpacked
    reading: Reading = field(default_factory=Reading)
    text: TextFile | None = None
    dialect: Dialect | None = None
    lines: Ints | None = None  # on which each of the file's rows starts, from 0


@dataclass(frozen=True, eq=False)
class Table:
    """Data rows with their cells as written, and what was decided on the way to them."""

    frame: pd.DataFrame  # a file's rows are counted from 1
    name: str
    notes: tuple[str, ...] = ()
    has_header: bool = True
    sheets: tuple[str, ...] = ()  # all of a workbook's
    sheet: str | None = None  # the one that was read
    origin: SourceFile | None = None  # None for a DataFrame
    # Where the table stands among all the rows and columns of its file, counted from 0.
    header_place: int | None = None
    row_places: Ints | None = None
    column_places: Mapping[str, int] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)  # as written, by column
    # By place, the first rows with more cells than the table has columns. `examples` judges them.
    overlong: Mapping[int, list[str]] = field(default_factory=dict)
    # By column, the cells that a workbook or JSON holds as numbers; NaN for the others.
    numbers: Mapping[str, "pd.Series[float]"] = field(default_factory=dict)
    percentages: frozenset[str] = frozenset()  # the columns that show those numbers so
    day_first: Mapping[str, bool] = field(default_factory=dict)  # where the file declares it
    whole: "Table | None" = None  # before `renamed` left columns out

    @property
    def reading(self) -> Reading:
        return self.origin.reading if self.origin else Reading()

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def values(self, column: str) -> "pd.Series[Any]":
        """The cells, with real numbers where the file has them: no decimal mark applies there."""
        cells = self.frame[column]
        if column not in self.numbers:
            return cells
        numbers = self.numbers[column].set_axis(cells.index).rename(column)
        if column in self.percentages:
            shown = np.fromiter(map(Percentage, numbers), dtype=object, count=len(numbers))
            values = np.where(numbers.isna(), cells, shown)
            return pd.Series(values, cells.index, dtype=object, name=column)
        if (numbers.notna() | (cells == "")).all():
            return numbers
        return cells.astype(object).mask(numbers.notna(), numbers)

    @cached_property
    def plain(self) -> Mapping[str, PlainNumbers]:
        """The columns of plain numbers, which need not be judged and read cell by cell."""
        if self.origin and self.origin.format == "CSV":
            return written_numbers(self.frame)
        return typed_numbers(map(self.values, self.frame.columns))

    def plain_numbers(self, column: str, notation: Notation | None) -> Floats | None:
        """A plain column's numbers, if that is what this notation would make of its cells."""
        if not isinstance(notation, NumberNotation) or not (plain := self.plain.get(column)):
            return None
        return plain.numbers if plain.reads_with(notation.mark) else None

    def row_name(self, position: int) -> str:
        """Name a row as the user finds it: in a sheet, by the number that a spreadsheet shows."""
        if self.origin is None:
            return f"row {self.frame.index[position : position + 1].tolist()[0]!r}"
        if self.row_places is None:
            return f"data row {position + 1:,} of {self.name}"
        noun = "line" if self.origin.format == "JSON" else "row"
        return f"{noun} {self.row_places[position] + 1:,} of {self.name}"

    def between(self, start: int, stop: int) -> "Table":
        """Take some of a file's rows, and count them from 1 again."""
        if self.frame.index.equals(pd.RangeIndex(start + 1, stop + 1)):
            return self
        return replace(
            self,
            frame=self.frame.iloc[start:stop].set_axis(pd.RangeIndex(1, stop - start + 1)),
            row_places=None if self.row_places is None else self.row_places[start:stop],
            numbers={name: numbers.iloc[start:stop] for name, numbers in self.numbers.items()},
        )

    def as_values(self) -> pd.DataFrame:
        """The frame, with `values` for its cells."""
        frame = self.frame.copy(deep=False)
        for name in self.numbers:
            frame[name] = self.values(name)
        return frame

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Keep only these columns, under their new names."""
        return replace(
            self,
            frame=self.frame[list(names)].set_axis(list(names.values()), axis=1),
            numbers={names[old]: numbers for old, numbers in self.numbers.items() if old in names},
            whole=self,
            percentages=frozenset(names[old] for old in self.percentages if old in names),
        )


# The options of `load` that say what cells mean, where `Reading` says where they are.
SCHEMA_OPTIONS = ("missing_labels", "decimal", "day_first")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedData(Dataset):
    """A data set that remembers its table. Its `frame` holds the cells as written."""

    source: Table  # as it was read
    options: Mapping[str, Any]  # with which `load` makes this data of the source again
    examples: Table  # the source's rows that `frame` starts with
    unedited: pd.DataFrame  # `frame` before any edit; the queries follow the examples

    @property
    def told(self) -> dict[str, Any]:
        """The options that the user gave for reading the source, as plain data."""
        options = self.source.reading.given | {name: self.options[name] for name in SCHEMA_OPTIONS}
        options["missing_labels"] = sorted(self.missing_labels) or None
        return {name: value for name, value in options.items() if value is not None}

    def plain_numbers(self, name: str) -> Floats | None:
        """A column's numbers, if it is still as programs write them."""
        is_as_read = self.frame is self.unedited and len(self.frame) == len(self.examples.frame)
        return self.examples.plain_numbers(name, self.notation_of(name)) if is_as_read else None

    def _numbers_of(self, column: Column) -> Floats:
        plain = self.plain_numbers(column.name)
        return super()._numbers_of(column) if plain is None else plain

    def for_programs(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.source.origin is None:
            return rows
        for name in (*self.encoder.columns, self.label_column):
            notation = self.notation_of(name)
            if (
                isinstance(notation, NumberNotation)
                and name in rows
                and rows[name].dtype.kind == "O"
            ):
                rows[name] = notation.respelled(rows[name], notation.for_programs)
        return rows
