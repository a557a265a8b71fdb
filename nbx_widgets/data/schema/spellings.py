"""One spelling for each category, token and label, and finding it from any other."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import pandas as pd

from nbx_widgets.data.schema.cells import cell_text, fold
from nbx_widgets.data.schema.dates import moments_of
from nbx_widgets.data.schema.numbers import TRUTHS, amount_of

_WHOLE_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]*)\.0")
# What programs write for a gap. Other marks, such as "-" and "none", may well be categories.
_GAP_MARKS = {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None", "<NA>", "\\N", "?"}


def value_key(text: str) -> str:
    """Fold a text, and take 1.0 for 1: one gap makes pandas write all integers that way."""
    key = fold(text)
    return key[:-2] if _WHOLE_FLOAT.fullmatch(key) else key


def category_key(text: str) -> str:
    """Make a `value_key` without what only typing adds: wide letters, spaces, a full stop."""
    typed = " ".join(unicodedata.normalize("NFKC", text).split())
    return value_key(typed.removesuffix(".") or typed)


def commonest_spellings(
    uses: Mapping[str, int], key_of: Callable[[str], str] = fold
) -> tuple[dict[str, str], list[str]]:
    """Each key's commonest spelling, and a description of every merge."""
    groups: dict[str, Counter[str]] = {}
    for spelling, count in uses.items():
        groups.setdefault(key_of(spelling), Counter())[spelling] += count
    chosen = {key: group.most_common(1)[0][0].strip() for key, group in groups.items()}
    merges = [
        f"{' and '.join(repr(other) for other in group if other != chosen[key])} as {chosen[key]!r}"
        for key, group in groups.items()
        if len(group) > 1
    ]
    return chosen, merges


def merge_notes(column: str, merges: list[str]) -> list[str]:
    if not merges:
        return []
    more = f", and {len(merges) - 3:,} more" if len(merges) > 3 else ""
    return [f"In {column!r}, spellings of one value count as one: {'; '.join(merges[:3])}{more}."]


@dataclass(frozen=True, eq=False)
class Synonyms:
    """A look-up of the known value that a cell stands for, where it is spelled like none.

    One table holds 01, TRUE, 1,5 or NA as text, and another holds the number, the truth value or
    the gap that a program made of it.
    """

    known: Sequence[object]

    def place(self, cell: object) -> int | None:
        """Find the place of the one known value that can be meant, or return None."""
        text = cell_text(cell).strip()
        if text in _GAP_MARKS:
            return next(iter(self._places.get("gap", ())), None)
        if not text:
            # None and "" say that there is no value. NaN may be what pandas made of "NA".
            is_nan = not isinstance(cell, str | None) and pd.isna(cell) is True
            found = self._places.get("gap") or (self._places.get("mark") if is_nan else None)
            return found[0] if found and len(found) == 1 else None
        places = {at for meaning in _meanings(cell) for at in self._places.get(meaning, ())}
        return places.pop() if len(places) == 1 else None

    @cached_property
    def _places(self) -> dict[Hashable, list[int]]:
        places: dict[Hashable, list[int]] = {}
        for place, value in enumerate(self.known):
            for meaning in _meanings(value):
                places.setdefault(meaning, []).append(place)
        return places


def _meanings(cell: object) -> set[Hashable]:
    text = cell_text(cell).strip()
    if not text or text in _GAP_MARKS:
        return {"mark" if text else "gap"}
    if text.lower() in TRUTHS:
        return {TRUTHS[text.lower()]}
    if amount := amount_of(text):
        scale = -2 if amount.unit == "%" else 0
        return {Decimal(reading).scaleb(scale) for reading in amount.readings.values()}
    moments = set[Hashable](moments_of(text).values())
    return moments if len(moments) == 1 else set()
