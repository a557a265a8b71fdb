"""How much of one prediction each training row supplied, through the leaves that the two share."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from nbx_widgets.data.types import Bools, Floats, Ints


class Grown(NamedTuple):
    """One tree of a forest, as far as a query goes."""

    draws: Floats  # how often each row was drawn for it
    label_totals: Floats | None  # the weight of each label's rows at its root
    leaf_total: float  # the weight of the rows in the query's leaf


def forest_weights(is_beside: Bools, trees: Iterable[Grown], codes: Ints) -> tuple[Floats, bool]:
    """Each row's weight in the mean that a forest predicts; and whether the trees bear those out.

    `is_beside` is rows x trees: whether the row is in the query's leaf.
    """
    weights, is_borne_out = np.zeros(len(codes)), True
    for beside, (draws, label_totals, leaf_total) in zip(is_beside.T, trees, strict=True):
        own = draws[beside]
        if label_totals is not None:  # which gives the class weights, however they were set
            drawn = np.bincount(codes, draws, len(label_totals))
            own = own * (label_totals / np.maximum(drawn, 1))[codes[beside]]
        if own.any():
            weights[beside] += own / own.sum()
        is_borne_out &= bool(np.isclose(own.sum(), leaf_total))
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
    """By row, its share of the weighted sum of the query's `outputs`; and where those start."""
    own = boosting.leaves(query).reshape(-1, len(outputs))
    start = outputs - boosting.values[own].sum(axis=0)

    def in_its_leaves() -> Iterator[tuple[Floats, Floats]]:
        """Rows x stages x outputs: the gradients and the second derivatives."""
        for rows, table in tables():
            leaves = boosting.leaves(table).reshape(-1, *own.shape)
            steps = boosting.values[leaves]
            first, second = _derivatives(boosting, start + steps.cumsum(1) - steps, targets[rows])
            yield first * (leaves == own), second * (leaves == own)

    # Twice over the rows, as keeping their gradients would take rows x trees of memory.
    totals = np.sum([second.sum(axis=0) for _, second in in_its_leaves()], axis=0)
    totals = boosting.curvature * totals + boosting.penalty
    rates = np.divide(-boosting.rate * weights, totals, out=np.zeros(own.shape), where=totals > 0)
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
