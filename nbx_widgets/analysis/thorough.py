"""Suspects by several opinions together. docs/method.md has the method."""

from collections import deque

import numpy as np
from scipy.special import log_softmax

from nbx_widgets.analysis.suspects import Suspects, by_error, by_score, ranked_suspects
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.opinions import parts_of
from nbx_widgets.models.folds import NO_FOLD
from nbx_widgets.models.model import Model

_CELLS_FOR_TEMPERATURE = 1_000_000
_MOST_CELLS = 200_000_000  # rows x labels


class ThoroughSearch:
    """Worked out a step at a time, so that a screen can show how far it is."""

    def __init__(self, model: Model) -> None:
        self._data = data = model.data
        data.need_rows_in_memory()
        if len(data) * len(data.labels) > _MOST_CELLS:
            raise NbxError(
                f"The thorough ranking takes up to {_MOST_CELLS:,} rows times labels. "
                "Use the instant one, or a sample of the rows."
            )
        self._rows = np.flatnonzero(model.validation.folds != NO_FOLD)
        self._parts = deque(parts_of(data, model.validation.folds) if len(self._rows) else ())
        self._opinions: dict[str, Floats] = {}

    @property
    def left(self) -> int:
        return len(self._parts)

    def step(self) -> None:
        opinion, rows, work_out = self._parts[0]
        shape = len(self._rows), len(self._data.labels) or 1
        scores = self._opinions.setdefault(opinion, np.empty(shape))
        scores[self._rows.searchsorted(rows)] = work_out()
        self._parts.popleft()

    def ranking(self, threshold: float | None) -> Suspects:
        while self.left:
            self.step()
        rows, truths = self._rows, self._data.truths[self._rows]
        if not len(rows):
            return Suspects(rows, rows, rows, truths, truths > 0)
        opinions = list(self._opinions.values())
        if not self._data.labels:
            return by_error(rows, truths, np.mean([own[:, 0] for own in opinions], axis=0))
        return by_score(
            self._data, _by_surprise(rows, truths, opinions, threshold), spares_lost=False
        )


def ranking_of(model: Model, *, thorough: bool) -> Suspects:
    return ThoroughSearch(model).ranking(model.threshold) if thorough else ranked_suspects(model)


def _by_surprise(
    rows: Ints, truths: Floats, opinions: list[Floats], threshold: float | None
) -> Suspects:
    given, mean = truths.astype(np.intp), np.zeros(opinions[0].shape)
    for scores in opinions:
        mean += _tempered(scores, given) / len(opinions)
    if threshold is not None:
        mean = log_softmax(mean - np.log([1 - threshold, threshold]), axis=1)
    own = mean[np.arange(len(rows)), given]
    mean[np.arange(len(rows)), given] = -np.inf
    return Suspects(rows, given, mean.argmax(axis=1), -own / np.log(2), mean.max(axis=1) > own)


def _tempered(scores: Floats, given: Ints) -> Floats:
    """Log probabilities, as sure as the labels bear out."""
    from scipy.optimize import minimize_scalar  # slow to import

    step = scores.size // _CELLS_FOR_TEMPERATURE + 1
    sample, labels = scores[::step], given[::step, None]

    def log_loss(sharpness: float) -> float:
        logs = log_softmax(sample * np.exp(sharpness), axis=1)
        return -float(np.take_along_axis(logs, labels, axis=1).mean())

    best = minimize_scalar(log_loss, bounds=(-5, 3), method="bounded", options={"xatol": 0.01})
    tempered: Floats = log_softmax(scores * np.exp(best.x), axis=1)
    return tempered
