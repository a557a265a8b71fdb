"""A tree, a forest or a booster as a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from nbx_widgets.data.types import Floats
from nbx_widgets.errors import NbxError
from nbx_widgets.models.contributions import contribution_data
from nbx_widgets.models.fitted import Fitted
from nbx_widgets.models.model import Model
from nbx_widgets.models.pipelines.black_box import TableCodec
from nbx_widgets.models.pipelines.lineage import InputSpec
from nbx_widgets.models.pipelines.steps import booster_library, fitted_names, is_a, several_targets
from nbx_widgets.models.scale import BITS, NUMBER, PROBABILITY
from nbx_widgets.models.shapley import shapley_model
from nbx_widgets.models.trees import libraries, scikit
from nbx_widgets.models.trees.ensemble import Ensemble

_SCIKITS: dict[type[Ensemble], tuple[str, ...]] = {
    scikit.Forest: ("BaseDecisionTree", "ForestClassifier", "ForestRegressor"),
    scikit.Booster: ("BaseGradientBoosting",),
    scikit.HistogramBooster: ("BaseHistGradientBoosting",),
}
_BOOSTERS: dict[str, type[Ensemble]] = {
    "xgboost": libraries.XGBoost,
    "lightgbm": libraries.LightGBM,
}


def adapt(fitted: Fitted) -> Model | None:
    final = fitted.final
    if (kind := _kind_of(final)) is None:
        return None
    if getattr(final, "n_outputs_", 1) > 1:
        raise several_targets(fitted.name)
    labels = fitted.labels
    fitted.allow_options([] if labels else ["groups"])
    fitted = fitted if fitted.codec else replace(fitted, codec=_codec(fitted))
    assert fitted.codec is not None
    is_sparse = sparse.issparse(fitted.X) or (fitted.X is None and fitted.codec.width > 100)
    reads = InputSpec(
        fitted.codec.input_count,
        "matrix" if sparse.issparse(fitted.X) else "table",
        is_dense=not is_sparse,
        gaps="as in X" if kind is scikit.Booster else "always",
    )
    data = fitted.dataset(reads, labels) if labels else contribution_data(fitted, reads, ())
    to_scores, offset = _scoring(fitted, is_forest=kind is scikit.Forest)
    trainer = fitted.trainer()
    ensemble = kind(
        estimator=trainer.final if trainer else final,
        codec=fitted.codec,
        owners=data.featurizer.owners,
        feature_count=len(data.features),
        to_scores=to_scores,
        offset=offset,
        is_bare=not fitted.steps,
    )
    scale = NUMBER if not labels else PROBABILITY if kind is scikit.Forest else BITS
    return shapley_model(fitted, data, scale, ensemble, trainer=trainer)


def _kind_of(final: Any) -> type[Ensemble] | None:
    if library := booster_library(final):
        return _BOOSTERS[library]
    return next((kind for kind, names in _SCIKITS.items() if is_a(final, *names)), None)


def declared_categories(final: Any) -> Mapping[int, list[Any] | None]:
    """Return the values of each categorical column; None where only X can tell."""
    if (kind := _kind_of(final)) is None:
        return {}
    if issubclass(kind, libraries.LibraryBooster):
        return libraries.declared_categories(final)
    return scikit.declared_categories(final)


def _scoring(fitted: Fitted, *, is_forest: bool) -> tuple[Floats, Floats]:
    """Return outputs x labels, and the scores where the outputs are 0."""
    count = len(fitted.labels)
    if not count:
        scale, offset = fitted.target_scaling()
        return np.array([[scale]]), np.array([offset])
    if is_forest:
        return (
            (np.eye(count), np.zeros(count)) if count > 2 else (np.array([[-1.0, 1]]), np.eye(2)[0])
        )
    # AdaBoost's loss gives half the log-odds.
    bits = (2 if getattr(fitted.final, "loss", None) == "exponential" else 1) / np.log(2)
    return bits * (np.eye(count) if count > 2 else np.array([[0.0, 1]])), np.zeros(count)


def _codec(fitted: Fitted) -> TableCodec:
    final, width = fitted.final, fitted.final.n_features_in_
    names = fitted_names(final, getattr(fitted.X, "columns", ()))
    rows = fitted.reaching(names)
    if rows is None or np.shape(rows)[1:] != (width,):  # reading X will say what is wrong with it
        is_sparse = _gives_sparse(fitted.steps[-1]) if fitted.steps else False
        rows = sparse.csr_array((0, width)) if is_sparse else np.empty((0, width))
    dtypes = list(rows.dtypes) if isinstance(rows, pd.DataFrame) else [None] * width
    categories = {}
    for place, known in declared_categories(final).items():
        if known is None and not np.shape(rows)[0]:
            raise NbxError(f"This {fitted.name} reads categories, which only X can name. Pass X.")
        declared = pd.CategoricalDtype(None if known is None else pd.Index(known).dropna())
        is_declared = isinstance(dtypes[place], pd.CategoricalDtype)
        categories[place] = dtypes[place] if is_declared else declared
    return TableCodec.of(rows, names, categories)


def _gives_sparse(step: Any) -> bool:
    """Tell whether a step's output is sparse. XGBoost takes what that leaves out as missing."""
    is_of_tokens = is_a(step, "CountVectorizer", "TfidfTransformer")
    return bool(getattr(step, "sparse_output_", getattr(step, "sparse_output", is_of_tokens)))
