"""An explanation as one page that needs no script and no network."""

from collections.abc import Sequence

from nbx_widgets.charts import palette
from nbx_widgets.charts.gains import gain_sum
from nbx_widgets.charts.trace import data_trace
from nbx_widgets.charts.verdict import verdict
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation

from .circumstances import circumstances
from .drawing import inline_svg
from .label_charts import LabelCharts
from .markup import render
from .quotations import rows_behind, shaded_sources


def report(
    explanation: Explanation,
    focus: Sequence[str | None] | None = None,
    *,
    pair: tuple[Label, Label] | None = None,
    all_labels: bool = False,
    cut: bool | None = None,
    edits: Sequence[str] = (),
) -> str:
    """What `svg.figure` shows for these arguments, then the query's text and training rows."""
    charts = LabelCharts.of(explanation, focus, pair, all_labels, cut)
    about = circumstances(explanation, edits)
    trace = data_trace(explanation.model.data, explanation, *charts.pair)
    sources = shaded_sources(trace)
    page = render(
        "labels.html.j2",
        about=about,
        verdict=verdict(explanation),
        verdict_before=about.before and verdict(about.before),
        pair=charts.pair,
        graph=[inline_svg(part) for part in charts.stacked()],
        hints=[grey.hint for grey in charts.graph.greys],
        gains=[inline_svg(part) for part in charts.paired()],
        gain_sum=gain_sum(explanation, *charts.pair),
        sources=sources,
        styles={
            part.shade.style for source in sources for part in (*source.text, *source.features)
        },
        problem=trace.problem,
        added=explanation.changes.add if explanation.changes else (),
        ignored=explanation.ignored,
        behind=list(rows_behind(charts.graph, charts.pair)),
        has_counts=explanation.evidence.tally is not None,
        palette=palette,
    )
    return str(page)
