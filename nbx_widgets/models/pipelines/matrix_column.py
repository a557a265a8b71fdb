"""The rows of a matrix of token counts or weights, as the cells of one column."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from nbx_widgets.data.encoder import Span
from nbx_widgets.data.schema.cells import LISTS, cell_text
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.types import Kind, Sparse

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

    __slots__ = ("_matrix", "_row", "_tokens")

    def __init__(self, tokens: Sequence[str], matrix: Sparse, row: int) -> None:
        self._tokens, self._matrix, self._row = tokens, matrix, row

    @property
    def amounts(self) -> Mapping[str, float]:
        own = slice(*self._matrix.indptr[self._row : self._row + 2])
        entries = self._matrix.indices[own].tolist(), self._matrix.data[own].tolist()
        return {self._tokens[place]: amount for place, amount in zip(*entries, strict=True)}


@dataclass(frozen=True, eq=False)
class BagColumn:
    name: str
    tokens: Sequence[str]  # one for each column of the matrix
    kind: ClassVar[Kind] = "tokens"
    separator: ClassVar[str] = ";"
    toggles_add: ClassVar[bool] = True
    fill: ClassVar[Bag] = Bag({})

    @cached_property
    def places(self) -> Mapping[str, int]:
        return {token: place for place, token in enumerate(self.tokens)}

    def bags(self, matrix: Sparse) -> list[Bag]:
        return [_MatrixRow(self.tokens, matrix, row) for row in range(matrix.shape[0])]

    def matrix(self, bags: Sequence[Bag]) -> Sparse:
        places, amounts, starts = [], [], [0]
        for bag in bags:
            for token, amount in bag.amounts.items():
                if token in self.places:
                    places.append(self.places[token])
                    amounts.append(float(amount))
            starts.append(len(places))
        entries = np.array(amounts), np.array(places, np.int32), np.array(starts, np.int32)
        return sparse.csr_array(entries, shape=(len(bags), len(self.tokens))).sorted_indices()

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

    def key(self, piece: str) -> str:
        return piece

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        bag, spans, start = self.typed(cell), [], 0
        for token, amount in bag.amounts.items():
            spans.append(Span(start, start + len(token), token))
            start += len(with_amount(token, amount)) + len("; ")
        return str(bag), spans

    def toggled(self, cell: object, off: Collection[str], on: Sequence[str], times: int) -> Bag:
        kept = {token: amount for token, amount in self.amounts(cell).items() if token not in off}
        return Bag(kept | dict.fromkeys(on, times))
