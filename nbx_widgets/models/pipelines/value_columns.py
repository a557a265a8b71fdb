"""Columns that hold one value a row, read exactly as a fitted model reads them."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from nbx_widgets.data.columns import BinnedColumn
from nbx_widgets.data.encoder import Column
from nbx_widgets.data.schema.cells import MISSING, cell_text
from nbx_widgets.data.schema.notation import read_cell
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.schema.spellings import Synonyms
from nbx_widgets.data.types import Floats, Ints, Kind
from nbx_widgets.data.words import Span
from nbx_widgets.errors import NbxError

_MOST = sys.float_info.max
_NAN = object()  # as a key, since NaN does not equal itself


@dataclass(frozen=True)
class MissingValue:
    """What a column's imputer takes for a missing value: NaN, or None, "?", -1 or the like."""

    mark: object

    def is_in(self, cell: object) -> bool:
        return isinstance(cell, Hashable) and _key(cell) == _key(self.mark)


@dataclass(frozen=True, eq=False)
class NumberColumn(BinnedColumn):
    """A number that the model reads itself. Its bin only says which training rows are like it."""

    gap: MissingValue | None = None
    fill: float = 0

    @classmethod
    def of_cells(
        cls, name: str, cells: "pd.Series[Any]", gap: MissingValue | None
    ) -> "NumberColumn":
        numbers = _as_numbers(cells, gap)
        known = numbers[np.isfinite(numbers)]
        if not len(known):
            return cls(name, NumberNotation(), (), ("any value",), gap)
        middle = float(np.quantile(known, 0.5, method="lower"))
        return replace(cls.of(name, NumberNotation(), known), gap=gap, fill=middle)

    @property
    def values(self) -> list[str]:
        return [*self.bins, MISSING] if self.gap else list(self.bins)

    def typed(self, cell: object) -> Any:
        number = self._number(cell)
        if not math.isnan(number):
            # An int stays one, for the edited table. Real alone is slow to check.
            return cell if isinstance(cell, (float, Real)) else self.notation.value(number)
        return self._mark("")

    def typed_all(self, cells: "pd.Series[Any]") -> Any:
        """Return cells that are numbers already, as the pipeline takes them."""
        numbers = self.numbers(cells)
        if not (is_missing := np.isnan(numbers)).any():
            return numbers
        mark = self._mark(f" in row {cells.index[is_missing].tolist()[0]!r}")
        return np.where(is_missing, np.array(mark, dtype=object), numbers)

    def _mark(self, where: str) -> object:
        if self.gap is None:
            raise NbxError(
                f"The model needs a number for {self.name!r}, but it is missing{where}. Fill it in."
            )
        return self.gap.mark

    def array(self, cells: Sequence[object]) -> Any:
        is_marked = self.gap is not None and isinstance(self.gap.mark, str)
        return np.array(cells, dtype=object if is_marked else float)

    def numbers(self, cells: "pd.Series[Any]") -> Floats:
        return _as_numbers(cells, self.gap)

    def number(self, cell: object) -> float:
        """Read a cell's number. A range's name stands for no one number."""
        is_name = isinstance(cell, str) and cell in self.bins
        return super().number(cell) if is_name else self._number(cell)

    def _number(self, cell: object) -> float:
        if (isinstance(cell, str) and cell == MISSING) or (self.gap and self.gap.is_in(cell)):
            return math.nan
        if self.gap and isinstance(cell, float) and math.isinf(cell):
            return cell  # a booster takes it for a large number
        return read_cell(self.notation, cell, self.name)

    def pieces(self, cell: object) -> Sequence[str]:
        if isinstance(cell, str) and cell in self.bins:
            return super().pieces(cell)
        number = self._number(cell)
        return super().pieces(math.copysign(_MOST, number) if math.isinf(number) else number)

    def key(self, piece: str) -> str:
        return piece

    def places(self, cells: "pd.Series[Any]") -> Ints:
        """Return each cell's position in `values`, or -1."""
        numbers = self.numbers(cells)
        missing = len(self.bins) if self.gap else -1
        return np.where(np.isnan(numbers), missing, np.searchsorted(self.edges, numbers))


def _as_numbers(cells: "pd.Series[Any]", gap: MissingValue | None) -> Floats:
    if gap and isinstance(gap.mark, Real) and not math.isnan(gap.mark):
        cells = cells.mask(cells == gap.mark)
    return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


