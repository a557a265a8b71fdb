"""An explanation as one SVG figure, or as one page that needs no script and no network."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.explanations.outputs import OutputExplanation
from nbx_widgets.errors import NbxError
from nbx_widgets.views import methods, palette
from nbx_widgets.views.chart import Chart
from nbx_widgets.views.neighbours import Neighbours, neighbours
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.report.bar_chart import chart_blocks
from nbx_widgets.views.report.drawing import MUTED, Block, inline_svg, svg_file
from nbx_widgets.views.report.lettering import heading, notice, paragraph, remark
from nbx_widgets.views.report.markup import render
from nbx_widgets.views.report.quotations import rows_behind, shaded_sources
from nbx_widgets.views.summary import source
from nbx_widgets.views.trace import data_trace
from nbx_widgets.views.verdict import sentence, standing, trust, verdict
from nbx_widgets.views.wording import counted, value_text

_COLUMNS = 4  # of features, beside the nearest rows; a page has no room for more


def figure(picture: Picture, *, with_rows: bool = False) -> str:
    """The verdict and the charts; those of twenty rows only `with_rows`."""
    explanation, said = picture.explanation, picture.verdict
    blocks = [remark(source(explanation.model)), remark(_standing(picture)), Block(4)]
    if picture.edits or explanation.model.is_edited:
        listed = f": {'; '.join(picture.edits)}" if picture.edits else ""
        blocks.append(notice(f"The training data was edited{listed}."))
    if changes := _changes(explanation):
        was = verdict(explanation.original).headline
        blocks.append(notice(f"What if: {'; '.join(changes)}. Before: {was}."))
    blocks += [paragraph(said.headline, 18, bold=True), paragraph(sentence(said.reason), 13)]
    blocks += [paragraph(note, colour=MUTED) for note in _notes(picture)]
    for title, chart in _charts(picture, with_rows):
        blocks += [heading(title), *chain.from_iterable(chart_blocks(chart))]
    return svg_file(blocks, f"What if: {said}" if changes else str(said))


def rows_figure(picture: Picture) -> str:
    """The figure of Izzo's paper: the twenty rows around this one, as signed stacked bars."""
    if picture.explanation.row is None:
        raise NbxError('chart="rows" draws the rows around a known one. Use explain_row.')
    title, parts = source(picture.explanation.model), chart_blocks(picture.rows_around)
    notes = [paragraph(note, colour=MUTED) for note in _notes(picture)[-1:]]
    return svg_file([remark(title), *notes, Block(8), *chain.from_iterable(parts)], title)


def report(picture: Picture) -> str:
    """What `figure` shows, then the query's text and training rows."""
    explanation, trace = picture.explanation, data_trace(picture.pushes)
    sources = shaded_sources(trace)
    page = render(
        "report.html.j2",
        source=source(explanation.model),
        standing=_standing(picture),
        is_edited=bool(picture.edits) or explanation.model.is_edited,
        edits=picture.edits,
        changes=_changes(explanation),
        verdict=picture.verdict,
        reason=sentence(picture.verdict.reason),
        verdict_before=explanation.before and verdict(explanation.before),
        notes=_notes(picture),
        charts=[
            (title, list(map(inline_svg, chart_blocks(chart))))
            for title, chart in _charts(picture, with_rows=explanation.row is not None)
        ],
        sides=picture.pushes.side_names,
        sources=sources,
        styles={part.shade.style for own in sources for part in (*own.text, *own.features)},
        problem=trace.problem,
        added=explanation.changes.add if explanation.changes else (),
        ignored=explanation.ignored,
        behind=list(rows_behind(picture)),
        nearest=_nearest(picture),
        palette=palette,
    )
    return str(page)


def _charts(picture: Picture, with_rows: bool) -> Iterator[tuple[str, Chart]]:
    why, labels = picture.why, picture.explanation.model.labels
    if picture.graph and (hidden := len(labels) - len(why.lines)):
        why = replace(why, remarks=[*why.remarks, f"Not shown: {counted(hidden, 'other label')}."])
    yield "Why this prediction", why
    if picture.has_terms:
        yield "What separates two labels", picture.gains
    if with_rows and picture.has_rows_around:
        yield "Row by row", picture.rows_around


def _standing(picture: Picture) -> str:
    return f"{picture.source}." if picture.source else standing(picture.explanation)


def _notes(picture: Picture) -> list[str]:
    explanation = picture.pushes.explanation
    method = methods.method_text(explanation) if isinstance(explanation, OutputExplanation) else ""
    return [note for note in (trust(picture.explanation), method) if note]


def _changes(explanation: AnyExplanation) -> list[str]:
    was, changes = explanation.original.query.cells, explanation.changes
    if changes is None:
        return []
    return [
        *(f"“{name}” switched off" for name in changes.remove),
        *(f"“{name}” added" for name in changes.add),
        *(
            f"{column} changed from “{value_text(was.get(column))}” to “{value_text(cell)}”"
            for column, cell in changes.cells.items()
        ),
    ]


def _nearest(picture: Picture) -> Neighbours | None:
    explanation = picture.explanation
    if not isinstance(explanation, OutputExplanation) or not len(explanation.model.data):
        return None
    names = [line.feature for line in picture.why.lines if line.feature]
    return neighbours(explanation, names[:_COLUMNS])
