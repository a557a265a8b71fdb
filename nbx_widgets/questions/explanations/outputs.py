"""Immutable records of what each feature contributes to one output."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from nbx_widgets.data.types import Floats, Ints, Label, RowId
from nbx_widgets.errors import NbxError, not_found
from nbx_widgets.models.settings import Settings

if TYPE_CHECKING:
    from nbx_widgets.models.networks.model import NetworkExplainer

DEFAULT_FOCUS = 8
JSON_VERSION = 1
_CHARTS = "waterfall", "rows"


class Row(NamedTuple):
    """The row of the data that an explanation is about."""

    position: int
    id: RowId
    actual: Any  # a label or a number; None if it is not known
    is_test: bool


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Many rows at once. For each, baseline + contributions + error = output - threshold."""

    explainer: "NetworkExplainer"
    settings: Settings
    ids: "pd.Index[Any] | None"
    output_array: Floats
    baseline_array: Floats
    values: Floats  # rows x features
    pairs: Ints | None  # rows x 2 label codes
    shares: Floats | None  # rows x labels

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<Explanations of {len(self):,} rows by {self.settings.method!r}>"

    @property
    def output(self) -> "pd.Series[float]":
        return pd.Series(self.output_array, index=self.ids, name="output", copy=True)

    @property
    def baseline(self) -> "pd.Series[float]":
        return pd.Series(self.baseline_array, index=self.ids, name="baseline", copy=True)

    @property
    def contributions(self) -> pd.DataFrame:
        """Rows x features."""
        return pd.DataFrame(self.values, self.ids, self.explainer.inputs.index, copy=True)

    @property
    def error_array(self) -> Floats:
        explained = self.baseline_array + self.values.sum(axis=1)
        errors: Floats = self.output_array - (self.settings.threshold or 0.0) - explained
        return errors

    @property
    def error(self) -> "pd.Series[float]":
        return pd.Series(self.error_array, index=self.ids, name="error")

    @property
    def cancellation_array(self) -> Floats:
        # The baseline of `floor` is no starting point, but a sum of parts like the others.
        baselines = self.baseline_array * (self.settings.method == "floor")
        sums = np.abs(self.values.sum(axis=1) + baselines)
        sizes = np.abs(self.values).sum(axis=1) + np.abs(baselines)
        kept: Floats = np.divide(sums, sizes, out=np.ones_like(sums), where=sizes > 0)
        return np.maximum(1 - kept, 0.0)

    @property
    def labels(self) -> pd.DataFrame | None:
        """By row, the two labels compared; None for a network that predicts a number."""
        if self.pairs is None:
            return None
        names = np.array(self.explainer.labels, dtype=object)
        return pd.DataFrame(names[self.pairs], self.ids, ["for", "against"])


