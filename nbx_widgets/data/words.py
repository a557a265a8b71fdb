"""The default tokeniser, and where each word stands in the text as it was written."""

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}]"
_KATAKANA = r"[\p{Katakana}ー]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}--{_KATAKANA}]"
# Accents and joiners stay in a word but are no letters of their own. Vowel signs are.
_ACCENT = r"\p{Script=Inherited}"
_LATER_LETTER = rf"[{_LETTER}[\p{{M}}--{_ACCENT}]]"
_RUN = regex.compile(
    rf"(?P<unspaced>{_UNSPACED}+)|{_KATAKANA}{{2,}}"
    rf"|{_LETTER}{_ACCENT}*(?:{_LATER_LETTER}{_ACCENT}*)+",
    regex.VERSION1,
)
# Latin, Greek and Cyrillic letters, and signs. Without marks, the quick standard engine will do.
_BEYOND_SIMPLE = re.compile("[^\0-\u02ff\u0370-\u0482\u2010-\u20bf\U0001f300-\U0001faff]")
_SIMPLE_WORD = re.compile(r"[^\W_]{2,}")
# Scripts without spaces that need a dictionary to be split. Few of their words are this long.
_PHRASE = regex.compile(
    "|".join(rf"(?P<{name}>\p{{{name}}}{{12}})" for name in ("Thai", "Lao", "Khmer", "Myanmar"))
)
_CHARACTER = regex.compile(r"\X")


class Span(NamedTuple):
    """The place in a cell's text where a token or value was found."""

    start: int
    end: int
    piece: str


def normalise(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def words(text: str) -> list[str]:
    """Split a text into NFKC-normalised, lower-cased runs of two or more letters or digits.

    Chinese and Japanese have no spaces, so they give overlapping pairs of characters.
    """
    text = normalise(text)
    if not _BEYOND_SIMPLE.search(text):
        return _SIMPLE_WORD.findall(text)
    return [span.piece for span in _scan(text)]


@cache
def portable_word_pattern() -> str:
    """Return a pattern for the standard `re` that finds the `words` of a normalised text.

    `re` knows no Unicode scripts, so each class of characters is spelled out.
    """
    every_character = "".join(map(chr, range(sys.maxunicode + 1)))

    def spelled_out(characters: str) -> str:
        runs = regex.findall(f"{characters}+", every_character, regex.VERSION1)
        return "[" + "".join(f"{run[0]}-{run[-1]}" for run in runs) + "]"

    unspaced, katakana, letter, later_letter, accent = map(
        spelled_out, (_UNSPACED, _KATAKANA, _LETTER, _LATER_LETTER, _ACCENT)
    )
    word = f"{letter}{accent}*(?:{later_letter}{accent}*)+"
    token = f"{word}|{katakana}{{2,}}|{unspaced}{{2}}|(?<!{unspaced}){unspaced}"
    # Pairs overlap, so the token is found by looking ahead, and a pair moves on by one character.
    return rf"(?=({token}))(?:{unspaced}|\1)"


def unsplit_script(pieces: Iterable[str]) -> str | None:
    """Return the name of the script, if many of these words are really whole phrases."""
    found = [_PHRASE.search(piece) for piece in islice(pieces, 2_000)]
    scripts = [phrase.lastgroup for phrase in found if phrase]
    return scripts[0] if len(scripts) > len(found) / 10 else None


def _scan(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        start, end = run.span()
        if run["unspaced"] and end - start > 2:
            yield from (Span(at, at + 2, text[at : at + 2]) for at in range(start, end - 1))
        else:
            yield Span(start, end, run[0])


def word_spans(text: str) -> list[Span]:
    """Find the words of `text` in it, though normalising changes its length."""
    if text.isascii():
        return list(_scan(normalise(text)))
    origins = [
        character.span() for character in _CHARACTER.finditer(text) for _ in normalise(character[0])
    ]
    normalised = normalise(text)
    if len(origins) != len(normalised):  # neighbours merged, as Hangul letters do
        return spans_by_search(text, words(text))
    return [
        Span(origins[start][0], origins[end - 1][1], word) for start, end, word in _scan(normalised)
    ]


def spans_by_search(text: str, tokens: Iterable[str]) -> list[Span]:
    """Find the tokens of any tokeniser in a text. One that is not there gets no width."""
    spans, cursor = [], 0
    for token in tokens:
        found = re.compile(re.escape(token), re.IGNORECASE).search(text, cursor)
        if found:
            cursor = found.end()
        spans.append(Span(found.start() if found else cursor, cursor, token))
    return spans
