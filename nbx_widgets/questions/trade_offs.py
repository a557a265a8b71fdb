"""What a cut-off or a threshold would do, and how a record breaks down into bands."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats
from nbx_widgets.models.held_out import Score

from .record import Record, Rule

_PROBABILITY_EDGES = (0, 0.5, 0.7, 0.9, 0.99, np.inf)


class Band(NamedTuple):
    """The rows from `low` up to, but not at, `high`."""

    low: float
    high: float
    score: Score
    mean: float


class Detection(NamedTuple):
    """Of the second of two labels."""

    found: int
    missed: int
    false_alarms: int

    @property
    def recall(self) -> float:
        return self.found / max(self.found + self.missed, 1)

    @property
    def precision(self) -> float:
        return self.found / max(self.found + self.false_alarms, 1)


def handled(record: Record, cut_off: float) -> Score:
    """The record on the rows that would not go to a person."""
    is_right = record.is_right[~Rule(cut_off).needs_person(record.confidence)]
    return Score(int(is_right.sum()), len(is_right))


def handled_curve(record: Record) -> tuple[Floats, Floats]:
    """For cut-offs from high to none: the share of rows handled, and of those that are right."""
    chances = np.nan_to_num(record.confidence, nan=0.0)
    order = np.argsort(-chances, kind="stable")
    counts = np.unique(np.searchsorted(-chances[order], -np.arange(100) / 100, side="right"))
    counts = counts[counts > 0]
    return counts / len(record), record.is_right[order].cumsum()[counts - 1] / counts


def detection(record: Record, threshold: float) -> Detection:
    """For a record that no rule has been applied to."""
    says = record.predicted.astype(bool) ^ Rule(None, threshold).overrules(
        record.predicted, record.probability
    )
    has = record.given == 1
    return Detection(*(int(own.sum()) for own in (says & has, ~says & has, says & ~has)))


def calibration_bands(record: Record, chances: Floats) -> list[Band]:
    return [band for band in _bands(record, chances, _PROBABILITY_EDGES) if band.score.total]


def error_bands(record: Record, edges: list[float]) -> list[Band]:
    """The outer two take in the tails."""
    return _bands(record, record.errors, (-np.inf, *edges, np.inf))


def _bands(record: Record, values: Floats, edges: tuple[float, ...]) -> list[Band]:
    bands, is_right = [], record.is_right
    for low, high in pairwise(edges):
        inside = (values >= low) & (values < high)
        score = Score(int(is_right[inside].sum()), int(inside.sum()))
        bands.append(Band(low, high, score, float(values[inside].sum() / max(score.total, 1))))
    return bands


def comparable(before: Record, after: Record, left_out: list[int]) -> tuple[Record, Record]:
    """Two records of one table, on the rows that both have."""
    rows = before.rows[np.isin(before.rows, after.rows) & ~np.isin(before.rows, left_out)]
    return before.where(np.isin(before.rows, rows)), after.where(np.isin(after.rows, rows))