@dataclass(frozen=True, eq=False, repr=False)
class NetworkExplanation:
    """One row: baseline + contributions + error = output - threshold."""

    batch: Explanations  # of this row alone
    cells: Mapping[str, object]
    table_row: Floats
    row: Row | None = None
    before: "NetworkExplanation | None" = None  # in a what-if: the explanation without the changes

    def __repr__(self) -> str:
        return f"<Explanation by {self.method!r}: output {self.output:.6g}>"

    @property
    def explainer(self) -> "NetworkExplainer":
        return self.batch.explainer

    @property
    def settings(self) -> Settings:
        return self.batch.settings

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def threshold(self) -> float | None:
        return self.settings.threshold

    @property
    def output(self) -> float:
        """The network's output; under a softmax, the first label's logit minus the second's."""
        return float(self.batch.output_array[0])

    @property
    def baseline(self) -> float:
        return float(self.batch.baseline_array[0])

    @property
    def values(self) -> Floats:
        values: Floats = self.batch.values[0]
        return values

    @property
    def contributions(self) -> "pd.Series[float]":
        """By feature, in the order of the columns and the units of the output."""
        index = self.explainer.inputs.index
        return pd.Series(self.values, index=index, name="contribution", copy=True)

    @property
    def group_contributions(self) -> "pd.Series[float]":
        """By group; without `groups=`, by feature."""
        sums = {name: self.values[at].sum() for name, at in self.explainer.groups.items()}
        return pd.Series(sums, name="contribution") if sums else self.contributions

    @property
    def error(self) -> float:
        """The completeness error: what the parts leave unexplained."""
        return float(self.batch.error_array[0])

    @property
    def cancellation(self) -> float:
        """The share of the parts that cancel out, from 0 to 1."""
        return float(self.batch.cancellation_array[0])

    @property
    def changes(self) -> dict[str, object]:
        """In a what-if, the new values of the features that differ."""
        differing = np.flatnonzero(self.table_row != (self.before or self).table_row)
        names = (self.explainer.inputs.names[feature] for feature in differing)
        return {name: self.cells[name] for name in names}

    @cached_property
    def ranking(self) -> Ints:
        """Feature positions, the largest contribution first, whatever its sign."""
        return np.argsort(-np.abs(self.values), kind="stable")

    @property
    def focus(self) -> list[str]:
        return [self.explainer.inputs.names[at] for at in self.ranking[:DEFAULT_FOCUS]]

    @property
    def labels(self) -> tuple[Label, Label] | None:
        """The label that a positive contribution speaks for, and the one it speaks against."""
        if self.batch.pairs is None:
            return None
        first, second = self.batch.pairs[0].tolist()
        return self.explainer.labels[first], self.explainer.labels[second]

    @cached_property
    def chances(self) -> dict[Label, float]:
        """By label, largest first; empty for a network that predicts a number."""
        if self.batch.shares is None:
            return {}
        shares, labels = self.batch.shares[0], self.explainer.labels
        return {labels[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}

    @property
    def probabilities(self) -> "pd.Series[float]":
        """By label, largest first."""
        index = pd.Index(self._ranked_labels(), name="label")
        return pd.Series(list(self.chances.values()), index=index, name="probability")

    @property
    def favourite(self) -> Label:
        return self._ranked_labels()[0]

    @property
    def contender(self) -> Label:
        return self._ranked_labels()[1]

    def _ranked_labels(self) -> list[Label]:
        if not self.chances:
            raise NbxError("This network predicts a number, not a label. Read `output`.")
        return list(self.chances)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON. docs/networks.md lists the keys."""
        model, row, reference = self.explainer, self.row, self.settings.reference
        uses_reference = reference is not None and self.method != "floor"
        return {
            "version": JSON_VERSION,
            "kind": "network",
            "method": self.method,
            "threshold": self.threshold,
            "steps": self.settings.steps,
            "output": self.output,
            "baseline": self.baseline,
            "contributions": dict(zip(model.inputs.names, self.values.tolist(), strict=True)),
            "groups": self.group_contributions.to_dict() if model.groups else None,
            "error": self.error,
            "cancellation": self.cancellation,
            "labels": self.labels and list(map(_plain, self.labels)),
            "favourite": _plain(self.favourite) if self.chances else None,
            "probabilities": {_plain(label): p for label, p in self.chances.items()} or None,
            "values": _plain_cells(self.cells),
            "reference": _plain_cells(reference.cells) if reference and uses_reference else None,
            "row": row
            and {"id": _plain(row.id), "actual": _plain(row.actual), "test": row.is_test},
            "training_rows": len(model.data),
        }

    def to_svg(self, chart: Literal["waterfall", "rows"] = "waterfall") -> str:
        """The verdict and the waterfall, or stacked bars for the twenty rows around this one."""
        from nbx_widgets.report.networks import documents  # the exports are built on this module

        if chart not in _CHARTS:
            raise not_found("chart", chart, _CHARTS)
        return documents.rows_figure(self) if chart == "rows" else documents.figure(self)

    def to_html(self) -> str:
        """A page that needs no script and no network. It quotes the nearest training rows."""
        from nbx_widgets.report.networks import documents

        return documents.report(self)

    _repr_svg_ = to_svg


def _plain(value: Any) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return value if isinstance(value, str | int | float) else str(value)


def _plain_cells(cells: Mapping[str, object]) -> dict[str, object]:
    return {name: _plain(cell) for name, cell in cells.items()}
