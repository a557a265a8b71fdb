"""The Model page's cards: weak labels, errors, when to trust the model, and what it relies on."""

from collections.abc import Callable

import numpy as np

from nbx_widgets.analysis.expected import Expected, expected
from nbx_widgets.analysis.performance import (
    Band,
    calibration_bands,
    detection,
    error_bands,
    handled,
    is_mostly_unlabelled,
    is_rare,
    label_performance,
    rarer_label,
    share,
)
from nbx_widgets.data.types import Floats, Ints, Label
from nbx_widgets.errors import counted
from nbx_widgets.ui.kit.controls import (
    breakable,
    button,
    card,
    empty,
    link,
    meter,
    more_link,
    plot,
    select,
    tabs,
)
from nbx_widgets.ui.kit.elements import Child, Do, Node, el
from nbx_widgets.ui.pages.model import actions
from nbx_widgets.ui.pages.model.actions import ModelState, Scope
from nbx_widgets.ui.state import edits, navigation
from nbx_widgets.ui.state.state import Lookup, RowList, State
from nbx_widgets.views import palette, plots
from nbx_widgets.views.assessment import estimate_text, estimated, expected_cut_off_plot
from nbx_widgets.views.attribution import digits_for
from nbx_widgets.views.chart import padded, round_ticks, tick_text
from nbx_widgets.views.plots import confusion
from nbx_widgets.views.verdict import chance_text
from nbx_widgets.views.wording import amount, capitalised, shortened, signed

_FEW_LABELS, _MOST_PAIRS = 6, 60
_FOUND = "Recall: of the rows with this label, the share that the model finds."
_RIGHT = "Precision: of the rows that the model gives this label, the share that have it."
_TOO_FEW = "There are too few rows that it had not seen to say when it is right."
_FEW_FEATURES, _MOST_FEATURES = 7, 40
_MOST_VALUES = 12


def weakest_labels(state: State, scope: Scope, in_full: bool) -> Node:
    table = label_performance(state.model, scope.record).by_label
    table = table.assign(answered=[int(size) for size in scope.answered])
    table = table[(table["rows"] > 0) | (table["answered"] > 0)]
    order = (table["recall"] + (table["rows"] == 0)).to_numpy().argsort(kind="stable")
    is_all = in_full or state.is_expanded("all-labels")

    def line(label: Label, rows: int, precision: float, recall: float, answered: int) -> Node:
        labelled = Do(
            navigation.open_list, scope.rows(f"Labelled {label}", given=label, order="least sure")
        )
        missed = scope.rows(
            f"Labelled {label}, but missed", given=label, only="wrong", order="surest"
        )
        false = scope.rows(f"Wrongly given {label}", predicted=label, only="wrong", order="surest")
        return el(
            "tr",
            el("td.text", link(breakable(str(label)), labelled, title=str(label))),
            el("td.number", f"{rows:,}", click=labelled),
            _rate(recall, rows, Do(navigation.open_list, missed), "See those that it missed"),
            _rate(precision, answered, Do(navigation.open_list, false), "See the wrong ones"),
        )

    shown = table.iloc[order[: None if is_all else _FEW_LABELS]].itertuples(name=None)
    heading = el(
        "tr",
        el("th.text", "Label"),
        el("th.number", "Rows"),
        el("th.rate", "Found", title=_FOUND, tabindex=0),
        el("th.rate", "Right when predicted", title=_RIGHT, tabindex=0),
    )
    more = more_link(state, "all-labels", f"All {len(table):,} labels")
    body = el("table.facts", heading, (line(*values) for values in shown))
    return card(
        "weakest",
        "Weakest labels",
        el("span.remark", actions.rows_in_brief(state, scope)),
        body,
        more if len(table) > _FEW_LABELS else None,
    )


def _rate(rate: float, total: int, do: Do, hint: str) -> Node:
    if not total:
        return el("td.rate.muted", "–")
    right = round(rate * total)
    content = meter(rate), share(right, total)
    return el("td.rate", button(content, do, "bare", title=f"{right:,} of {total:,}. {hint}."))


