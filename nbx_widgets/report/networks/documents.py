"""A network's explanation as one SVG figure, or as one page with no script and no network."""

from collections.abc import Sequence
from itertools import chain

from nbx_widgets.charts.networks import sentences
from nbx_widgets.charts.networks.neighbours import neighbours
from nbx_widgets.charts.networks.stacks import rows_around, stacks
from nbx_widgets.charts.networks.units import capitalised
from nbx_widgets.charts.networks.waterfall import waterfall
from nbx_widgets.charts.verdict import Verdict
from nbx_widgets.data.types import Ints
from nbx_widgets.errors import NbxError
from nbx_widgets.questions.explanations.outputs import OutputExplanation
from nbx_widgets.report.circumstances import Circumstances
from nbx_widgets.report.drawing import MUTED, Block, inline_svg, svg_file
from nbx_widgets.report.lettering import heading, notice, paragraph, remark
from nbx_widgets.report.markup import render

from .drawn import stack_blocks, waterfall_blocks

_COLUMNS = 4  # of features, beside the nearest rows; a page has no room for more


def figure(
    explanation: OutputExplanation,
    focus: Sequence[str] | None = None,
    *,
    rows: Ints | None = None,
    from_baseline: bool = False,
) -> str:
    """The verdict and the waterfall.

    Args:
        focus: The features that get a bar; else the largest.
        rows: Positions of rows to draw beneath, as stacked bars.
        from_baseline: Start those bars at the baseline that they share.
    """
    verdict, warning = sentences.verdict(explanation), sentences.warning(explanation)
    source = sentences.source(explanation.model)
    blocks = [remark(source), remark(sentences.standing(explanation)), Block(4)]
    if explanation.before:
        changes, was = sentences.changes(explanation), sentences.verdict(explanation.before)
        blocks.append(notice(f"What if: {'; '.join(changes)}. Before: {was.headline}."))
    blocks += [
        paragraph(verdict.headline, 18, bold=True),
        paragraph(capitalised(verdict.reason), 13),
        paragraph(sentences.method_text(explanation), colour=MUTED),
        *([notice(warning)] if warning else []),
        heading("Why this prediction"),
        *chain.from_iterable(waterfall_blocks(waterfall(explanation, focus))),
    ]
    if parts := _stacked(explanation, rows, from_baseline):
        blocks += [heading("Row by row"), *chain.from_iterable(parts)]
    return svg_file(blocks, f"What if: {verdict}" if explanation.before else str(verdict))


def rows_figure(explanation: OutputExplanation) -> str:
    """The figure of Izzo's paper: the twenty rows around this one, as signed stacked bars."""
    parts = _stacked(explanation, rows_around(explanation), from_baseline=False)
    if not parts:
        raise NbxError('chart="rows" draws the rows around a known one. Use explain_row.')
    source = sentences.source(explanation.model)
    method = paragraph(sentences.method_text(explanation), colour=MUTED)
    return svg_file([remark(source), method, Block(8), *chain.from_iterable(parts)], source)


def report(
    explanation: OutputExplanation,
    focus: Sequence[str] | None = None,
    *,
    rows: Ints | None = None,
    from_baseline: bool = False,
) -> str:
    """What `figure` shows, by default with the rows around this one; then its nearest rows."""
    model, before = explanation.model, explanation.before
    chart = waterfall(explanation, focus)
    about = Circumstances(
        sentences.source(model),
        sentences.standing(explanation),
        sentences.method_text(explanation),
        sentences.baseline_hint(explanation),
        before=None,
        changes=sentences.changes(explanation),
        is_edited=model.is_edited,
        edits=(),
    )
    names = [step.feature for step in chart.steps if step.feature][:_COLUMNS]
    rows = rows_around(explanation) if rows is None else rows
    headline, reason = sentences.verdict(explanation)
    page = render(
        "network.html.j2",
        about=about,
        verdict=Verdict(headline, capitalised(reason)),
        verdict_before=before and sentences.verdict(before),
        warning=sentences.warning(explanation),
        waterfall=[inline_svg(part) for part in waterfall_blocks(chart)],
        stacks=[inline_svg(part) for part in _stacked(explanation, rows, from_baseline)],
        nearest=neighbours(explanation, names) if len(model.data) else None,
    )
    return str(page)


def _stacked(
    explanation: OutputExplanation, rows: Ints | None, from_baseline: bool
) -> list[list[Block]]:
    if rows is None or not len(rows):
        return []
    chart = stacks(explanation, rows, from_baseline=from_baseline)
    return stack_blocks(chart, explanation.row.position if explanation.row else -1)
