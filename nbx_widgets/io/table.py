"""What reading keeps: a file's text and dialect, its table, and the data set made of that.

The bytes and the cells stay as they were written, so that edits can be spliced into a copy.
"""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import chain, filterfalse, islice
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.columns import Column
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import fold
from nbx_widgets.data.schema.notation import Notation
from nbx_widgets.data.schema.numbers import SHOWS_POINT, NumberNotation, Percentage
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.errors import NbxError, Notice, ReadingError, quoted
from nbx_widgets.io import limits

_OPENING_LENGTH = 200_000
_TELLING_BYTES = 16_000_000
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


@dataclass(frozen=True)
class TextFile:
    """A file's bytes, decoded as they are read, since a str can be four times as large."""

    raw: bytes
    encoding: str
    name: str
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, raw: bytes, name: str, encoding: str | None = None) -> "TextFile":
        if encoding is not None:
            return cls(raw, _codec_named(encoding), name)
        part = _telling_part(raw)
        pages = _code_pages(part)
        matches = from_bytes(
            part,
            cp_isolation=["utf_8", "utf_16", "utf_32", *pages],
            threshold=math.inf,
        )
        # The library ranks by how natural the text looks, but no text is valid UTF-8 by chance.
        match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
        if match is None:
            raise ReadingError(
                "{problem} Name its encoding, or save it again as CSV in UTF-8.",
                "unknown_encoding",
                problem=f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or "
                "Parquet.",
            )
        if match.encoding not in pages:
            return cls(raw, _codec_named(match.encoding), name)
        note = Notice(
            "{problem} If letters look wrong, name its encoding.",
            "guessed_encoding",
            problem=f"{name} is read as Windows-{match.encoding[2:]}.",
        )
        return cls(raw, match.encoding, name, (note,))

    def stream(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.raw), self.encoding, newline="")

    def read(self, stream: io.TextIOWrapper, length: int) -> str:
        try:
            return stream.read(length)
        except UnicodeError:
            raise self._undecodable() from None

    def lines(self) -> Iterator[str]:
        """Yield the lines, with their line ends."""
        stream, longest = self.stream(), limits.ROW_MB.most * limits.MEGABYTE
        try:
            while line := stream.readline(longest + 1):
                if len(line) > longest:
                    limits.ROW_MB.check(len(line) / limits.MEGABYTE, self.name)
                yield line
        except UnicodeError:
            raise self._undecodable() from None

    def _undecodable(self) -> NbxError:
        encoding = self.encoding.removesuffix("-sig")
        return NbxError(f"{self.name} is not text in {encoding}. Name another encoding.")

    @cached_property
    def opening(self) -> str:
        return self.read(self.stream(), _OPENING_LENGTH)

    @property
    def line_end(self) -> str:
        first = next(self.lines(), "")
        return first[len(first.rstrip("\r\n")) :] or "\n"

    @property
    def is_like_ascii(self) -> bool:
        """Whether delimiters and line ends can be looked for in the bytes."""
        return "a,\n".encode(self.encoding).endswith(b"a,\n")

    def encoded(self, text: str) -> bytes:
        """Encode a text like this file, byte-order mark and all; as UTF-8 if that loses letters."""
        for encoding in _MARKED:
            if self.encoding.startswith("utf") and self.raw.startswith("\ufeff".encode(encoding)):
                return ("\ufeff" + text.removeprefix("\ufeff")).encode(encoding)
        try:
            return text.encode(self.encoding.removesuffix("-sig"))
        except UnicodeEncodeError:
            return text.encode("utf-8-sig", errors="replace")


def _telling_part(raw: bytes) -> bytes:
    """Pick the bytes that show the encoding, as the library decodes all that it is given."""
    pieces = (raw[at : at + _TELLING_BYTES] for at in range(0, len(raw), _TELLING_BYTES))
    part = next(filterfalse(bytes.isascii, pieces), raw[:_OPENING_LENGTH])
    is_cut = len(part) == _TELLING_BYTES and b"\0" not in part
    return re.sub(rb"[\xc0-\xff][\x80-\xbf]{0,3}\Z", b"", part) if is_cut else part


def _code_pages(part: bytes) -> list[str]:
    """List the likely code pages.

    Western text has an accent here and there, but no whole words of them. The library does not
    go by that, and would take "à côté" for Russian.
    """
    high = part.translate(None, bytes(range(0x80)))
    in_words = sum(map(len, re.findall(rb"[\xc0-\xff]{3,}", part)))
    return ["cp1251", "cp1253"] if in_words > len(high) / 2 else ["cp1252"]


def _codec_named(encoding: str) -> str:
    try:
        "".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, TypeError, ValueError):
        raise NbxError(
            f"There is no encoding {encoding!r}. Name one such as utf-8, cp1251 or shift_jis."
        ) from None
    return "utf-8-sig" if name == "utf-8" else name


NO_DELIMITER = "\x1f"  # for a file of one column
Quoting = Literal["standard", "backslashed", "lenient", "none"]
_CSV_OPTIONS: dict[Quoting, dict[str, Any]] = {
    "standard": {"strict": True},
    "backslashed": {"strict": True, "escapechar": "\\"},
    "lenient": {"strict": False},
    "none": {"quoting": csv.QUOTE_NONE},
}


class StrayQuoteError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


