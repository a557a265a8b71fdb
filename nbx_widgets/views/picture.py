"""One prediction as it is shown: all that the screen draws, and that an export repeats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.errors import NbxError
from nbx_widgets.views import palette
from nbx_widgets.views.chart import Chart
from nbx_widgets.views.gains import gain_chart
from nbx_widgets.views.graph import Graph
from nbx_widgets.views.look import Focus, Look
from nbx_widgets.views.pushes import Pair, Pushes
from nbx_widgets.views.stacks import rows_around, stacks
from nbx_widgets.views.verdict import Verdict, top_pair, verdict
from nbx_widgets.views.waterfall import waterfall

MOST_IN_FOCUS = len(palette.FOCUS)


@dataclass(frozen=True, eq=False)
class Picture:
    explanation: AnyExplanation
    focus: Focus
    pair: Pair | None  # the labels compared; None for a number
    look: Look
    edits: Sequence[str] = ()  # to the training data, a phrase each
    source: str | None = None  # which row of another table a typed query is

    @classmethod
    def as_in_papers(
        cls, explanation: AnyExplanation, focus: Iterable[str] | None = None
    ) -> "Picture":
        """What Python and the command line draw."""
        names = explanation.focus if focus is None else focus
        own = tuple(map(explanation.model.data.encoder.feature_named, names))
        if len(own) > MOST_IN_FOCUS or len(set(own)) < len(own):
            raise NbxError(f"The focus is a list of up to {MOST_IN_FOCUS} different features.")
        pair = top_pair(explanation) if explanation.model.labels else None
        if isinstance(explanation, OutputExplanation) and explanation.model.explains_lead:
            pair = explanation.labels
        return cls(explanation, own, pair, Look(stacked=True, as_paper=True))

    @cached_property
    def pushes(self) -> Pushes:
        return Pushes.of(self.explanation, self.pair)

    @property
    def has_terms(self) -> bool:
        """Whether each label has a term for each feature, and so a bar of its own."""
        return isinstance(self.explanation, Explanation)

    @property
    def has_rows_around(self) -> bool:
        explanation = self.explanation
        return isinstance(explanation, OutputExplanation) and len(rows_around(explanation)) > 0

    @cached_property
    def graph(self) -> Graph | None:
        """None while the waterfall is shown. With two labels, stacked bars are nearly equal."""
        explanation, stacked = self.explanation, self.look.stacked
        if not self.has_terms or not (
            len(explanation.model.labels) > 2 if stacked is None else stacked
        ):
            return None
        given = explanation.row.label if explanation.row else None
        pinned = [*(self.pair or ()), explanation.original.favourite, given]
        return Graph.of(self.pushes, self.focus, self.look, pinned)

    @cached_property
    def why(self) -> Chart:
        before = self.explanation.before
        if self.graph:
            return self.graph.chart(self.look, before if isinstance(before, Explanation) else None)
        threshold = self.explanation.model.threshold
        return waterfall(
            self.pushes, self.focus, Pushes.of(before, self.pair) if before else None, threshold
        )

    @cached_property
    def gains(self) -> Chart:
        return gain_chart(self.pushes, self.look)

    @cached_property
    def rows_around(self) -> Chart:
        explanation = self.pushes.explanation.original
        assert isinstance(explanation, OutputExplanation)
        return stacks(explanation, from_baseline=self.look.from_baseline)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict(self.explanation, self.pair)
