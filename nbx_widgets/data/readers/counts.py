"""`from_counts`: a model from counts that another engine made, with no rows behind it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import Column
from nbx_widgets.data.schema.cells import fold
from nbx_widgets.data.types import Ints, RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.naive_bayes.bernoulli import NaiveBayes
from nbx_widgets.models.naive_bayes.smoothing import Smoothing, smoothing_from
from nbx_widgets.public.explainer import Explainer

from . import limits
from .columns import MatrixColumn, TextColumn
from .count_tables import read_counts, read_sizes
from .labels import read_labels
from .vocabulary import Encoded, combine
from .words import words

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

    def explainer(self, smoothing: Smoothing) -> Explainer:
        model = NaiveBayes(self.features, self.table, self.sizes, smoothing)
        return Explainer(self, model, counting_obstacle=NO_ROWS)


def from_counts(
    table: pd.DataFrame | Iterable[Sequence[Any]],
    sizes: "Mapping[Any, int] | pd.Series[Any] | pd.DataFrame | Iterable[Sequence[Any]]",
    *,
    feature: str | None = None,
    label: str | None = None,
    count: str | None = None,
    kind: Literal["text", "tokens"] | None = None,
    smoothing: str | float = "proportional",
    name: str | None = None,
) -> Explainer:
    """The built-in naive Bayes model, from counts such as SQL or Spark give.

    Args:
        table: A DataFrame or rows of feature, label and count: how many training rows of that
            label hold that token at least once. A pair that is left out counts 0.
        sizes: Each label's number of training rows: a mapping, a Series, or rows of the two.
        feature, label, count: The table's columns, if they are neither so named nor its only
            three, in that order.
        kind: How a query string is read: as "text", or as "tokens" with ";" between them.
            By default as text, if every feature is one lower-case word.
        smoothing: As for `explainer`.
        name: The title on screen.
    """
    estimator = smoothing_from(smoothing)
    groups = read_sizes(sizes)
    counts = read_counts(table, groups, {"feature": feature, "label": label, "count": count})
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
    data = Counts(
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
    return data.explainer(estimator)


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
