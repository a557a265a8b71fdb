"""Bytes as lines of text."""

import io
import math
from dataclasses import dataclass
from functools import cached_property

from ...errors import NbxError

_OPENING_LENGTH = 200_000


@dataclass(frozen=True)
class Text:
    """Keeps the bytes and decodes as it goes, as a large file is up to four times larger as str."""

    raw: bytes
    encoding: str
    name: str

    @classmethod
    def of(cls, raw: bytes, name: str) -> "Text":
        from charset_normalizer import from_bytes

        matches = from_bytes(
            raw, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"], threshold=math.inf
        )
        # The library ranks by how natural the text looks, but no text is valid UTF-8 by chance.
        match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
        if match is None:
            raise NbxError(
                f"{name} is not text in UTF-8, UTF-16 or Windows-1252, nor a workbook or "
                "Parquet. Save it again as CSV in UTF-8."
            )
        return cls(raw, "utf_8_sig" if match.encoding == "utf_8" else match.encoding, name)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.raw), self.encoding, newline="")

    @cached_property
    def opening(self) -> str:
        return self.lines().read(_OPENING_LENGTH)

    @property
    def notes(self) -> list[str]:
        if self.encoding != "cp1252":
            return []
        return [f"{self.name} is read as Windows-1252. If letters look wrong, save it as UTF-8."]
