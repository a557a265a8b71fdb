"""Errors and notes for users, and help with wording them."""

import textwrap
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Self

_LONGEST_NAME = 200
_LONGEST_QUOTE = 60


class Notice(str):
    """The text of a note or an error, which also keeps its code and its fields.

    The text is worded for Python and the command line. The screen words it again from the code
    and the fields, so as to name its controls. To quote one notice in another, pass it as a field:
    an f-string would keep only its text.
    """

    template: str
    code: str
    fields: dict[str, object]

    def __new__(cls, template: str, code: str, **fields: object) -> Self:
        notice = super().__new__(cls, template.format(**fields))
        notice.template, notice.code, notice.fields = template, code, fields
        return notice

    def __str__(self) -> str:
        """Return the notice itself, so that `str(error)` keeps the code and the fields."""
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.template, self.code), self.fields


class NbxError(Exception):
    """Bad input. The message says what is wrong and what to do about it.

    With a `code`, the message is a template for `str.format`, which the `fields` fill in.
    """

    def __init__(self, message: object, code: str | None = None, **fields: object) -> None:
        if code is not None:
            message = Notice(str(message), code, **fields)
        super().__init__(message)
        self.code = message.code if isinstance(message, Notice) else None
        self.fields = message.fields if isinstance(message, Notice) else {}


class ReadingError(NbxError):
    """A file that another delimiter, encoding or header row may make readable."""


def not_found(kind: str, wanted: object, known: Iterable[object]) -> NbxError:
    """Make the error for a name that does not exist, pointing at the nearest one that does."""
    names = {str(name).casefold(): name for name in known}
    nearest = get_close_matches(str(wanted)[:_LONGEST_NAME].casefold(), names, n=1, cutoff=0.5)
    hints = ""
    if nearest:
        hints += f" Did you mean {names[nearest[0]]!r}?"
    if 0 < len(names) <= 20:
        hints += f" Choose from: {listed(str(name)[:_LONGEST_NAME] for name in names.values())}."
    return NbxError(
        "There is no {kind} {name}.{hints}", "not_found", kind=kind, name=repr(wanted), hints=hints
    )


def warn(notes: Iterable[str], depth: int = 2) -> None:
    """Warn at the user's own line, which is `depth` calls above the caller."""
    for note in notes:
        warnings.warn(note[:], stacklevel=depth + 2)  # a plain str, which any program can send on


def in_brief(error: Exception) -> str:
    """Shorten another library's message, to quote it in one line of ours."""
    return textwrap.shorten(str(error), 300, placeholder=" …")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Iterable[object], most: int = 20) -> str:
    spelled = [str(name) for name in names]
    more = f" and {len(spelled) - most:,} more" if len(spelled) > most else ""
    return ", ".join(spelled[:most]) + more


def quoted(text: str) -> str:
    """Quote a cell, cut short enough for a message."""
    return repr(text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 1] + "…")


def excerpt(cells: Iterable[str]) -> str:
    """Quote the filled cells of a row."""
    return quoted(", ".join(cell.strip() for cell in cells if cell.strip()))
