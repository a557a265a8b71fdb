"""The lists on Review. Each is a queue of training rows that await a decision.

To add one, write a function that finds its rows, and put a `Queue` for it in `QUEUES`.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.analysis.rows import disputed_twins, plain_repeats, twin_groups
from nbx_widgets.analysis.suspects import ranked_suspects
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import Bools, Floats, Ints, Label
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.models.validation import validation_of
from nbx_widgets.ui.pages.review import thorough
from nbx_widgets.ui.state import lists
from nbx_widgets.ui.state.state import RowList, State, remembered


class Candidates(NamedTuple):
    """The rows of a queue, and what is suggested for them."""

    rows: Ints  # positions in the data, in the order of review
    suggested: Floats | None = None  # by position: a label's code or a number; NaN for nothing
    labels: tuple[Label, ...] = ()  # what those codes stand for
    predictions: Predictions | None = None
    notes: Sequence[str] = ()  # reasons to doubt the suggestions
    excused: Collection[int] = ()  # rows that the model cannot judge

    def suggestion(self, row: int) -> Any:
        if self.suggested is None or np.isnan(self.suggested[row]):
            return None
        return self.labels[int(self.suggested[row])] if self.labels else float(self.suggested[row])


def _undecided(state: State) -> Bools:
    made = [edit for edit in state.work if edit.is_review]
    made += [Edit("keep", each.rows) for each in state.choices.waiting if each.is_held]
    is_undecided: Bools = state.data.codes >= 0
    is_undecided[lists.touched_rows(state, made)] = False
    return is_undecided


@dataclass(frozen=True)
class Queue:
    """One list on Review. The page supplies its search, paging, keys and decisions."""

    name: str  # saved work holds it
    title: str
    about: str
    find: Callable[[State], Candidates]
    title_for_numbers: str | None = None
    is_offered: Callable[[Model], bool] = lambda model: model.data.has_rows
    is_pending: Callable[[State], Bools] = _undecided  # by position; the others leave the list
    needs_predictions: bool = False  # if so, it waits until the rows are held out
    without_suggestion: str = ""  # what stands beside a row that has none
    trusts_suggestions: bool = True  # makes Accept the main button
    sends_only_suggested: bool = False  # on a review sheet
    has_thorough_ranking: bool = False
    bulk_removal: str | None = None  # a noun for the rows without a suggestion, to remove at once

    def title_for(self, model: Model) -> str:
        return (self.title_for_numbers or self.title) if model.data.predicts_number else self.title

    def is_ready(self, model: Model) -> bool:
        return not self.needs_predictions or lists.has_training_record(model)


def _suspects(state: State) -> Candidates:
    model, predictions = state.model, lists.record_of(state, "training")
    ranked = thorough.ranking(state) or remembered(
        model, "suspects", lambda: ranked_suspects(model)
    )
    suggested = np.full(len(state.data.codes), np.nan)
    suggested[ranked.rows] = np.where(ranked.is_doubted, ranked.suggested, np.nan)
    return Candidates(
        ranked.rows, suggested, model.labels, predictions, ranked.notes, ranked.excused
    )


def _mistakes(state: State) -> Candidates:
    labels, predictions = state.model.labels, lists.record_of(state, "training")
    wrong = lists.found(state, RowList("", only="wrong" if labels else None, order="surest"))
    suggested = np.full(len(state.data.codes), np.nan)
    suggested[predictions.rows] = predictions.predicted
    return Candidates(wrong.rows, suggested, labels, predictions)


def _has_mistakes(model: Model) -> bool:
    """Whether to list mistakes. For a number, any suspects are the largest misses already."""
    return model.data.has_rows and bool(model.labels or not validation_of(model).can_score)


def _duplicates(state: State) -> Candidates:
    data, made = state.data, [edit for edit in state.work if edit.kind in ("keep", "change")]
    groups = remembered(data, "twins", lambda: twin_groups(data))
    repeats = remembered(data, "repeats", lambda: plain_repeats(data))
    rows, suggested = disputed_twins(data, groups, lists.touched_rows(state, made))
    return Candidates(
        np.concatenate([rows, repeats[~np.isin(repeats, rows)]]), suggested, data.labels
    )


def _not_kept(state: State) -> Bools:
    """A twin that got its twins' label is still a twin, so only Keep settles it."""
    is_open = np.ones(len(state.data.codes), dtype=bool)
    is_open[lists.touched_rows(state, (edit for edit in state.work if edit.kind == "keep"))] = False
    return is_open


QUEUES = [
    Queue(
        name="suspects",
        title="Suspect labels",
        title_for_numbers="Suspect values",
        about="Rows that the other rows disagree with, the most doubtful first.",
        find=_suspects,
        is_offered=lambda model: validation_of(model).can_score,
        needs_predictions=True,
        without_suggestion="the model agrees",
        sends_only_suggested=True,
        has_thorough_ranking=True,
    ),
    Queue(
        name="mistakes",
        title="Mistakes",
        title_for_numbers="Largest misses",
        about="Rows that the model gets wrong, its worst mistakes first.",
        find=_mistakes,
        is_offered=_has_mistakes,
        needs_predictions=True,
        trusts_suggestions=False,  # the model is as likely wrong as the row
    ),
    Queue(
        name="duplicates",
        title="Duplicates",
        about="Rows that differ only in their label, and then those that repeat another in full.",
        find=_duplicates,
        is_offered=lambda model: not model.data.why_not_editable,
        is_pending=_not_kept,
        without_suggestion="repeats an earlier row",
        bulk_removal="plain repeat",
    ),
]
