"""The explanation graph and the gain graph, from `charts` data to blocks of a drawing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbx_widgets.charts import palette
from nbx_widgets.charts.gains import DEFAULT_CUTOFF, gain_graph
from nbx_widgets.charts.graph import Graph, Key, explanation_graph, feature_caption
from nbx_widgets.charts.units import outcome, outcome_heading
from nbx_widgets.charts.wording import counted, signed
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation

from .bar_chart import Bar, BarChart, Row
from .drawing import Block
from .lettering import Swatch, legend, remark

_PRESENCE = "(P): present in the query. (A): absent from it."


@dataclass(frozen=True)
class LabelCharts:
    """Both charts come in parts, between which a page may break."""

    graph: Graph
    pair: tuple[Label, Label]

    @classmethod
    def of(
        cls,
        explanation: Explanation,
        focus: Sequence[str | None] | None,
        pair: tuple[Label, Label] | None,
        all_labels: bool,
        cut: bool | None,
    ) -> "LabelCharts":
        pair, row = pair or (explanation.favourite, explanation.contender), explanation.row
        pinned = [*pair, explanation.original.favourite, row.label if row else None]
        graph = explanation_graph(explanation, focus, cut=cut, all_labels=all_labels, pinned=pinned)
        return cls(graph, pair)

    def stacked(self) -> list[list[Block]]:
        graph = self.graph
        is_what_if = bool(graph.explanation.changes)
        parts = BarChart(
            self._label_rows(),
            ("Label", "Before → after" if is_what_if else outcome_heading(graph.explanation)),
            graph.units.graph_axis,
            graph.extent,
            thickness=26 if len(graph.drawn) <= 4 else 20 if len(graph.drawn) <= 20 else 15,
        ).blocks()
        entries = [(_swatch(key), f"{key.name} {key.presence}") for key in graph.keys]
        entries += [(Swatch(grey.colour), grey.name) for grey in graph.greys]
        remarks = [_PRESENCE, *graph.remarks()] if graph.keys else graph.remarks()
        if hidden := len(graph.explanation.labels) - len(graph.drawn):
            remarks.append(f"Not shown: {counted(hidden, 'other label')}.")
        parts[0].insert(0, legend(entries))
        parts[-1] += [remark(" ".join(remarks))] if remarks else []
        return parts

    def _label_rows(self) -> list[Row]:
        graph, explanation = self.graph, self.graph.explanation
        before = explanation.before if explanation.changes else None
        given = explanation.row.label if explanation.row else None
        lengths, marks, rows = graph.lengths, list(graph.marks()), []
        ends = np.cumsum(lengths, axis=0)
        starts = ends - lengths
        for row, label in enumerate(graph.labels):
            bars = [
                Bar(starts[at, row], ends[at, row], part.colour, "\n".join(graph.caption(at, row)))
                for at, part in enumerate(graph.segments)
                if part.kind != "break"
            ]
            chances = (outcome(e, label) for e in (before, explanation) if e)
            rows.append(
                Row(
                    f"{label} (given)" if label == given else str(label),
                    " → ".join(chances),
                    bars,
                    [(mark.x, mark.text, mark.colour) for mark in marks if mark.row == row],
                    bold=label == explanation.favourite,
                )
            )
        return rows

    def paired(self) -> list[list[Block]]:
        """Nothing, if no feature is beyond the cut-off."""
        explanation, colours = self.graph.explanation, (palette.FOR, palette.AGAINST)
        gains = gain_graph(explanation, *self.pair)
        if not gains.rows:
            return []
        swatches, rows = {key.feature: _swatch(key) for key in self.graph.keys}, []
        for row, terms in zip(gains.rows, gains.terms.T, strict=True):
            bars = []
            for lane, label in enumerate(self.pair):
                caption = feature_caption(explanation, row.feature, explanation.code(label))
                bars.append(Bar(0, terms[lane], colours[lane], "\n".join(caption), lane))
            name = f"{row.name} {row.presence}"
            rows.append(Row(name, signed(row.gain), bars, swatch=swatches.get(row.feature)))
        parts = BarChart(
            rows,
            ("Feature", "Gain"),
            self.graph.units.gain_axis,
            gains.extent,
            thickness=15,
            lanes=2,
        ).blocks()
        names = f"{self.pair[0]} (upper bar)", f"{self.pair[1]} (lower bar)"
        parts[0].insert(0, legend(zip(map(Swatch, colours), names, strict=True)))
        if len(rows) < gains.beyond_cutoff:
            beyond = f"{gains.beyond_cutoff:,} features with a gain beyond ±{DEFAULT_CUTOFF}"
            parts[-1].append(remark(f"The {len(rows)} strongest of {beyond}."))
        return parts


def _swatch(key: Key) -> Swatch:
    return Swatch(key.colour, str(key.number))
