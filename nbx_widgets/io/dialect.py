"""How a delimited file sets its cells apart: reading its rows, and writing a cell its way."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from nbx_widgets.data.schema.phrases import quoted
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits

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
    delimiter: str = ","
    quoting: Quoting = "standard"
    is_spaced: bool = False  # spaces after a delimiter belong to no cell

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[list[str], list[str]]]:
        """Each row's cells, and the lines that it stands on."""
        longest = limits.ROW_MB.most * limits.MEGABYTE
        # The default refuses a cell of 128 kB, which is only a long article.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * longest))
        own: list[str] = []
        finished = length = 0

        def fed() -> Iterator[str]:
            nonlocal length
            for line in lines:
                own.append(line)
                length += len(line)
                if length > longest:
                    raise StrayQuoteError(finished + 1)
                yield line.strip() + "\n" if self.delimiter == " " else line

        options = _CSV_OPTIONS[self.quoting]
        try:
            for cells in csv.reader(
                fed(), delimiter=self.delimiter, skipinitialspace=self.is_spaced, **options
            ):
                yield cells, own
                finished += len(own)
                own, length = [], 0
        except csv.Error:
            raise StrayQuoteError(finished + 1) from None

    def fields(self, row: str) -> list[str]:
        """A row's cells as they are written, quotes and all. The row has no line end."""
        other = f"[^{re.escape(self.delimiter)}]"
        space = " *+" if self.is_spaced else ""
        pattern = {
            "none": f"{space}{other}*+",
            "backslashed": rf'{space}(?:"(?:\\.|""|[^"])*+")?(?:\\.|{other})*+',
        }.get(self.quoting, f'{space}(?:"(?:""|[^"])*+")?{other}*+')
        ended = re.compile(f"({pattern}){re.escape(self.delimiter)}", re.DOTALL)
        return ended.findall(row + self.delimiter)

    def field(self, cell: str, like: str = "") -> str:
        """A cell as it is written in place of the field `like`."""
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
