"""Users' own text in a report: the query shaded by gain, and training rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from nbx_widgets.analysis.context import FeatureContext
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.data.types import Label
from nbx_widgets.views.chart import Key
from nbx_widgets.views.graph import feature_caption, focus_keys
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.trace import DataTrace, Shade, Stretch, excerpt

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
    cells: Sequence[tuple[str, Sequence[Stretch]]]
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
            rest = [Stretch(name, slot) for name, slot in taken if slot not in in_text]
            text, features = (
                [Shaded(part.text, trace.shade(part)) for part in parts]
                for parts in (stretches, rest)
            )
            sources.append(ShadedSource(title, text, features))
    return sources


def rows_behind(picture: Picture) -> Iterator[tuple[Key, list[Group]]]:
    """For each focus feature that training rows can share with the query, a group a label."""
    explanation, pair = picture.pushes.explanation, picture.pair or ()
    if not isinstance(explanation, Explanation) or not explanation.model.data.has_rows:
        return
    for key in focus_keys(picture.pushes, picture.focus):
        feature = explanation.features.position(str(key.feature))
        if context := _context(explanation, feature):
            yield key, [_group(explanation, context, feature, label) for label in pair]


def _context(explanation: Explanation, feature: int) -> FeatureContext | None:
    features, slot = explanation.features, explanation.slot_of(feature)
    if not features.is_token[feature] and (slot is None or explanation.evidence.tally is None):
        return None
    return FeatureContext(
        explanation.model.data,
        int(features.first_slots[feature]) if slot is None else slot,
        holding=slot is not None,
        without=explanation.model.left_out,
    )


def _group(explanation: Explanation, context: FeatureContext, feature: int, label: Label) -> Group:
    code = explanation.code(label)
    rows, quoted = context.rows_of(code), []
    context.data.prefetch(rows[:ROWS_QUOTED])
    for row in rows[:ROWS_QUOTED].tolist():
        cells = list(excerpt(context.data, context.data.cells_of(row), [context.slot]))
        cells.sort(key=lambda cell: all(part.slot is None for part in cell[1]))  # marked first
        row_id = str(context.data.id_of(row))
        quoted.append(QuotedRow(row_id, cells[:_MOST_CELLS], len(cells[_MOST_CELLS:])))
    caption = feature_caption(explanation, feature, code)
    return Group(str(label), caption, quoted, len(rows) - len(quoted))
