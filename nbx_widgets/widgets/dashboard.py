"""The dashboard: the panels, laid out around one session."""

import ipywidgets

from ..core.dataset import Dataset
from ..core.explainer import Explainer
from ..core.explanation import Explanation
from ..state.session import Action, Session
from ..state.state import State
from .panel import Panel, Plain, box
from .panels import header, picker, selector, trace, training_rows, verdict, what_if
from .panels.compare import ComparePanel
from .panels.graph import GraphPanel
from .surface import StyleSheet
from .tabs import Tabs


class Dashboard(ipywidgets.Box):  # type: ignore[misc]
    """What `dashboard` returns. Leave it at the end of a cell to show it."""

    def __init__(self, model: Explainer, explanation: Explanation) -> None:
        self._session = Session(State.opening(model, explanation), self._show)
        do = self._do
        top = [
            Plain(do, "messages", header.render_message),
            Plain(do, "header", header.render),
            Plain(do, "picker", picker.render),
            Plain(do, "verdict", verdict.render),
            Plain(do, "switches", what_if.render),
        ]
        middle: list[Panel] = [GraphPanel(do), Plain(do, "selector", selector.render)]
        tabs = Tabs(
            do,
            {
                "compare": ("Compare labels", ComparePanel(do)),
                "rows": ("Training rows", Plain(do, "context", training_rows.render)),
                "trace": ("Data trace", Plain(do, "trace", trace.render)),
            },
        )
        self._panels: list[Panel] = [*top, *middle, tabs]
        self._show(self._session.state)
        main = box("main", *(panel.widget for panel in middle))
        super().__init__([StyleSheet(), *(panel.widget for panel in top), main, tabs.widget])
        self.add_class("nbx")

    def __repr__(self) -> str:
        return f"<Dashboard: {self.explanation!r}>"

    @property
    def explainer(self) -> Explainer:
        return self._session.state.model

    @property
    def data(self) -> Dataset:
        return self.explainer.data

    @property
    def explanation(self) -> Explanation:
        """The explanation on screen, what-if changes included."""
        return self._session.state.explanation

    def _do(self, action: Action) -> None:
        self._session.do(action)

    def _show(self, state: State) -> None:
        for panel in self._panels:
            panel.show(state)
