"""One edit to the training data, in a form that can be saved and made again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from nbx_widgets.charts.wording import counted, joined
from nbx_widgets.data.types import Label, RowId
from nbx_widgets.public.explainer import Explainer
from nbx_widgets.questions.performance import Effect

EditKind = Literal["remove", "change", "add", "ignore"]


@dataclass(frozen=True)
class Edit:
    kind: EditKind
    rows: tuple[RowId, ...] = ()  # for "add", the id that the new row was given
    label: Label | None = None
    cells: Mapping[str, str] = field(default_factory=dict)
    feature: str | None = None
    suggested: bool = False  # the label is the model's own suggestion

    def applied_to(self, model: Explainer) -> Explainer:
        if self.kind == "remove":
            return model.edit(remove=self.rows)
        if self.kind == "ignore":
            return model.edit(drop_features=[str(self.feature)])
        if self.kind == "add":
            return model.edit(add=[(self.cells, self.label)])
        data, row = model.data, self.rows[0]
        return model.edit(
            relabel={} if self.label is None else {row: self.label},
            replace={row: data.cells_of(data.position(row)) | dict(self.cells)}
            if self.cells
            else {},
        )

    def described(self, before: Explainer) -> str:
        if self.kind == "ignore":
            return f"Ignored “{self.feature}” everywhere."
        if self.kind == "add":
            return f"Added row {self.rows[0]}, labelled {self.label}."
        if len(self.rows) > 1:
            ids = ", ".join(map(str, self.rows[:8])) + (", …" if len(self.rows) > 8 else ".")
            return f"Removed {counted(len(self.rows), 'row')}: {ids}"
        was = before.data.label_of(before.data.position(self.rows[0]))
        if self.kind == "remove":
            return f"Removed row {self.rows[0]}{'' if was is None else f', labelled {was}'}."
        changes = [f"changed {joined(list(self.cells))}"] if self.cells else []
        if self.label is not None:
            changes.insert(0, f"{'no label' if was is None else was} → {self.label}")
        return f"Row {self.rows[0]}: {'; '.join(changes)}."


@dataclass(frozen=True, eq=False)
class Step:
    """An edit that has been made."""

    edit: Edit
    text: str
    effect: Effect | None  # on the test set, if there is one
