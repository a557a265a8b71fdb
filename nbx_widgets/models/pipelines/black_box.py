"""An estimator that is called as it is: its table as numbers and back, and its answers as scores.

Inputs are numbers, but some estimators read categories or texts themselves. Each such cell becomes
a code, from which the cell itself comes back.
"""

import re
import warnings
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.types import TIE, Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError, in_brief, listed
from nbx_widgets.models.pipelines.lineage import Categories, Lineage, Origin, wrong_width
from nbx_widgets.models.pipelines.steps import flattened, is_a, several_targets
from nbx_widgets.models.scale import NUMBER, PROBABILITY, Chances, Scale

REST = "(rest of the text)"  # the feature for punctuation, and for words that X does not have
_WORD = r"\w+"
_PIECE = re.compile(rf"({_WORD}|[^\w\s]+)\s*")

Container = Literal["table", "array", "sparse", "list", "series", "flat array"]


class Codes:
    """A number from 1 for each of a column's values. A query may bring more of them."""

    def __init__(self, known: Any) -> None:
        known = pd.Series(known, dtype=known.dtype)
        self._cells: list[object] = [None]
        self._codes: dict[Hashable, int] = {}
        self.of(known)
        is_time = isinstance(known.dtype, np.dtype) and known.dtype.kind in "mM"
        cells = pd.Series(np.fromiter(self._cells[1:], object), dtype=object)
        self.known = (cells.astype(known.dtype) if is_time else cells).to_numpy()

    def of(self, cells: "pd.Series[Any]") -> Floats:
        places, distinct = pd.factorize(cells)
        codes = np.array([*(self._code(cell, cell) for cell in distinct.tolist()), 0.0])[places]
        # A model may tell None from NaN.
        codes[places < 0] = [
            self._code((None, repr(gap)), gap) for gap in cells[places < 0].tolist()
        ]
        return codes

    def _code(self, key: Hashable, cell: object) -> int:
        if key not in self._codes:
            self._codes[key] = len(self._cells)
            self._cells.append(cell)
        return self._codes[key]

    def cells(self, codes: Floats) -> Any:
        return np.fromiter(map(self._cells.__getitem__, codes.astype(np.intp).tolist()), object)


class Pieces:
    """A text in words and punctuation, of which any can be left out."""

    def __init__(self, cell: object) -> None:
        self._cell, found = cell, list(_PIECE.finditer(cell if isinstance(cell, str) else ""))
        self.tokens = [match[1].lower() for match in found]
        self._written = [match[0] for match in found]
        self._spaced = [f"{match[1]} " for match in found]

    def keeping(self, is_kept: Sequence[bool], *, is_as_written: bool) -> object:
        """Join some pieces. Where punctuation is left out, spaces keep the words apart."""
        if is_as_written and all(is_kept):
            return self._cell
        return "".join(compress(self._written if is_as_written else self._spaced, is_kept)).strip()


