"""The data trace: from raw sources to features, with text coloured by its gain."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

import pandas as pd

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.data.columns import holds_tokens
from nbx_widgets.data.dataset import Dataset, Source
from nbx_widgets.data.schema.cells import cell_text
from nbx_widgets.errors import NbxError
from nbx_widgets.views import palette
from nbx_widgets.views.attribution import Axis, axis_of, with_unit
from nbx_widgets.views.wording import LINE_BREAK

SHOWN_CHARACTERS = 20_000
_EXCERPT_COLUMNS = 12
_EXCERPT_REACH = 160  # characters on either side of a token


class TextRun(NamedTuple):
    """A stretch of a cell's text."""

    text: str
    slot: int | None = None
    is_unknown: bool = False


class SourceFeature(NamedTuple):
    """A feature taken from a source."""

    name: str
    slot: int | None  # None if the model does not know it


@dataclass(frozen=True)
class TracedSource:
    title: str
    stretches: Sequence[TextRun]
    taken: Sequence[SourceFeature] | None  # None for a column that the model does not read
    url: str | None = None


class Shade(NamedTuple):
    """How a stretch of text is marked."""

    style: str  # "for", "against", "faint", "ignored" or "off"; empty between features
    colour: str = ""
    hint: str = ""


@dataclass(frozen=True)
class DataTrace:
    sources: Sequence[TracedSource]
    union: Sequence[SourceFeature]
    gains: Mapping[int, float]  # by slot, for those that the query holds
    axis: Axis
    problem: str | None = None

    @cached_property
    def _strongest(self) -> float:
        return max(abs(gain) for gain in (0, *self.gains.values()) if math.isfinite(gain)) or 1

    def shade(self, stretch: TextRun) -> Shade:
        if stretch.is_unknown:
            return Shade("ignored", hint="Unknown to the model, so ignored.")
        if stretch.slot is None:
            return Shade("")
        if stretch.slot not in self.gains:
            return Shade("off", hint="Switched off in the what-if.")
        gain = self.gains[stretch.slot]
        strength = min(max(gain / self._strongest, -1), 1)
        style = "faint" if abs(strength) < 0.1 else "for" if gain > 0 else "against"
        return Shade(style, tint(strength), with_unit(self.axis.change(gain), self.axis.unit))


def tint(strength: float) -> str:
    """Pick the colour for a strength from -1, wholly against, to 1."""
    opacity = round(115 * abs(strength) ** 0.75)
    return f"{palette.FOR if strength > 0 else palette.AGAINST}{opacity:02x}"


def stretches(
    data: Dataset, column: str, cell: object, keep: Callable[[int | None], bool] = lambda _: True
) -> list[TextRun]:
    """A cell's text, cut at the tokens whose slot `keep` accepts."""
    text, spans = data.featurizer.columns[column].locate(
        cell[:SHOWN_CHARACTERS] if isinstance(cell, str) else cell
    )
    result, cursor, breaks = [], 0, {found.start() for found in LINE_BREAK.finditer(text)}
    for start, end, piece in spans:
        slot = data.featurizer.slot(column, piece)
        start = max(start, cursor)  # pairs of Chinese characters overlap
        if start < end and keep(slot) and start - 1 not in breaks:
            result += [TextRun(text[cursor:start]), TextRun(text[start:end], slot, slot is None)]
            cursor = end
    rest = len(cell) - SHOWN_CHARACTERS if isinstance(cell, str) else 0
    result.append(TextRun(text[cursor:] + (f" … and {rest:,} more characters" if rest > 0 else "")))
    return [part._replace(text=LINE_BREAK.sub("\n", part.text)) for part in result if part.text]


def shading(attribution: Attribution) -> DataTrace:
    """A trace with no sources, which can still shade a text."""
    explanation = attribution.explanation
    gains = attribution.true_parts[explanation.present].tolist()
    by_slot = dict(zip(explanation.query.slots.tolist(), gains, strict=True))
    return DataTrace((), (), by_slot, axis_of(attribution))


