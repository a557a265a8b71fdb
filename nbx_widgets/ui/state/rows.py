"""Lists of rows: what one asks for, and what it found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Ints, Label
from nbx_widgets.io.new_rows import NewRows
from nbx_widgets.models.predictions import Predictions

Source = Literal["all", "unlabelled", "training", "test", "new"]


class Lookup(NamedTuple):
    """The rows that have a token, or lack it, or have a value."""

    feature: str
    value: str | None = None  # of a category or a number; None for a token
    holding: bool = True


class RowList(NamedTuple):
    """A question, so that its answer can follow the model."""

    title: str
    source: Source = "training"  # the last three come with the model's answers
    given: Label | None = None
    predicted: Label | None = None
    only: Literal["wrong", "unsure", "fixed", "broken"] | None = None
    band: tuple[Literal["probability", "confidence", "errors"], float, float] | None = None
    threshold: float | None = None  # one that is being tried, in place of that in use
    lookup: Lookup | None = None
    where: str = ""  # a filter
    order: Literal["own", "surest", "least sure"] = "own"


@dataclass(frozen=True, eq=False)
class Rows:
    title: str
    table: Dataset | None  # None is the model's own data, as edited
    rows: Ints  # positions in it, in the list's order
    record: Predictions | None = None  # of these rows and maybe more
    asked: RowList | None = None

    def __repr__(self) -> str:
        """It names the actions on these rows."""
        return repr(self.title)


@dataclass(frozen=True, eq=False)
class NewTable:
    """Rows to predict."""

    read: NewRows
    positions: Ints | None = None  # in the model's own data, if they are its unlabelled rows
