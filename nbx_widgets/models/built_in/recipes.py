"""The built-in scikit-learn models: how each preprocesses the columns, and its settings."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import ThreadpoolController

from nbx_widgets.data.arrays import check_cells, largest
from nbx_widgets.data.columns import Column, notation_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Features
from nbx_widgets.data.featurizer import Preprocessor
from nbx_widgets.data.information import in_fifths, smoothed_idf
from nbx_widgets.data.schema.cells import MISSING
from nbx_widgets.data.types import Bools, Floats, Ints, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.embedding import model as embedding
from nbx_widgets.models.embedding.preprocessor import EmbeddingPreprocessor
from nbx_widgets.models.fitted import SEED, Family, Fitted, fitting
from nbx_widgets.models.linear import adapter as linear
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.black_box import TableCodec
from nbx_widgets.models.pipelines.lineage import InputSpec
from nbx_widgets.models.trees import adapter as trees


@dataclass(frozen=True, eq=False)
class StandardPreprocessor:
    """The built-in models' preprocessor: some slots, each times a weight, and then some numbers."""

    slots: Ints
    weights: Floats
    is_tf_idf: Bools  # by slot; the weight of such a slot is its inverse document frequency
    numbers: Ints  # features
    centres: Floats | None = None  # None leaves the numbers as they are, gaps included
    scales: Floats | None = None

    @property
    def couples_tokens(self) -> bool:
        return bool(self.is_tf_idf.any())

    def owners(self, features: Features) -> Ints:
        return np.concatenate([features.of_slot[self.slots], self.numbers])

    def columns(self, features: Features) -> Sequence[str]:
        return [features.columns[feature] for feature in self.numbers.tolist()]

    def transform(self, counts: Sparse, values: Sequence[Any]) -> Sparse:
        counts = sparse.csr_array(counts[:, self.slots], dtype=float)
        inputs = counts.copy()
        inputs.data *= np.where(self.is_tf_idf, 0, self.weights)[inputs.indices]
        if self.couples_tokens and counts.nnz:
            inputs += sparse.csr_array(tf_idf(self.weights * self.is_tf_idf).transform(counts))
        if values:
            numbers = np.array(values).T
            if self.centres is not None and self.scales is not None:
                numbers = np.nan_to_num((numbers - self.centres) * self.scales)
            inputs = sparse.hstack([inputs, sparse.csr_array(numbers)], format="csr")
        inputs.eliminate_zeros()
        inputs.sort_indices()
        return inputs


def tf_idf(idf: Floats) -> Any:
    """Return scikit-learn's TF-IDF step, with these inverse document frequencies."""
    from sklearn.feature_extraction.text import TfidfTransformer

    transformer = TfidfTransformer(sublinear_tf=True)
    transformer.idf_ = idf
    return transformer


def every_slot(features: Features) -> StandardPreprocessor:
    """Keep every slot as it is, bins included."""
    count = len(features.of_slot)
    return StandardPreprocessor(
        np.arange(count), np.ones(count), np.zeros(count, bool), np.arange(0)
    )


def as_one_text(data: Dataset) -> StandardPreprocessor:
    """Treat every slot as a word, so that the product of two rows is their cosine."""
    every = every_slot(data.features)
    return replace(every, weights=_rarity(data), is_tf_idf=~every.is_tf_idf)


def for_linear(data: Dataset, column_weight: float) -> StandardPreprocessor:
    """Use TF-IDF, and one-hot categories and standardised numbers times the weight."""
    features, measured = data.features, _measured(data)
    is_kept = ~np.isin(features.of_slot, measured)
    for feature in measured.tolist():  # that a number is missing may say something too
        if features.values[feature][-1:] == [MISSING]:
            is_kept[features.first_slots[feature] + features.slot_counts[feature] - 1] = True
    is_token = features.is_token[features.of_slot]
    weights = np.where(is_token, _rarity(data), column_weight)
    rows = data.training_positions
    known = pd.DataFrame({feature: data.values[feature][rows] for feature in measured.tolist()})
    centres, spreads = (
        figure.fillna(0).to_numpy(float) for figure in (known.mean(), known.std(ddof=0))
    )
    varies = (known.max() > known.min()).to_numpy(bool)
    scales = np.divide(column_weight, spreads, out=np.zeros(len(measured)), where=varies)
    slots = np.flatnonzero(is_kept)
    return StandardPreprocessor(slots, weights[slots], is_token[slots], measured, centres, scales)


