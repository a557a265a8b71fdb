"""An additive model that is read from a fitted estimator's own parameters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Bools, Floats, Ints, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.models.evidence import Evidence, above_minimum
from nbx_widgets.models.scale import Scale
from nbx_widgets.models.terms import Tabled, Terms

# No bar can be infinitely short, so each reason that rules a label out is drawn as this many bits.
STAND_IN = 10.0
_RULED_OUT = -1e30  # as a score among many rows': a lead needs finite scores
_TOO_LARGE = "A value is too large for the model. Use a smaller one."


class AllRuledOutError(NbxError):
    def __init__(self, names: list[list[str]]) -> None:
        self.names = names  # by label: what rules it out
        blamed = list(dict.fromkeys(repr(name) for own in names for name in own))
        super().__init__(
            f"Every label is ruled out (by {', '.join(blamed[:5])}), as the model was fitted with "
            "alpha 0 and gives no chance to what it never saw. Change the query, or fit with "
            "an alpha above 0."
        )


@dataclass(frozen=True, eq=False)
class TermScorer:
    """Scores that are a prior plus the inputs' terms."""

    prior: Floats
    form: Terms
    scale: Scale

    def scores(self, inputs: Sparse) -> Floats:
        with _within_range():
            scores = self.form.sums(inputs) + self.prior
        if self.scale.unit != "number":
            scores = np.maximum(scores, _RULED_OUT)
        if not np.isfinite(scores).all():
            raise NbxError(_TOO_LARGE)
        return scores


@dataclass(frozen=True, eq=False)
class _AtZero:
    """The background: each input's terms when its value is 0."""

    table: Floats
    _rankings: dict[int, Ints] = field(default_factory=dict, init=False)

    @cached_property
    def total(self) -> Floats:
        total: Floats = self.table.sum(axis=0)
        return total

    def terms(self, features: Ints) -> Floats:
        return self.table[features]

    def terms_for(self, label: int) -> Floats:
        return self.table[:, label]

    def strongest(self, label: int, count: int) -> Ints:
        count = min(count, len(self.table))
        if label not in self._rankings or len(self._rankings[label]) < count:
            gains = self.table.shape[1] * self.table[:, label] - self.table.sum(axis=1)
            self._rankings[label] = largest(gains, max(2 * count, 256))
        return self._rankings[label][:count]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ParametricModel(AdditiveModel):
    prior: Floats
    form: Terms
    is_dense: bool = False  # a value of 0 is a value like any other

    def terms(self, inputs: Ints, values: Floats, labels: Ints) -> Floats:
        return (
            np.maximum(self.form(inputs, values, labels), -1e3)
            if self.can_rule_out
            else self.form(inputs, values, labels)
        )

    @property
    def can_rule_out(self) -> bool:
        return self.form.can_rule_out

    @property
    def has_absent_terms(self) -> bool:
        return self.form.has_absent_terms

    @cached_property
    def typical_inputs(self) -> Floats:
        rows = self.data.typical_positions
        if not isinstance(self.form, Tabled) or not len(rows):
            return super().typical_inputs
        codes = np.maximum(self.inputs[rows].toarray().T, 0).astype(np.intp)  # they have no mean
        return np.array([np.bincount(own).argmax() for own in codes], dtype=float)

    def scores(self, inputs: Sparse) -> Floats:
        return self.scorer().scores(inputs)

    def scorer(self) -> TermScorer:
        return TermScorer(self.prior, self.form, self.scale)

    @cached_property
    def _at_zero(self) -> tuple[Floats, Ints]:
        """The terms at the value 0; and the inputs that every query lists, and so have none."""
        every = np.arange(len(self.data.encoder.owners))
        table = self.form(every, np.zeros(len(every)), self.every_label)
        always = np.flatnonzero(np.isinf(table).any(axis=1) | self.is_dense)
        table[always] = 0
        return table, always

    @cached_property
    def _empty_scores(self) -> Floats:
        scores: Floats = self._at_zero[0].sum(axis=0)
        return scores

    @cached_property
    def _background(self) -> _AtZero:
        return _AtZero(above_minimum(self._at_zero[0]))

    def input_evidence(self, slots: Ints, amounts: Floats | None) -> Evidence:
        at_zero, always = self._at_zero
        listed = np.union1d(slots, always)
        values = np.zeros(len(listed))
        values[np.searchsorted(listed, slots)] = 1 if amounts is None else amounts
        with _within_range():
            parts = np.vstack([self.form(listed, values, self.every_label), self.prior])
        unlisted = self._empty_scores - at_zero[listed].sum(axis=0)

        is_impossible = np.isneginf(parts)
        ruled_out = {
            label: listed[:0] if is_impossible[-1, label] else listed[is_impossible[:-1, label]]
            for label in np.flatnonzero(is_impossible.any(axis=0)).tolist()
        }
        if len(ruled_out) == len(self.prior):
            names = self.data.as_read.features.names
            raise AllRuledOutError([[names[at] for at in own] for own in ruled_out.values()])
        if ruled_out:
            parts = _with_stand_ins(parts, is_impossible, unlisted)
        totals = unlisted + parts.sum(axis=0)
        return Evidence(
            parts[-1], listed, above_minimum(parts[:-1]), self._background, None, totals, ruled_out
        )


@contextmanager
def _within_range() -> Iterator[None]:
    try:
        with np.errstate(over="raise"):
            yield
    except FloatingPointError:
        raise NbxError(_TOO_LARGE) from None


def _with_stand_ins(parts: Floats, is_impossible: Bools, unlisted: Floats) -> Floats:
    """Finite parts that leave each ruled-out label behind all the labels that are left."""
    lowest = np.where(is_impossible, np.inf, parts).min(axis=1, keepdims=True)
    parts = np.where(is_impossible, lowest, parts)
    scores, reasons = unlisted + parts.sum(axis=0), is_impossible.sum(axis=0)
    ahead = np.maximum(scores - scores[reasons == 0].min(), 0)
    lowered: Floats = parts - is_impossible * (STAND_IN + ahead / np.maximum(reasons, 1))
    return lowered
