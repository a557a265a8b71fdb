"""The screen for a model that is explained by contributions: a network or a regressor."""

from collections.abc import Sequence

from nbx_widgets.charts.networks import sentences
from nbx_widgets.ui.state.networks import downloads
from nbx_widgets.ui.state.networks.state import NetworkState
from nbx_widgets.ui.widgets.controls import hinted
from nbx_widgets.ui.widgets.elements import Child, Do
from nbx_widgets.ui.widgets.panel import Panel, Plain, box
from nbx_widgets.ui.widgets.panels.networks import (
    method,
    nearest,
    picker,
    selector,
    spread,
    verdict,
    what_if,
)
from nbx_widgets.ui.widgets.panels.networks.stacks import StacksPanel
from nbx_widgets.ui.widgets.panels.networks.waterfall import WaterfallPanel
from nbx_widgets.ui.widgets.screen import Heading, Offer
from nbx_widgets.ui.widgets.surface import Dispatch
from nbx_widgets.ui.widgets.tabs import Tabs


class NetworkScreen:
    def __init__(self, do: Dispatch) -> None:
        row = Plain(do, "picker", picker.render)
        sentence = Plain(do, "prediction", verdict.render)
        values = Plain(do, "switches", what_if.render)
        question = Plain(do, "method", method.render)
        waterfall, features = WaterfallPanel(do), Plain(do, "selector", selector.render)
        tabs = Tabs(
            do,
            {
                "stacks": ("Twenty rows at a time", StacksPanel(do)),
                "spread": ("Training values", Plain(do, "spread", spread.render)),
                "nearest": ("Nearest rows", Plain(do, "nearest", nearest.render)),
            },
        )
        self._panels: list[Panel] = [waterfall, sentence, values, question, features, row, tabs]
        self.widget = box(
            "screen",
            row.widget,
            box("verdict", sentence.widget),
            values.widget,
            question.widget,
            box("main", waterfall.widget, features.widget),
            tabs.widget,
        )
        self.widget.add_class("nbx-network")

    def show(self, state: NetworkState) -> None:
        for panel in self._panels:
            panel.show(state)

    def hide(self) -> None:
        for panel in self._panels:
            panel.hide()

    def heading(self, state: NetworkState) -> Heading:
        model, score = state.model, sentences.score_summary(state.model)
        size = hinted(sentences.size_summary(model), model.description)
        summary: Child = (size, " · ", hinted(*score)) if score else size
        return Heading(model.data.name, summary, model.data.notes)

    def offers(self, state: NetworkState) -> Sequence[Offer]:
        return [
            Offer(
                "Report (HTML)",
                "One page to send or print. It quotes the nearest training rows",
                Do(downloads.save_report),
            ),
            Offer("Figure (SVG)", "The waterfall and the twenty rows", Do(downloads.save_figure)),
            Offer("Numbers (JSON)", "Every contribution, for programs", Do(downloads.save_json)),
        ]

    def uploads(self, state: NetworkState) -> Child:
        return None
