"""The training-context viewer: the rows that hold a feature, label by label."""

from nbx_widgets.charts.wording import counted, rows_fact
from nbx_widgets.data.ranking import largest
from nbx_widgets.questions.context import FeatureContext
from nbx_widgets.ui.state import edits, focus, lookup, view
from nbx_widgets.ui.state.state import Lookup, State
from nbx_widgets.ui.widgets.controls import button, combo, meter, page, result, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.rows import row_card

_PAGE = 5
_LABELS_A_PAGE = 10


def render(state: State) -> Node:
    if not state.model.data.has_rows:
        return el("p.empty", state.model.data.why_no_rows)
    wanted, context = lookup.current_lookup(state), lookup.context(state)
    label = state.view.lookup_label
    if label not in state.model.labels:
        favourite = int(state.explanation.ranking[0])
        label = state.model.labels[
            favourite if context.counts[favourite] else context.counts.argmax()
        ]
    code = state.explanation.code(label)
    return el(
        "",
        _controls(state, wanted, context),
        el(".columns", _groups(state, context, code), _group(state, wanted, context, code)),
    )


def _controls(state: State, wanted: Lookup, context: FeatureContext) -> Node:
    features = state.model.features
    if wanted.value is None:
        options = [(wanted._replace(holding=h), t) for h, t in ((True, "have"), (False, "lack"))]
    else:
        values = features.values[features.position(wanted.feature)]
        options = [(wanted._replace(value=value), value) for value in values]
    choice = select("Which rows", options, wanted, Do(lookup.look_up))
    name = el("b.subject-feature", wanted.feature)
    ignore = button(
        "Ignore everywhere",
        Do(edits.ignore_feature, wanted.feature),
        title="Take this feature out of the model, as for a leak or boilerplate",
    )
    left_out = None
    if context.without is not None:
        left_out = (
            f"Row {state.model.data.id_of(context.without)} is held out, so it is not counted."
        )
    return el(
        ".bar",
        el("b.total", counted(len(context.rows), "training row")),
        [choice, name] if wanted.value is None else ["with", name, "=", choice],
        el("span.muted", left_out),
        el("span.spacer"),
        None if state.edit_obstacle else ignore,
        combo(state, "lookup", "Another feature", _suggestions(state), Do(lookup.open_found)),
    )


def _suggestions(state: State) -> Child:
    text = state.search("lookup")
    names = lookup.matching_features(state, text, 8) if text.strip() else focus.focus_names(state)
    results = [result(el("span.name", n), Do(lookup.open_rows, n), title=n) for n in names]
    return results or el("p.empty", "No feature matches.")


def _groups(state: State, context: FeatureContext, chosen: int) -> Node:
    counts, total = context.counts, len(context.rows)
    codes = [code for code in largest(counts.astype(float)) if counts[code] or code == chosen]
    start, stop, pager = page(state, "groups", len(codes), _LABELS_A_PAGE)
    groups = (
        button(
            (
                el("span.name", str(state.model.labels[code])),
                meter(counts[code] / max(counts.max(), 1)),
                el("span.number", f"{counts[code]:,} of {total:,}"),
            ),
            Do(view.reorder, "context", "lookup_label", state.model.labels[code]),
            "group",
            aria_pressed=bool(code == chosen),
            title=state.model.labels[code],
        )
        for code in codes[start:stop]
    )
    return el(".groups", groups, pager)


def _group(state: State, wanted: Lookup, context: FeatureContext, code: int) -> Node:
    label, rows, size = state.model.labels[code], context.rows_of(code), int(context.sizes[code])
    verb = "have" if wanted.holding else "lack"
    noun = "token" if wanted.value is None else "value"
    fact = rows_fact(len(rows), size, label, f"{verb} this {noun}")
    companions = [
        button(
            (state.model.features.describe(slot), el("i", f"{count:,}")),
            Do(lookup.open_slot, slot, label),
            "chip",
            title=f"In {count:,} of these {len(rows):,} rows. Click to see all its rows.",
        )
        for slot, count in context.companions(code, 6)
    ]
    intro = "Most often with it:" if wanted.holding else "Most often in them:"
    start, stop, pager = page(state, "context", len(rows), _PAGE)
    context.data.prefetch(rows[start:stop])
    return el(
        ".group-rows",
        el(".bar", el("h3", fact), el("span.spacer"), pager),
        el(".chips.companions", el("span.muted", intro), companions) if companions else None,
        (row_card(state, row, [context.slot]) for row in rows[start:stop].tolist()),
    )
