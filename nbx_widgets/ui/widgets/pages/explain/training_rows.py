"""The training rows behind a prediction: with a feature, the most influential, the most similar."""

from nbx_widgets.analysis.context import FeatureContext
from nbx_widgets.analysis.influence import rarest_shared
from nbx_widgets.data.ranking import largest
from nbx_widgets.ui.state import edits, lookup, questions, view
from nbx_widgets.ui.state.rows import Lookup, Rows
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import link, select, tabs
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.pages.explain import influential
from nbx_widgets.ui.widgets.table import Marks, row_table
from nbx_widgets.views.summary import error_text
from nbx_widgets.views.wording import counted, shortened

_NAME = "behind"
_LABELS_SHOWN = 3

_OF_A_COPY = "This row is held out with a fifth of the rows. These are among the rest."


def render(state: State) -> Child:
    data, wanted = state.model.data, lookup.current_lookup(state)
    name = shortened(
        wanted.feature if wanted.value is None else " = ".join(map(str, wanted[:2])), 26
    )
    titles = {"with": f"With “{name}”"} | ({"without": "Without"} if wanted.value is None else {})
    titles = titles | {"influence": "Most influential"} if data.has_rows else {}
    titles |= {} if data.edit_obstacle else {"similar": "Most similar"}
    mode = state.pick("behind mode")
    if mode not in titles:
        mode = next(iter(titles)) if wanted.holding or not data.has_rows else "without"
    modes = tabs("segmented", titles, mode, Do(_choose_mode), data_working="Weighing the rows")
    if mode == "influence":
        return influential.render(state, _NAME, modes, _shared(state))
    if mode == "similar":
        rows = Rows("The most similar rows", None, questions.similar_rows(state))
        return row_table(state, _NAME, rows, tools=modes, marks=_shared(state), is_brief=True)
    return _with_feature(state, wanted, modes)


def _choose_mode(state: State, mode: str) -> State:
    if mode in ("with", "without"):
        wanted = lookup.current_lookup(state)
        return lookup.set_lookup(state, wanted._replace(holding=mode == "with"))
    return view.reorder(state, _NAME, "behind mode", mode)


def _with_feature(state: State, wanted: Lookup, modes: Node) -> Node:
    context = lookup.context(state)
    data, label = context.data, state.pick("behind label")
    code = data.labels.index(label) if label in data.labels else None
    found = context.rows if code is None else context.rows_of(code)
    title = f"Rows {'with' if wanted.holding else 'without'} “{wanted.feature}”"
    column = data.features.columns[data.features.of_slot[context.slot]]
    remark = _OF_A_COPY if len(data) < len(state.model.data) else None
    if len(context.without):
        twins = f" and its {counted(len(context.without) - 1, 'twin')}" * (len(context.without) > 1)
        remark = f"These counts leave out the row on screen{twins}."
    ignore = link(
        "Ignore it",
        Do(edits.ignore_feature, wanted.feature),
        title=f"Take “{wanted.feature}” out of the model, as for a leak or boilerplate",
    )
    return row_table(
        state,
        _NAME,
        Rows(title, None, found),
        tools=(modes, _other_values(wanted, context), ignore if edits.can_ignore(state) else None),
        lead=(_counts(state, context, code), el("p.remark", remark) if remark else None),
        marks=Marks(data, lambda _row: [context.slot], column),
        is_brief=True,
    )


def _other_values(wanted: Lookup, context: FeatureContext) -> Child:
    features = context.data.features
    values = features.values.get(features.position(wanted.feature), ())
    options = [(wanted._replace(value=value), value) for value in values]
    return select("Another value", options, wanted, Do(lookup.set_lookup)) if options else None


def _counts(state: State, context: FeatureContext, chosen: int | None) -> Node:
    """The rows of each label. The two that are compared always show, even with none."""
    data, total = context.data, counted(len(context.rows), "row")
    if not data.labels:
        mean = data.truths[context.rows].mean() if len(context.rows) else None
        return el("p.muted", total, "" if mean is None else f", averaging {error_text(mean)}")
    counts, do = context.counts, Do(view.reorder, _NAME, "behind label")
    ranked = [code for code in largest(counts.astype(float)).tolist() if counts[code]]
    compared = [data.labels.index(label) for label in state.pair or ()]
    shown = list(dict.fromkeys([*ranked[:1], *compared, *ranked]))[:_LABELS_SHOWN]
    shown += [chosen] if chosen is not None and chosen not in shown else []

    def fact(code: int) -> str:
        return f"{counts[code]:,} of {context.sizes[code]:,}"

    titles: dict[object, Child] = {None: f"All {total}"}
    for code in shown:
        name = str(data.labels[code])
        hint = f"{fact(code)} rows labelled {name}"
        titles[data.labels[code]] = el("span.name", f"{name}:", title=hint), el("b", fact(code))
    others = [(data.labels[code], f"{data.labels[code]}: {fact(code)}") for code in ranked]
    others = [option for option in others if option[0] not in titles]
    current = None if chosen is None else data.labels[chosen]
    more = [(current, counted(len(others), "more label")), *others]
    return el(
        ".bar.counts",
        tabs("pills", titles, current, do),
        select("Rows of another label", more, current, do) if others else None,
    )


def _shared(state: State) -> Marks | None:
    explanation = state.explanation
    if not explanation.model.data.has_rows or not explanation.features.is_token.any():
        return None
    return Marks(explanation.model.data, lambda row: rarest_shared(explanation, row, 4))
