"""Which character stands between a file's cells, where the user has not said."""

import re
from contextlib import suppress
from itertools import islice

import numpy as np

from nbx_widgets.data.types import Ints
from nbx_widgets.io.dialect import NO_DELIMITER, Dialect, Quoting, StrayQuoteError
from nbx_widgets.io.text import Text

_DELIMITERS = "\t,;|"  # of two that fit alike, the earlier one
_DECLARED = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_DELIMITING_COMMA = re.compile(r"(?<!\d),(?! )|,(?![\d ])")  # neither a decimal mark nor in prose
_SAMPLE_ROWS = 50


def delimiter_of(text: Text) -> str:
    if declared := _DECLARED.match(text.opening):
        return declared[1]
    if padded := next((own for own in ";\t|" if is_padded_with_commas(text, own)), None):
        return padded
    # A delimiter splits most rows, and alike; the commas of a text or a list of tokens do not.
    alike = {}
    for delimiter in _DELIMITERS:
        widths = opening_widths(text, delimiter)
        if delimiter == "\t" and np.mean(widths > 1) <= 0.6:  # such files often have stray quotes
            widths = opening_widths(text, delimiter, "none")
        is_below_titles = len(widths) > 3 and widths[-3:].min() == widths.max() > 1
        if np.mean(widths > 1) > 0.6 or is_below_titles:
            alike[delimiter] = np.bincount(widths)[2:].max() / len(widths)
    best = [delimiter for delimiter in alike if alike[delimiter] == max(alike.values())]
    if len(best) > 1 and best[0] == "," and not _DELIMITING_COMMA.search(_unquoted(text.opening)):
        return best[1]
    if best:
        return best[0]
    aligned = opening_widths(text, " ")
    # Two words a line may be one column, unless quotes set the cells apart.
    fewest = 2 if re.search(r'" \S|\S "', text.opening) else 3
    return " " if len(aligned) > 3 and aligned.min() == aligned.max() >= fewest else NO_DELIMITER


def is_padded_with_commas(text: Text, delimiter: str) -> bool:
    """A spreadsheet that split the file at its commas has saved each line with equally many."""
    first, *others = list(filter(None, text.opening.splitlines()))[:_SAMPLE_ROWS] or [""]
    header = first.rstrip(",")
    if header == first or "," in header or delimiter not in header:
        return False
    return all(
        line.count(",") == first.count(",") and line.count(delimiter) >= header.count(delimiter)
        for line in others
    )


def _unquoted(text: str) -> str:
    return re.sub(r'"[^"]*"', '""', text)


def opening_widths(text: Text, delimiter: str, quoting: Quoting = "lenient") -> Ints:
    rows = Dialect(delimiter, quoting, is_spaced=True).rows(text.lines())
    widths: list[int] = []
    with suppress(StrayQuoteError):
        for cells, _ in islice(rows, 10_000):
            widths += [len(cells)] if any(map(str.strip, cells)) else []
            if len(widths) == _SAMPLE_ROWS:
                break
    return np.array(widths or [0])
