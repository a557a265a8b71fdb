"""The model's track record: every training row, predicted as if it had never been seen."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.ranking import top_two
from nbx_widgets.data.types import Bools, Floats, Ints

from .calibration import Calibration
from .scale import Scale


class Score(NamedTuple):
    right: int
    total: int


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One entry for each row that has a prediction. For a number, only the first three apply."""

    rows: Ints
    given: Any  # label codes, or numbers
    predicted: Any
    probability: Floats  # of the predicted label; NaN from a model that has none
    lead: Floats  # of the predicted label over the next
    rival: Ints  # the best label other than the given one
    rival_gain: Floats  # its gain over the given one

    @classmethod
    def of(cls, rows: Ints, truths: Floats | Ints, scores: Floats, scale: Scale) -> "HeldOut":
        """From the rows' scores, which it does not keep."""
        unknown, every = np.full(len(rows), np.nan), np.arange(len(rows))
        if scale.unit == "number":
            return cls(rows, truths, scores[:, 0], unknown, unknown, np.zeros_like(rows), unknown)
        given, (first, second) = truths.astype(np.intp), top_two(scores).T
        probability = scale.link(scores)[every, first] if scale.link else unknown
        lead = np.maximum(scores[every, first] - scores[every, second], 0)
        rival = np.where(first == given, second, first)
        return cls(
            rows,
            given,
            first,
            probability,
            lead,
            rival,
            scores[every, rival] - scores[every, given],
        )

    @classmethod
    def joined(cls, parts: Iterable["HeldOut"]) -> "HeldOut":
        """In the order of the rows."""
        whole, real = np.empty(0, dtype=np.intp), np.empty(0)
        every = [cls(whole, whole, whole, real, real, whole, real), *parts]
        columns = [
            np.concatenate([getattr(part, own.name) for part in every]) for own in fields(cls)
        ]
        order = np.argsort(columns[0], kind="stable")
        return cls(*(column[order] for column in columns))

    @cached_property
    def calibration(self) -> Calibration | None:
        return Calibration.of(self.lead, self.is_right)

    @cached_property
    def is_right(self) -> Bools:
        right: Bools = self.predicted == self.given
        return right

    @cached_property
    def overall(self) -> Score:
        return Score(int(self.is_right.sum()), len(self.rows))