def mixed_up(state: State, scope: Scope, in_full: bool) -> Node:
    form, titles = state.of(ModelState).confusions, {"list": "List", "matrix": "Matrix"}
    forms = tabs("segmented", titles, form, Do(actions.choose_confusions))
    ranked = _ranked(state, scope) if form == "list" or in_full else None
    matrix = _matrix(scope) if form == "matrix" or in_full else None
    return card("mixed-up", "Most often mixed up", forms, ranked, matrix)


def _cell_rows(scope: Scope, given: Label, predicted: Label) -> Do:
    title = f"Labelled {given}, predicted {predicted}"
    return Do(
        navigation.open_list, scope.rows(title, given=given, predicted=predicted, order="surest")
    )


def _ranked(state: State, scope: Scope) -> Child:
    pairs = label_performance(state.model, scope.record).confusions
    if pairs.empty:
        return empty("It makes no mistake on these rows.")
    shown = pairs.head(_MOST_PAIRS if state.is_expanded("all-pairs") else _FEW_LABELS)

    def line(given: Label, predicted: Label, rows: int) -> Node:
        do = _cell_rows(scope, given, predicted)
        hint = f"{counted(rows, 'row')} labelled {given}, predicted {predicted}"
        names = (el("td.text", str(name), title=str(name), click=do) for name in (given, predicted))
        return el("tr", names, el("td.number", link(f"{rows:,}", do, aria_label=hint)))

    heading = el("tr", el("th", "In your file"), el("th", "Predicted"), el("th.number", "Rows"))
    lines = (line(*values) for values in shown.itertuples(index=False, name=None))
    more = more_link(state, "all-pairs", "More pairs") if len(pairs) > _FEW_LABELS else None
    return el("table.facts", heading, lines), more


def _matrix(scope: Scope) -> Child:
    table, labels = confusion(scope.record), scope.record.labels
    shown = [labels[code] for code in table.labels]

    def cell(down: int, across: int) -> Node:
        count, pair = int(table.counts[down, across]), (shown[down], shown[across])
        if not count:
            return el("td")
        colour = palette.FOR if down == across else palette.AGAINST
        hint = f"{counted(count, 'row')} labelled {pair[0]}, predicted {pair[1]}"
        shade = f"background:{colour}{round(20 + 130 * table.shades[down, across]):02x}"
        text = f"{count}" if count < 10_000 else f"{count // 1000}k"
        do = _cell_rows(scope, *pair)
        return el("td", button(text, do, "count", title=hint, aria_label=hint, style=shade))

    places = range(len(shown))
    has_room = len(shown) <= 4  # for names over the columns, and not numbers
    tops = [shortened(str(shown[at]), 14) if has_room else f"{at + 1}" for at in places]
    sides = [str(shown[at]) if has_room else f"{at + 1} {shown[at]}" for at in places]
    heading = el("tr", el("th.side"), (el("th", tops[at], title=shown[at]) for at in places))
    rows = (
        el(
            "tr",
            el("th.side", sides[down], title=shown[down], scope="row"),
            (cell(down, across) for across in places),
        )
        for down in places
    )
    part = f" These are the {len(shown)} most mixed-up of {len(labels):,} labels."
    key = "Down: the label in your file. Across: the predicted one."
    return (
        el(".scrolls", el("table.confusion", heading, rows, style=f"--labels:{len(shown)}")),
        el("p.remark", key, part if len(shown) < len(labels) else None),
    )


def error_sizes(state: State, scope: Scope) -> Node:
    reach = float(np.quantile(np.abs(scope.record.errors), 0.95))
    bands = error_bands(scope.record, round_ticks(*padded([-reach, reach]), 10))
    most = max(band.score.total for band in bands)

    def line(band: Band) -> Node:
        near, far = sorted((abs(band.low), abs(band.high)))
        size = (
            f"over {tick_text(near)}" if np.isinf(far) else f"{tick_text(near)} to {tick_text(far)}"
        )
        name, rows = f"Too {'high' if band.low >= 0 else 'low'} by {size}", band.score.total
        do = Do(
            navigation.open_list,
            scope.rows(name, band=("errors", band.low, band.high), order="surest"),
        )
        count = link(f"{rows:,}", do) if rows else "0"
        return el("tr", el("td", name), el("td.number", count), el("td.long", meter(rows / most)))

    heading = el("tr", el("th", "The prediction is"), el("th.number", "Rows"), el("th.long"))
    return card("errors", "How far off it is", None, el("table.facts", heading, map(line, bands)))