@dataclass(frozen=True, eq=False)
class ExactCategoryColumn(Column):
    """Letter case and spaces matter here, because they do to the model."""

    name: str
    known: Sequence[Any]
    is_closed: bool  # the model refuses any other value
    fill: object
    gap: MissingValue | None = None  # its mark is the last of `known`
    truncates: bool = False  # as CategoricalNB does, to a whole number
    dtype: Any = object  # of dates, which a pipeline only recognises in their own type
    kind: ClassVar[Kind] = "category"

    @cached_property
    def values(self) -> list[str]:
        names = [
            MISSING if _is_missing(value) else cell_text(value) or "(empty)" for value in self.known
        ]
        if self.gap:
            names[-1] = MISSING
        uses = Counter(names)
        return [
            n if uses[n] == 1 else repr(value) for n, value in zip(names, self.known, strict=True)
        ]

    @cached_property
    def _places(self) -> Mapping[Hashable, int]:
        """The position of each value, and also of its name, as a form has only text."""
        places: dict[Hashable, int] = {name: place for place, name in enumerate(self.values)}
        places |= {_key(value): place for place, value in enumerate(self.known)}
        missing = len(self.known) - 1 if self.gap else places.get(_NAN, places.get(None))
        if missing is None:
            return places
        return dict.fromkeys([_NAN, None, "", MISSING], missing) | places

    @cached_property
    def _synonyms(self) -> Synonyms:
        return Synonyms([*self.known[:-1], None] if self.gap else self.known)

    def _place(self, cell: object) -> int | None:
        if not isinstance(cell, Hashable):
            raise NbxError(f"{self.name!r} takes one value, not {type(cell).__name__}.")
        if self.truncates and isinstance(cell, float | np.floating) and math.isfinite(cell):
            cell = int(cell)
        place = self._places.get(_key(cell))
        # One table has as text what another has as a number, a truth value or a gap.
        return self._synonyms.place(cell) if place is None and cell_text(cell) else place

    def typed(self, cell: object) -> object:
        place = self._place(cell)
        if place is not None:
            return self.known[place]
        if self.is_closed:
            raise self._never_seen(cell)
        return np.nan if isinstance(cell, str) and self.pieces(cell)[0] == MISSING else cell

    def typed_all(self, cells: "pd.Series[Any]") -> Any:
        if not self.is_closed:
            return self._by_distinct(self.typed, cells)
        places = self._by_distinct(self._place, cells)
        if (is_unknown := pd.isna(places)).any():
            row, cell = next(iter(cells[is_unknown].items()))
            raise self._never_seen(cell, f" (in row {row!r})")
        return np.fromiter(self.known, object)[places.astype(np.intp)]

    def _never_seen(self, cell: object, where: str = "") -> NbxError:
        choices = ", ".join(self.values[:20]) + (", …" if len(self.values) > 20 else "")
        return NbxError(
            f"The model has never seen {self.name} = {self.pieces(cell)[0]}{where}, and cannot "
            f"take an unknown value. Choose from: {choices}."
        )

    def array(self, cells: Sequence[object]) -> Any:
        objects = np.fromiter(cells, object, len(cells))
        return objects if self.dtype is object else pd.Series(objects).astype(self.dtype).to_numpy()

    def pieces(self, cell: object) -> Sequence[str]:
        place = self._place(cell)
        return [cell_text(cell) or MISSING if place is None else self.values[place]]

    def locate(self, cell: object) -> tuple[str, Sequence[Span]]:
        piece = self.pieces(cell)[0]
        return piece, [Span(0, len(piece), piece)]

    def places(self, cells: "pd.Series[Any]") -> Ints:
        """Return each cell's position in `values`, or -1."""
        places = self._by_distinct(self._place, cells)
        return np.where(pd.isna(places), -1, places).astype(np.intp)

    @staticmethod
    def _by_distinct(read: Callable[[object], object], cells: "pd.Series[Any]") -> Any:
        # Gaps are read one by one, as a pipeline tells None from NaN.
        codes, distinct = pd.factorize(cells)
        answers = np.fromiter([*map(read, distinct.tolist()), None], object)[codes]
        answers[codes < 0] = np.fromiter(map(read, cells[codes < 0].tolist()), object)
        return answers


def _is_missing(value: Any) -> bool:
    return pd.isna(value) is True


def _key(value: Hashable) -> Hashable:
    return _NAN if value is not None and _is_missing(value) else value
