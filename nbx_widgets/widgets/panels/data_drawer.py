"""The Data drawer: the demos, and an upload with its preview."""

from ...state.base import AnyState
from ..controls import drawer
from ..elements import Child, Node


def render(state: AnyState, other_uploads: Child) -> Node:
    return drawer("Data", other_uploads)
