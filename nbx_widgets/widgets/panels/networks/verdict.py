"""The prediction in a sentence."""

from ....charts.networks import sentences
from ....state.networks.state import NetworkState
from ...elements import Node, el


def render(state: NetworkState) -> Node:
    explanation = state.explanation
    headline, reason = sentences.verdict(explanation)
    style = "span.standing.wrong" if sentences.is_wrong(state.original) else "span.standing"
    what_if = el("span.badge", "What if") if explanation.before else None
    return el(
        "",
        el(".subject", el(style, sentences.standing(explanation))),
        el("p.sentence", what_if, el("b", headline), f": {reason}", aria_live="polite"),
    )
