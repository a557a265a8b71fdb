"""Rows of text cells, gathered into a frame within the limits."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.io import limits

_CELLS_AT_ONCE = 500_000


class Grid(NamedTuple):
    cells: pd.DataFrame  # text, padded with ""; rows and columns are counted from 0
    widths: Ints  # how many cells each row had
    numbers: Floats | None = None  # the cells that a workbook holds as numbers; else NaN
    is_percentage: Bools | None = None  # which of them it shows so


def gather(rows: Iterable[list[str]], name: str) -> Grid:
    """In blocks, since a Python string for each cell of a large file would not fit in memory."""
    blocks: list[pd.DataFrame] = []
    block: list[list[str]] = []
    widths: list[int] = []
    width, block_rows = 1, _rows_at_once(1)

    def close_block() -> None:
        limits.check_shape(len(widths) - 1, width, name)
        padded = [row if len(row) == width else row + [""] * (width - len(row)) for row in block]
        # Converted in one go, which is quicker than a column at a time.
        cells = pd.Series(np.array(padded, dtype=object).T.ravel(), dtype=str).array
        count = len(padded)
        columns = {place: cells[place * count : (place + 1) * count] for place in range(width)}
        blocks.append(pd.DataFrame(columns, copy=False))
        block.clear()

    for row in rows:
        block.append(row)
        widths.append(len(row))
        if len(row) > width:
            width, block_rows = len(row), _rows_at_once(len(row))
            limits.check_shape(len(widths) - 1, width, name)
        if len(block) >= block_rows:
            close_block()
    if block:
        close_block()
    if not blocks:
        return Grid(pd.DataFrame(), np.empty(0, dtype=np.intp))
    cells = pd.concat(blocks, ignore_index=True) if len(blocks) > 1 else blocks[0]
    is_ragged = blocks[0].shape[1] < width
    return Grid(cells.fillna("") if is_ragged else cells, np.array(widths, dtype=np.intp))


def _rows_at_once(width: int) -> int:
    return max(2_000, _CELLS_AT_ONCE // max(width, 10))
