"""The scikit-learn estimators among the built-in models, with settings that suit the columns."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
from threadpoolctl import ThreadpoolController

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Label, Sparse
from nbx_widgets.models.built_in.weighing import StandardPreprocessor, for_linear, for_trees
from nbx_widgets.models.fitted import Family, Fitted
from nbx_widgets.models.linear import adapter as linear
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.input_format import Reads, check_cells
from nbx_widgets.models.pipelines.recoding import Recoding
from nbx_widgets.models.pipelines.retraining import SEED, fitting
from nbx_widgets.models.trees import adapter as trees

_C = 10.0  # suits TF-IDF. Columns are scaled so that theirs comes to 1.
MOST_COLUMNS, _MOST_STAGES, _MOST_TREES = 300, 100, 2000
_FEW_ENTRIES = 500_000


@dataclass(frozen=True)
class Recipe:
    title: str
    family: Family
    preprocessor: Callable[[Dataset], StandardPreprocessor]
    estimator: Callable[[Dataset], Any]
    predicts: Collection[Literal["labels", "numbers"]]
    is_dense: bool = False

    def fit(self, data: Dataset) -> tuple[StandardPreprocessor, Any]:
        """Fit to the training rows. The estimator knows the labels by their codes."""
        preprocessor, rows = self.preprocessor(data), data.training_positions
        truths = data.codes[rows] if data.labels else data.truths[rows]
        return preprocessor, self.fit_to(data, data.inputs_from(preprocessor)[rows], truths)

    def fit_to(self, data: Dataset, inputs: Sparse, truths: Any) -> Any:
        estimator = self.estimator(data)
        # On a busy machine, the threads of a small fit wait for each other for minutes.
        threads = 1 if inputs.nnz < _FEW_ENTRIES else None
        with fitting(self.title), _thread_pools().limit(limits=threads):
            return estimator.fit(self.table(inputs), truths)

    def table(self, inputs: Sparse) -> Any:
        if self.is_dense:
            check_cells(*inputs.shape)
        is_full = inputs.nnz > np.prod(inputs.shape) / 4  # then dense is quicker, and no larger
        return inputs.toarray() if self.is_dense or is_full else inputs


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the thread pools, once. scikit-learn's are loaded by the first call."""
    return ThreadpoolController()


def _logistic(_data: Dataset) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(C=_C, max_iter=500)


def _ridge(_data: Dataset) -> Any:
    from sklearn.linear_model import Ridge

    return Ridge(tol=1e-8)


def output_count(data: Dataset) -> int:
    """Count the scores; two labels share one. Boosting grows a tree a stage for each."""
    return len(data.labels) if len(data.labels) > 2 else 1


def stage_count(data: Dataset) -> int:
    return int(np.clip(_MOST_TREES // output_count(data), 10, _MOST_STAGES))


def _boosting(data: Dataset) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    kind = HistGradientBoostingClassifier if data.labels else HistGradientBoostingRegressor
    stages = stage_count(data)
    # A word that matters may be in few rows, and a small table has few rows to spare.
    fewest = 5 if data.features.is_token.any() else 20
    return kind(
        max_iter=stages,
        learning_rate=0.1 * (_MOST_STAGES / stages) ** 0.5,
        max_depth=6,
        max_leaf_nodes=20,
        min_samples_leaf=int(np.clip(len(data) // 25, 1, fewest)),
        l2_regularization=1.0,
        early_stopping=False,  # so that every row has its share
        random_state=SEED,
    )


def _for_logistic(data: Dataset) -> StandardPreprocessor:
    return for_linear(data, _C**-0.5)


def _for_ridge(data: Dataset) -> StandardPreprocessor:
    return for_linear(data, 1.0)


def _for_boosting(data: Dataset) -> StandardPreprocessor:
    return for_trees(data, MOST_COLUMNS)


RECIPES = {
    "logistic": Recipe("Logistic regression", linear.adapt, _for_logistic, _logistic, ["labels"]),
    "boosting": Recipe(
        "Boosting", trees.adapt, _for_boosting, _boosting, ["labels", "numbers"], is_dense=True
    ),
    "ridge": Recipe("Ridge regression", linear.adapt, _for_ridge, _ridge, ["numbers"]),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained(Fitted):
    """A recipe's estimator, for its family to explain like a user's own. It has one step."""

    choice: str

    repeats_itself: ClassVar[bool] = True

    @classmethod
    def on(cls, data: Dataset, choice: str) -> "Trained":
        recipe = RECIPES[choice]
        preprocessor, final = recipe.fit(data)
        codec = Recoding("array", final.n_features_in_) if recipe.is_dense else None
        return cls(
            [preprocessor],
            final,
            [],
            recipe.family,
            recoding=codec,
            known_labels=data.labels,
            choice=choice,
        )

    @property
    def name(self) -> str:
        return RECIPES[self.choice].title

    def dataset(self, reads: Reads, labels: Sequence[Label]) -> Dataset:
        assert self.rows is not None
        return self.rows.with_preprocessor(self.steps[0])

    def trainer(self) -> "Trained":
        return replace(self, rows=None)

    def editable(self, data: Dataset) -> Dataset:
        return data.with_counts()

    def fit(self, data: Dataset, seed: int | None = None) -> "Trained":
        return self.on(data, self.choice)


def trained(data: Dataset, choice: str) -> Model:
    data = data.with_counts()
    return Trained.on(data, choice).model_on(data)
