"""Which built-in model is used, and how the others would do."""

from nbx_widgets.analysis.contest import Contest
from nbx_widgets.data.types import Floats
from nbx_widgets.models.built_in.choices import TITLES, choice_of
from nbx_widgets.ui.state import model_choice, view
from nbx_widgets.ui.state.model_choice import SHOWN
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, link, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.views.summary import error_text
from nbx_widgets.views.wording import share

_ABOUT = {
    "naive-bayes": "Counts which words and values go with each label. Follows edits at once.",
    "multinomial": "Counts too, but only what a text holds. Suits short texts.",
    "logistic": "Weighs all features together. Often the best on text.",
    "ridge": "A straight line for each column.",
    "boosting": "Many small trees. Often the best on numbers and categories.",
}


def render(state: State) -> Child:
    if not (names := model_choice.choices(state)):
        return None
    current, contest = str(choice_of(state.model)), model_choice.contest(state)
    options, is_shown = [(name, TITLES[name]) for name in names], state.is_on(SHOWN)
    choice = select("Built-in model", options, current, Do(model_choice.switch))
    compare = "Hide the comparison" if is_shown else "Compare models"
    return el(
        ".stack.model-choice",
        el(
            ".bar.control",
            el("label.value", "Model", choice),
            link(compare, Do(view.flip, SHOWN), aria_expanded=is_shown, key="compare"),
            _offer(state, contest, current) if contest else None,
        ),
        _why(state),
        _table(state, contest, names, current) if is_shown else None,
    )


def _why(state: State) -> Child:
    if (why := state.choices.base.why_chosen) is None:
        return None
    back = why.other and _use(why.other, f"Use {TITLES[why.other]}", "link.control")
    aside = " That was without the threshold. " if state.model.threshold else " "
    return el("p.muted.why-chosen", why.reason, aside, back)


def _score(state: State, losses: Floats) -> str:
    if state.model.labels:
        return f"{share(int((losses == 0).sum()), len(losses))} right"
    return f"off by {error_text(float(losses.mean()))}"


def _use(name: str, text: str, look: str) -> Node:
    do, label = Do(model_choice.switch, name), f"Use {TITLES[name]}"
    return button(text, do, look, aria_label=label, data_working="Training")


def _offer(state: State, contest: Contest, current: str) -> Child:
    better = contest.clearly_better(current)
    if better is None or (losses := contest.losses(better)) is None:
        return None
    text = el("b", f"{TITLES[better]} does clearly better"), f": {_score(state, losses)}."
    return el(
        ".bar.better", el("span", text), _use(better, "Use it", "button.primary"), role="status"
    )


def _table(state: State, contest: Contest | None, names: tuple[str, ...], current: str) -> Child:
    def line(name: str) -> Node:
        losses, failure = (
            (contest.losses(name), contest.failures.get(name)) if contest else (None, None)
        )
        waiting = "…" if model_choice.steps_left(state) else "no score"
        waiting = "retrain first" if state.is_behind else waiting
        use = el("span.muted", "in use") if name == current else _use(name, "Use", "link")
        return el(
            "tr",
            el("td", TITLES[name]),
            el("td.number", waiting if losses is None else el("b", _score(state, losses))),
            el("td.muted.text", failure or _ABOUT[name]),
            el("td.control", None if failure else use),
            key=name,
        )

    how = "Each is scored on rows that it had not seen, held out in the same five parts."
    remark = "Retrain first, to compare them with your edits." if state.is_behind else how
    return el("table.facts.bare-rows.contest", map(line, names)), el("p.remark", remark)
