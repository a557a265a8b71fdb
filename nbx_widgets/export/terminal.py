"""An explanation as text for a terminal."""

import math
import re
from collections.abc import Iterator

from rich import box
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from ..charts import verdict
from ..charts.gains import gain_graph, gain_sum
from ..charts.graph import Graph, explanation_graph
from ..charts.wording import counted, joined, percent, signed
from ..core.explanation import Explanation

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_SCORES = "Evidence and gains are parts of the model's own scores, not odds."


def plain(text: object, style: str = "") -> Text:
    """Users' text, with no power to steer the terminal or to be read as markup."""
    return Text(_CONTROL.sub(" ", str(text)), style=style)


def report(explanation: Explanation) -> Iterator[RenderableType]:
    model = explanation.explainer
    size = verdict.data_summary(len(model.data), len(model.labels), len(model.features))
    obstacle, row = model.counting_obstacle, explanation.row
    accuracy = "" if obstacle else f" · {verdict.accuracy_summary(model.held_out)}"
    yield plain(f"{model.data.name} · {size}{accuracy}", "dim")
    if obstacle and row and row.label is not None:
        yield plain(f"Row {row.id} is labelled {row.label}. It is not held out.")
    else:
        yield plain(verdict.standing(explanation))
    yield ""
    has_odds = explanation.gains_are_odds and math.isfinite(explanation.lead)
    yield plain(verdict.verdict(explanation) if has_odds else _without_odds(explanation), "bold")
    for code, names in explanation.ruled_out.items():
        reason = joined([f"“{name}”" for name in names]) or "its prior of zero"
        yield plain(f"{explanation.labels[code]} is ruled out by {reason}.")
    yield plain(obstacle or verdict.track_record(explanation, model.held_out))
    if explanation.ignored:
        yield plain(f"Ignored, as the model has never seen them: {', '.join(explanation.ignored)}")

    graph = explanation_graph(explanation, cut=False)
    yield _bars(graph)
    for key in graph.keys:
        yield plain(f"  [{key.number}] {explanation.describe(key.feature)} {key.presence}")
    if hidden := len(explanation.labels) - len(graph.drawn):
        yield plain(f"  Not shown: {counted(hidden, 'less likely label')}.", "dim")
    if math.isfinite(explanation.lead):
        yield _gains(explanation)
    if has_odds:
        yield plain(gain_sum(explanation, explanation.favourite, explanation.contender))
    unit = "One more bit is twice as likely." if explanation.gains_are_odds else _SCORES
    yield plain(f"(P) is present in the query, (A) absent. {unit}", "dim")


def _without_odds(explanation: Explanation) -> str:
    favourite, contender = explanation.favourite, explanation.contender
    if explanation.ruled_out:
        return f"{favourite}: every other label is ruled out."
    lead = f"its score is {explanation.lead:,.2f} above that of {contender}."
    if explanation.has_probabilities:
        return f"{favourite}, {percent(explanation.shares[explanation.ranking[0]])}: {lead}"
    return f"{favourite}: {lead} This model gives no probabilities."


def _table(first: str, *numeric: object) -> Table:
    table = Table(box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    table.add_column(plain(first), overflow="fold")
    for heading in numeric:
        table.add_column(plain(heading), justify="right", overflow="fold")
    return table


def _bars(graph: Graph) -> Table:
    explanation = graph.explanation
    parts = [*(f"[{key.number}]" for key in graph.keys), "Prior", "Residual"]
    shown = [at for at, part in enumerate(parts) if part != "Prior" or explanation.has_prior]
    unit, digits = (" in bits", 1) if explanation.gains_are_odds else ("", 2)
    outcome = "Probability" if explanation.has_probabilities else "Score"
    table = _table(f"Label; evidence{unit}", outcome, *(parts[at] for at in shown))
    scores = dict(zip(explanation.ranking.tolist(), explanation.scores, strict=True))
    for label, code, lengths in zip(graph.labels, graph.drawn, graph.lengths.T, strict=True):
        if code in explanation.ruled_out:  # its lengths are stand-ins
            table.add_row(plain(label), "ruled out")
            continue
        has_chance = explanation.has_probabilities
        result = percent(explanation.shares[code]) if has_chance else signed(scores[code])
        table.add_row(plain(label), result, *(f"{lengths[at]:.{digits}f}" for at in shown))
    return table


def _gains(explanation: Explanation) -> Table:
    pair, tally = (explanation.favourite, explanation.contender), explanation.evidence.tally
    heading = "Feature; training rows that match the query" if tally else "Feature"
    table = _table(heading, *(pair if tally else ()), "Gain")
    codes = explanation.ranking[:2]
    for row in gain_graph(explanation, *pair).rows:
        counts = []
        if tally:
            matching = tally.counts(
                explanation.positions([explanation.features.names[row.feature]])
            )
            counts = [f"{matching[0, code]:,} of {tally.sizes[code]:,}" for code in codes]
        name = f"{explanation.describe(row.feature)} {row.presence}"
        table.add_row(plain(name), *counts, signed(row.gain))
    return table
