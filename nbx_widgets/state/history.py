"""Undo and redo."""

from dataclasses import replace

from .state import Choices, State


def undo(state: State) -> State:
    if not state.past:
        return state
    return _at(state, state.past[-1], state.past[:-1], (state.choices, *state.future))


def redo(state: State) -> State:
    if not state.future:
        return state
    return _at(state, state.future[0], (*state.past, state.choices), state.future[1:])


def _at(
    state: State, choices: Choices, past: tuple[Choices, ...], future: tuple[Choices, ...]
) -> State:
    return replace(state, choices=choices, past=past, future=future).viewing(traced=None)
