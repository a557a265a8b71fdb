"""A fitted scikit-learn classifier as an Explainer."""

from collections.abc import Iterable
from typing import Any

from ..core.explainer import Explainer
from ..errors import NbxError


def explainer_of(
    fitted: Any, rows: Any, labels: Any, *, feature_names: Iterable[object] | None = None
) -> Explainer:
    raise NbxError(f"{type(fitted).__name__} is not supported.")
