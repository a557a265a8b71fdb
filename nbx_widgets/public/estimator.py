"""A model to take away: it predicts, and holds nothing else."""

import os
import pickle
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nbx_widgets.data.dataset import Dataset
from nbx_widgets.data.types import Floats, Sparse
from nbx_widgets.errors import NbxError, in_brief, warn
from nbx_widgets.io.new_rows import read_new_rows
from nbx_widgets.models.export.frozen import FrozenModel
from nbx_widgets.models.export.stored_model import VERSION, from_plain, to_plain
from nbx_widgets.models.export.stored_model_1 import Unpickler
from nbx_widgets.models.model import Model


class Estimator:
    """What `to_estimator` returns. It holds the vocabulary and the parameters, but no row.

    Rows are a DataFrame, a file or a list of texts, read as the explainer reads them.
    """

    def __init__(self, stored: dict[str, Any]) -> None:
        self._stored, parts = stored, from_plain(stored)
        self._frozen = FrozenModel(**{part.name: parts[part.name] for part in fields(FrozenModel)})
        self.threshold = self._frozen.threshold
        self._data = Dataset(
            frame=pd.DataFrame(columns=parts["columns"]),
            label_column=parts["label_column"],
            labels=parts["labels"],
            codes=np.arange(0),
            matrix=None,
            featurizer=self._frozen.featurizer,
            id_column=parts["id_column"],
        )

    @classmethod
    def of(cls, model: Model) -> "Estimator":
        stored = {
            "version": VERSION,
            "columns": list(model.data.column_names),
            "label_column": model.data.label_column,
            "id_column": model.data.id_column,
            **vars(FrozenModel.of(model)),
        }
        return cls(to_plain(stored))

    def __repr__(self) -> str:
        return f"<Estimator: {self._model.name}, predicts {self._data.label_column!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_model, (self._stored | {"threshold": self.threshold},)

    @property
    def _model(self) -> FrozenModel:
        return replace(self._frozen, threshold=self.threshold)

    @property
    def classes_(self) -> Any:
        if not self._data.labels:
            raise AttributeError("This model predicts a number, so it has no classes_.")
        return self._model.classes

    @property
    def pipeline(self) -> Any:
        """A new scikit-learn Pipeline with the same predictions, which needs no nbx_widgets.

        It takes typed columns: numbers as numbers, and dates as dates. If it could not be exact,
        NbxError says why.
        """
        from nbx_widgets.models.export.pipeline import pipeline_of_model  # imports scikit-learn

        return pipeline_of_model(self._model)

    def predict(self, X: Any) -> Any:
        """Return each row's label or number."""
        return self._model.predict(self._inputs(X))

    def predict_proba(self, X: Any) -> Floats:
        """Return rows x labels, in the order of `classes_`."""
        return self._model.predict_proba(self._inputs(X))

    def _inputs(self, rows: Any) -> Sparse:
        read = read_new_rows(rows, self._data)
        warn(read.warnings)
        return self._data.featurizer.read_all(read.frame)


def pipeline_obstacle(model: Model) -> str | None:
    """Say why a model has no plain pipeline. This is quick, but `pipeline_file` may find more."""
    return FrozenModel.of(model).pipeline_obstacle


def pipeline_file(model: Model) -> bytes:
    """Return the joblib file of a model's plain scikit-learn pipeline."""
    from nbx_widgets.models.export.pipeline import as_joblib, pipeline_of_model

    return as_joblib(pipeline_of_model(FrozenModel.of(model)))


def restore_model(stored: dict[str, Any]) -> Estimator:
    """Restore a saved model. This is the one name of ours in its pickle."""
    if stored["version"] > VERSION:
        raise NbxError("This model was saved by a newer nbx_widgets. Upgrade to open it.")
    return Estimator(stored)


restore_model.__module__ = "nbx_widgets"  # so that this file is free to move


def load_model(path: str | os.PathLike[str]) -> Any:
    """Open a model that any release saved, from Export or by pickling `to_estimator()`.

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
