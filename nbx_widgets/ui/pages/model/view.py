"""The Model page and its report: the scores beside the trivial answer, and the choice of model."""

from collections.abc import Iterator

import numpy as np

from nbx_widgets.analysis.comparison import Comparison, compared
from nbx_widgets.analysis.expected import expected, learning_curve
from nbx_widgets.analysis.performance import (
    auc,
    detection,
    error_text,
    is_mostly_unlabelled,
    is_rare,
    number_performance,
    rarer_label,
    share,
)
from nbx_widgets.analysis.why_not.search import locked_by_default
from nbx_widgets.data.filters import example_filter
from nbx_widgets.data.tags import several_labels_note
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import counted
from nbx_widgets.models.built_in.choices import TITLES, choice_of, embedding_offer
from nbx_widgets.models.built_in.recipes import EMBEDDING, text_columns
from nbx_widgets.models.validation import is_copy, validation_of
from nbx_widgets.public.estimator import pipeline_obstacle
from nbx_widgets.ui.kit.controls import (
    button,
    cautions,
    empty,
    file_button,
    link,
    notes,
    offer,
    search_box,
    select,
    tabs,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.surface import STYLE_SHEET
from nbx_widgets.ui.pages.model import actions
from nbx_widgets.ui.pages.model.actions import ModelState, Scope
from nbx_widgets.ui.pages.model.cards import (
    against_actual,
    error_sizes,
    mixed_up,
    reliance,
    weakest_labels,
    when_to_trust,
)
from nbx_widgets.ui.pages.model.verdict import verdict_card
from nbx_widgets.ui.state import findings, lists, navigation
from nbx_widgets.ui.state.state import State
from nbx_widgets.views.assessment import estimate_text, estimated
from nbx_widgets.views.report.markup import static_page
from nbx_widgets.views.summary import data_summary, held_out_hint, threshold_note
from nbx_widgets.views.wording import capitalised, slice_text

JOBS = [findings.CHECKING, actions.TRACING, actions.COMPARING]

_NO_MATCH = "No row matches. Type a whole word, or a column, a sign such as = or >, and a value."
_NO_ROWS = "There are no labelled rows to score it on."
_ONLY_SEEN = "No score yet: the model may have been trained on all these rows. Add a test set."
_ALL_SEEN = "No test score: every test row is a training row."
_FEW = 50
_ENOUGH_FOUND = 0.7
_FLATTERED = "Edits can flatter this score. The Review page judges them fairly."
_CHOSEN = "These are the rows with a label, which may be harder than the rest."
_ABOUT = {
    "naive-bayes": "Counts which words and values go with each label. Follows edits at once.",
    "multinomial": "Counts too, but only what a text holds. Suits short texts.",
    "logistic": "Weighs all features together. Often the best on text.",
    "ridge": "A straight line for each column.",
    "boosting": "Many small trees. Often the best on numbers and categories.",
    EMBEDDING: "Reads texts for their meaning. Often the best on text, above all with few rows.",
}


def render(state: State, *, in_full: bool = False) -> Node:
    """Draw the page. `in_full` lists every label, and shows every tab at once."""
    scope = actions.scope(state)
    cards: list[Child] = []
    if scope and len(scope.record) and state.model.labels:
        cards += weakest_labels(state, scope, in_full), mixed_up(state, scope, in_full)
        cards.append(when_to_trust(state, scope, in_full) if scope.record.is_unseen else None)
    elif scope and len(scope.record):
        cards += error_sizes(state, scope), against_actual(scope)
    cards.append(reliance(state))
    top, about = (verdict_card(state), _scores(state)), _about(state)
    grid = el(".grid", cards)
    # A report's first page has to say what model this is.
    return el(".stack.cards", top, (about, grid) if in_full else (grid, about))


def save_model_report(state: State) -> State:
    """Offer the very tree that the screen draws as one file, without its controls."""
    shown = state.viewing(page="model")
    findings.check_now(shown)
    if is_mostly_unlabelled(state.model):
        learning_curve(state.model, state.choices.learnt)
    title = f"{state.data.name}: predicting {state.data.label_column}"
    made = state.picture_with_edits.edits
    edits = el("section.card", el("h2", "The training data was edited"), notes(made))
    note = el("p.remark", f"After {counted(len(made), 'edit')} to the data, listed at the end.")
    heading: list[Child] = [el("h1.title", title), note if made else None]
    if only := slice_text(state.model.data, actions.where(state)):
        heading.append(cautions([f"Below the verdict, the figures are only for some rows{only}."]))
    page = el(".stack.cards", heading, render(shown, in_full=True), edits if made else None)
    return state.offering("model.html", static_page(title, page.to_json({}), STYLE_SHEET))


def report_offer(state: State) -> Iterator[Node]:
    yield offer("Model report (HTML)", "The Model page, to send or print", Do(save_model_report))


def model_offer(state: State) -> Iterator[Node]:
    holds = "but no training row"
    if not state.model.capabilities.is_exact:
        holds = "and any rows that the model keeps"
    purpose = f"To predict elsewhere. It holds the vocabulary, {holds}"
    yield offer("The model (Python)", purpose, Do(actions.save_model))
    if obstacle := pipeline_obstacle(state.model):
        yield el("p.remark", obstacle)
    else:
        purpose = "The same predictions, where nbx_widgets is not installed"
        yield offer("A scikit-learn pipeline", purpose, Do(actions.save_pipeline))


def _scores(state: State) -> Node:
    scopes, test, base = actions.scopes(state), state.model.test, state.choices.base
    is_waiting = bool(validation_of(state.model).steps_left)
    add = file_button("Add a test set", Do(navigation.preview_upload, "test"), "button.control")
    doubts = lists.test_set_doubts(test, base) if test else ()
    several = several_labels_note(state.model.labels, state.data.label_column)
    waiting = "Copies of the model are being trained, to score it."
    if state.model.capabilities.is_pretrained:
        waiting = "The model is reading your rows, to be scored on them."
    nothing = _ONLY_SEEN if state.model.data.has_rows else _NO_ROWS
    return el(
        "section.card",
        el(
            ".scores",
            empty(waiting) if is_waiting else None,
            None if scopes or is_waiting else empty(nothing),
            None if is_waiting else _estimate(state),
            (_score(state, scope) for scope in scopes),
            el(".scope", _scope(state, scopes), None if lists.has_test(state) else add),
        ),
        _model_choice(state),
        cautions([actions.slice_problem(state), validation_of(base).failure, several, *doubts]),
        (el("p.remark", note) for note in (test.notes if test else ())),
        data_reveal=state.of(ModelState).slices_shown,
    )


def _estimate(state: State) -> Child:
    """Lead with the rows that have no label, while they are most."""
    if not is_mostly_unlabelled(state.model) or actions.where(state).strip():
        return None
    estimate = expected(state.model)
    if estimate is None or estimate.unknown_share == 1:
        return None
    figure = el("span.figure-big", f"About {estimated(estimate.accuracy)}")
    return el(
        ".score.estimate",
        el("p", figure, f" right on the {counted(estimate.rows, 'row')} without a label"),
        el("p.muted", f"An estimate, {estimate_text(estimate)}."),
    )


def _scope(state: State, scopes: list[Scope]) -> Child:
    chosen = actions.scope(state)
    if chosen is None and not state.model.data.has_rows:
        return None
    titles = {"training": "Training rows", "test": "Test rows"}
    which = tabs("segmented", titles, chosen and chosen.source, Do(actions.choose_source))
    data = state.model.data
    example = example_filter(data) if data.features.values else "with a word"
    box = search_box(state, "slice", "Only some rows", placeholder=f"Only some rows: {example}")
    return which if len(scopes) > 1 else None, box


def _rows_named(state: State, scope: Scope) -> str:
    model = state.model
    if scope.source == "test" and model.test is not None:
        rows = (
            f"{model.test.name}, by a copy with your edits" if is_copy(model) else model.test.name
        )
    elif model.capabilities.is_pretrained:
        rows = "your labelled rows"
    elif not scope.record.is_unseen:
        rows = "these rows: the model's own score"
    else:
        rows = f"rows that {'a copy of it' if model.is_prefit else 'it'} had not seen"
    return f"on {rows}" + slice_text(scope.record.table, scope.where)


def _rare_label(state: State, scope: Scope) -> Child:
    """Say how well two labels are told apart, as accuracy says little about a rare one."""
    record = scope.record
    if len(state.model.labels) != 2 or (area := auc(record)) is None:
        return None
    hint = "The chance that it ranks a row of one label above a row of the other. 0.5 is a guess."
    line: list[Child] = [el("span", f"Ranking (AUC) {area:.2f}.", title=hint, tabindex=0)]
    if is_rare(record, rare := rarer_label(record)):
        found, label = detection(record, rare), record.labels[rare]
        line.append(f" It finds {found.found:,} of the {found.found + found.missed:,} “{label}”.")
        suggested = (
            actions.suggestion(state)
            if scope.source == (actions.scope(state) or scope).source
            else None
        )
        if suggested and state.model.threshold is None and found.recall < _ENOUGH_FOUND:
            offer = link(f"Try a threshold of {suggested:.0%}", Do(actions.try_suggestion))
            line += " ", el("span.control", offer)
    return el("p.muted", line)


def _score(state: State, scope: Scope) -> Node:
    record, model, rows = scope.record, state.model, _rows_named(state, scope)
    if not len(record):
        reason = _ALL_SEEN if scope.source == "test" else "No row can be held out."
        return el(".score", empty(_NO_MATCH if scope.where.strip() else reason))
    trivial = actions.trivial_answer(state, scope)
    if model.labels:
        right, total = record.score
        answer = f"“{trivial.label}” gets {share(int(trivial.score), total)}"
        figure, meaning = share(right, total), f" right {rows}"
        mistakes = scope.rows("Mistakes", only="wrong", order="surest")
        see = link(
            f"See the {counted(total - right, 'mistake')}", Do(navigation.open_list, mistakes)
        )
        detail: Child = (
            f"{right:,} of {total:,}. ",
            el("span.control", see) if right < total else None,
        )
    else:
        score = number_performance(model, record)
        figure, meaning = error_text(score.error), f" off on average {rows}"
        answer = f"the average is off by {error_text(trivial.score)}"
        misses = Do(navigation.open_list, scope.rows("Largest misses", order="surest"))
        r2 = "" if np.isnan(score.r2) else f", R² {score.r2:.2f}"
        detail = (
            f"{counted(len(record), 'row')}{r2}. ",
            el("span.control", link("See the largest misses", misses)),
        )
    is_aside = scope.source == "training" and is_mostly_unlabelled(model)
    is_poor = trivial.is_unbeaten or trivial.is_level
    verb = "does not beat" if trivial.is_unbeaten else "hardly beats"
    is_flattered = (
        scope.source == "training" and bool(model.unedited) and not validation_of(model).obstacle
    )
    return el(
        ".score",
        el("p", el("b" if is_aside else "span.figure-big", figure), meaning),
        el(
            "p.wrong" if is_poor else "p.muted",
            f"Always answering {answer}",
            f", so the model {verb} that." if is_poor else ".",
        ),
        el("p.muted", detail),
        _rare_label(state, scope),
        None
        if record.is_unseen
        and not (model.capabilities.is_pretrained and scope.source == "training")
        else el("p.remark", "If it was trained on them, this is too good."),
        el("p.remark", "So few rows give only a rough figure.") if len(record) < _FEW else None,
        el("p.remark", _CHOSEN if is_aside else _FLATTERED) if is_flattered or is_aside else None,
    )


def _about(state: State) -> Node:
    model = state.model
    name = capitalised(getattr(model, "description", model.name))
    return el("p.remark.about", f"{name} · {data_summary(model)}. ", " ".join(_facts(state)))


def _facts(state: State) -> Iterator[str]:
    """Say in one line what would enable the parts that are left out."""
    model, data = state.model, state.model.data
    if reason := state.choices.base.why_estimated:
        yield f"{reason} Its reasons are estimates, by sampling."
    if not data.has_rows:
        yield "Open it with its labelled training rows to score it, see those rows and review them."
    elif model.capabilities.is_pretrained:
        yield "It is scored as it is. Your edits correct the data, and the model stays the same."
    elif not state.choices.base.trainer and validation_of(model).obstacle:
        yield (
            "It cannot be trained again here. A scikit-learn model can, which brings held-out "
            "scores and suspect labels, and lets it follow your edits."
        )
    elif not validation_of(model).obstacle:
        yield held_out_hint(model)
    if data.has_rows and data.edit_obstacle:
        yield "Edits, duplicates and similar rows need a table in memory, not one in Dask."
    if threshold := threshold_note(model):
        yield threshold


def _model_choice(state: State) -> Child:
    if not actions.model_choices(state):
        return None
    current, comparison = str(choice_of(state.model)), actions.current_comparison(state)
    # One that may start a download is only offered together with its size.
    names = tuple(compared(state.model.data))
    options = [(name, TITLES[name]) for name in names]
    is_shown = state.of(ModelState).shows_comparison
    choice = select("Built-in model", options, current, Do(actions.switch_model))
    compare = "Hide the comparison" if is_shown else "Compare models"
    return el(
        ".stack.model-choice",
        el(
            ".bar.control",
            el("label.value", "Model", choice),
            link(compare, Do(actions.toggle_comparison), aria_expanded=is_shown, key="compare"),
            _offer(state, comparison, current) if comparison else None,
        ),
        _why(state),
        _embedding_offer(state) if EMBEDDING not in names else None,
        _table(state, comparison, names, current) if is_shown else None,
    )


def _why(state: State) -> Child:
    if (why := state.choices.base.why_chosen) is None:
        return None
    back = why.other and _use(why.other, f"Use {TITLES[why.other]}", "link.control")
    aside = " That was without the threshold. " if state.model.threshold else " "
    aside = " That was before your edits. " if state.choices.learnt else aside
    return el("p.muted.why-chosen", why.reason, aside, back)


def _embedding_offer(state: State) -> Child:
    """Offer sentence embeddings for texts, but not for a table's names or remarks."""
    texts = {column.name for column in text_columns(state.model.data)}
    if not texts - locked_by_default(state.model):
        return None
    use = _use(EMBEDDING, "Use sentence embeddings", "link")
    return el(
        "p.muted.control",
        "A model that reads for meaning often does better. ",
        embedding_offer(),
        " ",
        use,
    )


def _loss_text(state: State, losses: Floats) -> str:
    if state.model.labels:
        return f"{share(int((losses == 0).sum()), len(losses))} right"
    return f"off by {error_text(float(losses.mean()))}"


def _use(name: str, text: str, look: str) -> Node:
    do, label = Do(actions.switch_model, name), f"Use {TITLES[name]}"
    return button(text, do, look, aria_label=label, data_working="Training")


def _offer(state: State, comparison: Comparison, current: str) -> Child:
    better = comparison.clearly_better(current)
    if better is None or (losses := comparison.losses(better)) is None:
        return None
    text = el("b", f"{TITLES[better]} does clearly better"), f": {_loss_text(state, losses)}."
    return el(
        ".bar.better", el("span", text), _use(better, "Use it", "button.primary"), role="status"
    )


def _table(
    state: State, comparison: Comparison | None, names: tuple[str, ...], current: str
) -> Child:
    def line(name: str) -> Node:
        losses, failure = (
            (comparison.losses(name), comparison.failures.get(name)) if comparison else (None, None)
        )
        waiting = "…" if actions.COMPARING.steps_left(state) and not failure else "no score"
        waiting = "retrain first" if state.is_behind else waiting
        use = el("span.muted", "in use") if name == current else _use(name, "Use", "link")
        return el(
            "tr",
            el("td", TITLES[name]),
            el("td.number", waiting if losses is None else el("b", _loss_text(state, losses))),
            el("td.muted.text", failure or _ABOUT[name]),
            el("td.control", None if failure else use),
            key=name,
        )

    how = "Each is scored on rows that it had not seen, held out in the same five parts."
    remark = "Retrain first, to compare them with your edits." if state.is_behind else how
    return el("table.facts.bare-rows.contest", map(line, names)), el("p.remark", remark)
