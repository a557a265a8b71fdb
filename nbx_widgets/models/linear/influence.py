"""What one training row does to a linear model's output. docs/method.md derives it.

Leaving row i out moves the output for a query q by q·H⁻¹·xᵢ times the row's residual, over one
less its leverage. H is the objective's Hessian. For squares that is exact, else a Newton step.
"""

import math
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy  # which imports its slow linalg only on use
from scipy import sparse, special

from nbx_widgets.data.arrays import blocks
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.fitted import Fitted, label_weights
from nbx_widgets.models.model import Influence
from nbx_widgets.models.pipelines.steps import Resampler, is_a
from nbx_widgets.models.scale import Scale

_SQUARES = ("LinearRegression", "Ridge", "RidgeCV", "RidgeClassifier", "RidgeClassifierCV")


class Objective(NamedTuple):
    """The rows' weighted losses, plus half the penalty times the squared weights."""

    loss: Literal["squares", "logistic", "softmax"]
    penalty: float
    has_intercept: bool
    label_weights: Floats | None
    is_whole: bool  # nothing else was learnt from the rows: no step before it, and no tuning


def objective_of(fitted: Fitted, heads: list[Any], data: Dataset, scale: Scale) -> Objective | None:
    head = heads[0]
    if any(isinstance(step, Resampler) for step in fitted.steps):  # it learnt from other rows
        return None
    loss: Literal["squares", "logistic", "softmax"]
    if is_a(head, *_SQUARES) and not getattr(head, "positive", False):
        loss, penalty = (
            "squares",
            float(np.mean(getattr(head, "alpha_", getattr(head, "alpha", 0)))),
        )
    elif is_a(head, "LogisticRegression") and not _has_l1_penalty(head):
        loss = "softmax" if len(data.labels) > 2 and scale.unit == "bits" else "logistic"
        inverse = math.inf if getattr(head, "penalty", "l2") is None else None
        penalty = 1 / (inverse or float(np.mean(head.C_ if hasattr(head, "C_") else head.C)))
    else:
        return None
    weights = getattr(head, "class_weight", None)
    is_plain = not (fitted.steps or fitted.of_target or "CV" in type(head).__name__)
    return Objective(
        loss, penalty, head.fit_intercept, label_weights(weights, data), is_plain and not weights
    )


def _has_l1_penalty(head: Any) -> bool:
    ratios = np.array(getattr(head, "l1_ratio_", getattr(head, "l1_ratio", None)), dtype=float)
    return getattr(head, "penalty", None) == "l1" or bool(np.nan_to_num(ratios).any())


MOST_INVERTED = 3000  # rows or inputs, whichever are fewer; beyond it, leverage is left out
_STATIONARY = 1e-6


