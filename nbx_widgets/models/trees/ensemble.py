"""What all models of trees share: the way from the trees' outputs to scores and features."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.answers import Answers, EstimatorScorer
from nbx_widgets.models.model import Influence
from nbx_widgets.models.pipelines.recoding import Recoding
from nbx_widgets.models.pipelines.transformers import reading
from nbx_widgets.models.scale import PROBABILITY
from nbx_widgets.models.shapley import Predictor, Values, gain
from nbx_widgets.models.trees.shares import Boosting, gradient_shares

_ADDS_UP = 1e-4  # boosters keep their gradients in float32


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble(Predictor):
    """It has one output for a number or for two labels, and else one for each label."""

    estimator: Any
    recoding: Recoding
    owners: Ints  # the feature of each input
    feature_count: int
    to_scores: Floats  # outputs x labels
    offset: Floats  # by label: the scores where the outputs are 0
    is_bare: bool  # no step of the user's comes before it

    @abstractmethod
    def outputs(self, table: Any) -> Floats:
        """Rows x outputs, as the estimator itself gives them."""

    @property
    @abstractmethod
    def used(self) -> Ints:
        """The estimator's columns that may have a value."""

    @abstractmethod
    def contributions(self, table: Any, is_wanted: Bools) -> tuple[Floats, Floats]:
        """Each output's base, and outputs x used columns x rows. `is_wanted` is outputs x rows."""

    @abstractmethod
    def boosting(self, data: Dataset) -> Boosting | None:
        """None unless the values of its leaves follow from the gradients of a loss that we know."""

    def as_given(self, raw: Any) -> Any:
        if not (self.is_bare and self.recoding.codes):
            return raw
        return self.recoding.table(sparse.csr_array(self.recoding.transform(raw)))

    def _tables(self, inputs: Sparse, width: int) -> Any:
        """Blocks of rows, each with its table. What is worked out for a row is this wide."""
        width += 0 if self.recoding.container == "sparse" else self.recoding.width
        return ((own, self.recoding.table(inputs[own])) for own in blocks(inputs.shape[0], width))

    def scores(self, inputs: Sparse) -> Floats:
        with reading("these values"):
            tables = self._tables(inputs, len(self.offset))
            outputs = np.concatenate([self.outputs(table) for _, table in tables], dtype=float)
        scores: Floats = outputs @ self.to_scores + self.offset
        return scores

    def scorer(self) -> EstimatorScorer:
        name = type(self.estimator).__name__
        if len(self.offset) > 1:
            answers = Answers(self.estimator, name, "predict_proba", scale=PROBABILITY)
            return EstimatorScorer(answers, self.recoding)
        scaling = float(self.to_scores[0, 0]), float(self.offset[0])
        return EstimatorScorer(Answers(self.estimator, name, "predict"), self.recoding, *scaling)

    @cached_property
    def _by_feature(self) -> Sparse:
        """Features x used columns."""
        kept = self.recoding.kept
        places = np.flatnonzero(np.isin(self.used, kept))
        entries = np.ones(len(places)), (self.owners[kept.searchsorted(self.used[places])], places)
        return sparse.csr_array(entries, shape=(self.feature_count, len(self.used)))

    @property
    def parts_width(self) -> int:
        return min(len(self.used), self.feature_count)

    def values(self, row: Sparse) -> Values:
        with reading("these values"):
            every = np.ones((len(self.to_scores), 1), dtype=bool)
            bases, by_column = self.contributions(self.recoding.table(row), every)
        values = (self._by_feature @ by_column[..., 0].T) @ self.to_scores
        features = np.flatnonzero(values.any(axis=1))
        return Values(bases @ self.to_scores + self.offset, features, values[features])

    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        a, b = pairs.T
        weights = gain(self.to_scores, a, b).reshape(len(self.to_scores), -1)
        weights = np.broadcast_to(weights, (len(weights), len(pairs)))
        parts = []
        for rows, table in self._tables(inputs, len(weights) * len(self.used)):
            with reading("these values"):
                bases, by_column = self.contributions(table, weights[:, rows] != 0)
            summed = np.einsum("ocr,or->cr", by_column, weights[:, rows])
            parts.append(sparse.csr_array(summed.T) @ self._by_feature.T)
        bases = np.broadcast_to(gain(bases @ self.to_scores + self.offset, a, b), len(pairs))
        return bases, sparse.vstack(parts, format="csr").sorted_indices()

    def influence(self, data: Dataset, row: Sparse, a: int, b: int) -> Influence | None:
        if (boosting := self.boosting(data)) is None:
            return None
        rows, query = data.training_positions, self.recoding.table(row)
        inputs, weights = data.as_read.weights[rows], gain(self.to_scores, a, b)
        shares, starts = gradient_shares(
            boosting,
            query,
            self.outputs(query)[0],
            lambda: self._tables(inputs, 4 * boosting.tree_count),
            self._targets(data),
            weights,
        )
        start = float(gain(starts @ self.to_scores + self.offset, a, b))
        return self._accounted(row, a, b, Influence(rows, shares, "gradient shares", True, start))

    def _targets(self, data: Dataset) -> Floats:
        """By training row: its label's code, or its number in the units of the trees."""
        truths = data.truths[data.training_positions]
        return truths if data.labels else (truths - self.offset[0]) / self.to_scores[0, 0]

    def _accounted(self, row: Sparse, a: int, b: int, shares: Influence) -> Influence:
        total = float(gain(self.scores(row)[0], a, b))
        remainder = total - shares.start - float(shares.sizes.sum())
        adds_up = abs(remainder) <= _ADDS_UP * max(np.abs(shares.sizes).sum(), abs(total))
        return shares._replace(remainder=remainder, is_exact=bool(shares.is_exact and adds_up))
