"""Shapley values of many rows: all rows at once, a leaf at a time.

What a leaf adds depends only on which of its columns' tests a row passes. Where there are fewer
such patterns than rows, each is worked out once and looked up.
"""

from collections.abc import Iterator
from functools import cache
from typing import TypeAlias

import numpy as np

from nbx_widgets.data.types import Bools, Floats
from nbx_widgets.models.trees.nodes import LEAF, Trees, quadrature

_MOST_BITS = 16
# By column: the share of the training rows that pass its tests, and which of these rows do.
_Path: TypeAlias = dict[int, tuple[float, Bools]]


def add_to(values: Floats, trees: Trees, columns: Floats) -> None:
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
            own = share * trees.covers[child] / trees.covers[node], passes & is_taken
            stack.append((child, path | {column: own}))


@cache
def _every_pattern(bits: int) -> Bools:
    patterns: Bools = (np.arange(2**bits) >> np.arange(bits)[:, None] & 1).astype(bool)
    return patterns


def _of_leaf(value: float, shares: Floats, passes: Bools) -> Floats:
    """From columns x patterns to the same."""
    points, weights = quadrature(len(shares))
    failed = shares[:, None] * (1 - points)
    passed = failed + points
    products = np.log(passed / failed).T @ passes.astype(float)
    products += np.log(failed).sum(axis=0)[:, None]
    np.exp(products, out=products)
    if_passed = (value * weights * (1 - shares[:, None]) / passed) @ products
    values: Floats = np.where(passes, if_passed, (-value * weights / (1 - points)) @ products)
    return values
