"""The check, when an explainer is built, that its picture is the fitted model's own."""

from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.matrices import stacked
from nbx_widgets.data.types import Floats
from nbx_widgets.models.model import Model
from nbx_widgets.models.parametric import AllRuledOutError
from nbx_widgets.models.pipelines.encoder import PipelineEncoder
from nbx_widgets.models.pipelines.rows import pipeline_of
from nbx_widgets.models.pipelines.steps import NoExactMethodError, is_a, taken_apart
from nbx_widgets.models.pipelines.transformers import Cells, TokenColumn, reading
from nbx_widgets.models.pipelines.value_columns import Category

SAMPLE = 12
_DOUBLE, _SINGLE = 1e-9, 1e-4
_PARAMETERS = ("coef_", "theta_", "feature_log_prob_")


def check(model: Model, source: Any, X: Any) -> None:
    """On rows from all over X, or on made-up ones, each read as a query would be."""
    data, encoder = model.data, pipeline_of(model.data)
    transformers, given = encoder.transformers, np.arange(len(data.codes))
    with reading("X"):
        if len(given):
            chosen = given[np.unique(np.linspace(0, len(given) - 1, SAMPLE).astype(np.intp))]
            rows: list[Cells] = [data.cells_of(row) for row in chosen.tolist()]
            raw = transformers.raw_table(data.frame.iloc[chosen], encoder.columns)
        else:
            rows = _made_up(encoder)
            raw = transformers.raw_rows(rows)
        arrays = [X, raw.copy()]
        for step in transformers.steps:
            arrays.append(step.transform(arrays[-1]))
        # With alpha 0, scikit-learn multiplies 0 by infinity, and has no answer to compare with.
        with np.errstate(all="ignore"):
            method, answers = model.own_answers(source, raw)
    tolerance = tolerance_for(taken_apart(source)[1], *arrays) if model.is_exact else _SINGLE
    for cells, answer in zip(rows, answers, strict=True):
        if np.isfinite(answer).all() and not (error := _error(model, cells, answer)) <= tolerance:
            raise NoExactMethodError(
                f"The explanation differs from this {model.name}'s {method} by {error:.2g}, "
                "so it would not be the model's own."
            )


def tolerance_for(estimator: Any, *arrays: Any) -> float:
    """A model that computes in float32 anywhere agrees with nothing to nine digits."""
    if is_a(estimator, "XGBModel", library="xgboost"):
        return _SINGLE
    parts = [estimator, *getattr(estimator, "estimators_", ())]
    parameters = [getattr(part, name, None) for part in parts for name in _PARAMETERS]
    types = [
        str(own).lower()
        for array in (*arrays, *parameters, *getattr(estimator, "coefs_", ()))
        for own in (
            array.dtypes if isinstance(array, pd.DataFrame) else [getattr(array, "dtype", None)]
        )
    ]
    return _SINGLE if any("float32" in own or "float16" in own for own in types) else _DOUBLE


def _made_up(encoder: PipelineEncoder) -> list[Cells]:
    random = np.random.default_rng(0)
    rows: list[dict[str, object]] = [{} for _ in range(SAMPLE // 2)]
    for name, column in encoder.columns.items():
        pieces = list(encoder.slots[name])
        for size, cells in enumerate(rows):
            chosen = [
                pieces[at] for at in random.integers(len(pieces) or 1, size=size + 1) if pieces
            ]
            if isinstance(column, TokenColumn):
                cells[name] = column.typed(chosen[1:])
            elif isinstance(column, Category):
                cells[name] = column.typed(chosen[0])
            else:
                cells[name] = random.uniform(0.1, 1)
    return list(rows)


def _error(model: Model, cells: Cells, answer: Floats) -> float:
    """How far the scores are from the model's answer, or the parts from adding up to them."""
    query = model.data.encoder.encode(cells)
    scores = model.scores(stacked([query.as_read], len(model.data.encoder.owners)))
    try:
        unexplained = model.unexplained(query, scores[0])
    except AllRuledOutError:
        return np.inf
    size = max(float(np.abs(np.sort(scores[0])[-1])), 1.0)
    if model.scale.link is None:
        size = max(float(np.abs(scores).max()), 1.0)
        return max(unexplained, float(np.abs(scores[0] - answer).max()) / size)
    # Scores in the millions have fewer digits left for the differences between them.
    gap = float(np.abs(model.scale.link(scores)[0] - answer).max())
    return max(unexplained, gap / max(size / 1e5, 1))
