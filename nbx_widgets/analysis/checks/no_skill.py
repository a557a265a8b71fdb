"""No skill: the model neither beats the trivial answer, nor follows the truth at all."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from nbx_widgets.analysis.chance import is_beyond_chance
from nbx_widgets.analysis.checks.finding import Finding, judged
from nbx_widgets.analysis.confidence import FEWEST_ROWS, has_seen, predict_new, track_record
from nbx_widgets.analysis.expected import expected
from nbx_widgets.analysis.performance import (
    auc,
    is_mostly_unlabelled,
    number_performance,
    score_text,
    trivial_text,
)
from nbx_widgets.caching import weak_cache
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions

_SLIGHT, _CLEAR = 0.1, 0.35  # skills, on a scale from 0 for guessing to 1


def check(model: Model) -> Iterator[Finding]:
    if not lacks_skill(model):
        return
    record = _record(model)
    summary = (
        f"The model has learnt next to nothing: it {score_text(model, record)}, "
        f"and {trivial_text(model, record)}."
    )
    misses = judged(model).where(~judged(model).is_right)
    yield Finding("no skill", None, summary, misses.rows)


def check_test_rows(model: Model, rows: NewRows) -> Iterator[Finding]:
    """Find a model whose skill on its own rows does not carry over."""
    if rows.labels is None or lacks_skill(model):
        return
    record = predict_new(model, rows).where(~has_seen(model, rows))
    if not _is_like_guessing(model, record):
        return
    skill, error = _skill(model, record)
    if skill + 2 * error < _CLEAR:  # a few rows may only fail to prove a skill that is there
        summary = (
            f"The model does no better than guessing here: it {score_text(model, record)}, "
            f"and {trivial_text(model, record)}."
        )
        yield Finding("no skill", None, summary, record.rows[~record.is_right])


@weak_cache
def lacks_skill(model: Model) -> bool:
    if is_mostly_unlabelled(model) and _is_expected_to_beat_guessing(model):
        return False
    return _is_like_guessing(model, _record(model))


def _is_like_guessing(model: Model, record: Predictions) -> bool:
    """Tell whether its skill is slight, or small and within what chance gives."""
    if len(record) < FEWEST_ROWS or not np.ptp(record.given):
        return False
    skill, error = _skill(model, record)
    is_real = skill > 0 and is_beyond_chance((skill / error) ** 2 / 2, tried=2)
    slight = _SLIGHT / max(len(model.labels) - 1, 1)  # a little is more among many labels
    return skill < (slight if is_real else _CLEAR)


def _skill(model: Model, record: Predictions) -> tuple[float, float]:
    """Return its skill on some rows, and the standard error of that."""
    if not model.labels:
        return _on_numbers(model, record)
    return _on_two_labels(record) if len(record.labels) == 2 else _on_many_labels(record)


def _is_expected_to_beat_guessing(model: Model) -> bool:
    """Ask the other rows, as those that were chosen for labelling are the hardest."""
    estimate = expected(model)
    return estimate is not None and estimate.low > model.data.sizes.max() / len(model.data)


def _record(model: Model) -> Predictions:
    return track_record(model) if len(track_record(model)) else judged(model)


def _on_two_labels(record: Predictions) -> tuple[float, float]:
    """Judge by the ranking, as a useful model of a rare label may never predict it."""
    second = max(int((record.given == 1).sum()), 1)
    first = max(len(record) - second, 1)
    return 2 * (auc(record) or 0) - 1, math.sqrt((first + second + 1) / (3 * first * second))


def _on_many_labels(record: Predictions) -> tuple[float, float]:
    """Return Cohen's kappa, and its standard error for a model that guesses."""
    given, predicted = (
        np.bincount(codes, minlength=len(record.labels)) / len(record)
        for codes in (record.given.astype(np.intp), record.predicted)
    )
    by_chance = float(given @ predicted)
    variance = by_chance + by_chance**2 - float((given * predicted) @ (given + predicted))
    error = math.sqrt(max(variance, 1e-12) / len(record))
    return (float(record.is_right.mean()) - by_chance) / (1 - by_chance), error / (1 - by_chance)


def _on_numbers(model: Model, record: Predictions) -> tuple[float, float]:
    """Return the rank correlation, unless the errors are no smaller than the average's."""
    score, error = number_performance(model, record), 1 / math.sqrt(len(record))
    if not np.ptp(record.predicted) or (score.r2 <= 0 and score.error >= score.baseline):
        return 0.0, error
    ranks = pd.DataFrame({"given": record.given, "predicted": record.predicted}).rank()
    return float(ranks["given"].corr(ranks["predicted"])), error
