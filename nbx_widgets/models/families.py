"""From a fitted model to the family that explains it."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any

from nbx_widgets.data.schema.frames import as_array, as_pandas
from nbx_widgets.errors import NbxError

from . import agreement
from .contributions import ContributionModel
from .fitted import Family, Fitted
from .linear import adapter as linear
from .model import Model
from .naive_bayes import adapter as naive_bayes
from .networks import adapter as networks
from .networks.network import Network
from .pipelines.input_format import checked_names
from .pipelines.steps import NoExactMethodError, is_a, taken_apart
from .sampled import adapter as sampled
from .trees import adapter as trees

# Each gives a Model, or None for an estimator that is not its own. The first to answer has it.
# What none of them can take apart is sampled.
FAMILIES: tuple[Family, ...] = (
    networks.adapt,
    naive_bayes.adapt,
    linear.adapt,
    trees.adapt,
)


def is_fitted_model(source: object) -> bool:
    """A DataFrame has its columns as attributes, so it is the type that has to predict."""
    predicts = any(hasattr(type(source), own) for own in ("predict", "predict_proba", "get_params"))
    return predicts or callable(source) or isinstance(source, Network)


def model_of(
    source: Any,
    X: Any,
    y: Any,
    *,
    test: Any = None,
    feature_names: Iterable[object] | None = None,
    **options: Any,
) -> Model:
    """Checked against the source's own output. Rows of X without a y are queries."""
    if X is None and y is not None:
        raise NbxError("y was given without X. Pass both, or neither.")
    if is_a(source, "Booster", library="xgboost"):
        raise NbxError("Load this Booster into an XGBClassifier or XGBRegressor, with load_model.")
    steps, final, of_target = taken_apart(source)
    # Copies, so that fitting the user's model again leaves this one as it is.
    steps, of_target = deepcopy((steps, of_target))
    X, y = as_array(as_pandas(X)), as_array(as_pandas(y))
    names = None if feature_names is None else checked_names(feature_names)
    whole = getattr(source, "best_estimator_", source)
    opaque = Fitted([], whole, [], sampled.adapt, X, y, test, names, options)
    try:
        for family in FAMILIES:
            fitted = replace(opaque, steps=steps, final=final, of_target=of_target, family=family)
            if model := family(fitted):
                agreement.check(model, source, X)
                return model
        raise NoExactMethodError(f"There is no exact method for this {opaque.name}.")
    except NoExactMethodError as error:
        if isinstance(source, Network) or is_a(source, "Module", library="torch"):
            raise
        if "method" in options:
            raise NbxError(f"{error} Leave method out, and its parts are sampled.") from None
        if X is None:
            raise NbxError(
                f"{error} Pass X too, and its parts are estimated by sampling."
            ) from None
        return _sampled(opaque, source, str(error))


def _sampled(fitted: Fitted, source: Any, reason: str) -> Model:
    model = replace(sampled.adapt(fitted), why_estimated=reason)
    try:
        agreement.check(model, source, fitted.X)
    except NoExactMethodError:
        raise NbxError(
            f"This {model.name} gives a row different answers at different times. Fix its seed, "
            "and make each row's answer independent of the other rows that it is asked with."
        ) from None
    return model


def as_network(model: Model) -> ContributionModel | None:
    """A logistic regression as a network of one layer, which a network's methods can explain."""
    fitted = model.trainer
    if not isinstance(fitted, Fitted) or not is_a(fitted.final, "LogisticRegression"):
        return None
    options = {"method": "reference"}
    return networks.adapt(replace(fitted, family=networks.adapt, options=options, rows=model.data))
