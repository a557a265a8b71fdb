"""The training rows whose labels or numbers the rest of the data disagrees with.

The instant ranking asks the model, and the thorough one a committee. docs/method.md has both.
"""

from collections import deque
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from nbx_widgets.analysis.confidence import FEWEST_ROWS, held_out
from nbx_widgets.data.arrays import largest
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.tags import several_labels_note, tags_of
from nbx_widgets.data.types import Bools, Floats, Ints, RowId
from nbx_widgets.errors import NbxError, listed
from nbx_widgets.models.built_in.committee import parts_of
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import NO_FOLD, validation_of

_NO_ROWS = np.arange(0)
_WRONG_SHARE = 0.02  # of each label's rows. With more, the model's own confusions count as errors.
_EVEN_MISTAKES = 4  # imagined for each label, and spread evenly over the others
_ROUNDS = 8
_LEAST_CHANCE = 1e-30  # a forest may say 0


class Suspects(NamedTuple):
    """Row positions, worst first."""

    rows: Ints
    given: Any  # label codes, or numbers
    suggested: Any
    scores: Floats
    is_doubted: Bools  # whether the suggestion is likelier than what is given
    excused: Ints = _NO_ROWS  # rows that the model gets wrong, but cannot judge
    notes: tuple[str, ...] = ()  # on why

    def without(self, data: Dataset, ids: Collection[RowId]) -> "Suspects":
        if not ids:
            return self
        stays = np.array([row not in ids for row in data.ids_of(self.rows)], dtype=bool)
        rows, given, suggested, scores, is_doubted = (column[stays] for column in self[:5])
        return Suspects(rows, given, suggested, scores, is_doubted, *self[5:])


def ranked_suspects(model: Model) -> Suspects:
    record = held_out(model)
    validation_of(model).require()
    if not model.labels:
        return by_error(record.rows, record.given, record.predicted)
    given, scores = record.given.astype(np.int32), record.rival_gain
    if model.threshold is not None:
        scores = scores + model.scale.boundary(model.threshold) * (2 * given - 1)
    if model.capabilities.has_counts:
        # Counts pile up with every token. Without the divisor, long rows would crowd the top.
        scores = scores / np.sqrt(1 + model.data.lengths[record.rows])
    is_doubted = scores > 0 if model.own_predict is None else ~record.is_right
    if weighs_mix_ups(model):
        odds = odds_of_wrong(given, record.rival, *_chances(record, model), len(model.labels))
        # The bits of surprise at the label or, below 0 where the model agrees, at its being wrong.
        scores = np.where(scores > 0, np.log2(1 + odds), -np.log2(1 + 1 / odds))
    return by_score(model.data, Suspects(record.rows, given, record.rival, scores, is_doubted))


def weighs_mix_ups(model: Model) -> bool:
    """Tell whether the instant ranking goes by `odds_of_wrong`, and not by the rival's gain.

    Of two labels both give the same order, and naive Bayes's probabilities are far too sure.
    """
    has_chances = model.scale.link is not None and model.scale.unit in ("bits", "probability")
    return has_chances and len(model.labels) > 2 and not model.capabilities.has_counts


def _chances(record: Predictions, model: Model) -> tuple[Floats, Floats]:
    """Return the held-out probabilities of each row's label and of its rival."""
    gain = np.where(record.is_right, record.rival_gain, -record.rival_gain)
    if model.scale.unit == "bits":
        of_other = record.probability * np.exp2(gain)
    else:
        of_other = record.probability + gain
    return (
        np.where(record.is_right, record.probability, of_other),
        np.where(record.is_right, of_other, record.probability),
    )


def odds_of_wrong(
    given: Ints, rivals: Ints, of_given: Floats, of_rival: Floats, label_count: int
) -> Floats:
    """Return the odds that each row's label is wrong, from held-out probabilities.

    A wrong label is mostly one that is often written for the true one, so the rows themselves say
    how each label's mistakes are spread. How many they are cannot be told from how hard the label
    is, and is taken to be the same for all.
    """
    of_given, of_rival = np.maximum(of_given, _LEAST_CHANCE), np.maximum(of_rival, _LEAST_CHANCE)
    even = _WRONG_SHARE / (label_count - 1)
    if_right = of_given * (1 - _WRONG_SHARE)
    if_other = np.maximum(1 - of_given - of_rival, 0) * even
    if_rival = of_rival * even
    mix_ups = np.unique(rivals.astype(np.int64) * label_count + given, return_inverse=True)[1]
    for _ in range(_ROUNDS):  # of expectation and maximisation
        is_rival = if_rival / (if_rival + if_other + if_right)
        alike = np.bincount(mix_ups, is_rival)[mix_ups] + _EVEN_MISTAKES / (label_count - 1)
        in_all = np.bincount(rivals, is_rival)[rivals] + _EVEN_MISTAKES
        if_rival = of_rival * _WRONG_SHARE * alike / in_all
    odds: Floats = (if_rival + if_other) / if_right
    return odds


def by_error(rows: Ints, given: Floats, expected: Floats) -> Suspects:
    errors = np.abs(expected - given)
    order = np.argsort(-errors, kind="stable")
    return Suspects(rows[order], given[order], expected[order], errors[order], errors[order] > 0)


