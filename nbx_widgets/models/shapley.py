"""Models that have no terms of their own, and share a prediction out as Shapley values."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.features import Query, stacked
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.label_terms import LabelTerms, ZeroBackground, above_minimum
from nbx_widgets.models.model import (
    Capabilities,
    Contributions,
    Influence,
    Model,
    Reference,
    Settings,
)
from nbx_widgets.models.scale import Scale, Scorer

_ROWS_KEPT = 4


class ShapleyValues(NamedTuple):
    """The Shapley values of one row. With the base, they add up to its scores."""

    base: Floats  # by label; a number has one column
    features: Ints  # sorted; all others have the value 0
    values: Floats  # features x labels
    draws: Floats | None = None  # if they are estimates: the independent ones that they average


@dataclass(frozen=True, eq=False)
class ShapleySource(ABC):
    """A family's way to scores and Shapley values."""

    method: ClassVar[str] = "shapley"

    @abstractmethod
    def scores(self, inputs: Sparse) -> Floats: ...

    @abstractmethod
    def scorer(self) -> Scorer: ...

    @abstractmethod
    def values(self, row: Sparse) -> ShapleyValues: ...

    @abstractmethod
    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        """Return the base of each row's pair, and its parts as rows x features."""

    @property
    @abstractmethod
    def affordable_rows(self) -> int:
        """How many rows `gains` takes in a few seconds."""

    @property
    @abstractmethod
    def parts_width(self) -> int:
        """The most features that have a value in one row."""

    @property
    def nbytes(self) -> int:
        return 0

    def unexplained(self, row: Sparse) -> float:
        """Measure how far what it shares out is from the row's scores."""
        return 0.0

    def influence(self, data: Dataset, row: Sparse, a: int, b: int) -> Influence | None:
        return None

    def as_given(self, raw: Any) -> Any:
        """Return raw rows in the types that the user's model insists on."""
        return raw

    def own_scores(self, raw: Any) -> Floats | None:
        """Score raw rows, where only the predictor knows how to ask the user's model."""
        return None


def gain(by_label: Floats, a: int, b: int) -> Floats:
    """Subtract one label from another along the last axis. A number has only its own column."""
    return by_label[..., 0] if by_label.shape[-1] == 1 else by_label[..., a] - by_label[..., b]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShapleyModel(Model):
    predictor: ShapleySource

    @cached_property
    def capabilities(self) -> Capabilities:
        return replace(
            super().capabilities,
            is_exact=self.predictor.method in ("shapley", "shares"),
            has_label_terms=bool(self.labels),
            centres_parts=False,  # they are measured from the average already
            affordable_rows=self.predictor.affordable_rows,
            row_width=max(len(self.labels), self.predictor.parts_width),
        )

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.predictor.nbytes

    def scores(self, inputs: Sparse) -> Floats:
        if not inputs.shape[0]:
            return np.empty((0, len(self.labels) or 1))
        return self.predictor.scores(inputs)

    @cached_property
    def _latest(self) -> dict[bytes, ShapleyValues]:
        return {}

    def values(self, row: Sparse) -> ShapleyValues:
        """An explanation asks several times: for its parts, its reasons and their errors."""
        key = row.indices.astype(np.intp).tobytes() + row.data.astype(float).tobytes()
        if key not in self._latest:
            if len(self._latest) >= _ROWS_KEPT:
                self._latest.clear()
            self._latest[key] = self.predictor.values(row)
        return self._latest[key]

    def label_terms(self, query: Query, *, from_typical: bool = False) -> LabelTerms | None:
        if not self.labels:
            return None
        row = self.inputs_of(query)
        base, features, values, _ = self.values(row)
        zeros = ZeroBackground(len(self.features), len(self.labels))
        return LabelTerms(base, features, above_minimum(values), zeros, None, self.scores(row)[0])

    def contributions(
        self, inputs: Sparse, settings: Settings, pairs: Ints | None
    ) -> Contributions:
        pairs = np.tile([1, 0], (inputs.shape[0], 1)) if pairs is None else pairs
        outputs, (bases, parts) = self.scores(inputs), self._gains(inputs, pairs)
        if not self.labels:
            return Contributions(outputs[:, 0], bases, parts.toarray(), None, settings)
        first, second = np.take_along_axis(outputs, pairs, axis=1).T
        return Contributions(first - second, bases, parts.toarray(), pairs, settings)

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        return self._gains(inputs, pairs)[1]

    def _gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        if inputs.shape[0] > 1:
            return self.predictor.gains(inputs, pairs)
        found = [self.values(inputs)] if inputs.shape[0] else []
        return gains_of(found, pairs, len(self.features))

    def standard_errors(self, row: Sparse, a: int, b: int) -> Floats | None:
        _, features, _, draws = self.values(row)
        if draws is None:
            return None
        errors = np.zeros(len(self.features))
        if len(draws) > 1:
            errors[features] = gain(draws, a, b).std(axis=0, ddof=1) / np.sqrt(len(draws))
        return errors

    def scorer(self) -> Scorer:
        return self.predictor.scorer()

    def unexplained(self, query: Query, scores: Floats) -> float:
        return self.predictor.unexplained(self.inputs_of(query)) / max(np.abs(scores).max(), 1.0)

    def influence(self, query: Query, a: int, b: int) -> Influence | None:
        return self.predictor.influence(self.data, self.inputs_of(query), a, b)

    def own_answers(self, source: Any, raw: Any) -> Floats:
        if (scores := self.predictor.own_scores(raw)) is None:
            return super().own_answers(source, self.predictor.as_given(raw))
        return self.scale.link(scores) if self.scale.link else scores


def gains_of(rows: list[ShapleyValues], pairs: Ints, feature_count: int) -> tuple[Floats, Sparse]:
    """Work out `Predictor.gains` from each row's values."""
    compared = list(zip(rows, pairs.tolist(), strict=True))
    listed = [Query({}, row.features, amounts=gain(row.values, *pair)) for row, pair in compared]
    bases = np.array([gain(row.base, *pair) for row, pair in compared])
    return bases, stacked(listed, feature_count)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShapleyRegressor(ShapleyModel, ContributionModel):
    family: ClassVar[str] = "shapley"
    option_names: ClassVar[tuple[str, ...]] = ()

    def _applied(self, options: Mapping[str, Any], settings: Settings) -> Settings:
        return replace(super()._applied(options, settings), method=self.predictor.method)

    def _typical_row(self) -> Reference:
        """The reference row is only what a value is quoted against."""
        unknown = Reference(self.typical_inputs, dict.fromkeys(self.features.names), is_mean=True)
        return super()._typical_row() or unknown


def shapley_model(
    fitted: Fitted, data: Dataset, scale: Scale, predictor: ShapleySource, trainer: Fitted | None
) -> ShapleyModel:
    fields: dict[str, Any] = {"name": fitted.name, "trainer": trainer}
    if data.labels:
        scale = replace(scale, prior_is_intercept=True, prior_is_typical=True)
        return ShapleyModel(data=data, scale=scale, predictor=predictor, **fields)
    return ShapleyRegressor(
        data=data, scale=scale, predictor=predictor, options=fitted.options, **fields
    ).checked()