@dataclass(frozen=True)
class Dialect:
    """The way in which a delimited file sets its cells apart."""

    delimiter: str = ","
    quoting: Quoting = "standard"
    is_spaced: bool = False  # spaces after a delimiter belong to no cell

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[list[str], list[str]]]:
        """Yield each row's cells, and the lines that it stands on."""
        longest = limits.ROW_MB.most * limits.MEGABYTE
        # The default refuses a cell of 128 kB, which is only a long article.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * longest))
        row_lines: list[str] = []
        finished = length = 0

        def fed() -> Iterator[str]:
            nonlocal length
            for line in lines:
                row_lines.append(line)
                length += len(line)
                if length > longest:
                    raise StrayQuoteError(finished + 1)
                yield line.strip() + "\n" if self.delimiter == " " else line

        options = _CSV_OPTIONS[self.quoting]
        try:
            for cells in csv.reader(
                fed(), delimiter=self.delimiter, skipinitialspace=self.is_spaced, **options
            ):
                yield cells, row_lines
                finished += len(row_lines)
                row_lines, length = [], 0
        except csv.Error:
            raise StrayQuoteError(finished + 1) from None

    def fields(self, row: str) -> list[str]:
        """Split a row without its line end into cells as they are written, quotes and all."""
        other = f"[^{re.escape(self.delimiter)}]"
        space = " *+" if self.is_spaced else ""
        pattern = {
            "none": f"{space}{other}*+",
            "backslashed": rf'{space}(?:"(?:\\.|""|[^"])*+")?(?:\\.|{other})*+',
        }.get(self.quoting, f'{space}(?:"(?:""|[^"])*+")?{other}*+')
        ended = re.compile(f"({pattern}){re.escape(self.delimiter)}", re.DOTALL)
        return ended.findall(row + self.delimiter)

    def field(self, cell: str, like: str = "") -> str:
        """Write a cell to stand in place of the field `like`."""
        indent = like[: len(like) - len(like.lstrip(" "))] if self.is_spaced else ""
        breaks_row = any(mark in cell for mark in (self.delimiter, "\r", "\n"))
        if self.quoting == "none":
            if breaks_row:
                raise NbxError(
                    f"This file has no quotes, so its cells cannot hold {quoted(cell)}. Take the "
                    "line break or the delimiter out of that cell, or download it as Excel."
                )
            return indent + cell
        if self.quoting == "backslashed":
            inner = cell.replace("\\", "\\\\").replace('"', '\\"')
        else:
            inner = cell.replace('"', '""')
        is_lost = self.is_spaced and (cell[:1] == " " or (not cell and self.delimiter == " "))
        # A spreadsheet splits a file of one column at its commas.
        is_split = self.delimiter == NO_DELIMITER and "," in cell
        is_quoted = breaks_row or is_lost or is_split or inner != cell
        return indent + (f'"{inner}"' if is_quoted or like.lstrip(" ")[:1] == '"' else cell)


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
    # In a file that goes with some data: each heading, and the data's name for that column or "".
    matched: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "matched", tuple(map(tuple, self.matched)))  # JSON has lists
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
    hidden_columns: frozenset[str] = frozenset()  # in a workbook; left out unless they are named
    # By column, the places of the rows with a formula whose value the workbook does not store.
    uncomputed: Mapping[str, Sequence[int]] = field(default_factory=dict)
    whole: "Table | None" = None  # before `renamed` left columns out

    @property
    def reading(self) -> Reading:
        return self.origin.reading if self.origin else Reading()

    @property
    def visible(self) -> pd.DataFrame:
        """The frame without its hidden columns."""
        hidden = list(self.hidden_columns)
        return self.frame.drop(columns=hidden) if hidden else self.frame

    def check_computed(self, columns: Iterable[str]) -> None:
        """Refuse formulas without a value in these columns, as they would pass for empty cells."""
        for name in filter(self.uncomputed.__contains__, columns):
            assert self.row_places is not None
            first, last = self.row_places[[0, -1]]
            if any(first <= place <= last for place in self.uncomputed[name]):
                raise uncomputed_formulas(f"The column {name!r} of {self.name}")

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
            hidden_columns=frozenset(names[old] for old in self.hidden_columns if old in names),
            uncomputed={names[old]: rows for old, rows in self.uncomputed.items() if old in names},
        )


def uncomputed_formulas(subject: str) -> NbxError:
    return NbxError(
        f"{subject} has formulas whose values are not stored. Open the file in Excel or "
        "LibreOffice, and save it."
    )


# The options of `load` that say what cells mean, where `Reading` says where they are.
SCHEMA_OPTIONS = ("missing_labels", "decimal", "day_first")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedData(Dataset):
    """A data set that remembers its table. Its `frame` holds the cells as written.

    The frame lacks a workbook's hidden columns unless they were named, so nothing can send them on.
    """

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

    def hidden_cells(self, rows: Ints) -> pd.DataFrame:
        names = [name for name in self.source.hidden_columns if name not in self.frame.columns]
        return self.examples.frame[names].reset_index(drop=True).reindex(rows, fill_value="")

    def showing(self, names: Sequence[str]) -> "LoadedData":
        """Put hidden columns back into unedited data, for a fitted model that names them."""
        hidden = self.examples.frame.columns.difference(self.frame.columns)
        if not (wanted := [name for name in hidden if fold(name) in set(map(fold, names))]):
            return self
        cells = {name: [*self.examples.frame[name], *[""] * len(self.queries)] for name in wanted}
        frame = self.frame.assign(**cells)
        return replace(self, frame=frame, unedited=frame)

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
        for name in (*self.featurizer.columns, self.label_column):
            notation = self.notation_of(name)
            if (
                isinstance(notation, NumberNotation)
                and name in rows
                and rows[name].dtype.kind == "O"
            ):
                rows[name] = notation.respelled(rows[name], notation.for_programs)
        return rows
