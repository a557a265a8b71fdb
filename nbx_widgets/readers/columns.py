"""The four kinds of column: how each turns a cell into tokens or a value."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ..core.encoder import Column, Span
from ..core.types import Floats, Kind
from ..errors import NbxError
from .cells import LISTS, MISSING, as_list, cell_text, fold
from .numbers import parse_number
from .words import normalise, spans_by_search, word_spans, words

Tokenizer = Callable[[str], Iterable[str]]
MAX_BINS = 5


@dataclass(frozen=True)
class TextColumn:
    name: str
    tokenizer: Tokenizer | None = None
    kind: ClassVar[Kind] = "text"

    def pieces(self, cell: object) -> Sequence[str]:
        if isinstance(cell, LISTS):
            return [self.key(cell_text(word)) for word in cell]
        text = cell_text(cell)
        if self.tokenizer is None or not text:
            return words(text)
        tokens = self.tokenizer(text)
        if isinstance(tokens, str) or not isinstance(tokens, Iterable):
            raise NbxError(f"tokenizer must return a list of strings, not {type(tokens).__name__}.")
        return [str(token) for token in tokens if token != ""]

    def key(self, piece: str) -> str:
        return piece if self.tokenizer else normalise(piece)

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        text = cell_text(cell)
        if self.tokenizer or isinstance(cell, LISTS):
            return text, spans_by_search(text, self.pieces(cell))
        return text, word_spans(text)


@dataclass(frozen=True)
class TokenColumn:
    name: str
    separator: str = ";"
    kind: ClassVar[Kind] = "tokens"

    def pieces(self, cell: object) -> Sequence[str]:
        listed = as_list(cell)
        parts = cell_text(cell).split(self.separator) if listed is None else map(cell_text, listed)
        return [token for token in map(str.strip, parts) if token]

    def key(self, piece: str) -> str:
        return fold(piece)

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        # A space after each separator lets a long list wrap.
        tokens, joint = self.pieces(cell), self.separator.strip() + " "
        spans, start = [], 0
        for token in tokens:
            spans.append(Span(start, start + len(token), token))
            start += len(token) + len(joint)
        return joint.join(tokens), spans


@dataclass(frozen=True)
class MatrixColumn(TokenColumn):
    """The tokens of a matrix. Those that differ only in case stay apart, as their columns do."""

    tokens: Sequence[str] = field(default=(), repr=False, compare=False)

    @cached_property
    def tokens_are_keys(self) -> bool:
        """True of most vocabularies, and many times quicker to see than folding each token."""
        return fold(" ".join(self.tokens)).split() == list(self.tokens)

    @cached_property
    def clashing(self) -> frozenset[str]:
        if self.tokens_are_keys:
            return frozenset()
        return frozenset(key for key, count in Counter(map(fold, self.tokens)).items() if count > 1)

    def pieces(self, cell: object) -> Sequence[str]:
        return list(map(cell_text, cell)) if isinstance(cell, LISTS) else super().pieces(cell)

    def key(self, piece: str) -> str:
        return piece if fold(piece) in self.clashing else fold(piece)


@dataclass(frozen=True)
class CategoryColumn:
    name: str
    kind: ClassVar[Kind] = "category"

    def pieces(self, cell: object) -> Sequence[str]:
        return [cell_text(cell).strip() or MISSING]

    def key(self, piece: str) -> str:
        return fold(piece)

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        text = cell_text(cell).strip() or MISSING
        return text, [Span(0, len(text), self.pieces(cell)[0])]


@dataclass(frozen=True)
class NumberColumn(CategoryColumn):
    edges: tuple[float, ...] = ()  # each bin's upper end, which belongs to it; the last has none
    bins: tuple[str, ...] = ()
    kind: ClassVar[Kind] = "number"

    @classmethod
    def binning(cls, name: str, numbers: Floats) -> "NumberColumn":
        """Up to five bins with about as many rows each."""
        known = numbers[~np.isnan(numbers)]
        distinct = np.unique(known)
        if len(distinct) <= MAX_BINS:
            # Each value is a bin, and any other number goes with the nearest.
            halfway = distinct[:-1] / 2 + distinct[1:] / 2
            edges = np.where(halfway < distinct[1:], halfway, distinct[:-1])
            return cls(name, tuple(edges.tolist()), tuple(_distinct_spellings(distinct)))
        quantiles = np.quantile(known, np.arange(1, MAX_BINS) / MAX_BINS, method="lower")
        edges = np.unique(np.minimum(quantiles, distinct[-2]))
        ends = _distinct_spellings(edges)
        ranges = [f"over {low} to {high}" for low, high in pairwise(ends)]
        bins = [f"up to {ends[0]}", *ranges, f"over {ends[-1]}"]
        if (distinct % 1 == 0).all():  # of a count, "over 0 to 1" is just 1
            for at in np.flatnonzero(np.diff(edges, prepend=distinct[0] - 1) == 1).tolist():
                bins[at] = ends[at]
        return cls(name, tuple(edges.tolist()), tuple(bins))

    def pieces(self, cell: object) -> Sequence[str]:
        # A bin's name stands for the bin, so that a feature as it is shown can be asked for.
        if isinstance(cell, str) and (cell in self.bins or cell == MISSING):
            return [cell]
        number = parse_number(cell, self.name)
        if np.isnan(number):
            return [MISSING]
        return [self.bins[bisect_left(self.edges, number)] if self.bins else cell_text(number)]


def column_of(name: str, kind: Kind, tokenizer: Tokenizer | None, separator: str) -> Column:
    """Of any kind but numbers, whose bins come from the data."""
    if kind == "text":
        return TextColumn(name, tokenizer)
    return TokenColumn(name, separator) if kind == "tokens" else CategoryColumn(name)


def _distinct_spellings(edges: Floats) -> list[str]:
    """Short spellings of the edges, with as many digits as it takes to tell them apart."""
    for digits in range(7, 18):
        spellings = [cell_text(e) if e.is_integer() else f"{e:.{digits}g}" for e in edges.tolist()]
        if len(set(spellings)) == len(spellings):
            break
    return spellings
