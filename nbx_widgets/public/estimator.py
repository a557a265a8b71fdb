"""A model to take away: it predicts, and holds nothing else."""

from typing import Any

import numpy as np

from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.ranking import winner
from nbx_widgets.data.readers.new_rows import read_new_rows
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError, warn
from nbx_widgets.models.model import Model

VERSION = 1


class Estimator:
    """What `to_estimator` returns. It holds the vocabulary and the parameters, but no row.

    Rows are a DataFrame, a file or a list of texts, read as the explainer reads them.
    """

    def __init__(self, model: Model, threshold: float | None = None) -> None:
        self._model, self.threshold = model.without_rows(), threshold

    def __repr__(self) -> str:
        return f"<Estimator: {self._model.name}, predicts {self._model.data.label_column!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return restored, (VERSION, self._model, self.threshold)

    @property
    def classes_(self) -> Any:
        labels = self._model.labels
        if not labels:
            raise AttributeError("This model predicts a number, so it has no classes_.")
        return np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object)

    def predict(self, X: Any) -> Any:
        """By row, the label or the number."""
        scores, link = self._scores(X), self._model.scale.link
        if not self._model.labels:
            return scores[:, 0]
        if self.threshold is None or link is None:
            return self.classes_[winner(scores)]
        return self.classes_[(link(scores)[:, 1] >= self.threshold).astype(np.intp)]

    def predict_proba(self, X: Any) -> Floats:
        """Rows x labels, in the order of `classes_`."""
        if (link := self._model.scale.link) is None:
            raise NbxError(f"This {self._model.name} gives no probabilities. Use predict.")
        return link(self._scores(X))

    def _scores(self, rows: Any) -> Floats:
        model = self._model
        read = read_new_rows(rows, model.data)
        warn(read.warnings)
        inputs = model.data.encoder.read_all(read.frame)
        parts = blocks(len(read.frame), len(model.labels))
        return np.concatenate([model.scores(inputs[own]) for own in parts])


def restored(version: int, model: Model, threshold: float | None) -> Estimator:
    """Pickles name this function, so it stays where it is."""
    if version > VERSION:
        raise NbxError("This model was saved by a newer nbx_widgets. Upgrade to open it.")
    return Estimator(model, threshold)
