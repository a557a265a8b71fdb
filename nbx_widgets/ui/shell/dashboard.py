"""The dashboard widget, and the one place where the state changes and a failure is caught."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets

from nbx_widgets.data.types import RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.public.explanations import as_public
from nbx_widgets.ui.kit.elements import el
from nbx_widgets.ui.kit.figure import box
from nbx_widgets.ui.kit.surface import PageFrame, Surface
from nbx_widgets.ui.kit.table import listed_rows
from nbx_widgets.ui.messages import for_screen
from nbx_widgets.ui.pages.explain.actions import figure
from nbx_widgets.ui.shell import drawers, header, saving
from nbx_widgets.ui.shell.pages import PAGES, lacks_model, page_named, without_model
from nbx_widgets.ui.state import edits, explaining, labelling
from nbx_widgets.ui.state.pace import Pace
from nbx_widgets.ui.state.state import Action, Message, State
from nbx_widgets.work.record import File

_log = logging.getLogger("nbx_widgets")
_log.addHandler(logging.NullHandler())


class Session:
    """The current state, and the loop that an action goes through."""

    def __init__(self, state: State, show: Callable[[State], None], save: Action) -> None:
        self.state = save(state)
        self._show, self._save = show, save

    def do(self, action: Action, *, is_asked: bool = True) -> File | None:
        """Take a step, save it and show it. If it fails, show why and keep the state as it was.

        Returns the download that the step made, if any. A step that the user did not ask for
        leaves any message for them to read.
        """
        try:
            state = self.state
            state = action(labelling.pinned(replace(state, message=None)) if is_asked else state)
            state = self._save(state)
            self._show(state)
        except Exception as error:  # an exception in a widget callback would show nowhere
            state = replace(self._save(self.state), message=Message(_describe(error)))
            self._show(state)
        self.state = replace(state, download=None) if state.download else state
        return state.download


def _describe(error: Exception) -> str:
    if isinstance(error, NbxError):
        return for_screen(error)
    _log.exception("An action failed")
    return f"That did not work, and nothing has changed. {type(error).__name__}: {error}"


class Dashboard(ipywidgets.Box):  # type: ignore[misc]
    """The widget that `dashboard` returns. Leave it at the end of a cell to show it."""

    def __init__(
        self,
        explainer: Explainer,
        first_row: RowId | None = None,
        work: object = None,
        pace: Pace | None = None,
        path: Path | None = None,
    ) -> None:
        state = explaining.opening(explainer.model, first_row, pace or Pace())
        state = labelling.going_on(state) if first_row is None else state
        state, save = saving.with_saving(state, work, path)
        super().__init__()
        self._explainer: Explainer | None = explainer
        self.add_class("nbx")
        self._session = Session(state, self._show, save)
        self._autosaver = save.autosaver
        do = self._session.do
        self._messages, self._header, self._drawer, self._page = (
            Surface(do, name) for name in ("messages", "header", "drawer", "page")
        )
        self._job = Surface(partial(do, is_asked=False), "folds")
        self._page_widgets = {page.name: page.widget(do) for page in PAGES if page.widget}
        widgets = (page.widget for page in self._page_widgets.values())
        body = box("body", self._drawer, *widgets, self._page)
        frame = PageFrame(asks_who=self._autosaver.is_shared)
        frame.on_msg(self._greeted)
        self.children = frame, self._messages, self._header, body, self._job
        self._show(self._session.state)

    def __repr__(self) -> str:
        state = self._session.state
        return f"<Dashboard: {self.explanation if state.has_model else state.model!r}>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """Add a picture, for readers who have no kernel: GitHub and nbconvert."""
        state = self._session.state
        picture = {"image/svg+xml": figure(state)} if state.has_model else {}
        return {**super()._repr_mimebundle_(**options), **picture}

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
        state = self._session.state
        if not state.has_model:
            state = edits.retrain(state)
            state.data.need_rows()
        return as_public(state.explanation)

    def _greeted(self, _frame: PageFrame, greeting: dict[str, Any], _buffers: object) -> None:
        """Answer a page that has just been drawn, or has got its connection back."""
        if greeting["viewer"]:
            self._autosaver.set_viewer(str(greeting["viewer"]))
            self._session.do(lambda state: state, is_asked=False)
        if greeting["was_away"]:
            _send_again(self)

    def _show(self, state: State) -> None:
        """Draw the state. Only what is open is worked out."""
        if self._explainer and self._explainer.model is not state.model:
            self._explainer = None
        drawer, listed, page = state.view.drawer, state.view.listed, page_named(state.view.page)
        tree = el("")
        if not drawer and listed:
            tree = listed_rows(state, listed)
        elif not drawer and lacks_model(state, page):
            tree = without_model(state, page)
        elif not drawer and page.render:
            tree = page.render(state)
        for name, widget in self._page_widgets.items():
            if name == page.name and state.has_model and not (drawer or listed):
                widget.show(state)
            else:
                widget.hide()
        self._drawer.show(drawers.render(state) if drawer else el(""))
        self._page.show(tree)
        self._header.show(header.render(state))
        self._messages.show(header.render_message(state))
        self._job.show(header.render_job(state))


def _send_again(part: object) -> None:
    """Send every widget's state again, as a dropped connection loses updates silently."""
    if isinstance(part, ipywidgets.Widget):
        names = [name for name in part.keys if not name.startswith("_")]
        _send_again([getattr(part, name) for name in names])
        part.send_state(names)
    elif isinstance(part, (list, tuple, dict)):
        for child in part.values() if isinstance(part, dict) else part:
            _send_again(child)