class Hessian:
    """The Hessian of a fit. Its *heads* are its outputs: one, or of many labels one for each."""

    def __init__(
        self,
        objective: Objective,
        rows: Ints,
        inputs: Sparse,
        targets: Floats,
        outputs: Floats,
        weights: Floats,
        row_weights: Floats,
    ) -> None:
        """`targets` and `outputs` are rows x heads, and the model's `weights` inputs x heads."""
        self._objective, self._rows, self._inputs = objective, rows, inputs
        self._weights, self._row_weights = weights, row_weights[:, None]
        if objective.loss == "squares":
            self._fits, slopes = outputs, np.ones_like(outputs)
        else:
            is_softmax = objective.loss == "softmax"
            self._fits = special.softmax(outputs, axis=1) if is_softmax else special.expit(outputs)
            slopes = self._fits * (1 - self._fits)
        self._curvatures = self._row_weights * np.maximum(slopes, 1e-12)
        self._residuals = self._row_weights * (targets - self._fits)
        self._heads: dict[int, _Head] = {}

    def influence(self, query: Floats, direction: Floats) -> Influence:
        """Return each row's influence on the heads' outputs, weighted by `direction`."""
        if self._objective.loss == "softmax" or min(self._inputs.shape) > MOST_INVERTED:
            return Influence(self._rows, self._by_gradients(query, direction), "estimate", False)
        sizes, is_defined = np.zeros(len(self._rows)), np.ones(len(self._rows), dtype=bool)
        for at in np.flatnonzero(direction).tolist():
            head = self._head(at)
            # A row that alone determines a weight leaves no one answer when it is gone.
            is_defined &= head.leverages < 1 - 1e-8
            kept = np.maximum(1 - head.leverages, 1e-8)
            sizes += direction[at] * head.reach(query) * self._residuals[:, at] / kept
        is_closed = self._objective.loss == "squares" and self._is_stationary
        method: Any = "closed form" if is_closed else "estimate"
        return Influence(
            self._rows[is_defined],
            sizes[is_defined],
            method,
            is_closed and self._objective.is_whole,
        )

    def _head(self, at: int) -> "_Head":
        at = 0 if self._objective.loss == "squares" else at  # they then share one Hessian
        if at not in self._heads:
            if len(self._heads) >= 2:
                del self._heads[next(iter(self._heads))]
            self._heads[at] = _Head(self._inputs, self._curvatures[:, at], self._objective)
        return self._heads[at]

    @cached_property
    def _is_stationary(self) -> bool:
        """Whether the fit is at its optimum: not after stopping early, weights or other rows."""
        gradient = self._inputs.T @ self._residuals - self._objective.penalty * self._weights
        size = abs(self._inputs).T @ np.abs(self._residuals)
        return bool(np.abs(gradient).sum() <= _STATIONARY * size.sum() + 1e-9)

    def _by_gradients(self, query: Floats, direction: Floats) -> Floats:
        """Solve H·v = the query's gradient by conjugate gradients, without building H."""
        inputs, penalties = self._inputs, np.full(len(query), max(self._objective.penalty, 1e-9))
        if self._objective.has_intercept:
            inputs = sparse.hstack([inputs, np.ones((inputs.shape[0], 1))], format="csr")
            query, penalties = np.append(query, 1), np.append(penalties, 1e-9)
        is_softmax = self._objective.loss == "softmax"
        heads = np.arange(len(direction)) if is_softmax else np.flatnonzero(direction)
        shape, transposed = (len(query), len(heads)), inputs.T.tocsr()
        curvatures, weighted = self._curvatures[:, heads], self._row_weights * self._fits

        def times_hessian(flat: Floats) -> Any:
            vector = flat.reshape(shape)
            moves = inputs @ vector
            if is_softmax:
                moves -= np.einsum("ik,ik->i", self._fits, moves)[:, None]
            moves *= weighted if is_softmax else curvatures
            return (transposed @ moves + penalties[:, None] * vector).ravel()

        diagonal = (transposed.power(2) @ curvatures + penalties[:, None]).ravel()
        hessian = sparse.linalg.LinearOperator((diagonal.size,) * 2, times_hessian, dtype=float)
        scaling = sparse.linalg.LinearOperator(
            hessian.shape, lambda flat: flat / diagonal, dtype=float
        )
        gradient = np.outer(query, direction[heads]).ravel()
        solution, _ = sparse.linalg.cg(hessian, gradient, rtol=1e-5, maxiter=1000, M=scaling)
        sizes: Floats = ((inputs @ solution.reshape(shape)) * self._residuals[:, heads]).sum(axis=1)
        return sizes


class _Head:
    """H⁻¹ for one output. Centring the inputs takes the unpenalised intercept out of it."""

    def __init__(self, inputs: Sparse, curvatures: Floats, objective: Objective) -> None:
        (count, width), penalty = inputs.shape, objective.penalty
        self._inputs, self._is_by_row = inputs, count < width
        self._shared = 1 / curvatures.sum() if objective.has_intercept else 0.0
        self._centre = (curvatures @ inputs) * self._shared
        if self._is_by_row:
            along = inputs @ self._centre
            products = (
                (inputs @ inputs.T).toarray() - along - along[:, None] + self._centre @ self._centre
            )
            self._roots = np.sqrt(curvatures)
            products *= np.outer(self._roots, self._roots)
            self._inverse = _inverse(products, penalty)
            leverages = np.einsum("ij,ij->i", self._inverse, products)
        else:
            products, leverages = np.zeros((width, width)), np.empty(count)
            for rows in blocks(count, width):
                centred = inputs[rows].toarray() - self._centre
                products += centred.T @ (curvatures[rows, None] * centred)
            self._inverse = _inverse(products, penalty)
            for rows in blocks(count, width):
                centred = inputs[rows].toarray() - self._centre
                leverages[rows] = curvatures[rows] * np.einsum(
                    "ij,ij->i", centred @ self._inverse, centred
                )
        self.leverages: Floats = leverages + curvatures * self._shared

    def reach(self, query: Floats) -> Floats:
        """Return q·H⁻¹·xᵢ for each row."""
        vector = query - self._centre
        if not self._is_by_row:
            vector = self._inverse @ vector
        reach: Floats = self._inputs @ vector - self._centre @ vector
        if self._is_by_row:
            reach = self._inverse @ (self._roots * reach) / self._roots
        return reach + self._shared


def _inverse(products: Floats, penalty: float) -> Floats:
    """Invert after scaling to a diagonal of ones, as columns may come in very different units."""
    matrix = products + penalty * np.eye(len(products))
    scales = 1 / np.sqrt(np.where(np.diag(matrix) > 0, np.diag(matrix), 1.0))
    matrix *= np.outer(scales, scales)
    inverse = np.linalg.inv(matrix) if penalty > 1e-8 else scipy.linalg.pinvh(matrix, rtol=1e-11)
    unscaled: Floats = inverse * np.outer(scales, scales)
    return unscaled
