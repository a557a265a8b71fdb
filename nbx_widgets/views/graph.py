"""The explanation graph: one stacked bar a label."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.views import palette
from nbx_widgets.views.chart import CLEAR, Chart, Key, Layer, Line
from nbx_widgets.views.look import Focus, Look
from nbx_widgets.views.pushes import Pushes
from nbx_widgets.views.units import outcome, outcome_heading, ruling, units_of
from nbx_widgets.views.wording import CHANGED, CHANGED_REMARK, REST, counted, rows_fact, token_noun

TOP_LABELS = 6
_SLIVERS = 0.3  # of the longest bar; with less, the focus and the prior are hard to read


@dataclass(frozen=True, eq=False)
class Graph:
    """The lengths of the parts, by label drawn. They differ between labels by the true gains."""

    pushes: Pushes
    explanation: Explanation
    drawn: Ints  # label positions, top to bottom
    keys: Sequence[Key]
    features: Ints
    focus: Floats
    prior: Floats
    absent: Floats  # the absent tokens outside the focus, where they are the main cause
    residual: Floats

    @classmethod
    def of(
        cls, pushes: Pushes, focus: Focus, look: Look, pinned: Iterable[Label | None] = ()
    ) -> "Graph":
        """`pinned` are labels to draw even if they are not among the most probable."""
        explanation = pushes.explanation
        assert isinstance(explanation, Explanation)
        drawn = explanation.ranking if look.all_labels else _top_labels(explanation, pinned)
        keys = focus_keys(pushes, focus)
        features = explanation.positions([str(key.feature) for key in keys])
        # Labels that are ruled out get no bar, and the others are measured among themselves.
        is_in = ~np.isin(drawn, list(explanation.evidence.ruled_out))
        terms, prior, residual = explanation.bars(features, drawn[is_in])
        absent = np.zeros_like(residual)
        if not look.as_paper:
            # An absent token's term is long for every label, so only its differences are drawn.
            terms = terms - terms.min(axis=1, keepdims=True) * pushes.is_absent[features, None]
            if pushes.absence_leads:
                known = np.union1d(features, explanation.present)
                absent = explanation.bars(known, drawn[is_in]).residual
                residual = residual - absent - (residual - absent).min()
        placing = np.eye(len(drawn))[is_in]
        lengths = (own @ placing for own in (terms, prior, absent, residual))
        return cls(pushes, explanation, drawn, keys, features, *lengths)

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
        return 0.2 if self.explanation.unit == "probability" else 1.0

    @property
    def can_zoom(self) -> bool:
        return bool(self.residual.max() > 1.5 * self._limit)

    def is_zoomed(self, look: Look) -> bool:
        is_crowded = self._named.max() < _SLIVERS * (self._named + self.residual).max()
        return self.can_zoom and bool(is_crowded if look.zoom is None else look.zoom)

    def chart(self, look: Look, before: Explanation | None = None) -> Chart:
        explanation, units = self.explanation, units_of(self.explanation)
        greys = [Layer(palette.PRIOR, self.prior, units.prior_name)] * explanation.has_prior
        if self.absent.any():
            name = f"absent {token_noun(explanation.model.data)}s"
            greys.append(Layer(palette.ABSENT, self.absent, name))
        rest = Layer(palette.RESIDUAL, self.residual, REST)
        is_zoomed = self.is_zoomed(look)
        layers = [*self._feature_layers(look), *greys, *(self._cut(rest) if is_zoomed else [rest])]
        longest = float(np.sum([own.lengths for own in layers], axis=0).max())
        remarks = {
            "A label that is ruled out has no bar.": explanation.evidence.ruled_out,
            "Zoomed: // marks a cut, so only the order of the ends is true.": is_zoomed,
            "Light: a feature's prior. Dark: its count.": look.split and explanation.evidence.tally,
            CHANGED_REMARK: self.pushes.changed,
        }
        return Chart(
            headings=("", outcome_heading(explanation)),
            lines=list(self._lines(before)),
            layers=layers,
            axis=f"Evidence in {units.name}: the longest bar wins",
            high=max(longest, self._shortest) * 1.01,
            caption=lambda layer, line: self._caption(layers[layer], line),
            keys=[*self.keys, *(Key(layer.colour, layer.name) for layer in (*greys, rest))],
            remarks=[
                *self.pushes.doubt(),
                *(remark for remark, applies in remarks.items() if applies),
            ],
        )

    def _lines(self, before: Explanation | None) -> Iterator[Line]:
        explanation = self.explanation
        given = explanation.row.label if explanation.row else None
        for label in (explanation.labels[code] for code in self.drawn):
            was = "" if before is None else "new"
            was = outcome(before, label) if before and label in before.labels else was
            value, is_first = outcome(explanation, label), label == explanation.favourite
            badge = "yours" if label == given and not is_first else ""
            yield Line(str(label), value, was * (was != value), is_first, badge, label=label)

    def _feature_layers(self, look: Look) -> Iterator[Layer]:
        tally = self.explanation.evidence.tally if look.split else None
        for key, feature, whole in zip(self.keys, self.features, self.focus, strict=True):
            layer = Layer(key.colour, whole, key.name, key.number, key.feature)
            if tally and (look.as_paper or not self.pushes.is_absent[feature]):
                prior = np.minimum(tally.prior_parts(np.array([feature]))[0, self.drawn], whole)
                yield layer._replace(colour=palette.lighter(key.colour), lengths=prior, name="")
                yield layer._replace(colour=palette.darker(key.colour), lengths=whole - prior)
            else:
                yield layer

    def _cut(self, rest: Layer) -> list[Layer]:
        """The residuals as body, gap and tail, as short as keeps the bars in their order."""
        named, limit, kept = self._named, self._limit, np.minimum(self.residual, self._limit)
        totals = named + self.residual
        for ahead in range(len(kept) - 2, -1, -1):
            margin = min(totals[ahead] - totals[ahead + 1], limit / 3)
            end = named[ahead + 1] + kept[ahead + 1] + margin
            kept[ahead] = max(kept[ahead], end - named[ahead])
        gap = np.where(self.residual - kept > 1e-6, 0.1 * limit, 0.0)
        return [
            rest._replace(lengths=kept - 2 * gap),
            Layer(CLEAR, gap, number="//"),
            rest._replace(lengths=gap, name=""),
        ]

    def _caption(self, layer: Layer, line: int) -> list[str]:
        """The counts behind a segment, then its length."""
        explanation, code, units = (
            self.explanation,
            int(self.drawn[line]),
            units_of(self.explanation),
        )
        label, tally = explanation.labels[code], explanation.evidence.tally
        if code in explanation.evidence.ruled_out:
            return [f"{ruling(explanation, label)}."]
        if layer.feature is not None:
            feature = explanation.features.position(layer.feature)
            facts = feature_caption(explanation, feature, code)
            return [self.pushes.name(feature), *facts, *self.pushes.doubt(feature)]
        length, facts = self.residual[line], ["Everything else: all other features, added up."]
        if layer.colour == palette.ABSENT:
            length, facts = self.absent[line], [f"All the {layer.name} together."]
        elif layer.colour == palette.PRIOR:
            length, facts = self.prior[line], [units.prior_hint]
            if tally:
                rows = f"{tally.sizes[code]:,} of the {counted(tally.sizes.sum(), 'training row')}"
                facts.append(f"{rows} are labelled {label}.")
        return [*facts, f"{units.of(length)} more for {label} than for the lowest drawn."]


def feature_caption(explanation: Explanation, feature: int, code: int) -> list[str]:
    chosen, tally = np.array([feature]), explanation.evidence.tally
    term = explanation.evidence.terms(chosen)[0, code]
    if feature in explanation.evidence.ruled_out.get(code, ()):
        return [f"It rules out {explanation.labels[code]}."]
    if tally is None:
        return [f"{units_of(explanation).of(term)} for {explanation.labels[code]}."]
    count, size = int(tally.counts(chosen)[0, code]), int(tally.sizes[code])
    fact = "have this value"
    if explanation.features.is_token[feature]:
        verb = "lack" if explanation.slot_of(feature) is None else "have"
        fact = f"{verb} this {token_noun(explanation.model.data)}"
    prior = tally.prior_parts(chosen)[0, code]
    return [
        rows_fact(count, size, explanation.labels[code], fact),
        f"{term:.2f} bits: {prior:.2f} feature prior + {term - prior:.2f} count.",
    ]


def focus_keys(pushes: Pushes, focus: Focus) -> list[Key]:
    keys = []
    for place, name in enumerate(focus):
        if name is not None:
            feature = pushes.explanation.features.position(name)
            shown = pushes.name(feature) + CHANGED * (feature in pushes.changed)
            keys.append(Key(palette.FOCUS[place], shown, str(place + 1), name))
    return keys


def _top_labels(explanation: Explanation, pinned: Iterable[Label | None]) -> Ints:
    ranking = explanation.ranking.tolist()
    wanted = [explanation.code(label) for label in pinned if label in explanation.labels]
    count = TOP_LABELS + (len(ranking) == TOP_LABELS + 1)  # a link to one more is as long as it
    chosen = list(dict.fromkeys([*ranking[:2], *wanted, *ranking]))[:count]
    return np.array([label for label in ranking if label in chosen])
