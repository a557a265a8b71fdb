"""What all models of trees share: their scores, their parts, and each training row's share."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.model import Influence
from nbx_widgets.models.pipelines.black_box import BlackBox, EstimatorScorer, TableCodec
from nbx_widgets.models.pipelines.featurizer import reading
from nbx_widgets.models.scale import PROBABILITY
from nbx_widgets.models.shapley import ShapleySource, ShapleyValues, gain


class TreeSample(NamedTuple):
    """One tree of a forest, as far as a query goes."""

    draws: Floats  # how often each row was drawn for it
    label_totals: Floats | None  # the weight of each label's rows at its root
    leaf_total: float  # the weight of the rows in the query's leaf


def forest_weights(
    is_beside: Bools, trees: Iterable[TreeSample], codes: Ints
) -> tuple[Floats, bool]:
    """Each row's weight in the mean that a forest predicts; and whether the trees bear those out.

    `is_beside` is rows x trees: whether the row is in the query's leaf.
    """
    weights, is_borne_out = np.zeros(len(codes)), True
    for beside, (draws, label_totals, leaf_total) in zip(is_beside.T, trees, strict=True):
        drawn_here = draws[beside]
        if label_totals is not None:  # which gives the class weights, however they were set
            drawn = np.bincount(codes, draws, len(label_totals))
            drawn_here = drawn_here * (label_totals / np.maximum(drawn, 1))[codes[beside]]
        if drawn_here.any():
            weights[beside] += drawn_here / drawn_here.sum()
        is_borne_out &= bool(np.isclose(drawn_here.sum(), leaf_total))
    return weights / is_beside.shape[1], is_borne_out


class Boosting(NamedTuple):
    """A leaf's value is −rate · Σ gradients / (curvature · Σ second derivatives + penalty)."""

    leaves: Callable[[Any], Ints]  # rows x trees, as places in `values`; stage by stage
    values: Floats
    tree_count: int
    rate: float
    penalty: float
    is_log_loss: bool  # or else squared errors
    curvature: float = 1.0
    label_weights: Floats | None = None


