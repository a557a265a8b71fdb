"""Why one query got its prediction: an immutable record of label scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from ..errors import not_found
from .evidence import Evidence, find
from .features import Features
from .query import Changes, Query
from .ranking import largest, probabilities, winner
from .types import TIE, Floats, Ints, Label, RowId

if TYPE_CHECKING:
    from .explainer import Explainer

DEFAULT_FOCUS = 5
JSON_VERSION = 1


class Bars(NamedTuple):
    """The lengths of the explanation graph, in bits; the last axis is the labels drawn."""

    focus: Floats
    prior: Floats
    residual: Floats


class GainParts(NamedTuple):
    """A total gain, by where it comes from."""

    present: float
    absent: float
    prior: float


@dataclass(frozen=True)
class Row:
    """The row of the data that an explanation is about."""

    position: int
    id: RowId
    label: Label | None
    held_out: bool


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    explainer: "Explainer"
    query: Query
    evidence: Evidence
    row: Row | None = None
    before: "Explanation | None" = None  # in a what-if: the explanation without the changes
    changes: Changes | None = None

    def __repr__(self) -> str:
        return (
            f"<Explanation: {self.favourite!r}, {self.lead:.2f} bits ahead of {self.contender!r}>"
        )

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.explainer.labels

    @property
    def features(self) -> Features:
        return self.explainer.features

    @property
    def training_rows(self) -> int:
        return len(self.explainer.data)

    @cached_property
    def ranking(self) -> Ints:
        """Label positions, the most probable first."""
        scores = self.evidence.scores
        first = winner(scores)
        order = largest(scores - scores[first])
        return np.concatenate([[first], order[order != first]])

    @property
    def favourite(self) -> Label:
        return self.labels[int(self.ranking[0])]

    @property
    def contender(self) -> Label:
        return self.labels[int(self.ranking[1])]

    @property
    def lead(self) -> float:
        """The total gain of the favourite over the contender."""
        first, second = self.evidence.scores[self.ranking[:2]]
        return max(float(first - second), 0.0)

    @property
    def is_tie(self) -> bool:
        return self.lead <= TIE

    @cached_property
    def shares(self) -> Floats:
        """The probabilities, in the order of `labels`."""
        return probabilities(self.evidence.scores)

    @property
    def probabilities(self) -> "pd.Series[float]":
        """By label, largest first."""
        index = pd.Index([self.labels[label] for label in self.ranking], name="label")
        return pd.Series(self.shares[self.ranking], index=index, name="probability")

    @property
    def focus(self) -> list[str]:
        """The five features that speak most for the favourite, against all labels together."""
        return [self.features.names[feature] for feature in self._focus]

    @cached_property
    def _focus(self) -> Ints:
        return self.evidence.strongest(int(self.ranking[0]), DEFAULT_FOCUS)

    @property
    def ignored(self) -> list[str]:
        """The query's tokens and values that the model has never seen."""
        return list(self.query.ignored)

    @property
    def terms(self) -> pd.DataFrame:
        """Features x labels, in bits."""
        terms = self.evidence.terms(np.arange(len(self.features)))
        columns = pd.Index(self.labels, name="label")
        return pd.DataFrame(terms, index=self.features.index, columns=columns)

    def gains(self, a: Label, b: Label) -> "pd.Series[float]":
        """By feature: how many bits it speaks for label `a` over label `b`."""
        return pd.Series(self.gain_array(a, b), index=self.features.index, name="gain", copy=True)

    def total_gain(self, a: Label, b: Label) -> float:
        """log2 of how many times likelier `a` is than `b`."""
        scores = self.evidence.scores
        return float(scores[self.code(a)] - scores[self.code(b)])

    def code(self, label: Label) -> int:
        return code_of(self.labels, label)

    @cached_property
    def _gain_arrays(self) -> dict[tuple[int, int], Floats]:
        return {}

    def gain_array(self, a: Label, b: Label) -> Floats:
        pair = self.code(a), self.code(b)
        if pair not in self._gain_arrays:
            if len(self._gain_arrays) >= 4:
                self._gain_arrays.clear()
            terms_for = self.evidence.terms_for
            self._gain_arrays[pair] = terms_for(pair[0]) - terms_for(pair[1])
        return self._gain_arrays[pair]

    def gain_parts(self, a: Label, b: Label) -> GainParts:
        first, second = self.code(a), self.code(b)
        terms = self.evidence.terms(self.present)
        present = float((terms[:, first] - terms[:, second]).sum())
        prior = float(self.evidence.prior[first] - self.evidence.prior[second])
        return GainParts(present, self.total_gain(a, b) - present - prior, prior)

    def bars(self, focus: Ints, drawn: Ints) -> Bars:
        """Stacked bars whose lengths differ by exactly the total gains, whatever the focus."""
        terms = self.evidence.terms(focus)[:, drawn]
        prior = self.evidence.prior[drawn]
        residual = self.evidence.scores[drawn] - prior - terms.sum(axis=0)
        return Bars(terms, prior - prior.min(), residual - residual.min())

    @cached_property
    def present(self) -> Ints:
        """The tokens that the query holds, and the other features that it gives a value."""
        return self.features.of_slot[self.query.slots]

    def slot_of(self, feature: int) -> int | None:
        """The query's slot for a feature; None if it is absent or its value is unknown."""
        found, where = find(self.present, np.array([feature]))
        return int(self.query.slots[where[0]]) if found[0] else None

    def positions(self, names: Sequence[str]) -> Ints:
        return np.array([self.features.position(name) for name in names], dtype=np.intp)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON. docs/reference.md lists the keys."""
        order = self.ranking

        def by_label(values: Floats | Ints) -> dict[Label, Any]:
            return {self.labels[label]: values[label].item() for label in order}

        bars = self.bars(self._focus, np.arange(len(self.labels)))
        tally = self.evidence.tally
        counts = tally.counts(self._focus) if tally else None
        focus = []
        for place, feature in enumerate(self._focus):
            slot = self.slot_of(feature)
            focus.append(
                {
                    "feature": self.features.names[feature],
                    "present": slot is not None,
                    "value": None if slot is None else self.features.value_of(slot),
                    "terms": by_label(bars.focus[place]),
                    "counts": None if counts is None else by_label(counts[place]),
                }
            )
        row = self.row
        return {
            "version": JSON_VERSION,
            "favourite": self.favourite,
            "contender": self.contender,
            "tie": self.is_tie,
            "probabilities": by_label(self.shares),
            "training_rows": self.training_rows,
            "row": row and {"id": row.id, "label": row.label, "held_out": row.held_out},
            "total_gain": self.lead,
            "gain_parts": self.gain_parts(self.favourite, self.contender)._asdict(),
            "focus": focus,
            "prior": by_label(bars.prior),
            "residual": by_label(bars.residual),
            "label_sizes": by_label(tally.sizes) if tally else None,
            "ignored": self.ignored,
        }

    def to_svg(self) -> str:
        """A figure: the verdict, the explanation graph and the gains."""
        from ..export.svg import figure  # the exports are built on this module

        return figure(self)

    def to_html(self) -> str:
        """A page that needs no script and no network. It quotes some training rows."""
        from ..export.html import report

        return report(self)

    def _repr_svg_(self) -> str:
        """In a notebook, a picture that is still there when no kernel is."""
        return self.to_svg()


def code_of(labels: Sequence[Label], label: Label) -> int:
    """A label's position. 1 and "1" are the same label, as a terminal has only text."""
    if label in labels:
        return labels.index(label)
    spellings = [str(known) for known in labels]
    if str(label) in spellings:
        return spellings.index(str(label))
    raise not_found("label", label, labels)
