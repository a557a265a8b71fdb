"""What the user has chosen, and how it is shown.

The state is immutable, and an action is a function from one state to the next.
"""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeVar, cast
from weakref import WeakKeyDictionary

from nbx_widgets.analysis.explanation import Explanation, Pair
from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import Ints, Label
from nbx_widgets.errors import NbxError, counted
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions
from nbx_widgets.ui.state.draft import Draft
from nbx_widgets.ui.state.pace import Pace
from nbx_widgets.views.chart import Focus, Look
from nbx_widgets.views.picture import Picture
from nbx_widgets.views.wording import joined, value_text
from nbx_widgets.work.autosave import new_work_id
from nbx_widgets.work.decisions import Decision
from nbx_widgets.work.record import File, PackedTable
from nbx_widgets.work.storage import Earlier

HISTORY = 200
NEW_ROW = -1
UNDO_BUDGET = 400_000_000  # bytes
_BYTES_A_ROW = 150  # its code, its twins and its held-out record
_BYTES_A_LABEL = 20  # a row's code and its cell, where only the data follows an edit
_BYTES_A_FEATURE = 300  # its places in the lists and dictionaries of names
_MOST_ANSWERS = 16  # that are remembered about one subject


Action = Callable[["State"], "State"]
Answer = TypeVar("Answer")
PageStateT = TypeVar("PageStateT", bound="PageState")

Source = Literal["all", "unlabelled", "training", "test", "new"]


class Lookup(NamedTuple):
    """The rows that have a token, or lack it, or have a value."""

    feature: str
    value: str | None = None  # of a category or a number; None for a token
    holding: bool = True


class RowList(NamedTuple):
    """A request for rows. It is kept in place of the rows, which change with the model."""

    title: str
    source: Source = "training"  # the last three come with the model's answers
    given: Label | None = None
    predicted: Label | None = None
    only: Literal["wrong", "unsure", "fixed", "broken"] | None = None
    band: tuple[Literal["probability", "confidence", "errors"], float, float] | None = None
    threshold: float | None = None  # one that is being tried, in place of that in use
    lookup: Lookup | None = None
    where: str = ""  # a filter
    among: frozenset[int] | None = None  # positions in the source's table, such as a finding's
    order: Literal["own", "surest", "least sure"] = "own"


@dataclass(frozen=True, eq=False)
class Rows:
    """The rows of a list, as they were found."""

    title: str
    table: Dataset | None  # None is the model's own data, as edited
    rows: Ints  # positions in it, in the list's order
    record: Predictions | None = None  # of these rows and maybe more
    asked: RowList | None = None

    def __repr__(self) -> str:
        """Give only the title, as this names the actions on these rows."""
        return repr(self.title)


@dataclass(frozen=True, eq=False)
class NewTable:
    """Rows to predict."""

    read: NewRows
    positions: Ints | None = None  # in the model's own data, if they are its unlabelled rows


class Message(NamedTuple):
    text: str
    is_failure: bool = True


class Job(NamedTuple):
    """Long work that goes on between clicks, a step at a time, so that the screen stays alive."""

    title: str
    steps_left: Callable[["State"], int]
    step: Action


@dataclass(frozen=True)
class Saving:
    where: str | None = None  # None if the work on screen is not saved
    problem: str | None = None  # why not, or why not in the file that was named
    found: tuple[Earlier, ...] = ()  # other work: all of it in the Data drawer, else on this data
    earlier: tuple[Earlier, ...] = ()  # those of them that are worth offering
    damaged: tuple[Path, ...] = ()
    first: Model | None = None  # the one that the dashboard began with, if only it can open that


class PageState:
    """The base of a page's own state: a frozen dataclass whose fields all have defaults."""

    def for_another_row(self) -> Self:
        """Forget whatever was about the row that was being explained."""
        return self


@dataclass(frozen=True)
class ListState:
    """The search, page and order of one list."""

    search: str = ""
    page: int = 0
    sorted_by: str | None = None  # a column's title
    is_descending: bool = False


@dataclass(frozen=True, eq=False)
class Choices:
    """The part of the state that undo and redo bring back."""

    base: Model  # before any edit
    model: Model
    data: Dataset  # with every edit; the model's own, unless that is behind
    explanation: Explanation
    new_row_name: str | None = None  # if the row on screen is one of the rows to predict
    focus: Focus = ()
    is_focus_chosen: bool = False  # if not, it follows the reasons
    first: Label | None = None  # the two labels compared; None follows the prediction
    second: Label | None = None
    look: Look = field(default_factory=Look)
    cut_off: float | None = None  # a prediction with a lower confidence goes to a person
    dismissed: tuple[str, ...] = ()  # the keys of findings that the user called fine
    is_thorough: bool = False  # the user asked for the thorough ranking of suspects
    to_label: tuple[int, ...] = ()  # the positions of the next rows to label
    skipped: tuple[int, ...] = ()  # and of those that the user would not label
    is_model_due: bool = False  # it lacks labels from To label, and learns them once that is left
    edits: tuple[Edit, ...] = ()
    learnt: tuple[Edit, ...] = ()  # the edits that the model has
    waiting: tuple[Decision, ...] = ()  # decisions that are not applied, such as those to settle
    includes: tuple[str, ...] = ()  # the keys of other work that was combined into this
    chosen_model: str | None = None  # a built-in one, if the user has switched to it
    test_upload: PackedTable | None = None
    work_id: str = field(default_factory=new_work_id)  # new with other data, or other work
    page: str = "explain"  # where the latest of them was made


