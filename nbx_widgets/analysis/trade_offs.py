"""What a cut-off or a threshold would do, and how a record breaks down into bands."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.predictions import Predictions, Score

_PROBABILITY_EDGES = (0, 0.5, 0.7, 0.9, 0.99, np.inf)
_RARE = 0.3  # of the rows


class Band(NamedTuple):
    """The rows from `low` up to, but not at, `high`."""

    low: float
    high: float
    score: Score
    mean: float


class Detection(NamedTuple):
    """Of one label."""

    found: int
    missed: int
    false_alarms: int

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false_alarms, 1)


def handled(record: Predictions, cut_off: float) -> Predictions:
    """The rows that would not go to a person."""
    return record.where(~needs_person(record.confidence, cut_off))


def handled_curve(record: Predictions) -> tuple[Floats, Floats]:
    """For cut-offs from high to none: the share of rows handled, and of those that are right."""
    chances = np.nan_to_num(record.confidence, nan=0.0)
    order = np.argsort(-chances, kind="stable")
    counts = np.unique(np.searchsorted(-chances[order], -np.arange(100) / 100, side="right"))
    counts = counts[counts > 0]
    return counts / len(record), record.is_right[order].cumsum()[counts - 1] / counts


def detection(record: Predictions, label: int) -> Detection:
    says, has = record.predicted == label, record.given == label
    return Detection(*(int(own.sum()) for own in (says & has, ~says & has, says & ~has)))


def rarer_label(record: Predictions) -> int:
    """Of two labels, the one to be found: the second, unless the first is clearly the rare one."""
    return int((record.given == 0).mean() >= _RARE)


def is_rare(record: Predictions, label: int) -> bool:
    return bool(0 < (record.given == label).mean() < _RARE)


def suggested_threshold(record: Predictions) -> float:
    """In whole percent, the one with the best F1 for the rarer label; of equals, the middle one."""
    label, thresholds = rarer_label(record), np.arange(1, 100) / 100
    second = np.where(record.predicted == 1, record.probability, 1 - record.probability)
    has = record.given == label
    below = [np.searchsorted(np.sort(own), thresholds) for own in (second[has], second)]
    found, said = (has.sum() - below[0], len(record) - below[1]) if label else below
    scores = found / np.maximum(said + has.sum(), 1)
    best = thresholds[scores == scores.max()]
    return float(best[len(best) // 2])


def calibration_bands(record: Predictions, chances: Floats) -> list[Band]:
    return [band for band in _bands(record, chances, _PROBABILITY_EDGES) if band.score.total]


def error_bands(record: Predictions, edges: list[float]) -> list[Band]:
    """The outer two take in the tails."""
    return _bands(record, record.errors, (-np.inf, *edges, np.inf))


def _bands(record: Predictions, values: Floats, edges: tuple[float, ...]) -> list[Band]:
    bands, is_right = [], record.is_right
    for low, high in pairwise(edges):
        inside = (values >= low) & (values < high)
        score = Score(int(is_right[inside].sum()), int(inside.sum()))
        bands.append(Band(low, high, score, float(values[inside].sum() / max(score.total, 1))))
    return bands


def comparable(
    before: Predictions, after: Predictions, left_out: list[int]
) -> tuple[Predictions, Predictions]:
    """Two records of one table, on the rows that both have."""
    rows = before.rows[np.isin(before.rows, after.rows) & ~np.isin(before.rows, left_out)]
    return before.where(np.isin(before.rows, rows)), after.where(np.isin(after.rows, rows))


def fixed_and_broken(before: Predictions, after: Predictions) -> tuple[Ints, Ints]:
    """Of two records that are `comparable`: positions in their table."""
    fixed, broken = after.is_right & ~before.is_right, before.is_right & ~after.is_right
    return after.rows[fixed], after.rows[broken]
