"""The one table of predictions, from which every score, list and download comes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from nbx_widgets.data.arrays import top_two
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import TIE, Bools, Floats, Ints, Label
from nbx_widgets.models.scale import Scale

_COLUMNS = (
    "rows",
    "given",
    "predicted",
    "contender",
    "probability",
    "lead",
    "rival_gain",
    "confidence",
)


class Score(NamedTuple):
    right: int
    total: int


@dataclass(frozen=True, eq=False)
class Predictions:
    """An entry for each of some rows of a table. For a number, only the first three apply."""

    rows: Ints  # positions in the table, rising
    given: Floats  # label codes, or numbers; NaN where that is not known
    predicted: Any
    contender: Ints
    probability: Floats  # of the predicted label; NaN from a model that has none
    lead: Floats  # its score less the contender's: below 0 where a threshold chose it
    rival_gain: Floats  # the score of the best label other than the given one, less the given one's
    confidence: Floats  # the chance that it is right; NaN where that is not known
    table: Dataset
    # Held out: each by the model as it would be without the row, or by a copy trained so.
    by: Literal["the model", "holding out"] = "the model"
    is_unseen: bool = False  # whether it is known that what answered had not seen these rows

    @classmethod
    def of(
        cls,
        table: Dataset,
        rows: Ints,
        scores: Floats,
        scale: Scale,
        decision_scores: Floats | None = None,
    ) -> Self:
        """Decide from the rows' scores, which are not kept. The highest decision score wins."""
        given, unknown, every = table.truths[rows], _unknown(rows), np.arange(len(rows))
        if scale.unit == "number":
            return cls(
                rows, given, scores[:, 0], 0 * rows, unknown, unknown, unknown, unknown, table
            )
        decided = scores if decision_scores is None else decision_scores
        first, second = top_two(decided).T.astype(np.int32)
        probability = scale.link(scores)[every, first] if scale.link else unknown
        lead = scores[every, first] - scores[every, second]
        is_known = given < scores.shape[1]
        codes = np.where(is_known, given, 0).astype(np.intp)
        gain = scores[every, np.where(first == codes, second, first)] - scores[every, codes]
        gain = np.where(is_known, gain, np.nan)
        return cls(rows, given, first, second, probability, lead, gain, unknown, table)

    @classmethod
    def joined(cls, table: Dataset, parts: Iterable["Predictions"]) -> Self:
        """Join predictions in the order of their rows. Confidences come later."""
        codes, real = np.empty(0, dtype=np.int32), np.empty(0)
        every: list[Predictions] = [
            cls(np.arange(0), real, codes, codes, real, real, real, real, table),
            *parts,
        ]
        order = np.argsort(np.concatenate([part.rows for part in every]), kind="stable")
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in every])[order]
            for name in _COLUMNS
            if name != "confidence"
        }
        return cls(**columns, confidence=_unknown(order), table=table)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def labels(self) -> tuple[Label, ...]:
        """The model's, and then any that only the table has."""
        return self.table.labels

    @cached_property
    def is_right(self) -> Bools:
        is_right: Bools = self.predicted == self.given
        return is_right

    @property
    def score(self) -> Score:
        return Score(int(self.is_right.sum()), len(self))

    @property
    def errors(self) -> Floats:
        errors: Floats = self.predicted - self.given
        return errors

    @property
    def rival(self) -> Ints:
        """The best label other than the given one."""
        return np.where(self.is_right, self.contender, self.predicted)

    @property
    def second_lead(self) -> Floats:
        """The second label's score less the first's, where there are two."""
        return np.where(self.predicted == 1, self.lead, -self.lead)

    def where(self, chosen: Bools | Ints) -> Self:
        return replace(self, **{name: getattr(self, name)[chosen] for name in _COLUMNS})

    def at_threshold(self, threshold: float, scale: Scale) -> Self:
        """Decide again between two labels, choosing the second from this probability on."""
        is_second = self.second_lead - scale.boundary(threshold) > TIE
        is_other = is_second != (self.predicted == 1)
        return replace(
            self,
            predicted=is_second.astype(np.intp),
            contender=(~is_second).astype(np.intp),
            probability=np.where(is_other, 1 - self.probability, self.probability),
            lead=np.where(is_other, -self.lead, self.lead),
            confidence=np.where(is_other, 1 - self.confidence, self.confidence),
        )


def _unknown(rows: Ints) -> Floats:
    """Return NaN for each row, in no memory."""
    return np.broadcast_to(np.nan, len(rows))
