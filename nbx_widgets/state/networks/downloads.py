"""The files that the Export drawer offers."""

import json
from dataclasses import replace

from ..base import File
from .state import NetworkState


def _offering(state: NetworkState, name: str, text: str) -> NetworkState:
    return replace(state, download=File(name, text.encode()))


def save_json(state: NetworkState) -> NetworkState:
    return _offering(state, "explanation.json", json.dumps(state.explanation.to_dict(), indent=2))
