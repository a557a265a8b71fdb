"""When to trust it: a cut-off for sending rows to a person, a threshold, and calibration."""

from collections.abc import Callable

import numpy as np

from nbx_widgets.analysis.trade_offs import (
    Band,
    calibration_bands,
    detection,
    handled,
    is_rare,
    rarer_label,
)
from nbx_widgets.ui.state import scoring, view, what_if
from nbx_widgets.ui.state.scoring import Scope
from nbx_widgets.ui.state.state import State
from nbx_widgets.ui.widgets.controls import button, card, empty, link, meter, tabs
from nbx_widgets.ui.widgets.elements import Child, Do, Node, el
from nbx_widgets.ui.widgets.plot import plot
from nbx_widgets.views import plots
from nbx_widgets.views.verdict import chance_text
from nbx_widgets.views.wording import counted, share

_TOO_FEW = "There are too few rows that it had not seen to say when it is right."


def render(state: State, scope: Scope, in_full: bool) -> Node:
    views: dict[str, tuple[str, Callable[[State, Scope], Child]]] = {
        "cut-off": ("Send to a person", _cut_off),
        **({"threshold": ("Threshold", _threshold)} if state.model.takes_threshold else {}),
        "calibration": ("Calibration", _calibration),
    }
    current = state.pick("trust") if state.pick("trust") in views else "cut-off"
    titles = {name: title for name, (title, _) in views.items()}
    every = [(el("h3", title), draw(state, scope)) for title, draw in views.values() if in_full]
    choice = tabs("segmented", titles, current, Do(view.pick, "trust"))
    body = el(".stack", every or views[current][1](state, scope), data_reveal=state.view.reveals)
    return card("trust", "When to trust it", choice, body)


def _setting(name: str, trial: float, used: float | None, apply: Callable[..., State]) -> Child:
    """A slider to try values with, and the button that applies one."""
    do, percent = Do(scoring.try_value, name), f"{100 * trial:.0f}"
    slider = el(
        "input", type="range", min=1, max=99, value=percent, input=do, aria_label=name.capitalize()
    )
    is_used = used is not None and abs(used - trial) < 1e-9
    use = button(f"Use this {name}", Do(apply, trial), "button.primary", key="use")
    stop = button(f"Stop using {100 * (used or 0):g}%", Do(apply, None), key="stop")
    status = el("span.right", "✓ In use on every page") if is_used else use
    unused = None if is_used else el("p.remark.in-report", f"This {name} is not in use.")
    return el(".bar.setting", slider, status, None if used is None else stop), unused


def _cut_off(state: State, scope: Scope) -> Child:
    record, cut_off = scope.record, scoring.trial(state, "cut-off")
    if np.isnan(record.confidence).all():
        return empty(_TOO_FEW)
    right, total = handled(record, cut_off).score
    sure = scope.rows(f"At least {cut_off:.0%} sure", band=("confidence", cut_off, np.inf))
    unsure = scope.rows(f"Less than {cut_off:.0%} sure", band=("confidence", -1, cut_off))
    outcome: list[Child] = [
        link(el("b", share(total, len(record))), Do(view.open_list, sure), key="handled"),
        " are handled",
        [", and ", el("b", share(right, total)), " of those are right"] if total else None,
        ". A person gets ",
        link(counted(len(record) - total, "row"), Do(view.open_list, unsure), key="sent"),
    ]
    return (
        el(
            "p.outcome",
            "Below ",
            el("b", f"{cut_off:.0%}"),
            " sure, send to a person: ",
            outcome,
            ".",
        ),
        _beside_trivial(scope, cut_off),
        _setting("cut-off", cut_off, state.cut_off, what_if.set_cut_off),
        plot(plots.cut_off_plot(record, cut_off)),
    )


def _beside_trivial(scope: Scope, cut_off: float) -> Child:
    """With a rare label, nearly every row that is handled is right whatever the model does."""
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
        count = link(f"{missed:,}", Do(view.open_list, rows), key="dismissed")
        total = int((record.given == rare).sum())
        line += " ", count, f" of the {total:,} “{label}” rows are missed, and reach no person."
    return el("p.muted", line)


def _threshold(state: State, scope: Scope) -> Child:
    record, model, threshold = scope.record, state.model, scoring.trial(state, "threshold")
    rare, suggested = rarer_label(record), scoring.suggestion(state)
    label, other = model.labels[rare], model.labels[1 - rare]
    found = detection(record.at_threshold(threshold, model.scale), rare)

    def count(size: int, noun: str, given: object, predicted: object) -> Node:
        title = f"Labelled {given}, predicted {predicted} at a threshold of {100 * threshold:g}%"
        rows = scope.rows(title, given=given, predicted=predicted, threshold=threshold)
        return link(counted(size, noun), Do(view.open_list, rows), key=noun + str(predicted))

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
        link(f"{suggested or 0:.0%}", Do(scoring.try_suggestion), key="suggested"),
        f" is suggested: it best balances finding “{label}” against false alarms.",
    ]
    return (
        el("p.outcome", rule, ": " if rare else f". Of “{label}”, ", outcome, "."),
        el("p.muted", advice) if suggested else None,
        _setting("threshold", threshold, state.model.threshold, what_if.set_threshold),
        plot(plots.threshold_plot(model, record, threshold)),
    )


def _calibration(state: State, scope: Scope) -> Child:
    record, is_own = scope.record, state.model.scale.link is not None
    chances = record.probability if is_own else record.confidence
    if np.isnan(chances).all():
        return empty(_TOO_FEW)

    def line(band: Band) -> Node:
        right, total = band.score
        name = f"{band.low:.0%} to {min(band.high, 1):.0%}"
        measure = "probability" if is_own else "confidence"
        rows = scope.rows(f"Said {name}", band=(measure, band.low, band.high))
        return el(
            "tr",
            el("td", name),
            el("td.number", link(f"{total:,}", Do(view.open_list, rows))),
            el("td.rate", meter(band.mean), chance_text(band.mean)),
            el("td.rate", meter(right / total), share(right, total)),
        )

    said = "Its own probability" if is_own else "Its confidence"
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
