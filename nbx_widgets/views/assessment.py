"""The verdict on a model, in sentences for a reader who has to decide whether to use it."""

from collections.abc import Sequence

import numpy as np

from nbx_widgets.analysis.chance import wilson_range
from nbx_widgets.analysis.checks.checkup import findings
from nbx_widgets.analysis.checks.finding import Finding
from nbx_widgets.analysis.confidence import FEWEST_ROWS, held_out
from nbx_widgets.analysis.expected import Expected, LearningCurve, expected, expected_by_cut_off
from nbx_widgets.analysis.one_column import dominant_column
from nbx_widgets.analysis.performance import (
    LabelPerformance,
    detection,
    error_text,
    handled,
    is_mostly_unlabelled,
    is_rare,
    performance,
    rarer_label,
    score_text,
    share,
    trivial_text,
)
from nbx_widgets.analysis.predictions import for_test_rows, for_training_rows
from nbx_widgets.errors import counted
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.views.plots import Plot, PlotAxis, Series
from nbx_widgets.views.wording import capitalised, joined

CHECKED = "leaks, lack of skill, weak slices, confused labels and duplicates that disagree"
NOT_ON_RECORD = "These rows have drifted, so the model's record on held-out rows does not apply."
_CUT_OFF = 0.9  # where the user has set none
_WORTH_IT = 0.05  # of the rows
_LEEWAY = 0.1  # a range that reaches further below the cut-off promises nothing


def estimate_text(estimate: Expected) -> str:
    return _between(estimate.low, estimate.high)


def _between(low: float, high: float) -> str:
    digits = 1 if high - low < 0.02 else 0
    return f"between {low:.{digits}%} and {high:.{digits}%}"


def estimated(chance: float) -> str:
    """Spell an estimate, which is never all or nothing."""
    return share(min(max(round(1000 * chance), 1), 999), 1000)


def assessment(model: Model, cut_off: float | None, found: Sequence[Finding] | None) -> list[str]:
    """Say how good it is and, once `found`, what can be left to it and what is in the way."""
    record, rows = _best_record(model)
    if not len(record):
        return ["There are no labelled rows to score the model on."]
    if is_mostly_unlabelled(model) and record.table is model.data:
        sentences = _on_unlabelled_rows(model, record, cut_off or _CUT_OFF)
    else:
        sentences = [_how_good(model, record, rows), _what_to_leave(record, cut_off or _CUT_OFF)]
    if found is None:
        return sentences[:1]  # a leak may yet turn up
    if any(finding.kind in ("leak", "no skill") for finding in found):
        del sentences[1:]  # nothing should be left to it
    return [*sentences, _in_the_way(model, found)]


def _best_record(model: Model) -> tuple[Predictions, str]:
    """Prefer test rows, as neither training nor edits have touched them."""
    if model.test is not None and model.test.labels is not None:
        record = for_test_rows(model)
        if len(record) >= FEWEST_ROWS or (len(record) and not len(held_out(model))):
            return record, counted(len(record), "test row")
    record = for_training_rows(model)
    is_unseen = record.is_unseen and not model.capabilities.is_pretrained
    seen = "had not seen" if is_unseen else "may have been trained on"
    return record, f"{counted(len(record), 'row')} that it {seen}"


def _how_good(model: Model, record: Predictions, rows: str) -> str:
    if model.labels:
        span = _between(*wilson_range(*record.score))
    else:
        misses = np.abs(record.errors)
        mean, reach = misses.mean(), 1.96 * misses.std() / np.sqrt(len(misses))
        span = f"between {error_text(max(mean - reach, 0))} and {error_text(mean + reach)}"
    score = f"{score_text(model, record)} ({span})"
    result = performance(model, record)
    if isinstance(result, LabelPerformance):
        is_beaten = result.baseline > result.accuracy
    else:
        is_beaten = result.baseline < result.error
    ending = ", which is better." if is_beaten else "."
    return f"On {rows}, the model {score}; {trivial_text(model, record)}{ending}"


def _what_to_leave(record: Predictions, cut_off: float) -> str:
    if not record.is_unseen:
        return "Only a test set can show what it can be left to decide."
    if not record.labels:
        most = error_text(float(np.quantile(np.abs(record.errors), 0.9)))
        return f"Nine times in ten it is within {most} of the truth."
    if np.isnan(record.confidence).all():
        return "That is too few rows to say what it can be left to decide."
    kept = handled(record, cut_off)
    if len(kept) < _WORTH_IT * len(record):
        return _seldom_sure(cut_off)
    if wilson_range(*kept.score)[1] < cut_off - _LEEWAY:
        return (
            f"Even where it is at least {cut_off:.0%} sure, it gets only {share(*kept.score)} "
            "right, so a person should check its answers."
        )
    sentence = _left_to_it(share(len(kept), len(record)), cut_off, share(*kept.score))
    if len(record.labels) == 2 and is_rare(record, rare := rarer_label(record)):
        missed, total = detection(kept, rare).missed, int((record.given == rare).sum())
        sentence += f", though it would miss {missed:,} of the {total:,} “{record.labels[rare]}”"
    return f"{sentence}."


