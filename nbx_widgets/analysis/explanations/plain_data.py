"""An explanation in its stored format."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.analysis.explanations.labels import Explanation
from nbx_widgets.data.types import Floats, Ints, Label, plain_id

VERSION = 1


def to_dict(
    explanation: Explanation,
    focus_names: Sequence[str] | None = None,
    compared: tuple[Label, Label] | None = None,
) -> dict[str, Any]:
    """Plain data, ready for JSON. docs/reference.md lists the keys."""
    order = explanation.by_score
    default = explanation.positions(explanation.focus if focus_names is None else focus_names)
    top, threshold = (explanation.favourite, explanation.contender), explanation.model.threshold
    pair = compared or top
    gain = explanation.lead if pair == top else explanation.total_gain(*pair)

    def by_label(values: Floats | Ints) -> dict[Label, Any]:
        return {explanation.labels[label]: values[label].item() for label in order}

    bars = explanation.bars(default, np.arange(len(explanation.labels)))
    tally = explanation.evidence.tally
    counts = tally.counts(default) if tally else None
    focus = []
    for place, feature in enumerate(default):
        slot = explanation.slot_of(feature)
        focus.append(
            {
                "feature": explanation.features.names[feature],
                "description": explanation.describe(int(feature)),
                "present": slot is not None,
                "value": None if slot is None else explanation.features.value_of(slot),
                "terms": by_label(bars.focus[place]),
                "counts": None if counts is None else by_label(counts[place]),
            }
        )
    row, is_finite = explanation.row, math.isfinite(gain)
    parts = explanation.gain_parts(*pair)
    return {
        "version": VERSION,
        "favourite": explanation.favourite,
        "contender": explanation.contender,
        "tie": explanation.is_tie,
        "model": explanation.model.name,
        "unit": explanation.unit,
        "probabilities": by_label(explanation.shares) if explanation.has_probabilities else None,
        "scores": {
            label: score if math.isfinite(score) else None
            for label, score in zip(by_label(order), explanation.scores.tolist(), strict=True)
        },
        "ruled_out": {
            explanation.labels[code]: names for code, names in explanation.ruled_out.items()
        },
        "training_rows": explanation.training_rows,
        "row": row
        and {"id": plain_id(row.id), "label": row.label, "held_out": row.held_out}
        | ({"test": True} if row.is_test else {}),
        "total_gain": gain if is_finite else None,
        "gain_parts": parts._asdict() if is_finite else None,
        "focus": focus,
        "prior": by_label(bars.prior),
        "residual": by_label(bars.residual),
        "label_sizes": by_label(tally.sizes) if tally else None,
        "ignored": explanation.ignored,
        **({} if pair == top else {"compared": list(pair)}),
        **({} if threshold is None else {"threshold": threshold}),
        **estimates(explanation),
    }


def estimates(explanation: AnyExplanation) -> dict[str, Any]:
    """The keys that only a sampled explanation has."""
    errors = explanation.standard_errors()
    if errors is None:
        return {}
    return {"is_exact": False, "standard_errors": errors[errors > 0].to_dict()}
