"""A user's fitted model with its rows, as a family is given it, and how it is trained again.

Only clones are fitted. The user's own steps are never touched.
"""

import io
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import isroutine
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.schema.cells import as_array, as_pandas, cell_text
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError, in_brief
from nbx_widgets.io.labels import label_cells
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.black_box import REST, BlackBox, EstimatorScorer, TableCodec
from nbx_widgets.models.pipelines.columns import ExactCategoryColumn, VectorisedColumn
from nbx_widgets.models.pipelines.dataset import dataset_of, encoded, featurizer_of, pipeline_of
from nbx_widgets.models.pipelines.featurizer import reading
from nbx_widgets.models.pipelines.lineage import (
    InputFormat,
    InputSpec,
    Lineage,
    Origin,
    input_format_of,
    wrong_width,
)
from nbx_widgets.models.pipelines.steps import (
    NoExactMethodError,
    Resampler,
    fit_settings,
    flattened,
    is_a,
    is_lightgbm,
    knows_codes,
    leaves,
    like_fitted,
    unfitted,
)

SEED = 0  # for a model that has none, or each fit would differ with no edit at all


@dataclass(frozen=True, eq=False)
class InputSelector:
    """A last step, which leaves out the inputs of the features that edits have dropped."""

    kept: Ints

    def transform(self, inputs: Any) -> Any:
        return (inputs.tocsr() if sparse.issparse(inputs) else np.asarray(inputs))[:, self.kept]

    def trace(self, lineage: Lineage, origins: list[Origin]) -> list[Origin]:
        return [origins[place] for place in self.kept.tolist()]


def can_refit(parts: list[Any]) -> bool:
    """Tell whether clones can be fitted. A frozen part has seen the rows that are held out."""
    if not hasattr(parts[-1], "get_params"):
        return False
    try:
        estimators = [
            getattr(part, "sampler", part) for part in parts if not isinstance(part, InputSelector)
        ]
        within = [step for part in estimators for step in _within(cloned(part))]
    except (TypeError, RuntimeError):  # it does not keep to scikit-learn's conventions
        return False
    return not any(
        is_a(step, "FrozenEstimator") or getattr(step, "cv", None) == "prefit" for step in within
    )


def cloned(model: Any, seed: int | None = None) -> Any:
    """Clone a model, with `seed` in place of its own."""
    fresh = unfitted(model)
    for step, original in zip(_within(fresh), _within(model), strict=True):
        like_fitted(step, original)
    # LightGBM without a seed has fixed ones of its own.
    for step in _within(fresh):
        is_seeded = getattr(step, "random_state", SEED) is not None or is_lightgbm(step)
        if hasattr(step, "random_state") and not (is_seeded and seed is None):
            step.random_state = seed or SEED
    _admit_unknown(_within(fresh))
    return fresh


def _within(model: Any) -> list[Any]:
    return [model, *(step for step in model.get_params().values() if hasattr(step, "fit"))]


def _admit_unknown(steps: Iterable[Any]) -> None:
    """Let encoders take a category that is only in held-out, removed or new rows."""
    for step in steps:
        if is_a(step, "OneHotEncoder") and step.handle_unknown == "error":
            step.handle_unknown = "ignore"
        elif is_a(step, "OrdinalEncoder") and step.handle_unknown == "error":
            step.handle_unknown, step.unknown_value = "use_encoded_value", -1


def admitting_new_values(data: Dataset) -> Dataset:
    """Let edits to the data bring a category that the model never saw."""
    featurizer = pipeline_of(data)
    closed = [
        c for c in featurizer.columns.values() if isinstance(c, ExactCategoryColumn) and c.is_closed
    ]
    if not closed:
        return data
    steps = deepcopy(list(featurizer.transformers.steps))
    _admit_unknown(leaves(steps))
    columns = {
        **featurizer.columns,
        **{column.name: replace(column, is_closed=False) for column in closed},
    }
    transformers = replace(featurizer.transformers, steps=steps)
    return replace(
        data,
        featurizer=replace(featurizer, columns=columns, transformers=transformers, allowed=None),
    )


