"""The explanation graph: one stacked bar a label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.errors import NbxError
from nbx_widgets.questions.explanations.labels import Bars, Explanation

from . import palette
from .units import Units, units_of
from .verdict import ruling
from .wording import counted, presence, rows_fact, signed

TOP_LABELS = 8
_SLIVERS = 0.4  # of the longest bar; with less, the focus and the prior are hard to read
_READABLE = 0.022  # of the axis; a narrower segment has no room for its number

RESIDUAL_HINT = "Residual: all features that are not in focus, added up."


class Grey(NamedTuple):
    """A legend's entry for what is not a focus feature."""

    colour: str
    name: str
    hint: str


class Key(NamedTuple):
    """A focus feature in the legend. Its number stands on its segments too."""

    feature: int
    number: int
    colour: str
    name: str
    presence: str


class Segment(NamedTuple):
    """One layer of the stack, with a length for each label drawn."""

    kind: Literal["feature", "prior", "residual", "break"]
    colour: str
    lengths: Floats
    key: Key | None = None


class Mark(NamedTuple):
    """Text on a bar."""

    row: int
    x: float
    text: str
    colour: str


@dataclass(frozen=True, eq=False)
class Graph:
    explanation: Explanation
    drawn: Ints  # label positions, top to bottom
    keys: Sequence[Key]
    segments: Sequence[Segment]
    residual: Floats  # its true lengths
    is_cut: bool
    can_cut: bool

    @property
    def labels(self) -> list[Label]:
        return [self.explanation.labels[label] for label in self.drawn]

    @property
    def units(self) -> Units:
        return units_of(self.explanation)

    @property
    def greys(self) -> list[Grey]:
        prior = Grey(palette.PRIOR, self.units.prior_legend, self.units.prior_hint)
        residual = Grey(palette.RESIDUAL, "residual (all other features)", RESIDUAL_HINT)
        return [prior, residual] if self.explanation.has_prior else [residual]

    @property
    def lengths(self) -> Floats:
        return np.array([segment.lengths for segment in self.segments])

    @property
    def extent(self) -> float:
        return max(float(self.lengths.sum(axis=0).max()), 1.0) * 1.01

    def marks(self) -> Iterator[Mark]:
        lengths = self.lengths
        centres, room = lengths.cumsum(axis=0) - lengths / 2, _READABLE * self.extent
        for row in range(len(self.drawn)):
            for key in self.keys:
                own = [at for at, segment in enumerate(self.segments) if segment.key is key]
                at = own[int(lengths[own, row].argmax())]
                if lengths[at, row] > room:
                    colour = palette.ink(self.segments[at].colour)
                    yield Mark(row, centres[at, row], str(key.number), colour)
            if self.is_cut and lengths[-2, row] > 0:
                length = f"{self.residual[row]:,.1f} {self.units.name}"
                yield Mark(row, centres[-3, row], length, "#000000")
                yield Mark(row, centres[-2, row], "//", palette.PRIOR)

    def caption(self, segment: int, row: int) -> list[str]:
        """The counts behind a segment, then its length."""
        kind, _, lengths, key = self.segments[segment]
        explanation, code = self.explanation, int(self.drawn[row])
        label, tally = explanation.labels[code], explanation.evidence.tally
        unit = self.units.name
        if code in explanation.evidence.ruled_out:
            return [f"{ruling(explanation, label)}."]
        if key:
            return [f"{key.name} {key.presence}", *feature_caption(explanation, key.feature, code)]
        if kind != "prior":
            others = counted(len(explanation.features) - len(self.keys), "other feature")
            more = f"{self.residual[row]:,.2f} {unit} more than the lowest label drawn."
            return [RESIDUAL_HINT, f"The {others} give {label} {more}"]
        lines = [self.units.prior_hint, f"{lengths[row]:.2f} {unit} more than the lowest drawn."]
        if tally:
            rows = f"{tally.sizes[code]:,} of the {tally.sizes.sum():,} training rows"
            lines.insert(1, f"{rows} are labelled {label}.")
        return lines

    def remarks(self) -> list[str]:
        remarks = [self.focus_share()] if self.keys and np.isfinite(self.explanation.lead) else []
        if self.explanation.evidence.ruled_out:
            remarks.append("A label that is ruled out has no bar.")
        if self.is_cut:
            remarks.append("Residuals marked // are cut short: read their numbers.")
        return remarks

    def focus_share(self) -> str:
        """How much of the lead the focus features account for."""
        explanation, unit = self.explanation, self.units.name
        gains = explanation.gain_array(explanation.favourite, explanation.contender)
        gain, lead = float(gains[[key.feature for key in self.keys]].sum()), explanation.lead
        if 0 < gain <= lead:
            return (
                f"The focus features account for {gain:,.1f} of the {lead:,.1f} {unit} "
                f"({gain / lead:.0%}) between the top two labels."
            )
        return (
            f"Of the {lead:,.1f} {unit} between the top two labels, the focus features give "
            f"{signed(gain, 1)} and everything else {signed(lead - gain, 1)}."
        )


