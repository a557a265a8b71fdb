"""What a fitted model reads: the form of its rows, and where each of its inputs comes from."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import check_cells
from nbx_widgets.data.schema.cells import as_array
from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.pipelines.steps import NoExactMethodError, flattened, is_a

_SCALERS = (
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "Binarizer",
)


class Origin(NamedTuple):
    column: int
    token: str | None = None
    is_raw: bool = True  # still the cell's own value


class Categories(NamedTuple):
    values: Any  # an array, in the type that the pipeline was fitted on
    is_closed: bool  # the pipeline refuses any other value


@dataclass
class Lineage:
    """What `through` has learnt about the raw columns, by their position."""

    vectorisers: dict[int, list[Any]] = field(default_factory=dict)
    categories: dict[int, Categories] = field(default_factory=dict)
    imputed: dict[int, object] = field(default_factory=dict)  # what stands for a missing value
    coupled: set[int] = field(default_factory=set)  # normalised together, so each moves the rest
    thresholds: dict[int, float] = field(default_factory=dict)  # what a count must exceed
    by_column: bool = False  # some step treats the input as a table, and not as a bag of tokens
    moves_zero: bool = False  # so an absent token need not reach the model as 0
    weighs_tokens: bool = False

    @classmethod
    def of(cls, steps: Sequence[Any], width: int) -> tuple["Lineage", list[Origin]]:
        """Trace the steps from so many raw columns, and return where each output comes from."""
        lineage = cls()
        try:
            return lineage, lineage.through(steps, [Origin(place) for place in range(width)])
        except (AttributeError, ValueError) as error:  # fitted attributes are missing
            raise NbxError("A step of the pipeline is not fitted. Call fit first.") from error

    def through(self, steps: Sequence[Any], origins: list[Origin]) -> list[Origin]:
        for step in steps:
            origins = self._step(step, origins)
        return origins

    def _step(self, step: Any, origins: list[Origin]) -> list[Origin]:
        if hasattr(step, "trace"):  # one of this package's own steps
            return list(step.trace(self, origins))
        if is_a(step, "CountVectorizer"):
            return self._vectorised(step, origins)
        if is_a(step, "SelectorMixin"):
            return [origins[place] for place in step.get_support(indices=True)]
        if is_a(step, "FeatureUnion"):
            parts = [part for _, part in step.transformer_list if part != "drop"]
            return [origin for part in parts for origin in self.through(flattened(part), origins)]
        if is_a(step, "TfidfTransformer", "Normalizer"):
            self.weighs_tokens |= is_a(step, "TfidfTransformer")
            self.coupled.update(origin.column for origin in origins if step.norm)
            return _changed(origins)
        if is_a(step, "Binarizer"):
            self.thresholds |= {origin.column: step.threshold for origin in origins}
        if is_a(step, *_SCALERS):
            self.moves_zero |= not _keeps_zero(step)
            return _changed(origins)
        self.by_column = True
        if is_a(step, "ColumnTransformer"):
            return [
                origin
                for _, part, chosen in step.transformers_
                if part != "drop" and (given := [origins[at] for at in places_of(step, chosen)])
                for origin in self.through(flattened(part), given)
            ]
        if is_a(step, "SimpleImputer"):
            return self._imputed(step, origins)
        if is_a(step, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
            return self._encoded(step, origins)
        if is_a(step, "KBinsDiscretizer"):
            self.moves_zero = True
            is_one_hot = step.encode != "ordinal"
            return _repeated(origins, step.n_bins_) if is_one_hot else _changed(origins)
        raise NoExactMethodError(
            f"No feature can be followed through the pipeline's {type(step).__name__} step."
        )

    def _vectorised(self, step: Any, origins: list[Origin]) -> list[Origin]:
        if step.input != "content":
            raise NbxError(
                f"The vectoriser reads files (input={step.input!r}). Fit it on the texts instead."
            )
        column = origins[0].column
        self.vectorisers.setdefault(column, []).append(step)
        if getattr(step, "norm", None):
            self.coupled.add(column)
        return [Origin(column, str(token), False) for token in step.get_feature_names_out()]

    def _imputed(self, step: Any, origins: list[Origin]) -> list[Origin]:
        for origin in origins:
            self.imputed.setdefault(origin.column, step.missing_values if origin.is_raw else np.nan)
        is_kept = ~pd.isna(step.statistics_) | step.keep_empty_features
        flagged = step.indicator_.features_ if step.add_indicator else []
        kept = [origins[place] for place in np.flatnonzero(is_kept)]
        return kept + _changed([origins[place] for place in flagged])

    def _encoded(self, step: Any, origins: list[Origin]) -> list[Origin]:
        self.moves_zero |= any(origin.token is not None for origin in origins)
        for origin, values in zip(origins, step.categories_, strict=True):
            if origin.is_raw:
                is_closed = getattr(step, "handle_unknown", None) == "error"
                self.categories[origin.column] = Categories(values, is_closed)
        if is_a(step, "OrdinalEncoder"):
            return _changed(origins)
        if is_a(step, "TargetEncoder"):
            return _repeated(origins, [len(step.encodings_) // len(origins)] * len(origins))
        widths = np.array([len(values) for values in step.categories_])
        for place, rare in enumerate(getattr(step, "infrequent_categories_", ())):
            widths[place] -= 0 if rare is None else len(rare) - 1
        if step.drop_idx_ is not None:
            widths -= [dropped is not None for dropped in step.drop_idx_]
        return _repeated(origins, widths)


def wrong_width(given: int, name: str, fitted: int) -> NbxError:
    return NbxError(
        f"The pipeline gives {given:,} values a row, but its {name} was fitted on {fitted:,}. "
        "Fit the pipeline as a whole."
    )


def _changed(origins: list[Origin]) -> list[Origin]:
    return [Origin(o.column, o.token, False) if o.is_raw else o for o in origins]


def _repeated(origins: list[Origin], widths: Any) -> list[Origin]:
    return [
        origin
        for origin, width in zip(_changed(origins), widths, strict=True)
        for _ in range(width)
    ]


def _keeps_zero(scaler: Any) -> bool:
    """Tell whether a scaler can take a sparse matrix, and so leaves an absent token at 0."""
    if is_a(scaler, "Binarizer"):
        return bool(scaler.threshold >= 0)
    if is_a(scaler, "StandardScaler"):
        return not scaler.with_mean
    if is_a(scaler, "RobustScaler"):
        return not scaler.with_centering
    return is_a(scaler, "MaxAbsScaler")


def places_of(transformer: Any, chosen: Any) -> list[int]:
    """Return the positions that a ColumnTransformer's choice of columns stands for."""
    places = pd.Series(range(transformer.n_features_in_))
    keys = [chosen.start, chosen.stop] if isinstance(chosen, slice) else np.atleast_1d(chosen)
    if any(isinstance(key, str) for key in keys):
        found = places.set_axis(transformer.feature_names_in_).loc[chosen]
    else:
        found = places.iloc[list(chosen) if isinstance(chosen, pd.Series | tuple) else chosen]
    return [int(place) for place in np.atleast_1d(found)]


