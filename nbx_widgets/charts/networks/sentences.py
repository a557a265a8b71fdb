"""What the screen, the terminal and the reports say about a model's contributions."""

from typing import NamedTuple

import numpy as np

from nbx_widgets.charts.verdict import Verdict
from nbx_widgets.charts.wording import counted, joined, percent, share, shortened
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.networks.links import Saturating
from nbx_widgets.models.networks.model import NetworkModel
from nbx_widgets.questions.explanations.outputs import Explanations, OutputExplanation
from nbx_widgets.questions.performance import number_performance, on_known_rows

from .units import Units, capitalised, feature_text, label_text, number_text, value_text

_MOSTLY = 0.8
_INFLATED = "Floor divides by neurons that are nearly off, which inflates parts. Try Reference."


class Method(NamedTuple):
    title: str
    question: str


METHODS = {
    "reference": Method("Reference", "Why does this row differ from a typical one?"),
    "floor": Method("Floor", "How far is this row from the least favourable input?"),
    "integrated_gradients": Method(
        "Integrated gradients", "What moves the output on the way from a typical row to this one?"
    ),
}
ERROR_HINT = "Completeness error: the part of the output that the bars leave unexplained."


def size_summary(model: ContributionModel) -> str:
    features = counted(len(model.features.names), "feature")
    rows = counted(len(model.data), "training row") if len(model.data) else "no training rows"
    return f"{rows} · {features}"


def score_summary(model: ContributionModel) -> tuple[str, str] | None:
    """The model's score and a hint on it, if the truth is known for any row."""
    results, on_test_rows = on_known_rows(model), model.data.has_test_truths
    if results is None:
        return None
    rows = counted(len(results.given), "test row" if on_test_rows else "training row")
    hint = (
        "The model never saw these rows in training."
        if on_test_rows
        else "The model was trained on these rows, so expect it to do worse on new ones."
    )
    if model.labels:
        return f"{share(*results.score)} right on {rows}", hint
    score = number_performance(model, results)
    error = f"{score.error:,.0f}" if score.error >= 100 else number_text(score.error, 3)
    text = f"off by {error} on average on {rows}"
    if np.isnan(score.r2):
        return text, hint
    hint += " R² is 1 for perfect predictions, and 0 for always guessing the mean."
    return f"{text} (R² {score.r2:.2f})", hint


def source(model: ContributionModel) -> str:
    score = score_summary(model)
    return " · ".join([model.data.name, size_summary(model), *(score[:1] if score else ())])


def method_text(explanation: OutputExplanation) -> str:
    title, question = METHODS[explanation.method]
    return " ".join(filter(None, (f"Method: {title}.", question, sign_caveat(explanation))))


def changes(explanation: OutputExplanation) -> list[str]:
    was, switches = explanation.original.query.cells, explanation.changes
    if switches and (switches.add or switches.remove):
        return [
            *(f"“{name}” switched off" for name in switches.remove),
            *(f"“{name}” added" for name in switches.add),
        ]
    return [
        f"{name} changed from {value_text(was[name])} to {value_text(value)}"
        for name, value in explanation.changed_cells.items()
    ]


def standing(explanation: OutputExplanation) -> str:
    """Which row this is, and what is true of it."""
    original = explanation.original
    row, units = original.row, Units.of(original)
    if row is None:
        return "Your own values."
    text = f"Row {row.id}, a {'test' if row.is_test else 'training'} row."
    if row.label is None:
        return text
    network = "unchanged, the model" if explanation.before else "the model"
    if not original.labels:
        gap = original.output - row.label
        how = f"{units.distance(gap)} too {'high' if gap > 0 else 'low'}"
        return f"{text} The actual value is {units.amount(row.label)}: {network} is {how}."
    outcome = "wrong" if is_wrong(original) else "right"
    return f"{text} Its label is {row.label}: {network} is {outcome}."


def is_wrong(explanation: OutputExplanation) -> bool:
    row = explanation.row
    return bool(row and explanation.labels and row.label not in (None, explanation.favourite))


def verdict(explanation: OutputExplanation) -> Verdict:
    """The prediction, and the reason for it."""
    units = Units.of(explanation)
    if explanation.labels:
        favourite = explanation.favourite
        name = label_text(favourite)
        name = name if name == str(favourite) else capitalised(name)
        headline = f"{name}, {percent(explanation.chances[favourite])}"
    else:
        headline = f"{units.axis} {units.amount(explanation.output)}"
    if explanation.threshold is not None:
        gap = explanation.output - explanation.threshold
        mark = f"the threshold of {units.amount(explanation.threshold)}"
    elif explanation.method == "floor":
        gap, mark = explanation.output - explanation.baseline, "its baseline"
    else:
        gap = explanation.output - explanation.baseline
        mark = f"{_whose(explanation)} {units.amount(explanation.baseline)}"
    if units.distance(gap) == units.distance(0):
        return Verdict(headline, f"{units.subject} is level with {mark}.")
    reason = f"{units.subject} is {units.distance(gap)} {'above' if gap > 0 else 'below'} {mark}"
    return Verdict(headline, reason + _causes(explanation, gap))


