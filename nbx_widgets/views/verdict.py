"""A prediction in plain sentences."""

import math
import re
from typing import NamedTuple

import numpy as np

from nbx_widgets.analysis.attribution import Attribution
from nbx_widgets.analysis.confidence import held_out, is_beyond, measured, track_record
from nbx_widgets.analysis.explanation import Explanation, Pair
from nbx_widgets.data.dataset import REMOVED
from nbx_widgets.models.validation import validation_of
from nbx_widgets.views.attribution import axis_of, base_reason, outcome, ruling, starting_point
from nbx_widgets.views.wording import (
    capitalised,
    feature_name,
    joined,
    label_name,
    number_text,
    shortened,
    token_noun,
)

_MARGINS = (20, "far "), (4, "well "), (1.5, "a little ")


class Verdict(NamedTuple):
    answer: str
    chance: str  # the model's own; empty for a number
    reason: str

    @property
    def headline(self) -> str:
        return f"{self.answer}, {self.chance}" if self.chance else self.answer

    def __str__(self) -> str:
        return f"{self.headline}: {self.reason}"


def verdict(explanation: Explanation, compared: Pair | None = None) -> Verdict:
    """Word a prediction against the runner-up, or against the label that it is compared with."""
    pair, threshold = explanation.top_pair, explanation.model.threshold
    if pair is None:
        return _of_number(Attribution.of(explanation))
    pair = compared if compared and compared[0] == pair[0] and not explanation.is_tie else pair
    answer, rival = (label_name(explanation, label) for label in pair)
    chance = outcome(explanation, pair[0])
    chance = chance if explanation.model.scale.link else f"score {chance}"
    if threshold is not None:
        second = explanation.model.labels[1]
        side = "reaches" if pair[0] == second else "is below"
        reason = (
            f"the probability of {label_name(explanation, second)} {side} the threshold of "
            f"{number_text(100 * threshold)}%"
        )
    elif explanation.is_tie:
        reason = f"{answer} is named first only because it sorts first."
        return Verdict(f"A tie between {answer} and {rival}", f"{chance} each", reason)
    elif explanation.lead < 0:
        reason = f"the model's own rule prefers it to {rival}"
    else:
        reason = f"{_margin(explanation, pair)}ahead of {rival}"
    if math.isinf(explanation.total_gain(*pair)):
        is_alone = math.isinf(explanation.lead) and len(explanation.model.labels) > 2
        others = ", and every other label is out too" if is_alone else ""
        return Verdict(answer, chance, f"{ruling(explanation, pair[1])}{others}.")
    return Verdict(answer, chance, f"{reason}{because(Attribution.of(explanation, pair))}.")


def _margin(explanation: Explanation, pair: Pair) -> str:
    """Put the lead in everyday words. Scores that are no probabilities have no such measure."""
    if explanation.model.scale.link is None:
        return ""
    first, second = (explanation.chances[explanation.code(label)] for label in pair)
    return next((words for odds, words in _MARGINS if first >= odds * second), "only just ")


def because(attribution: Attribution) -> str:
    """A clause on what speaks most for the prediction."""
    explanation = attribution.explanation
    named = [
        (float(attribution.strengths[at]), _reason(attribution, at)) for at in attribution.causes
    ]
    if attribution.absence_leads:
        absence = f"the many {token_noun(explanation.model.data)}s that it lacks"
        return (
            f", mostly because of {', and then '.join([absence, *(name for _, name in named[:1])])}"
        )
    if attribution.head_start > 0.2 * max([0, *(strength for strength, _ in named)]):
        named = sorted([*named, (attribution.head_start, base_reason(attribution))], reverse=True)[
            :2
        ]
    if not named:
        return ""
    # “The absence of A and B” would read as if both were absent.
    reasons = joined(
        sorted((name for _, name in named), key=lambda name: name.startswith("the abs"))
    )
    if attribution.share_of(sum(strength for strength, _ in named)) >= 0.5:
        return f", mostly because of {reasons}"
    return f", for many reasons, above all {reasons}"


def _reason(attribution: Attribution, feature: int) -> str:
    if attribution.is_absent[feature]:
        return f"the absence of “{shortened(attribution.explanation.features.names[feature], 70)}”"
    return f"“{shortened(feature_name(attribution.explanation, feature), 70)}”"


def _of_number(attribution: Attribution) -> Verdict:
    axis, gap = axis_of(attribution), attribution.total - attribution.level
    answer = f"{axis.title} {axis.amount(attribution.total)}"
    mark = f"the threshold of {axis.amount(attribution.level)}"
    if attribution.settings.threshold is None:
        start, level = starting_point(attribution).lower(), axis.amount(attribution.level)
        mark = (
            f"the {level} of {start}"
            if attribution.base_kind == "whole text"
            else f"{start}'s {level}"
        )
    if axis.distance(gap) == axis.distance(0):
        return Verdict(answer, "", f"level with {mark}.")
    side = "above" if gap > 0 else "below"
    is_baseline = (attribution.base - attribution.level) / gap > 0.5
    cause = ", mostly from the baseline" if is_baseline else because(attribution)
    return Verdict(answer, "", f"{axis.distance(gap)} {side} {mark}{cause}.")


