"""Suspects by several opinions together. docs/method.md has the method."""

from collections import deque

import numpy as np
from scipy.special import log_softmax

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.models.built_in.opinions import parts_of
from nbx_widgets.models.folds import NO_FOLD
from nbx_widgets.models.model import Model

from .suspects import Suspects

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
        self._rows = np.flatnonzero(model.folds != NO_FOLD)
        self._parts = deque(parts_of(data, model.folds) if len(self._rows) else ())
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

    def ranking(self) -> Suspects:
        while self.left:
            self.step()
        rows, truths = self._rows, self._data.truths[self._rows]
        if not len(rows):
            return Suspects(rows, rows, rows, truths, truths > 0)
        rank = _by_surprise if self._data.labels else _by_error
        return rank(rows, truths, list(self._opinions.values()))


def _by_error(rows: Ints, truths: Floats, opinions: list[Floats]) -> Suspects:
    expected = np.mean([own[:, 0] for own in opinions], axis=0)
    errors = np.abs(expected - truths)
    order = np.argsort(-errors, kind="stable")
    return Suspects(rows[order], truths[order], expected[order], errors[order], errors[order] > 0)


def _by_surprise(rows: Ints, truths: Floats, opinions: list[Floats]) -> Suspects:
    given, mean = truths.astype(np.intp), np.zeros(opinions[0].shape)
    for scores in opinions:
        mean += _tempered(scores, given) / len(opinions)
    own = mean[np.arange(len(rows)), given]
    mean[np.arange(len(rows)), given] = -np.inf
    order, rival, is_doubted = largest(-own), mean.argmax(axis=1), mean.max(axis=1) > own
    bits = -own / np.log(2)
    return Suspects(rows[order], given[order], rival[order], bits[order], is_doubted[order])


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