def against_actual(scope: Scope) -> Node:
    count = len(scope.record)
    drawn = len(plots.evenly(np.arange(count)))
    remark = el("p.remark", f"Drawn: {drawn:,} of {count:,} rows.") if drawn < count else None
    picture = plot(plots.against_actual(scope.record))
    return card("scatter", "Predicted against actual", None, picture, remark)


def when_to_trust(state: State, scope: Scope, in_full: bool) -> Node:
    views: dict[str, tuple[str, Callable[[State, Scope], Child]]] = {
        "cut-off": ("Send to a person", _cut_off),
        **(
            {"threshold": ("Threshold", _threshold)}
            if state.model.capabilities.takes_threshold
            else {}
        ),
        "calibration": ("Calibration", _calibration),
    }
    chosen = state.of(ModelState).trust_tab
    current = chosen if chosen in views else "cut-off"
    titles = {name: title for name, (title, _) in views.items()}
    every = [(el("h3", title), draw(state, scope)) for title, draw in views.values() if in_full]
    choice = tabs("segmented", titles, current, Do(actions.choose_trust_tab))
    body = el(".stack", every or views[current][1](state, scope), data_reveal=state.view.reveals)
    return card("trust", "When to trust it", choice, body)


def _setting(
    name: str, trial: float, used: float | None, slide: Do, apply: Callable[..., State]
) -> Child:
    """Draw a slider to try values with, and the button that applies one."""
    percent = f"{100 * trial:.0f}"
    slider = el(
        "input",
        type="range",
        min=1,
        max=99,
        value=percent,
        input=slide,
        aria_label=name.capitalize(),
    )
    is_used = used is not None and abs(used - trial) < 1e-9
    use = button(f"Use this {name}", Do(apply, trial), "button.primary", key="use")
    stop = button(f"Stop using {100 * (used or 0):g}%", Do(apply, None), key="stop")
    status = el("span.right", "✓ In use on every page") if is_used else use
    unused = None if is_used else el("p.remark.in-report", f"This {name} is not in use.")
    return el(".bar.setting", slider, status, None if used is None else stop), unused


def _cut_off(state: State, scope: Scope) -> Child:
    record, cut_off = scope.record, actions.tried_cut_off(state)
    if np.isnan(record.confidence).all():
        return empty(_TOO_FEW)
    slide = Do(actions.try_cut_off)
    setting = _setting("cut-off", cut_off, state.cut_off, slide, actions.set_cut_off)
    rule = "Below ", el("b", f"{cut_off:.0%}"), " sure, send to a person: "
    if scope.source == "training" and not scope.where.strip() and is_mostly_unlabelled(state.model):
        kept = expected(state.model, cut_off)
        picture = plot(expected_cut_off_plot(state.model, kept))
        return el("p.outcome", rule, _expected_outcome(state, kept)), setting, picture
    right, total = handled(record, cut_off).score
    sure = scope.rows(f"At least {cut_off:.0%} sure", band=("confidence", cut_off, np.inf))
    unsure = scope.rows(f"Less than {cut_off:.0%} sure", band=("confidence", -1, cut_off))
    outcome: list[Child] = [
        link(el("b", share(total, len(record))), Do(navigation.open_list, sure), key="handled"),
        " are handled",
        [", and ", el("b", share(right, total)), " of those are right"] if total else None,
        ". A person gets ",
        link(counted(len(record) - total, "row"), Do(navigation.open_list, unsure), key="sent"),
    ]
    return (
        el("p.outcome", rule, outcome, "."),
        _beside_trivial(scope, cut_off),
        setting,
        plot(plots.cut_off_plot(record, cut_off)),
    )


