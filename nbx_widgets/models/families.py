"""From a fitted model to the family that explains it."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from nbx_widgets.data.schema.cells import as_array, as_pandas
from nbx_widgets.data.types import Label
from nbx_widgets.errors import NbxError, listed
from nbx_widgets.io.labels import label_cells
from nbx_widgets.models import agreement
from nbx_widgets.models.contributions import ContributionModel
from nbx_widgets.models.fitted import Family, Fitted, SampleWeights
from nbx_widgets.models.model import Model
from nbx_widgets.models.naive_bayes.model import CountingModel
from nbx_widgets.models.networks import adapter as networks
from nbx_widgets.models.networks.network import Network
from nbx_widgets.models.pipelines.lineage import checked_names
from nbx_widgets.models.pipelines.steps import (
    NoExactMethodError,
    as_estimator,
    is_a,
    knows_codes,
    taken_apart,
)
from nbx_widgets.models.sampled import adapter as sampled


@cache
def _families() -> list[Family]:
    """Find the `adapt` of each folder here that has an adapter.py. Sampling is the last resort.

    Each gives a Model, or None for an estimator that is not its own.
    """
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/adapter.py"))
    found = [import_module(f"nbx_widgets.models.{folder}.adapter").adapt for folder in folders]
    return [adapt for adapt in found if adapt is not sampled.adapt]


def is_fitted_model(source: object) -> bool:
    """Tell a model from data. It goes by the type, as a DataFrame's columns are attributes."""
    predicts = any(
        hasattr(type(source), name) for name in ("predict", "predict_proba", "get_params")
    )
    return predicts or callable(source) or isinstance(source, Network)


def model_of(
    source: Any,
    X: Any,
    y: Any,
    *,
    test: Any = None,
    feature_names: Iterable[object] | None = None,
    sample_weight: Any = None,
    **options: Any,
) -> Model:
    """Adapt a fitted model, and check it against its output. Rows without a y are queries."""
    if X is None and y is not None:
        raise NbxError("y was given without X. Pass both, or neither.")
    source, X, y = as_estimator(source), as_array(as_pandas(X)), as_array(as_pandas(y))
    names = None if feature_names is None else checked_names(feature_names)
    weights = None if sample_weight is None else SampleWeights.given(sample_weight, X, y)
    whole = getattr(source, "best_estimator_", source)
    model = _adapted(
        source, Fitted([], whole, [], sampled.adapt, X, y, test, weights, names, options)
    )
    if weights and not isinstance(model.trainer, Fitted) and not isinstance(model, CountingModel):
        raise NbxError(f"This {model.name} is never trained again here. Leave sample_weight out.")
    return model


def _adapted(source: Any, opaque: Fitted) -> Model:
    """Ask each family for the model, and sample it if none can take it apart."""
    steps, final, of_target = taken_apart(source)
    # Copies, so that fitting the user's model again leaves this one as it is.
    steps, of_target = deepcopy((steps, of_target))
    is_network = (
        isinstance(final, Network)
        or is_a(final, "Module", library="torch")
        or is_a(final, "Pipeline", library="transformers")
    )
    # An exact method sends the model no rows, so it keeps to any budget.
    options = {
        name: value for name, value in opaque.options.items() if name != "budget" or is_network
    }
    try:
        words = _words_for_codes(final, opaque.y)
        apart = replace(
            opaque,
            steps=steps,
            final=final,
            of_target=of_target,
            known_labels=words,
            options=options,
        )
        for family in _families():
            fitted = replace(apart, family=family)
            if model := family(fitted):
                agreement.check(model, source, opaque.X)
                return fitted.with_own_predict(_with_words_checked(model, fitted))
        raise NoExactMethodError(f"There is no exact method for this {opaque.name}.")
    except NoExactMethodError as error:
        if is_network:
            raise
        if "method" in opaque.options:
            raise NbxError(f"{error} Leave method out, and its parts are sampled.") from None
        if opaque.X is None:
            raise NbxError(
                f"{error} Pass X too, and its parts are estimated by sampling."
            ) from None
        return _sampled(opaque, source, str(error))


def _words_for_codes(final: Any, y: Any) -> tuple[Label, ...]:
    """Return the words in y, sorted, for a model that had to be fitted on 0, 1 and so on."""
    if not knows_codes(final):
        return ()
    given = label_cells(y).dropna().unique().tolist()
    are_words = all(isinstance(label, str) and not label.isdecimal() for label in given)
    return tuple(sorted(given)) if are_words and len(given) == len(final.classes_) else ()


def _with_words_checked(model: Model, fitted: Fitted) -> Model:
    """Check that no other order of the words fits the model's predictions better."""
    if not fitted.known_labels:
        return model
    from scipy.optimize import linear_sum_assignment  # slow to import

    data, rows = model.data, model.data.training_positions
    counts = np.zeros((len(data.labels), len(data.labels)))
    predicted = model.predict(data, rows, model.inputs[rows]).predicted
    np.add.at(counts, (data.codes[rows], predicted), 1)
    pairs = listed(f"{label} = {code}" for code, label in enumerate(data.labels))
    if counts[linear_sum_assignment(counts, maximize=True)].sum() > counts.trace():
        raise NbxError(
            f"This {model.name} knows its labels as numbers, and its predictions do not fit the "
            f"words in sorted order ({pairs}). Give it the labels as the numbers that it knows."
        )
    note = f"The model knows its labels as numbers, which are taken in sorted order: {pairs}."
    return replace(model, data=replace(data, notes=(*data.notes, note)))


def _sampled(fitted: Fitted, source: Any, reason: str) -> Model:
    model = replace(sampled.adapt(fitted), why_estimated=reason)
    try:
        agreement.check(model, source, fitted.X)
    except NoExactMethodError:
        raise NbxError(
            f"This {model.name} gives a row different answers at different times. Fix its seed, "
            "and make each row's answer independent of the other rows that it is asked with."
        ) from None
    return fitted.with_own_predict(model)


def as_network(model: Model) -> ContributionModel | None:
    """Turn a logistic regression into a network of one layer, for a network's methods."""
    fitted = model.trainer
    if not isinstance(fitted, Fitted) or not is_a(fitted.final, "LogisticRegression"):
        return None
    options = {"method": "reference"}
    network = networks.adapt(
        replace(fitted, family=networks.adapt, options=options, rows=model.data)
    )
    return network and network.used_like(model)