def refit(
    steps: list[Any],
    final: Any,
    of_target: list[Any],
    codec: TableCodec | None,
    data: Dataset,
    weights: Floats | None,
    seed: int | None,
) -> tuple[list[Any], Any, list[Any], TableCodec | None]:
    """Fit clones of what `taken_apart` gives to the data's training rows."""
    featurizer, rows = pipeline_of(data), data.training_positions
    rows = rows if seed is None else np.random.default_rng(seed).permutation(rows)
    clone = partial(cloned, seed=seed)
    with fitting(type(final).__name__):
        steps = [
            Resampler(clone(step.sampler)) if isinstance(step, Resampler) else clone(step)
            for step in steps
            if not isinstance(step, InputSelector)
        ]
        is_coded = bool(data.labels) and knows_codes(final)
        settings = fit_settings(final) | _weight_argument(final, weights, rows)
        final, of_target = clone(final), list(map(clone, of_target))
        _stop_dropped_words(steps, data)
        X = featurizer.transformers.raw_table(data.frame.iloc[rows], featurizer.columns)
        y = np.array(data.labels)[data.codes[rows]] if data.targets is None else data.targets[rows]
        y = data.codes[rows] if is_coded else y
        for step in steps:
            if isinstance(step, Resampler):
                X, y = step.sampler.fit_resample(X, y)
            else:
                X = step.fit_transform(X, y)
        if codec:
            codec = _codec_for(codec, steps, X, data)
            X = codec.table(sparse.csr_array(codec.transform(X)))
        elif not all(is_kept := _kept_inputs(steps, data)):
            ignoring = InputSelector(np.flatnonzero(is_kept))
            steps, X = [*steps, ignoring], ignoring.transform(X)
        for transformer in of_target:
            y = np.ravel(transformer.fit_transform(y[:, None]))
        return steps, final.fit(X, y, **settings), of_target, codec


def _weight_argument(final: Any, weights: Floats | None, rows: Ints) -> dict[str, Floats]:
    """Return the argument of `fit` that takes the weights to the last step."""
    path = ""
    while is_a(final, "Pipeline"):
        name, final = final.steps[-1]
        path += f"{name}__"
    return {} if weights is None else {f"{path}sample_weight": weights[rows]}


def mixed_inputs(data: Dataset, rows: Ints) -> Sparse:
    """Return the inputs of some rows, after each column has been shuffled by itself."""
    featurizer, random = pipeline_of(data), np.random.default_rng(SEED)
    frame = data.frame.iloc[rows].reset_index(drop=True)
    for name in frame.columns:
        frame[name] = frame[name].iloc[random.permutation(len(frame))].set_axis(frame.index)
    with reading("mixes of its rows"):
        return featurizer.transformers.transform(
            featurizer.transformers.raw_table(frame, featurizer.columns)
        )


