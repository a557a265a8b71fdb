"""The prediction in a sentence."""

from nbx_widgets.charts.networks import sentences
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.elements import Node, el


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
