"""A prediction in plain sentences."""

import math
from typing import NamedTuple

import numpy as np

from nbx_widgets.data.dataset import REMOVED
from nbx_widgets.data.ranking import largest
from nbx_widgets.data.types import TIE, Label
from nbx_widgets.models.held_out import LEAD_BANDS, NEAR_CERTAIN, HeldOut, band_of
from nbx_widgets.models.model import Model
from nbx_widgets.questions.explanations.labels import Explanation

from .units import advantage, outcome, units_of
from .wording import counted, joined, label_name, share

_FOLDS_HINT = (
    "Held out: each training row is predicted by a copy of the model that was trained without that "
    "row's fifth of the data, so no row votes for itself."
)
_COUNTS_HINT = (
    "Held out: each training row is predicted by the model as it would be without that row, "
    "so no row votes for itself."
)
TWIN_HINT = (
    "Twins are rows with exactly the same features. Holding one out leaves the other to vote, "
    "so a twin makes the model look surer than it is."
)
_ENOUGH_ROWS = 10


class Verdict(NamedTuple):
    headline: str
    reason: str

    def __str__(self) -> str:
        return f"{self.headline}: {self.reason}"


def held_out_hint(model: Model) -> str:
    return _FOLDS_HINT if model.trainer else _COUNTS_HINT


def has_record_now(model: Model) -> bool:
    """Drawing never waits for folds to be fitted."""
    return not (model.held_out_obstacle or model.unfitted_folds)


def verdict(explanation: Explanation) -> Verdict:
    favourite, contender = explanation.favourite, explanation.contender
    chance = outcome(explanation, favourite)
    if not explanation.has_probabilities:
        chance = f"score {chance}"
    if explanation.is_tie:
        return Verdict(
            f"A tie between {favourite} and {contender}",
            f"{chance} each, and {favourite} is named first only because it sorts first.",
        )
    if math.isinf(explanation.lead):
        reason = ruling(explanation, contender)
        reason += ", and every other label is out too" if len(explanation.labels) > 2 else ""
    else:
        lead = f"{advantage(explanation, explanation.lead)} {label_name(explanation, contender)}"
        reason = lead + because(explanation, favourite, contender)
    return Verdict(f"{label_name(explanation, favourite)}, {chance}", f"{reason}.")


def ruling(explanation: Explanation, label: Label) -> str:
    """Why a label that is ruled out has no chance."""
    blamed = explanation.evidence.ruled_out[explanation.code(label)].tolist()
    reasons = [_reason(explanation, feature) for feature in blamed[:3]]
    reasons += [f"{len(blamed) - 3:,} more"] if blamed[3:] else []
    reason = joined(reasons) or "its prior of zero"
    return f"{label_name(explanation, label)} is ruled out by {reason}"


def because(explanation: Explanation, *pair: Label) -> str:
    """A clause on what speaks most for the first of two labels."""
    gains = np.append(explanation.gain_array(*pair), explanation.gain_parts(*pair).prior)
    top = [at for at in largest(gains, 2).tolist() if gains[at] > TIE]
    top = [at for at in top if gains[at] > 0.2 * gains[top[0]]]
    if not top:
        return ""
    # “The absence of A and B” would read as if both were absent.
    top.sort(key=lambda at: at < len(explanation.features) and explanation.slot_of(at) is None)
    reasons = joined([_reason(explanation, at) for at in top])
    if gains[top].sum() >= 0.5 * gains[gains > 0].sum():
        return f", mostly because of {reasons}"
    return f", for many reasons, above all {reasons}"


def _reason(explanation: Explanation, feature: int) -> str:
    if feature == len(explanation.features):
        is_prior = units_of(explanation).prior == "prior"
        return "how common the label is" if is_prior else "the label's head start"
    name = f"“{explanation.describe(feature)}”"
    return f"the absence of {name}" if explanation.slot_of(feature) is None else name


def track_record(explanation: Explanation) -> str:
    """How far a lead like this one could be trusted. Naive Bayes is overconfident."""
    model = explanation.model.whole
    if explanation.has_probabilities:
        return _record(explanation)
    return f"This {model.name} gives scores, not probabilities. {_record(explanation)}"


def _record(explanation: Explanation) -> str:
    model = explanation.model.whole
    if model.held_out_obstacle:
        return "There is no held-out record, so nothing here shows how far to trust it."
    if model.unfitted_folds:
        return "No rows have been held out yet, so nothing here shows how far to trust it."
    if not len(explanation.present):
        return "The query has nothing that the model knows, so there is little to go on."
    held_out = model.held_out
    right, total = held_out.by_lead[int(band_of(explanation.lead))]
    if not total:
        return "No held-out row had a lead about this large, so there is no record to go by."
    record = (
        f"With a lead about this large, the model was right on {right:,} of "
        f"{counted(total, 'held-out row')}"
    )
    record += f" ({share(right, total)})." if total >= _ENOUGH_ROWS else ": too few to go by."
    right, total = held_out.near_certain
    if explanation.has_probabilities and explanation.shares.max() > NEAR_CERTAIN and right < total:
        wrong = total - right
        rate = f"1 in {total / wrong:,.0f}" if total >= 4 * wrong else f"{wrong:,} of {total:,}"
        record += f" Of all its predictions above 99.9%, {rate} turned out wrong."
    return record


def record_hint(explanation: Explanation) -> str:
    model, unit = explanation.model.whole, units_of(explanation).name
    if obstacle := model.held_out_obstacle:
        return obstacle
    band = int(band_of(explanation.lead))
    low, high = LEAD_BANDS[band : band + 2]
    leads = f"{low} to {high} {unit}" if np.isfinite(high) else f"{low} {unit} or more"
    lead = f"This lead is {explanation.lead:,.1f} {unit}; the record counts leads of {leads}."
    return f"{lead} {held_out_hint(model)}"


def standing(explanation: Explanation) -> str:
    """Where the query comes from, and whether the data agrees."""
    row = explanation.row
    if row is None:
        return "A typed query."
    if row.label is None:
        is_removed = explanation.model.data.codes[row.position] == REMOVED
        return f"Row {row.id} {'has been removed' if is_removed else 'has no label'}."
    agreement = "agrees" if row.label == explanation.original.favourite else "disagrees"
    when = "without the what-if, " if explanation.before else ""
    fact = f"Row {row.id} is labelled {row.label}: {when}the model {agreement}."
    if row.held_out:
        return f"{fact} It is held out."
    model = explanation.model
    if model.counting_obstacle:
        is_known = not model.unfitted_folds and model.can_hold_out(row.position)
        place = np.searchsorted(model.held_out.rows, row.position) if is_known else None
        unseen = None if place is None else model.labels[model.held_out.predicted[place]]
        if unseen in (None, explanation.original.favourite):
            return f"{fact} It is not held out."
        return f"{fact} Held out, it would be predicted as {unseen}."
    return f"{fact} As that label's only row it cannot be held out, so it votes for itself."


def data_summary(model: Model) -> str:
    rows = counted(len(model.data), "training row") if len(model.data) else "no training rows given"
    sizes = rows, counted(len(model.labels), "label"), counted(len(model.features), "feature")
    return " · ".join(sizes)


def source(model: Model) -> str:
    """The data's name and size and, if the model has one, its accuracy."""
    model = model.whole
    accuracy = [accuracy_summary(model.held_out)] if has_record_now(model) else []
    return " · ".join([model.data.name, data_summary(model), *accuracy])


def accuracy_summary(held_out: HeldOut) -> str:
    right, total = held_out.overall
    return f"{share(right, total)} right when held out" if total else "no row can be held out"
