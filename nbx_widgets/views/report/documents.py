"""An explanation as one SVG figure, or as one page that needs no script and no network."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.rows import FeatureContext
from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.views import attribution, palette
from nbx_widgets.views.attribution import term_facts
from nbx_widgets.views.chart import Chart, Key
from nbx_widgets.views.graph import focus_keys
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.report.markup import render
from nbx_widgets.views.report.svg import (
    MUTED,
    Block,
    chart_blocks,
    heading,
    inline_svg,
    notice,
    paragraph,
    remark,
    svg_file,
)
from nbx_widgets.views.summary import source
from nbx_widgets.views.trace import DataTrace, Shade, TextRun, data_trace, excerpt
from nbx_widgets.views.training_rows import Neighbours, neighbours
from nbx_widgets.views.verdict import sentence, standing, trust, verdict
from nbx_widgets.views.wording import value_text

_COLUMNS = 4  # of features, beside the nearest rows; a page has no room for more


def figure(picture: Picture, *, with_rows: bool = False) -> str:
    """The verdict and the charts; those of twenty rows only `with_rows`."""
    explanation, said = picture.explanation, picture.verdict
    blocks = [remark(source(explanation.model)), remark(_standing(picture)), Block(4)]
    if _is_edited(picture):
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
    explanation, trace = picture.explanation, data_trace(picture.attribution)
    sources = shaded_sources(trace)
    page = render(
        "report.html.j2",
        source=source(explanation.model),
        standing=_standing(picture),
        is_edited=_is_edited(picture),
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
        sides=picture.axis.sides,
        sources=sources,
        styles={part.shade.style for each in sources for part in (*each.text, *each.features)},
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


def _is_edited(picture: Picture) -> bool:
    return bool(picture.edits) or picture.explanation.model.whole.unedited is not None


def _standing(picture: Picture) -> str:
    return f"{picture.source}." if picture.source else standing(picture.explanation)


def _notes(picture: Picture) -> list[str]:
    method = attribution.method_text(picture.attribution)
    return [note for note in (trust(picture.explanation), method) if note]


def _changes(explanation: Explanation) -> list[str]:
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
    if picture.has_terms or not len(picture.explanation.model.data):
        return None
    names = [line.feature for line in picture.why.lines if line.feature]
    return neighbours(picture.attribution, names[:_COLUMNS])


ROWS_QUOTED = 3  # for each focus feature and label
_MOST_CELLS = 6


class Shaded(NamedTuple):
    text: str
    shade: Shade


class ShadedSource(NamedTuple):
    title: str
    text: Sequence[Shaded]
    features: Sequence[Shaded]  # where the text does not show what was taken from it


class QuotedRow(NamedTuple):
    id: str
    cells: Sequence[tuple[str, Sequence[TextRun]]]
    more_cells: int


class Group(NamedTuple):
    """One label's training rows that are like the query in one feature."""

    label: str
    caption: Sequence[str]
    rows: Sequence[QuotedRow]
    more_rows: int


def shaded_sources(trace: DataTrace) -> list[ShadedSource]:
    """Columns that the model does not read stay out, as a report is passed on to others."""
    sources = []
    for title, stretches, taken in ((s.title, s.stretches, s.taken) for s in trace.sources):
        if taken is not None:
            in_text = {None, *(stretch.slot for stretch in stretches)}
            rest = [TextRun(name, slot) for name, slot in taken if slot not in in_text]
            text, features = (
                [Shaded(part.text, trace.shade(part)) for part in parts]
                for parts in (stretches, rest)
            )
            sources.append(ShadedSource(title, text, features))
    return sources


def rows_behind(picture: Picture) -> Iterator[tuple[Key, list[Group]]]:
    """Yield a group of rows a label, for each focus feature that they can share with the query."""
    attribution, pair = picture.attribution, picture.pair or ()
    if not picture.has_terms or not picture.explanation.model.data.has_rows:
        return
    for key in focus_keys(attribution, picture.focus):
        feature = picture.explanation.features.position(str(key.feature))
        if context := _context(picture.explanation, feature):
            yield key, [_group(attribution, context, feature, label) for label in pair]


def _context(explanation: Explanation, feature: int) -> FeatureContext | None:
    features, slot = explanation.features, explanation.slot_of(feature)
    has_counts = explanation.label_terms and explanation.label_terms.tally
    if not features.is_token[feature] and (slot is None or not has_counts):
        return None
    return FeatureContext(
        explanation.model.data,
        int(features.first_slots[feature]) if slot is None else slot,
        holding=slot is not None,
        without=explanation.model.left_out,
    )


def _group(attribution: Attribution, context: FeatureContext, feature: int, label: Label) -> Group:
    code = attribution.explanation.code(label)
    rows, quoted = context.rows_of(code), []
    context.data.prefetch(rows[:ROWS_QUOTED])
    for row in rows[:ROWS_QUOTED].tolist():
        cells = list(excerpt(context.data, context.data.cells_of(row), [context.slot]))
        cells.sort(key=lambda cell: all(part.slot is None for part in cell[1]))  # marked first
        row_id = str(context.data.id_of(row))
        quoted.append(QuotedRow(row_id, cells[:_MOST_CELLS], len(cells[_MOST_CELLS:])))
    caption = term_facts(attribution, feature, code)
    return Group(str(label), caption, quoted, len(rows) - len(quoted))
