"""The two figures of terms by label: the explanation graph, and the feature gains."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbx_widgets.analysis.attribution import Attribution, gain_parts
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.arrays import largest
from nbx_widgets.data.types import TIE, Floats, Ints, Label
from nbx_widgets.errors import counted
from nbx_widgets.models.label_terms import LabelTerms
from nbx_widgets.views import palette
from nbx_widgets.views.attribution import (
    axis_of,
    base_hint,
    base_name,
    doubt,
    outcome,
    outcome_heading,
    ruled_out_of_pair,
    ruling,
    term_facts,
    with_unit,
)
from nbx_widgets.views.chart import CLEAR, Chart, Focus, Key, Line, Look, Segment
from nbx_widgets.views.wording import (
    CHANGED_REMARK,
    REST,
    feature_name,
    label_name,
    marked_name,
    times,
    token_noun,
)

TOP_LABELS = 6
_SLIVERS = 0.3  # of the longest bar; with less, the focus and the prior are hard to read


@dataclass(frozen=True, eq=False)
class Graph:
    """The lengths of the parts, by label drawn. They differ between labels by the true gains."""

    attribution: Attribution
    terms: LabelTerms
    drawn: Ints  # label positions, top to bottom
    keys: Sequence[Key]
    features: Ints
    focus: Floats
    prior: Floats
    absent: Floats  # the absent tokens outside the focus, where they are the main cause
    residual: Floats

    @classmethod
    def of(
        cls, attribution: Attribution, focus: Focus, look: Look, pinned: Iterable[Label | None] = ()
    ) -> "Graph":
        """`pinned` are labels to draw even if they are not among the most probable."""
        explanation, terms = attribution.explanation, attribution.terms
        assert terms is not None
        drawn = explanation.ranking if look.all_labels else _top_labels(explanation, pinned)
        keys = focus_keys(attribution, focus)
        features = explanation.positions([str(key.feature) for key in keys])
        # Labels that are ruled out get no bar, and the others are measured among themselves.
        is_in = ~np.isin(drawn, list(terms.ruled_out))
        named, prior, residual = terms.bars(features, drawn[is_in])
        absent = np.zeros_like(residual)
        if not look.as_paper:
            # An absent token's term is long for every label, so only its differences are drawn.
            named = named - named.min(axis=1, keepdims=True) * attribution.is_absent[features, None]
            if attribution.absence_leads:
                absent = terms.bars(
                    np.union1d(features, explanation.present), drawn[is_in]
                ).residual
                residual = residual - absent - (residual - absent).min()
        placing = np.eye(len(drawn))[is_in]
        lengths = (part @ placing for part in (named, prior, absent, residual))
        return cls(attribution, terms, drawn, keys, features, *lengths)

    @property
    def explanation(self) -> Explanation:
        return self.attribution.explanation

    @property
    def _named(self) -> Floats:
        named: Floats = self.focus.sum(axis=0) + self.prior + self.absent
        return named

    @property
    def _limit(self) -> float:
        return max(0.4 * float(self._named.max()), self._shortest)

    @property
    def _shortest(self) -> float:
        """The axis is at least so long, or a near tie would look like a wide gap."""
        return 0.2 if self.attribution.unit == "probability" else 1.0

    @property
    def can_zoom(self) -> bool:
        return bool(self.residual.max() > 1.5 * self._limit)

    def is_zoomed(self, look: Look) -> bool:
        is_crowded = self._named.max() < _SLIVERS * (self._named + self.residual).max()
        return self.can_zoom and bool(is_crowded if look.zoom is None else look.zoom)

    def chart(self, look: Look) -> Chart:
        explanation, greys = self.explanation, []
        if self.attribution.base_kind != "none":
            greys.append(Segment(palette.PRIOR, self.prior, base_name(self.attribution)))
        if self.absent.any():
            name = f"absent {token_noun(explanation.model.data)}s"
            greys.append(Segment(palette.ABSENT, self.absent, name))
        rest = Segment(palette.RESIDUAL, self.residual, REST)
        is_zoomed = self.is_zoomed(look)
        layers = [*self._feature_layers(look), *greys, *(self._cut(rest) if is_zoomed else [rest])]
        longest = float(np.sum([layer.lengths for layer in layers], axis=0).max())
        remarks = {
            "A label that is ruled out has no bar.": self.terms.ruled_out,
            "Zoomed: // marks a cut, so only the order of the ends is true.": is_zoomed,
            "Light: a feature's prior. Dark: its count.": look.split and self.terms.tally,
            CHANGED_REMARK: self.attribution.changed,
        }
        return Chart(
            headings=("", outcome_heading(explanation)),
            lines=list(self._lines()),
            layers=layers,
            axis=f"Evidence in {axis_of(self.attribution).unit}: the longest bar wins",
            high=max(longest, self._shortest) * 1.01,
            caption=lambda layer, line: self._caption(layers[layer], line),
            keys=[*self.keys, *(Key(layer.colour, layer.name) for layer in (*greys, rest))],
            remarks=[
                *doubt(self.attribution),
                *(remark for remark, applies in remarks.items() if applies),
            ],
        )

    def _lines(self) -> Iterator[Line]:
        explanation, before = self.explanation, self.explanation.before
        given = explanation.row.label if explanation.row else None
        for label in (explanation.model.labels[code] for code in self.drawn):
            was = "" if before is None else "new"
            was = outcome(before, label) if before and label in before.model.labels else was
            value, is_first = outcome(explanation, label), label == explanation.favourite
            badge = "yours" if label == given and not is_first else ""
            yield Line(str(label), value, "" if was == value else was, is_first, badge, label=label)

    def _feature_layers(self, look: Look) -> Iterator[Segment]:
        tally = self.terms.tally if look.split else None
        for key, feature, whole in zip(self.keys, self.features, self.focus, strict=True):
            layer = Segment(key.colour, whole, key.name, key.number, key.feature)
            if tally and (look.as_paper or not self.attribution.is_absent[feature]):
                prior = np.minimum(tally.prior_parts(np.array([feature]))[0, self.drawn], whole)
                yield layer._replace(colour=palette.lighter(key.colour), lengths=prior, name="")
                yield layer._replace(colour=palette.darker(key.colour), lengths=whole - prior)
            else:
                yield layer

    def _cut(self, rest: Segment) -> list[Segment]:
        """Cut the residuals into body, gap and tail, as short as keeps the bars in their order."""
        named, limit, kept = self._named, self._limit, np.minimum(self.residual, self._limit)
        totals = named + self.residual
        for ahead in range(len(kept) - 2, -1, -1):
            margin = min(totals[ahead] - totals[ahead + 1], limit / 3)
            end = named[ahead + 1] + kept[ahead + 1] + margin
            kept[ahead] = max(kept[ahead], end - named[ahead])
        gap = np.where(self.residual - kept > 1e-6, 0.1 * limit, 0.0)
        return [
            rest._replace(lengths=kept - 2 * gap),
            Segment(CLEAR, gap, number="//"),
            rest._replace(lengths=gap, name=""),
        ]

    def _caption(self, layer: Segment, line: int) -> list[str]:
        """Give the counts behind a segment, then its length."""
        attribution, explanation, code = self.attribution, self.explanation, int(self.drawn[line])
        label, tally = explanation.model.labels[code], self.terms.tally
        if code in self.terms.ruled_out:
            return [f"{ruling(explanation, label)}."]
        if layer.feature is not None:
            feature = explanation.features.position(layer.feature)
            facts = term_facts(attribution, feature, code)
            return [feature_name(explanation, feature), *facts, *doubt(attribution, feature)]
        length, facts = self.residual[line], ["Everything else: all other features, added up."]
        if layer.colour == palette.ABSENT:
            length, facts = self.absent[line], [f"All the {layer.name} together."]
        elif layer.colour == palette.PRIOR:
            length, facts = self.prior[line], [base_hint(attribution)]
            if tally:
                rows = f"{tally.sizes[code]:,} of the {counted(tally.sizes.sum(), 'training row')}"
                facts.append(f"{rows} are labelled {label}.")
        more = axis_of(attribution).distance(length)
        return [*facts, f"{more} more for {label} than for the lowest drawn."]


def focus_keys(attribution: Attribution, focus: Focus) -> list[Key]:
    features = attribution.explanation.features
    return [
        Key(palette.FOCUS[at], marked_name(attribution, features.position(name)), str(at + 1), name)
        for at, name in enumerate(focus)
        if name is not None
    ]


def _top_labels(explanation: Explanation, pinned: Iterable[Label | None]) -> Ints:
    ranking = explanation.ranking.tolist()
    wanted = [explanation.code(label) for label in pinned if label in explanation.model.labels]
    count = TOP_LABELS + (len(ranking) == TOP_LABELS + 1)  # a link to one more is as long as it
    chosen = list(dict.fromkeys([*ranking[:2], *wanted, *ranking]))[:count]
    return np.array([label for label in ranking if label in chosen])


def least_gain(attribution: Attribution, look: Look) -> float:
    default = 0.01 if attribution.unit in ("probability", "chance") else 0.2
    return default if look.least_gain is None else look.least_gain


def gain_chart(attribution: Attribution, look: Look) -> Chart:
    """Chart the features beyond the cut-off by gain; of many, the strongest either way."""
    explanation, gains, pair = attribution.explanation, attribution.parts, attribution.pair
    assert pair is not None
    axis, least = axis_of(attribution), least_gain(attribution, look)
    beyond = np.flatnonzero(np.abs(gains) > least + TIE)
    shown = np.sort(beyond[largest(np.abs(gains[beyond]), look.gain_lines)])
    shown = shown[largest(gains[shown])]
    codes, names = list(map(explanation.code, pair)), explanation.features.names
    if attribution.terms:
        lengths, sums = attribution.terms.terms(shown)[:, codes].T, [gain_sum(attribution)]
        title = f"Evidence in {axis.unit}: the gap between two bars is the gain"
    else:  # with no term for each label, the gain goes to the one that it favours
        lengths, sums = np.maximum([gains[shown], -gains[shown]], 0), []
        title = f"Effect on {axis.subject}"

    def line(feature: int) -> Line:
        gain = axis.change(attribution.true_parts[feature])
        return Line(feature_name(explanation, feature), gain, feature=names[feature])

    def caption(layer: int, place: int) -> list[str]:
        feature = shown[place]
        if attribution.terms:
            return term_facts(attribution, feature, codes[layer])
        return [feature_name(explanation, feature), f"{title}: {axis.change(gains[feature])}"]

    count = f"{counted(len(beyond), 'feature')} with a gain beyond ±{least:g}."
    return Chart(
        headings=("Feature", "Gain"),
        lines=list(map(line, shown)),
        layers=[Segment(palette.FOR, lengths[0]), Segment(palette.AGAINST, lengths[1])],
        axis=title,
        high=max(float(lengths.max(initial=0)), 0.1) * 1.01,
        caption=caption,
        keys=[
            Key(palette.FOR, f"{pair[0]} (upper bar)"),
            Key(palette.AGAINST, f"{pair[1]} (lower bar)"),
        ],
        remarks=[
            f"The {len(shown):,} strongest of {count}" if len(shown) < len(beyond) else count,
            *doubt(attribution),
            *sums,
        ],
        is_paired=True,
        is_percent=axis.is_probability,
    )


def gain_sum(attribution: Attribution) -> str:
    """Write the line that adds up, in the rounded figures too."""
    explanation, terms, pair = attribution.explanation, attribution.terms, attribution.pair
    assert terms is not None
    assert pair is not None
    if out := ruled_out_of_pair(attribution):
        return f"{'; '.join(ruling(explanation, label) for label in out)}, whatever the rest says."
    axis, total = axis_of(attribution), attribution.total
    parts = np.array(gain_parts(terms, explanation.present, *map(explanation.code, pair)))
    rounded = parts.round(axis.digits)
    shortfall = round(total, axis.digits) - rounded.sum()
    rounded[np.argmax((parts - rounded) * np.sign(shortfall))] += shortfall
    present, absent, prior = map(axis.change, rounded)
    ahead, behind = (
        label_name(explanation, label) for label in (pair if total > 0 else pair[::-1])
    )
    if abs(total) <= TIE:
        meaning = "the two labels are level"
    elif attribution.unit == "bits":
        meaning = f"{ahead} is {times(total)} likelier than {behind}"
    else:
        meaning = f"{ahead} is {axis.distance(total)} ahead of {behind}"
    start = "" if attribution.base_kind == "none" else f" + {base_name(attribution)} ({prior})"
    return (
        f"present features ({present}) + absent features ({absent}){start} "
        f"= total gain {with_unit(axis.change(total), axis.unit)} = {meaning}"
    )
