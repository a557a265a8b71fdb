"""The training rows whose labels or numbers the rest of the data disagrees with."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.schema.phrases import listed
from nbx_widgets.data.tags import several_labels_note, tags_of
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.models.calibration import FEWEST_ROWS
from nbx_widgets.models.model import Model

_NO_ROWS = np.arange(0)


class Suspects(NamedTuple):
    """Row positions, worst first."""

    rows: Ints
    given: Any  # label codes, or numbers
    suggested: Any
    scores: Floats
    is_doubted: Bools  # whether the suggestion is likelier than what is given
    excused: Ints = _NO_ROWS  # rows that the model gets wrong, but cannot judge
    notes: tuple[str, ...] = ()  # on why


def ranked_suspects(model: Model) -> Suspects:
    held_out = model.held_out
    model.need_held_out()
    if not model.labels:
        return by_error(held_out.rows, held_out.given, held_out.predicted)
    given, scores = held_out.given.astype(np.int32), held_out.rival_gain
    if model.threshold is not None:
        scores = scores + model.scale.boundary(model.threshold) * (2 * given - 1)
    if model.counting_obstacle is None:
        # Counts pile up with every token. Without the divisor, long rows would crowd the top.
        scores = scores / np.sqrt(1 + model.data.lengths[held_out.rows])
    is_doubted = scores > 0 if model.own_predict is None else ~held_out.is_right
    return by_score(model.data, Suspects(held_out.rows, given, held_out.rival, scores, is_doubted))


def by_error(rows: Ints, given: Floats, expected: Floats) -> Suspects:
    errors = np.abs(expected - given)
    order = np.argsort(-errors, kind="stable")
    return Suspects(rows[order], given[order], expected[order], errors[order], errors[order] > 0)


def by_score(data: Dataset, found: Suspects, *, spares_lost: bool = True) -> Suspects:
    """In order. A doubt that the model is in no position to have scores no more than 0.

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
    ranked = Suspects(*(own[order] for own in columns))
    return ranked._replace(excused=rows[is_excused], notes=tuple(notes))


def _usual_mix_ups(mix_ups: Ints, given: Ints, label_count: int) -> Ints:
    """Those that befall clearly more than half of a label's rows, which is then lost."""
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
