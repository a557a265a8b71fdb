"""What the state of every dashboard has, whatever kind of model it shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, Self, TypeAlias, TypeVar

from nbx_widgets.errors import NbxError

from .draft import Draft

HISTORY = 200


class File(NamedTuple):
    """An upload or a download."""

    name: str
    content: bytes


@dataclass(frozen=True)
class BaseView:
    """How things are shown. Undo leaves it alone."""

    tab: str = ""
    reveals: int = 0  # goes up when a click changes a tab that may be below the fold
    opened: frozenset[str] = frozenset()  # the switches that are on
    searches: Mapping[str, str] = field(default_factory=dict)
    pages: Mapping[str, int] = field(default_factory=dict)
    menu: str | None = None  # the header's open drawer
    draft: Draft | None = None  # an uploaded table, until its columns are settled
    source: Draft | None = None  # the upload that is open, so that its columns can be changed


ChoicesT = TypeVar("ChoicesT")
ViewT = TypeVar("ViewT", bound=BaseView)


@dataclass(frozen=True)
class BaseState(Generic[ChoicesT, ViewT]):
    choices: ChoicesT  # a frozen dataclass: what undo and redo bring back
    view: ViewT
    past: tuple[ChoicesT, ...] = ()
    future: tuple[ChoicesT, ...] = ()
    message: str | None = None  # why the last action failed
    download: File | None = None  # what the last action made for the browser to save

    @property
    def has_unsaved_edits(self) -> bool:
        return False

    def check_saved(self) -> None:
        """Before other data replaces this."""
        if self.has_unsaved_edits and not self.is_on("discard"):
            raise NbxError(
                "Your edits are not saved. Download them from Export, or tick “Discard”."
            )

    def search(self, name: str) -> str:
        return self.view.searches.get(name, "")

    def is_on(self, switch: str) -> bool:
        return switch in self.view.opened

    def choosing(self, **changes: Any) -> Self:
        """A step that can be undone."""
        choices: Any = self.choices
        chosen = replace(choices, **changes)
        if chosen == choices:
            return self
        past = (*self.past, self.archived())[-HISTORY:]
        return replace(self, choices=chosen, past=past, future=())

    def viewing(self, **changes: Any) -> Self:
        return replace(self, view=replace(self.view, **changes))

    def archived(self) -> ChoicesT:
        """The choices as the history keeps them."""
        return self.choices

    def restored(self) -> Self:
        """After undo or redo: the state without any view of things that may be gone."""
        return self


AnyState: TypeAlias = BaseState[Any, Any]
StateT = TypeVar("StateT", bound=AnyState)
