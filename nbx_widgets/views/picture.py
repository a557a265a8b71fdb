"""One prediction as it is shown: all that the screen draws, and that an export repeats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation, Pair
from nbx_widgets.errors import NbxError
from nbx_widgets.views import palette
from nbx_widgets.views.attribution import Axis, axis_of
from nbx_widgets.views.chart import Chart, Focus, Look
from nbx_widgets.views.graph import Graph, gain_chart
from nbx_widgets.views.stacks import rows_around, stacks
from nbx_widgets.views.verdict import Verdict, verdict
from nbx_widgets.views.waterfall import waterfall

MOST_IN_FOCUS = len(palette.FOCUS)


@dataclass(frozen=True, eq=False)
class Picture:
    explanation: Explanation
    focus: Focus
    pair: Pair | None  # the labels compared; None for a number
    look: Look
    edits: Sequence[str] = ()  # to the training data, a phrase each
    source: str | None = None  # which row of another table a typed query is

    @classmethod
    def as_in_papers(
        cls, explanation: Explanation, focus: Iterable[str] | None = None
    ) -> "Picture":
        """Make the picture that Python and the command line draw."""
        names = explanation.focus if focus is None else [focus] if isinstance(focus, str) else focus
        drawn = tuple(map(explanation.model.data.featurizer.feature_named, names))
        if len(drawn) > MOST_IN_FOCUS or len(set(drawn)) < len(drawn):
            raise NbxError(f"The focus is a list of up to {MOST_IN_FOCUS} different features.")
        is_chosen = explanation.model.capabilities.unit == "log-odds"  # by the option labels=
        pair = explanation.output_labels if is_chosen else explanation.top_pair
        return cls(explanation, drawn, pair, Look(stacked=True, as_paper=True))

    @cached_property
    def attribution(self) -> Attribution:
        return Attribution.of(self.explanation, self.pair)

    @property
    def axis(self) -> Axis:
        return axis_of(self.attribution)

    @property
    def has_terms(self) -> bool:
        """Whether each label has a term for each feature, and so a bar of its own."""
        return self.attribution.terms is not None

    @property
    def has_rows_around(self) -> bool:
        if self.has_terms or self.explanation.model.capabilities.has_costly_parts:
            return False
        return len(rows_around(self.explanation)) > 0

    @cached_property
    def graph(self) -> Graph | None:
        """The stacked bars; None while the waterfall is shown."""
        explanation, is_stacked = self.explanation, self.look.stacked
        if is_stacked is None:  # of two labels, the two bars are nearly equal
            is_stacked = len(explanation.model.labels) > 2
        if not (is_stacked and self.has_terms):
            return None
        given = explanation.row.label if explanation.row else None
        pinned = [*(self.pair or ()), explanation.original.favourite, given]
        return Graph.of(self.attribution, self.focus, self.look, pinned)

    @cached_property
    def why(self) -> Chart:
        if self.graph:
            return self.graph.chart(self.look)
        original = self.explanation.before
        before = Attribution.of(original, self.pair) if original else None
        return waterfall(self.attribution, self.focus, before, self.explanation.model.threshold)

    @cached_property
    def gains(self) -> Chart:
        return gain_chart(self.attribution, self.look)

    @cached_property
    def rows_around(self) -> Chart:
        return stacks(self.attribution, from_baseline=self.look.from_baseline)

    @cached_property
    def verdict(self) -> Verdict:
        return verdict(self.explanation, self.pair)