def for_trees(data: Dataset, most: int) -> StandardPreprocessor:
    """Choose the tokens, categories and numbers that say most, by chi-squared."""
    labelled, features = data if data.labels else in_fifths(data), data.features
    counts = labelled.count()
    expected = counts.sum(axis=1, keepdims=True) * labelled.sizes / len(labelled)
    strengths = ((counts - expected) ** 2 / np.maximum(expected, 1e-9)).sum(axis=1)
    measured = _measured(data)
    slots = np.flatnonzero(~np.isin(features.of_slot, measured))
    by_number = np.bincount(features.of_slot, strengths, len(features))[measured]
    chosen = np.sort(largest(np.concatenate([strengths[slots], by_number]), most))
    slots, measured = (
        slots[chosen[chosen < len(slots)]],
        measured[chosen[chosen >= len(slots)] - len(slots)],
    )
    return StandardPreprocessor(slots, np.ones(len(slots)), np.zeros(len(slots), bool), measured)


def _rarity(data: Dataset) -> Floats:
    """Return the smoothed inverse document frequency; 0 for what no training row holds."""
    holders = data.count_in(data.training_positions)
    return np.where(holders > 0, smoothed_idf(len(data), holders), 0.0)


def _measured(data: Dataset) -> Ints:
    """Return the features that are numbers or dates."""
    features, columns = data.features, data.featurizer.columns
    valued = features.valued.tolist()
    return np.array([at for at in valued if notation_of(columns[features.columns[at]])], np.intp)


_C = 10.0  # suits TF-IDF. Columns are scaled so that theirs comes to 1.
MOST_COLUMNS, _MOST_STAGES, _MOST_TREES = 300, 100, 2000
_FEW_ENTRIES = 500_000
_USUAL_WIDTH = 384  # of a sentence embedding
_MOST_BYTES = 3e9  # for the solver; with the data and the folds, a process then stays within 8 GB


@dataclass(frozen=True)
class Recipe:
    title: str
    family: Family
    preprocessor: Callable[[Dataset], Preprocessor]
    estimator: Callable[[Dataset], Any]
    predicts: Collection[Literal["labels", "numbers"]]
    is_dense: bool = False

    def fit(self, data: Dataset) -> tuple[Preprocessor, Any]:
        """Fit to the training rows. The estimator knows the labels by their codes."""
        preprocessor, rows = self.preprocessor(data), data.training_positions
        truths = data.codes[rows] if data.labels else data.truths[rows]
        table = self.table(data.inputs_from(preprocessor)[rows], preprocessor)
        return preprocessor, self.fit_to(data, table, truths)

    def fit_to(self, data: Dataset, table: Any, truths: Any) -> Any:
        estimator = self.estimator(data)
        # On a busy machine, the threads of a small fit wait for each other for minutes.
        threads = 1 if table.size < _FEW_ENTRIES else None
        with fitting(self.title), _thread_pools().limit(limits=threads):
            return estimator.fit(table, truths)

    def table(self, inputs: Sparse, preprocessor: Preprocessor | None = None) -> Any:
        """Return rows as the estimator takes them."""
        if isinstance(preprocessor, EmbeddingPreprocessor):
            return preprocessor.design(inputs)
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


EMBEDDING = "embedding"
_EMBEDDING_C = 30.0


