"""The state of a dashboard whose model gives each label a score."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ..charts.gains import DEFAULT_CUTOFF
from ..core.explainer import Explainer
from ..core.explanation import Explanation
from ..core.types import Label
from .base import BaseState, BaseView

RowList = Literal["all", "wrong", "unsure", "unlabelled"]
Focus = tuple[str | None, ...]  # feature names by colour; None leaves a colour free


@dataclass(frozen=True)
class Choices:
    """What undo and redo bring back."""

    model: Explainer
    explanation: Explanation
    focus: Focus
    first: Label | None = None  # the two labels compared; None follows the prediction
    second: Label | None = None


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


@dataclass(frozen=True)
class State(BaseState[Choices, View]):
    @classmethod
    def opening(cls, model: Explainer, explanation: Explanation) -> "State":
        return cls(Choices(model, explanation, tuple(explanation.focus)), View())

    @property
    def model(self) -> Explainer:
        return self.choices.model

    @property
    def explanation(self) -> Explanation:
        return self.choices.explanation

    @property
    def original(self) -> Explanation:
        """The explanation without any what-if changes."""
        return self.explanation.before or self.explanation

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
        return replace(self.choices, explanation=replace(self.explanation))

    def restored(self) -> "State":
        return self.viewing(traced=None)
