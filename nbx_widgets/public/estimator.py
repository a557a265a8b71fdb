"""A model to take away: it predicts, and holds nothing else."""

import os
import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.matrices import blocks
from nbx_widgets.data.ranking import winner
from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError, in_brief, warn
from nbx_widgets.io.new_rows import read_new_rows
from nbx_widgets.models.model import Model
from nbx_widgets.models.scale import Scorer
from nbx_widgets.public.stored_model import VERSION, from_plain, to_plain
from nbx_widgets.public.stored_model_1 import Unpickler


class Estimator:
    """What `to_estimator` returns. It holds the vocabulary and the parameters, but no row.

    Rows are a DataFrame, a file or a list of texts, read as the explainer reads them.
    """

    def __init__(self, stored: dict[str, Any]) -> None:
        self._stored, parts = stored, from_plain(stored)
        self.threshold: float | None = parts["threshold"]
        self._scorer: Scorer = parts["scorer"]
        self._own_predict: Scorer | None = parts["own_predict"]
        self._data = Dataset(
            frame=pd.DataFrame(columns=parts["columns"]),
            label_column=parts["label_column"],
            labels=parts["labels"],
            codes=np.arange(0),
            matrix=None,
            encoder=parts["encoder"],
            id_column=parts["id_column"],
        )

    @classmethod
    def of(cls, model: Model) -> "Estimator":
        stored = {
            "version": VERSION,
            "name": model.name,
            "columns": list(model.data.column_names),
            "label_column": model.data.label_column,
            "id_column": model.data.id_column,
            "labels": model.labels,
            "encoder": model.data.encoder,
            "scorer": model.scorer(),
            "own_predict": model.own_predict,
            "threshold": model.threshold,
        }
        return cls(to_plain(stored))

    def __repr__(self) -> str:
        return f"<Estimator: {self._stored['name']}, predicts {self._data.label_column!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_model, (self._stored | {"threshold": self.threshold},)

    @property
    def classes_(self) -> Any:
        labels = self._data.labels
        if not labels:
            raise AttributeError("This model predicts a number, so it has no classes_.")
        return np.array(labels, dtype=None if len(set(map(type, labels))) == 1 else object)

    def predict(self, X: Any) -> Any:
        """By row, the label or the number."""
        if not self._data.labels:
            return self._scores(X, self._scorer)[:, 0]
        if self.threshold is None:
            return self.classes_[winner(self._scores(X, self._own_predict or self._scorer))]
        boundary = self._scorer.scale.boundary(self.threshold)
        return self.classes_[winner(self._scores(X, self._scorer) - [0, boundary])]

    def predict_proba(self, X: Any) -> Floats:
        """Rows x labels, in the order of `classes_`."""
        if (link := self._scorer.scale.link) is None:
            raise NbxError(f"This {self._stored['name']} gives no probabilities. Use predict.")
        return link(self._scores(X, self._scorer))

    def _scores(self, rows: Any, scorer: Scorer) -> Floats:
        read = read_new_rows(rows, self._data)
        warn(read.warnings)
        inputs, width = self._data.encoder.read_all(read.frame), len(self._data.labels) or 1
        if not len(read.frame):
            return np.empty((0, width))
        return np.concatenate(
            [scorer.scores(inputs[own]) for own in blocks(len(read.frame), width)]
        )


def restore_model(stored: dict[str, Any]) -> Estimator:
    """The one name of ours in a saved model."""
    if stored["version"] > VERSION:
        raise NbxError("This model was saved by a newer nbx_widgets. Upgrade to open it.")
    return Estimator(stored)


restore_model.__module__ = "nbx_widgets"  # so that this file is free to move


def load_model(path: str | os.PathLike[str]) -> Any:
    """A model that any release saved, from Export or by pickling `to_estimator()`.

    Loading a pickle runs the code in it, so load only files that you trust.
    """
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            return Unpickler(file, restore_model).load()
    except OSError as error:
        raise NbxError(f"Cannot read {path.name}: {error.strerror or error}.") from None
    except (ImportError, AttributeError) as error:
        raise NbxError(
            f"{path.name} needs code that is not here: {in_brief(error)}. Install or import it."
        ) from error
    except (pickle.UnpicklingError, EOFError, ValueError, LookupError) as error:
        raise NbxError(
            f"{path.name} is no saved model, or it is damaged. One comes from Export, or from "
            "pickle.dump(model.to_estimator(), file)."
        ) from error
