"""What edits to the training data did, in sentences."""

from nbx_widgets.models.held_out import Score
from nbx_widgets.questions.explanations.labels import Explanation
from nbx_widgets.questions.performance import Effect

from .units import outcome, units_of
from .wording import percent

FLATTERY = (
    "Edits that follow the model's own suggestions flatter its held-out accuracy. "
    "A test set, which edits never touch, is the honest check."
)


def prediction_change(before: Explanation, after: Explanation) -> str:
    def called(explanation: Explanation) -> str:
        return f"{explanation.favourite} {outcome(explanation, explanation.favourite)}"

    if before.favourite != after.favourite:
        return f"{called(before)} → {called(after)}"
    moved = f"{called(before)} → {outcome(after, after.favourite)}"
    return f"{moved}, lead {before.lead:,.2f} → {after.lead:,.2f} {units_of(after).name}"


def record_change(before: Score, after: Score) -> str:
    def rate(record: Score) -> str:
        if not record.total:
            return "none"
        right, total = record
        rounded = f"{right / total:.0%}" if right in (0, total) else percent(right / total)
        return f"{rounded} ({right:,} of {total:,})"

    return f"{rate(before)} → {rate(after)}"


def effect_summary(effect: Effect) -> str:
    return f"fixed {len(effect.fixed):,}, broke {len(effect.broke):,}"
