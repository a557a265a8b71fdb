"""A linear model on embedded texts, shared out by word and by training row.

A text's vector is a sum over its words, and the weights are a sum over the training rows, so a
score is a sum over either. docs/method.md derives both.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.rows import with_unseen
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.embedding.preprocessor import EmbeddingPreprocessor
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Influence, Model
from nbx_widgets.models.pipelines.lineage import InputSpec
from nbx_widgets.models.scale import BITS, NUMBER, Scale
from nbx_widgets.models.shapley import (
    ShapleyModel,
    ShapleyRegressor,
    ShapleySource,
    ShapleyValues,
    gain,
    gains_of,
)

_AFFORDABLE_CHARACTERS, _FEWEST_ROWS = 30_000, 20
_COPIES = 7  # of the weights, as in `Model.nbytes`


@dataclass(frozen=True, eq=False)
class VectorScorer:
    preprocessor: EmbeddingPreprocessor
    weights: Floats  # the columns of the design x labels
    intercepts: Floats
    scale: Scale

    def scores(self, inputs: Sparse) -> Floats:
        rows = blocks(inputs.shape[0], len(self.weights))
        products = [self.preprocessor.design(inputs[block]) @ self.weights for block in rows]
        scores: Floats = np.concatenate(products) + self.intercepts
        return scores


@dataclass(frozen=True, eq=False, kw_only=True)
class WordShares(ShapleySource):
    """A word's value is its share of the score. The base has all that belongs to no one word."""

    linear: VectorScorer
    featurizer: Featurizer
    typical: Floats  # the inputs of the other columns, from which their parts are measured
    inverse_penalty: float
    quick_rows: int

    @property
    def method(self) -> str:  # type: ignore[override]
        return "shares" if self.linear.preprocessor.embedder.is_exact else "sampled"

    def scores(self, inputs: Sparse) -> Floats:
        return self.linear.scores(inputs)

    def scorer(self) -> VectorScorer:
        return self.linear

    @property
    def affordable_rows(self) -> int:
        return self.quick_rows

    @property
    def parts_width(self) -> int:
        return len(self.linear.weights)

    @property
    def nbytes(self) -> int:
        return _COPIES * self.linear.weights.nbytes

    def values(self, row: Sparse) -> ShapleyValues:
        return self._shared_out(row, self.scores(row), [self.linear.weights])[0]

    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        weights, listed = self.linear.weights, list(map(tuple, pairs.tolist()))
        by_pair = {pair: gain(weights, *pair)[:, None] for pair in set(listed)}
        totals = [gain(row, *pair) for row, pair in zip(self.scores(inputs), listed, strict=True)]
        rows = self._shared_out(inputs, np.array(totals)[:, None], [by_pair[at] for at in listed])
        return gains_of(rows, pairs, len(self.featurizer.features))

    def _shared_out(
        self, inputs: Sparse, totals: Floats, weights: list[Floats]
    ) -> list[ShapleyValues]:
        """Share out each row's totals, which are its design times its weights, plus a constant."""
        preprocessor, of_slot = self.linear.preprocessor, self.featurizer.features.of_slot
        others, numbers = preprocessor.split(inputs)
        shares = [[self._of_columns(others, row, each)] for row, each in enumerate(weights)]
        for place, column in enumerate(preprocessor.texts):
            first = len(self.typical) + place * preprocessor.embedder.width
            block = slice(first, first + preprocessor.embedder.width)
            rows_with = defaultdict(list)
            for row, number in enumerate(numbers[:, place].tolist()):
                rows_with[number].append(row)
            for number, found in preprocessor.embedder.by_word(numbers[:, place], column):
                slots = [self.featurizer.slot(column.name, word) for word in found.words]
                known = [at for at, slot in enumerate(slots) if slot is not None]
                features = of_slot[[slot for slot in slots if slot is not None]]
                draws = found.vectors[None] if found.draws is None else found.draws
                for row in rows_with[number]:
                    shares[row].append((features, draws[:, known] @ weights[row][block]))
        return [self._joined(*pair) for pair in zip(shares, totals, strict=True)]

    def _of_columns(self, others: Sparse, row: int, weights: Floats) -> tuple[Ints, Floats]:
        """Return the features of the other columns, and their parts as one draw."""
        entries, moves = slice(*others.indptr[row : row + 2]), -self.typical
        moves[others.indices[entries]] += others.data[entries]
        inputs = np.flatnonzero(moves)
        features, places = np.unique(self.featurizer.owners[inputs], return_inverse=True)
        parts = np.zeros((len(features), weights.shape[1]))
        np.add.at(parts, places, moves[inputs, None] * weights[inputs])
        return features, parts[None]

    def _joined(self, shares: list[tuple[Ints, Floats]], total: Floats) -> ShapleyValues:
        features = np.concatenate([features for features, _ in shares])
        order = features.argsort()
        values = np.concatenate([draws.mean(axis=0) for _, draws in shares])[order]
        joined = ShapleyValues(total - values.sum(axis=0), features[order], values)
        if self.method != "sampled":
            return joined
        # An exact part is the same in every draw.
        count = min((len(draws) for _, draws in shares if len(draws) > 1), default=1)
        every = [np.broadcast_to(draws[:count], (count, *draws.shape[1:])) for _, draws in shares]
        return joined._replace(draws=np.concatenate(every, axis=1)[:, order])

    def influence(self, data: Dataset, row: Sparse, a: int, b: int) -> Influence:
        """At the optimum, the weights are the rows' designs times their residuals, added up."""
        linear, rows, design = self.linear, data.training_positions, self.linear.preprocessor.design
        inputs = [data.as_read.weights[rows[at]] for at in blocks(len(rows), len(linear.weights))]
        # All texts are somewhat alike. Unless that is taken out, the worst fitted rows always lead.
        mean = np.sum([design(block).sum(axis=0) for block in inputs], axis=0) / len(rows)
        query = sparse.csr_array(design(row)).toarray()[0] - mean
        products = np.concatenate([design(block) @ query for block in inputs]) - mean @ query
        scores, truths = np.concatenate(list(map(self.scores, inputs))), data.truths[rows, None]
        if link := linear.scale.link:
            residuals = _outputs((truths == np.arange(scores.shape[1])) - link(scores)) / np.log(2)
        else:
            residuals = truths - scores
        sizes = self.inverse_penalty * gain(residuals, a, b) * products
        start = float(gain(scores.mean(axis=0), a, b))
        remainder = float(gain(self.scores(row)[0], a, b) - start - sizes.sum())
        return Influence(rows, sizes, "shares", True, start, remainder)


