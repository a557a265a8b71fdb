"""What reading a file gives, and what the user can say about how to read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.schema.numbers import NumberNotation, Percentage
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.io.all_cells import PlainNumbers, typed_numbers, written_numbers
from nbx_widgets.io.dialect import Dialect
from nbx_widgets.io.text import Text

Format = Literal["CSV", "Excel", "Parquet", "JSON", "ARFF"]
_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Reading:
    """`load` describes these options. Whatever is None is worked out from the file."""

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
        return cls(**{own.name: options[own.name] for own in fields(cls) if own.name in options})

    @property
    def given(self) -> dict[str, Any]:
        values = ((own, getattr(self, own.name)) for own in fields(self))
        return {own.name: value for own, value in values if value not in (None, own.default)}


@dataclass(frozen=True, eq=False)
class Origin:
    """The file that a table came from, kept so that edits can be written into a copy of it."""

    format: Format
    content: bytes  # unpacked
    reading: Reading = field(default_factory=Reading)
    text: Text | None = None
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
    origin: Origin | None = None  # None for a DataFrame
    # Where the table stands among all the rows and columns of its file, counted from 0.
    header_place: int | None = None
    row_places: Ints | None = None
    column_places: Mapping[str, int] = field(default_factory=dict)
    headings: Mapping[str, str] = field(default_factory=dict)  # as written, by column
    # By place, the first rows with more cells than the table has columns. `examples` judges them.
    spilling: Mapping[int, list[str]] = field(default_factory=dict)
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
        """By column. These need not be judged and read cell by cell."""
        if self.origin and self.origin.format == "CSV":
            return written_numbers(self.frame)
        return typed_numbers(map(self.values, self.frame.columns))

    def plain_numbers(self, column: str, notation: Notation | None) -> Floats | None:
        """A plain column's numbers, if that is what this notation would make of its cells."""
        if not isinstance(notation, NumberNotation) or not (plain := self.plain.get(column)):
            return None
        return plain.numbers if plain.reads_with(notation.mark) else None

    def row_name(self, position: int) -> str:
        """As the user finds it: in a sheet, by the number that a spreadsheet shows."""
        if self.origin is None:
            return f"row {self.frame.index[position : position + 1].tolist()[0]!r}"
        if self.row_places is None:
            return f"data row {position + 1:,} of {self.name}"
        noun = "line" if self.origin.format == "JSON" else "row"
        return f"{noun} {self.row_places[position] + 1:,} of {self.name}"

    def between(self, start: int, stop: int) -> "Table":
        """Some of a file's rows, counted from 1 again."""
        if self.frame.index.equals(pd.RangeIndex(start + 1, stop + 1)):
            return self
        return replace(
            self,
            frame=self.frame.iloc[start:stop].set_axis(pd.RangeIndex(1, stop - start + 1)),
            row_places=None if self.row_places is None else self.row_places[start:stop],
            numbers={name: own.iloc[start:stop] for name, own in self.numbers.items()},
        )

    def as_values(self) -> pd.DataFrame:
        """The frame, with `values` for its cells."""
        frame = self.frame.copy(deep=False)
        for name in self.numbers:
            frame[name] = self.values(name)
        return frame

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """Only these columns, under their new names."""
        return replace(
            self,
            frame=self.frame[list(names)].set_axis(list(names.values()), axis=1),
            numbers={names[old]: own for old, own in self.numbers.items() if old in names},
            whole=self,
            percentages=frozenset(names[old] for old in self.percentages if old in names),
        )
