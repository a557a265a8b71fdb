"""An explanation as text for a terminal."""

import re
from collections.abc import Iterator

import numpy as np
from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from nbx_widgets.charts import verdict
from nbx_widgets.charts.gains import gain_graph, gain_sum
from nbx_widgets.charts.graph import Graph, explanation_graph
from nbx_widgets.charts.units import RULED_OUT, outcome, outcome_heading
from nbx_widgets.charts.wording import counted, signed
from nbx_widgets.questions.explanations.labels import Explanation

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
    yield plain(verdict.source(explanation.model), "dim")
    yield plain(verdict.standing(explanation))
    yield ""
    yield plain(verdict.verdict(explanation), "bold")
    yield plain(verdict.track_record(explanation))
    if explanation.ignored:
        yield plain(f"Ignored, as the model has never seen them: {', '.join(explanation.ignored)}")

    graph = explanation_graph(explanation, cut=False)
    yield _bars(graph)
    for key in graph.keys:
        yield plain(f"  [{key.number}] {key.name} {key.presence}")
    if hidden := len(explanation.labels) - len(graph.drawn):
        yield plain(f"  Not shown: {counted(hidden, 'less likely label')}.", "dim")
    yield _gains(explanation)
    yield plain(gain_sum(explanation, explanation.favourite, explanation.contender))
    yield plain(f"(P) is present in the query, (A) absent. {graph.units.graph_axis}.", "dim")


def _table(first: str, *numeric: object) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(plain(heading), justify="right", overflow="fold")
    return table


def _bars(graph: Graph) -> Table:
    explanation = graph.explanation
    prior = [graph.units.prior.capitalize()] if explanation.has_prior else []
    parts = [*(f"[{key.number}]" for key in graph.keys), *prior, "Residual"]
    table = _table(f"Label; evidence in {graph.units.name}", outcome_heading(explanation), *parts)
    digits = 1 if explanation.gains_are_odds else 2
    for label, lengths in zip(graph.labels, graph.lengths.T, strict=True):
        result = outcome(explanation, label)
        shown = [] if result == RULED_OUT else [f"{length:.{digits}f}" for length in lengths]
        table.add_row(plain(label), result, *shown)
    return table


def _gains(explanation: Explanation) -> Table:
    pair, tally = (explanation.favourite, explanation.contender), explanation.evidence.tally
    heading = "Feature; training rows that match the query" if tally else "Feature"
    table = _table(heading, *(pair if tally else ()), "Gain")
    codes = explanation.ranking[:2]
    for row in gain_graph(explanation, *pair).rows:
        counts = []
        if tally:
            matching = tally.counts(np.array([row.feature]))
            counts = [f"{matching[0, code]:,} of {tally.sizes[code]:,}" for code in codes]
        table.add_row(plain(f"{row.name} {row.presence}"), *counts, signed(row.gain))
    return table
