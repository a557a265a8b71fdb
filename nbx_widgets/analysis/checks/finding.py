"""`Finding`, which is what every check gives, and the rows that the checks judge by."""

import json
from dataclasses import dataclass, replace
from typing import Literal, get_args

from nbx_widgets.analysis.confidence import held_out, predict_training_rows
from nbx_widgets.data.edits.edit import Edit
from nbx_widgets.data.types import Ints, Label
from nbx_widgets.models.model import Model
from nbx_widgets.models.predictions import Predictions

FindingKind = Literal[
    "leak", "no skill", "drift", "new kind", "weak slice", "confused labels", "duplicates"
]
KINDS: tuple[FindingKind, ...] = get_args(FindingKind)  # the most serious first


@dataclass(frozen=True, eq=False)
class Finding:
    kind: FindingKind
    subject: str | tuple[Label, Label] | None  # a column, a word, a filter or two labels
    summary: str
    rows: Ints  # positions in the table that was checked
    remedy: Edit | None = None
    is_about_new_rows: bool = False
    tenths: int = 0  # of the rows, by which a drift has moved them

    @property
    def key(self) -> str:
        """The name under which it is dismissed. It has no exact figure, so it outlasts edits."""
        name = [self.kind, self.subject, *([self.tenths] if self.is_about_new_rows else [])]
        return json.dumps(name, ensure_ascii=False, default=str)

    @property
    def keys_to_dismiss(self) -> list[str]:
        """To call a drift fine covers a smaller or slightly larger one, but not a far larger."""
        sizes = range(self.tenths + 2) if self.kind == "drift" else [self.tenths]
        return [replace(self, tenths=size).key for size in sizes]

    @property
    def is_serious(self) -> bool:
        """Whether the score cannot be trusted while it stands."""
        return self.kind in ("leak", "no skill", "drift")


def judged(model: Model) -> Predictions:
    """Predict the training rows: held out or, where that cannot be, by the model itself."""
    if len(held_out(model)) or model.data.edit_obstacle:
        return held_out(model)
    return predict_training_rows(model)
