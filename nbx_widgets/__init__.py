"""See exactly why a classifier gave a prediction, down to the training rows behind it."""

from .api import dashboard, explainer
from .core.dataset import Source
from .errors import NbxError
from .readers.load import load

__all__ = ["NbxError", "Source", "dashboard", "explainer", "load"]
