"""What a single cell says, whichever type it arrived in."""

import re
import unicodedata
import warnings
from ast import literal_eval
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

MISSING = "(missing)"
LISTS = (list, tuple, set, frozenset, np.ndarray)
_QUOTED = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\"""")
_WRITTEN_LIST = re.compile(rf"\[(?:(?:{_QUOTED.pattern})[,\s]*+)*+\]")


def cell_text(cell: object) -> str:
    """A cell as the user would write it; nothing for a missing one."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, LISTS):
        return "; ".join(map(cell_text, cell))
    if cell is None or pd.isna(cell) is True:
        return ""
    # One missing value turns a whole column of integers into floats.
    if (
        isinstance(cell, float | np.floating)
        and float(cell).is_integer()
        and abs(float(cell)) < 2**53
    ):
        return str(int(cell))
    return str(cell)


def as_list(cell: object) -> Iterable[object] | None:
    """The items of a list, also of one that pandas wrote into a file as ['a', 'b']."""
    if isinstance(cell, LISTS):
        return cell
    if isinstance(cell, str) and _WRITTEN_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            items = _QUOTED.findall(cell)
            return [literal_eval(item) if "\\" in item else item[1:-1] for item in items]
    return None


def fold(text: str) -> str:
    """The key under which spellings that differ only in case or surrounding space meet."""
    return unicodedata.normalize("NFC", text).strip().casefold()


def commonest_spellings(uses: Mapping[str, int]) -> tuple[dict[str, str], list[str]]:
    """Each key's commonest spelling, and a description of every merge."""
    groups: dict[str, Counter[str]] = {}
    for spelling, count in uses.items():
        groups.setdefault(fold(spelling), Counter())[spelling] += count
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
    return [
        f"In {column!r}, spellings that differ only in case or surrounding space count as one: "
        f"{'; '.join(merges[:3])}{more}."
    ]
