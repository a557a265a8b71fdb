"""The screen for a model that gives each label a score."""

from collections.abc import Sequence

from ...state.state import State
from ..elements import Child
from ..panel import Panel, Plain, box
from ..panels import picker, selector, summary, trace, training_rows, verdict, what_if
from ..panels.compare import ComparePanel
from ..panels.graph import GraphPanel
from ..screen import Heading, Offer
from ..surface import Dispatch
from ..tabs import Tabs


class LabelScreen:
    def __init__(self, do: Dispatch) -> None:
        query = Plain(do, "picker", picker.render)
        sentence = Plain(do, "prediction", verdict.render)
        record = Plain(do, "track-record", verdict.render_record)
        switches = Plain(do, "switches", what_if.render)
        graph, features = GraphPanel(do), Plain(do, "selector", selector.render)
        tabs = Tabs(
            do,
            {
                "compare": ("Compare labels", ComparePanel(do)),
                "rows": ("Training rows", Plain(do, "context", training_rows.render)),
                "trace": ("Data trace", Plain(do, "trace", trace.render)),
            },
        )
        # After an edit, the held-out record takes longest, so what needs it is drawn last.
        self._panels: list[Panel] = [graph, sentence, switches, features, record, query, tabs]
        self.widget = box(
            "screen",
            query.widget,
            box("verdict", sentence.widget, record.widget),
            switches.widget,
            box("main", graph.widget, features.widget),
            tabs.widget,
        )

    def show(self, state: State) -> None:
        for panel in self._panels:
            panel.show(state)

    def heading(self, state: State) -> Heading:
        return summary.heading(state)

    def offers(self, state: State) -> Sequence[Offer]:
        return []

    def uploads(self, state: State) -> Child:
        return None
