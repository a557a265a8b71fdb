"""Any number of trees as flat arrays, and the way that a row takes through them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache, cached_property

import numpy as np

from nbx_widgets.data.types import Bools, Floats, Ints

LEAF = -1
CATEGORIES = 256  # the most that a split can tell apart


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
        return cls(*(np.concatenate([getattr(p, own.name) for p in moved]) for own in fields(cls)))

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
        by_node = {own.name: getattr(self, own.name) for own in fields(self)[:-2]} | by_node
        return replace(self, **{name: own[is_reached] for name, own in by_node.items()})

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
        """From columns x rows to rows x trees."""
        nodes = np.tile(self.roots, columns.shape[1])
        moving = np.flatnonzero(self.left[nodes] != LEAF)
        while len(moving):
            at = nodes[moving]
            is_left = self.goes_left(at, columns[self.columns[at], moving // len(self.roots)])
            nodes[moving] = at = np.where(is_left, self.left[at], self.right[at])
            moving = moving[self.left[at] != LEAF]
        return nodes.reshape(-1, len(self.roots))


@cache
def quadrature(tested: int) -> tuple[Floats, Floats]:
    """Points in (0, 1) and their weights, exact for a path that tests so many columns."""
    points, weights = np.polynomial.legendre.leggauss(max((tested + 1) // 2, 1))
    return (points + 1) / 2, weights / 2
