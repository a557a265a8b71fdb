"""What stands in a built-in model's place until its data has two labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.edits.rows import without_unseen_tokens
from nbx_widgets.errors import NbxError
from nbx_widgets.models.model import Model
from nbx_widgets.models.scale import BITS, Scale


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Untrained(Model):
    """A model that refuses every question, and that an edit turns into a real one."""

    choice: str  # the built-in model that it will be, or "auto"
    train: Callable[[Dataset], Model]  # gives another like it, while labels are lacking
    name: str = "No model yet"
    scale: Scale = BITS

    def _refuse(self, *_arguments: object, **_options: object) -> NoReturn:
        raise NbxError(self.data.why_no_rows)

    scorer = parts = unexplained = label_terms = contributions = slot_gains = _refuse

    @cached_property
    def editable_data(self) -> Dataset:
        """Every model starts from here while rows are labelled, so the words are counted once."""
        return self.data.with_counts()

    def refit(self, data: Dataset) -> Model:
        return self.train(data if data.awaits_labels else without_unseen_tokens(data))