@dataclass(frozen=True, eq=False)
class View:
    """The state of how things are shown. Undo leaves it alone, and Back restores it."""

    page: str = "explain"
    pages: Mapping[type[PageState], PageState] = field(default_factory=dict)  # see `State.of`
    lists: Mapping[str, ListState] = field(default_factory=dict)  # by the name of the list
    expanded: frozenset[str] = frozenset()  # the short lists whose "more" link was clicked
    trail: tuple["Place", ...] = ()  # where Back leads
    arrivals: int = 0  # goes up when a click leads to what may be out of sight
    reveals: int = 0  # the same, for a tab within a page
    popup: Hashable = None

    # The rows on screen
    is_typing: bool = False  # a row to explain
    walk: Rows | None = None  # what Previous and Next step through; None is every row
    place: int = 0  # in the walk, if that is not the row on screen
    listed: RowList | None = None  # the rows behind a count, in place of their page
    new_rows: NewTable | None = None
    queue: str | None = None  # the name of the tab on Review; None is the first on offer
    author: str | None = None  # the name that decisions are made under

    # The drawers
    drawer: Literal["data", "row"] | None = None
    edited_row: int = NEW_ROW  # the position of the row in the form
    draft: Draft | None = None  # an uploaded table, until it is settled how to read it
    source: Draft | None = None  # the upload that is open, so that its columns can be changed
    shows_reading_options: bool = False
    discards_edits: bool = False
    has_declined_earlier: bool = False
    deleting: str | None = None  # the file of earlier work that awaits a second click


class Place(NamedTuple):
    """A view and its explanation, which Back returns to."""

    view: View
    explanation: Explanation
    shown: Mapping[str, Any]  # the choices about that explanation


