"""The tab of training rows: those with a feature, the most influential and the most similar."""

from nbx_widgets.analysis.influence import rarest_shared
from nbx_widgets.analysis.performance import error_text
from nbx_widgets.analysis.rows import FeatureContext
from nbx_widgets.data.arrays import largest
from nbx_widgets.data.types import RowId
from nbx_widgets.errors import counted
from nbx_widgets.ui.kit.controls import button, link, select, spacer, tabs
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.kit.table import Marks, TableColumn, row_table
from nbx_widgets.ui.pages.explain import actions, questions
from nbx_widgets.ui.pages.explain.actions import ExplainState
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.explaining import ROWS_BEHIND
from nbx_widgets.ui.state.state import Lookup, Rows, State
from nbx_widgets.views.training_rows import meaning, size_text, title, trial_text
from nbx_widgets.views.wording import shortened

_LABELS_SHOWN = 3
_OF_A_COPY = "This row is held out with a fifth of the rows. These are among the rest."


def rows_tab(state: State) -> Child:
    data, wanted = state.model.data, actions.current_lookup(state)
    name = shortened(
        wanted.feature if wanted.value is None else " = ".join(map(str, wanted[:2])), 26
    )
    titles = {"with": f"With “{name}”"} | ({"without": "Without"} if wanted.value is None else {})
    titles = titles | {"influence": "Most influential"} if data.has_rows else {}
    titles |= {} if data.edit_obstacle else {"similar": "Most similar"}
    mode = state.of(ExplainState).rows_mode
    if mode is None and state.of(ExplainState).lookup is None and data.featurizer.embedded_columns:
        mode = "similar"  # no row need have any of the query's words
    if mode not in titles:
        mode = next(iter(titles)) if wanted.holding or not data.has_rows else "without"
    modes = tabs(
        "segmented", titles, mode, Do(actions.choose_rows_mode), data_working="Weighing the rows"
    )
    if mode == "influence":
        return _influential(state, modes, _shared(state))
    if mode == "similar":
        rows = Rows("The most similar rows", None, questions.similar_rows(state))
        return row_table(state, ROWS_BEHIND, rows, tools=modes, marks=_shared(state), is_brief=True)
    return _with_feature(state, wanted, modes)


def _with_feature(state: State, wanted: Lookup, modes: Node) -> Node:
    context = actions.context(state)
    data, label = context.data, state.of(ExplainState).rows_label
    code = data.labels.index(label) if label in data.labels else None
    found = context.rows if code is None else context.rows_of(code)
    name = f"Rows {'with' if wanted.holding else 'without'} “{wanted.feature}”"
    column = data.features.columns[data.features.of_slot[context.slot]]
    remark = _OF_A_COPY if len(data) < len(state.model.data) else None
    if len(context.without):
        count = len(context.without) - 1
        twins = f" and its {counted(count, 'twin')}" if count else ""
        remark = f"These counts leave out the row on screen{twins}."
    ignore = link(
        "Ignore it",
        Do(edits.ignore_feature, wanted.feature),
        title=f"Take “{wanted.feature}” out of the model, as for a leak or boilerplate",
    )
    return row_table(
        state,
        ROWS_BEHIND,
        Rows(name, None, found),
        tools=(modes, _other_values(wanted, context), ignore if edits.can_ignore(state) else None),
        lead=(_counts(state, context, code), el("p.remark", remark) if remark else None),
        marks=Marks(data, lambda _row: [context.slot], column),
        is_brief=True,
    )


def _other_values(wanted: Lookup, context: FeatureContext) -> Child:
    features = context.data.features
    values = features.values.get(features.position(wanted.feature), ())
    options = [(wanted._replace(value=value), value) for value in values]
    return select("Another value", options, wanted, Do(actions.set_lookup)) if options else None


def _counts(state: State, context: FeatureContext, chosen: int | None) -> Node:
    """Count the rows of each label. The two that are compared always show, even with none."""
    data, total = context.data, counted(len(context.rows), "row")
    if not data.labels:
        mean = data.truths[context.rows].mean() if len(context.rows) else None
        return el("p.muted", total, "" if mean is None else f", averaging {error_text(mean)}")
    counts, do = context.counts, Do(actions.choose_rows_label)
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


def _influential(state: State, modes: Node, marks: Marks | None) -> Node:
    influence, attribution = questions.influence(state), state.picture.attribution
    names = [f"Towards {label}" for label in state.pair or ()] or ["Raise it", "Lower it"]
    titles = {1: el("span.name", names[0]), -1: el("span.name", names[1])}
    # A forest's number is a mean of its rows' numbers, which mostly have one sign.
    signs = [
        sign for sign in titles if state.pair or len(questions.influential_rows(state, sign)[0])
    ]
    chosen = state.of(ExplainState).rows_side
    sign = chosen if chosen and chosen in signs else [*signs, 1][0]
    rows, sizes = questions.influential_rows(state, sign)
    by_row = dict(zip(rows.tolist(), sizes.tolist(), strict=True))
    sides = tabs("pills", titles, sign, Do(actions.choose_rows_side))
    top = questions.top_rows(state, sign) if questions.can_try_removing(state) else ()
    about = el("span.small.muted", meaning(influence, state.picture.axis))
    return row_table(
        state,
        ROWS_BEHIND,
        Rows("The most influential rows", None, rows),
        [
            TableColumn(
                title(influence),
                lambda row: size_text(influence, attribution, by_row[row]),
                look="size",
            )
        ],
        tools=modes,
        lead=(
            el(
                ".bar.counts",
                sides if len(signs) > 1 else None,
                about,
                spacer(),
                _offer(state, top),
            ),
            _outcome(state, top),
        ),
        marks=marks,
        is_brief=True,
    )


def _offer(state: State, rows: tuple[RowId, ...]) -> Child:
    if not rows or questions.retrial_of(state, rows):
        return None
    return link(
        f"Retrain without the top {len(rows)}" if rows[1:] else "Retrain without it",
        Do(questions.try_removing, *rows),
        title="To see what really happens. Your data stays as it is.",
        data_working="Training",
    )


def _outcome(state: State, rows: tuple[RowId, ...]) -> Child:
    if (trial := questions.retrial_of(state, rows)) is None:
        return None
    text = trial_text(trial.before, trial.after, state.pair)
    return el(
        ".bar.trial",
        el("span.grows", el("b", f"Retrained without the top {counted(len(rows), 'row')}: "), text),
        button("Remove them", Do(edits.remove_rows, *rows), title="Undo brings them back."),
        role="status",
    )
