"""The rows of a matrix of token counts or weights, as the cells of one column."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.encoder import Column
from nbx_widgets.data.schema.cells import LISTS, cell_text
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Floats, Ints, Kind, Sparse
from nbx_widgets.data.words import Span

_WITH_AMOUNT = re.compile(r"(.+) ×(\S+)")


def number_text(number: float) -> str:
    return cell_text(number) if float(number).is_integer() else f"{number:.6g}"


def with_amount(token: str, amount: float) -> str:
    return token if amount == 1 else f"{token} ×{number_text(amount)}"


class Bag:
    """Tokens and their amounts. As text it reads "cash ×3; win", which can be typed too."""

    __slots__ = ("_amounts",)

    def __init__(self, amounts: Mapping[str, float]) -> None:
        self._amounts = amounts

    @property
    def amounts(self) -> Mapping[str, float]:
        return self._amounts

    def __repr__(self) -> str:
        return "; ".join(with_amount(*item) for item in self.amounts.items())


class _MatrixRow(Bag):
    """Reads its row when asked, so that a large matrix is not held twice."""

    __slots__ = ("_matrix", "_row", "tokens")

    def __init__(self, tokens: Sequence[str], matrix: Sparse, row: int) -> None:
        self.tokens, self._matrix, self._row = tokens, matrix, row

    @property
    def entries(self) -> tuple[Ints, Floats]:
        own = slice(*self._matrix.indptr[self._row : self._row + 2])
        return self._matrix.indices[own], self._matrix.data[own]

    @property
    def amounts(self) -> Mapping[str, float]:
        places, amounts = (own.tolist() for own in self.entries)
        return {self.tokens[place]: amount for place, amount in zip(places, amounts, strict=True)}


@dataclass(frozen=True, eq=False)
class BagColumn(Column):
    name: str
    tokens: Sequence[str]  # one for each column of the matrix
    times: int = 1  # how often a token must be there for the model to see it
    kind: ClassVar[Kind] = "tokens"
    separator: ClassVar[str] = ";"
    toggles_add: ClassVar[bool] = True
    fill: ClassVar[Bag] = Bag({})

    @cached_property
    def places(self) -> Mapping[str, int]:
        return {token: place for place, token in enumerate(self.tokens)}

    def bags(self, matrix: Sparse) -> list[Bag]:
        return [_MatrixRow(self.tokens, matrix, row) for row in range(matrix.shape[0])]

    def array(self, bags: Sequence[object]) -> Any:
        return bags

    def matrix(self, bags: Sequence[Bag]) -> Sparse:
        entries = list(map(self._entries, bags))
        places = np.concatenate([np.empty(0, np.int32), *(own for own, _ in entries)])
        amounts = np.concatenate([np.empty(0), *(own for _, own in entries)])
        starts = np.cumsum([0, *(len(own) for own, _ in entries)], dtype=np.int32)
        shape = len(bags), len(self.tokens)
        return sparse.csr_array((amounts, places.astype(np.int32), starts), shape).sorted_indices()

    def _entries(self, bag: Bag) -> tuple[Ints, Floats]:
        if isinstance(bag, _MatrixRow) and bag.tokens is self.tokens:
            return bag.entries
        known = {self.places[t]: amount for t, amount in bag.amounts.items() if t in self.places}
        return np.fromiter(known, np.int32), np.fromiter(known.values(), float)

    def typed_all(self, cells: "pd.Series[Any]") -> Sequence[object]:
        return list(map(self.typed, cells.tolist()))

    def typed(self, cell: object) -> Bag:
        if isinstance(cell, Bag):
            return cell
        if isinstance(cell, Mapping):
            given = [
                (str(name), read_cell(NumberNotation(), own, str(name)))
                for name, own in cell.items()
            ]
        elif isinstance(cell, LISTS):
            given = [(cell_text(token), 1.0) for token in cell]
        else:
            given = list(self._parsed(cell_text(cell)))
        amounts: dict[str, float] = {}
        for token, amount in given:
            amounts[token] = amounts.get(token, 0) + amount
        return Bag({token: amount for token, amount in amounts.items() if amount})

    def _parsed(self, text: str) -> Iterator[tuple[str, float]]:
        parts: Iterable[str] = [text] if text in self.places else map(str.strip, text.split(";"))
        for part in parts:
            if part in self.places:
                yield part, 1
            elif counted := _WITH_AMOUNT.fullmatch(part):
                yield counted[1], read_cell(NumberNotation(), counted[2], counted[1])
            else:
                yield from ((word, 1) for word in part.split())

    def amounts(self, cell: object) -> Mapping[str, float]:
        return self.typed(cell).amounts

    def pieces(self, cell: object) -> Sequence[str]:
        return list(self.amounts(cell))

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        bag, spans, start = self.typed(cell), [], 0
        for token, amount in bag.amounts.items():
            spans.append(Span(start, start + len(token), token))
            start += len(with_amount(token, amount)) + len("; ")
        return str(bag), spans

    def toggled(self, cell: object, off: Collection[str], on: Sequence[str]) -> Bag:
        kept = {token: amount for token, amount in self.amounts(cell).items() if token not in off}
        return Bag(kept | dict.fromkeys(on, self.times))