@dataclass(frozen=True, eq=False)
class TableCodec:
    """A pipeline's last step. It gives the columns that are kept, and then each text's words."""

    container: Container
    width: int
    names: Sequence[Hashable] | None = None
    dtypes: Mapping[int, Any] = field(default_factory=dict)  # by column; plain floats need none
    codes: Mapping[int, Codes] = field(default_factory=dict)  # of categories and of texts
    words: Mapping[int, Any] = field(default_factory=dict)  # a vectoriser for each text column
    blanks: Mapping[int, float] = field(default_factory=dict)  # what a column left out holds

    @classmethod
    def of(
        cls,
        rows: Any,
        names: Sequence[Hashable] | None,
        categories: Mapping[int, Any] | None = None,
        texts: Collection[int] = (),
    ) -> "TableCodec":
        """Make one for rows like these. `categories` has the type of each known category."""
        if sparse.issparse(rows):
            return cls("sparse", rows.shape[1])
        frame = _frame(rows).infer_objects()
        dtypes = {at: dtype for at, dtype in enumerate(frame.dtypes) if dtype != "float64"}
        coded = {at for at, dtype in dtypes.items() if dtype.kind not in "iuf"} | set(
            categories or ()
        )
        plan = cls(
            _container(rows, names),
            frame.shape[1],
            names,
            dtypes | dict(categories or {}),
            dict.fromkeys(sorted({*coded, *texts}), Codes(pd.Series([]))),
            dict.fromkeys(sorted(texts)),
        )
        return plan.learnt_from(rows)

    def like(self, rows: Any) -> "TableCodec":
        """Make one for what cloned steps give, with the same categories by name or place."""
        names = list(rows.columns) if isinstance(rows, pd.DataFrame) else None
        if names != self.names or rows.shape[1] != self.width:
            places = dict(zip(self.names or (), range(self.width), strict=False))
            moved = {at: places.get(name) for at, name in enumerate(names or ())}
        else:
            moved = {place: place for place in self.codes}
        categories = {
            at: self.dtypes[was]
            for at, was in moved.items()
            if was is not None and was in self.codes
        }
        return TableCodec.of(rows, names, categories)

    def learnt_from(
        self, rows: Any, stop_words: Mapping[int, Collection[str]] | None = None
    ) -> "TableCodec":
        """Learn the categories and the words of these rows."""
        if not self.codes:
            return self
        from sklearn.feature_extraction.text import CountVectorizer

        frame, dtypes, codes, words = _frame(rows), dict(self.dtypes), dict(self.codes), {}
        for place in sorted(self.codes.keys() - self.blanks.keys()):
            cells, dtype = frame.iloc[:, place], dtypes[place]
            if place in self.words:
                stopped = sorted((stop_words or {}).get(place, ())) or None
                words[place] = CountVectorizer(token_pattern=_WORD, stop_words=stopped)
                words[place].fit(_texts(cells))
            elif isinstance(dtype, pd.CategoricalDtype):
                dtypes[place] = _with_categories(dtype, cells)
                declared = pd.Series(dtypes[place].categories)
                cells = pd.concat([declared.astype(object), cells[cells.isna()].astype(object)])
            else:
                with suppress(TypeError):  # values of several types have no order
                    cells = cells.drop_duplicates().sort_values()
            codes[place] = Codes(cells)
        return replace(self, dtypes=dtypes, codes=codes, words=words)

    def leaving_out(self, places: Collection[int], rows: Any = None) -> "TableCodec":
        """Leave columns out of the inputs. The estimator gets one row's value there, or a gap."""
        blanks, codes = dict(self.blanks), dict(self.codes)
        for place in set(places) - blanks.keys():
            if self.container == "sparse":
                blanks[place] = 0.0
                continue
            filled = [] if rows is None else _frame(rows).iloc[:, place].dropna().tolist()
            first = pd.Series([""] if place in self.words else filled[:1] or [np.nan])
            if place in codes:
                codes[place] = Codes(first)
            blanks[place] = (codes[place].of(first) if place in codes else first)[0]
        words = {
            place: vectoriser for place, vectoriser in self.words.items() if place not in blanks
        }
        return replace(self, blanks=blanks, codes=codes, words=words)

    @property
    def kept(self) -> Ints:
        return np.delete(np.arange(self.width), list(self.blanks))

    @property
    def input_count(self) -> int:
        return len(self.kept) + sum(
            len(vectoriser.vocabulary_) for vectoriser in self.words.values()
        )

    @property
    def dense_width(self) -> int:
        """What a row of `table` counts for in a block of rows. A sparse one has no fixed size."""
        return 1 if self.container == "sparse" else self.width

    @property
    def n_features_in_(self) -> int | None:
        """The width, as scikit-learn's steps have it; None for a list of texts."""
        return self.width if self.container in ("table", "array", "sparse") else None

    @property
    def feature_names_in_(self) -> list[str]:
        if self.names is None:
            raise AttributeError("feature_names_in_")
        return list(map(str, self.names))

    def trace(self, lineage: Lineage, origins: list[Origin]) -> list[Origin]:
        if len(origins) != self.width:
            raise wrong_width(len(origins), "last step", self.width)
        origins, words = list(origins), []
        lineage.by_column |= bool(self.codes)
        for place, codes in self.codes.items():
            column, _, is_raw = origins[place]
            if place in self.words:
                words += lineage.through([self.words[place]], [origins[place]])
                origins[place] = Origin(column, REST, False)
            elif is_raw and len(codes.known):
                lineage.categories[column] = Categories(codes.known, is_closed=False)
        return [origins[place] for place in self.kept.tolist()] + words

    def transform(self, rows: Any) -> Any:
        if sparse.issparse(rows):
            return sparse.csr_array(rows)[:, self.kept] if self.blanks else rows
        frame, kept = _frame(rows), self.kept
        is_number = ~np.isin(kept, list(self.codes))
        columns = np.empty((len(frame), len(kept)))
        columns[:, is_number] = frame.iloc[:, kept[is_number]].to_numpy(float, na_value=np.nan)
        for at in np.flatnonzero(~is_number).tolist():
            columns[:, at] = self.codes[int(kept[at])].of(frame.iloc[:, kept[at]])
        words = [
            vectoriser.transform(_texts(frame.iloc[:, place]))
            for place, vectoriser in self.words.items()
        ]
        return sparse.hstack([sparse.csr_array(columns), *words]) if words else columns

    def table(self, inputs: Sparse, texts: Mapping[int, Sequence[object]] | None = None) -> Any:
        """Return the rows as the estimator takes them, perhaps with other `texts` by column."""
        kept = self.kept
        inputs = inputs[:, : len(kept)] if inputs.shape[1] > len(kept) else inputs
        if self.container == "sparse":
            places = kept[inputs.indices].astype(np.int32), inputs.indptr.astype(np.int32)
            return sparse.csr_matrix((inputs.data.copy(), *places), (inputs.shape[0], self.width))
        grid = np.empty((inputs.shape[0], self.width), order="F")
        grid[:, kept], grid[:, list(self.blanks)] = inputs.toarray(), list(self.blanks.values())
        if not self.dtypes and self.container in ("table", "array"):
            return grid if self.names is None else pd.DataFrame(grid, columns=list(self.names))
        columns = {at: self._column(at, grid[:, at], texts or {}) for at in range(self.width)}
        if self.container in ("table", "array"):
            frame = pd.DataFrame(columns, copy=False)
            return (
                frame.to_numpy() if self.names is None else frame.set_axis(list(self.names), axis=1)
            )
        return self.in_container(columns[0].tolist())

    def _column(self, place: int, values: Floats, texts: Mapping[int, Sequence[object]]) -> Any:
        dtype: Any = self.dtypes.get(place)
        if place not in self.codes:
            is_exact = dtype is not None and (dtype.kind == "f" or (values % 1 == 0).all())
            return pd.Series(values).astype(dtype) if is_exact else values
        cells = self.codes[place].cells(values)
        if place in texts:
            cells = np.fromiter(texts[place], object)
        elif place in self.words:
            cells = np.fromiter((self._without_dropped(place, cell) for cell in cells), object)
        column = pd.Series(cells, dtype=object)
        if isinstance(dtype, pd.CategoricalDtype):  # a value that it lacks counts as missing
            return pd.Categorical.from_codes(dtype.categories.get_indexer(cells), dtype=dtype)
        if dtype.kind in "biu" and column.hasnans:
            return column.infer_objects()
        return column.astype(dtype)

    def text(self, place: int, code: float) -> object:
        return self._without_dropped(place, self.codes[place].cells(np.array([code]))[0])

    def _without_dropped(self, place: int, cell: object) -> object:
        if not (dropped := self.words[place].stop_words):
            return cell
        pieces = Pieces(cell)
        return pieces.keeping([token not in dropped for token in pieces.tokens], is_as_written=True)

    def in_container(self, raw: Any) -> Any:
        """Return raw rows with no cell recoded, as the estimator takes them."""
        if self.container == "series":
            return pd.Series(raw)
        if self.container == "table":
            return raw.set_axis(self.names, axis=1)
        return np.array(raw, dtype=object) if self.container == "flat array" else raw


