"""An explanation as text for a terminal."""

import re
from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ..charts import verdict
from ..charts.gains import gain_graph, gain_sum
from ..charts.graph import Graph, explanation_graph
from ..charts.wording import counted, percent, signed
from ..core.explainer import Explainer
from ..core.explanation import Explanation

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def plain(text: object, style: str = "") -> Text:
    """Users' text, with no power to steer the terminal or to be read as markup."""
    return Text(_CONTROL.sub(" ", str(text)), style=style)


def report(model: Explainer, explanation: Explanation) -> Iterator[RenderableType]:
    size = verdict.data_summary(len(model.data), len(model.labels), len(model.features))
    yield plain(f"{model.data.name} · {size} · {verdict.accuracy_summary(model.held_out)}", "dim")
    yield plain(verdict.standing(explanation))
    yield ""
    yield plain(verdict.verdict(explanation), "bold")
    yield plain(verdict.track_record(explanation, model.held_out))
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
    yield plain("(P) is present in the query, (A) absent. One more bit is twice as likely.", "dim")


def _table(first: str, *numeric: object) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(plain(heading), justify="right", overflow="fold")
    return table


def _bars(graph: Graph) -> Table:
    numbers = (f"[{key.number}]" for key in graph.keys)
    table = _table("Label; evidence in bits", "Probability", *numbers, "Prior", "Residual")
    for label, code, lengths in zip(graph.labels, graph.drawn, graph.lengths.T, strict=True):
        chance = percent(graph.explanation.shares[code])
        table.add_row(plain(label), chance, *(f"{length:.1f}" for length in lengths))
    return table


def _gains(explanation: Explanation) -> Table:
    pair, tally = (explanation.favourite, explanation.contender), explanation.evidence.tally
    table = _table("Feature; training rows that match the query", *(pair if tally else ()), "Gain")
    codes = explanation.ranking[:2]
    for row in gain_graph(explanation, *pair).rows:
        counts = []
        if tally:
            matching = tally.counts(
                explanation.positions([explanation.features.names[row.feature]])
            )
            counts = [f"{matching[0, code]:,} of {tally.sizes[code]:,}" for code in codes]
        table.add_row(plain(f"{row.name} {row.presence}"), *counts, signed(row.gain))
    return table