def confidence_now(explanation: Explanation) -> float | None:
    """The chance that the favourite is right, if that is known without training anything."""
    return None if validation_of(explanation.model.whole).steps_left else explanation.confidence


def trust(explanation: Explanation) -> str:
    """The one figure for how far to trust a prediction, or why there is none."""
    model, chance = explanation.model.whole, confidence_now(explanation)
    if chance is not None:
        if 0.005 <= chance < 0.995:
            return f"Right about {100 * chance:.0f} times in 100 when this sure."
        return f"Right {'over 99 times' if chance > 0.5 else 'under once'} in 100 when this sure."
    if outlier := _outlier(explanation):
        return f"“{outlier}” is beyond all the training rows, so the model is guessing."
    if not len(explanation.present):
        return "It has nothing that the model knows, so there is little to go on."
    if not model.labels:
        return ""
    if validation_of(model).steps_left:
        return "How often it is right is not known yet."
    if validation_of(model).obstacle and not len(track_record(model)):
        return "How often it is right is not known."
    return "There are too few rows like it to say how often it is right."


def _outlier(explanation: Explanation) -> str | None:
    for feature in measured(explanation.model):
        if is_beyond(explanation.model, feature, value := explanation.values[feature]):
            return f"{explanation.features.names[feature]} = {number_text(value)}"
    return None


def agreement(explanation: Explanation, truth: object) -> tuple[bool, str]:
    """Whether the prediction is wrong, and how it stands to what is known of the row."""
    if isinstance(truth, float) and not explanation.model.labels:
        attribution = Attribution.of(explanation)
        axis, gap = axis_of(attribution), attribution.total - truth
        side = "high" if gap > 0 else "low"
        return False, f"actually {axis.amount(truth)}: {axis.distance(gap)} too {side}"
    if explanation.favourite == truth:
        return False, "same as your label"
    return True, f"your label is {truth}"


def standing(explanation: Explanation) -> str:
    """Say where the query comes from, and whether the data agrees."""
    row, original = explanation.row, explanation.original
    if row is None:
        return "A typed query."
    name = f"{'Test row' if row.is_test else 'Row'} {row.id}"
    if row.label is None:
        codes = explanation.model.whole.data.codes
        is_removed = row.position is not None and codes[row.position] == REMOVED
        return f"{name} {'has been removed' if is_removed else 'has no label'}."
    when = "without the what-if, " if explanation.before else ""
    is_wrong, text = agreement(original, row.label)
    fact = (
        f"{name} is labelled {row.label}: {when}the model {'disagrees' if is_wrong else 'agrees'}."
    )
    if not explanation.model.labels:
        fact = f"{name} is {when}{text}."
    return f"{fact} {held_out_note(explanation)}".strip()


def held_out_note(explanation: Explanation) -> str:
    """Which model answers, and whether it has seen the training row that it explains."""
    row, model, position = explanation.row, explanation.model.whole, explanation.position
    if row is None or position is None or model.data.codes[position] < 0:
        return ""
    if model.capabilities.is_pretrained:
        return ""
    if row.held_out and model.is_prefit:
        return "Held out: this is a copy of your model that has not seen the row."
    if row.held_out:
        return "Held out: predicted as if it had never been seen."
    if not model.is_prefit:
        return "As its label's only row it cannot be held out, so it votes for itself."
    validation = validation_of(model)
    if validation.obstacle or not validation.stands_in:
        return "The model may have seen this row in training."
    if model.labels and not validation.steps_left and validation.can_hold_out(position):
        place = np.searchsorted(held_out(model).rows, position)
        unseen = model.labels[held_out(model).predicted[place]]
        if unseen != explanation.original.favourite:
            return f"The model has seen this row. A copy that has not says {unseen}."
    return "The model has seen this row in training."


def sentence(text: str) -> str:
    """A reason on its own. One that starts with a user's label keeps that label's spelling."""
    return capitalised(text) if re.match(r"(the|level|(\w+ ){0,2}ahead of) ", text) else text


def chance_text(chance: float) -> str:
    """A confidence in a table."""
    if math.isnan(chance):
        return "unknown"
    return "<1%" if chance < 0.005 else ">99%" if chance >= 0.995 else f"{chance:.0%}"


def causes_in_brief(attribution: Attribution) -> str:
    """What the verdict names, for a table."""
    names = [
        shortened(feature_name(attribution.explanation, feature), 40)
        for feature in attribution.causes
    ]
    if attribution.absence_leads:
        return ", ".join([f"absent {token_noun(attribution.explanation.model.data)}s", *names[:1]])
    if names or (next_best := attribution.strongest) is None:
        return ", ".join(names) or base_reason(attribution)
    name = feature_name(attribution.explanation, next_best)
    return f"{base_reason(attribution)}, then {shortened(name, 40)}"
