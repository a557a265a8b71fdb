"""Columns that hold one value a row, read exactly as a fitted model reads them."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..core.encoder import Span
from ..core.types import Floats, Ints, Kind
from ..errors import NbxError
from ..readers.cells import MISSING, cell_text
from ..readers.columns import NumberColumn
from ..readers.numbers import parse_number

_NAN = object()  # as a key, since NaN does not equal itself


@dataclass(frozen=True, eq=False)
class Measurement:
    """The model reads the number itself. Its bin only says which training rows are like it."""

    name: str
    binning: NumberColumn
    may_be_missing: bool
    fill: float
    kind: ClassVar[Kind] = "number"

    @classmethod
    def of(cls, name: str, numbers: Floats, may_be_missing: bool) -> "Measurement":
        known = numbers[np.isfinite(numbers)]
        if not len(known):
            return cls(name, NumberColumn(name, (), ("any value",)), may_be_missing, 0)
        middle = float(np.quantile(known, 0.5, method="lower"))
        return cls(name, NumberColumn.binning(name, known), may_be_missing, middle)

    @property
    def values(self) -> list[str]:
        return [*self.binning.bins, *[MISSING] * self.may_be_missing]

    def typed(self, cell: object) -> float:
        number: Any = cell
        if not isinstance(cell, Real) or not math.isfinite(cell):
            number = parse_number(None if cell is MISSING else cell, self.name)
            number = int(number) if number.is_integer() and abs(number) < 2**53 else number
        if math.isnan(number) and not self.may_be_missing:
            raise NbxError(f"The model needs a number for {self.name!r}, but it is missing.")
        return number  # type: ignore[no-any-return]  # an int stays one, for the edited table

    def pieces(self, cell: object) -> Sequence[str]:
        return self.binning.pieces(float(cell) if isinstance(cell, Real) else cell)

    def key(self, piece: str) -> str:
        return piece

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        return self.binning.locate(cell)

    def places(self, cells: "pd.Series[Any]") -> Ints:
        """Each cell's position in `values`, or -1."""
        numbers = as_numbers(cells)
        missing = len(self.binning.bins) if self.may_be_missing else -1
        return np.where(np.isnan(numbers), missing, np.searchsorted(self.binning.edges, numbers))


def as_numbers(cells: "pd.Series[Any]") -> Floats:
    return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


@dataclass(frozen=True, eq=False)
class Category:
    """Letter case and spaces matter here, because they do to the model."""

    name: str
    known: Sequence[Any]
    is_closed: bool  # the model refuses any other value
    fill: object
    truncates: bool = False  # as CategoricalNB does, to a whole number
    kind: ClassVar[Kind] = "category"

    @cached_property
    def values(self) -> list[str]:
        names = [MISSING if _is_missing(own) else cell_text(own) or "(empty)" for own in self.known]
        uses = Counter(names)
        return [n if uses[n] == 1 else repr(own) for n, own in zip(names, self.known, strict=True)]

    @cached_property
    def _places(self) -> Mapping[Hashable, int]:
        """By value, and also by name, as a form has only text."""
        places: dict[Hashable, int] = {name: place for place, name in enumerate(self.values)}
        places |= {_key(value): place for place, value in enumerate(self.known)}
        if (missing := places.get(_NAN, places.get(None))) is not None:
            places = dict.fromkeys([_NAN, None, ""], missing) | places
        return places

    def _place(self, cell: object) -> int | None:
        if not isinstance(cell, Hashable):
            raise NbxError(f"{self.name!r} takes one value, not {type(cell).__name__}.")
        if self.truncates and isinstance(cell, float | np.floating) and math.isfinite(cell):
            cell = int(cell)
        return self._places.get(_key(cell))

    def typed(self, cell: object) -> object:
        place = self._place(cell)
        if place is not None:
            return self.known[place]
        piece = self.pieces(cell)[0]
        if self.is_closed:
            choices = ", ".join(self.values[:20]) + (", …" if len(self.values) > 20 else "")
            raise NbxError(
                f"The model has never seen {self.name} = {piece}, and cannot take an unknown "
                f"value. Choose from: {choices}."
            )
        return np.nan if piece == MISSING else cell

    def pieces(self, cell: object) -> Sequence[str]:
        place = self._place(cell)
        return [cell_text(cell) or MISSING if place is None else self.values[place]]

    def key(self, piece: str) -> str:
        return piece

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        piece = self.pieces(cell)[0]
        return piece, [Span(0, len(piece), piece)]

    def places(self, cells: "pd.Series[Any]") -> Ints:
        """Each cell's position in `values`, or -1."""
        places = map(self._place, cells.tolist())
        return np.array([-1 if place is None else place for place in places], dtype=np.intp)


def _is_missing(value: Any) -> bool:
    return pd.isna(value) is True


def _key(value: Hashable) -> Hashable:
    return _NAN if value is not None and _is_missing(value) else value