def _whose(explanation: OutputExplanation) -> str:
    reference = explanation.settings.reference
    return "a typical row's" if reference and reference.is_mean else "the reference row's"


def _causes(explanation: OutputExplanation, gap: float) -> str:
    pushes = explanation.parts * np.sign(gap)
    order = np.argsort(-pushes, kind="stable")
    strongest = pushes[order[0]]

    def name(feature: int) -> str:
        return shortened(feature_text(explanation, feature), 50)

    if strongest <= 0:
        return ", all of it from the baseline."
    causes = joined([name(at) for at in order[:2] if pushes[at] > strongest / 4])
    against = -pushes[order[-1]] > strongest / 2
    is_mostly_baseline = explanation.threshold is not None and pushes.sum() < abs(gap) / 2
    lead = "mostly from the baseline, then" if is_mostly_baseline else "led by"
    return f", {lead} {causes}" + (f"; {name(order[-1])} pulls back." if against else ".")


def warning(explanation: OutputExplanation) -> str | None:
    is_floor, cancelled = explanation.method == "floor", explanation.cancellation
    advice = (
        _INFLATED
        if is_floor
        else "Large pushes up and down leave little over, so no one feature explains the result."
    )
    if cancelled >= _MOSTLY:
        return f"The parts mostly cancel ({share(int(1000 * cancelled), 1000)} of them). {advice}"
    if is_floor and Units.of(explanation).is_probability and np.abs(explanation.parts).max() > 1:
        return f"A part is larger than any probability can be. {advice}"
    return None


def sign_caveat(explanation: OutputExplanation) -> str | None:
    """A saturating neuron's parts are all positive, so behind one the signs of weights are lost."""
    model = explanation.model
    layers = model.network.layers if isinstance(model, NetworkModel) else ()
    is_lost = any(isinstance(layer.link, Saturating) for layer in layers[1:])
    if explanation.method != "floor" or not is_lost:
        return None
    return "With Floor, a feature that lowers the output can still get a bar that raises it."


def rows_warning(many: Explanations) -> str | None:
    """For the stacked bars, where one inflated row shrinks all the others."""
    count = int((many.cancellation_array >= _MOSTLY).sum())
    if many.settings.method != "floor" or not count:
        return None
    return f"In {count} of these rows the parts mostly cancel. {_INFLATED}"


def baseline_name(explanation: OutputExplanation) -> str:
    reference = explanation.settings.reference
    if explanation.method == "floor" or reference is None:
        return "Baseline: the biases"
    return f"Baseline: {'a typical row' if reference.is_mean else 'the reference row'}"


def baseline_hint(explanation: OutputExplanation) -> str:
    reference = explanation.settings.reference
    if explanation.method == "floor" or reference is None:
        return (
            "Baseline: the biases, the least that each neuron gives, and the shares that a neuron "
            "which is off cannot pass back to the features."
        )
    row = "a row with the training rows' mean values" if reference.is_mean else "the reference row"
    if explanation.threshold is None:
        return f"Baseline: the model's output for {row}."
    return f"Baseline: how far {row} already stands from the threshold, on this row's scale."


def typical_value(explanation: OutputExplanation, feature: int) -> str | None:
    """What the feature's value is compared with."""
    reference = explanation.settings.reference
    if explanation.method == "floor" or reference is None:
        return None
    cell = reference.cells[explanation.model.features.names[feature]]
    if not reference.is_mean:
        return f"The reference row has {value_text(cell)}."
    if explanation.features.is_token[feature]:
        return None
    if isinstance(cell, float):
        return f"The training rows' mean is {number_text(cell, 4)}."
    return "It is compared with the training rows' mix of values."


def error_text(explanation: OutputExplanation) -> str:
    error = explanation.error
    return f"Completeness error: {f'{error:.1e}' if error else 0}".replace("-", "−")


def equation(explanation: OutputExplanation) -> str:
    units, threshold = Units.of(explanation), explanation.threshold
    starts_at_baseline = threshold is None and explanation.method != "floor"
    baseline = (units.amount if starts_at_baseline else units.change)(explanation.baseline)
    terms = [
        *([] if threshold is None else [f"threshold {units.amount(threshold)}"]),
        f"baseline {baseline}",
        f"features {units.change(float(explanation.parts.sum()))}",
    ]
    return f"{', '.join(terms).capitalize()}: together {units.amount(explanation.output)}."
