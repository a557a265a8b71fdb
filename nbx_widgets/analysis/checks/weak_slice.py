"""Weak slices: rows that one or two conditions pick out, on which the model does much worse."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.chance import are_too_many, surprise
from nbx_widgets.analysis.checks.conditions import Cut, conditions_on
from nbx_widgets.analysis.checks.finding import Finding, judged
from nbx_widgets.analysis.checks.no_skill import lacks_skill
from nbx_widgets.analysis.familiarity import rows_by_slot
from nbx_widgets.analysis.performance import error_text, share
from nbx_widgets.data.arrays import largest, sample_of
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions

_SAMPLE = 20_000
_MOST_SLICES, _MOST_CONDITIONS = 3, 150
_FEWEST_ROWS, _FEWEST_MISTAKES = 20, 10
_WORSE, _GAP = 1.5, 0.1  # times the error rate of all rows, and points above it
_OF_MISTAKES = 0.05  # a slice with fewer of them is not worth a look
_PAIR_GAIN = 1.25  # a second condition has to earn its place
_LARGE_MISSES = 0.2  # of a number's rows count as mistakes


class _Part(NamedTuple):
    """One condition of a slice."""

    text: Callable[[], str]
    holds: Callable[[Ints], Bools]


def check(model: Model) -> Iterator[Finding]:
    data, record = model.data, judged(model)
    if data.edit_obstacle or len(record) < 2 * _FEWEST_ROWS or lacks_skill(model):
        return
    sample = record.where(sample_of(np.arange(len(record)), _SAMPLE))
    is_wrong = ~sample.is_right
    if not model.labels:
        misses = np.abs(sample.errors)
        is_wrong = misses > np.quantile(misses, 1 - _LARGE_MISSES)
    if not 0 < is_wrong.mean() < 1:
        return
    parts = [*_on_columns(data, sample.rows), *_on_tokens(data, sample.rows, is_wrong)]
    if not parts:
        return
    masks = np.array([part.holds(sample.rows) for part in parts])
    holders = rows_by_slot(data)[data.features.first_slots[data.features.is_token]]
    tried = len(parts) + int((holders >= _FEWEST_ROWS).sum())
    for chosen in _search(masks, is_wrong, tried):
        inside = np.all([parts[at].holds(record.rows) for at in chosen], axis=0)
        where = " and ".join(parts[at].text() for at in chosen)
        if summary := _summary(where, record.where(inside), record.where(~inside)):
            yield Finding("weak slice", _plainest(data, where), summary, record.rows[inside])


def _plainest(data: Dataset, where: str) -> str:
    """Shorten `text has “refund”` to the word, where the search box finds the same rows by that."""
    word = re.fullmatch(r"[^“]* has “([^\W\d_]+)”", where)
    columns = set(data.column_names) - {data.label_column, data.id_column}
    return word[1] if word and len(columns) == 1 else where


def _on_columns(data: Dataset, rows: Ints) -> Iterator[_Part]:
    def holds(cut: Cut, rows: Ints) -> Bools:
        return cut.holds(data.values[cut.feature][rows])

    for feature, values in data.values.items():
        for cut in conditions_on(data, feature, values[rows]):
            yield _Part(partial(cut.as_filter, data), partial(holds, cut))


def _on_tokens(data: Dataset, rows: Ints, is_wrong: Bools) -> Iterator[_Part]:
    """Yield the tokens whose rows are the most surprisingly wrong."""
    features = data.features
    if not features.is_token.any():
        return

    def holds(slot: int, rows: Ints) -> Bools:
        flags = np.zeros(len(data.codes), dtype=bool)
        flags[data.rows_holding(slot)] = True
        return flags[rows]

    def text(feature: int) -> str:
        return f"{features.columns[feature]} has “{features.tokens[feature]}”"

    held, wrong = data.count_in(rows), data.count_in(rows[is_wrong])
    is_token = features.is_token[features.of_slot]
    slots = np.flatnonzero(is_token & (held >= _FEWEST_ROWS) & (wrong > held * is_wrong.mean()))
    for slot in slots[largest(surprise(wrong[slots], held[slots], is_wrong.mean()), 10)].tolist():
        yield _Part(partial(text, int(features.of_slot[slot])), partial(holds, slot))


def _search(masks: Bools, is_wrong: Bools, tried: int) -> Iterator[list[int]]:
    """Yield the conditions of each slice. It has to stand without the rows of earlier ones."""
    rate, total = is_wrong.mean(), len(is_wrong)

    def evidence(wrong: Floats, rows: Floats) -> Floats:
        matters = (wrong >= rows * max(_WORSE * rate, rate + _GAP)) & (rows >= _FEWEST_ROWS)
        matters &= (wrong >= max(_OF_MISTAKES * rate * total, _FEWEST_MISTAKES)) & (
            rows <= total / 2
        )
        matters[matters] = are_too_many(wrong[matters], rows[matters], rate, tests[matters])
        nats = np.zeros(rows.shape)
        nats[matters] = surprise(wrong[matters], rows[matters], rate)
        return nats

    held, wrong = masks.sum(axis=1), masks[:, is_wrong].sum(axis=1)
    kept = largest(surprise(wrong, held, rate) * np.sign(wrong - rate * held), _MOST_CONDITIONS)
    masks, is_left = masks[kept], np.ones(total, dtype=bool)
    rows, mistakes = _pairs(masks), _pairs(masks[:, is_wrong])
    half, is_single = rows / 2, np.eye(len(kept), dtype=bool)
    tests = np.where(is_single, tried, tried**2 / 2)
    for _ in range(_MOST_SLICES):
        nats = evidence(mistakes, rows) * (rows > half)
        scores = np.where(is_single, nats, nats / _PAIR_GAIN)
        first, second = np.unravel_index(scores.argmax(), scores.shape)
        if not scores[first, second]:
            return
        yield sorted({int(kept[first]), int(kept[second])})
        inside = masks[first] & masks[second] & is_left
        rows -= _pairs(masks[:, inside])
        mistakes -= _pairs(masks[:, inside & is_wrong])
        is_left &= ~inside


def _pairs(masks: Bools) -> Floats:
    """Count the rows that meet each pair of conditions."""
    numbers = masks.astype(np.float32)
    return np.asarray(numbers @ numbers.T, dtype=float)


def _summary(where: str, inside: Predictions, outside: Predictions) -> str | None:
    if inside.labels:
        here, elsewhere = f"gets {share(*inside.score)} right", share(*outside.score)
    else:
        error, usual = (float(np.abs(each.errors).mean()) for each in (inside, outside))
        if error < _WORSE * usual:
            return None
        here, elsewhere = f"is off by {error_text(error)}", error_text(usual)
    rows = "rows" if inside.is_unseen else "training rows"
    return (
        f"On the {len(inside):,} {rows} where {where}, the model {here}, "
        f"against {elsewhere} on the others."
    )
