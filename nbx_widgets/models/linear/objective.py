"""What a linear model minimised, where that is smooth enough to say what one row did to it."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats
from nbx_widgets.models.fitted import Fitted, label_weights
from nbx_widgets.models.pipelines.steps import Resampling, is_a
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
    if any(isinstance(step, Resampling) for step in fitted.steps):  # it learnt from other rows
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
