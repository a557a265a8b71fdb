"""The list of pages, with all that the shell needs to know about each."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from nbx_widgets.ui.kit.controls import button, empty
from nbx_widgets.ui.kit.elements import Do, Node, el
from nbx_widgets.ui.kit.surface import Dispatch
from nbx_widgets.ui.pages.explain import view as explain
from nbx_widgets.ui.pages.model import view as model
from nbx_widgets.ui.pages.predict import view as predict
from nbx_widgets.ui.pages.review import view as review
from nbx_widgets.ui.state import edits, labelling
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
    purpose: str = ""  # what it will show, for as long as there is no model; "" if it needs none
    render: Callable[[State], Node] | None = None
    widget: Callable[[Dispatch], PageWidget] | None = None  # in place of `render`
    exports: Sequence[Callable[[State], Iterable[Node]]] = ()  # its entries under Export
    jobs: Sequence[Job] = ()  # its long work, the most urgent first


PAGES = [
    Page(
        name="explain",
        title="Explain",
        purpose="why the model gives each row its label",
        widget=explain.ExplainWidget,
        exports=[explain.exports, model.report_offer],
    ),
    Page(
        name="model",
        title="Model",
        purpose="how good the model is, and whether more labels would help",
        render=model.render,
        exports=[model.report_offer, model.model_offer],
        jobs=model.JOBS,
    ),
    Page(
        name="review",
        title="Review",
        render=review.render,
        exports=[review.exports],
        jobs=review.JOBS,
    ),
    Page(
        name="predict",
        title="Predict",
        purpose="the model's labels for new rows",
        render=predict.render,
        exports=[model.model_offer, predict.exports],
    ),
]


def page_named(name: str) -> Page:
    """Find a page. Saved work may name one that does not exist, and then gets the first."""
    return next((page for page in PAGES if page.name == name), PAGES[0])


def lacks_model(state: State, page: Page) -> bool:
    return bool(page.purpose) and not state.has_model


def without_model(state: State, page: Page) -> Node:
    """Draw what takes a page's place until there is a model."""
    if not state.data.awaits_labels:
        return el("section.card", empty("The model is learning your labels."))
    return el(
        "section.card.no-model",
        el("h2", "No model yet"),
        el(
            "p", f"Label a few rows, with at least two labels. This page then shows {page.purpose}."
        ),
        button("Label rows", Do(labelling.open_tab), "button.primary"),
    )


def next_job(state: State) -> Job | None:
    """Find the most urgent long work: holding rows out, then the open page's, then the rest."""
    if labelling.is_open(state):  # a key would have to wait for each step
        return None
    if labelling.CATCHING_UP.steps_left(state):
        return labelling.CATCHING_UP
    if not state.has_model:
        return None
    pages = [page_named(state.view.page), *PAGES]
    jobs = [edits.HOLDING_OUT, *(job for page in pages for job in page.jobs)]
    return next((job for job in jobs if job.steps_left(state)), None)


def go_on(state: State, *_request: object) -> State:
    """Take the next step of long work. The arguments only tell one request from the next."""
    return job.step(state) if (job := next_job(state)) else state
