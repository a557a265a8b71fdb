"""Linear models: a classifier's scores are additive, and a regressor's output is shared out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from nbx_widgets.data.arrays import by_feature
from nbx_widgets.data.features import Query
from nbx_widgets.data.types import Floats, Ints, Sparse
from nbx_widgets.models.additive import ParametricModel, TermScorer, Weighted
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.linear.influence import Hessian, Objective
from nbx_widgets.models.model import Capabilities, Contributions, Influence, Reference, Settings


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearClassifier(ParametricModel):
    form: Weighted
    objective: Objective | None

    @cached_property
    def capabilities(self) -> Capabilities:
        # Uncentred, one unscaled column would be the top reason for every row.
        return replace(super().capabilities, centres_parts=True)

    @property
    def _heads(self) -> slice:
        """The labels that have an output: of two, only the second."""
        return slice(1 if len(self.labels) == 2 else 0, None)

    @property
    def _unit(self) -> float:
        """The size of its unit in the estimator's own decision values."""
        return float(np.log(2)) if self.scale.unit == "bits" else 1.0

    @cached_property
    def _hessian(self) -> Hessian:
        objective, rows = self.objective, self.data.training_positions
        assert objective is not None
        inputs, codes = self.inputs[rows], self.data.codes[rows]
        targets = (codes[:, None] == self.every_label)[:, self._heads].astype(float)
        return Hessian(
            objective,
            rows,
            inputs,
            2 * targets - 1 if objective.loss == "squares" else targets,
            self.scores(inputs)[:, self._heads] * self._unit,
            self.form.weights[:, self._heads] * self._unit,
            np.ones(len(rows))
            if objective.label_weights is None
            else objective.label_weights[codes],
        )

    def influence(self, query: Query, a: int, b: int) -> Influence | None:
        if self.objective is None:
            return None
        direction = ((self.every_label[0] == a) * 1.0 - (self.every_label[0] == b)) / self._unit
        row = self.inputs_of(query).toarray()[0]
        return self._hessian.influence(row, direction[self._heads])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearRegressor(ContributionModel):
    weights: Floats
    intercept: float
    objective: Objective | None

    family: ClassVar[str] = "linear"

    def scorer(self) -> TermScorer:
        return TermScorer(np.array([self.intercept]), Weighted(self.weights[:, None]), self.scale)

    def _typical_row(self) -> Reference:
        """Return the mean row or, without rows, one whose output is the intercept."""
        return super()._typical_row() or Reference(
            self.typical_inputs, dict.fromkeys(self.features.names)
        )

    def contributions(
        self, inputs: Sparse, settings: Settings, pairs: Ints | None
    ) -> Contributions:
        assert settings.reference is not None
        outputs, reference = self.scores(inputs)[:, 0], settings.reference.inputs
        baselines = np.full(len(outputs), reference @ self.weights + self.intercept)
        parts = self.by_feature((inputs.toarray() - reference) * self.weights)
        return Contributions(outputs, baselines, parts, None, settings)

    def parts(self, inputs: Sparse, pairs: Ints) -> Sparse:
        entries = inputs.data * self.weights[inputs.indices]
        return by_feature(inputs, entries, self.data.featurizer.owners, len(self.features))

    def offsets(self, a: int, b: int, *, from_typical: bool) -> Floats | None:
        reference = self.settings().reference
        assert reference is not None
        offsets: Floats = self.by_feature(-(reference.inputs * self.weights)[None])[0]
        return offsets if offsets.any() else None

    @cached_property
    def _hessian(self) -> Hessian:
        assert self.objective is not None
        rows = self.data.training_positions
        inputs, targets = self.inputs[rows], self.data.truths[rows, None]
        weights = self.weights[:, None]
        return Hessian(
            self.objective, rows, inputs, targets, self.scores(inputs), weights, np.ones(len(rows))
        )

    def influence(self, query: Query, a: int, b: int) -> Influence | None:
        if self.objective is None:
            return None
        return self._hessian.influence(self.inputs_of(query).toarray()[0], np.ones(1))
