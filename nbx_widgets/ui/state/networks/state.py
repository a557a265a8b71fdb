"""The state of a dashboard whose model is explained by contributions."""

from dataclasses import dataclass
from typing import Literal

from nbx_widgets.charts.networks.stacks import ROWS
from nbx_widgets.data.types import RowId
from nbx_widgets.errors import NbxError
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.public.explanations import OutputExplanation
from nbx_widgets.ui.state.base import BaseState, BaseView

RowList = Literal["test", "training", "worst"]
FROM_BASELINE = "from-baseline"  # the switch that leaves the baseline out of the stacked bars


@dataclass(frozen=True)
class NetworkChoices:
    """What undo and redo bring back. The method and its options are the explanation's settings."""

    model: ContributionModel
    explanation: OutputExplanation
    focus: tuple[str, ...] | None = None  # None follows the largest contributions


@dataclass(frozen=True)
class NetworkView(BaseView):
    tab: str = "stacks"
    row_list: RowList = "training"
    feature: str | None = None  # whose training values are shown; None follows the largest


@dataclass(frozen=True)
class NetworkState(BaseState[NetworkChoices, NetworkView]):
    @classmethod
    def opening(cls, model: ContributionModel, first_row: RowId | None = None) -> "NetworkState":
        reference, tests, row = model.settings.reference, model.data.test_count, 0
        blank = {} if len(model.data.frame) else model.data.encoder.blank().cells
        if len(model.data.frame):
            row = 0 if first_row is None else model.data.position(first_row)
            explanation = OutputExplanation.of_row(model, row)
        elif reference:
            typical = {
                n: own for n, own in reference.cells.items() if n in blank and own is not None
            }
            explanation = OutputExplanation.of(model, {**blank, **typical})
        elif model.settings.method == "floor":
            explanation = OutputExplanation.of(model, blank)
        else:
            raise NbxError(
                "The dashboard needs rows, or a row to compare with: dashboard(model, X, y) or "
                'dashboard(model, reference=row). Only method="floor" needs neither.'
            )
        pages = {"stacks": (row if row < tests else row - tests) // ROWS}
        view = NetworkView(row_list="test" if row < tests else "training", pages=pages)
        return cls(NetworkChoices(model, explanation), view)

    @property
    def model(self) -> ContributionModel:
        return self.choices.model

    @property
    def explanation(self) -> OutputExplanation:
        return self.choices.explanation

    @property
    def original(self) -> OutputExplanation:
        """The explanation without any what-if changes."""
        return self.explanation.original

    @property
    def changes(self) -> dict[str, object]:
        return self.explanation.changed_cells

    @property
    def focus(self) -> tuple[str, ...]:
        chosen = self.choices.focus
        return tuple(self.explanation.focus) if chosen is None else chosen
