"""The state of one dashboard."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from ..charts.gains import DEFAULT_CUTOFF
from ..core.explainer import Explainer
from ..core.explanation import Explanation
from ..core.types import Label

HISTORY = 200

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
class View:
    """How things are shown. Undo leaves it alone."""

    tab: str = "compare"
    reveals: int = 0  # goes up when a click changes a tab that may be below the fold
    opened: frozenset[str] = frozenset()  # the switches that are on
    searches: Mapping[str, str] = field(default_factory=dict)
    pages: Mapping[str, int] = field(default_factory=dict)
    row_list: RowList = "all"
    cut: bool | None = None
    feature_order: Literal["gain", "information"] = "gain"
    cutoff: float = DEFAULT_CUTOFF
    gain_rows: int = 12
    lookup: Lookup | None = None
    lookup_label: Label | None = None
    traced: Explanation | None = None  # another row than the query


@dataclass(frozen=True)
class State:
    choices: Choices
    view: View = field(default_factory=View)
    past: tuple[Choices, ...] = ()
    future: tuple[Choices, ...] = ()
    message: str | None = None

    @classmethod
    def opening(cls, model: Explainer, explanation: Explanation) -> "State":
        return cls(Choices(model, explanation, tuple(explanation.focus)))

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

    def search(self, name: str) -> str:
        return self.view.searches.get(name, "")

    def is_on(self, switch: str) -> bool:
        return switch in self.view.opened

    def choosing(self, **changes: Any) -> "State":
        """A step that can be undone."""
        choices = replace(self.choices, **changes)
        if choices == self.choices:
            return self
        # The copy drops the explanation's cached arrays, each as long as the vocabulary.
        kept = replace(self.choices, explanation=replace(self.explanation))
        return replace(self, choices=choices, past=(*self.past, kept)[-HISTORY:], future=())

    def viewing(self, **changes: Any) -> "State":
        return replace(self, view=replace(self.view, **changes))
