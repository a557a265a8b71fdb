"""Counts that another engine made, with no rows behind them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import MatrixColumn, TextColumn
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import Column
from nbx_widgets.data.schema.cells import fold
from nbx_widgets.data.types import Ints, RowId
from nbx_widgets.data.vocabulary import Encoded, combine
from nbx_widgets.data.words import words
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.count_tables import read_counts, read_sizes
from nbx_widgets.io.labels import read_labels

NO_ROWS = (
    "This needs the training rows, but the model was made from counts alone. "
    "Give the rows to nbx.load, as a Dask DataFrame if they are many."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Counts(Dataset):
    """Data without rows, of which the counts are known."""

    table: Ints  # slots x labels
    label_sizes: Ints

    @property
    def has_rows(self) -> bool:
        return False

    @property
    def why_no_rows(self) -> str:
        return NO_ROWS

    @property
    def edit_obstacle(self) -> str:
        return NO_ROWS

    @cached_property
    def sizes(self) -> Ints:
        return self.label_sizes

    def position(self, row_id: RowId) -> NoReturn:
        raise NbxError(NO_ROWS)

    def count(self) -> Ints:
        return self.table


def load_counts(
    table: object,
    sizes: object,
    columns: Mapping[str, str | None],
    kind: object,
    name: str | None,
) -> Counts:
    """`from_counts` describes the arguments."""
    groups = read_sizes(sizes)
    counts = read_counts(table, groups, columns)
    # No row has two labels, so the counts of spellings that `load` would merge add up.
    labels = read_labels(pd.Series(groups.index, name=counts.label_column))
    label_sizes = np.zeros(len(labels.labels), dtype=np.int64)
    np.add.at(label_sizes, labels.codes, groups.to_numpy())

    limits.check_model(len(counts.tokens), len(labels.labels))
    column, notes = _column(counts.tokens, kind)
    keys = [column.key(token) for token in counts.tokens]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    cells = np.zeros((len(keys), len(labels.labels)), dtype=np.int64)
    np.add.at(cells, (counts.features, labels.codes[counts.groups]), counts.counts)
    no_rows = sparse.csr_array((0, len(keys)), dtype=bool)
    encoder, _ = combine([Encoded(column, [counts.tokens[at] for at in order], no_rows)])
    return Counts(
        pd.DataFrame(columns=[counts.label_column]),
        counts.label_column,
        labels.labels,
        labels.codes[:0],
        no_rows,
        encoder,
        name=name or "Your counts",
        notes=(*labels.notes, *notes),
        table=cells[order],
        label_sizes=label_sizes,
    )


def _column(tokens: Sequence[str], kind: object) -> tuple[Column, list[str]]:
    if kind not in (None, "text", "tokens"):
        raise NbxError(f'kind must be "text" or "tokens", not {kind!r}.')
    odd = next((token for token in tokens if words(token) != [token]), None)
    if kind == "text" and odd is not None:
        raise NbxError(
            f"No text can hold the feature {odd!r}: a word is two or more letters or digits, in "
            'lower case. Count such words, or pass kind="tokens".'
        )
    if kind != "tokens" and odd is None:
        return TextColumn("text"), []
    notes = [] if kind else [f"{odd!r} is not a word, so a query is read as tokens, split at ';'."]
    column = MatrixColumn("tokens", tokens=tokens)
    if alike := [repr(token) for token in tokens if fold(token) in column.clashing]:
        notes.append(
            f"Features that differ only in case, such as {alike[0]}, stay apart: their counts "
            "cannot be added, as a row may hold both."
        )
    return column, notes
