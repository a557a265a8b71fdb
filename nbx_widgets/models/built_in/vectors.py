"""Rows as vectors of length 1, whose products say how alike they are."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.information import smoothed_idf
from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.data.vocabulary import encode_pieces
from nbx_widgets.models.built_in.recipes import (
    text_columns,
    tf_idf,
)
from nbx_widgets.models.embedding.embedder import text_of
from nbx_widgets.models.embedding.encoders import unit_length


def row_vectors(data: Dataset, cells: pd.DataFrame) -> Sparse | Floats:
    """Give each row of a table a vector. The table has the data's columns, and needs no labels.

    Once the data has an embedder, that is the meaning of the row's texts. Otherwise it is TF-IDF
    among these very rows, so that words count which no training row has.
    """
    featurizer, every = data.featurizer, np.ones(len(cells), dtype=bool)
    if (embedder := featurizer.embedder) is not None and (texts := text_columns(data)):
        numbers = [embedder.numbers(list(map(text_of, cells[column.name]))) for column in texts]
        return unit_length(np.hstack(list(map(embedder.vectors, numbers))))
    held = [
        encode_pieces(column, cells[name], every).held
        if holds_tokens(column.kind)
        else featurizer.count_all(cells, [name], bool)
        for name, column in featurizer.columns.items()
        if featurizer.slots[name] or not any(name == dropped for dropped, _ in data.dropped)
    ]
    matrix = sparse.hstack(held, format="csr", dtype=float)
    holders = np.bincount(matrix.indices, minlength=matrix.shape[1])
    return sparse.csr_array(tf_idf(smoothed_idf(len(cells), holders)).transform(matrix))


def cosines_of(rows: Sparse | Floats, others: Sparse | Floats) -> Floats:
    """Compare rows of length 1 with others. Opposite meanings count as unrelated."""
    products: Any = rows @ others.T
    cosines: Floats = np.maximum(products.toarray() if sparse.issparse(products) else products, 0)
    return cosines
