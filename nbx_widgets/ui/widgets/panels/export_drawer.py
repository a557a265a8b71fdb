"""The Export drawer: everything that can be downloaded."""

from collections.abc import Sequence

from nbx_widgets.ui.widgets.controls import button, drawer
from nbx_widgets.ui.widgets.elements import Node, el
from nbx_widgets.ui.widgets.screen import Offer


def render(offers: Sequence[Offer]) -> Node:
    cards = (
        button(
            (el("b", offer.title), el("span.muted", offer.purpose)),
            offer.do,
            "card",
            data_working="Writing the file",
        )
        for offer in offers
    )
    return drawer("Export", el(".cards", cards))
