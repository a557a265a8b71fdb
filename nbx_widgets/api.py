"""`explainer` and `dashboard`: from whatever the user has to a model, and to a screen."""

from typing import TYPE_CHECKING, Any

from .adapters.networks import is_network, model_of
from .core.dataset import Dataset
from .core.explainer import Explainer
from .core.networks.building import explainer_for
from .core.networks.explainer import NetworkExplainer
from .core.smoothing import smoothing_from
from .demos import demo_named
from .errors import NbxError
from .readers.load import load

if TYPE_CHECKING:
    from .widgets.dashboard import Dashboard


def explainer(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    smoothing: str | float = "proportional",
    **options: Any,
) -> Explainer | NetworkExplainer:
    """Train the built-in naive Bayes model.

    Args:
        source: What `load` returns, or what it takes, with its `options`.
        smoothing: "proportional", or a pseudo-count above 0 (1 is Laplace's).
    """
    if is_network(source, has_method="method" in options):
        _refuse({} if smoothing == "proportional" else {"smoothing": smoothing}, "a network")
        return explainer_for(model_of(source), X, y, **options)
    if hasattr(source, "fit") and hasattr(source, "get_params"):
        from .adapters.fitted import explainer_of  # scikit-learn takes a second to import

        return explainer_of(source, X, y, **options)
    estimator = smoothing_from(smoothing)
    if isinstance(source, Dataset):
        _refuse(options, "data that is already loaded")
        return Explainer.trained_on(source, estimator)
    return Explainer.trained_on(load(source, **options), estimator)


def dashboard(
    source: Any = None, X: Any = None, y: Any = None, *, demo: str | None = None, **options: Any
) -> "Dashboard":
    """The dashboard, as a widget.

    Args:
        source: What `load` or `explainer` takes, with its `options`, or what they return.
        demo: In place of a source, "proteins" (the default), "reviews", "diabetes" or "housing".
    """
    from .state.opening import opening
    from .widgets.dashboard import Dashboard  # widget libraries take a second to import

    if source is None:
        return Dashboard(opening(*demo_named(demo or "proteins").open(**options)))
    if demo is not None:
        raise NbxError("Give either your own data or a demo, not both.")
    if isinstance(source, Explainer | NetworkExplainer):
        _refuse(options, "an explainer")
        return Dashboard(opening(source))
    return Dashboard(opening(explainer(source, X, y, **options)))


def _refuse(options: dict[str, Any], source: str) -> None:
    if options:
        raise NbxError(f"{', '.join(options)} cannot be applied to {source}. Leave it out.")