def data_trace(attribution: Attribution) -> DataTrace:
    explanation = attribution.explanation
    data, cells = explanation.model.data, explanation.query.cells
    sources = list(_column_sources(data, cells))
    problem = None
    try:
        sources = [*_users_sources(data, explanation), *sources]
    except Exception as error:  # an application's fault must not take the other sources with it
        problem = f"The trace function failed on this row: {type(error).__name__}: {error}"
    union = list(dict.fromkeys(taken for source in sources for taken in source.taken or ()))
    return replace(shading(attribution), sources=sources, union=union, problem=problem)


def _column_sources(data: Dataset, cells: Mapping[str, object]) -> Iterator[TracedSource]:
    for name, column in data.featurizer.columns.items():
        cell = cells.get(name)
        taken = [
            _taken(data, piece if holds_tokens(column.kind) else f"{name} = {piece}", slot)
            for piece in column.pieces(cell)
            for slot in [data.featurizer.slot(name, piece)]
        ]
        url = _link(data, name, cell_text(cell))
        yield TracedSource(name, stretches(data, name, cell), list(dict.fromkeys(taken)), url)
    for name, cell in cells.items():
        text = cell_text(cell).strip()
        is_shown_elsewhere = name in (data.label_column, data.id_column) and name not in data.links
        if text and name not in data.featurizer.columns and not is_shown_elsewhere:
            shown = [TextRun(text[:SHOWN_CHARACTERS])]
            yield TracedSource(name, shown, None, _link(data, name, text))


def _users_sources(data: Dataset, explanation: Explanation) -> Iterator[TracedSource]:
    if data.trace is None:
        return
    cells = {**dict.fromkeys(data.column_names, ""), **explanation.query.cells}
    row = data.for_programs(pd.DataFrame([cells], dtype=object)).astype(object).iloc[0]
    row.name = explanation.row.id if explanation.row else None
    for source in data.trace(row):
        if not isinstance(source, Source) or isinstance(source.features, str):
            raise NbxError("it must return a list of Source(title, raw, [features], url)")
        taken = [
            _taken(data, name, slot)
            for name in map(str, source.features)
            for slot in data.featurizer.slots_named(name) or [None]  # type: ignore[list-item]
        ]
        is_web = str(source.url).lower().startswith(("http://", "https://"))
        raw = [TextRun(cell_text(source.raw)[:SHOWN_CHARACTERS])]
        url = source.url if is_web else None
        yield TracedSource(str(source.title), raw, list(dict.fromkeys(taken)), url)


def _taken(data: Dataset, name: str, slot: int | None) -> SourceFeature:
    return SourceFeature(name if slot is None else data.features.describe(slot), slot)


def _link(data: Dataset, column: str, text: str) -> str | None:
    if column not in data.links or not text.strip():
        return None
    return data.links[column].replace("{}", quote(text.strip(), safe=""))


def excerpt(
    data: Dataset, cells: Mapping[str, object], marked: Collection[int]
) -> Iterator[tuple[str, list[TextRun]]]:
    """A row's feature cells, long ones cut down to the neighbourhood of the marked slots."""
    features = data.features
    with_marks = {features.columns[features.of_slot[slot]] for slot in marked}
    columns = list(data.featurizer.columns)
    later = [column for column in columns[_EXCERPT_COLUMNS:] if column in with_marks]
    for column in columns[:_EXCERPT_COLUMNS] + later:
        parts = stretches(data, column, cells.get(column), lambda slot: slot in marked)
        if parts:
            yield column, [_trimmed(part, at, len(parts)) for at, part in enumerate(parts[:15])]


def _trimmed(stretch: TextRun, place: int, count: int) -> TextRun:
    text, reach = stretch.text, _EXCERPT_REACH
    if len(text) <= 2 * reach:
        return stretch
    head = text[: 2 * reach if count == 1 else reach] if place > 0 or count == 1 else ""
    tail = text[-reach:] if place < count - 1 else ""
    return stretch._replace(text=f"{head} … {tail}")