def by_score(data: Dataset, found: Suspects, *, spares_lost: bool = True) -> Suspects:
    """Put suspects in order. A doubt that the model cannot judge scores no more than 0.

    A label also looks lost when many wrong rows have it, so a search may ask for its rows anyway.
    """
    rows, given, suggested, scores, is_doubted, *_ = found
    mix_ups = given * len(data.labels) + suggested
    lost = _usual_mix_ups(mix_ups[is_doubted], given, len(data.labels))
    is_excused = np.isin(mix_ups, lost) & is_doubted & spares_lost
    notes = [_lost_note(data, lost // len(data.labels))] if len(lost) else []
    if tags := tags_of(data.labels):
        pairs = zip(given.tolist(), suggested.tolist(), strict=True)
        is_excused |= is_doubted & [not tags[a].isdisjoint(tags[b]) for a, b in pairs]
        notes.append(str(several_labels_note(data.labels, data.label_column)))
    scores = np.where(is_excused, np.minimum(scores, 0), scores)
    order = largest(scores)
    columns: tuple[Any, ...] = rows, given, suggested, scores, is_doubted & ~is_excused
    ranked = Suspects(*(column[order] for column in columns))
    return ranked._replace(excused=rows[is_excused], notes=tuple(notes))


def _usual_mix_ups(mix_ups: Ints, given: Ints, label_count: int) -> Ints:
    """Find the mix-ups that befall clearly more than half of a label's rows, which is then lost."""
    distinct, counts = np.unique(mix_ups, return_counts=True)
    rows = np.bincount(given, minlength=label_count)[distinct // label_count]
    usual: Ints = distinct[(rows >= FEWEST_ROWS) & (counts > rows / 2 + np.sqrt(rows))]
    return usual


def _lost_note(data: Dataset, lost: Ints) -> str:
    names = listed(f"“{data.labels[code]}”" for code in lost.tolist())
    return (
        f"The model cannot tell {names} well enough to doubt it: held out, it misses most such "
        "rows, so its doubts say more about the model than about the rows."
    )


def suspects(model: Model, ranking: Suspects | None = None) -> pd.DataFrame:
    rows, given, suggested, scores, *_ = ranking or ranked_suspects(model)
    if model.labels:
        given, suggested = model.label_index[given], model.label_index[suggested]
    columns = {"label": given, "suggested": suggested, "score": scores}
    return pd.DataFrame(columns, index=model.data.ids_of(rows))


_CELLS_FOR_TEMPERATURE = 1_000_000
_MOST_CELLS = 200_000_000  # rows x labels
_QUICK_WORK = 3_000_000  # entries x labels, of which a step takes under a second


class ThoroughSearch:
    """A search that goes a step at a time, so that a screen can show how far it is."""

    def __init__(self, model: Model) -> None:
        self._data = data = model.data
        data.need_rows_in_memory()
        if len(data) * len(data.labels) > _MOST_CELLS:
            raise NbxError(
                f"The thorough ranking takes up to {_MOST_CELLS:,} rows times labels. "
                "Use the instant one, or a sample of the rows."
            )
        folds = validation_of(model).folds
        self._rows = np.flatnonzero(folds != NO_FOLD)
        self._parts = deque(parts_of(data, folds) if len(self._rows) else ())
        self._opinions: dict[str, Floats] = {}

    @property
    def left(self) -> int:
        return len(self._parts)

    @property
    def is_quick(self) -> bool:
        """Whether its steps are short enough to take unasked, between a user's clicks."""
        data = self._data
        entries = data.lengths[self._rows].sum()
        if embedder := data.featurizer.embedder:
            entries += embedder.width * len(self._rows) // 4  # dense sums are quicker
        return bool(entries * max(len(data.labels), 2) <= _QUICK_WORK)

    def step(self) -> None:
        opinion, rows, work_out = self._parts[0]
        shape = len(self._rows), len(self._data.labels) or 1
        scores = self._opinions.setdefault(opinion, np.empty(shape))
        scores[self._rows.searchsorted(rows)] = work_out()
        self._parts.popleft()

    def ranking(self, threshold: float | None) -> Suspects:
        while self.left:
            self.step()
        rows, truths = self._rows, self._data.truths[self._rows]
        if not len(rows):
            return Suspects(rows, rows, rows, truths, truths > 0)
        opinions = list(self._opinions.values())
        if not self._data.labels:
            return by_error(rows, truths, np.mean([scores[:, 0] for scores in opinions], axis=0))
        return by_score(
            self._data, _by_surprise(rows, truths, opinions, threshold), spares_lost=False
        )


def ranking_of(model: Model, *, thorough: bool) -> Suspects:
    return ThoroughSearch(model).ranking(model.threshold) if thorough else ranked_suspects(model)


def _by_surprise(
    rows: Ints, truths: Floats, opinions: list[Floats], threshold: float | None
) -> Suspects:
    given, mean = truths.astype(np.intp), np.zeros(opinions[0].shape)
    for scores in opinions:
        mean += _tempered(scores, given) / len(opinions)
    if threshold is not None:
        mean -= np.log([1 - threshold, threshold])
    chances, every = softmax(mean, axis=1), np.arange(len(rows))
    of_given = chances[every, given]
    chances[every, given] = -1
    rivals, of_rival = chances.argmax(axis=1), chances.max(axis=1)
    odds = odds_of_wrong(given, rivals, of_given, of_rival, chances.shape[1])
    return Suspects(rows, given, rivals, np.log2(1 + odds).round(9), of_rival > of_given)


def _tempered(scores: Floats, given: Ints) -> Floats:
    """Turn scores into log probabilities, as sure as the labels bear out."""
    from scipy.optimize import minimize_scalar  # slow to import

    step = scores.size // _CELLS_FOR_TEMPERATURE + 1
    sample, labels = scores[::step], given[::step, None]

    def log_loss(sharpness: float) -> float:
        logs = log_softmax(sample * np.exp(sharpness), axis=1)
        return -float(np.take_along_axis(logs, labels, axis=1).mean())

    best = minimize_scalar(log_loss, bounds=(-5, 3), method="bounded", options={"xatol": 0.01})
    tempered: Floats = log_softmax(scores * np.exp(best.x), axis=1)
    return tempered
