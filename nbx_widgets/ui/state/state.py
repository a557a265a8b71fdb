"""What the user has chosen, and how it is shown."""

import secrets
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nbx_widgets.analysis.explanations.base import AnyExplanation
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.edit import Edit, Step
from nbx_widgets.ui.state.rows import Lookup, NewTable, RowList, Rows
from nbx_widgets.ui.state.undo_memory import steps_within_budget
from nbx_widgets.views.look import Focus, Look
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.pushes import Pair
from nbx_widgets.views.verdict import top_pair

HISTORY = 200
NEW_ROW = -1

Page = Literal["explain", "model", "review", "predict"]


class File(NamedTuple):
    """An upload or a download."""

    name: str
    content: bytes


class Message(NamedTuple):
    text: str
    is_failure: bool = True


class Earlier(NamedTuple):
    """Work that saved itself."""

    path: Path
    name: str  # of its data
    label_column: str
    size: int  # in decisions
    time: float
    decisions: Mapping[str, Any]


@dataclass(frozen=True)
class Saving:
    where: str | None = None  # None if the work on screen is not saved
    problem: str | None = None  # why not, or why not in the file that was named
    found: tuple[Earlier, ...] = ()
    earlier: tuple[Earlier, ...] = ()  # those of them that are worth offering


def new_sitting() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True, eq=False)
class Choices:
    """What undo and redo bring back."""

    base: Model  # before any edit
    model: Model
    data: Dataset  # with every edit; the model's own, unless that is behind
    explanation: AnyExplanation
    outsider: str | None = None  # names the row on screen, if that is one of the rows to predict
    focus: Focus = ()
    is_focus_chosen: bool = False  # if not, it follows the reasons
    first: Label | None = None  # the two labels compared; None follows the prediction
    second: Label | None = None
    look: Look = field(default_factory=Look)
    cut_off: float | None = None  # a prediction with a lower confidence goes to a person
    steps: tuple[Step, ...] = ()
    learnt: tuple[Edit, ...] = ()  # the edits that the model has
    chosen_model: str | None = None  # a built-in one, if the user has switched to it
    test_source: Draft | None = None  # the upload of the model's test rows
    sitting: str = field(default_factory=new_sitting)  # new with other data, or other work
    page: Page = "explain"  # where the latest of them was made


@dataclass(frozen=True, eq=False)
class View:
    """How things are shown. Undo leaves it alone."""

    page: Page = "explain"
    trail: tuple["Place", ...] = ()  # where Back leads
    arrivals: int = 0  # goes up when a click leads to what may be out of sight
    reveals: int = 0  # the same, for the tabs under the graph
    popup: Hashable = None
    drawer: str | None = None
    opened: frozenset[str] = frozenset()  # the switches that are on
    picks: Mapping[str, Any] = field(default_factory=dict)  # tabs, sliders, sorts and pages
    searches: Mapping[str, str] = field(default_factory=dict)
    walk: Rows | None = None  # what Previous and Next step through; None is every row
    place: int = 0  # in the walk, if that is not the row on screen
    listed: RowList | None = None  # the rows behind a count, in place of their page
    lookup: Lookup | None = None
    new_rows: NewTable | None = None
    draft: Draft | None = None  # an uploaded table, until it is settled how to read it
    source: Draft | None = None  # the upload that is open, so that its columns can be changed


class Place(NamedTuple):
    view: View
    explanation: AnyExplanation
    shown: Mapping[str, Any]  # the choices about that explanation


@dataclass(frozen=True, eq=False)
class State:
    choices: Choices
    view: View
    past: tuple[Choices, ...] = ()
    future: tuple[Choices, ...] = ()
    saved: tuple[Edit, ...] = ()  # the work as it was last saved or downloaded
    saving: Saving = field(default_factory=Saving)
    message: Message | None = None
    download: File | None = None  # what the last action made for the browser to save

    @property
    def model(self) -> Model:
        return self.choices.model

    @property
    def data(self) -> Dataset:
        return self.choices.data

    @property
    def explanation(self) -> AnyExplanation:
        return self.choices.explanation

    @property
    def original(self) -> AnyExplanation:
        """The explanation without any what-if changes."""
        return self.explanation.original

    @property
    def explaining_model(self) -> Model:
        """For what is known of the features on screen. A fold's model may have its own."""
        own: Model = self.explanation.model
        return self.model if own.features is self.model.features else own

    @property
    def truth(self) -> Any:
        """The label or number of the row on screen, if that is known."""
        row = self.explanation.row
        if row is None:
            return None
        return row.label if row.position is None else self.data.label_of(row.position)

    @property
    def cut_off(self) -> float | None:
        return self.choices.cut_off if self.model.labels else None

    @property
    def pair(self) -> Pair | None:
        """The two labels being compared; None for a number."""
        if not self.model.labels:
            return None
        top = top_pair(self.explanation)
        first = top[0] if self.choices.first is None else self.choices.first
        second = self.choices.second
        return first, top[first == top[0]] if second in (None, first) else second

    @cached_property
    def picture(self) -> Picture:
        own = self.choices
        edits = [step.text.removesuffix(".") for step in own.steps if step.edit in own.learnt]
        return Picture(own.explanation, own.focus, self.pair, own.look, edits, own.outsider)

    @property
    def work(self) -> tuple[Edit, ...]:
        return tuple(step.edit for step in self.choices.steps)

    @property
    def is_behind(self) -> bool:
        """Whether there are edits that the model has not been trained on."""
        return self.data is not self.model.data

    @property
    def has_unsaved_edits(self) -> bool:
        return bool(self.work) and self.work != self.saved

    def check_saved(self) -> None:
        """Before other data or other work replaces this."""
        if self.has_unsaved_edits and not self.is_on("discard"):
            raise NbxError(
                "Your edits are not saved. Download them from Export, or tick “Discard”."
            )

    def table_of(self, rows: Rows) -> Dataset:
        return self.data if rows.table is None else rows.table

    def search(self, name: str) -> str:
        return self.view.searches.get(name, "")

    def is_on(self, switch: str) -> bool:
        return switch in self.view.opened

    def pick(self, name: str, default: Any = None) -> Any:
        return self.view.picks.get(name, default)

    def choosing(self, **changes: Any) -> "State":
        """A step that can be undone."""
        if all(getattr(self.choices, name) == own for name, own in changes.items()):
            return self
        past = (*self.past, self.archived())[-HISTORY:]
        chosen = replace(self.choices, page=self.view.page, **changes)
        if "model" in changes:
            past = past[len(past) - steps_within_budget(chosen.model, [c.model for c in past]) :]
        return replace(self, choices=chosen, past=past, future=())

    def amending(self, **changes: Any) -> "State":
        """As part of the latest step."""
        return replace(self, choices=replace(self.choices, **changes))

    def viewing(self, **changes: Any) -> "State":
        return replace(self, view=replace(self.view, **changes))

    def telling(self, text: str) -> "State":
        return replace(self, message=Message(text, is_failure=False))

    def archived(self) -> Choices:
        # The copy drops the explanation's cached arrays, each as long as the vocabulary.
        before = self.explanation.before
        explanation = replace(self.explanation, before=before and replace(before))
        return replace(self.choices, explanation=explanation)
