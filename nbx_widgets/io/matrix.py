"""A sparse rows x tokens matrix as a Dataset."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.columns import MatrixColumn
from nbx_widgets.data.dataset import UNLABELLED, Dataset
from nbx_widgets.data.encoder import Encoder
from nbx_widgets.data.features import Features
from nbx_widgets.data.types import Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.io import limits
from nbx_widgets.io.ids import check_ids
from nbx_widgets.io.labels import check_labels, read_labels
from nbx_widgets.io.queries import append_queries

_TOKENS = "tokens"


def load_matrix(
    source: Sparse, label: Any, feature_names: Iterable[object] | None, queries: Sparse | None
) -> Dataset:
    """A token is present where its entry is above 0."""
    if source.ndim != 2 or not all(source.shape):
        raise NbxError(f"The matrix needs rows and columns, but its shape is {source.shape}.")
    rows, width = source.shape
    limits.ROWS.check(rows, "The matrix")
    frame = _label_frame(label, rows)
    label_column = str(frame.columns[0])
    labels = read_labels(frame[label_column])
    notes = (*labels.notes, *check_labels(labels, label_column))
    limits.check_model(width, len(labels.labels))

    matrix, codes = _presence(source), labels.codes
    if queries is not None:
        if not sparse.issparse(queries) or queries.shape[1:] != (width,):
            raise NbxError(f"For a matrix, queries is a sparse matrix with {width:,} columns too.")
        matrix = sparse.vstack([matrix, _presence(queries)], format="csr")
        frame = append_queries(frame, pd.DataFrame(index=range(queries.shape[0])))
        codes = np.pad(codes, (0, queries.shape[0]), constant_values=UNLABELLED)
    names = _token_names(feature_names, width)
    column = MatrixColumn(_TOKENS, tokens=names)
    features = Features(names, names, [_TOKENS] * width)
    if len(features.positions) < width:
        twice = Counter(names).most_common(1)[0][0]
        raise NbxError(f"feature_names has {twice!r} twice. Give each column its own name.")
    slots = features.positions
    if not column.tokens_are_keys:
        slots = {column.key(name): slot for slot, name in enumerate(names)}
    encoder = Encoder({_TOKENS: column}, features, {_TOKENS: slots})
    return Dataset(frame, label_column, labels.labels, codes, matrix, encoder, notes=notes)


def _label_frame(label: Any, rows: int) -> pd.DataFrame:
    """A Series brings its index along, as the row ids."""
    if not pd.api.types.is_list_like(label) or getattr(label, "ndim", 1) != 1:
        raise NbxError("For a matrix, label is a list or a flat array with each row's label.")
    cells = label if isinstance(label, pd.Series) else pd.Series(label)
    if len(cells) != rows:
        raise NbxError(f"The matrix has {rows:,} rows, but label has {len(cells):,} values.")
    frame = cells.to_frame("label" if cells.name in (None, _TOKENS) else str(cells.name))
    check_ids(frame.index, None)
    return frame


def _token_names(feature_names: Iterable[object] | None, width: int) -> list[str]:
    if feature_names is None:
        return [f"x{place}" for place in range(width)]
    if isinstance(feature_names, Set | str):
        raise NbxError("feature_names is a list in the order of the matrix's columns.")
    if isinstance(feature_names, Mapping):  # a vectoriser's vocabulary_
        if set(feature_names.values()) != set(range(len(feature_names))):
            raise NbxError("As a mapping, feature_names gives each token's column, from 0.")
        feature_names = sorted(feature_names, key=feature_names.__getitem__)
    names = list(map(str, feature_names))
    if len(names) != width:
        raise NbxError(f"The matrix has {width:,} columns, but feature_names has {len(names):,}.")
    return names


def _presence(source: Sparse) -> Sparse:
    """Shares the indices of a tidy CSR matrix, which are most of its size, and never alters it."""
    matrix = source.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    lowest = matrix.data.min(initial=1)
    if not lowest >= 0:
        raise NbxError(
            f"The matrix holds {lowest}, but its entries are counts or weights of tokens, 0 or "
            "more. For measurements, pass a DataFrame and name its columns with numbers."
        )
    entries = matrix.data > 0, matrix.indices, matrix.indptr
    present = sparse.csr_array(entries, shape=matrix.shape, copy=lowest == 0)
    if lowest == 0:
        present.eliminate_zeros()
    return present
