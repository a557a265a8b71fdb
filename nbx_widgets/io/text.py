"""Bytes as lines of text, and back."""

import codecs
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse

from nbx_widgets.errors import NbxError, ReadingError
from nbx_widgets.io import limits

_OPENING_LENGTH = 200_000
_TELLING_BYTES = 16_000_000
_MARKED = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")


@dataclass(frozen=True)
class Text:
    """Keeps the bytes and decodes as it goes, as a large file is up to four times larger as str."""

    raw: bytes
    encoding: str
    name: str
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, raw: bytes, name: str, encoding: str | None = None) -> "Text":
        if encoding is not None:
            return cls(raw, _codec_named(encoding), name)
        from charset_normalizer import from_bytes

        matches = from_bytes(
            _telling_part(raw),
            cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
            threshold=math.inf,
        )
        # The library ranks by how natural the text looks, but no text is valid UTF-8 by chance.
        match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
        if match is None:
            raise ReadingError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or "
                "Parquet. Name its encoding, or save it again as CSV in UTF-8."
            )
        note = f"{name} is read as Windows-1252. If letters look wrong, name its encoding."
        return cls(raw, _codec_named(match.encoding), name, (note,) * (match.encoding == "cp1252"))

    def stream(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.raw), self.encoding, newline="")

    def read(self, stream: io.TextIOWrapper, length: int) -> str:
        try:
            return stream.read(length)
        except UnicodeError:
            raise self._undecodable() from None

    def lines(self) -> Iterator[str]:
        """With their line ends."""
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
        """As this file is, byte-order mark included; or as UTF-8, if that would lose a letter."""
        for encoding in _MARKED:
            if self.encoding.startswith("utf") and self.raw.startswith("\ufeff".encode(encoding)):
                return ("\ufeff" + text.removeprefix("\ufeff")).encode(encoding)
        try:
            return text.encode(self.encoding.removesuffix("-sig"))
        except UnicodeEncodeError:
            return text.encode("utf-8-sig", errors="replace")


def _telling_part(raw: bytes) -> bytes:
    """The library decodes all that it is given, which can take four times the size."""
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
