"""The dashboard: a header and a screen, around one session."""

from typing import Any

import ipywidgets

from nbx_widgets.public.explainer import Explainer
from nbx_widgets.ui.state.base import AnyState
from nbx_widgets.ui.state.session import Session

from .elements import Node, el
from .panels import data_drawer, export_drawer, header
from .screen import Screen
from .screens import SCREENS
from .surface import Frame, Surface


class Dashboard(ipywidgets.Box):  # type: ignore[misc]
    """What `dashboard` returns. Leave it at the end of a cell to show it."""

    def __init__(self, state: AnyState, explainer: Explainer) -> None:
        super().__init__()
        self._explainer: Explainer | None = explainer
        self.add_class("nbx")
        self._session = Session(state, self._show)
        self._frame = Frame()
        self._messages, self._header, self._drawer = (
            Surface(self._session.do, name) for name in ("messages", "header", "drawer")
        )
        self._screens: dict[type, Screen] = {}
        self._show(state)

    def __repr__(self) -> str:
        return f"<Dashboard: {self.explanation!r}>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With a picture, for readers who have no kernel: GitHub and nbconvert."""
        return {**super()._repr_mimebundle_(**options), "image/svg+xml": self.explanation.to_svg()}

    @property
    def explainer(self) -> Explainer:
        """The model on screen, edits included."""
        self._explainer = self._explainer or Explainer(self._session.state.choices.model)
        return self._explainer

    @property
    def data(self) -> Any:
        """The training data on screen, edits included."""
        return self.explainer.data

    @property
    def explanation(self) -> Any:
        """The explanation on screen, what-if changes included."""
        return self._session.state.choices.explanation

    def _show(self, state: AnyState) -> None:
        if self._explainer and self._explainer.model is not state.choices.model:
            self._explainer = None
        kind = type(state)
        if kind not in self._screens:
            self._screens[kind] = SCREENS[kind](self._session.do)
        screen = self._screens[kind]
        screen.show(state)
        self._header.show(header.render(state, screen.heading(state)))
        self._drawer.show(_drawer(state, screen))
        self._messages.show(header.render_message(state))
        self.children = self._frame, self._messages, self._header, self._drawer, screen.widget
        for other in self._screens.values():
            if other is not screen:
                other.hide()


def _drawer(state: AnyState, screen: Screen) -> Node:
    if state.view.menu == "data":
        return data_drawer.render(state, screen.uploads(state))
    if state.view.menu == "export":
        return export_drawer.render(screen.offers(state))
    return el("")
