"""The tabs under the graph. Only the open one is worked out."""

from collections.abc import Mapping

from nbx_widgets.ui.state import view
from nbx_widgets.ui.state.base import AnyState

from .controls import button
from .elements import Do, el
from .panel import Panel, box
from .surface import Dispatch, Surface


class Tabs:
    def __init__(
        self, dispatch: Dispatch, tabs: Mapping[str, tuple[str, Panel]], banner: Panel | None = None
    ) -> None:
        """`tabs` gives each tab's title and panel, by the name it has in the state.

        A `banner` stands over whichever tab is open.
        """
        self._tabs = tabs
        self._strip = Surface(dispatch, "strip")
        self._banners = [banner] if banner else []
        panels = [*self._banners, *(panel for _, panel in tabs.values())]
        self.widget = box("tabs", self._strip, *(panel.widget for panel in panels))

    def show(self, state: AnyState) -> None:
        current = state.view.tab
        for panel in (*self._banners, self._tabs[current][1]):
            panel.show(state)
        for name, (_, panel) in self._tabs.items():
            panel.widget.layout.display = None if name == current else "none"
            if name != current:
                panel.hide()
        titles = (
            button(title, Do(view.reveal, name), "tab", role="tab", aria_selected=name == current)
            for name, (title, _) in self._tabs.items()
        )
        self._strip.show(el(".tab-list", titles, role="tablist", data_reveal=state.view.reveals))

    def hide(self) -> None:
        for _, panel in self._tabs.values():
            panel.hide()