# More columns than this are a sign that they are tokens, and not measurements.
_WIDE = 100

Form = Literal["documents", "table", "matrix"]


class InputSpec(NamedTuple):
    """What an estimator makes of its inputs. Its family says so, and the pipeline does the rest."""

    width: int
    prefers: Literal["table", "matrix"] | None = None  # where X could be either
    is_dense: bool = False  # it cannot be given a sparse matrix
    threshold: float | None = None  # it only sees whether an input is above this
    codes: Sequence[tuple[int, int]] = ()  # by input: how many whole values, and a typical one
    gaps: Literal["never", "as in X", "always"] = "never"  # where it takes a missing number
    shape: tuple[int, ...] = ()  # of a row, if that has several dimensions


@dataclass(frozen=True, eq=False)
class InputFormat:
    form: Form
    names: Sequence[str]  # of the raw columns, as the user sees them
    fitted_names: Sequence[str] | None  # if it was fitted on a DataFrame
    is_dense: bool = False  # it cannot be given a sparse matrix
    shape: tuple[int, ...] = ()  # of a row, if that has several dimensions

    def flat(self, rows: Any) -> Any:
        """Give each cell of an image or a sequence a column, in one such row or in many."""
        if not self.shape or not isinstance(rows, np.ndarray | list | tuple):
            return rows
        grid = np.asarray(rows if isinstance(rows, np.ndarray) else list(map(as_array, rows)))
        if self.shape in (grid.shape, grid.shape[1:]):
            return grid.reshape(-1, len(self.names))
        if grid.ndim > 2 or (grid.ndim == 2 and grid.shape[1] != len(self.names)):
            raise NbxError(f"The model reads rows of the shape {self.shape}, not {grid.shape}.")
        return rows

    def table(self, rows: Any) -> pd.DataFrame:
        """Return X with its columns under `names`, and any others that it has."""
        if self.form == "documents":
            return documents(rows).to_frame(self.names[0])
        if isinstance(rows, pd.DataFrame):
            frame = rows.rename(columns=str)
            if frame.columns.has_duplicates:
                twice = frame.columns[frame.columns.duplicated()][0]
                raise NbxError(f"X has two columns named {twice!r}. Give each its own name.")
            if set(self.names) <= set(frame.columns):
                return frame
            if self.fitted_names is None:
                self._check_width(frame)
                return frame.set_axis(list(self.names), axis=1)
            for name in self.fitted_names:
                if name not in frame.columns:
                    raise NbxError(f"X lacks the column {name!r}, which the model was fitted on.")
            return frame.rename(columns=dict(zip(self.fitted_names, self.names, strict=True)))
        if sparse.issparse(rows):
            check_cells(rows.shape[0], rows.shape[-1])
        grid = rows.toarray() if sparse.issparse(rows) else _grid(self.flat(rows))
        self._check_width(grid)
        frame = pd.DataFrame(grid, columns=list(self.names), dtype=grid.dtype, copy=True)
        inferred = frame.infer_objects()
        for name in frame.columns if grid.dtype == object else ():
            # As text, pandas would turn None into NaN, and a pipeline tells the two apart.
            if any(cell is None for cell in frame[name]):
                inferred[name] = frame[name]
        return inferred

    def matrix(self, rows: Any) -> Sparse:
        """Return a copy of X as a tidy sparse matrix."""
        if isinstance(rows, pd.DataFrame):
            rows = self.table(rows)[list(self.names)]
            rows = rows.sparse.to_coo() if hasattr(rows, "sparse") else rows.to_numpy(dtype=float)
        elif not sparse.issparse(rows):
            rows = _grid(self.flat(rows))
        self._check_width(rows)
        return tidied(rows)

    def of_table(self, frame: pd.DataFrame) -> Any:
        """Copy a table's rows as the model takes them. It may overwrite the copy."""
        if self.form == "documents":
            return frame[self.names[0]].tolist()
        frame = frame[list(self.names)]
        if self.fitted_names is None:
            return frame.to_numpy(copy=True)
        return frame.set_axis(list(self.fitted_names), axis=1).copy()

    def of_matrix(self, matrix: Sparse) -> Any:
        if self.fitted_names is None and not self.is_dense:
            return matrix.copy()
        return self.of_array(matrix.toarray())

    def of_array(self, rows: Floats) -> Any:
        names = self.fitted_names
        return rows if names is None else pd.DataFrame(rows, columns=list(names))

    def of_columns(self, columns: Sequence[Any]) -> Any:
        """Join an array for each raw column, as the model takes them."""
        if self.form == "documents":
            return columns[0].tolist()
        if all(cells.dtype == float for cells in columns):
            return self.of_array(np.column_stack(columns))
        if self.fitted_names is None:
            return np.column_stack([cells.astype(object) for cells in columns])
        pairs = zip(self.fitted_names, columns, strict=True)
        return pd.DataFrame({name: pd.Series(cells, dtype=cells.dtype) for name, cells in pairs})

    def _check_width(self, rows: Any) -> None:
        if rows.shape[1:] != (len(self.names),):
            hint = "; for texts, pass the whole Pipeline" if rows.shape[1:] in ((), (1,)) else ""
            raise NbxError(
                f"The model reads rows of {len(self.names):,} values, but X has the shape "
                f"{rows.shape}. Pass X as it was given to fit{hint}."
            )


