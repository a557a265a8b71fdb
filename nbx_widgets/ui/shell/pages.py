"""The list of pages, with all that the shell needs to know about each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from nbx_widgets.ui.kit.elements import Node
from nbx_widgets.ui.kit.surface import Dispatch
from nbx_widgets.ui.pages.explain import view as explain
from nbx_widgets.ui.pages.model import view as model
from nbx_widgets.ui.pages.predict import view as predict
from nbx_widgets.ui.pages.review import view as review
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.state import Job, State


class PageWidget(Protocol):
    """A page that keeps widgets of its own, as one with a figure must."""

    widget: Any

    def show(self, state: State) -> None: ...

    def hide(self) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Page:
    name: str  # saved work holds it
    title: str
    render: Callable[[State], Node] | None = None
    widget: Callable[[Dispatch], PageWidget] | None = None  # in place of `render`
    exports: Sequence[Callable[[State], Iterable[Node]]] = ()  # its entries under Export
    jobs: Sequence[Job] = ()  # its long work, the most urgent first


PAGES = [
    Page(
        name="explain",
        title="Explain",
        widget=explain.ExplainWidget,
        exports=[explain.exports, model.report_offer],
    ),
    Page(
        name="model",
        title="Model",
        render=model.render,
        exports=[model.report_offer, model.model_offer],
        jobs=model.JOBS,
    ),
    Page(name="review", title="Review", render=review.render, jobs=review.JOBS),
    Page(
        name="predict",
        title="Predict",
        render=predict.render,
        exports=[model.model_offer, predict.exports],
    ),
]


def page_named(name: str) -> Page:
    """Find a page. Saved work may name one that does not exist, and then gets the first."""
    return next((page for page in PAGES if page.name == name), PAGES[0])


def next_job(state: State) -> Job | None:
    """Find the most urgent long work: holding rows out, then the open page's, then the rest."""
    pages = [page_named(state.view.page), *PAGES]
    jobs = [edits.HOLDING_OUT, *(job for page in pages for job in page.jobs)]
    return next((job for job in jobs if job.steps_left(state)), None)


def go_on(state: State, *_request: object) -> State:
    """Take the next step of long work. The arguments only tell one request from the next."""
    return job.step(state) if (job := next_job(state)) else state
