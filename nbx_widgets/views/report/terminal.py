"""An explanation as text for a terminal."""

import re
from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.errors import counted
from nbx_widgets.views import attribution
from nbx_widgets.views.attribution import RULED_OUT, axis_of, base_name, outcome, outcome_heading
from nbx_widgets.views.graph import Graph
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.summary import source
from nbx_widgets.views.verdict import standing, trust
from nbx_widgets.views.wording import REST

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_ENDLESS_WORD = re.compile(r"(?<!\S)(\S{300})\S+")


def plain(text: object, style: str = "") -> Text:
    """Users' text, with no power to steer the terminal or to be read as markup."""
    clipped = _ENDLESS_WORD.sub(r"\1…", str(text))  # laying one out would take minutes
    return Text(_CONTROL.sub(" ", clipped), style=style)


def inert(text: str) -> str:
    """A file's content, for a terminal to show and not to obey."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in "\n\t" else " ", text)


def report(explanation: Explanation) -> Iterator[RenderableType]:
    picture = Picture.as_in_papers(explanation)
    yield plain(source(explanation.model), "dim")
    yield plain(standing(explanation))
    yield ""
    yield plain(picture.verdict, "bold")
    yield plain(trust(explanation))
    if explanation.ignored:
        yield plain(f"Ignored, as the model has never seen them: {', '.join(explanation.ignored)}")
    yield from map(plain, attribution.doubt(picture.attribution))
    if graph := picture.graph:
        yield _bars(graph)
        yield from (plain(f"  [{key.number}] {key.name}") for key in graph.keys)
        if hidden := len(explanation.model.labels) - len(graph.drawn):
            yield plain(f"  Not shown: {counted(hidden, 'less likely label')}.", "dim")
        yield _gains(picture, graph)
        yield plain(picture.gains.remarks[-1])
    else:
        table = _table("Feature and value", "Contribution")
        for line in picture.why.lines:
            table.add_row(plain(line.name), line.value, style="bold" if line.is_bold else None)
        yield table
        method = attribution.method_text(picture.attribution)
        yield from map(plain, filter(None, [picture.why.warning, method]))


def _table(first: str, *numeric: object) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(plain(heading), justify="right", overflow="fold")
    return table


def _bars(graph: Graph) -> Table:
    explanation, axis = graph.explanation, axis_of(graph.attribution)
    parts = {f"[{key.number}]": part for key, part in zip(graph.keys, graph.focus, strict=True)}
    if graph.attribution.base_kind != "none":
        parts[base_name(graph.attribution)] = graph.prior
    parts[REST] = graph.residual
    table = _table(f"Label; evidence in {axis.unit}", outcome_heading(explanation), *parts)
    digits = 1 if axis.unit == "bits" else axis.digits
    for at, label in enumerate(explanation.model.labels[code] for code in graph.drawn):
        result = outcome(explanation, label)
        shown = [f"{part[at]:.{digits}f}" for part in parts.values() if result != RULED_OUT]
        table.add_row(plain(label), result, *shown)
    return table


def _gains(picture: Picture, graph: Graph) -> Table:
    explanation, tally = graph.explanation, graph.terms.tally
    heading = "Feature; training rows that match the query" if tally else "Feature"
    table = _table(heading, *(picture.pair or () if tally else ()), "Gain")
    for line in picture.gains.lines:
        counts = []
        if tally:
            matching = tally.counts(explanation.positions([str(line.feature)]))[0]
            counts = [f"{matching[at]:,} of {tally.sizes[at]:,}" for at in explanation.ranking[:2]]
        table.add_row(plain(line.name), *counts, line.value)
    return table
