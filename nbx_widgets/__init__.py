"""See exactly why a classifier gave a prediction, down to the training rows behind it."""

from .api import dashboard, explainer
from .core.dataset import Source
from .core.networks.network import Network
from .errors import NbxError
from .readers.counts import from_counts
from .readers.load import load

__all__ = ["NbxError", "Network", "Source", "dashboard", "explainer", "from_counts", "load"]