def _seldom_sure(cut_off: float) -> str:
    return f"It is seldom {cut_off:.0%} sure, so a person should check its answers."


def _left_to_it(rows: str, cut_off: float, right: str) -> str:
    return (
        f"It can be left to decide the {rows} of rows where it is at least {cut_off:.0%} sure, "
        f"and gets {right} of those right"
    )


def _on_unlabelled_rows(model: Model, record: Predictions, cut_off: float) -> list[str]:
    overall, kept = expected(model), expected(model, cut_off)
    assert overall is not None
    rows = f"{counted(overall.rows, 'row')} without a label"
    if overall.unknown_share == 1:
        return [f"There are too few labels yet to tell how well it does on the {rows}."]
    first = (
        f"On the {rows}, the model should get about {estimated(overall.accuracy)} right "
        f"({estimate_text(overall)}); on those with one, {trivial_text(model, record)}."
    )
    if kept is None or kept.share < _WORTH_IT:
        return [first, _seldom_sure(cut_off)]
    if kept.low < cut_off - _LEEWAY:
        return [first, "It takes more labels to say what it can be left to decide."]
    sentence = _left_to_it(estimated(kept.share), cut_off, f"about {estimated(kept.accuracy)}")
    return [first, f"{sentence} ({estimate_text(kept)})."]


def _in_the_way(model: Model, found: Sequence[Finding]) -> str:
    def subjects(kind: str) -> str:
        names = [f"“{finding.subject}”" for finding in found if finding.kind == kind]
        return joined([*names[:3], f"{len(names) - 3:,} more"] if names[4:] else names)

    kinds = {finding.kind for finding in found}
    if "leak" in kinds:
        return (
            f"Do not trust that yet: {subjects('leak')} may give the answer away. "
            "Is that known when the prediction is needed?"
        )
    if "no skill" in kinds:
        if all(each.is_about_new_rows for each in found if each.kind == "no skill"):
            return (
                "On the test rows it is no better than guessing, so nothing should be left to it."
            )
        return "It has learnt next to nothing, so nothing should be left to it."
    problems = {
        "drift": f"{subjects('drift')} drifted since training",
        "new kind": "some new rows are of a kind that it has not learnt",
        "weak slice": "it does worse on some groups of rows",
        "confused labels": "it mixes up some labels",
        "duplicates": "some rows repeat with different answers",
    }
    clauses = [text for kind, text in problems.items() if kind in kinds][:2]
    column = dominant_column(model)
    # The question is settled if that column was a leak, and has been marked as fine.
    if column is None or any(finding.subject == column for finding in findings(model)):
        return f"But {joined(clauses)}." if clauses else "No finding stands in the way."
    other = f"but {clauses[0]}, and " if clauses else ""
    return capitalised(
        f"{other}most of its skill comes from “{column}”: is that known when the prediction is "
        "needed?"
    )


def group_text(group: Sequence[Finding]) -> str:
    """Word findings that overlap as one: the first, and the names of the others."""
    first, *others = group
    names = [f"“{each.subject}”" for each in others if each.kind == first.kind and each.subject]
    if not first.is_serious or not names:
        return first.summary
    more = [f"{len(names) - 3:,} more"] if names[3:] else []
    return f"{first.summary} Likewise {joined([*names[:3], *more])}."


def learning_plot(curve: LearningCurve) -> Plot:
    labels, accuracies = np.array(curve.labels, dtype=float), np.array(curve.accuracies)
    return Plot(
        PlotAxis("Rows with a label", 0, labels[-1]),
        PlotAxis(
            "Right, as estimated",
            np.floor(10 * accuracies.min() - 0.1).clip(0) / 10,
            1,
            is_percent=True,
        ),
        [Series(labels, accuracies, "line"), Series(labels[-1:], accuracies[-1:], "chosen")],
    )


def expected_cut_off_plot(model: Model, kept: Expected | None) -> Plot:
    shares, accuracies = expected_by_cut_off(model)
    chosen = np.array([[kept.share], [kept.accuracy]]) if kept else np.empty((2, 0))
    low = max(np.floor(20 * min([accuracies.min(), *chosen[1]]) - 0.2) / 20, 0)
    return Plot(
        PlotAxis("Share of rows handled", 0, 1, is_percent=True),
        PlotAxis("Right, as estimated", low, 1, is_percent=True),
        [Series(shares, accuracies, "line"), Series(chosen[0], chosen[1], "chosen")],
    )
