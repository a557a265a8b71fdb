"""Pieces of the notes and messages about data."""

from collections.abc import Iterable

_LONGEST_QUOTE = 60


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 20) -> str:
    spelled = [str(name) for name in names]
    more = f" and {len(spelled) - most:,} more" if len(spelled) > most else ""
    return ", ".join(spelled[:most]) + more


def quoted(text: str) -> str:
    """A cell, short enough for a message."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…")


def excerpt(cells: Iterable[str]) -> str:
    return quoted(", ".join(cell.strip() for cell in cells if cell.strip()))
