"""The header: what is open, the four pages, undo and redo, exports; and a message."""

from collections.abc import Iterator

from nbx_widgets.ui.state import background, downloads, edits, explaining, uploads, view
from nbx_widgets.ui.state.saving import earlier
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, link, popup, tabs
from nbx_widgets.ui.widgets.earlier_work import earlier_text, resume_button
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.offers import corrected_offers, model_offer, offer, prediction_offers
from nbx_widgets.ui.widgets.pages.model.report import save_model_report
from nbx_widgets.views.wording import counted

PAGES = {"explain": "Explain", "model": "Model", "review": "Review", "predict": "Predict"}


def render(state: State) -> Node:
    data, remarks = state.data, len(state.data.notes)
    is_demo = uploads.demo_on_screen(state) is not None
    title = (
        el("h1.title", data.name, title=data.name),
        el("span.caret", aria_hidden=True),
        el("span.muted.name", f"predicts {data.label_column}"),
        el("span.badge.link", "Open your own") if is_demo and not state.work else None,
        el("span.badge", counted(remarks, "note")) if remarks else None,
    )
    opener = button(
        title,
        Do(uploads.choose_data),
        "open-data",
        aria_label=f"Data: {data.name}, predicts {data.label_column}",
        title="Open another file, add a test set, or read the notes on this data",
    )
    working = "Scoring the rows"
    return el(
        "",
        el(
            ".top",
            opener,
            tabs("pages", PAGES, state.view.page, Do(view.open_page), data_working=working),
            el(
                ".bar.nowrap.commands",
                _saved(state),
                _history("↶", "Undo", Do(view.undo), bool(state.past), "Ctrl+Z"),
                _history("↷", "Redo", Do(view.redo), bool(state.future), "Ctrl+Y"),
                popup(state, "export", "Export", lambda: el(".results", _exports(state))),
            ),
            data_reveal=state.view.arrivals,
        ),
        _earlier(state),
        _behind(state),
        _back(state),
        data_unsaved=state.has_unsaved_edits,
        data_saved=bool(state.work and state.saving.where),
    )


def _saved(state: State) -> Child:
    where, problem = state.saving.where, state.saving.problem
    if state.has_unsaved_edits:
        text = f"Not saved: {problem or 'saving is off'}"
        return el("span.saved.name", text, title=f"{text}. Download your work from Export")
    if where and problem:
        return el("span.saved.apart", "Saved apart", title=f"{problem}. Saved in {where}")
    if state.work or (where and state.view.source):
        return el("span.saved", "Saved", title=f"Saved in {where or 'your download'}")
    return None


def _earlier(state: State) -> Child:
    if not state.saving.earlier or state.is_on(earlier.DECLINED) or state.view.drawer:
        return None
    newest, *older = state.saving.earlier
    instead = " It would take the place of your edits here." if state.work else ""
    return el(
        ".bar.earlier",
        el("span.grows", f"You have earlier work: {earlier_text(newest)}.{instead}"),
        link(f"{len(older)} more", Do(uploads.choose_data)) if older else None,
        resume_button(newest, "button.primary"),
        button("Not now", Do(earlier.decline)),
        role="status",
    )


def _history(sign: str, name: str, do: Do, is_possible: bool, keys: str) -> Node:
    return button(
        sign,
        do,
        "icon",
        disabled=not is_possible,
        aria_label=name,
        title=f"{name} ({keys})",
        data_shortcut=name.lower(),
        data_repeats=True,
    )


def _behind(state: State) -> Child:
    if not state.is_behind:
        return None
    text = "The model is behind: it has not learnt your latest edits, as training it takes a while."
    retrain = button("Retrain", Do(edits.retrain), "button.primary", data_working="Training")
    return el(".bar.behind", el("span.grows", text), retrain, role="status")


def _back(state: State) -> Child:
    if not state.view.trail:
        return None
    left = state.view.trail[-1].view
    name = left.listed.title if left.listed else PAGES[left.page]
    name = "the row before" if name == PAGES["explain"] else name
    return el(".back", link(f"‹ Back to {name}", Do(explaining.go_back), key="back"))


def _exports(state: State) -> Iterator[Node]:
    """Those of the open page, and then the data and the work."""
    if state.view.page == "explain":
        purpose = "On this row, to send or print. It quotes some training rows"
        yield offer("Report (HTML)", purpose, Do(downloads.save_report))
        yield offer("Figure (SVG)", "The verdict and the graphs", Do(downloads.save_figure))
        yield offer("Numbers (JSON)", "This explanation, for programs", Do(downloads.save_json))
    if state.view.page in ("explain", "model"):
        yield offer(
            "Model report (HTML)", "The Model page, to send or print", Do(save_model_report)
        )
    if state.view.page in ("model", "predict"):
        yield model_offer(state)
    if state.view.page == "predict" and state.view.new_rows:
        yield from prediction_offers()
    if not state.model.edit_obstacle:
        yield from corrected_offers(state)
    yield offer(
        "Work in progress", "Your edits and decisions, to open later", Do(downloads.save_work)
    )


def render_message(state: State) -> Node:
    if state.message is None:
        return el("")
    text, is_failure = state.message
    return el(
        ".message" if is_failure else ".message.notice",
        el("span", text),
        button("Dismiss", Do(view.dismiss)),
        role="alert",
        popover="manual",
    )


def render_folds(state: State) -> Node:
    """Nothing to see. Once it is on the page, it asks for the next step of the work in hand."""
    if (job := background.next_job(state)) is None:
        return el("")
    ask = Do(background.go_on, job.title, job.left, id(state.model))
    return el("", painted=ask, data_working=f"{job.title}: {counted(job.left, 'step')} to go")