@contextmanager
def fitting(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")  # the user saw it all when they fitted the model
            yield
    except Exception as error:  # each library has types of its own, and a user's code may too
        reason = in_brief(error)
        raise NbxError(
            f"A copy of this {name} could not be trained on these rows: {reason}"
        ) from error


def _stop_dropped_words(steps: list[Any], data: Dataset) -> None:
    """Make dropped words stop words, so that they also leave n-grams and the row's length."""
    texts = [c for c in pipeline_of(data).transformers.columns if isinstance(c, VectorisedColumn)]
    words = {key for column, key in data.dropped if len(texts) == 1 and column == texts[0].name}
    for step in leaves(steps) if words else ():
        if is_a(step, "CountVectorizer") and step.analyzer == "word":
            step.stop_words = sorted(words.union(step.get_stop_words() or ()))


def _kept_inputs(steps: list[Any], data: Dataset) -> list[bool]:
    """Tell, for each output of the steps, whether edits have left its feature in."""
    if not data.dropped:
        return []
    transformers = pipeline_of(data).transformers
    names, is_matrix = transformers.input_format.names, transformers.input_format.form == "matrix"

    def key(origin: Origin) -> tuple[str, str]:
        name = names[origin.column]
        return (transformers.columns[0].name if is_matrix else name), origin.token or name

    return [key(origin) not in data.dropped for origin in Lineage.of(steps, len(names))[1]]


def _codec_for(old: TableCodec, steps: list[Any], rows: Any, data: Dataset) -> TableCodec:
    """Keep a dropped column in its place, with one value, as the estimator may go by places."""
    if steps:  # they may give other columns than they did
        old = old.like(rows)
    names, features = pipeline_of(data).transformers.input_format.names, data.features
    words = {
        at: {key for name, key in data.dropped if name == names[at]} - {REST} for at in old.words
    }
    left = {
        column
        for column, token in zip(features.columns, features.tokens, strict=True)
        if token != REST
    }
    dropped = [place for place, is_kept in enumerate(_kept_inputs(steps, data)) if not is_kept]
    dropped += [place for place in old.words if names[place] not in left]
    return old.learnt_from(rows, words).leaving_out(dropped, rows)


class SampleWeights(NamedTuple):
    by_row: Floats
    by_label: dict[Label, float]  # empty unless the label alone sets the weight

    @classmethod
    def given(cls, weights: Any, X: Any, y: Any) -> "SampleWeights":
        try:
            by_row = np.array(as_array(as_pandas(weights)), dtype=float)
        except (TypeError, ValueError):
            by_row = np.empty(0)
        count = 0 if X is None else X.shape[0] if hasattr(X, "shape") else len(X)
        labels = label_cells(y, count)
        rows = np.flatnonzero(labels.map(cell_text) != "")
        if by_row.shape != (count,) or not np.isfinite(by_row[rows]).all():
            raise NbxError(
                f"sample_weight needs a number for each of the {count:,} rows of X. "
                "Pass it as it was given to fit."
            )
        pairs = set(zip(labels.iloc[rows].tolist(), by_row[rows].tolist(), strict=True))
        if len(pairs) > len(by_label := dict(pairs)):
            return cls(by_row, {})
        # y may spell a label otherwise than the model: "1" for 1.
        return cls(by_row, {cell_text(label): weight for label, weight in pairs} | by_label)

    def of(self, data: Dataset) -> Floats:
        """Return each row's weight after edits. A new row gets its label's, or else the median."""
        typical = float(np.nanmedian(self.by_row))
        if self.by_label and data.labels:
            known = self.by_label
            weights = [
                known.get(label, known.get(cell_text(label), typical)) for label in data.labels
            ]
            return np.array(weights).take(data.codes, mode="clip")
        added = np.full(len(data.codes) - len(self.by_row), typical)
        return np.append(np.nan_to_num(self.by_row, nan=typical), added)


Family: TypeAlias = Callable[["Fitted"], Model | None]

_LIBRARIES = ("sklearn.", "imblearn.", "xgboost.", "lightgbm.", "catboost.")


@dataclass(frozen=True, eq=False)
class Fitted:
    steps: list[Any]  # the transformers before the estimator
    final: Any  # the estimator
    of_target: list[Any]  # the transformers of a number that it predicts, outermost first
    family: Family
    X: Any = None
    y: Any = None
    test: Any = None  # as it was given, for the labels that only it may have
    weights: SampleWeights | None = None
    feature_names: list[str] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    rows: Dataset | None = None  # in place of X and y, for a clone
    codec: TableCodec | None = None  # for an estimator that is given its rows as they reach it
    known_labels: tuple[Label, ...] = ()  # where the estimator knows them only by their positions

    repeats_itself: ClassVar[bool] = False

    @property
    def name(self) -> str:
        """A pipeline goes by its last step, and a function by its own name."""
        last = (flattened(self.final) or [self.final])[-1]
        return "function" if isroutine(last) or isinstance(last, partial) else type(last).__name__

    @property
    def labels(self) -> tuple[Label, ...]:
        """A scikit-learn estimator's; none for a regressor."""
        labels = self.known_labels or tuple(
            np.asarray(getattr(self.final, "classes_", [])).tolist()
        )
        if len(labels) == 1:
            raise NbxError(f"This {self.name} knows only one label. Fit it on rows of two or more.")
        return labels

    def allow_options(self, known: Collection[str] = ()) -> None:
        """Refuse any option of `nbx.explainer` that the family does not know."""
        if "method" in self.options and "method" not in known:
            raise NbxError(
                f"method= is for networks and LogisticRegression, not for {self.name}. "
                "Leave it out."
            )
        if others := [name for name in self.options if name not in (*known, "name")]:
            raise NbxError(
                f"{', '.join(others)} cannot be applied to this {self.name}. Leave it out."
            )

    def target_scaling(self) -> tuple[float, float]:
        """Return what the estimator's output is multiplied by, and what is then added."""
        probes = numbers = np.array([[0.0], [1.0], [-2.5], [7.0]])
        with reading("its target"), np.errstate(all="ignore"):
            for transformer in reversed(self.of_target):
                numbers = np.asarray(transformer.inverse_transform(numbers.copy()), dtype=float)
            offset, scale = float(numbers[0, 0]), float(numbers[1, 0] - numbers[0, 0])
            if not np.allclose(numbers, probes * scale + offset, rtol=1e-9, atol=0):
                name = type(self.of_target[0]).__name__
                raise NoExactMethodError(f"The target's {name} is no plain scaling.")
        return scale, offset

    def reaching(self, names: Sequence[Hashable] | None) -> Any:
        """Return X as it reaches an estimator fitted on columns of these names; None without X."""
        first = self.steps[0] if self.steps else None
        rows, wanted = self.X, getattr(first, "feature_names_in_", None) if first else names
        if rows is None:
            return None
        with reading("X"):
            if isinstance(rows, pd.DataFrame) and is_a(first, "CountVectorizer"):
                rows = rows.iloc[:, 0]
            elif wanted is not None and not sparse.issparse(rows):
                given = self.feature_names if len(self.feature_names or ()) == len(wanted) else None
                fitted_names = list(map(str, wanted))
                form = InputFormat("table", given or fitted_names, fitted_names)
                rows = form.of_table(form.table(rows))
            elif isinstance(rows, pd.DataFrame) and hasattr(first, "n_features_in_"):
                rows = rows.to_numpy()
            for step in self.steps:
                rows = step.transform(deepcopy(rows) if rows is self.X else rows)
        return rows

    def dataset(self, reads: InputSpec, labels: Sequence[Label]) -> Dataset:
        """Read the rows through the steps."""
        steps = [*self.steps, self.codec] if self.codec else self.steps
        first = [*steps, self.final][0]
        width = getattr(first, "n_features_in_", None) if steps else reads.width
        if self.rows is not None:
            width = len(pipeline_of(self.rows).transformers.input_format.names)
        lineage, origins = Lineage.of(steps, width or 1)
        if len(origins) != reads.width:
            raise wrong_width(len(origins), self.name, reads.width)
        with reading("X"):
            if self.rows is not None:
                form, frame = pipeline_of(self.rows).transformers.input_format, self.rows.frame
                return encoded(
                    self.rows, featurizer_of(steps, reads, form, lineage, origins, frame)
                )
            form = input_format_of(first, width, reads, lineage, self.X, self.feature_names)
            table = None if self.X is None or form.form == "matrix" else form.table(self.X)
            featurizer = featurizer_of(steps, reads, form, lineage, origins, table)
            if form.form == "documents" and self.feature_names not in (
                None,
                featurizer.features.names,
            ):
                raise NbxError(
                    "The pipeline's vectoriser names the features. Leave feature_names out."
                )
            data = dataset_of(featurizer, self.X, table, self.y, labels)
        return replace(data, name=self.options.get("name", self.name))

    def trainer(self) -> "Fitted | None":
        """Return what a model keeps in order to be trained again; None if it cannot be."""
        if not can_refit([*self.steps, self.final]):
            return None
        # A copy, so that fitting the user's model again leaves this one as it is.
        final = deepcopy(self.final) if self.rows is None else self.final
        return replace(self, final=final, X=None, y=None, test=None, rows=None)

    def editable(self, data: Dataset) -> Dataset:
        return admitting_new_values(data)

    def mixed_inputs(self, data: Dataset, rows: Ints) -> Sparse:
        return mixed_inputs(data, rows)

    def fit(self, data: Dataset, seed: int | None = None) -> "Fitted":
        weights = self.weights and self.weights.of(data)
        steps, final, of_target, codec = refit(
            self.steps, self.final, self.of_target, self.codec, data, weights, seed
        )
        trained = replace(self, steps=steps, final=final, of_target=of_target, codec=codec)
        is_coded = knows_codes(self.final) and len(final.classes_) == len(data.labels)
        trained = replace(trained, known_labels=data.labels if is_coded else ())
        if trained.labels != data.labels:
            raise NbxError(
                f"A copy of this {self.name} cannot be trained with these labels. Give every label "
                "a row, and make them all numbers or all words."
            )
        return trained

    def model_on(self, data: Dataset) -> Model:
        model = self.family(replace(self, rows=data))
        assert model is not None
        return self.with_own_predict(model)

    @property
    def has_own_predict(self) -> bool:
        """A class of the user's may choose its labels by a rule of its own."""
        final = (flattened(self.final) or [self.final])[-1]
        if not (hasattr(final, "classes_") and hasattr(final, "predict")):
            return False
        return not getattr(final.predict, "__module__", "").startswith(_LIBRARIES)

    def with_own_predict(self, model: Model) -> Model:
        if not (model.labels and self.has_own_predict):
            return model
        codec = getattr(model.scorer(), "codec", None) or self._plain_codec(model)
        final = self.final if self.rows is not None else deepcopy(self.final)
        labels = tuple(np.asarray(final.classes_).tolist())
        answers = BlackBox(final, self.name, "predict", labels, model.scale, names_labels=True)
        return replace(model, own_predict=EstimatorScorer(answers, codec))

    def _plain_codec(self, model: Model) -> TableCodec:
        """Make the codec of an estimator whose inputs are plain numbers."""
        names, width = getattr(self.final, "feature_names_in_", None), self.final.n_features_in_
        if names is not None:
            return TableCodec("table", width, list(names))
        return TableCodec("array" if model.features.values else "sparse", width)


def label_weights(class_weight: Any, data: Dataset) -> Floats | None:
    if class_weight == "balanced":
        balanced: Floats = data.sizes.mean() / np.maximum(data.sizes, 1)
        return balanced
    return (
        np.array([class_weight.get(label, 1.0) for label in data.labels]) if class_weight else None
    )
