"""What it takes to predict with a model, and nothing else."""

from dataclasses import dataclass
from inspect import isroutine
from typing import Any, NamedTuple

import numpy as np

from nbx_widgets.data.arrays import blocks, probabilities, winner
from nbx_widgets.data.featurizer import Featurizer
from nbx_widgets.data.types import Floats, Label, Sparse
from nbx_widgets.errors import NbxError
from nbx_widgets.models.additive import TermScorer, Weighted
from nbx_widgets.models.built_in.recipes import StandardPreprocessor
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.black_box import EstimatorScorer
from nbx_widgets.models.scale import Scorer


class ScaledEstimator(NamedTuple):
    """A fitted estimator. Its output times the factor, plus the offset, is the model's number."""

    fitted: Any
    factor: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """A model without its rows. It is what a saved model holds."""

    name: str
    labels: tuple[Label, ...]
    featurizer: Featurizer
    scorer: Scorer
    own_predict: Scorer | None
    threshold: float | None
    source: ScaledEstimator | None  # the user's estimator, where the scorer has only its numbers

    @classmethod
    def of(cls, model: Model) -> "FrozenModel":
        return cls(
            model.name,
            model.labels,
            model.data.featurizer,
            model.scorer(),
            model.own_predict,
            model.threshold,
            _source_of(model),
        )

    @property
    def classes(self) -> Any:
        is_mixed = len(set(map(type, self.labels))) > 1
        return np.array(self.labels, dtype=object if is_mixed else None)

    def predict(self, inputs: Sparse) -> Any:
        """Return each row's label or number."""
        if not self.labels:
            return self._scores(inputs, self.scorer)[:, 0]
        if self.threshold is None:
            return self.classes[winner(self._scores(inputs, self.own_predict or self.scorer))]
        boundary = self.scorer.scale.boundary(self.threshold)
        return self.classes[winner(self._scores(inputs, self.scorer) - [0, boundary])]

    def predict_proba(self, inputs: Sparse) -> Floats:
        if (link := self.scorer.scale.link) is None:
            raise NbxError(f"This {self.name} gives no probabilities. Use predict.")
        return link(self._scores(inputs, self.scorer))

    def _scores(self, inputs: Sparse, scorer: Scorer) -> Floats:
        count, width = inputs.shape[0], len(self.labels) or 1
        if not count:
            return np.empty((0, width))
        return np.concatenate([scorer.scores(inputs[rows]) for rows in blocks(count, width)])

    @property
    def estimator(self) -> ScaledEstimator | None:
        """The fitted object behind the scores; None if only its numbers are known."""
        for scorer in (self.own_predict, self.scorer):
            if isinstance(scorer, EstimatorScorer):
                return ScaledEstimator(scorer.answers.model, scorer.factor, scorer.offset)
        return self.source

    @property
    def pipeline_obstacle(self) -> str | None:
        """Why no scikit-learn pipeline can stand for it, as far as is known without making one."""
        featurizer, scorer, estimator = self.featurizer, self.scorer, self.estimator
        for name, column in featurizer.columns.items():
            if getattr(column, "tokenizer", None) and featurizer.slots[name]:
                return self.no_pipeline(f"{name!r} is split by your own tokeniser")
        if not isinstance(featurizer.preprocessor, StandardPreprocessor | None):
            return self.no_pipeline("scikit-learn has no step that makes its inputs")
        texts = scorer.codec.words.values() if isinstance(scorer, EstimatorScorer) else ()
        if any(vectoriser.stop_words for vectoriser in texts):
            return self.no_pipeline("an edit dropped words, which have to be cut out of each text")
        if estimator is None and _is_linear(scorer):
            return None
        if not (
            estimator and hasattr(estimator.fitted, "fit") and hasattr(estimator.fitted, "predict")
        ):
            return self.no_pipeline("it holds no scikit-learn estimator")
        return None

    def no_pipeline(self, reason: str) -> str:
        return (
            f"This model cannot be a plain scikit-learn pipeline, as {reason}. "
            "Save the model itself, and open it with nbx_widgets."
        )


def _is_linear(scorer: Scorer) -> bool:
    """Tell whether naive Bayes, logistic regression or ridge can be given its numbers."""
    if not (isinstance(scorer, TermScorer) and isinstance(scorer.form, Weighted)):
        return False
    return scorer.scale.unit == "number" or scorer.scale.link is probabilities


def _source_of(model: Model) -> ScaledEstimator | None:
    """Return the user's estimator, unless it holds code of theirs, which may not pickle."""
    trainer = model.trainer
    if not (isinstance(trainer, Fitted) and model.data.featurizer.is_fixed):
        return None
    final = trainer.final
    if not type(final).__module__.startswith("sklearn."):
        return None
    if isinstance(model.scorer(), EstimatorScorer) or any(
        map(isroutine, final.get_params().values())
    ):
        return None
    return ScaledEstimator(final, *trainer.target_scaling())
