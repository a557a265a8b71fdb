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

# Leads, in bits, that count as "about as large". Each band is about twice the one before.
LEAD_BANDS = (0, 1, 2, 5, 10, 20, 40, np.inf)
NEAR_CERTAIN = 0.999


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

    @cached_property
    def near_certain(self) -> Score:
        return self._record(self.probability > NEAR_CERTAIN)

    @cached_property
    def by_lead(self) -> list[Score]:
        bands = band_of(self.lead)
        return [self._record(bands == band) for band in range(len(LEAD_BANDS) - 1)]

    @cached_property
    def wrong_rows(self) -> Ints:
        """The mistakes, the most confident first."""
        wrong = ~self.is_right
        return self.rows[wrong][np.argsort(-self.lead[wrong], kind="stable")]

    @cached_property
    def unsure_rows(self) -> Ints:
        """All rows, the closest call first."""
        return self.rows[np.argsort(self.lead, kind="stable")]

    def confusion(self, label_count: int) -> Ints:
        """Given labels x predicted labels: how many rows."""
        cells = np.bincount(self.given * label_count + self.predicted, minlength=label_count**2)
        return cells.reshape(label_count, label_count)

    def rows_in_cell(self, given: int, predicted: int) -> Ints:
        """The rows of one cell of the confusion matrix, the most confident first."""
        chosen = (self.given == given) & (self.predicted == predicted)
        rows: Ints = self.rows[chosen][np.argsort(-self.lead[chosen], kind="stable")]
        return rows

    def _record(self, chosen: Bools) -> Score:
        return Score(int(self.is_right[chosen].sum()), int(chosen.sum()))


def band_of(lead: Floats | float) -> Ints:
    """Which of the LEAD_BANDS a lead is in."""
    return np.digitize(np.round(lead, 9), LEAD_BANDS[1:-1])
