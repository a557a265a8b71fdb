"""An explanation as one figure."""

from collections.abc import Sequence
from itertools import chain

from nbx_widgets.charts.gains import gain_sum
from nbx_widgets.charts.verdict import verdict
from nbx_widgets.data.types import Label
from nbx_widgets.questions.explanations.labels import Explanation

from .circumstances import circumstances
from .drawing import MUTED, Block, svg_file
from .label_charts import LabelCharts
from .lettering import heading, notice, paragraph, remark


def figure(
    explanation: Explanation,
    focus: Sequence[str | None] | None = None,
    *,
    pair: tuple[Label, Label] | None = None,
    all_labels: bool = False,
    cut: bool | None = None,
    edits: Sequence[str] = (),
) -> str:
    """The verdict, the explanation graph and the gains, as an SVG document.

    Args:
        focus: Feature names by colour, where None leaves a colour free; else the default focus.
        pair: The labels to compare; else the favourite and the contender.
        all_labels: Draw the less likely labels too.
        cut: Cut long residuals short; None does so when they dominate.
        edits: What was changed in the training data, a phrase for each edit.
    """
    charts = LabelCharts.of(explanation, focus, pair, all_labels, cut)
    about, sentence = circumstances(explanation, edits), verdict(explanation)
    blocks = [remark(about.source), remark(about.standing), Block(4)]
    if about.is_edited:
        listed = f": {'; '.join(edits)}" if edits else ""
        blocks.append(notice(f"The training data was edited{listed}."))
    if about.before:
        was = verdict(about.before).headline
        blocks.append(notice(f"What if: {'; '.join(about.changes)}. Before: {was}."))
    blocks += [paragraph(sentence.headline, 18, bold=True), paragraph(sentence.reason, 13)]
    if about.record:
        blocks.append(paragraph(about.record, colour=MUTED))
    blocks += [
        heading("Why this prediction"),
        *chain.from_iterable(charts.stacked()),
        heading("What separates two labels"),
        *chain.from_iterable(charts.paired()),
        paragraph(gain_sum(explanation, *charts.pair)),
    ]
    return svg_file(blocks, f"What if: {sentence}" if about.before else str(sentence))
