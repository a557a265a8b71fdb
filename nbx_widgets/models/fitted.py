"""A user's fitted model with its rows: what a family is given, and what can be trained again."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import isroutine
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.answers import Answers, EstimatorScorer
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines import retraining
from nbx_widgets.models.pipelines.input_format import InputFormat, Reads, input_format_of
from nbx_widgets.models.pipelines.lineage import Lineage, wrong_width
from nbx_widgets.models.pipelines.recoding import Recoding
from nbx_widgets.models.pipelines.retraining import SampleWeights
from nbx_widgets.models.pipelines.rows import dataset_of, encoded, featurizer_of, pipeline_of
from nbx_widgets.models.pipelines.steps import NoExactMethodError, flattened, is_a, knows_codes
from nbx_widgets.models.pipelines.transformers import reading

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
    recoding: Recoding | None = None  # for an estimator that is given its rows as they reach it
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

    def dataset(self, reads: Reads, labels: Sequence[Label]) -> Dataset:
        """Read the rows through the steps."""
        steps = [*self.steps, self.recoding] if self.recoding else self.steps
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
            encoder = featurizer_of(steps, reads, form, lineage, origins, table)
            if form.form == "documents" and self.feature_names not in (
                None,
                encoder.features.names,
            ):
                raise NbxError(
                    "The pipeline's vectoriser names the features. Leave feature_names out."
                )
            data = dataset_of(encoder, self.X, table, self.y, labels)
        return replace(data, name=self.options.get("name", self.name))

    def trainer(self) -> "Fitted | None":
        """Return what a model keeps in order to be trained again; None if it cannot be."""
        if not retraining.can_refit([*self.steps, self.final]):
            return None
        # A copy, so that fitting the user's model again leaves this one as it is.
        final = deepcopy(self.final) if self.rows is None else self.final
        return replace(self, final=final, X=None, y=None, test=None, rows=None)

    def editable(self, data: Dataset) -> Dataset:
        return retraining.admitting_new_values(data)

    def mixed_inputs(self, data: Dataset, rows: Ints) -> Sparse:
        return retraining.mixed_inputs(data, rows)

    def fit(self, data: Dataset, seed: int | None = None) -> "Fitted":
        weights = self.weights and self.weights.of(data)
        steps, final, of_target, recoding = retraining.refit(
            self.steps, self.final, self.of_target, self.recoding, data, weights, seed
        )
        trained = replace(self, steps=steps, final=final, of_target=of_target, recoding=recoding)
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
        recoding = getattr(model.scorer(), "recoding", None) or self._plain_recoding(model)
        final = self.final if self.rows is not None else deepcopy(self.final)
        labels = tuple(np.asarray(final.classes_).tolist())
        answers = Answers(final, self.name, "predict", labels, model.scale, names_labels=True)
        return replace(model, own_predict=EstimatorScorer(answers, recoding))

    def _plain_recoding(self, model: Model) -> Recoding:
        """Make the codec of an estimator whose inputs are plain numbers."""
        names, width = getattr(self.final, "feature_names_in_", None), self.final.n_features_in_
        if names is not None:
            return Recoding("table", width, list(names))
        return Recoding("array" if model.features.values else "sparse", width)


def label_weights(class_weight: Any, data: Dataset) -> Floats | None:
    if class_weight == "balanced":
        balanced: Floats = data.sizes.mean() / np.maximum(data.sizes, 1)
        return balanced
    return (
        np.array([class_weight.get(label, 1.0) for label in data.labels]) if class_weight else None
    )
