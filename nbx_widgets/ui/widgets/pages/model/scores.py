"""How good the model is, beside the trivial answer; and what it cannot do."""

from collections.abc import Iterator

import numpy as np

from nbx_widgets.analysis.performance import auc, number_performance
from nbx_widgets.analysis.trade_offs import detection, is_rare, rarer_label
from nbx_widgets.data.filters import example_filter
from nbx_widgets.data.tags import several_labels_note
from nbx_widgets.ui.state import lists, scoring, uploads, view
from nbx_widgets.ui.state.scoring import Scope
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import cautions, empty, file_button, link, search_box, tabs
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.pages.model import choice
from nbx_widgets.views.summary import data_summary, error_text, held_out_hint, threshold_note
from nbx_widgets.views.wording import capitalised, counted, share, slice_text

_NO_MATCH = "No row matches. Type a whole word, or a column, a sign such as = or >, and a value."
_NO_ROWS = "There are no labelled rows to score it on."
_ONLY_SEEN = "No score yet: the model may have been trained on all these rows. Add a test set."
_ALL_SEEN = "No test score: every test row is a training row."
_FEW = 50
_ENOUGH_FOUND = 0.7
_FLATTERED = "Edits can flatter this score. The Review page judges them fairly."


def render(state: State) -> Node:
    scopes, test, base = scoring.scopes(state), state.model.test, state.choices.base
    is_waiting = bool(state.model.validation.steps_left)
    add = file_button("Add a test set", Do(uploads.receive, "test"), "button.control")
    doubts = uploads.doubts_about(test, base) if test else ()
    several = several_labels_note(state.model.labels, state.data.label_column)
    nothing = _ONLY_SEEN if state.model.data.has_rows else _NO_ROWS
    return el(
        "section.card",
        el(
            ".scores",
            empty("Copies of the model are being trained, to score it.") if is_waiting else None,
            None if scopes or is_waiting else empty(nothing),
            (_score(state, scope) for scope in scopes),
            el(".scope", _scope(state, scopes), None if lists.has_test(state) else add),
        ),
        choice.render(state),
        cautions([scoring.slice_problem(state), base.validation.failure, several, *doubts]),
        (el("p.remark", note) for note in (test.notes if test else ())),
    )


def _scope(state: State, scopes: list[Scope]) -> Child:
    chosen = scoring.scope(state)
    if chosen is None and not state.model.data.has_rows:
        return None
    titles = {"training": "Training rows", "test": "Test rows"}
    which = tabs("segmented", titles, chosen and chosen.source, Do(view.pick, "record"))
    data = state.model.data
    example = example_filter(data) if data.features.values else "with a word"
    box = search_box(state, "slice", "Only some rows", placeholder=f"Only some rows: {example}")
    return which if len(scopes) > 1 else None, box


def _rows_named(state: State, scope: Scope) -> str:
    model = state.model
    if scope.source == "test" and model.test is not None:
        rows = f"{model.test.name}, by a copy with your edits" if model.is_copy else model.test.name
    elif not scope.record.is_unseen:
        rows = "these rows: the model's own score"
    else:
        rows = f"rows that {'a copy of it' if model.is_users else 'it'} had not seen"
    return f"on {rows}" + slice_text(scope.record.table, scope.where)


def _rare_label(state: State, scope: Scope) -> Child:
    """Of two labels. Accuracy says little about one that few rows have."""
    record = scope.record
    if len(state.model.labels) != 2 or (area := auc(record)) is None:
        return None
    hint = "The chance that it ranks a row of one label above a row of the other. 0.5 is a guess."
    line: list[Child] = [el("span", f"Ranking (AUC) {area:.2f}.", title=hint, tabindex=0)]
    if is_rare(record, rare := rarer_label(record)):
        found, label = detection(record, rare), record.labels[rare]
        line.append(f" It finds {found.found:,} of the {found.found + found.missed:,} “{label}”.")
        suggested = (
            scoring.suggestion(state)
            if scope.source == (scoring.scope(state) or scope).source
            else None
        )
        if suggested and state.model.threshold is None and found.recall < _ENOUGH_FOUND:
            offer = link(f"Try a threshold of {suggested:.0%}", Do(scoring.try_suggestion))
            line += " ", el("span.control", offer)
    return el("p.muted", line)


