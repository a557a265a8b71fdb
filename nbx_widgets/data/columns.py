"""The kinds of column: how each turns a cell into tokens or a value."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from nbx_widgets.data.schema.cells import (
    LISTS,
    MISSING,
    as_list,
    category_key,
    cell_text,
    fold,
)
from nbx_widgets.data.schema.dates import DateNotation
from nbx_widgets.data.schema.notation import Notation, Synonyms, read_cell, read_column
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Floats, Kind
from nbx_widgets.data.words import Span, normalise, spans_by_search, word_spans, words
from nbx_widgets.errors import NbxError


class Column(ABC):
    """How the cells of one column become tokens, or a value."""

    name: str

    @property
    @abstractmethod
    def kind(self) -> Kind: ...

    @abstractmethod
    def pieces(self, cell: object) -> Sequence[str]:
        """Return the cell's tokens, or its one value."""

    def key(self, piece: str) -> str:
        """Return the piece without the differences that do not matter, such as letter case."""
        return piece

    def amounts(self, cell: object) -> Mapping[str, float]:
        """Return how much of each token the cell holds, by key."""
        return Counter(map(self.key, self.pieces(cell)))

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        """Return the cell as text, and its pieces within that text."""
        text = cell_text(cell).strip() or MISSING
        return text, [Span(0, len(text), self.pieces(cell)[0])]

    def toggled(self, cell: object, off: Collection[str], on: Sequence[str]) -> Any:
        """Return the cell with some tokens taken out and others put in."""
        return [*(piece for piece in self.pieces(cell) if piece not in off), *on]

    def reads_as(self, cell: object, pieces: Iterable[str]) -> bool:
        return set(map(self.key, self.pieces(cell))) == set(map(self.key, pieces))


def notation_of(column: Column | None) -> Notation | None:
    """Return how a column of numbers or dates is written; None for any other."""
    return getattr(column, "notation", None)


def numbers_in(column: Column, cells: "pd.Series[Any]") -> Floats:
    """Read the cells of a column of numbers or dates. Missing ones are NaN."""
    numbers: Floats = column.numbers(cells)  # type: ignore[attr-defined]
    return numbers


def number_in(column: Column, cell: object) -> float:
    """Read one cell of a column of numbers or dates."""
    number: float = column.number(cell)  # type: ignore[attr-defined]
    return number


def holds_tokens(kind: Kind) -> bool:
    return kind in ("text", "tokens")


def joint_of(column: Column) -> str:
    """Return what to write between two of a column's tokens."""
    return str(getattr(column, "separator", " "))


Tokenizer = Callable[[str], Iterable[str]]
MAX_BINS = 5
_SHARES = np.arange(1, MAX_BINS) / MAX_BINS


@dataclass(frozen=True)
class TextColumn(Column):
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

    def toggled(self, cell: object, off: Collection[str], on: Sequence[str]) -> object:
        """Cut the words out, so that the rest of the text stays as it was written."""
        pieces = super().toggled(cell, off, on)
        if not isinstance(cell, str):
            return pieces
        text, spans = self.locate(cell)
        for span in sorted(spans, reverse=True):
            if span.piece in off:
                before, after = text[: span.start], text[span.end :]
                text = before + (after.removeprefix(" ") if before[-1:] in ("", " ") else after)
        text = " ".join([text.strip(), *on]).strip()
        return text if self.reads_as(text, pieces) else pieces


@dataclass(frozen=True)
class TokenColumn(Column):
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
        """Whether folding changes no token. Most vocabularies are so, and this is quick to see."""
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
class CategoryColumn(Column):
    name: str
    known: Sequence[str] = field(default=(), repr=False, compare=False)  # from the training rows
    kind: ClassVar[Kind] = "category"

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(map(category_key, self.known))

    @cached_property
    def _synonyms(self) -> Synonyms:
        return Synonyms([None if value == MISSING else value for value in self.known])

    def pieces(self, cell: object) -> Sequence[str]:
        text = cell_text(cell).strip() or MISSING
        if not self.known or category_key(text) in self._keys:
            return [text]
        place = self._synonyms.place(cell)
        return [text if place is None else self.known[place]]

    def key(self, piece: str) -> str:
        return category_key(piece)