def _container(rows: Any, names: Sequence[Hashable] | None) -> Container:
    if names is not None:
        return "table"
    if isinstance(rows, pd.Series):
        return "series"
    if isinstance(rows, list | tuple):
        return "array" if pd.api.types.is_list_like(rows[0]) else "list"
    return "array" if rows.ndim == 2 else "flat array"


def _frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame | pd.Series):
        return pd.DataFrame(rows)
    grid = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    return pd.DataFrame(grid, dtype=object if grid.dtype.kind in "OUS" else None)


def _texts(cells: "pd.Series[Any]") -> list[str]:
    return [cell if isinstance(cell, str) else "" for cell in cells.tolist()]


def _with_categories(dtype: pd.CategoricalDtype, cells: "pd.Series[Any]") -> pd.CategoricalDtype:
    present = pd.Index(cells.dropna().unique().tolist())
    if dtype.categories is None:
        return pd.CategoricalDtype(present.sort_values())
    fresh = present.difference(dtype.categories)
    if fresh.dtype.kind == dtype.categories.dtype.kind == "i":
        fresh = fresh.astype(dtype.categories.dtype)
    return (
        pd.CategoricalDtype(dtype.categories.append(fresh), dtype.ordered) if len(fresh) else dtype
    )


_SCORE = Scale("score", None)
_SLACK = 1e-4  # of probabilities in float32


