"""Many columns in one go. In a wide table, a call for each column costs more than its cells do."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.schema.numbers import SHOWS_POINT
from nbx_widgets.data.types import Bools, Floats

_GAPS = ["", "NA", "NaN"]
_PLAIN = r"^(?:-?(?:0|[1-9][0-9]{0,30})(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,2})?|NA|NaN|)$"


class PlainNumbers(NamedTuple):
    """A column that holds nothing but numbers and gaps, as programs write them."""

    numbers: Floats
    is_text: bool = False
    has_point: bool = False
    shows_point: bool = False  # 1.234 does not, as its point may stand between thousands

    def reads_with(self, mark: str | None) -> bool:
        """Whether these are its numbers beyond doubt, given that decimal mark."""
        return mark == "." or not self.has_point


def filled(texts: pd.DataFrame) -> Bools:
    """Rows x columns: whether a cell holds more than space."""
    by_column = [
        _by_column(pc.not_equal(pc.utf8_trim_whitespace(cells), ""), len(names))
        for names, cells in _end_to_end(texts)
    ]
    return np.concatenate([np.empty((0, len(texts)), dtype=bool), *by_column]).T


def typed_numbers(columns: Iterable["pd.Series[Any]"]) -> dict[str, PlainNumbers]:
    typed = (cells for cells in columns if cells.dtype in (np.float64, np.int64))
    numbers = ((str(cells.name), cells.to_numpy(float)) for cells in typed)
    return {name: PlainNumbers(own) for name, own in numbers if not np.isinf(own).any()}


def written_numbers(texts: pd.DataFrame) -> dict[str, PlainNumbers]:
    found = {}
    for names, cells in _end_to_end(texts):
        is_plain = _by_column(pc.match_substring_regex(cells, _PLAIN), len(names)).all(axis=1)
        if not len(names := names[is_plain]):
            continue
        cells = cells.filter(pa.array(np.repeat(is_plain, len(texts))))
        has_point, shows_point = (
            _by_column(marks, len(names)).any(axis=1).tolist()
            for marks in (
                pc.greater_equal(pc.find_substring(cells, "."), 0),
                pc.match_substring_regex(cells, f"^{SHOWS_POINT}$"),
            )
        )
        known = pc.if_else(pc.is_in(cells, pa.array(_GAPS, cells.type)), None, cells)
        numbers = _by_column(known.cast(pa.float64()), len(names))
        for at, name in enumerate(names.tolist()):
            found[name] = PlainNumbers(numbers[at], True, has_point[at], shows_point[at])
    return found


def _end_to_end(texts: pd.DataFrame) -> Iterator[tuple["pd.Index[str]", Any]]:
    """Blocks of columns: their names, and their cells as one array of Arrow's."""
    columns = (pa.array(cells.array, pa.large_string()) for _, cells in texts.items())
    for own in blocks(texts.shape[1], len(texts)):
        if len(names := texts.columns[own]):
            parts = (getattr(each, "chunks", [each]) for each in islice(columns, len(names)))
            yield names, pa.chunked_array(chain.from_iterable(parts)).combine_chunks()


def _by_column(cells: Any, count: int) -> Any:
    return cells.to_numpy(zero_copy_only=False).reshape(count, -1)
