"""How a network does on the rows whose truth is known."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints, Label

from .data import NetworkData


class Score(NamedTuple):
    rows: int
    on_test_rows: bool
    accuracy: float | None = None
    mean_error: float | None = None
    r_squared: float | None = None


@dataclass(frozen=True, eq=False)
class Record:
    predicted: Floats  # by row: a number, or a label's code
    actual: Floats  # likewise; NaN where it is not known
    misses: Floats  # how far off the number is, or the probability that the true label lacks
    tests: int
    has_labels: bool

    @classmethod
    def of(cls, outputs: Floats, data: NetworkData, labels: tuple[Label, ...]) -> "Record":
        if not labels:
            actual = data.actual.astype(float)
            return cls(outputs[:, 0], actual, np.abs(outputs[:, 0] - actual), data.tests, False)
        shares = outputs if outputs.shape[1] > 1 else np.hstack([1 - outputs, outputs])
        codes = {label: code for code, label in enumerate(labels)}
        actual = np.array([codes.get(value, np.nan) for value in data.actual], dtype=float)
        given = shares[np.arange(len(shares)), np.nan_to_num(actual).astype(np.intp)]
        misses = np.where(np.isnan(actual), np.nan, 1 - given)
        return cls(shares.argmax(axis=1).astype(float), actual, misses, data.tests, True)

    @cached_property
    def worst_first(self) -> Ints:
        known = np.flatnonzero(~np.isnan(self.misses))
        return known[np.argsort(-self.misses[known], kind="stable")]

    @cached_property
    def score(self) -> Score | None:
        """On the test rows if their truth is known, else on the training rows."""
        known = np.flatnonzero(~np.isnan(self.actual))
        if not len(known):
            return None
        on_test_rows = bool(known[0] < self.tests)
        rows = known[known < self.tests] if on_test_rows else known
        predicted, actual = self.predicted[rows], self.actual[rows]
        if self.has_labels:
            return Score(len(rows), on_test_rows, accuracy=float(np.mean(predicted == actual)))
        errors, variance = predicted - actual, float(actual.var())
        r_squared = 1 - float(np.mean(errors**2)) / variance if variance else None
        return Score(len(rows), on_test_rows, None, float(np.abs(errors).mean()), r_squared)
