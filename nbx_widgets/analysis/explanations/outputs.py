"""Immutable records of what each feature contributes to one output."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.analysis.explanations.base import AnyExplanation, BaseExplanation
from nbx_widgets.analysis.explanations.plain_data import estimates
from nbx_widgets.analysis.reasons import strongest
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.query import Changes
from nbx_widgets.data.types import Floats, Ints, Label, Sparse
from nbx_widgets.models.contributions import ContributionModel, Settings, Split
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.input_format import check_cells

DEFAULT_FOCUS = 8
JSON_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Explanations:
    """Many rows at once. For each, baseline + contributions + error = output - threshold."""

    model: Model
    settings: Settings
    ids: "pd.Index[Any] | None"
    output_array: Floats
    baseline_array: Floats
    parts: Floats  # rows x features
    pairs: Ints | None  # rows x 2 label codes

    @classmethod
    def of(
        cls,
        model: ContributionModel,
        inputs: Sparse,
        settings: Settings,
        ids: "pd.Index[Any] | None" = None,
    ) -> "Explanations":
        check_cells(*inputs.shape)
        splits = [model.split(inputs[own], settings) for own in blocks(*inputs.shape)]
        joined: Any = (
            None if own[0] is None else np.concatenate(own) for own in zip(*splits, strict=True)
        )
        return cls(model, settings, ids, *Split._make(joined))

    @classmethod
    def of_lead(cls, model: Model, inputs: Sparse, ids: "pd.Index[Any]") -> "Explanations":
        """Of a model with two labels: the gain of the second over the first."""
        check_cells(inputs.shape[0], len(model.features))
        pairs, scores = np.tile([1, 0], (inputs.shape[0], 1)), model.scores(inputs)
        bases, parts = np.empty(len(pairs)), np.empty((len(pairs), len(model.features)))
        for own in blocks(*parts.shape) if len(pairs) else ():
            bases[own], parts[own] = model.split_gains(inputs[own], pairs[own])
        return cls(model, Settings("gains"), ids, scores[:, 1] - scores[:, 0], bases, parts, pairs)

    @property
    def is_exact(self) -> bool:
        """A path that is summed in pieces gives estimates, however close."""
        is_summed = (
            self.settings.method == "integrated_gradients" or self.settings.steps is not None
        )
        return self.model.is_exact and not is_summed

    def __len__(self) -> int:
        return len(self.parts)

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
        return pd.DataFrame(self.parts, self.ids, self.model.features.index, copy=True)

    @property
    def error_array(self) -> Floats:
        explained = self.baseline_array + self.parts.sum(axis=1)
        errors: Floats = self.output_array - (self.settings.threshold or 0.0) - explained
        return errors

    @property
    def error(self) -> "pd.Series[float]":
        return pd.Series(self.error_array, index=self.ids, name="error")

    @property
    def cancellation_array(self) -> Floats:
        # The baseline of `floor` is no starting point, but a sum of parts like the others.
        baselines = self.baseline_array * (self.settings.method == "floor")
        sums = np.abs(self.parts.sum(axis=1) + baselines)
        sizes = np.abs(self.parts).sum(axis=1) + np.abs(baselines)
        kept: Floats = np.divide(sums, sizes, out=np.ones_like(sums), where=sizes > 0)
        return np.maximum(1 - kept, 0.0)

    @property
    def labels(self) -> pd.DataFrame | None:
        """By row, the two labels compared; None for a model that predicts a number."""
        if self.pairs is None:
            return None
        names = np.array(self.model.labels, dtype=object)
        return pd.DataFrame(names[self.pairs], self.ids, ["for", "against"])


@dataclass(frozen=True, eq=False, repr=False)
class OutputExplanation(BaseExplanation[ContributionModel]):
    """One row: baseline + contributions + error = output - threshold."""

    options: dict[str, Any] = field(default_factory=dict)  # beyond the model's own

    def __repr__(self) -> str:
        return f"<Explanation by {self.method!r}: output {self.output:.6g}>"

    @classmethod
    def _carried_over(cls, model: ContributionModel, subject: AnyExplanation) -> dict[str, Any]:
        options = subject.options if isinstance(subject, OutputExplanation) else {}
        return {
            "options": {name: own for name, own in options.items() if name in model.setting_names}
        }

    def _worked_out(self) -> Self:
        _ = self.batch
        if "threshold" not in self.options:
            return self
        model = self.model.using(threshold=self.model.threshold_in(self.settings))
        return self if model is self.model else replace(self, model=model)

    def changed(self, changes: Changes, **fields: Any) -> Self:
        """A what-if, which compares the same two labels."""
        options = self.options | {"labels": self.labels} if self.labels else self.options
        return super().changed(changes, options=options)

    def with_options(self, **options: Any) -> Self:
        before = self.before and self.before.with_options(**options)
        return replace(self, options=self.options | options, before=before)._worked_out()

    def comparing(self, pair: tuple[Label, Label] | None) -> Self:
        is_other = self.model.explains_lead and pair != self.labels
        return self.with_options(labels=pair) if is_other else self

    @cached_property
    def settings(self) -> Settings:
        return self.model.configured(self.options)

    @cached_property
    def batch(self) -> Explanations:
        """Of this row alone."""
        return Explanations.of(self.model, self.inputs, self.settings)

    @cached_property
    def _scores(self) -> Floats:
        return self.model.scores(self.inputs)

    @property
    def score_array(self) -> Floats:
        scores: Floats = self._scores[0]
        return scores

    @cached_property
    def cells(self) -> dict[str, object]:
        """By feature."""
        return self.model.cells_by_feature(self.query.cells)

    @cached_property
    def _reasons(self) -> Ints:
        pairs = self.ranking[None, :2] if self.model.labels else None
        parts = self.model.split(self.inputs, self.settings, pairs).contributions
        features: Ints = strongest(sparse.csr_array(parts), is_lead=pairs is not None)[0]
        return features

    @property
    def is_exact(self) -> bool:
        return self.batch.is_exact

    @property
    def method(self) -> str:
        return self.settings.method

    @property
    def threshold(self) -> float | None:
        return self.settings.threshold

    @property
    def output(self) -> float:
        """The model's output; under a softmax, the first label's logit minus the second's."""
        return float(self.batch.output_array[0])

    @property
    def baseline(self) -> float:
        return float(self.batch.baseline_array[0])

    @property
    def parts(self) -> Floats:
        parts: Floats = self.batch.parts[0]
        return parts

    @property
    def contributions(self) -> "pd.Series[float]":
        """By feature, in the order of the columns and the units of the output."""
        index = self.model.features.index
        return pd.Series(self.parts, index=index, name="contribution", copy=True)

    @property
    def group_contributions(self) -> "pd.Series[float]":
        """By group; without `groups=`, by feature."""
        sums = {name: self.parts[at].sum() for name, at in self.model.groups.items()}
        return pd.Series(sums, name="contribution") if sums else self.contributions

    @property
    def error(self) -> float:
        """The completeness error: what the parts leave unexplained."""
        return float(self.batch.error_array[0])

    @property
    def cancellation(self) -> float:
        """The share of the parts that cancel out, from 0 to 1."""
        return float(self.batch.cancellation_array[0])

    @cached_property
    def by_size(self) -> Ints:
        """Feature positions, the largest contribution first, whatever its sign."""
        return np.argsort(-np.abs(self.parts), kind="stable")

    @property
    def focus(self) -> list[str]:
        """An absent token that contributes nothing is left out."""
        matters = (self.parts != 0) | ~self.features.is_token
        return [
            self.features.names[at] for at in self.by_size[matters[self.by_size]][:DEFAULT_FOCUS]
        ]

    @property
    def labels(self) -> tuple[Label, Label] | None:
        """The label that a positive contribution speaks for, and the one it speaks against."""
        if self.batch.pairs is None:
            return None
        first, second = self.batch.pairs[0].tolist()
        return self.model.labels[first], self.model.labels[second]

    @cached_property
    def chances(self) -> dict[Label, float]:
        """By label, largest first; empty for a model that predicts a number."""
        labels = self.model.labels
        return {labels[at]: float(self.shares[at]) for at in (self.by_score if labels else ())}

    @property
    def probabilities(self) -> "pd.Series[float]":
        """By label, largest first."""
        index = self.model.label_index.take(self.by_score)
        return pd.Series(list(self.chances.values()), index=index, name="probability")

    def to_dict(self) -> dict[str, Any]:
        """Plain data, ready for JSON. docs/networks.md lists the keys."""
        model, row, reference = self.model, self.row, self.settings.reference
        uses_reference = reference is not None and self.method in (
            "reference",
            "integrated_gradients",
        )
        return {
            "version": JSON_VERSION,
            "kind": model.kind,
            "method": self.method,
            "threshold": self.threshold,
            "steps": self.settings.steps,
            "output": self.output,
            "baseline": self.baseline,
            "contributions": dict(zip(model.features.names, self.parts.tolist(), strict=True)),
            "groups": self.group_contributions.to_dict() if model.groups else None,
            "error": self.error,
            "cancellation": self.cancellation,
            "labels": self.labels and list(map(_plain, self.labels)),
            "favourite": _plain(self.favourite) if self.chances else None,
            "probabilities": {_plain(label): p for label, p in self.chances.items()} or None,
            "values": _plain_cells(self.cells),
            "reference": _plain_cells(reference.cells) if reference and uses_reference else None,
            "row": row and {"id": _plain(row.id), "actual": _plain(row.label), "test": row.is_test},
            "training_rows": len(model.data),
            **estimates(self),
        }


def _plain(value: Any) -> object:
    value = value.item() if isinstance(value, np.generic) else value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    return value if isinstance(value, str | int | float) else str(value)


def _plain_cells(cells: Mapping[str, object]) -> dict[str, object]:
    return {name: _plain(cell) for name, cell in cells.items()}
