"""Plots about a model as a whole: its trade-offs, its errors and its confusion matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from nbx_widgets.analysis.performance import detection, handled, handled_curve, rarer_label
from nbx_widgets.data.arrays import largest
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.views.chart import padded, round_ticks, tick_text

MOST_DOTS = 1500


class Series(NamedTuple):
    x: Floats
    y: Floats
    style: Literal["line", "dashed", "dots", "guide", "chosen"]
    name: str = ""


class PlotAxis(NamedTuple):
    title: str
    low: float
    high: float
    is_percent: bool = False

    def share(self, values: Floats) -> Floats:
        return (values - self.low) / (self.high - self.low)

    def ticks(self, most: int) -> list[tuple[float, str]]:
        """How far along each is, and its text."""
        ticks = round_ticks(self.low, self.high, most)
        shares = self.share(np.array(ticks)).tolist()
        return [(at, tick_text(x, self.is_percent)) for at, x in zip(shares, ticks, strict=True)]


@dataclass(frozen=True, eq=False)
class Plot:
    x: PlotAxis
    y: PlotAxis
    series: Sequence[Series]


def evenly(rows: Ints, most: int = MOST_DOTS) -> Ints:
    return rows[:: -(-len(rows) // most)] if len(rows) else rows


def cut_off_plot(record: Predictions, cut_off: float) -> Plot:
    shares, accuracies = handled_curve(record)
    right, total = handled(record, cut_off).score
    chosen = _dots([total / len(record)], [right / total]) if total else _dots([], [])
    low = max(np.floor(20 * min([accuracies.min(), *chosen.y]) - 0.2) / 20, 0)
    return Plot(
        PlotAxis("Share of rows handled", 0, 1, is_percent=True),
        PlotAxis("Right", low, 1, is_percent=True),
        [Series(shares, accuracies, "line"), chosen],
    )


def threshold_plot(model: Model, record: Predictions, threshold: float) -> Plot:
    thresholds = np.linspace(0.01, 0.99, 34)
    label, tried = rarer_label(record), [*thresholds, threshold]
    *found, chosen = (detection(record.at_threshold(each, model.scale), label) for each in tried)
    has_any = np.array([each.found + each.false_alarms > 0 for each in found])
    precisions = np.array([each.precision for each in found])
    return Plot(
        PlotAxis("Threshold", 0, 1, is_percent=True),
        PlotAxis("", 0, 1, is_percent=True),
        [
            Series(thresholds, np.array([each.recall for each in found]), "line", "found"),
            Series(thresholds[has_any], precisions[has_any], "dashed", "right when predicted"),
            _dots([threshold, threshold], [chosen.recall, chosen.precision]),
        ],
    )


def against_actual(record: Predictions) -> Plot:
    drawn = evenly(np.arange(len(record)))
    given, predicted = record.given[drawn], record.predicted[drawn]
    ends = padded([*given, *predicted])
    exact = Series(np.array(ends), np.array(ends), "guide", "exactly right")
    dots = Series(given, predicted, "dots")
    return Plot(PlotAxis("Actual", *ends), PlotAxis("Predicted", *ends), [exact, dots])


def effect_plot(name: str, values: Floats, effects: Floats, unit: str) -> Plot:
    x = PlotAxis(name, *padded(values))
    zero = Series(np.array([x.low, x.high]), np.zeros(2), "guide", "no effect")
    return Plot(x, PlotAxis(unit, *padded([0, *effects])), [zero, Series(values, effects, "dots")])


def _dots(x: list[float], y: list[float]) -> Series:
    return Series(np.array(x), np.array(y), "chosen")


MOST_LABELS = 18


class Confusion(NamedTuple):
    labels: Ints  # positions; of many labels, those in the commonest mix-ups
    counts: Ints  # given x predicted
    shades: Floats  # from 0 to 1


def confusion(results: Predictions) -> Confusion:
    label_count = len(results.labels)
    cells = results.given.astype(np.intp) * label_count + results.predicted
    counts = np.bincount(cells, minlength=label_count**2).reshape(label_count, label_count)
    mistakes = counts * (1 - np.eye(label_count))
    labels = np.arange(label_count)
    if label_count > MOST_LABELS:
        pairs = np.divmod(largest(mistakes.ravel(), MOST_LABELS**2), label_count)
        order = dict.fromkeys([*np.column_stack(pairs).ravel().tolist(), *labels.tolist()])
        labels = np.sort(list(order)[:MOST_LABELS])
    shown = np.ix_(labels, labels)
    shades = np.sqrt(mistakes[shown] / max(mistakes.max(), 1))
    np.fill_diagonal(shades, counts[labels, labels] / np.maximum(counts.sum(axis=1)[labels], 1))
    return Confusion(labels, counts[shown], shades)
