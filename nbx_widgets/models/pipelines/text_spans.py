"""Where in a text, as it was written, a fitted vectoriser finds its tokens."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from nbx_widgets.data.words import Span, spans_by_search


def spans_of(vectoriser: Any, text: str, joint: str) -> list[Span]:
    """Every token and n-gram. `joint` is what stands between two words."""
    if callable(vectoriser.analyzer):
        return list(_by_chunk(text, joint, vectoriser.build_analyzer()))
    prepare = vectoriser.build_preprocessor()
    prepared = prepare(text)
    # Lower case and stripped accents can change a character's length.
    origins = [at for at, character in enumerate(text) for _ in prepare(character)]
    is_aligned = vectoriser.preprocessor is None and len(origins) == len(prepared)
    origins.append(len(text))

    def placed(start: int, end: int, piece: str) -> Span:
        return Span(origins[start], max(origins[end], origins[end - 1] + 1), piece)

    if vectoriser.analyzer != "word":
        if not is_aligned:
            return _by_search(text, vectoriser.build_analyzer()(text))
        return [placed(*span) for span in _character_grams(vectoriser, prepared)]
    if is_aligned and vectoriser.tokenizer is None:
        pattern = re.compile(vectoriser.token_pattern)
        group = pattern.groups  # of which there is one at most
        words = [placed(*f.span(group), f[group]) for f in pattern.finditer(prepared) if f[group]]
    else:
        tokenise = vectoriser.build_tokenizer()
        words = list(_by_chunk(text, joint, lambda chunk: tokenise(prepare(chunk))))
    stop_words = vectoriser.get_stop_words() or ()
    return list(_word_grams([w for w in words if w.piece not in stop_words], vectoriser))


def _word_grams(words: Sequence[Span], vectoriser: Any) -> Iterator[Span]:
    least, most = vectoriser.ngram_range
    for size in range(least, most + 1):
        for at in range(len(words) - size + 1):
            run = words[at : at + size]
            yield Span(run[0].start, run[-1].end, " ".join(word.piece for word in run))


def _character_grams(vectoriser: Any, prepared: str) -> Iterator[Span]:
    analyse = vectoriser.build_analyzer()
    runs = re.finditer(r"\S+" if vectoriser.analyzer == "char_wb" else r"(?s).+", prepared)
    for run in runs:
        for start, end, piece in _by_search(run[0], analyse(run[0])):
            yield Span(run.start() + start, run.start() + end, piece)


def _by_search(text: str, pieces: Sequence[str]) -> list[Span]:
    return [
        Span(*found.span(), piece)
        for piece in dict.fromkeys(pieces)
        if piece.strip()
        for found in re.finditer(r"\s+".join(map(re.escape, piece.split())), text, re.IGNORECASE)
    ]


def _by_chunk(text: str, joint: str, analyse: Callable[[str], Sequence[str]]) -> Iterator[Span]:
    """For the user's own tokeniser. A token that is no whole word, like a stem, gets the word."""
    between = re.escape(joint.strip()) or r"\s"
    for chunk in re.finditer(rf"[^{between}\s](?:[^{between}]*[^{between}\s])?", text):
        word = chunk[0]
        for start, end, piece in spans_by_search(word, map(str, analyse(word))):
            if start == end or word[end : end + 1].isalnum():
                start, end = 0, len(word)
            yield Span(chunk.start() + start, chunk.start() + end, piece)