@contextmanager
def calling(name: str) -> Iterator[None]:
    """Turn whatever the user's own code raises into one line."""
    try:
        yield
    except NbxError:
        raise
    except Exception as error:
        raise NbxError(
            f"{name} failed on these rows, with {type(error).__name__}: {in_brief(error)}"
        ) from error


@dataclass(frozen=True, eq=False)
class BlackBox:
    model: Any
    name: str
    method: str | None  # None calls the model itself
    labels: tuple[Label, ...] = ()
    scale: Scale = NUMBER
    names_labels: bool = False  # it gives a label, and no figure for each
    shift: Floats | float = 0.0  # so that the label which a threshold chooses scores highest

    @classmethod
    def of(cls, model: Any, name: str, table: Any, named: Any, seen: list[Label]) -> "BlackBox":
        """Try a model on a table. `named` is the labels option; `seen` are the values of y."""
        final = (flattened(model) or [model])[-1]
        is_thresholded = is_a(final, "BaseThresholdClassifier")
        methods = ["predict_proba", "decision_function", "predict"]
        if is_thresholded and final.response_method != "auto":
            methods.insert(0, final.response_method)
        if is_a(final, "BaseSVC"):  # its probabilities can favour another label than it predicts
            methods.insert(0, methods.pop(1))
        if is_a(final, "OutlierMixin") or getattr(final, "decision_function_shape", "") == "ovo":
            methods.remove("decision_function")  # which has no column for each label
        if any(map(pd.api.types.is_list_like, getattr(model, "classes_", ()))):
            raise several_targets(name)
        answers = cls(
            model, name, next((method for method in methods if hasattr(model, method)), None)
        )
        given = answers._ask(table)
        labels = _labels(model, named, seen, given, name)
        if not labels:
            return answers
        is_figures = given.dtype.kind in "fiub" and answers.method != "decision_function"
        gives_classes = answers.method == "predict" and hasattr(model, "classes_")
        is_share = is_figures and bool(((given >= -_SLACK) & (given <= 1 + _SLACK)).all())
        is_one_of = given.dtype.kind != "f" and bool(
            np.isin(given, np.array(labels, dtype=object)).all()
        )
        if given.shape[1] == 1 and (gives_classes or is_one_of or given.dtype.kind not in "fiub"):
            return replace(answers, labels=labels, scale=_SCORE, names_labels=True)
        if given.shape[1] != len(labels) and (given.shape[1], len(labels)) != (1, 2):
            raise NbxError(
                f"{name} gives {given.shape[1]:,} values a row, but there are {len(labels):,} "
                f"labels: {listed(labels)}. Name one for each value, in order, with labels=."
            )
        is_share &= given.shape[1] == 1 or np.allclose(given.sum(axis=1), 1, atol=_SLACK)
        answers = replace(answers, labels=labels, scale=PROBABILITY if is_share else _SCORE)
        return answers._with_threshold(final) if is_thresholded else answers

    def _with_threshold(self, final: Any) -> "BlackBox":
        threshold: Any = getattr(final, "best_threshold_", getattr(final, "threshold", "auto"))
        if threshold == "auto":
            return self
        positive = getattr(final, "pos_label", None)
        if hasattr(final, "_curve_scorer"):  # a tuned one has it from its scoring
            positive = final._curve_scorer._get_pos_label()
        towards_second = np.array([1.0, -1]) * (-1 if positive == self.labels[0] else 1)
        threshold -= 2 * TIE  # the positive label wins where it equals the threshold
        if self.scale.link is None:
            return replace(self, shift=towards_second * threshold / 2)
        shift = towards_second * (threshold - 0.5)
        return replace(self, shift=shift, scale=replace(self.scale, link=Chances(shift)))

    def _ask(self, table: Any) -> Any:
        count = table.shape[0] if hasattr(table, "shape") else len(table)
        # Its warnings would be about rows that we made up, or names that LightGBM did.
        with calling(self.name), warnings.catch_warnings(action="ignore", category=UserWarning):
            given = np.asarray((getattr(self.model, self.method or "__call__"))(table))
        if given.dtype == object and any(map(pd.api.types.is_list_like, given.flat[:1])):
            raise NbxError(
                f"{self.name} answers each row with a {type(given.flat[0]).__name__}. Wrap it in a "
                "function that gives a label or a number for each row, or a probability for each "
                "row and label."
            )
        if given.ndim not in (1, 2) or len(given) != count:
            raise NbxError(
                f"Given {count:,} rows, {self.name} answered with the shape {given.shape}. It must "
                "give a number for each row, or a probability for each row and label."
            )
        return given.reshape(count, -1)

    def scores(self, table: Any) -> Floats:
        given = self._ask(table)
        if self.names_labels:
            codes = pd.Index(self.labels).get_indexer(pd.Index(given[:, 0]))
            if (codes < 0).any():
                stray = given[codes.argmin()].tolist()[0]
                raise NbxError(f"{self.name} answered {stray!r}. Name every label with labels=.")
            return np.eye(len(self.labels))[codes]
        scores = given.astype(float)
        if not np.isfinite(scores).all():
            raise NbxError(
                f"{self.name} gave no finite answer for some values. It must take any mix of the "
                "values in X and in the query."
            )
        if scores.shape[1] < len(self.labels):  # the one value speaks for the second label
            scores = np.hstack([1 - scores if self.scale.link else 0 * scores, scores])
        shifted: Floats = scores + self.shift
        return shifted


