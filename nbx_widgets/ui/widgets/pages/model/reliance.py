"""What the model relies on, and what one number or category does across the rows."""

import numpy as np

from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.ui.state import edits, scoring, view
from nbx_widgets.ui.state.rows import Lookup, RowList
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import card, link, meter, more_link, select
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.plot import plot
from nbx_widgets.views import plots
from nbx_widgets.views.axis import digits_for
from nbx_widgets.views.wording import amount, capitalised, counted, signed

_BRIEF, _MOST = 7, 40
_MOST_VALUES = 12


def render(state: State) -> Child:
    labels, label = scoring.reliance_choices(state), scoring.reliance_label(state)
    if not labels:
        return None
    options = [(own, "All labels" if own is None else f"For {own}") for own in labels]
    choice = select("Label to rely for", options, label, Do(view.pick, "relies for"))
    is_open = state.is_on("all-relied")
    found = scoring.relied_on(state, _MOST if is_open else _BRIEF)
    features = state.model.features
    valued = (
        own.feature for own, _ in found if not features.is_token[features.position(own.feature)]
    )
    # A number's page has room to show the first effect unasked.
    first = None if state.model.labels else next(valued, None)
    feature = features.positions.get(state.pick("effect of", first))
    top = max([size for _, size in found], default=1) or 1
    lines = (_line(state, lookup, size, top) for lookup, size in found)
    measure = (
        "How far it moves a prediction, on average" if label is None else f"Its gain for {label}"
    )
    is_whole = scoring.where(state).strip() and (label is not None or state.model.edit_obstacle)
    relies = card(
        "relies",
        "What it relies on",
        choice if len(labels) > 1 else None,
        el("table.facts.bare-rows", lines),
        el(
            ".bar",
            more_link(state, "all-relied", "More features")
            if len(state.model.features) > _BRIEF
            else None,
            el(
                "span.remark",
                measure,
                ", over all rows." if is_whole else f"{scoring.sample_note(state)}.",
            ),
        ),
    )
    return relies, None if feature is None else _effect(state, feature)


def _rows_of(state: State, lookup: Lookup) -> Do:
    name = lookup.feature if lookup.value is None else f"{lookup.feature} = {lookup.value}"
    rows = RowList(f"Rows with “{name}”", "all", lookup=lookup, where=scoring.where(state))
    return Do(view.open_list, rows)


def _line(state: State, lookup: Lookup, size: float, top: float) -> Node:
    model, (feature, value, _) = state.model, lookup
    name: Child = feature if value is None else f"{feature} = {value}"
    if not model.features.is_token[model.features.position(feature)] and len(model.data.frame):
        name = link(name, Do(view.pick, "effect of", feature), title=f"See what {feature} does")
    elif model.data.has_rows:
        name = link(name, _rows_of(state, lookup), title=f"See the rows with “{feature}”")
    hint = f"Take “{feature}” out of the model, as for a leak or boilerplate"
    ignore = link(
        "Ignore", Do(edits.ignore_feature, feature), title=hint, aria_label=f"Ignore {feature}"
    )
    return el(
        "tr",
        el("td.text", name),
        el("td.long", meter(max(size / top, 0))),
        el("td.number.muted", amount(size, digits_for(abs(top)))),
        el("td.ignore.control", ignore) if edits.can_ignore(state) else None,
    )


def _effect(state: State, feature: int) -> Node:
    model, name = state.model, state.model.features.names[feature]
    rows, effects, total = scoring.effects_of(state, feature)
    label = scoring.effect_label(state)
    unit = "points" if model.scale.unit == "score" else model.scale.unit
    title = f"For {label}, in {unit}" if model.labels else f"Effect on {model.data.label_column}"
    values = model.data.values[feature][rows]
    is_known = ~np.isnan(values)
    body: Child = el("p.empty", "None of these rows has a value.")
    if is_known.any() and model.data.encoder.columns[name].kind == "number":
        body = plot(plots.effect_plot(name, values[is_known], effects[is_known], title))
    elif is_known.any():
        body = _by_value(state, feature, rows, effects, title)
    drawn = counted(total, "row") if len(rows) == total else f"{len(rows):,} of the {total:,} rows"
    close = link("Close", Do(view.pick, "effect of", None))
    remark = el(
        "p.remark",
        f"{'Measured' if model.is_exact else 'Estimated'} from a typical row, on {drawn}.",
        data_in_sight=state.pick("effect of") == name,
        key=name,
    )
    return card("effect-of", f"What {name} does", el(".control", close), body, remark)


def _by_value(state: State, feature: int, rows: Ints, effects: Floats, title: str) -> Node:
    groups = scoring.mean_by_value(state, feature, rows, effects)[:_MOST_VALUES]
    reach = max(abs(mean) for _, _, mean in groups) or 1

    def line(lookup: Lookup, count: int, mean: float) -> Node:
        side = "left" if mean >= 0 else "right"
        bar = el("span", style=f"{side}:50%;width:{50 * abs(mean) / reach:.1f}%")
        return el(
            "tr",
            el("td.text", link(str(lookup.value), _rows_of(state, lookup), title=lookup.value)),
            el("td.long", el(".either-way", bar, aria_hidden=True)),
            el("td.number", signed(mean, 0 if reach >= 100 else 3 if reach < 0.1 else 2)),
        )

    heading = el("tr", el("th", "Value"), el("th.long", capitalised(title)), el("th.number"))
    return el(
        "table.facts.bare-rows",
        heading,
        (line(*own) for own in sorted(groups, key=lambda g: -g[2])),
    )
