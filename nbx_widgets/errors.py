"""The exceptions that users can cause, and help with wording them."""

import textwrap
import warnings
from collections.abc import Iterable
from difflib import get_close_matches

_LONGEST_NAME = 200


class NbxError(Exception):
    """Bad input. The message says what is wrong and what to do about it."""


class ReadingError(NbxError):
    """A file that another delimiter, encoding or header row may make readable."""


def not_found(kind: str, wanted: object, known: Iterable[object]) -> NbxError:
    """An error for a name that does not exist, pointing at the nearest one that does."""
    names = {str(name).casefold(): name for name in known}
    nearest = get_close_matches(str(wanted)[:_LONGEST_NAME].casefold(), names, n=1, cutoff=0.5)
    message = f"There is no {kind} {wanted!r}."
    if nearest:
        message += f" Did you mean {names[nearest[0]]!r}?"
    if 0 < len(names) <= 20:
        message += f" Choose from: {', '.join(str(own)[:_LONGEST_NAME] for own in names.values())}."
    return NbxError(message)


def warn(notes: Iterable[str], depth: int = 2) -> None:
    """Warn at the user's own line, which is `depth` calls above the caller."""
    for note in notes:
        warnings.warn(note, stacklevel=depth + 2)


def in_brief(error: Exception) -> str:
    """Another library's message, to quote in one line of ours."""
    return textwrap.shorten(str(error), 300, placeholder=" …")