def _on_vectors(data: Dataset) -> Any:
    from sklearn.linear_model import LogisticRegression

    if not data.labels:
        return _ridge(data)
    # Only near the optimum do the training rows' shares add up to a score.
    return LogisticRegression(C=_EMBEDDING_C, tol=1e-6, max_iter=1000)


def text_columns(data: Dataset) -> list[Column]:
    """List the columns of text, less those that edits have dropped."""
    featurizer = data.featurizer
    return [c for c in featurizer.columns.values() if c.kind == "text" and featurizer.slots[c.name]]


def _for_embedding(data: Dataset) -> EmbeddingPreprocessor:
    texts, features = text_columns(data), data.features
    every = for_linear(data, _EMBEDDING_C**-0.5 if data.labels else 1.0)
    is_text = np.isin(features.columns, [column.name for column in texts])
    kept = ~is_text[features.of_slot[every.slots]]
    others = replace(
        every, slots=every.slots[kept], weights=every.weights[kept], is_tf_idf=every.is_tf_idf[kept]
    )
    dropped = {c.name: sorted(key for name, key in data.dropped if name == c.name) for c in texts}
    return EmbeddingPreprocessor(others, texts, dropped, data.featurizer.embedder)


RECIPES = {
    "logistic": Recipe("Logistic regression", linear.adapt, _for_logistic, _logistic, ["labels"]),
    "boosting": Recipe(
        "Boosting", trees.adapt, _for_boosting, _boosting, ["labels", "numbers"], is_dense=True
    ),
    "ridge": Recipe("Ridge regression", linear.adapt, _for_ridge, _ridge, ["numbers"]),
    EMBEDDING: Recipe(
        "Sentence embeddings", embedding.adapt, _for_embedding, _on_vectors, ["labels", "numbers"]
    ),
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
        codec = TableCodec("array", final.n_features_in_) if recipe.is_dense else None
        return cls(
            [preprocessor],
            final,
            [],
            recipe.family,
            codec=codec,
            known_labels=data.labels,
            choice=choice,
        )

    @property
    def name(self) -> str:
        return RECIPES[self.choice].title

    def dataset(self, reads: InputSpec, labels: Sequence[Label]) -> Dataset:
        assert self.rows is not None
        return self.rows.with_preprocessor(self.steps[0])

    def trainer(self) -> "Trained":
        return replace(self, rows=None)

    def editable(self, data: Dataset) -> Dataset:
        return data.with_counts()

    def fit(self, data: Dataset, seed: int | None = None) -> "Trained":
        return self.on(data, self.choice)


def bytes_to_fit(data: Dataset, choice: str) -> int:
    """Estimate the memory that one fit holds at once."""
    if choice == "boosting":
        return 8 * len(data) * (2 * min(len(data.features), MOST_COLUMNS) + 3 * len(data.labels))
    if choice == EMBEDDING:  # each vector is held once, and once more with twice the digits
        return len(data) * (12 * _USUAL_WIDTH * len(text_columns(data)) + 40 * len(data.labels))
    # The solver keeps some thirty copies of the weights.
    return 8 * (30 * int(data.matrix.shape[1]) + 5 * len(data)) * max(len(data.labels), 1)


def why_too_large(data: Dataset, choice: str) -> str | None:
    """Say why a model cannot be fitted to this much data, if it cannot."""
    if (size := bytes_to_fit(data, choice)) <= _MOST_BYTES:
        return None
    labels = f" and {len(data.labels):,} labels" if data.labels else ""
    return (
        f"{RECIPES[choice].title} would need over {int(size / 1e9):,} GB of memory for "
        f"{len(data):,} rows with {len(data.features):,} features{labels}, and the limit is "
        f"{_MOST_BYTES / 1e9:g} GB."
    )


def trained(data: Dataset, choice: str) -> Model:
    if problem := why_too_large(data, choice):
        advice = "naive Bayes, or fewer labels or rows" if data.labels else "fewer rows"
        raise NbxError(f"{problem} Use {advice}.")
    data = data.with_counts()
    return Trained.on(data, choice).model_on(data)
