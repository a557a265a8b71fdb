"""The training rows whose labels the rest of the data disagrees with."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import Floats, Ints
from nbx_widgets.models.naive_bayes.counting import count_model

if TYPE_CHECKING:
    from nbx_widgets.public.explainer import Explainer


class Suspects(NamedTuple):
    """Row positions and label codes, worst first."""

    rows: Ints
    given: Ints
    suggested: Ints
    scores: Floats


def ranked_suspects(explainer: "Explainer") -> Suspects:
    count_model(explainer)
    held_out = explainer.held_out
    # Without the divisor, long rows would crowd the top.
    lengths = explainer.data.lengths[held_out.rows]
    scores = held_out.rival_gain / np.sqrt(1 + lengths)
    order = largest(scores)
    return Suspects(
        held_out.rows[order], held_out.given[order], held_out.rival[order], scores[order]
    )


def suspects(explainer: "Explainer") -> pd.DataFrame:
    """By row id, worst first: the row's `label`, the `suggested` other label, and a `score`.

    The score is the held-out gain of the suggested label over the given one, divided by
    sqrt(1 + the row's present features). A label's only row cannot be held out and is not ranked.
    """
    ranked = ranked_suspects(explainer)
    labels = pd.Index(explainer.labels, tupleize_cols=False)
    columns = {
        "label": labels[ranked.given],
        "suggested": labels[ranked.suggested],
        "score": ranked.scores,
    }
    return pd.DataFrame(columns, index=explainer.data.ids_of(ranked.rows))
