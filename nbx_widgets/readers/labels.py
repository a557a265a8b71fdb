"""The label column: which labels there are, and which one each row has."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..core.dataset import UNLABELLED
from ..core.types import Ints, Label
from ..errors import NbxError
from .cells import LISTS, cell_text, commonest_spellings, fold, merge_notes


class Labels(NamedTuple):
    labels: tuple[Label, ...]
    codes: Ints
    notes: list[str]


def read_labels(cells: "pd.Series[Any]") -> Labels:
    column = str(cells.name)
    if cells.dtype == object and any(isinstance(cell, (*LISTS, dict)) for cell in cells):
        raise NbxError(f"The label column {column!r} holds lists. Give each row one label.")
    found, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = distinct.tolist()
    texts = [cell_text(value) for value in values]
    uses: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(found).tolist(), strict=True):
        if text.strip():
            uses[text] += count
    spelling_of, merges = commonest_spellings(uses)

    label_of: dict[str, Any] = dict(spelling_of)
    for value, text in zip(values, texts, strict=True):
        if text and isinstance(value, int | float):
            label_of[fold(text)] = int(value) if text != str(value) else value
    keys = sorted(label_of, key=lambda key: (isinstance(label_of[key], str), label_of[key]))
    _require_two([label_of[key] for key in keys], column)
    code_of = {key: code for code, key in enumerate(keys)}
    codes = np.array([code_of.get(fold(text), UNLABELLED) for text in texts], dtype=np.int32)
    return Labels(tuple(label_of[key] for key in keys), codes[found], merge_notes(column, merges))


def _require_two(labels: Sequence[Label], column: str) -> None:
    if not labels:
        raise NbxError(f"The label column {column!r} is empty. Label at least two rows.")
    if len(labels) == 1:
        raise NbxError(
            f"The label column {column!r} has only one label, {labels[0]!r}. "
            "A classifier needs two or more: add rows, or choose another column."
        )