def _expected_outcome(state: State, kept: Expected | None) -> Child:
    rows = f"the {counted(len(state.model.data.unlabelled_positions), 'row')} without a label"
    if kept is None:
        return f"a person gets all {rows}."
    return (
        el("b", estimated(kept.share)),
        f" of {rows} are handled, and about ",
        el("b", estimated(kept.accuracy)),
        f" of those should be right ({estimate_text(kept)}).",
    )


def _beside_trivial(scope: Scope, cut_off: float) -> Child:
    """Score the trivial answer on the handled rows, as a rare label flatters any model."""
    record, kept = scope.record, handled(scope.record, cut_off)
    if not len(kept):
        return None
    commonest = int(np.bincount(record.given.astype(np.intp)).argmax())
    trivial = share(int((kept.given == commonest).sum()), len(kept))
    line: list[Child] = [f"Always answering “{record.labels[commonest]}” gets {trivial} of those."]
    if len(record.labels) == 2 and is_rare(record, rare := rarer_label(record)):
        label, missed = record.labels[rare], detection(kept, rare).missed
        band = "confidence", cut_off, np.inf
        rows = scope.rows(f"Labelled {label}, but dismissed", given=label, only="wrong", band=band)
        count = link(f"{missed:,}", Do(navigation.open_list, rows), key="dismissed")
        total = int((record.given == rare).sum())
        line += " ", count, f" of the {total:,} “{label}” rows are missed, and reach no person."
    return el("p.muted", line)


def _threshold(state: State, scope: Scope) -> Child:
    record, model, threshold = scope.record, state.model, actions.tried_threshold(state)
    rare, suggested = rarer_label(record), actions.suggestion(state)
    label, other = model.labels[rare], model.labels[1 - rare]
    found = detection(record.at_threshold(threshold, model.scale), rare)

    def count(size: int, noun: str, given: object, predicted: object) -> Node:
        title = f"Labelled {given}, predicted {predicted} at a threshold of {100 * threshold:g}%"
        rows = scope.rows(title, given=given, predicted=predicted, threshold=threshold)
        return link(counted(size, noun), Do(navigation.open_list, rows), key=noun + str(predicted))

    outcome: list[Child] = [
        "it finds ",
        count(found.found, "row", label, label),
        f" ({share(found.found, found.found + found.missed)}), misses ",
        count(found.missed, "row", label, other),
        " and raises ",
        count(found.false_alarms, "false alarm", other, label),
    ]
    rule = f"Say “{model.labels[1]}” from a probability of ", el("b", f"{100 * threshold:g}%")
    advice: list[Child] = [
        link(f"{suggested or 0:.0%}", Do(actions.try_suggestion), key="suggested"),
        f" is suggested: it best balances finding “{label}” against false alarms.",
    ]
    return (
        el("p.outcome", rule, ": " if rare else f". Of “{label}”, ", outcome, "."),
        el("p.muted", advice) if suggested else None,
        _setting(
            "threshold",
            threshold,
            state.model.threshold,
            Do(actions.try_threshold),
            edits.set_threshold,
        ),
        plot(plots.threshold_plot(model, record, threshold)),
    )


def _calibration(state: State, scope: Scope) -> Child:
    record, has_probability = scope.record, state.model.scale.link is not None
    chances = record.probability if has_probability else record.confidence
    if np.isnan(chances).all():
        return empty(_TOO_FEW)

    def line(band: Band) -> Node:
        right, total = band.score
        name = f"{band.low:.0%} to {min(band.high, 1):.0%}"
        measure = "probability" if has_probability else "confidence"
        rows = scope.rows(f"Said {name}", band=(measure, band.low, band.high))
        return el(
            "tr",
            el("td", name),
            el("td.number", link(f"{total:,}", Do(navigation.open_list, rows))),
            el("td.rate", meter(band.mean), chance_text(band.mean)),
            el("td.rate", meter(right / total), share(right, total)),
        )

    said = "Its own probability" if has_probability else "Its confidence"
    heading = el(
        "tr",
        el("th", said),
        el("th.number", "Rows"),
        el("th.rate", "It said"),
        el("th.rate", "It was right"),
    )
    remark = "Where it said more than it was right, it is too sure. The verdict corrects for that."
    bands = map(line, calibration_bands(record, chances))
    return el("table.facts", heading, bands), el("p.remark", remark)


