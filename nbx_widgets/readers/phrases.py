"""Pieces of the readers' notes and messages."""

from collections.abc import Iterable


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 20) -> str:
    spelled = [str(name) for name in names]
    more = f" and {len(spelled) - most:,} more" if len(spelled) > most else ""
    return ", ".join(spelled[:most]) + more


def excerpt(cells: Iterable[str]) -> str:
    """A row, short enough for a note."""
    text = ", ".join(cell.strip() for cell in cells if cell.strip())
    return repr(text if len(text) <= 60 else text[:59] + "…")