def _score(state: State, scope: Scope) -> Node:
    record, model, rows = scope.record, state.model, _rows_named(state, scope)
    if not len(record):
        reason = _ALL_SEEN if scope.source == "test" else "No row can be held out."
        return el(".score", empty(_NO_MATCH if scope.where.strip() else reason))
    if model.labels:
        (right, total), trivial = record.score, _trivial_label(state, scope)
        figure, meaning = share(right, total), f" right {rows}"
        mistakes = scope.rows("Mistakes", only="wrong", order="surest")
        see = link(f"See the {counted(total - right, 'mistake')}", Do(view.open_list, mistakes))
        detail: Child = (
            f"{right:,} of {total:,}. ",
            el("span.control", see) if right < total else None,
        )
    else:
        score = number_performance(model, record)
        figure, meaning = error_text(score.error), f" off on average {rows}"
        own = float(np.abs(record.given - record.given.mean()).mean())
        baseline = own if scope.where.strip() else score.baseline
        trivial = baseline <= score.error, f"the average is off by {error_text(baseline)}"
        misses = Do(view.open_list, scope.rows("Largest misses", order="surest"))
        r2 = "" if np.isnan(score.r2) else f", R² {score.r2:.2f}"
        detail = (
            f"{counted(len(record), 'row')}{r2}. ",
            el("span.control", link("See the largest misses", misses)),
        )
    is_no_better, answer = trivial
    is_level = answer.endswith(f" {figure}")
    verb = "does not beat" if is_no_better else "hardly beats"
    is_flattered = scope.source == "training" and model.is_edited and not model.held_out_obstacle
    return el(
        ".score",
        el("p", el("span.figure-big", figure), meaning),
        el(
            "p.wrong" if is_no_better or is_level else "p.muted",
            f"Always answering {answer}",
            f", so the model {verb} that." if is_no_better or is_level else ".",
        ),
        el("p.muted", detail),
        _rare_label(state, scope),
        None
        if record.is_unseen
        else el("p.remark", "If it was trained on them, this is too good."),
        el("p.remark", "So few rows give only a rough figure.") if len(record) < _FEW else None,
        el("p.remark", _FLATTERED) if is_flattered else None,
    )


def _trivial_label(state: State, scope: Scope) -> tuple[bool, str]:
    """The commonest training label; but in a slice, the slice's own."""
    record, sizes = scope.record, state.model.data.sizes
    counts = np.bincount(record.given.astype(np.intp), minlength=len(record.labels))
    code = int(np.argmax(sizes if sizes.any() and not scope.where.strip() else counts))
    gets = share(int(counts[code]), len(record))
    return counts[code] >= record.score.right, f"“{record.labels[code]}” gets {gets}"


def about(state: State) -> Node:
    model = state.model
    name = capitalised(getattr(model, "description", model.name))
    return el("p.remark.about", f"{name} · {data_summary(model)}. ", " ".join(_facts(state)))


def _facts(state: State) -> Iterator[str]:
    """What would enable the parts that are left out, in one line."""
    model, data = state.model, state.model.data
    if reason := state.choices.base.why_estimated:
        yield f"{reason} Its reasons are estimates, by sampling."
    if not data.has_rows:
        yield "Open it with its labelled training rows to score it, see those rows and review them."
    elif state.choices.base.trainer is None and model.held_out_obstacle:
        yield (
            "It cannot be trained again here. A scikit-learn model can, which brings held-out "
            "scores and suspect labels, and lets it follow your edits."
        )
    elif not model.held_out_obstacle:
        yield held_out_hint(model)
    if data.has_rows and data.edit_obstacle:
        yield "Edits, duplicates and similar rows need a table in memory, not one in Dask."
    if threshold := threshold_note(model):
        yield threshold