def gradient_shares(
    boosting: Boosting,
    query: Any,
    outputs: Floats,
    tables: Callable[[], Iterable[tuple[slice, Any]]],
    targets: Floats,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """Return each row's share of the weighted sum of the query's `outputs`, and their start."""
    reached = boosting.leaves(query).reshape(-1, len(outputs))
    start = outputs - boosting.values[reached].sum(axis=0)

    def in_its_leaves() -> Iterator[tuple[Floats, Floats]]:
        """Yield the gradients and the second derivatives, as rows x stages x outputs."""
        for rows, table in tables():
            leaves = boosting.leaves(table).reshape(-1, *reached.shape)
            steps = boosting.values[leaves]
            first, second = _derivatives(boosting, start + steps.cumsum(1) - steps, targets[rows])
            yield first * (leaves == reached), second * (leaves == reached)

    # Twice over the rows, as keeping their gradients would take rows x trees of memory.
    totals = np.sum([second.sum(axis=0) for _, second in in_its_leaves()], axis=0)
    totals = boosting.curvature * totals + boosting.penalty
    rates = np.divide(
        -boosting.rate * weights, totals, out=np.zeros(reached.shape), where=totals > 0
    )
    return np.concatenate([np.tensordot(first, rates) for first, _ in in_its_leaves()]), start


def _derivatives(boosting: Boosting, outputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
    truths, count = targets[:, None, None], outputs.shape[2]
    if not boosting.is_log_loss:
        return outputs - truths, np.ones_like(outputs)
    chances = expit(outputs) if count == 1 else softmax(outputs, axis=2)
    is_true = truths == (1 if count == 1 else np.arange(count))
    by_label = boosting.label_weights
    weights = 1.0 if by_label is None else by_label[truths.astype(np.intp)]
    return weights * (chances - is_true), weights * chances * (1 - chances)


_ADDS_UP = 1e-4  # boosters keep their gradients in float32


@dataclass(frozen=True, eq=False, kw_only=True)
class Ensemble(ShapleySource):
    """It has one output for a number or for two labels, and else one for each label."""

    estimator: Any
    codec: TableCodec
    owners: Ints  # the feature of each input
    feature_count: int
    to_scores: Floats  # outputs x labels
    offset: Floats  # by label: the scores where the outputs are 0
    is_bare: bool  # no step of the user's comes before it

    @abstractmethod
    def outputs(self, table: Any) -> Floats:
        """Return rows x outputs, as the estimator itself gives them."""

    @property
    @abstractmethod
    def used(self) -> Ints:
        """The estimator's columns that may have a value."""

    @abstractmethod
    def contributions(self, table: Any) -> tuple[Floats, Floats]:
        """Return each output's base, and outputs x used columns x rows."""

    def weighted(self, table: Any, weights: Floats) -> tuple[Floats, Floats]:
        """As `contributions`, summed over the outputs. `weights` is outputs x rows."""
        bases, by_output = self.contributions(table)
        return bases, np.einsum("ocr,or->cr", by_output, weights)

    @property
    def weighted_width(self) -> int:
        """How many numbers `weighted` holds for a row."""
        return len(self.to_scores) * len(self.used)

    @abstractmethod
    def boosting(self, data: Dataset) -> Boosting | None:
        """Describe the boosting, if the leaves follow from the gradients of a loss that we know."""

    def as_given(self, raw: Any) -> Any:
        if not (self.is_bare and self.codec.codes):
            return raw
        return self.codec.table(sparse.csr_array(self.codec.transform(raw)))

    def _tables(self, inputs: Sparse, width: int) -> Any:
        """Blocks of rows, each with its table. What is worked out for a row is this wide."""
        width += 0 if self.codec.container == "sparse" else self.codec.width
        return ((rows, self.codec.table(inputs[rows])) for rows in blocks(inputs.shape[0], width))

    def scores(self, inputs: Sparse) -> Floats:
        with reading("these values"):
            tables = self._tables(inputs, len(self.offset))
            outputs = np.concatenate([self.outputs(table) for _, table in tables], dtype=float)
        scores: Floats = outputs @ self.to_scores + self.offset
        return scores

    def scorer(self) -> EstimatorScorer:
        name = type(self.estimator).__name__
        if len(self.offset) > 1:
            answers = BlackBox(self.estimator, name, "predict_proba", scale=PROBABILITY)
            return EstimatorScorer(answers, self.codec)
        scaling = float(self.to_scores[0, 0]), float(self.offset[0])
        return EstimatorScorer(BlackBox(self.estimator, name, "predict"), self.codec, *scaling)

    @cached_property
    def _by_feature(self) -> Sparse:
        """The matrix that adds the used columns up to features."""
        kept = self.codec.kept
        places = np.flatnonzero(np.isin(self.used, kept))
        entries = np.ones(len(places)), (self.owners[kept.searchsorted(self.used[places])], places)
        return sparse.csr_array(entries, shape=(self.feature_count, len(self.used)))

    @property
    def parts_width(self) -> int:
        return min(len(self.used), self.feature_count)

    def values(self, row: Sparse) -> ShapleyValues:
        with reading("these values"):
            bases, by_column = self.contributions(self.codec.table(row))
        values = (self._by_feature @ by_column[..., 0].T) @ self.to_scores
        features = np.flatnonzero(values.any(axis=1))
        return ShapleyValues(bases @ self.to_scores + self.offset, features, values[features])

    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        a, b = pairs.T
        weights = gain(self.to_scores, a, b).reshape(len(self.to_scores), -1)
        weights = np.broadcast_to(weights, (len(weights), len(pairs)))
        parts = []
        for rows, table in self._tables(inputs, self.weighted_width):
            with reading("these values"):
                bases, summed = self.weighted(table, weights[:, rows])
            parts.append(sparse.csr_array(summed.T) @ self._by_feature.T)
        bases = np.broadcast_to(gain(bases @ self.to_scores + self.offset, a, b), len(pairs))
        return bases, sparse.vstack(parts, format="csr").sorted_indices()

    def influence(self, data: Dataset, row: Sparse, a: int, b: int) -> Influence | None:
        if (boosting := self.boosting(data)) is None:
            return None
        rows, query = data.training_positions, self.codec.table(row)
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
        """Return each training row's label code, or its number in the units of the trees."""
        truths = data.truths[data.training_positions]
        return truths if data.labels else (truths - self.offset[0]) / self.to_scores[0, 0]

    def _accounted(self, row: Sparse, a: int, b: int, shares: Influence) -> Influence:
        total = float(gain(self.scores(row)[0], a, b))
        remainder = total - shares.start - float(shares.sizes.sum())
        adds_up = abs(remainder) <= _ADDS_UP * max(np.abs(shares.sizes).sum(), abs(total))
        return shares._replace(remainder=remainder, is_exact=bool(shares.is_exact and adds_up))