def reliance(state: State) -> Child:
    labels, label = actions.reliance_choices(state), actions.reliance_label(state)
    if not labels:
        return None
    options = [(each, "All labels" if each is None else f"For {each}") for each in labels]
    choice = select("Label to rely for", options, label, Do(actions.choose_reliance_label))
    is_open = state.is_expanded("all-relied")
    most = actions.relied_on(state, _MOST_FEATURES)
    found = most if is_open else most[:_FEW_FEATURES]
    features = state.model.features
    names = (lookup.feature for lookup, _ in found)
    valued = (name for name in names if not features.is_token[features.position(name)])
    # A number's page has room to show the first effect unasked.
    shown = state.of(ModelState).effect_of
    if shown is None and not (state.model.labels or state.of(ModelState).is_effect_closed):
        shown = next(valued, None)
    feature = None if shown is None else features.positions.get(shown)
    top = max([size for _, size in found], default=1) or 1
    lines = (_line(state, lookup, size, top) for lookup, size in found)
    measure = (
        "How far it moves a prediction, on average" if label is None else f"Its gain for {label}"
    )
    is_whole = actions.where(state).strip() and (
        label is not None or state.model.data.why_not_editable
    )
    relies = card(
        "relies",
        "What it relies on",
        choice if len(labels) > 1 else None,
        el("table.facts.bare-rows", lines),
        el(
            ".bar",
            more_link(state, "all-relied", "More features") if len(most) > _FEW_FEATURES else None,
            el(
                "span.remark",
                measure,
                ", over all rows." if is_whole else f"{actions.sample_note(state)}.",
            ),
        ),
    )
    return relies, None if feature is None else _effect(state, feature)


def _rows_of(state: State, lookup: Lookup) -> Do:
    name = lookup.feature if lookup.value is None else f"{lookup.feature} = {lookup.value}"
    rows = RowList(f"Rows with “{name}”", "all", lookup=lookup, where=actions.where(state))
    return Do(navigation.open_list, rows)


def _line(state: State, lookup: Lookup, size: float, top: float) -> Node:
    model, (feature, value, _) = state.model, lookup
    name: Child = feature if value is None else f"{feature} = {value}"
    is_token = model.features.is_token[model.features.position(feature)]
    if not is_token and len(model.data.frame) and not model.data.edit_obstacle:
        name = link(name, Do(actions.show_effect, feature), title=f"See what {feature} does")
    elif model.data.has_rows and (is_token or value is not None):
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
    rows, effects, total = actions.effects_of(state, feature)
    label = actions.effect_label(state)
    unit = "points" if model.scale.unit == "score" else model.scale.unit
    title = f"For {label}, in {unit}" if model.labels else f"Effect on {model.data.label_column}"
    values = model.data.values[feature][rows]
    is_known = ~np.isnan(values)
    body: Child = el("p.empty", "None of these rows has a value.")
    if is_known.any() and model.data.featurizer.columns[name].kind == "number":
        body = plot(plots.effect_plot(name, values[is_known], effects[is_known], title))
    elif is_known.any():
        body = _by_value(state, feature, rows, effects, title)
    drawn = counted(total, "row") if len(rows) == total else f"{len(rows):,} of the {total:,} rows"
    how = "Measured" if model.capabilities.is_exact else "Estimated"
    close = link("Close", Do(actions.show_effect, None))
    remark = el(
        "p.remark",
        f"{how} from a typical row, on {drawn}.",
        data_in_sight=state.of(ModelState).effect_of == name,
        key=name,
    )
    return card("effect-of", f"What {name} does", el(".control", close), body, remark)


def _by_value(state: State, feature: int, rows: Ints, effects: Floats, title: str) -> Node:
    groups = actions.mean_by_value(state, feature, rows, effects)[:_MOST_VALUES]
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
        (line(*group) for group in sorted(groups, key=lambda group: -group[2])),
    )
