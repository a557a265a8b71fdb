"""Explain's other tabs: what would change it, compared labels, twenty rows, and the source."""

from collections.abc import Mapping, Sequence

from nbx_widgets.data.types import Label
from nbx_widgets.errors import counted
from nbx_widgets.models.validation import is_copy
from nbx_widgets.ui.kit.controls import (
    button,
    cautions,
    label_select,
    link,
    more_link,
    spacer,
    swatch,
    switch,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.pages.explain import actions, questions
from nbx_widgets.ui.pages.explain.actions import ExplainState
from nbx_widgets.ui.state import edits
from nbx_widgets.ui.state.state import Lookup, State
from nbx_widgets.views import palette, stacks
from nbx_widgets.views.chart import Chart, Look
from nbx_widgets.views.graph import least_gain
from nbx_widgets.views.trace import DataTrace, SourceFeature, TextRun, TracedSource, data_trace
from nbx_widgets.views.wording import label_name, shortened, token_noun, value_text

_MOST_CHIPS = 60
_MOST_LOCKS = 24
_MOST_LINES = 768
_BASELINE_HINT = "All rows have the same baseline. Leave it out, and their differences stand out."
_MOST_TAKEN, _MOST_SOURCES = 300, 200


def change_tab(state: State) -> Child:
    label, explanation = questions.wanted_label(state), state.explanation
    choice = label_select(state, "Wanted label", label, Do(questions.choose_wanted))
    who = "this copy of your model" if is_copy(explanation.model) else "the model"
    top = el(".bar", el("h3", f"To make {who} say"), choice)
    if label != explanation.favourite:
        in_row = el(".stack", el("h3", "Change the row"), _answer(state, label), _limits(state))
        return top, el(".halves", in_row, _in_training_rows(state, label))
    if not explanation.before:
        return top, el("p.empty", f"{label} is the prediction already. Pick another.")
    changes = actions.changes_of(state)
    return top, el(
        ".stack.answer-found",
        el("p", f"With your changes, {_named(state, label)} wins."),
        _values(state.original.query.cells, changes.cells),
        _tokens(state, "Added", changes.add),
        _tokens(state, "Removed", changes.remove),
    )


def _named(state: State, label: Label) -> str:
    return label_name(state.explanation, label)


def _longer(state: State, text: str = "Search longer") -> Child:
    if questions.searches_longer(state):
        return None
    return button(text, Do(questions.search_longer), data_working="Searching")


def _answer(state: State, label: Label) -> Child:
    answer, noun = questions.why_not(state), token_noun(state.model.data)
    if answer.outcome == "impossible":
        how = f"No removal of {noun}s" if state.of(ExplainState).removals_only else "No change"
        where = " to the columns that may change" if questions.locked_columns(state) else ""
        return el("p", f"{how}{where} makes {_named(state, label)} win.")
    if answer.outcome == "unproven":
        unproven = el("p", "The search found no such change, but could not rule one out.")
        return unproven, el(".bar", _longer(state))
    count = counted(len(answer.add) + len(answer.remove) + len(answer.changes), "change")
    proof = "No fewer would do." if answer.minimal else "It works, but fewer might do."
    return [
        el("p", el("b", count), f" would make {_named(state, label)} win. {proof}"),
        _values(state.explanation.query.cells, answer.changes),
        _tokens(state, "Add", answer.add),
        _tokens(state, "Remove", answer.remove),
        el(
            ".bar",
            button("Try it as a what-if", Do(questions.apply_why_not), "button.primary"),
            None if answer.minimal else _longer(state),
        ),
    ]


def _limits(state: State) -> Child:
    data, is_only = state.model.data, state.of(ExplainState).removals_only
    text = f"Only by removing {token_noun(data)}s"
    has_tokens = data.features.is_token.any()
    only = switch(text, Do(questions.toggle_removals_only), is_only) if has_tokens else None
    columns, locked = list(data.featurizer.columns), questions.locked_columns(state)
    if len(columns) == 1 or is_only:
        return only
    # Of many columns, those that the answer uses are the ones worth locking.
    used = {*locked, *questions.why_not(state).changes}
    most = len(columns) if state.is_expanded("all-locks") else _MOST_LOCKS
    shown = [name for at, name in enumerate(columns) if at < most or name in used]
    more = more_link(state, "all-locks", f"All {len(columns):,} columns")
    locks = (
        switch(
            shortened(name, 30),
            Do(questions.toggle_lock, name),
            name not in locked,
            f"Untick to keep {name} as it is.",
        )
        for name in shown
    )
    return el(
        ".chips.locks",
        el("span.muted", "May change:"),
        locks,
        more if len(columns) > _MOST_LOCKS else None,
    ), only


def _values(before: Mapping[str, object], cells: Mapping[str, object]) -> Child:
    def shown(cell: object) -> str:
        return shortened(value_text(cell), 40)

    return [
        el("p", el("b", name), f": {shown(before.get(name))} → {shown(cell)}")
        for name, cell in cells.items()
    ]


def _tokens(state: State, verb: str, names: Sequence[str]) -> Child:
    chips = (
        button(name, Do(actions.look_up, Lookup(name)), "chip", title="See its training rows")
        if state.model.data.has_rows
        else el("span.chip", name)
        for name in names[:_MOST_CHIPS]
    )
    rest = f"and {len(names) - _MOST_CHIPS:,} more" if len(names) > _MOST_CHIPS else None
    return el(".chips", el("span.muted", f"{verb}:"), chips, rest) if names else None


def _in_training_rows(state: State, label: Label) -> Node | None:
    if not questions.can_try_removing(state):
        return None
    return el(".stack.flip", el("h3", "Or change the training rows"), _flip(state, label))


def _flip(state: State, label: Label) -> Child:
    if not state.model.capabilities.has_counts and not questions.searches_longer(
        state
    ):  # each try takes a new fit
        return el(".bar", _longer(state, "Find rows to remove"))
    flip = questions.flip(state)
    if flip.timed_out:
        return el("p", "The search for rows to remove ran out of time."), el(".bar", _longer(state))
    if not flip.rows:
        return el("p", f"No set of rows was found whose removal makes {_named(state, label)} win.")
    ids = ", ".join(map(str, flip.rows[:6])) + (", …" if len(flip.rows) > 6 else "")
    caveat = " A smaller set may exist." if len(flip.rows) > 1 else ""
    count = el("b", counted(len(flip.rows), "row"))
    remove = button(
        "Remove them", Do(edits.remove_rows, *flip.rows), title="Undo brings them back."
    )
    return el("p", "Without ", count, f" ({ids}), {_named(state, label)} wins.{caveat}"), el(
        ".bar", remove
    )


def compare_tab(state: State) -> Child:
    least = el(
        "input.input.short",
        type="number",
        min=0,
        step=min(least_gain(state.picture.attribution, Look()), 0.1),
        value=f"{least_gain(state.picture.attribution, state.choices.look):g}",
        change=Do(actions.set_least_gain),
        aria_label="Smallest gain",
    )
    gains = state.picture.gains
    pair = None if state.picture.axis.is_probability else _pair(state)  # it has one output
    return (
        el(".bar", pair, spacer(), el("label.value", "Smallest gain", least)),
        None if gains.lines else [el("p.remark", remark) for remark in gains.remarks],
    )


def _pair(state: State) -> Child:
    first, second = state.pair or (None, None)
    return (
        swatch(palette.FOR) if state.picture.has_terms else None,
        label_select(state, "First label", first, Do(actions.compare, 0)),
        el("span.muted", "against"),
        swatch(palette.AGAINST) if state.picture.has_terms else None,
        label_select(state, "Second label", second, Do(actions.compare, 1)),
    )


def more_gains(state: State, chart: Chart) -> Child:
    if not chart.is_paired:
        return None
    most, fewest = state.choices.look.gain_lines, Look().gain_lines
    more = link("Show more", Do(actions.set_look, "gain_lines", 4 * most), key="more")
    fewer = link("Show fewer", Do(actions.set_look, "gain_lines", fewest))
    has_more = len(chart.lines) == most < _MOST_LINES
    return more if has_more else None, fewer if most > fewest else None


def around_tab(state: State) -> Child:
    explanation, is_on = state.explanation, state.choices.look.from_baseline
    do = Do(actions.set_look, "from_baseline", not is_on)
    return el(
        ".bar",
        el("span.muted", "The rows around this one, each with its parts. Click one to explain it."),
        spacer(),
        _pair(state) if state.picture.attribution.unit == "log-odds" else None,
        switch("Start at the baseline", do, is_on, _BASELINE_HINT)
        if stacks.shares_baseline(explanation.settings)
        else None,
    )


def source_tab(state: State) -> Child:
    trace, changes = data_trace(state.picture.attribution), state.explanation.changes
    known = [taken for taken in trace.union if taken.slot is not None]
    known.sort(key=lambda taken: -trace.gains.get(taken.slot or 0, 0.0))
    together = el(
        "p.raw",
        f"{counted(len(known), 'feature')} from all sources.",
        f" The what-if adds {', '.join(changes.add)}." if changes and changes.add else None,
    )
    rest = len(trace.sources) - _MOST_SOURCES
    return (
        cautions([trace.problem]),
        (_source(state, trace, source) for source in trace.sources[:_MOST_SOURCES]),
        el("p.muted", f"And {counted(rest, 'more column')}.") if rest > 0 else None,
        el(".source.union", el("h3", "Together"), together, _chips(state, trace, known, True)),
    )


def _source(state: State, trace: DataTrace, source: TracedSource) -> Node:
    text: Child = [_stretch(trace, stretch) for stretch in source.stretches]
    title: Child = source.title
    if source.url:
        address = {"href": source.url, "target": "_blank", "rel": "noopener noreferrer"}
        title = el("a", f"{source.title} ↗", **address)
    return el(
        ".source",
        el("", el("h3", title), _ignore(state, source.title)),
        el("p.raw", text if source.stretches else el("span.muted", "(empty)")),
        el("p.muted", "Not used by the model.")
        if source.taken is None
        else _chips(state, trace, source.taken, False),
    )


def _ignore(state: State, column: str) -> Child:
    if not edits.can_ignore_column(state, column):
        return None
    hint = f"Take all of {column} out of the model, as for a leak"
    do = Do(edits.ignore_column, column)
    return link("Ignore this column", do, title=hint, aria_label=f"Ignore the column {column}")


def _stretch(trace: DataTrace, stretch: TextRun) -> Child:
    style, colour, hint = trace.shade(stretch)
    if colour:
        return el(f"span.{style}", stretch.text, style=f"background:{colour}", title=hint)
    return el("span.unknown", stretch.text, title=hint) if style else stretch.text


def _chips(
    state: State, trace: DataTrace, features: Sequence[SourceFeature], with_gains: bool
) -> Node:
    def chip(taken: SourceFeature) -> Node:
        if taken.slot is None:
            return el("span.chip.ignored", taken.name, el("span.muted", "ignored"))
        gain = trace.gains.get(taken.slot)
        note = el("span.muted", "off" if gain is None else trace.axis.change(gain))
        content = el("span.name", taken.name), note if with_gains else None
        if not state.model.data.has_rows:
            return el("span.chip", content)
        do = Do(actions.open_slot, taken.slot)
        return button(content, do, "chip", title=f"{taken.name}: see its training rows")

    rest = len(features) - _MOST_TAKEN
    return el(
        ".chips",
        map(chip, features[:_MOST_TAKEN]),
        el("span.muted", f"and {rest:,} more") if rest > 0 else None,
        None if features else el("span.muted", "No features."),
    )