def feature_caption(explanation: Explanation, feature: int, code: int) -> list[str]:
    chosen, tally = np.array([feature]), explanation.evidence.tally
    term = explanation.evidence.terms(chosen)[0, code]
    if feature in explanation.evidence.ruled_out.get(code, ()):
        return [f"It rules out {explanation.labels[code]}."]
    if tally is None:
        return [f"{term:.2f} {units_of(explanation).name} for {explanation.labels[code]}."]
    count, size = int(tally.counts(chosen)[0, code]), int(tally.sizes[code])
    if explanation.features.is_token[feature]:
        fact = "lack this token" if explanation.slot_of(feature) is None else "have this token"
    else:
        fact = "have this value"
    prior = tally.prior_parts(chosen)[0, code]
    return [
        rows_fact(count, size, explanation.labels[code], fact),
        f"{term:.2f} bits: {prior:.2f} feature prior + {term - prior:.2f} count.",
    ]


def explanation_graph(
    explanation: Explanation,
    focus: Sequence[str | None] | None = None,
    *,
    split: bool = False,
    cut: bool | None = None,
    all_labels: bool = False,
    pinned: Iterable[Label | None] = (),
) -> Graph:
    """Lay out the bars.

    Args:
        focus: Feature names by colour; None leaves a colour free.
        split: Draw each feature's prior and count apart.
        cut: Cut long residuals short; None does so when they dominate.
        pinned: Labels to draw even if they are not among the most probable.
    """
    drawn = explanation.ranking if all_labels else _top_labels(explanation, pinned)
    keys = focus_keys(explanation, explanation.focus if focus is None else focus)
    features = np.array([key.feature for key in keys], dtype=np.intp)
    bars, tally = _bars(explanation, features, drawn), explanation.evidence.tally

    segments = []
    if split and tally:
        for key, whole, prior in zip(
            keys, bars.focus, tally.prior_parts(features)[:, drawn], strict=True
        ):
            segments.append(Segment("feature", palette.lighter(key.colour), prior, key))
            segments.append(Segment("feature", palette.darker(key.colour), whole - prior, key))
    else:
        segments += [
            Segment("feature", key.colour, whole, key)
            for key, whole in zip(keys, bars.focus, strict=True)
        ]
    if explanation.has_prior:
        segments.append(Segment("prior", palette.PRIOR, bars.prior))

    rest = bars.focus.sum(axis=0) + bars.prior
    limit = max(0.4 * float(rest.max()), 1.0)
    can_cut = bool(bars.residual.max() > limit)
    if cut is None:
        cut = bool(rest.max() < _SLIVERS * (rest + bars.residual).max())
    if cut and can_cut:
        segments += _broken(bars.residual, limit)
    else:
        segments.append(Segment("residual", palette.RESIDUAL, bars.residual))
    return Graph(explanation, drawn, keys, segments, bars.residual, cut and can_cut, can_cut)


def _bars(explanation: Explanation, features: Ints, drawn: Ints) -> Bars:
    """Labels that are ruled out get no bar, and the others are measured among themselves."""
    is_in = ~np.isin(drawn, list(explanation.evidence.ruled_out))
    bars = explanation.bars(features, drawn[is_in])
    if is_in.all():
        return bars
    placing = np.eye(len(drawn))[is_in]
    return Bars(*(lengths @ placing for lengths in bars))


def focus_keys(explanation: Explanation, focus: Sequence[str | None]) -> list[Key]:
    if len(focus) > len(palette.FOCUS) or _repeats(focus):
        raise NbxError(f"The focus is a list of up to {len(palette.FOCUS)} different features.")
    keys = []
    for place, name in enumerate(focus):
        if name is not None:
            feature = int(explanation.positions([name])[0])
            shown = explanation.describe(feature), presence(explanation, feature)
            keys.append(Key(feature, place + 1, palette.FOCUS[place], *shown))
    return keys


def _repeats(focus: Sequence[str | None]) -> bool:
    return any(focus.count(name) > 1 for name in focus if name is not None)


def _top_labels(explanation: Explanation, pinned: Iterable[Label | None]) -> Ints:
    ranking = explanation.ranking.tolist()
    wanted = [explanation.code(label) for label in pinned if label in explanation.labels]
    chosen = list(dict.fromkeys([*ranking[:2], *wanted, *ranking]))[:TOP_LABELS]
    return np.array([label for label in ranking if label in chosen])


def _broken(residual: Floats, limit: float) -> list[Segment]:
    """Residuals beyond the limit as body, gap and tail. A longer one keeps a longer tail."""
    is_long = residual > limit
    tail = limit * (0.1 + 0.3 * residual / residual.max())
    return [
        Segment("residual", palette.RESIDUAL, np.where(is_long, 0.8 * limit, residual)),
        Segment("break", "transparent", np.where(is_long, 0.1 * limit, 0.0)),
        Segment("residual", palette.RESIDUAL, np.where(is_long, tail, 0.0)),
    ]