@dataclass(frozen=True, eq=False)
class EstimatorScorer:
    """Scores from the estimator's own method."""

    answers: BlackBox
    codec: TableCodec
    factor: float = 1.0  # these two undo the scaling of a target
    offset: float = 0.0

    @property
    def scale(self) -> Scale:
        return self.answers.scale

    def scores(self, inputs: Sparse) -> Floats:
        width = self.codec.dense_width
        tables = (self.codec.table(inputs[rows]) for rows in blocks(inputs.shape[0], width))
        scores: Floats = np.concatenate(list(map(self.answers.scores, tables)))
        return scores * self.factor + self.offset


def _labels(model: Any, named: Any, seen: list[Label], given: Any, name: str) -> tuple[Label, ...]:
    """Work out the model's labels; none for a number."""
    if named is not None:
        labels = tuple(np.asarray(named, dtype=object).tolist()) if np.ndim(named) == 1 else ()
        if len(labels) < 2 or len(set(labels)) < len(labels):
            raise NbxError(f"labels lists two or more different labels, in order; not {named!r}.")
        return labels
    classes = getattr(model, "classes_", None)
    is_estimator = hasattr(model, "get_params")
    if classes is not None:
        return tuple(np.asarray(classes).tolist())
    if is_estimator and given.shape[1] > 1 and not hasattr(model, "predict_proba"):
        raise several_targets(name)
    if is_a((flattened(model) or [model])[-1], "OutlierMixin"):
        return -1, 1
    has_words = (
        any(isinstance(label, str | bool) for label in seen) or given.dtype.kind not in "fiu"
    )
    if given.shape[1] == 1 and not has_words:
        return ()
    found = {*seen, *(given[:, 0].tolist() if given.dtype.kind not in "fiu" else ())}
    if given.shape[1] > 1 and found <= set(range(given.shape[1])):
        return tuple(range(given.shape[1]))
    return tuple(sorted(found, key=lambda label: (isinstance(label, str), label)))