def default_names(count: int) -> list[str]:
    return [f"x{place}" for place in range(count)]


def tidied(rows: Any) -> Sparse:
    """Return a CSR copy of floats, with sorted entries and no stored zero."""
    if not sparse.issparse(rows):
        return sparse.csr_array(np.asarray(rows, dtype=float))
    matrix = sparse.csr_array(rows, dtype=float, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _grid(rows: Any) -> Any:
    """Make an array. A list becomes objects, or one word would turn its numbers into text."""
    return np.asarray(rows, dtype=None if hasattr(rows, "shape") else object)


def documents(rows: Any) -> "pd.Series[Any]":
    if isinstance(rows, pd.DataFrame) and rows.shape[1] == 1:
        return rows.iloc[:, 0]
    if isinstance(rows, pd.Series):
        return rows
    if not pd.api.types.is_list_like(rows) or getattr(rows, "ndim", 1) != 1:
        raise NbxError("The pipeline reads texts, so X is a list or a Series with one text a row.")
    texts = rows.tolist() if isinstance(rows, np.ndarray) else rows
    return pd.Series(np.fromiter(texts, dtype=object)).infer_objects()


def input_format_of(
    first: Any,
    width: int | None,
    reads: InputSpec,
    lineage: Lineage,
    rows: Any,
    feature_names: list[str] | None,
) -> InputFormat:
    """Work out the format. `first` is the first step, which has no `width` if it reads texts."""
    if width is None:
        name = rows.columns[0] if isinstance(rows, pd.DataFrame) else getattr(rows, "name", None)
        return InputFormat("documents", [name if isinstance(name, str) else "text"], None)
    fitted = list(first.feature_names_in_) if hasattr(first, "feature_names_in_") else None
    if feature_names is not None:
        names = feature_names
        if len(names) != width:
            raise NbxError(
                f"The model reads {width:,} columns, but feature_names has {len(names):,}."
            )
    elif fitted is None and isinstance(rows, pd.DataFrame) and rows.shape[1] == width:
        names = [str(name) for name in rows.columns]
    elif reads.shape:
        names = [f"x[{', '.join(map(str, place))}]" for place in np.ndindex(reads.shape)]
    else:
        names = fitted or default_names(width)

    if lineage.by_column or lineage.moves_zero or reads.codes:
        is_matrix = False
    elif lineage.weighs_tokens or reads.prefers == "matrix":
        is_matrix = True
    elif reads.prefers == "table":
        is_matrix = sparse.issparse(rows) and width > _WIDE
    elif rows is None:
        is_matrix = fitted is None and width > _WIDE and not reads.is_dense
    else:
        is_matrix = sparse.issparse(rows) or _looks_like_tokens(rows)
    return InputFormat(
        "matrix" if is_matrix else "table", names, fitted, reads.is_dense, reads.shape
    )


def _looks_like_tokens(rows: Any) -> bool:
    """Tell whether a dense X is all 0 and 1, or wide, never negative and nearly all 0."""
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


@dataclass(frozen=True, eq=False)
class Standardiser:
    """The step before a demo's network: numbers standardised, and categories one-hot encoded."""

    scalings: Mapping[int, tuple[float, float]]  # by column: its mean and standard deviation
    categories: Mapping[int, Any]

    @classmethod
    def of(cls, training: pd.DataFrame) -> "Standardiser":
        scalings, categories = {}, {}
        for place, (_, cells) in enumerate(training.items()):
            if pd.api.types.is_numeric_dtype(cells):
                scalings[place] = float(cells.mean()), float(np.std(cells))
            else:
                categories[place] = np.array(sorted(set(cells)), dtype=object)
        return cls(scalings, categories)

    @property
    def n_features_in_(self) -> int:
        return len(self.scalings) + len(self.categories)

    def transform(self, rows: Any) -> Floats:
        inputs = []
        for place, cells in enumerate(np.asarray(rows).T):
            if place in self.categories:
                inputs.append(cells[:, None] == self.categories[place])
            else:
                mean, deviation = self.scalings[place]
                inputs.append((cells[:, None].astype(float) - mean) / deviation)
        return np.hstack(inputs).astype(float)

    def trace(self, lineage: Lineage, origins: list[Origin]) -> list[Origin]:
        lineage.by_column = True
        lineage.categories |= {
            at: Categories(values, False) for at, values in self.categories.items()
        }
        widths = (len(self.categories.get(origin.column, [0])) for origin in origins)
        return [Origin(at, None, False) for at, width in enumerate(widths) for _ in range(width)]