@dataclass(frozen=True, eq=False)
class State:
    choices: Choices
    view: View
    pace: Pace
    past: tuple[Choices, ...] = ()
    future: tuple[Choices, ...] = ()
    saved: tuple[Edit, ...] = ()  # the work as it was last saved or downloaded
    saved_waiting: tuple[Decision, ...] = ()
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
    def explanation(self) -> Explanation:
        return self.choices.explanation

    @property
    def original(self) -> Explanation:
        """The explanation without any what-if changes."""
        return self.explanation.original

    @property
    def explaining_model(self) -> Model:
        """The model that knows the features on screen. A fold's model may have its own."""
        model: Model = self.explanation.model
        return self.model if model.features is self.model.features else model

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
        if (top := self.explanation.top_pair) is None:
            return None
        first = top[0] if self.choices.first is None else self.choices.first
        second = self.choices.second
        return first, top[first == top[0]] if second in (None, first) else second

    @cached_property
    def picture(self) -> Picture:
        chosen = self.choices
        return Picture(
            chosen.explanation, chosen.focus, self.pair, chosen.look, source=chosen.new_row_name
        )

    @property
    def picture_with_edits(self) -> Picture:
        """The picture for an export, which lists every edit."""
        edits = [edit_text(edit).removesuffix(".") for edit in self.choices.learnt]
        return replace(self.picture, edits=edits)

    @property
    def work(self) -> tuple[Edit, ...]:
        """The edits and the decisions to keep a row, in order."""
        return self.choices.edits

    @property
    def is_behind(self) -> bool:
        """Whether there are edits that the model has not been trained on."""
        return self.data is not self.model.data

    @property
    def has_model(self) -> bool:
        """False until a model has been trained on two labels. Nothing can be explained before."""
        return not self.model.data.awaits_labels

    @property
    def has_unsaved_edits(self) -> bool:
        now = self.work, self.choices.waiting
        return any(now) and now != (self.saved, self.saved_waiting)

    def as_saved(self) -> "State":
        return replace(self, saved=self.work, saved_waiting=self.choices.waiting)

    def check_saved(self) -> None:
        """Refuse to let other data or other work replace edits that are not saved."""
        if self.has_unsaved_edits and not self.view.discards_edits:
            raise NbxError(
                "Your edits are not saved. Download them from Export, or tick “Discard”."
            )

    def table_of(self, rows: Rows) -> Dataset:
        return self.data if rows.table is None else rows.table

    def search(self, name: str) -> str:
        return self.list_state(name).search

    def list_state(self, name: str) -> ListState:
        return self.view.lists.get(name, ListState())

    def is_expanded(self, name: str) -> bool:
        return name in self.view.expanded

    def of(self, kind: type[PageStateT]) -> PageStateT:
        """Return a page's own state, such as `state.of(ReviewState)`."""
        return cast(PageStateT, self.view.pages.get(kind) or kind())

    def updating(self, kind: type[PageState], **changes: Any) -> "State":
        """Change some fields of a page's own state."""
        changed = replace(cast(Any, self.of(kind)), **changes)
        return self.viewing(pages={**self.view.pages, kind: changed})

    def choosing(self, **changes: Any) -> "State":
        """Change the choices, as a step that can be undone."""
        if all(getattr(self.choices, name) == value for name, value in changes.items()):
            return self
        past = (*self.past, self.archived())[-HISTORY:]
        chosen = replace(self.choices, page=self.view.page, **changes)
        if "model" in changes:
            past = past[len(past) - _steps_within_budget(chosen.model, [c.model for c in past]) :]
        elif "data" in changes:
            past = past[-max(UNDO_BUDGET // (_BYTES_A_LABEL * len(chosen.data.codes)), 1) :]
        return replace(self, choices=chosen, past=past, future=())

    def within_step(self, action: Action) -> "State":
        """Take an action as part of the latest step, so that Undo does not stop at it."""
        after = action(self)
        if after.past is self.past:
            return after
        after = replace(after, past=after.past[:-1], future=self.future)
        return after.amending(page=self.choices.page)

    def amending(self, **changes: Any) -> "State":
        """Change the choices, as part of the latest step."""
        return replace(self, choices=replace(self.choices, **changes))

    def viewing(self, **changes: Any) -> "State":
        return replace(self, view=replace(self.view, **changes))

    def telling(self, text: str) -> "State":
        return replace(self, message=Message(text, is_failure=False))

    def offering(self, ending: str, content: bytes | str, title: str | None = None) -> "State":
        """Hand the user a file. With its own ending, the name is never that of the input."""
        title = re.sub(r"(\.[a-z]\w{1,6}){1,2}$", "", title or self.data.name)
        stem = re.sub(r"\W+", "-", title).strip("-")[:80]
        raw = content.encode() if isinstance(content, str) else content
        return replace(self.viewing(popup=None), download=File(f"{stem or 'data'}-{ending}", raw))

    def archived(self) -> Choices:
        # The copy drops the explanation's cached arrays, each as long as the vocabulary.
        before = self.explanation.before
        explanation = replace(self.explanation, before=before and replace(before))
        return replace(self.choices, explanation=explanation)


def edit_text(edit: Edit) -> str:
    """Say what an edit did, in a sentence."""
    old = edit.old_label
    if edit.kind == "ignore":
        return f"Ignored “{edit.feature}” everywhere."
    if edit.kind == "ignore column":
        return f"Ignored the column {edit.feature}."
    if edit.is_rename:
        return f"Renamed {edit.feature} to {value_text(edit.label)}."
    if edit.kind == "keep":
        return f"Kept row {edit.rows[0]} as {value_text(old)}."
    if edit.kind == "add":
        labelled = "to label" if edit.label == "" else f"labelled {value_text(edit.label)}"
        return f"Added row {edit.rows[0]}, {labelled}."
    if len(edit.rows) > 1:
        ids = ", ".join(map(str, edit.rows[:8])) + (", …" if len(edit.rows) > 8 else ".")
        if edit.kind == "change":
            return f"Labelled {counted(len(edit.rows), 'row')} as {value_text(edit.label)}: {ids}"
        return f"Removed {counted(len(edit.rows), 'row')}: {ids}"
    if edit.kind == "remove":
        labelled = "" if old is None else f", labelled {value_text(old)}"
        return f"Removed row {edit.rows[0]}{labelled}."
    changes = [f"changed {joined(list(edit.cells))}"] if edit.cells else []
    if edit.label is not None:
        old_text = "no label" if old is None else value_text(old)
        changes.insert(0, f"{old_text} → {value_text(edit.label)}")
    return f"Row {edit.rows[0]}: {'; '.join(changes)}."


_answers: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()


def remembered(subject: object, question: Hashable, work_out: Callable[[], Answer]) -> Answer:
    """Keep an answer for as long as its subject lives, which `functools.cache` would prolong.

    The answer must not refer to `subject`, or neither would ever be freed.
    """
    known = _answers.setdefault(subject, {})
    if question not in known:
        if len(known) >= _MOST_ANSWERS:
            del known[next(iter(known))]
        known[question] = work_out()
    answer: Answer = known[question]
    return answer


def _steps_within_budget(current: Model, past: Sequence[Model]) -> int:
    """Count the latest steps whose models fit in memory. The last edit always stays."""
    spent, later = 0, current
    for kept, model in enumerate(reversed(past)):
        if model is not later:
            spent += _size(model, shares_rows=model.data.matrix is later.data.matrix)
            if spent > UNDO_BUDGET and later is not current:
                return kept
            later = model
    return len(past)


def _size(model: Model, shares_rows: bool) -> int:
    """Estimate how many bytes a model has to itself."""
    data, matrix = model.data, model.data.weights
    columns = remembered(data, "bytes", data.frame.memory_usage)
    size: int = model.nbytes + _BYTES_A_ROW * len(data.codes)
    if shares_rows:
        return size + int(columns.get(data.label_column, 0))
    size += matrix.data.nbytes + matrix.indices.nbytes + _BYTES_A_FEATURE * len(data.features)
    return int(size + columns.sum())
