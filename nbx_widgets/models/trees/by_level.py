"""Shapley values of a few rows: all nodes of many trees, a level at a time.

A branch's factor at t is z + t·(o − z), with z and o over all the branches so far that test its
column. Products of factors go down the tree, and sums of the leaves' values come up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.models.trees.nodes import LEAF, Trees, quadrature

_NODES_AT_ONCE = 12_000
_CELLS_AT_ONCE = 150_000  # so that the tables stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Levels:
    """Some trees' branches, level by level. A root counts as a branch that every row takes."""

    trees: Trees
    levels: list[slice]
    splits: Ints  # the node that it leaves
    is_left: Bools
    parents: Ints
    children: Ints  # 2 x branches; one past the last branch stands for none
    earlier: Ints  # the nearest branch above that tests the same column, or else a root
    shares: Floats  # z
    values: Floats  # 0 unless it ends in a leaf
    by_column: Sparse  # columns x branches
    most_tested: int

    @classmethod
    def all_of(cls, trees: Trees, width: int) -> Iterator["Levels"]:
        roots = trees.roots[trees.left[trees.roots] != LEAF]
        for own in np.split(roots, np.flatnonzero(np.diff(roots // _NODES_AT_ONCE)) + 1):
            if len(own):
                yield cls._of(trees, own, width)

    @classmethod
    def _of(cls, trees: Trees, roots: Ints, width: int) -> "Levels":
        by_level, above, starts = [roots], [np.arange(len(roots))], [0, len(roots)]
        while len(inner := np.flatnonzero(trees.left[by_level[-1]] != LEAF)):
            at = by_level[-1][inner]
            below = np.column_stack([trees.left[at], trees.right[at]]).ravel()
            by_level.append(below[trees.is_needed[below]])
            above.append(starts[-2] + np.repeat(inner, 2)[trees.is_needed[below]])
            starts.append(starts[-1] + len(by_level[-1]))
        nodes, parents = np.concatenate(by_level), np.concatenate(above)
        levels = [slice(start, stop) for start, stop in pairwise(starts)]
        splits, branches = nodes[parents], np.arange(len(roots), len(nodes))
        is_left, columns = trees.left[splits] == nodes, trees.columns[splits]
        children = np.full((2, len(nodes)), len(nodes))
        children[is_left[branches].astype(np.intp), parents[branches]] = branches

        earlier, searching = parents.copy(), branches
        while len(searching):
            at = earlier[searching]
            searching = searching[(at >= len(roots)) & (columns[at] != columns[searching])]
            earlier[searching] = parents[earlier[searching]]
        shares, tested = trees.covers[nodes] / trees.covers[splits], np.zeros(len(nodes), np.intp)
        for level in levels[1:]:
            shares[level] *= shares[earlier[level]]
            tested[level] = tested[parents[level]] + (earlier[level] < len(roots))
        entries = np.ones(len(branches)), (columns[branches], branches)
        return cls(
            trees,
            levels,
            splits,
            is_left,
            parents,
            children,
            earlier,
            shares,
            np.where(trees.left[nodes] == LEAF, trees.values[nodes], 0.0),
            sparse.csc_array(entries, shape=(width, len(nodes))),
            int(tested.max()),
        )

    def add_to(self, values: Floats, columns: Floats) -> None:
        """Both are columns x rows."""
        points = len(quadrature(self.most_tested)[0])
        step = max(_CELLS_AT_ONCE // (len(self.splits) * points), 1)
        for start in range(0, columns.shape[1], step):
            rows = slice(start, start + step)
            values[:, rows] += self.by_column @ self._by_branch(columns[:, rows])

    def _by_branch(self, columns: Floats) -> Floats:
        (points, weights), trees, count = quadrature(self.most_tested), self.trees, len(self.splits)
        tested = columns[trees.columns[self.splits]]
        is_on = trees.goes_left(self.splits[:, None], tested) == self.is_left[:, None]
        is_on[self.levels[0]] = True
        for level in self.levels[1:]:
            is_on[level] &= is_on.take(self.earlier[level], axis=0)
        ends = np.empty((*is_on.shape, 2))
        ends[..., 0], ends[..., 1] = self.shares[:, None], is_on
        factors = (ends.reshape(-1, 2) @ np.array([1 - points, points])).reshape(count, -1)
        before = factors.take(self.earlier, axis=0)

        sums = np.zeros((count + 1, factors.shape[1]))
        np.divide(factors, before, out=sums[:count])
        for level in self.levels[1:]:
            sums[level] *= sums.take(self.parents[level], axis=0)
        sums[:count] *= self.values[:, None]
        for level in self.levels[-2:0:-1]:
            sums[level] += sums.take(self.children[0, level], axis=0)
            sums[level] += sums.take(self.children[1, level], axis=0)

        # A branch adds (o − z) / factor, and takes back what the earlier one on its column added.
        # Over their common denominator, t cancels out of the numerator.
        factors *= before
        integrals = np.divide(sums[:count], factors, out=factors).reshape(-1, len(points)) @ weights
        was_on, was_share = is_on.take(self.earlier, axis=0), self.shares[self.earlier, None]
        numerators = is_on * was_share - was_on * self.shares[:, None]
        by_branch: Floats = numerators * integrals.reshape(count, -1)
        return by_branch
