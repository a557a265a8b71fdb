"""Seeded corpora whose tokens follow Zipf's law, in three sizes."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy import sparse

import nbx_widgets as nbx

# Rows, features, labels, and different tokens in each row.
SIZES = {
    "M": (100_000, 50_000, 20, 30),
    "L": (1_000_000, 100_000, 20, 30),
    "W": (20_000, 28_000, 2_000, 30),
}
_TELLING_SHARE = 0.2  # of a row's tokens; the others do not depend on its label


@dataclass(frozen=True, eq=False)
class Corpus:
    names: list[str]
    tokens: np.ndarray  # rows x tokens in a row, as positions in `names`
    labels: np.ndarray
    queries: np.ndarray  # like `tokens`, but not among the training rows

    @cached_property
    def _ones(self) -> np.ndarray:
        return np.ones(self.tokens.size)  # scikit-learn is quickest on floats

    def matrix(self, tokens: np.ndarray | None = None) -> sparse.csr_array:
        """A new object each time, as scipy remembers what it has checked about a matrix."""
        tokens = self.tokens if tokens is None else tokens
        starts = np.arange(0, tokens.size + 1, tokens.shape[1], dtype=np.int32)
        entries = self._ones[: tokens.size], tokens.ravel(), starts
        return sparse.csr_array(entries, shape=(len(tokens), len(self.names)))

    def words(self, tokens: np.ndarray) -> list[str]:
        return [self.names[token] for token in tokens.tolist()]

    def texts(self, rows: np.ndarray) -> list[str]:
        return [" ".join(self.words(row)) for row in rows]

    def table(self) -> pd.DataFrame:
        labels = [f"topic {label}" for label in self.labels.tolist()]
        return pd.DataFrame({"text": self.texts(self.tokens), "label": labels})

    def explainer(self, matrix: sparse.csr_array | None = None):
        matrix = self.matrix() if matrix is None else matrix
        return nbx.explainer(
            nbx.load(matrix, label=self.labels, feature_names=self.names), model="naive-bayes"
        )


@cache
def corpus(size: str, queries: int = 1_000) -> Corpus:
    rows, features, label_count, length = SIZES[size]
    random = np.random.default_rng(0)
    labels = random.integers(label_count, size=rows + queries)
    # Common tokens are spread over the columns, as in a vocabulary that is sorted by spelling.
    by_rank = random.permutation(features).astype(np.int32)

    def draw(owners: np.ndarray) -> np.ndarray:
        ranks = ((features + 1) ** random.random(len(owners))).astype(np.int32) - 1
        is_telling = random.random(len(owners)) < _TELLING_SHARE
        shifts = is_telling * (labels[owners] + 1) * (features // (label_count + 1))
        return by_rank[(ranks + shifts) % features]

    tokens = np.column_stack([draw(np.arange(len(labels))) for _ in range(length)])
    unsettled = np.arange(len(labels))
    while len(unsettled):  # draw again where a row has a token twice
        block = np.sort(tokens[unsettled])
        repeats, places = np.nonzero(block[:, 1:] == block[:, :-1])
        block[repeats, places] = draw(unsettled[repeats])
        tokens[unsettled] = block
        unsettled = unsettled[np.unique(repeats)]
    names = [f"w{feature:05}" for feature in range(features)]
    return Corpus(names, tokens[:rows], labels[:rows], tokens[rows:])


def typed_frame(data) -> pd.DataFrame:
    """A loaded table as pandas would type it. `to_frame` gives a file's cells as text."""
    numbers = [name for name, column in data.featurizer.columns.items() if column.kind == "number"]
    frame = data.to_frame()
    return frame.assign(**{name: pd.to_numeric(frame[name]) for name in numbers})


def customers(rows: int, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    """Twenty columns, half of them with few values, and a label that one row in nine has."""
    random = np.random.default_rng(seed)
    measured, coded = (
        random.normal(size=(rows, 10)),
        random.integers(2 + np.arange(10), size=(rows, 10)),
    )
    odds = measured[:, :4] @ [1.5, 1, -0.7, 0.4] + measured[:, 4] * (coded[:, 0] - 0.5) * 2
    odds += (coded[:, 3] == 2) - 0.3 * coded[:, 1] + random.logistic(size=rows)
    table = pd.DataFrame(np.hstack([measured, coded])).add_prefix("column ")
    return table, pd.Series(np.where(odds > 3.3, "yes", "no"), name="label")
