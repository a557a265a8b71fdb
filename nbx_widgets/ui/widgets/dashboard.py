"""The dashboard: a header and four pages, around one session."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import ipywidgets

from nbx_widgets.public.explainer import Explainer
from nbx_widgets.ui.state import downloads, edits
from nbx_widgets.ui.state.saving.keeper import Keeper
from nbx_widgets.ui.state.session import Session
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets import drawers, header
from nbx_widgets.ui.widgets.elements import Node, el
from nbx_widgets.ui.widgets.figure import box
from nbx_widgets.ui.widgets.pages import listed, model, predict, review
from nbx_widgets.ui.widgets.pages.explain import ExplainPage
from nbx_widgets.ui.widgets.surface import Frame, Surface

_PAGES: Mapping[str, Callable[[State], Node]] = {
    "model": model.render,
    "review": review.render,
    "predict": predict.render,
}


class Dashboard(ipywidgets.Box):  # type: ignore[misc]
    """What `dashboard` returns. Leave it at the end of a cell to show it."""

    def __init__(self, state: State, explainer: Explainer, keeper: Keeper) -> None:
        super().__init__()
        self._explainer: Explainer | None = explainer
        self.add_class("nbx")
        self._session = Session(state, self._show, keeper.keep)
        self._keeper = keeper
        do = self._session.do
        self._messages, self._header, self._drawer, self._page = (
            Surface(do, name) for name in ("messages", "header", "drawer", "page")
        )
        self._folds = Surface(partial(do, is_asked=False), "folds")
        self._explain = ExplainPage(do)
        body = box("body", self._drawer, self._explain.widget, self._page)
        frame = Frame(asks_who=keeper.is_shared)
        frame.on_msg(self._greeted)
        self.children = frame, self._messages, self._header, body, self._folds
        self._show(self._session.state)

    def __repr__(self) -> str:
        return f"<Dashboard: {self.explanation!r}>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With a picture, for readers who have no kernel: GitHub and nbconvert."""
        picture = downloads.figure(self._session.state)
        return {**super()._repr_mimebundle_(**options), "image/svg+xml": picture}

    @property
    def explainer(self) -> Explainer:
        """The model on screen, edits included. If it is behind them, it is trained now."""
        model = edits.model_with_every_edit(self._session.state)
        if self._explainer is None or self._explainer.model is not model:
            self._explainer = Explainer(model)
        return self._explainer

    @property
    def data(self) -> Any:
        """The training data on screen, edits included."""
        return self._session.state.data

    @property
    def explanation(self) -> Any:
        """The explanation on screen, what-if changes included."""
        return self._session.state.explanation

    def _greeted(self, _frame: Frame, greeting: dict[str, Any], _buffers: object) -> None:
        """By a page that has just been drawn, or has got its connection back."""
        if greeting["viewer"]:
            self._keeper.meet(str(greeting["viewer"]))
            self._session.do(lambda state: state, is_asked=False)
        if greeting["was_away"]:
            _send_again(self)

    def _show(self, state: State) -> None:
        """Only what is open is worked out."""
        if self._explainer and self._explainer.model is not state.model:
            self._explainer = None
        drawer, page = state.view.drawer, el("")
        is_explaining = state.view.page == "explain" and not (drawer or state.view.listed)
        if is_explaining:
            self._explain.show(state)
        else:
            if not drawer:
                page = (listed.render if state.view.listed else _PAGES[state.view.page])(state)
            self._explain.hide()
        self._drawer.show(drawers.render(state) if drawer else el(""))
        self._page.show(page)
        self._header.show(header.render(state))
        self._messages.show(header.render_message(state))
        self._folds.show(header.render_folds(state))


def _send_again(part: object) -> None:
    """Updates that were under way when a connection dropped are lost without a word."""
    if isinstance(part, ipywidgets.Widget):
        names = [name for name in part.keys if not name.startswith("_")]
        _send_again([getattr(part, name) for name in names])
        part.send_state(names)
    elif isinstance(part, (list, tuple, dict)):
        for own in part.values() if isinstance(part, dict) else part:
            _send_again(own)
