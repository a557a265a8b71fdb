"""See exactly why a model gave a prediction, down to the training rows behind it."""

from nbx_widgets.api import dashboard, explainer, from_counts
from nbx_widgets.data.dataset import Source
from nbx_widgets.errors import NbxError
from nbx_widgets.io.load import load
from nbx_widgets.models.networks.network import Network
from nbx_widgets.public.estimator import load_model, restore_model

__all__ = [
    "NbxError",
    "Network",
    "Source",
    "dashboard",
    "explainer",
    "from_counts",
    "load",
    "load_model",
    "restore_model",
]
