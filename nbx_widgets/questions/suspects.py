"""The training rows whose labels or numbers the rest of the data disagrees with."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Bools, Floats, Ints
from nbx_widgets.models.model import Model


class Suspects(NamedTuple):
    """Row positions, worst first."""

    rows: Ints
    given: Any  # label codes, or numbers
    suggested: Any
    scores: Floats
    is_doubted: Bools  # whether the suggestion is likelier than what is given


def ranked_suspects(model: Model) -> Suspects:
    model.need_held_out()
    held_out = model.held_out
    suggested, scores = held_out.rival, held_out.rival_gain
    if not model.labels:
        suggested, scores = held_out.predicted, np.abs(held_out.predicted - held_out.given)
    elif model.counting_obstacle is None:
        # Counts pile up with every token. Without the divisor, long rows would crowd the top.
        scores = scores / np.sqrt(1 + model.data.lengths[held_out.rows])
    order = largest(scores) if model.labels else np.argsort(-scores, kind="stable")
    columns: tuple[Any, ...] = held_out.rows, held_out.given, suggested, scores, scores > 0
    return Suspects(*(own[order] for own in columns))


def suspects(model: Model, ranking: Suspects | None = None) -> pd.DataFrame:
    rows, given, suggested, scores, _ = ranking or ranked_suspects(model)
    if model.labels:
        given, suggested = model.label_index[given], model.label_index[suggested]
    columns = {"label": given, "suggested": suggested, "score": scores}
    return pd.DataFrame(columns, index=model.data.ids_of(rows))
