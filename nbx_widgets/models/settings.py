"""How a network is to be explained."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from nbx_widgets.data.types import Floats, Label
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.networks.inputs import Inputs
from nbx_widgets.models.networks.links import Link
from nbx_widgets.questions.explanations.labels import code_of

METHODS = ("reference", "floor", "integrated_gradients")
MOST_STEPS = 1_000_000


@dataclass(frozen=True, eq=False)
class Reference:
    """The row that others are compared with."""

    inputs: Floats  # as the network takes them
    cells: dict[str, object]  # in the user's units; the mean of a category is None
    is_mean: bool = False


@dataclass(frozen=True)
class Settings:
    method: str = "reference"
    reference: Reference | None = None
    threshold: float | None = None
    steps: int | None = None
    labels: tuple[Label, Label] | None = None  # None compares the favourite with the contender

    def changed(
        self, options: dict[str, Any], inputs: Inputs, link: Link, labels: tuple[Label, ...]
    ) -> "Settings":
        """These settings with a user's options, checked against the model."""
        checked: dict[str, Any] = {}
        for name, value in options.items():
            match name:
                case "method":
                    checked[name] = _method(value)
                case "reference":
                    checked[name] = self.reference if value is None else _reference(value, inputs)
                case "threshold":
                    checked[name] = None if value is None else _threshold(value, link)
                case "steps":
                    checked[name] = None if value is None else _steps(value)
                case "labels":
                    checked[name] = None if value is None else _pair(value, labels)
                case _:
                    raise not_found("option for a network", name, vars(self))
        return replace(self, **checked) if checked else self


def _method(value: object) -> str:
    if not isinstance(value, str) or value not in METHODS:
        raise not_found("method", value, METHODS)
    return value


def _reference(row: object, inputs: Inputs) -> Reference:
    cells = inputs.cells_of(row, "the reference")
    return Reference(inputs.encode(inputs.read_row(cells, "the reference"))[0], cells)


def _threshold(value: object, link: Link) -> float:
    if not isinstance(value, Real) or not link.lower < float(value) < link.upper:
        wanted = "a finite number"
        if link.lower > -link.upper or link.upper == 1:
            below = " and below 1" if link.upper == 1 else ""
            wanted = f"a number above {link.lower:g}{below}, which a {link.name} output can reach"
        raise NbxError(f"The threshold must be {wanted}; not {value!r}.")
    return float(value)


def _steps(value: object) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not 0 < int(value) <= MOST_STEPS
    ):
        raise NbxError(f"steps must be a whole number from 1 to {MOST_STEPS:,}, not {value!r}.")
    return int(value)


def _pair(value: object, labels: tuple[Label, ...]) -> tuple[Label, Label]:
    if not labels:
        raise NbxError("This network predicts a number, so it has no labels to compare.")
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise NbxError(f"labels must be two labels, such as {labels[:2]!r}; not {value!r}.")
    first, second = (labels[code_of(labels, label)] for label in value)
    if first == second:
        raise NbxError(f"labels names {first!r} twice. Choose two different labels.")
    return first, second
