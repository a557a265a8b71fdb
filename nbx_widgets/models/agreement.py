"""The check, when an explainer is built, that its picture is the fitted model's own."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.pipelines.encoder import PipelineEncoder
from nbx_widgets.models.pipelines.rows import Rows
from nbx_widgets.models.pipelines.transformers import Cells, TokenColumn, reading
from nbx_widgets.models.pipelines.value_columns import Category
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.questions.explanations.labels import Explanation

from .additive import AllRuledOutError

SAMPLE = 12
_DOUBLE, _SINGLE = 1e-9, 1e-4
_PARAMETERS = ("coef_", "theta_", "feature_log_prob_")


def tolerance_for(steps: Sequence[Any], classifier: Any, rows: Any, raw: Any) -> float:
    """A model that computes in float32 anywhere agrees with nothing to nine digits."""
    arrays = [rows, *(getattr(classifier, name, None) for name in _PARAMETERS)]
    for step in steps:
        arrays.append(raw := step.transform(raw))
    types = [
        own
        for array in arrays
        for own in (
            array.dtypes if isinstance(array, pd.DataFrame) else [getattr(array, "dtype", None)]
        )
    ]
    return _SINGLE if {"float32", "float16"} & {str(own).lower() for own in types} else _DOUBLE


def sample(rows: Rows, data: Dataset) -> tuple[list[Cells], Any]:
    """Rows from all over X, or made-up ones: as cells, and as the model takes them."""
    if rows.frame.empty:
        cells = _made_up(rows.encoder)
        return cells, rows.encoder.transformers.raw(cells)
    chosen = np.unique(np.linspace(0, len(rows.frame) - 1, SAMPLE).astype(np.intp))
    return [data.cells_of(row) for row in chosen.tolist()], rows.raw(chosen)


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


def check(
    explainer: Explainer, fitted: Any, rows: Sequence[Cells], raw: Any, tolerance: float
) -> None:
    """`raw` holds the same rows, as the fitted model takes them."""
    has_probabilities = explainer.scale.link is not None
    # With alpha 0, scikit-learn multiplies 0 by infinity, and has no answer to compare with.
    with reading("X"), np.errstate(all="ignore"):
        answers = fitted.predict_proba(raw) if has_probabilities else fitted.decision_function(raw)
    for cells, answer in zip(rows, answers, strict=True):
        if not np.isfinite(answer).all():
            continue
        try:
            explanation = explainer.explain(cells)
        except AllRuledOutError:
            error = np.inf
        else:
            error = max(_errors(explanation, answer if np.ndim(answer) else np.array([0, answer])))
        if not error <= tolerance:
            method = "predict_proba" if has_probabilities else "decision_function"
            raise NbxError(
                f"The explanation differs from this {explainer.name}'s {method} by {error:.2g}, "
                "so it would not be the model's own. Pass the model as scikit-learn fitted it, "
                "without overridden methods or changed attributes."
            )


def _errors(explanation: Explanation, answer: Floats) -> Iterator[float]:
    """How far it is from the model's answer, and its parts from their sum."""
    evidence, (a, b) = explanation.evidence, explanation.ranking[:2]
    size = max(float(np.abs(evidence.scores[[a, b]]).max()), 1.0)
    if explanation.has_probabilities:
        # Scores in the millions have fewer digits left for the differences between them.
        yield float(np.abs(explanation.shares - answer).max()) / max(size / 1e5, 1)
    else:
        yield float(np.abs(evidence.scores - answer).max()) / size
    terms = np.array([evidence.terms_for(a), evidence.terms_for(b)])
    total = (terms[0] - terms[1]).sum() + evidence.prior[a] - evidence.prior[b]
    yield abs(total - (evidence.scores[a] - evidence.scores[b])) / max(np.abs(terms).sum(), size)
