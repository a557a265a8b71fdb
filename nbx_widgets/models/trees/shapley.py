"""Trees as flat arrays, and their exact Shapley values. docs/method.md has the mathematics.

For a few rows or long paths, `Levels` takes all nodes of many trees a level at a time. A branch's
factor at t is z + t·(o − z), with z and o over all the branches so far that test its column.
Products of factors go down the tree, and sums of the leaves' values come up.

For many rows, `add_by_leaf` takes all of them at once, a leaf at a time. What a leaf adds depends
only on which of its columns' tests a row passes. Where there are fewer such patterns than rows,
each is worked out once and looked up.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse

from nbx_widgets.data.types import Bools, Floats, Ints, Sparse

LEAF = -1
CATEGORIES = 256  # the most that a split can tell apart
LONG_PATH = 40  # columns tested; trees on words have hundreds


@dataclass(frozen=True, eq=False)
class Trees:
    """All but the last two fields are by node."""

    left: Ints
    right: Ints
    columns: Ints
    thresholds: Floats
    gaps_go_left: Bools
    sets: Ints  # its row of `members` if it splits on categories, and else -1
    covers: Floats  # the weight of the training rows that reach it
    values: Floats  # only those of leaves count
    roots: Ints = field(default_factory=lambda: np.zeros(1, dtype=np.intp))
    members: Bools = field(default_factory=lambda: np.zeros((0, CATEGORIES), dtype=bool))

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        nodes = np.cumsum([0, *(len(part.left) for part in parts)])
        sets = np.cumsum([0, *(len(part.members) for part in parts)])
        moved = [part._moved(nodes[at], sets[at]) for at, part in enumerate(parts)]
        return cls(
            *(np.concatenate([getattr(p, each.name) for p in moved]) for each in fields(cls))
        )

    def _moved(self, nodes: int, sets: int) -> "Trees":
        return replace(
            self,
            left=np.where(self.left == LEAF, LEAF, self.left + nodes),
            right=np.where(self.left == LEAF, LEAF, self.right + nodes),
            sets=np.where(self.sets < 0, -1, self.sets + sets),
            roots=self.roots + nodes,
        )

    def where(self, is_kept: Bools) -> "Trees":
        """One tree, in which the nodes that are not kept end as leaves with the value 0."""
        is_inner = is_kept & (self.left != LEAF)
        is_reached = np.zeros(len(is_kept), dtype=bool)
        is_reached[np.concatenate([[0], self.left[is_inner], self.right[is_inner]])] = True
        places = np.cumsum(is_reached) - 1
        by_node = {
            "left": np.where(is_inner, places[self.left], LEAF),
            "right": np.where(is_inner, places[self.right], LEAF),
        }
        by_node = {each.name: getattr(self, each.name) for each in fields(self)[:-2]} | by_node
        return replace(self, **{name: values[is_reached] for name, values in by_node.items()})

    @cached_property
    def is_needed(self) -> Bools:
        """A leaf with the value 0 adds nothing."""
        is_needed: Bools = (self.left != LEAF) | (self.values != 0)
        return is_needed

    @property
    def base(self) -> float:
        """The sum of the trees' outputs, averaged over their training rows."""
        weighted = np.where(self.left == LEAF, self.values * self.covers, 0.0)
        return float((np.add.reduceat(weighted, self.roots) / self.covers[self.roots]).sum())

    def goes_left(self, nodes: Ints | int, values: Floats) -> Bools:
        """The two are broadcast against each other."""
        is_left: Bools = values <= self.thresholds[nodes]
        is_gap = np.isnan(values)
        if len(self.members) and ((sets := self.sets[nodes]) >= 0).any():
            codes = np.where(is_gap | (sets < 0), 0, values).astype(np.intp)
            is_left = np.where(sets < 0, is_left, self.members[sets, codes])
        return np.where(is_gap, self.gaps_go_left[nodes], is_left) if is_gap.any() else is_left

    def leaves(self, columns: Floats) -> Ints:
        """Find the leaves of columns x rows, as rows x trees."""
        nodes = np.tile(self.roots, columns.shape[1])
        moving = np.flatnonzero(self.left[nodes] != LEAF)
        while len(moving):
            at = nodes[moving]
            is_left = self.goes_left(at, columns[self.columns[at], moving // len(self.roots)])
            nodes[moving] = at = np.where(is_left, self.left[at], self.right[at])
            moving = moving[self.left[at] != LEAF]
        return nodes.reshape(-1, len(self.roots))


def point_count(tested: int, slope: float) -> int:
    """Count the points that integrate a path's product of factors, with no error but rounding.

    Half as many as it tests columns always do. A tree on words tests hundreds, but their factors
    are nearly flat, so that far fewer do. `slope` is the sum of the factors' |o − z|.
    """
    return max(min((tested + 1) // 2, math.ceil(3 * math.sqrt(slope) + 3)), 1)


@cache
def quadrature(count: int) -> tuple[Floats, Floats]:
    """Return points in (0, 1), and their weights."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return (points + 1) / 2, weights / 2


_NODES_AT_ONCE = 12_000
_CELLS_AT_ONCE = 150_000  # so that the tables stay in the processor's cache
_CELLS_A_LEVEL = 2000  # with fewer, the time goes on calling numpy
_USUAL_SLOPE = 20  # on a long path; it only sets how many rows go at once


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
        for group in np.split(roots, np.flatnonzero(np.diff(roots // _NODES_AT_ONCE)) + 1):
            if len(group):
                yield cls._of(trees, group, width)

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

    @property
    def cells_a_row(self) -> int:
        return len(self.splits) * point_count(self.most_tested, _USUAL_SLOPE)

    def add_to(self, values: Floats, columns: Floats) -> None:
        """Both are columns x rows."""
        step = max(max(_CELLS_AT_ONCE, _CELLS_A_LEVEL * len(self.levels)) // self.cells_a_row, 1)
        for start in range(0, columns.shape[1], step):
            rows = slice(start, start + step)
            values[:, rows] += self.by_column @ self._by_branch(columns[:, rows])

    def _slope(self, is_on: Bools) -> float:
        """Return the largest sum of |o − z| along any path, for any of the rows."""
        if self.most_tested <= LONG_PATH:  # there are few points to save
            return self.most_tested
        slopes = np.abs(is_on - self.shares[:, None])
        slopes -= slopes.take(self.earlier, axis=0)
        for level in self.levels[1:]:
            slopes[level] += slopes.take(self.parents[level], axis=0)
        return float(slopes.max())

    def _by_branch(self, columns: Floats) -> Floats:
        trees, count = self.trees, len(self.splits)
        tested = columns[trees.columns[self.splits]]
        is_on = trees.goes_left(self.splits[:, None], tested) == self.is_left[:, None]
        is_on[self.levels[0]] = True
        for level in self.levels[1:]:
            is_on[level] &= is_on.take(self.earlier[level], axis=0)
        points, weights = quadrature(point_count(self.most_tested, self._slope(is_on)))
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


_MOST_BITS = 16
# By column: the share of the training rows that pass its tests, and which of these rows do.
_Path: TypeAlias = dict[int, tuple[float, Bools]]


def add_by_leaf(values: Floats, trees: Trees, columns: Floats) -> None:
    """Both are columns x rows."""
    for leaf, path in _paths(trees, columns):
        shares, passes = zip(*path.values(), strict=True)
        if len(path) <= _MOST_BITS and 2 ** len(path) < columns.shape[1]:
            table = _of_leaf(trees.values[leaf], np.array(shares), _every_pattern(len(path)))
            patterns = np.zeros(columns.shape[1], dtype=np.uint16)
            for is_passed in reversed(passes):
                patterns += patterns
                patterns += is_passed
            places = patterns.astype(np.intp)
            for column, by_pattern in zip(path, table, strict=True):
                values[column] += by_pattern.take(places, mode="wrap")  # which checks no bounds
        else:
            values[list(path)] += _of_leaf(trees.values[leaf], np.array(shares), np.array(passes))


def _paths(trees: Trees, columns: Floats) -> Iterator[tuple[int, _Path]]:
    every_row = 1.0, np.ones(columns.shape[1], dtype=bool)
    stack: list[tuple[int, _Path]] = [(root, {}) for root in trees.roots.tolist()]
    while stack:
        node, path = stack.pop()
        if not trees.is_needed[node]:
            continue
        if trees.left[node] == LEAF:
            yield from [(node, path)] if path else []
            continue
        column = int(trees.columns[node])
        (share, passes), is_left = (
            path.get(column, every_row),
            trees.goes_left(node, columns[column]),
        )
        for child, is_taken in ((trees.left[node], is_left), (trees.right[node], ~is_left)):
            branch = share * trees.covers[child] / trees.covers[node], passes & is_taken
            stack.append((child, path | {column: branch}))


@cache
def _every_pattern(bits: int) -> Bools:
    patterns: Bools = (np.arange(2**bits) >> np.arange(bits)[:, None] & 1).astype(bool)
    return patterns


def _of_leaf(value: float, shares: Floats, passes: Bools) -> Floats:
    """Work out one leaf's values, as columns x patterns."""
    points, weights = quadrature((len(shares) + 1) // 2)
    failed = shares[:, None] * (1 - points)
    passed = failed + points
    products = np.log(passed / failed).T @ passes.astype(float)
    products += np.log(failed).sum(axis=0)[:, None]
    np.exp(products, out=products)
    if_passed = (value * weights * (1 - shares[:, None]) / passed) @ products
    values: Floats = np.where(passes, if_passed, (-value * weights / (1 - points)) @ products)
    return values
