"""Text files: bytes as lines, delimited lines as cells, and both back again."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from typing import Any, Literal

from charset_normalizer import from_bytes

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
        matches = from_bytes(
            _telling_part(raw),
            cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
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
        if match.encoding != "cp1252":
            return cls(raw, _codec_named(match.encoding), name)
        note = Notice(
            "{problem} If letters look wrong, name its encoding.",
            "guessed_encoding",
            problem=f"{name} is read as Windows-1252.",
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
