"""Undo and redo."""

from dataclasses import replace

from .base import StateT


def undo(state: StateT) -> StateT:
    if not state.past:
        return state
    future = (state.archived(), *state.future)
    return replace(state, choices=state.past[-1], past=state.past[:-1], future=future).restored()


def redo(state: StateT) -> StateT:
    if not state.future:
        return state
    past = (*state.past, state.archived())
    return replace(state, choices=state.future[0], past=past, future=state.future[1:]).restored()