def _outputs(by_label: Floats) -> Floats:
    """Of two labels only the second has an output, so the first stays at 0."""
    return by_label * [0, 1] if by_label.shape[-1] == 2 else by_label


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EmbeddingModel(ShapleyModel):
    predictor: WordShares

    def with_words_of(self, inputs: Sparse) -> Self:
        preprocessor, slots = self.predictor.linear.preprocessor, self.data.featurizer.slots
        unseen = {}
        for column, numbers in zip(
            preprocessor.texts, preprocessor.split(inputs)[1].T, strict=True
        ):
            texts = (preprocessor.embedder.texts[at] for at in dict.fromkeys(numbers.tolist()))
            words = {column.key(word): word for text in texts for word in column.pieces(text)}
            if new := {key: word for key, word in words.items() if key not in slots[column.name]}:
                unseen[column.name] = new
        if not unseen:
            return self
        data = with_unseen(self.data, unseen)
        predictor = replace(self.predictor, featurizer=data.featurizer)
        return replace(self, data=data, predictor=predictor, held_out_from=self.whole)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EmbeddingRegressor(EmbeddingModel, ShapleyRegressor):
    pass


def adapt(fitted: Fitted) -> Model:
    """Adapt logistic regression or ridge that was fitted to a preprocessor's design."""
    (preprocessor,), estimator = fitted.steps, fitted.final
    data = fitted.dataset(InputSpec(estimator.n_features_in_), fitted.labels)
    table = np.vstack([np.atleast_2d(estimator.coef_).T, np.atleast_1d(estimator.intercept_)])
    scale = NUMBER
    if data.labels:
        scale = replace(BITS, prior_is_intercept=True)
        table = _outputs(np.broadcast_to(table, (len(table), len(data.labels)))) / np.log(2)
    others, numbers = preprocessor.split(data.as_read.weights[data.training_positions])
    is_token = data.features.is_token[data.featurizer.owners[: others.shape[1]]]
    embedder, sample = preprocessor.embedder, numbers[:1000]
    work = sum(len(embedder.texts[at]) for at in sample.ravel().tolist()) / len(sample)
    work *= 1 if embedder.is_exact else embedder.budget
    predictor = WordShares(
        linear=VectorScorer(preprocessor, table[:-1], table[-1], scale),
        featurizer=data.featurizer,
        typical=np.where(is_token, 0.0, others.sum(axis=0) / len(numbers)),
        inverse_penalty=estimator.C if data.labels else 1 / estimator.alpha,
        quick_rows=max(int(_AFFORDABLE_CHARACTERS / max(work, 1)), _FEWEST_ROWS),
    )
    kind = EmbeddingModel if data.labels else EmbeddingRegressor
    return kind(
        data=data, name=fitted.name, scale=scale, trainer=fitted.trainer(), predictor=predictor
    )
