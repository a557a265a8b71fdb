"""The model's track record: every training row, predicted as if it had never been seen."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.types import TIE, Bools, Floats, Ints

# Leads, in bits, that count as "about as large". Each band is about twice the one before.
LEAD_BANDS = (0, 1, 2, 5, 10, 20, 40, np.inf)
NEAR_CERTAIN = 0.999


class Record(NamedTuple):
    right: int
    total: int


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One entry for each row that can be held out, which leaves out a label's only row."""

    rows: Ints
    given: Ints
    predicted: Ints
    probability: Floats  # of the predicted label
    lead: Floats  # of the predicted label over the next
    rival: Ints  # the best label other than the given one
    rival_gain: Floats  # its gain over the given one

    @classmethod
    def from_scores(cls, blocks: Iterable[tuple[Ints, int, Floats]]) -> "HeldOut":
        """Gather blocks of (rows, their label, their scores), keeping no rows x labels table."""
        whole, real = np.empty(0, dtype=np.intp), np.empty(0)
        parts: list[tuple[Ints | Floats, ...]] = [(whole, whole, whole, real, real, whole, real)]
        for rows, label, scores in blocks:
            parts.append((rows, np.full(len(rows), label), *_outcomes(scores, label)))
        columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
        places = np.full(columns[0].max(initial=0) + 1, -1)  # no row comes twice, so no sorting
        places[columns[0]] = np.arange(len(columns[0]))
        order = places[places >= 0]
        return cls(*(column[order] for column in columns))

    @cached_property
    def is_right(self) -> Bools:
        right: Bools = self.predicted == self.given
        return right

    @cached_property
    def overall(self) -> Record:
        return Record(int(self.is_right.sum()), len(self.rows))

    @cached_property
    def near_certain(self) -> Record:
        return self._record(self.probability > NEAR_CERTAIN)

    @cached_property
    def by_lead(self) -> list[Record]:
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

    def _record(self, chosen: Bools) -> Record:
        return Record(int(self.is_right[chosen].sum()), int(chosen.sum()))


def _outcomes(scores: Floats, label: int) -> tuple[Ints, Floats, Floats, Ints, Floats]:
    """From rows x labels: the fields of HeldOut from `predicted` on."""
    by_label = scores.T.copy()  # numpy reduces long rows many times quicker than short ones
    first = by_label.max(axis=0)
    predicted = _first_tying(by_label, first)
    # A term below 2 ** -60 is lost in the sum, and exp2 is slow where it underflows.
    probability = 1 / np.exp2(np.maximum(by_label - first, -60)).sum(axis=0)
    is_first = by_label == first
    second = np.where(is_first, -np.inf, by_label).max(axis=0)
    lead = np.where(is_first.sum(axis=0) > 1, 0, first - second)
    by_label[label] = -np.inf
    best_other = by_label.max(axis=0)
    rival = _first_tying(by_label, best_other)
    return predicted, probability, lead, rival, best_other - scores[:, label]


def _first_tying(by_label: Floats, best: Floats) -> Ints:
    first: Ints = np.argmax(by_label >= best - TIE, axis=0)
    return first


def band_of(lead: Floats | float) -> Ints:
    """Which of the LEAD_BANDS a lead is in."""
    return np.digitize(np.round(lead, 9), LEAD_BANDS[1:-1])
