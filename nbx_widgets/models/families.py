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
from .pipelines.steps import is_a, taken_apart, unsupported

# Each gives a Model, or None for an estimator that is not its own. The first to answer has it.
FAMILIES: tuple[Family, ...] = (
    networks.adapt,
    naive_bayes.adapt,
    linear.adapt,
)


def is_fitted_model(source: object) -> bool:
    is_estimator = hasattr(source, "fit") and hasattr(source, "get_params")
    return is_estimator or isinstance(source, Network) or is_a(source, "Module", library="torch")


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
    steps, final, of_target = taken_apart(source)
    # Copies, so that fitting the user's model again leaves this one as it is.
    steps, of_target = deepcopy((steps, of_target))
    X, y = as_array(as_pandas(X)), as_array(as_pandas(y))
    names = None if feature_names is None else checked_names(feature_names)
    for family in FAMILIES:
        if model := family(Fitted(steps, final, of_target, family, X, y, test, names, options)):
            agreement.check(model, source, X)
            return model
    raise unsupported(f"{type(final).__name__} is not supported.")


def as_network(model: Model) -> ContributionModel | None:
    """A logistic regression as a network of one layer, which a network's methods can explain."""
    fitted = model.trainer
    if not isinstance(fitted, Fitted) or not is_a(fitted.final, "LogisticRegression"):
        return None
    options = {"method": "reference"}
    return networks.adapt(replace(fitted, family=networks.adapt, options=options, rows=model.data))
