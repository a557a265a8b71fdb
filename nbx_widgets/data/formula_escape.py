"""Keeping a CSV cell such as =1+1 from being run by a spreadsheet, in a way that can be undone."""

import re

# Quotes that are there already count too, so that undoing the escape is never ambiguous.
_RISKY = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NUMBER = re.compile(r" *[+-](?:[0-9]+(?:[.,][0-9]+)*\.?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?%? *")


def escape_formula(cell: str) -> str:
    """Put a quote before a cell that a spreadsheet would take for a formula. Numbers stay."""
    return f"'{cell}" if _is_risky(cell) else cell


def unescape_formula(cell: str) -> str:
    """Undo `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _is_risky(cell[1:]) else cell


def _is_risky(cell: str) -> bool:
    return bool(_RISKY.match(cell)) and not _NUMBER.fullmatch(cell)
