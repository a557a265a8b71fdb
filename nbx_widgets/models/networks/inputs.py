"""From the user's columns to a network's inputs, and from contributions back to the columns.

Rows pass through a *table*: rows x features, holding each number and each category's code.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.schema.cells import Unreadable
from nbx_widgets.data.schema.frames import as_pandas
from nbx_widgets.data.schema.numbers import NumberNotation
from nbx_widgets.data.schema.spellings import Synonyms
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError, not_found

MOST_CELLS = 200_000_000


class Wire(NamedTuple):
    """One input of the network: `scale` times a number, or an indicator, plus `offset`."""

    column: int
    codes: frozenset[int] | None = None  # the categories that switch an indicator on
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Categories:
    values: tuple[object, ...]
    allows_unknown: bool = False  # whose code is len(values)

    @cached_property
    def _codes(self) -> dict[object, int]:
        spelled: dict[object, int] = {str(value): at for at, value in enumerate(self.values)}
        return spelled | {_key(value): at for at, value in enumerate(self.values)}

    @cached_property
    def _synonyms(self) -> Synonyms:
        return Synonyms(self.values)

    def code(self, cell: object, column: str, where: str) -> int:
        key = _key(cell)
        code = self._codes.get(key, self._codes.get(str(key)) if key is not None else None)
        if code is None and key is not None:
            code = self._synonyms.place(cell)
        if code is None and key is None:
            raise _missing(column, where)
        if code is None and not self.allows_unknown:
            raise not_found(f"value of {column!r} called", cell, self.values)
        return len(self.values) if code is None else code


class Inputs:
    def __init__(
        self,
        columns: Sequence[object],
        wires: Sequence[Wire] | None = None,
        categories: Mapping[int, Categories] | None = None,
    ) -> None:
        """Without `wires`, each column is one input, as it is."""
        self.columns = tuple(map(str, columns))
        if twice := [name for name, uses in Counter(self.columns).items() if uses > 1]:
            raise NbxError(f"Two columns are named {twice[0]!r}. Give each its own name.")
        wires = [Wire(at) for at in range(len(columns))] if wires is None else wires
        self._used = sorted({wire.column for wire in wires})
        self.names = tuple(self.columns[at] for at in self._used)  # the features
        self.index = pd.Index(self.names, name="feature")
        self.positions = {name: feature for feature, name in enumerate(self.names)}
        self.categories = {
            self.positions[name]: values
            for at, values in (categories or {}).items()
            if (name := self.columns[at]) in self.positions
        }
        self.shares: frozenset[int] = frozenset()  # the features whose known values are up to 1
        self._sources = np.searchsorted(self._used, [wire.column for wire in wires])
        self._is_direct = np.array_equal(self._sources, np.arange(len(self.names)))
        self._scales, self._offsets = np.array([(wire.scale, wire.offset) for wire in wires]).T
        # One flat list says, for each indicator and each code, whether it is on.
        self._indicators = [at for at, wire in enumerate(wires) if wire.codes is not None]
        switches = [
            np.isin(np.arange(len(self.categories[feature].values) + 1), list(wire.codes))
            for wire, feature in zip(wires, self._sources.tolist(), strict=True)
            if wire.codes is not None
        ]
        self._starts = np.cumsum([0, *map(len, switches)])[:-1]
        self._switches = np.concatenate([[], *switches])

    @property
    def width(self) -> int:
        return len(self._sources)

    def position(self, name: str) -> int:
        if name not in self.positions:
            raise not_found("feature", name, self.names)
        return self.positions[name]

    def notation_of(self, name: str) -> NumberNotation:
        return NumberNotation(is_fraction=self.positions[name] in self.shares)

    def blank(self) -> dict[str, object]:
        """A row to start from where there is none: zeros, and each category's first value."""
        return {
            name: self.categories[at].values[0] if at in self.categories else 0
            for name, at in self.positions.items()
        }

    def column_named(self, given: object) -> str:
        """A name as it is. A number that is no column's name is a position."""
        if isinstance(given, int | np.integer) and str(given) not in self.columns:
            return self.columns[given] if 0 <= given < len(self.columns) else str(given)
        return str(given)

    def cells_of(self, row: Any, what: str = "the query") -> dict[str, object]:
        """One row by feature, from a mapping, a Series, an array or a frame with one row."""
        row = as_pandas(row)
        if isinstance(row, pd.DataFrame) and len(row) == 1:
            row = row.astype(object).iloc[0]
        if isinstance(row, pd.Series):
            is_named = self._is_named(row.index)
            row = dict(zip(row.index, row.tolist(), strict=True)) if is_named else row.tolist()
        if isinstance(row, Mapping):
            given = {str(name): cell for name, cell in row.items()}
            self._require(given, what)
            return {name: given[name] for name in self.names}
        cells = np.array(as_array(row), dtype=object, ndmin=1)
        if cells.shape not in ((len(self.columns),), (1, len(self.columns))):
            is_batch = what == "the query" and cells.ndim > 1
            advice = " For several rows, use explain_many." if is_batch else ""
            raise NbxError(
                f"The model takes one row of {len(self.columns)} values, but {what} has the shape "
                f"{cells.shape}.{advice}"
            )
        return dict(zip(self.names, cells.ravel()[self._used].tolist(), strict=True))

    def read_row(self, cells: Mapping[str, object], where: str = "the query") -> Floats:
        """The table of one row."""
        return np.array(
            [[self._read(cells[name], at, where) for name, at in self.positions.items()]]
        )

    def frame_of(self, rows: Any, what: str = "X") -> pd.DataFrame:
        """Rows as a frame with one column a feature."""
        rows = as_pandas(rows)
        if isinstance(rows, list) and rows and isinstance(rows[0], Mapping):
            rows = pd.DataFrame(rows)
        has_names = isinstance(rows, pd.DataFrame)
        if not has_names:
            array = as_array(rows)
            if array.ndim != 2:
                raise NbxError(f"{what} must be rows x columns, not of the shape {array.shape}.")
            rows = pd.DataFrame(array, copy=False)
        frame: pd.DataFrame = rows
        if tuple(frame.columns.tolist()) == self.names:
            return frame
        if has_names and self._is_named(frame.columns):
            frame = frame.rename(columns=str)
            self._require(frame.columns, what)
            frame = frame[list(self.names)]
            if frame.columns.has_duplicates:
                twice = frame.columns[frame.columns.duplicated()][0]
                raise NbxError(f"Two columns of {what} are named {twice!r}. Keep one.")
            return frame
        if frame.shape[1] != len(self.columns):
            raise NbxError(
                f"The model takes {len(self.columns)} columns, but {what} has {frame.shape[1]}."
            )
        used = frame if len(self._used) == len(self.columns) else frame.iloc[:, self._used]
        return used.set_axis(self.index, axis=1)

    def read(self, frame: pd.DataFrame) -> Floats:
        """The table of what `frame_of` returns."""
        _check_size(len(frame), self.width)
        if not self.categories and (table := _if_finite(frame)) is not None:
            return table
        table = np.empty(frame.shape)
        for feature, (_, cells) in enumerate(frame.items()):
            numbers = None if feature in self.categories else _if_finite(cells)
            table[:, feature] = self._read_column(cells, feature) if numbers is None else numbers
        return table

    def encode(self, table: Floats) -> Floats:
        """Rows x inputs."""
        inputs = table if self._is_direct and not self.categories else table[:, self._sources]
        if self._indicators:
            codes = inputs[:, self._indicators].astype(np.intp)
            inputs[:, self._indicators] = self._switches[self._starts + codes]
        encoded: Floats = inputs * self._scales + self._offsets
        return encoded

    def gather(self, contributions: Floats) -> Floats:
        """Rows x features, from rows x inputs."""
        if self._is_direct:
            return contributions
        order = np.argsort(self._sources, kind="stable")
        starts = np.searchsorted(self._sources[order], np.arange(len(self.names)))
        return np.add.reduceat(contributions[:, order], starts, axis=1)

    def _is_named(self, index: "pd.Index[Any]") -> bool:
        """Whether to go by name. Where either side only numbers its columns, order decides."""
        if any(str(name) in self.positions for name in index):
            return True
        return index.dtype.kind not in "iu" and self.columns != default_names(len(self.columns))

    def _require(self, given: Any, what: str) -> None:
        if lacking := [name for name in self.names if name not in given]:
            more = f" and {len(lacking) - 5:,} more" if len(lacking) > 5 else ""
            raise NbxError(
                f"The model needs {', '.join(map(repr, lacking[:5]))}{more}, which {what} lacks. "
                "A network needs a value for every feature."
            )

    def _read_column(self, cells: "pd.Series[Any]", feature: int) -> Floats:
        codes, distinct = pd.factorize(cells.to_numpy(dtype=object), use_na_sentinel=False)
        firsts = cells.index[np.unique(codes, return_index=True)[1]].tolist()
        read = [
            self._read(cell, feature, f"row {row!r}")
            for cell, row in zip(distinct, firsts, strict=True)
        ]
        column: Floats = np.array(read, dtype=float)[codes]
        return column

    def _read(self, cell: Any, feature: int, where: str) -> float:
        name = self.names[feature]
        if feature in self.categories:
            return float(self.categories[feature].code(cell, name, where))
        number = math.nan
        with suppress(TypeError, ValueError, OverflowError, Unreadable):
            number = self.notation_of(name).read(cell) if isinstance(cell, str) else float(cell)
        if math.isfinite(number):
            return number
        if _key(cell) is None or str(cell).strip() == "":
            raise _missing(name, where)
        raise NbxError(f"{name!r} must be a finite number, but in {where} it is {cell!r}.")


