"""The check, when an explainer is built, that its picture is the fitted model's own."""

from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.columns import BinnedColumn, Column, holds_tokens, joint_of
from nbx_widgets.data.features import stacked
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.types import Floats
from nbx_widgets.models.label_terms import AllRuledOutError
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.columns import ExactCategoryColumn, NumberColumn
from nbx_widgets.models.pipelines.dataset import pipeline_of
from nbx_widgets.models.pipelines.featurizer import Cells, FittedTokenColumn, reading
from nbx_widgets.models.pipelines.steps import NoExactMethodError, computes_in_float32, taken_apart

SAMPLE = 12
_COSTLY_SAMPLE = 4  # for a model that is called as it is, and may be slow or paid for
_DOUBLE, _SINGLE = 1e-9, 1e-4
_PARAMETERS = ("coef_", "theta_", "feature_log_prob_")


def check(model: Model, source: Any, X: Any) -> None:
    """Compare the model with its source, on rows from all over X or on made-up ones."""
    data, featurizer = model.data, pipeline_of(model.data)
    transformers, given = featurizer.transformers, np.arange(len(data.codes))
    count = SAMPLE if model.capabilities.is_exact or model.trainer else _COSTLY_SAMPLE
    with reading("X"):
        if len(given):
            chosen = given[np.unique(np.linspace(0, len(given) - 1, count).astype(np.intp))]
            rows: list[Cells] = [data.cells_of(row) for row in chosen.tolist()]
            raw = transformers.raw_table(data.frame.iloc[chosen], featurizer.columns)
        else:
            rows = made_up_rows(featurizer, count // 2)
            raw = transformers.raw_rows(rows)
        arrays = [X, raw.copy()]
        for step in transformers.steps:
            arrays.append(step.transform(arrays[-1]))
        # With alpha 0, scikit-learn multiplies 0 by infinity, and has no answer to compare with.
        with np.errstate(all="ignore"):
            answers = model.own_answers(source, raw)
    tolerance = (
        tolerance_for(taken_apart(source)[1], *arrays) if model.capabilities.is_exact else _SINGLE
    )
    method = "predict_proba" if model.scale.link else "decision_function"
    method = method if model.labels else "predict"
    method = method if hasattr(source, method) else "output"
    for cells, answer in zip(rows, answers, strict=True):
        if np.isfinite(answer).all() and not (error := _error(model, cells, answer)) <= tolerance:
            raise NoExactMethodError(
                f"The explanation differs from this {model.name}'s {method} by {error:.2g}, "
                "so it would not be the model's own."
            )


def tolerance_for(estimator: Any, *arrays: Any) -> float:
    """Choose the tolerance. A model with float32 anywhere cannot agree to nine digits."""
    if computes_in_float32(estimator):
        return _SINGLE
    parts = [estimator, *getattr(estimator, "estimators_", ())]
    parameters = [getattr(part, name, None) for part in parts for name in _PARAMETERS]
    types = [
        str(dtype).lower()
        for array in (*arrays, *parameters, *getattr(estimator, "coefs_", ()))
        for dtype in (
            array.dtypes if isinstance(array, pd.DataFrame) else [getattr(array, "dtype", None)]
        )
    ]
    return _SINGLE if any("float32" in name or "float16" in name for name in types) else _DOUBLE


def made_up_rows(featurizer: Featurizer, count: int = 30) -> list[Cells]:
    """Make rows of typed cells from a model's vocabulary and the edges of its bins."""
    random = np.random.default_rng(0)
    rows: list[dict[str, object]] = [{} for _ in range(count)]
    for name, column in featurizer.columns.items():
        keys = list(featurizer.slots[name])
        for size, cells in enumerate(rows, 1):
            chosen = [keys[at] for at in random.integers(len(keys) or 1, size=size) if keys]
            cells[name] = _made_up_cell(column, chosen, random)
    return list(rows)


def _made_up_cell(column: Column, keys: list[str], random: np.random.Generator) -> object:
    """Make a cell that a fitted model knows. A built-in one also gets gaps and new values."""
    if isinstance(column, FittedTokenColumn):
        return column.typed(keys[1:])
    if isinstance(column, ExactCategoryColumn):
        return column.typed(keys[0]) if keys else column.fill
    if isinstance(column, NumberColumn):
        edges = column.edges
        return random.choice([*edges, column.fill]) if edges else random.uniform(0.1, 1)

    cells: list[object]
    if isinstance(column, BinnedColumn):
        edges = column.edges or (0.0,)
        cells = list(map(column.notation.value, (*edges, edges[-1] + 1)))
    else:
        text = joint_of(column).join(keys if holds_tokens(column.kind) else keys[:1])
        cells = [text, text, f"{text}.", f" {text.upper()} ", "Ünseen 未知"]
    cells.append(np.nan if column.kind != "date" else None)
    return cells[random.integers(len(cells))]


def _error(model: Model, cells: Cells, answer: Floats) -> float:
    """Measure how far scores are from the model's answer, or parts from adding up to them."""
    query = model.data.featurizer.encode(cells)
    scores = model.scores(stacked([query.as_read], len(model.data.featurizer.owners)))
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
