"""Networks from other libraries. Neither library is imported before one of its models is given."""

from typing import Any

from .adapter import Model
from .network import Network


def is_network(source: object, has_method: bool) -> bool:
    """Whether to explain by contributions. Any model is asked to when `method=` is given."""
    if isinstance(source, Network) or _is_a(source, "torch", "Module"):
        return True
    if not (hasattr(source, "fit") and hasattr(source, "get_params")):
        return False
    final = _final_step(source)
    return has_method or any(_is_a(final, "sklearn", n) for n in ("MLPClassifier", "MLPRegressor"))


def model_of(source: Any) -> Model:
    if isinstance(source, Network):
        return Model(source)
    if _is_a(source, "torch", "Module"):
        from .pytorch import torch_model

        return torch_model(source)
    from .scikit import scikit_model

    return scikit_model(source)


def _is_a(source: object, library: str, name: str) -> bool:
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == library
        for kind in type(source).__mro__
    )


def _final_step(source: Any) -> Any:
    if _is_a(source, "sklearn", "Pipeline"):
        return _final_step(source.steps[-1][1])
    if _is_a(source, "sklearn", "TransformedTargetRegressor"):
        return _final_step(source.regressor)
    return _final_step(source.best_estimator_) if hasattr(source, "best_estimator_") else source
