"""The state of a dashboard whose model gives each label a score."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from nbx_widgets.charts.gains import DEFAULT_CUTOFF
from nbx_widgets.data.test_set import TestSet
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.models.additive import AdditiveModel
from nbx_widgets.public.explanations import Explanation

from .base import BaseState, BaseView
from .edit import Edit, Step
from .folds import fold_failure
from .undo_memory import steps_within_budget

NEW_ROW = -1

Work = tuple[tuple[Edit, ...], frozenset[RowId]]  # the edits, and the rows reviewed and kept
RowList = Literal["all", "wrong", "unsure", "unlabelled"]
Focus = tuple[str | None, ...]  # feature names by colour; None leaves a colour free


@dataclass(frozen=True)
class Choices:
    """What undo and redo bring back."""

    base: AdditiveModel  # before any edit
    model: AdditiveModel
    explanation: Explanation
    focus: Focus
    first: Label | None = None  # the two labels compared; None follows the prediction
    second: Label | None = None
    steps: tuple[Step, ...] = ()
    kept: frozenset[RowId] = frozenset()  # suspects whose label the user has confirmed
    test: TestSet | None = None


class Lookup(NamedTuple):
    """Whose rows the training viewer lists."""

    feature: str
    value: str | None  # of a category or number; for a token, None
    holding: bool = True


@dataclass(frozen=True)
class View(BaseView):
    tab: str = "compare"
    row_list: RowList = "all"
    cut: bool | None = None
    feature_order: Literal["gain", "information"] = "gain"
    cutoff: float = DEFAULT_CUTOFF
    gain_rows: int = 12
    lookup: Lookup | None = None
    lookup_label: Label | None = None
    traced: Explanation | None = None  # another row than the query
    wanted: Label | None = None  # in "why not"
    locked: frozenset[str] | None = None  # the columns that it must not change; None is the default
    patient_with: Explanation | None = None  # searches may take longer for this one
    top_label: Label | None = None
    cell: tuple[Label, Label] | None = None  # of the confusion matrix: given, predicted
    editing: int | None = None  # the row whose form is open, or NEW_ROW


@dataclass(frozen=True)
class State(BaseState[Choices, View]):
    saved: Work = ((), frozenset())  # as at the last download

    @classmethod
    def opening(
        cls, model: AdditiveModel, explanation: Explanation, test: TestSet | None = None
    ) -> "State":
        choices = Choices(model, model, explanation, tuple(explanation.focus), test=test)
        return cls(choices, View())

    @property
    def model(self) -> AdditiveModel:
        return self.choices.model

    @property
    def explanation(self) -> Explanation:
        return self.choices.explanation

    @property
    def obstacle(self) -> str | None:
        """Why the training rows cannot be held out, if they cannot."""
        return self.model.held_out_obstacle or fold_failure(self.model)

    @property
    def is_holding_out(self) -> bool:
        """Whether folds are still to be fitted."""
        return bool(not self.obstacle and self.model.unfitted_folds)

    @property
    def has_record(self) -> bool:
        return not (self.obstacle or self.is_holding_out)

    @property
    def edit_obstacle(self) -> str | None:
        """Why they cannot be edited or matched with their twins, though they may be held out."""
        return self.model.edit_obstacle

    @property
    def work(self) -> Work:
        return tuple(step.edit for step in self.choices.steps), self.choices.kept

    @property
    def has_unsaved_edits(self) -> bool:
        return any(self.work) and self.work != self.saved

    @property
    def original(self) -> Explanation:
        """The explanation without any what-if changes."""
        return self.explanation.original

    @property
    def pair(self) -> tuple[Label, Label]:
        """The two labels being compared."""
        explanation, first, second = self.explanation, self.choices.first, self.choices.second
        first = explanation.favourite if first is None else first
        if second is None or second == first:
            is_favourite = first == explanation.favourite
            second = explanation.contender if is_favourite else explanation.favourite
        return first, second

    def archived(self) -> Choices:
        # The copy drops the explanation's cached arrays, each as long as the vocabulary.
        before = self.explanation.before
        explanation = replace(self.explanation, before=before and replace(before))
        return replace(self.choices, explanation=explanation)

    def restored(self) -> "State":
        lookup, features = self.view.lookup, self.model.features
        if lookup:
            feature = features.positions.get(lookup.feature)
            if feature is None or lookup.value not in features.values.get(feature, [None]):
                lookup = None
        state = self._within_memory()
        return state.viewing(traced=None, editing=None, patient_with=None, lookup=lookup)

    def _within_memory(self) -> "State":
        kept = steps_within_budget(self.model, [choices.model for choices in self.past])
        return replace(self, past=self.past[len(self.past) - kept :])
