"""One feature among the training rows: a histogram with the explained row's place in it."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.charts.wording import share
from nbx_widgets.questions import spread as context
from nbx_widgets.questions.explanations.outputs import OutputExplanation

from .units import Units, feature_text, label_text, number_text

_MOST_BINS = 14


class Bin(NamedTuple):
    name: str
    rows: int
    length: float  # as a share of the longest
    outcome: str
    is_own: bool


class Histogram(NamedTuple):
    sentence: str
    outcome_title: str  # empty if no truth is known
    bins: list[Bin]
    hidden: int  # rare categories that are left out


def histogram(explanation: OutputExplanation, feature: int) -> Histogram:
    features, spread, units = (
        explanation.features,
        context.spread(explanation, feature),
        Units.of(explanation),
    )
    is_number = explanation.model.data.encoder.columns[features.columns[feature]].kind == "number"
    categories = None if is_number else features.values.get(feature, ("absent", "present"))
    order = list(range(len(spread.counts)))
    if categories:
        order.sort(key=lambda at: (at != spread.own, -spread.counts[at]))
        order = sorted(order[:_MOST_BINS], key=lambda at: -spread.counts[at])

    def name(at: int) -> str:
        low = spread.edges[at]
        if categories:
            return categories[int(low)]
        if not spread.is_binned:
            return number_text(low)
        to = "to" if at == len(order) - 1 else "to under"
        return f"{number_text(low)} {to} {number_text(spread.edges[at + 1])}"

    def outcome(mean: float) -> str:
        if np.isnan(mean):
            return ""
        return share(round(mean * 1e9), 10**9) if explanation.labels else units.amount(mean)

    counts, outcomes = spread.counts.tolist(), spread.outcomes.tolist()
    bins = [
        Bin(
            name(at),
            counts[at],
            counts[at] / max(counts, default=1),
            outcome(outcomes[at]),
            at == spread.own,
        )
        for at in order
    ]
    title = (
        f"Share with {label_text(explanation.labels[0])}" if explanation.labels else "Mean actual"
    )
    sentence = _sentence(feature_text(explanation, feature), spread, is_number)
    has_truth = any(each.outcome for each in bins)
    return Histogram(sentence, title if has_truth else "", bins, len(counts) - len(bins))


def _sentence(value: str, spread: context.Spread, is_number: bool) -> str:
    total = int(spread.counts.sum())
    rows = f"the {total:,} training rows"
    if np.isnan(spread.value):
        return f"{value}: it cannot be placed among {rows}."
    if not is_number:
        return f"{spread.same:,} of {rows} have {value} ({share(spread.same, total)})."
    if not spread.same and spread.below in (0, total):
        side = "above" if spread.below else "below"
        return f"{value} is {side} all of {rows}, so the model is guessing."
    same = f", and the same as in {spread.same:,}" if spread.same else ""
    below = f"{spread.below:,} of {rows} ({share(spread.below, total)})"
    return f"{value} is higher than in {below}{same}."
