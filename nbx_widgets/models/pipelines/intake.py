"""The form in which a fitted model takes its rows: documents, a table, or a matrix of tokens."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

from nbx_widgets.data.types import Sparse
from nbx_widgets.errors import NbxError

from .lineage import Lineage

# More columns than this are a sign that they are tokens, and not measurements.
_WIDE = 100

Form = Literal["documents", "table", "matrix"]


@dataclass(frozen=True, eq=False)
class Intake:
    form: Form
    names: Sequence[str]  # of the raw columns, as the user sees them
    fitted_names: Sequence[str] | None  # if it was fitted on a DataFrame
    is_dense: bool = False  # it cannot be given a sparse matrix

    def table(self, rows: Any) -> pd.DataFrame:
        """X with its columns under `names`, and any others that it has."""
        if self.form == "documents":
            return _documents(rows).to_frame(self.names[0])
        if isinstance(rows, pd.DataFrame):
            frame = rows.rename(columns=str)
            if frame.columns.has_duplicates:
                twice = frame.columns[frame.columns.duplicated()][0]
                raise NbxError(f"X has two columns named {twice!r}. Give each its own name.")
            if self.fitted_names is None:
                self._check_width(frame)
                return frame.set_axis(list(self.names), axis=1)
            if all(name in frame.columns for name in self.names):
                return frame
            for name in self.fitted_names:
                if name not in frame.columns:
                    raise NbxError(f"X lacks the column {name!r}, which the model was fitted on.")
            return frame.rename(columns=dict(zip(self.fitted_names, self.names, strict=True)))
        grid = rows.toarray() if sparse.issparse(rows) else _grid(rows)
        self._check_width(grid)
        frame = pd.DataFrame(grid, columns=list(self.names), dtype=grid.dtype, copy=True)
        inferred = frame.infer_objects()
        for name in frame.columns if grid.dtype == object else ():
            # As text, pandas would turn None into NaN, and a pipeline tells the two apart.
            if any(cell is None for cell in frame[name]):
                inferred[name] = frame[name]
        return inferred

    def matrix(self, rows: Any) -> Sparse:
        """X as a tidy sparse matrix of our own."""
        if isinstance(rows, pd.DataFrame):
            rows = self.table(rows)[list(self.names)]
            rows = rows.sparse.to_coo() if hasattr(rows, "sparse") else rows.to_numpy(dtype=float)
        elif not sparse.issparse(rows):
            rows = _grid(rows)
        self._check_width(rows)
        return tidied(rows)

    def of_table(self, frame: pd.DataFrame) -> Any:
        """A table's rows as the model takes them, in a copy that it may overwrite."""
        if self.form == "documents":
            return frame[self.names[0]].tolist()
        frame = frame[list(self.names)]
        if self.fitted_names is None:
            return frame.to_numpy(copy=True)
        return frame.set_axis(list(self.fitted_names), axis=1).copy()

    def of_matrix(self, matrix: Sparse) -> Any:
        if self.fitted_names is None:
            return matrix.toarray() if self.is_dense else matrix.copy()
        return pd.DataFrame(matrix.toarray(), columns=list(self.fitted_names))

    def of_cells(self, grid: Any, is_number: Sequence[bool]) -> Any:
        """Rows x raw columns of objects, as the model takes them."""
        if self.form == "documents":
            return grid[:, 0].tolist()
        names = self.fitted_names
        if all(is_number) or names is None:
            grid = grid.astype(float) if all(is_number) else grid
            return grid if names is None else pd.DataFrame(grid, columns=list(names))
        return pd.DataFrame(
            {
                name: pd.Series(cells, dtype=float if number else object)
                for name, cells, number in zip(names, grid.T, is_number, strict=True)
            }
        )

    def _check_width(self, rows: Any) -> None:
        if rows.shape[1:] != (len(self.names),):
            raise NbxError(
                f"The model reads rows of {len(self.names):,} values, but X has the shape "
                f"{rows.shape}. Pass X as it was given to fit; for texts, pass the whole Pipeline."
            )


def tidied(rows: Any) -> Sparse:
    """A CSR copy of floats, with sorted entries and no stored zero."""
    if not sparse.issparse(rows):
        rows = np.asarray(rows, dtype=float)
    matrix = sparse.csr_array(rows, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _grid(rows: Any) -> Any:
    """As objects, or one word would turn a list's numbers into text."""
    return np.asarray(rows, dtype=None if hasattr(rows, "shape") else object)


def _documents(rows: Any) -> "pd.Series[Any]":
    if isinstance(rows, pd.DataFrame) and rows.shape[1] == 1:
        return rows.iloc[:, 0]
    if isinstance(rows, pd.Series):
        return rows
    if not pd.api.types.is_list_like(rows) or getattr(rows, "ndim", 1) != 1:
        raise NbxError("The pipeline reads texts, so X is a list or a Series with one text a row.")
    documents = rows.tolist() if isinstance(rows, np.ndarray) else rows
    return pd.Series(np.fromiter(documents, dtype=object)).infer_objects()


def intake_of(
    first: Any, classifier: Any, lineage: Lineage, rows: Any, feature_names: list[str] | None
) -> Intake:
    """`first` is the step that the raw rows go to."""
    width = getattr(first, "n_features_in_", None)
    if width is None:
        own = rows.columns[0] if isinstance(rows, pd.DataFrame) else getattr(rows, "name", None)
        return Intake("documents", [own if isinstance(own, str) else "text"], None)
    fitted = list(first.feature_names_in_) if hasattr(first, "feature_names_in_") else None
    if feature_names is not None:
        names = feature_names
        if len(names) != width:
            raise NbxError(
                f"The model reads {width:,} columns, but feature_names has {len(names):,}."
            )
    elif fitted is None and isinstance(rows, pd.DataFrame) and rows.shape[1] == width:
        names = [str(name) for name in rows.columns]
    else:
        names = fitted or [f"x{place}" for place in range(width)]

    if lineage.by_column or lineage.moves_zero or isinstance(classifier, CategoricalNB):
        is_matrix = False
    elif lineage.weighs_tokens or isinstance(
        classifier, BernoulliNB | MultinomialNB | ComplementNB
    ):
        is_matrix = True
    elif rows is None:
        is_matrix = fitted is None and width > _WIDE and not isinstance(classifier, GaussianNB)
    else:
        is_matrix = sparse.issparse(rows) or _looks_like_tokens(rows)
    is_dense = isinstance(classifier, GaussianNB)
    return Intake("matrix" if is_matrix else "table", names, fitted, is_dense)


def _looks_like_tokens(rows: Any) -> bool:
    """Whether a dense X is all 0 and 1, or wide, never negative and nearly all 0."""
    grid = np.asarray(rows)
    if grid.ndim != 2 or grid.dtype.kind not in "biuf" or not grid.size or not grid.min() >= 0:
        return False
    entries = grid[grid != 0]
    return bool((entries == 1).all() or (grid.shape[1] > _WIDE and entries.size < grid.size / 10))


def checked_names(feature_names: Iterable[object]) -> list[str]:
    # A vocabulary_ lists its words in another order than the columns.
    if isinstance(feature_names, dict | set) or not pd.api.types.is_list_like(feature_names):
        raise NbxError("feature_names is a list of names, in the order of the columns of X.")
    names = [str(name) for name in feature_names]
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise NbxError(f"feature_names has {twice!r} twice. Give each column its own name.")
    return names