def default_names(count: int) -> tuple[str, ...]:
    return tuple(f"x{at}" for at in range(count))


def as_array(rows: Any) -> "np.ndarray[Any, Any]":
    """Lists, sparse matrices and tensors as an array."""
    if sparse.issparse(rows):
        _check_size(rows.shape[0], rows.shape[-1])
        rows = rows.toarray()
    elif hasattr(rows, "detach"):
        rows = rows.detach().cpu().double().numpy()
    # As objects, the numbers of a list do not turn into text beside its categories.
    return np.asarray(rows, dtype=object if isinstance(rows, list | tuple) else None)


def _check_size(rows: int, inputs: int) -> None:
    if rows * inputs > MOST_CELLS:
        raise NbxError(
            f"{rows:,} rows of {inputs:,} inputs are more than {MOST_CELLS:,} values. "
            "Pass a sample of the rows."
        )


def _if_finite(cells: "pd.DataFrame | pd.Series[Any]") -> Floats | None:
    try:
        numbers: Floats = cells.to_numpy(dtype=float)
    except (TypeError, ValueError, OverflowError):
        return None
    return numbers if np.isfinite(numbers).all() else None


def _key(cell: Any) -> object:
    """None for every kind of missing value."""
    if not pd.api.types.is_scalar(cell):
        return str(cell)
    return None if pd.isna(cell) else cell


def _missing(column: str, where: str) -> NbxError:
    return NbxError(f"{column!r} is missing in {where}. A network needs every value: fill it in.")
