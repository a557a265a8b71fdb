"""The Predict page: where rows can come from, and then the table of their predictions."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.explanation import Explanation
from nbx_widgets.analysis.predictions import needs_person
from nbx_widgets.errors import counted
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.kit.controls import (
    breakable,
    button,
    cautions,
    described,
    file_button,
    link,
    offer,
    popup,
    select,
    tabs,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.findings import findings_list
from nbx_widgets.ui.kit.table import TableColumn, answer_columns, row_table
from nbx_widgets.ui.pages.predict import actions
from nbx_widgets.ui.pages.predict.actions import PredictState
from nbx_widgets.ui.state import findings, labelling, lists, navigation
from nbx_widgets.ui.state.state import NewTable, RowList, State
from nbx_widgets.views.assessment import NOT_ON_RECORD
from nbx_widgets.views.summary import threshold_note
from nbx_widgets.views.verdict import causes_in_brief

_WORKING = "Predicting"


def render(state: State) -> Node:
    new = state.view.new_rows
    return _sources(state) if new is None else _predictions(state, new)


def _sources(state: State) -> Node:
    columns = state.model.data.featurizer.essential
    named = ", ".join(columns[:6]) + (", …" if columns[6:] else "")
    upload = described("Upload a file", f"CSV, Excel or another table with: {named}")
    count = len(lists.found(state, lists.UNLABELLED_ROWS).rows)
    lacking = "label" if state.data.labels else "number"
    unlabelled = described(
        f"Take the {counted(count, 'row')} without a {lacking}", f"From {state.data.name}"
    )
    hint = "One a line" if len(columns) == 1 else "Rows from a spreadsheet, with their headings"
    return el(
        "section.card.sheet",
        el("h2", "Get predictions for new rows"),
        el(
            ".choices",
            file_button(upload, Do(navigation.preview_upload, "new"), "choice.primary"),
            button(unlabelled, Do(actions.take_unlabelled), "choice", data_working=_WORKING)
            if count
            else None,
        ),
        el(
            "form.paste",
            el("label.field", el("b", "Or paste lines"), el("textarea.input", placeholder=hint)),
            el("button.button", "Predict these lines", type="submit"),
            submit=Do(actions.paste),
            data_keep=f"lines {state.choices.work_id}",
            data_working=_WORKING,
        ),
    )


def _predictions(state: State, new: NewTable) -> Node:
    has_cut_off = bool(state.cut_off)
    chosen = state.of(PredictState)
    only = chosen.only if has_cut_off else None
    label = chosen.label if chosen.label in state.model.labels else None
    rows = lists.found(state, RowList(new.read.name, "new", predicted=label, only=only))
    assert rows.record is not None
    titles = {None: "All", "unsure": "Need a person"}
    which = tabs("segmented", titles, only, Do(actions.choose_only))
    extra = [*answer_columns(state, rows.record), *_reasons(state, rows.record)]
    download = ("Download predictions", el("span.caret", aria_hidden=True))
    return el(
        ".stack.cards",
        el(
            "section.card",
            el(
                ".bar",
                el(
                    ".grows",
                    el(
                        "h2", new.read.name, el("span.plain", f" · {counted(len(new.read), 'row')}")
                    ),
                    _summary(state, rows.record),
                ),
                button("Other rows", Do(actions.clear)),
                popup(
                    state,
                    "predictions",
                    download,
                    lambda: el(".results", exports(state)),
                    "button.primary",
                ),
            ),
            cautions(new.read.warnings),
            _findings(state),
        ),
        el(
            "section.card",
            row_table(
                state,
                actions.PREDICTED_ROWS,
                rows,
                extra,
                tools=(which if has_cut_off else None, _by_label(rows.record, label)),
            ),
        ),
    )


def _findings(state: State) -> Child:
    def remedy(group: Sequence[Finding]) -> Child:
        if group[0].kind != "new kind" or not labelling.is_possible(state):
            return None
        hint = "Send some of these rows to To label, so that the model can learn this kind"
        return button("Label some", Do(actions.send_to_label, group[0].key), title=hint)

    has_drifted = any(finding.kind == "drift" for finding in findings.standing(state) or ())
    return cautions([NOT_ON_RECORD] if has_drifted else []), findings_list(state, remedy)


def _by_label(record: Predictions, chosen: object) -> Child:
    if not record.labels:
        return None
    counts = np.bincount(record.predicted, minlength=len(record.labels))
    ranked = ((record.labels[at], counts[at]) for at in np.argsort(-counts, kind="stable"))
    options = [
        (label, f"{label} ({count:,})") for label, count in ranked if count or label == chosen
    ]
    do = Do(actions.choose_label)
    return select("Predicted label", [(None, "All predictions"), *options], chosen, do)


def _summary(state: State, record: Predictions) -> Child:
    cut_off = state.cut_off
    parts: list[Child] = []
    if cut_off:
        unsure = int(needs_person(record.confidence, cut_off).sum())
        parts.append(
            f"{len(record) - unsure:,} sure enough; {unsure:,} for a person, "
            f"as less than {cut_off:.0%} sure. "
        )
    elif not np.isnan(record.confidence).all():
        parts += [
            "To send doubtful rows to a person, ",
            link("set a cut-off", Do(navigation.go_to, "model")),
            ". ",
        ]
    return el("p.muted.summary", parts, threshold_note(state.model))


def _reasons(state: State, record: Predictions) -> Iterator[TableColumn]:
    model = state.model
    if not actions.has_reasons(state):
        return

    @cache
    def attribution(row: int) -> Attribution:
        cells = record.table.cells_of(row)
        query = {name: cells.get(name) for name in model.data.featurizer.columns}
        return Attribution.of(Explanation.of(model, query))

    def because(row: int) -> Node:
        text = causes_in_brief(attribution(row))
        return el("span", text, title=text)

    def runner_up(row: int) -> Node:
        text = str(attribution(row).explanation.contender)
        return el("span.muted", breakable(text), title=text)

    yield TableColumn(
        "Because of" if model.capabilities.is_exact else "Because of (estimated)",
        because,
        look="because",
    )
    if len(model.labels) > 2:
        yield TableColumn("Runner-up", runner_up, look="predicted.spare")


def exports(state: State) -> Iterator[Node]:
    if state.view.new_rows:
        for form, title, purpose in actions.file_choices(state):
            yield offer(title, purpose, Do(actions.save_predictions, form))
