"""Fitting text to a width in pixels, with no browser to measure it."""

import unicodedata
from collections.abc import Iterator

import regex

FONT = "Helvetica, Arial, 'Liberation Sans', sans-serif"

# In ems, for the fonts above. Each group has the width of its widest member.
_EMS = {
    character: ems
    for group, ems in (
        (" !',./:;I[\\]fijlt|·", 0.28),
        ('"()-`r{}“”', 0.36),
        ("Jcksvxyz", 0.5),
        ("#$0123456789?L_abdeghnopqu", 0.56),
        ("+<=>~−FTZ", 0.61),
        ("%@MWmw…→—", 1.0),
    )
    for character in group
}
_BOLD = 1.12
_GRAPHEME = regex.compile(r"\X")
# Chinese and Japanese have no spaces, and may break after any character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
_WORD = regex.compile(rf" ?(?:[{_UNSPACED}][\p{{M}}\p{{P}}]*|[^ {_UNSPACED}]+)")


def width_of(text: str, size: float, bold: bool = False) -> float:
    """An estimate that errs on the wide side."""
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1)


def _ems(character: str) -> float:
    if character in _EMS:
        return _EMS[character]
    kind = unicodedata.category(character)
    if kind in ("Mn", "Me", "Cf"):
        return 0
    if kind == "So":  # emoji
        return 1.25
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    return 0.78 if kind in ("Lu", "Lo") else 0.66


def wrapped(text: str, width: float, size: float, bold: bool = False, *, most: int) -> list[str]:
    """Up to `most` lines. If the text needs more, the last one ends in an ellipsis."""
    lines, room = [""], width / size / (_BOLD if bold else 1)  # in ems
    for piece in _pieces(" ".join(text.split()), room):
        if width_of(lines[-1] + piece, 1) <= room or not lines[-1]:
            lines[-1] += piece if lines[-1] else piece.lstrip()
        elif len(lines) < most:
            lines.append(piece.lstrip())
        else:
            last = _GRAPHEME.findall(lines[-1] + piece)
            while last and width_of("".join(last) + "…", 1) > room:
                last.pop()
            return [*lines[:-1], "".join(last).rstrip() + "…"]
    return lines


def _pieces(text: str, room: float) -> Iterator[str]:
    """Words with the space before them; a word too long for any line, letter by letter."""
    for word in _WORD.finditer(text):
        if width_of(word[0], 1) <= room:
            yield word[0]
        else:
            yield from (letter[0] for letter in _GRAPHEME.finditer(word[0]))
