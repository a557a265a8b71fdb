"""Rows of text cells, gathered into a frame within the limits."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.types import Ints
from .. import limits

_CELLS_AT_ONCE = 500_000


class Grid(NamedTuple):
    cells: pd.DataFrame  # text, padded with ""; rows and columns are counted from 0
    widths: Ints  # how many cells each row had


def gather(rows: Iterable[list[str]], name: str) -> Grid:
    """In blocks, since a Python string for each cell of a large file would not fit in memory."""
    remaining = iter(rows)
    blocks: list[pd.DataFrame] = []
    widths: list[int] = []
    width, block_rows = 1, 10
    while block := list(islice(remaining, block_rows)):
        widths += map(len, block)
        width = max(width, *widths[-len(block) :])
        limits.check_shape(len(widths) - 1, width, name)
        padded = [row if len(row) == width else row + [""] * (width - len(row)) for row in block]
        blocks.append(pd.DataFrame(np.array(padded, dtype=object), dtype=str))
        block_rows = max(2_000, _CELLS_AT_ONCE // max(width, 10))
    cells = pd.concat(blocks, ignore_index=True) if blocks else pd.DataFrame()
    is_ragged = bool(blocks) and blocks[0].shape[1] < width
    return Grid(cells.fillna("") if is_ragged else cells, np.array(widths, dtype=np.intp))
