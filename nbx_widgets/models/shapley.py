"""Models that have no terms of their own, and share a prediction out as Shapley values."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.matrices import stacked
from nbx_widgets.data.query import Query
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.by_label import ByLabelModel
from nbx_widgets.models.contributions import ContributionModel, Reference, Settings, Split
from nbx_widgets.models.evidence import Evidence, Silence, above_minimum
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Influence, Model
from nbx_widgets.models.scale import Scale, Scorer

_ROWS_KEPT = 4


class Values(NamedTuple):
    """Of one row. The base and the values add up to its scores."""

    base: Floats  # by label; a number has one column
    features: Ints  # sorted; all others have the value 0
    values: Floats  # features x labels
    draws: Floats | None = None  # if they are estimates: the independent ones that they average


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """A family's way to scores and Shapley values."""

    method: ClassVar[str] = "shapley"

    @abstractmethod
    def scores(self, inputs: Sparse) -> Floats: ...

    @abstractmethod
    def scorer(self) -> Scorer: ...

    @abstractmethod
    def values(self, row: Sparse) -> Values: ...

    @abstractmethod
    def gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        """For each row's pair: the base, and rows x features."""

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
        """How far what it shares out is from the row's scores."""
        return 0.0

    def influence(self, data: Dataset, row: Sparse, a: int, b: int) -> Influence | None:
        return None

    def as_given(self, raw: Any) -> Any:
        """Raw rows, in the types that the user's model insists on."""
        return raw

    def own_scores(self, raw: Any) -> Floats | None:
        """Straight from raw rows, where only the predictor knows how to ask the user's model."""
        return None


def gain(by_label: Floats, a: int, b: int) -> Floats:
    """Along the last axis. A number has only its own column."""
    return by_label[..., 0] if by_label.shape[-1] == 1 else by_label[..., a] - by_label[..., b]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShapleyModel(Model):
    predictor: Predictor

    @property
    def is_exact(self) -> bool:
        return self.predictor.method == "shapley"

    @property
    def affordable_rows(self) -> int:
        return self.predictor.affordable_rows

    @property
    def row_width(self) -> int:
        return max(len(self.labels), self.predictor.parts_width)

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.predictor.nbytes

    def scores(self, inputs: Sparse) -> Floats:
        if not inputs.shape[0]:
            return np.empty((0, len(self.labels) or 1))
        return self.predictor.scores(inputs)

    @cached_property
    def _latest(self) -> dict[bytes, Values]:
        return {}

    def values(self, row: Sparse) -> Values:
        """An explanation asks several times: for its parts, its reasons and their errors."""
        key = row.indices.astype(np.intp).tobytes() + row.data.astype(float).tobytes()
        if key not in self._latest:
            if len(self._latest) >= _ROWS_KEPT:
                self._latest.clear()
            self._latest[key] = self.predictor.values(row)
        return self._latest[key]

    def split_gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Floats]:
        bases, parts = self._gains(inputs, pairs)
        return bases, parts.toarray()

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        return self._gains(inputs, pairs)[1]

    def _gains(self, inputs: Sparse, pairs: Ints) -> tuple[Floats, Sparse]:
        if inputs.shape[0] > 1:
            return self.predictor.gains(inputs, pairs)
        found = [self.values(inputs)] if inputs.shape[0] else []
        return gains_of(found, pairs, len(self.features))

    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        return None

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

    def _row(self, query: Query) -> Sparse:
        return stacked([query.as_read], len(self.data.encoder.owners))

    def unexplained(self, query: Query, scores: Floats) -> float:
        return self.predictor.unexplained(self._row(query)) / max(np.abs(scores).max(), 1.0)

    def influence(self, query: Query, a: int, b: int) -> Influence | None:
        return self.predictor.influence(self.data, self._row(query), a, b)

    def own_answers(self, source: Any, raw: Any) -> tuple[str, Floats]:
        if (scores := self.predictor.own_scores(raw)) is None:
            return super().own_answers(source, self.predictor.as_given(raw))
        return "answers", self.scale.link(scores) if self.scale.link else scores


def gains_of(rows: list[Values], pairs: Ints, feature_count: int) -> tuple[Floats, Sparse]:
    """As `Predictor.gains`, from each row's values."""
    compared = list(zip(rows, pairs.tolist(), strict=True))
    listed = [Query({}, own.features, amounts=gain(own.values, *pair)) for own, pair in compared]
    bases = np.array([gain(own.base, *pair) for own, pair in compared])
    return bases, stacked(listed, feature_count)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShapleyClassifier(ShapleyModel, ByLabelModel):
    def evidence(self, query: Query) -> Evidence:
        row = self._row(query)
        base, features, values, _ = self.values(row)
        silence = Silence(len(self.features), len(self.labels))
        return Evidence(base, features, above_minimum(values), silence, None, self.scores(row)[0])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ShapleyRegressor(ShapleyModel, ContributionModel):
    kind: ClassVar[str] = "shapley"
    setting_names: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def settings(self) -> Settings:
        """Its reference row is only what a value is quoted against."""
        unknown = Reference(self.typical_inputs, dict.fromkeys(self.features.names), is_mean=True)
        return Settings(self.predictor.method, self._typical_row() or unknown)

    def split(self, inputs: Sparse, settings: Settings, pairs: Ints | None = None) -> Split:
        bases, parts = self.split_gains(inputs, np.zeros((inputs.shape[0], 2), dtype=np.intp))
        return Split(self.scores(inputs)[:, 0], bases, parts, None)


def shapley_model(
    fitted: Fitted, data: Dataset, scale: Scale, predictor: Predictor, trainer: Fitted | None
) -> ShapleyModel:
    fields: dict[str, Any] = {"name": fitted.name, "trainer": trainer}
    if data.labels:
        scale = replace(scale, prior_is_intercept=True, prior_is_typical=True)
        return ShapleyClassifier(data=data, scale=scale, predictor=predictor, **fields)
    return ShapleyRegressor(
        data=data, scale=scale, predictor=predictor, options=fitted.options, **fields
    ).checked()
