"""scikit-learn's trees, forests and boosters, read node by node.

Its histogram boosters keep their trees in private attributes, which only this file reads.
"""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.fitted import label_weights
from nbx_widgets.models.model import Influence
from nbx_widgets.models.trees import shapley
from nbx_widgets.models.trees.ensemble import Boosting, Ensemble, TreeSample, forest_weights
from nbx_widgets.models.trees.shapley import CATEGORIES, LEAF, LONG_PATH, Levels, Trees
from nbx_widgets.models.validation import FOLDS

_MANY_ROWS = 250
_AFFORDABLE = 100_000_000  # nodes x rows
_BYTES_A_NODE = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class ScikitEnsemble(Ensemble):
    """Nothing is read until the first explanation: a fold's model only predicts."""

    compares_in: ClassVar[type] = np.float32

    @abstractmethod
    def trees_of(self, output: int) -> Iterator[Trees]:
        """Each by the estimator's own columns."""

    def numbers(self, table: Any) -> Any:
        """The table as its trees see it."""
        return table

    @property
    @abstractmethod
    def node_count(self) -> int: ...

    @property
    @abstractmethod
    def depth(self) -> int:
        """The depth of its deepest tree."""

    def _goes_by_leaf(self, rows: int) -> bool:
        """Tell whether a leaf at a time is quicker. Its work grows with the length of a path."""
        return rows >= _MANY_ROWS and min(self.depth, self.codec.width) <= LONG_PATH

    @property
    def nbytes(self) -> int:
        return (FOLDS + 2) * _BYTES_A_NODE * self.node_count

    @property
    def affordable_rows(self) -> int:
        rows = _AFFORDABLE // self.node_count
        return rows if self._goes_by_leaf(rows) else max(rows // 10, 10)

    @cached_property
    def _trees(self) -> tuple[list[Trees], Ints]:
        """Each output's trees, with only the columns that are used; and those columns."""
        every = [Trees.joined(list(self.trees_of(at))) for at in range(len(self.to_scores))]
        used = np.unique(
            np.concatenate([[0], *(trees.columns[trees.left != LEAF] for trees in every)])
        )
        return [replace(trees, columns=used.searchsorted(trees.columns)) for trees in every], used

    @property
    def used(self) -> Ints:
        return self._trees[1]

    @cached_property
    def _levels(self) -> dict[int, list[Levels]]:
        return {}

    def _columns(self, table: Any) -> Floats:
        table = self.numbers(table)
        if sparse.issparse(table):
            grid = table[:, self.used].toarray()
        else:
            grid = np.asarray(table, dtype=float)[:, self.used]
        return np.ascontiguousarray(grid.astype(self.compares_in).T, dtype=float)

    def _summed(self, table: Any) -> Floats:
        columns = self._columns(table)
        return np.array([trees.values[trees.leaves(columns)].sum() for trees in self._trees[0]])

    @cached_property
    def _start(self) -> Floats:
        """What the estimator adds to its trees, which is the same for any row."""
        table = self.codec.table(sparse.csr_array(np.ones((1, len(self.owners)))))
        start: Floats = self.outputs(table)[0] - self._summed(table)
        return start

    @cached_property
    def _bases(self) -> Floats:
        bases: Floats = self._start + [trees.base for trees in self._trees[0]]
        return bases

    def unexplained(self, row: Sparse) -> float:
        table = self.codec.table(row)
        gaps = self.outputs(table)[0] - self._start - self._summed(table)
        return float(np.abs(gaps @ self.to_scores).max())

    def contributions(self, table: Any) -> tuple[Floats, Floats]:
        columns, outputs = self._columns(table), range(len(self.to_scores))
        return self._bases, np.array([self._of_output(output, columns) for output in outputs])

    def weighted(self, table: Any, weights: Floats) -> tuple[Floats, Floats]:
        """Work out only the outputs that a row weighs: of many labels, its two."""
        columns = self._columns(table)
        summed = np.zeros(columns.shape[::-1])
        for output in np.flatnonzero(weights.any(axis=1)).tolist():
            rows = np.flatnonzero(weights[output])
            values = self._of_output(output, columns.take(rows, axis=1))
            summed[rows] += (values * weights[output, rows]).T
        return self._bases, summed.T

    @property
    def weighted_width(self) -> int:
        return len(self.used)

    def _of_output(self, output: int, columns: Floats) -> Floats:
        trees, values = self._trees[0][output], np.zeros(columns.shape)
        if self._goes_by_leaf(columns.shape[1]):
            shapley.add_by_leaf(values, trees, columns)
            return values
        if output not in self._levels:
            self._levels[output] = list(Levels.all_of(trees, len(columns)))
        for levels in self._levels[output]:
            levels.add_to(values, columns)
        return values

    def _leaves(self, table: Any) -> Ints:
        """Find rows x stages x outputs, as places among the nodes of all outputs."""
        columns, every = self._columns(table), self._trees[0]
        starts = np.cumsum([0, *(len(trees.left) for trees in every[:-1])])
        leaves: Ints = np.stack([trees.leaves(columns) for trees in every], axis=2) + starts
        return leaves

    def _boosting(self, data: Dataset, **settings: Any) -> Boosting | None:
        if self.estimator.loss not in ("log_loss", "squared_error"):
            return None
        return Boosting(
            self._leaves,
            np.concatenate([trees.values for trees in self._trees[0]]),
            sum(len(trees.roots) for trees in self._trees[0]),
            self.estimator.learning_rate,
            is_log_loss=bool(data.labels),
            **settings,
        )


def _plain_tree(tree: Any, values: Floats) -> Trees:
    return Trees(
        tree.children_left,
        tree.children_right,
        tree.feature,
        tree.threshold,
        tree.missing_go_to_left.astype(bool),
        np.full(tree.node_count, -1),
        tree.weighted_n_node_samples,
        values,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class Forest(ScikitEnsemble):
    """Or a single tree."""

    @property
    def _members(self) -> list[Any]:
        return [member.tree_ for member in getattr(self.estimator, "estimators_", [self.estimator])]

    @property
    def node_count(self) -> int:
        return sum(tree.node_count for tree in self._members)

    @property
    def depth(self) -> int:
        return max(int(tree.max_depth) for tree in self._members)

    def outputs(self, table: Any) -> Floats:
        ask = self.estimator.predict if len(self.offset) == 1 else self.estimator.predict_proba
        outputs: Floats = ask(table).reshape(-1, len(self.offset))[:, -len(self.to_scores) :]
        return outputs

    def trees_of(self, output: int) -> Iterator[Trees]:
        members = self._members
        for tree in members:
            values = tree.value[:, 0, output - len(self.to_scores)] / len(members)
            whole = _plain_tree(tree, values)
            # Most of a tree holds no row of any one label among many.
            yield whole if len(self.offset) == 1 else whole.where(values > 0)

    def boosting(self, data: Dataset) -> None:
        return None

    def influence(self, data: Dataset, row: Sparse, a: int, b: int) -> Influence:
        rows, members, apply = data.training_positions, self._members, self.estimator.apply
        reached = np.ravel(apply(self.codec.table(row)))
        tables = self._tables(data.as_read.weights[rows], len(members))
        is_beside = np.concatenate(
            [apply(t).reshape(-1, len(reached)) == reached for _, t in tables]
        )
        grown = (
            TreeSample(
                draws,
                tree.value[0, 0] * tree.weighted_n_node_samples[0] if data.labels else None,
                tree.weighted_n_node_samples[leaf],
            )
            for tree, leaf, draws in zip(members, reached, self._draws(len(rows)), strict=True)
        )
        weights, is_borne_out = forest_weights(is_beside, grown, data.codes[rows])
        truths = data.truths[rows]
        shares = weights * (1.0 * (truths == a) - (truths == b) if data.labels else truths)
        return self._accounted(row, a, b, Influence(rows, shares, "shares", is_borne_out))

    def _draws(self, count: int) -> Iterator[Floats]:
        """Yield how often each tree drew each row; once, if it was fitted on other rows."""
        if getattr(self.estimator, "_n_samples", None) != count:
            return (np.ones(count) for _ in self._members)
        drawn = self.estimator.estimators_samples_
        return (np.bincount(rows, minlength=count).astype(float) for rows in drawn)


@dataclass(frozen=True, eq=False, kw_only=True)
class Booster(ScikitEnsemble):
    @property
    def node_count(self) -> int:
        return sum(tree.tree_.node_count for tree in self.estimator.estimators_.ravel())

    @property
    def depth(self) -> int:
        return max(int(tree.get_depth()) for tree in self.estimator.estimators_.ravel())

    def outputs(self, table: Any) -> Floats:
        ask = self.estimator.predict if len(self.offset) == 1 else self.estimator.decision_function
        outputs: Floats = ask(table).reshape(-1, len(self.to_scores))
        return outputs

    def trees_of(self, output: int) -> Iterator[Trees]:
        for tree in self.estimator.estimators_[:, output]:
            yield _plain_tree(tree.tree_, tree.tree_.value[:, 0, 0] * self.estimator.learning_rate)

    def boosting(self, data: Dataset) -> Boosting | None:
        count = len(self.to_scores)
        return self._boosting(data, penalty=0.0, curvature=count / max(count - 1, 1))


@dataclass(frozen=True, eq=False, kw_only=True)
class HistogramBooster(Booster):
    compares_in: ClassVar[type] = np.float64

    @property
    def node_count(self) -> int:
        return sum(len(tree.nodes) for stage in self.estimator._predictors for tree in stage)

    @cached_property
    def depth(self) -> int:
        stages = self.estimator._predictors
        return max(int(tree.get_max_depth()) for stage in stages for tree in stage)

    @cached_property
    def _order(self) -> Ints:
        """The user's column behind each of its own: it puts the categories first."""
        is_category = self.estimator.is_categorical_
        if is_category is None:
            return np.arange(self.codec.width)
        return np.argsort(~is_category, kind="stable")

    def numbers(self, table: Any) -> Any:
        if self.estimator.is_categorical_ is None:
            return table
        return self.estimator._preprocessor.transform(table)[:, np.argsort(self._order)]

    def trees_of(self, output: int) -> Iterator[Trees]:
        for stage in self.estimator._predictors:
            nodes, bits = stage[output].nodes, stage[output].raw_left_cat_bitsets
            members = np.unpackbits(bits.astype("<u4").view(np.uint8), bitorder="little")
            yield Trees(
                np.where(nodes["is_leaf"], LEAF, nodes["left"].astype(np.intp)),
                np.where(nodes["is_leaf"], LEAF, nodes["right"].astype(np.intp)),
                self._order[nodes["feature_idx"]],
                nodes["num_threshold"],
                nodes["missing_go_to_left"].astype(bool),
                np.where(nodes["is_categorical"], nodes["bitset_idx"].astype(np.intp), -1),
                nodes["count"].astype(float),
                nodes["value"],
                members=members.reshape(-1, CATEGORIES).astype(bool),
            )

    def boosting(self, data: Dataset) -> Boosting | None:
        weights = label_weights(getattr(self.estimator, "class_weight", None), data)
        return self._boosting(data, penalty=self.estimator.l2_regularization, label_weights=weights)


def declared_categories(estimator: Any) -> dict[int, list[Any]]:
    """List the categories that a histogram booster knows, by column."""
    if getattr(estimator, "is_categorical_", None) is None:
        return {}
    known = estimator._preprocessor.named_transformers_["encoder"].categories_
    places = np.flatnonzero(estimator.is_categorical_).tolist()
    return {place: values.tolist() for place, values in zip(places, known, strict=True)}