@dataclass(frozen=True)
class BinnedColumn(Column):
    """Numbers or dates, cut into ranges."""

    name: str
    notation: Notation
    edges: tuple[float, ...] = ()  # each bin's upper end, which belongs to it; the last has none
    bins: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, notation: Notation, numbers: Floats) -> Self:
        """Make up to five bins with about as many rows each."""
        known = np.sort(numbers[~np.isnan(numbers)])
        distinct = _distinct(known)
        if isinstance(notation, NumberNotation):
            notation = notation.fitted_to(known)
        if len(distinct) <= MAX_BINS:
            # Each value is a bin, and any other goes with the nearest.
            # Rounded, so that a tie falls the same way for 0.04 as for 4%.
            halfway = np.array([float(f"{a / 2 + b / 2:.15g}") for a, b in pairwise(distinct)])
            is_between = (distinct[:-1] <= halfway) & (halfway < distinct[1:])
            edges = np.where(is_between, halfway, distinct[:-1])
            return cls(name, notation, tuple(edges.tolist()), tuple(_names(notation, distinct)))
        quantiles = known[((len(known) - 1) * _SHARES).astype(np.intp)]
        edges = _distinct(np.minimum(quantiles, distinct[-2]))
        is_date = isinstance(notation, DateNotation) and not notation.is_duration
        ends, over = _names(notation, edges), "after" if is_date else "over"
        ranges = [f"{over} {low} to {high}" for low, high in pairwise(ends)]
        bins = [f"up to {ends[0]}", *ranges, f"{over} {ends[-1]}"]
        if (distinct % 1 == 0).all():  # of a count, "over 0 to 1" is just 1
            for at in np.flatnonzero(np.diff(edges, prepend=distinct[0] - 1) == 1).tolist():
                bins[at] = ends[at]
        return cls(name, notation, tuple(edges.tolist()), tuple(bins))

    @property
    def kind(self) -> Kind:
        return self.notation.kind

    def pieces(self, cell: object) -> Sequence[str]:
        # A bin's name stands for the bin, so that a feature as it is shown can be asked for.
        if isinstance(cell, str) and (cell in self.bins or cell == MISSING):
            return [cell]
        number = read_cell(self.notation, cell, self.name)
        if math.isnan(number):
            return [MISSING]
        return [self.bins[bisect_left(self.edges, number)] if self.bins else cell_text(number)]

    def number(self, cell: object) -> float:
        """Read a cell's number. A range's name stands for no one number."""
        is_name = isinstance(cell, str) and (
            cell == MISSING or (cell in self.bins and self._is_range(cell))
        )
        return math.nan if is_name else read_cell(self.notation, cell, self.name)

    def numbers(self, cells: "pd.Series[Any]") -> Floats:
        try:
            return read_column(self.notation, cells, str)
        except NbxError:  # an edit may have put a bin's name in a cell
            names = [MISSING, *filter(self._is_range, self.bins)]
            return read_column(self.notation, cells.mask(cells.isin(names)), str)

    @staticmethod
    def _is_range(name: str) -> bool:
        return name.startswith(("up to ", "over ", "after "))

    def key(self, piece: str) -> str:
        return fold(piece)


def _distinct(ascending: Floats) -> Floats:
    return np.concatenate([ascending[:1], ascending[1:][ascending[1:] != ascending[:-1]]])


def column_of(name: str, kind: Kind, tokenizer: Tokenizer | None, separator: str) -> Column:
    """Make a column of any kind but numbers and dates, whose bins come from the data."""
    if kind == "text":
        return TextColumn(name, tokenizer)
    return TokenColumn(name, separator) if kind == "tokens" else CategoryColumn(name)


def _names(notation: Notation, edges: Floats) -> list[str]:
    """Spell the edges with as few digits as it takes to tell them apart."""
    if isinstance(notation, DateNotation):
        return list(map(notation.name, edges.tolist()))
    for digits in range(7, 18):
        spellings = [cell_text(e) if e.is_integer() else f"{e:.{digits}g}" for e in edges.tolist()]
        if len(set(spellings)) == len(spellings):
            break
    return spellings
