"""From a table's tokens, categories and numbers to the inputs that suit a built-in model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.encoder import notation_of
from nbx_widgets.data.features import Features
from nbx_widgets.data.information import in_fifths
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.schema.cells import MISSING
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse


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
    return np.where(holders > 0, 1 + np.log((1 + len(data)) / (1 + holders)), 0.0)


def _measured(data: Dataset) -> Ints:
    """Return the features that are numbers or dates."""
    features, columns = data.features, data.encoder.columns
    valued = features.valued.tolist()
    return np.array([at for at in valued if notation_of(columns[features.columns[at]])], np.intp)


def counted(data: Dataset) -> Dataset:
    return data.with_counts()
