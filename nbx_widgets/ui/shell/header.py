"""The header: what is open, the pages, undo and redo, and exports; and a message."""

from collections.abc import Iterator

from nbx_widgets.errors import counted
from nbx_widgets.ui.kit.controls import button, corrected_offers, link, offer, popup, tabs
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.shell import earlier, saving
from nbx_widgets.ui.shell.drawers import damage_text, earlier_text, resume_button
from nbx_widgets.ui.shell.pages import PAGES, go_on, lacks_model, next_job, page_named
from nbx_widgets.ui.state import edits, explaining, labelling, navigation
from nbx_widgets.ui.state.state import State
from nbx_widgets.work.decisions import to_settle


def render(state: State) -> Node:
    data, remarks = state.data, len(state.data.notes)
    is_demo = saving.demo_on_screen(state) is not None
    title = (
        el("h1.title", data.name, title=data.name),
        el("span.caret", aria_hidden=True),
        el("span.muted.name", f"predicts {data.label_column}"),
        el("span.badge.link", "Open your own") if is_demo and not state.work else None,
        el("span.badge", counted(remarks, "note")) if remarks else None,
    )
    opener = button(
        title,
        Do(navigation.choose_data),
        "open-data",
        aria_label=f"Data: {data.name}, predicts {data.label_column}",
        title="Open another file, add a test set, or read the notes on this data",
    )
    titles = {page.name: page.title for page in PAGES}
    working = "Scoring the rows"
    return el(
        "",
        el(
            ".top",
            opener,
            tabs(
                "pages",
                titles,
                page_named(state.view.page).name,
                Do(navigation.open_page),
                data_working=working,
            ),
            el(
                ".bar.nowrap.commands",
                _saved(state),
                _history("↶", "Undo", Do(navigation.undo), bool(state.past), "Ctrl+Z"),
                _history("↷", "Redo", Do(navigation.redo), bool(state.future), "Ctrl+Y"),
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
    if state.work or state.choices.waiting or (where and state.view.source):
        return el("span.saved", "Saved", title=f"Saved in {where or 'your download'}")
    return None


def _earlier(state: State) -> Child:
    if state.view.has_declined_earlier or state.view.drawer:
        return None
    if not state.saving.earlier:
        texts = [el("span.grows", damage_text(path)) for path in state.saving.damaged[:1]]
        close = button("Dismiss", Do(earlier.decline))
        return el(".bar.earlier", texts, close, role="status") if texts else None
    newest, *older = state.saving.earlier
    is_added = state.work and earlier.is_for_this_data(state, newest)
    effect = " It would be added to your edits here." if is_added else ""
    return el(
        ".bar.earlier",
        el("span.grows", f"You have earlier work: {earlier_text(newest)}.{effect}"),
        link(f"{len(older)} more", Do(navigation.choose_data)) if older else None,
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
    if not state.is_behind or labelling.is_open(state) or labelling.CATCHING_UP.steps_left(state):
        return None
    text = "The model is behind: it has not learnt your latest edits, as training it takes a while."
    retrain = button("Retrain", Do(edits.retrain), "button.primary", data_working="Training")
    return el(".bar.behind", el("span.grows", text), retrain, role="status")


def _back(state: State) -> Child:
    if not state.view.trail:
        return None
    left = state.view.trail[-1].view
    name = "the row before" if left.page == "explain" else page_named(left.page).title
    name = left.listed.title if left.listed else name
    return el(".back", link(f"‹ Back to {name}", Do(explaining.go_back), key="back"))


def render_message(state: State) -> Node:
    if state.message is None:
        return el("")
    text, is_failure = state.message
    return el(
        ".message" if is_failure else ".message.notice",
        el("span", text),
        button("Dismiss", Do(navigation.dismiss)),
        role="alert",
        popover="manual",
    )


def _exports(state: State) -> Iterator[Node]:
    """List the open page's downloads, and then the data and the work."""
    page = page_named(state.view.page)
    for exports in () if lacks_model(state, page) else page.exports:
        yield from exports(state)
    if not state.model.data.why_not_editable:
        yield from corrected_offers(state)
    if state.work or to_settle(state.choices.waiting):
        purpose = "Each decision: the old and the new, who made it and when"
        yield offer("List of changes (CSV)", purpose, Do(saving.save_changes))
    yield offer("Work in progress", "Your edits and decisions, to open later", Do(saving.save_work))


def render_job(state: State) -> Node:
    """Draw an unseen element which, once it is on the page, asks for a job's next step."""
    if (job := next_job(state)) is None:
        return el("")
    left = job.steps_left(state)
    ask = Do(go_on, job.title, left, id(state.model))
    return el("", painted=ask, data_working=f"{job.title}: {counted(left, 'step')} to go")
