"""Work that goes on between clicks, a step at a time, so that the screen stays alive."""

from collections.abc import Callable
from typing import NamedTuple

from nbx_widgets.ui.state import model_choice, thorough, training
from nbx_widgets.ui.state.state import State


class Job(NamedTuple):
    title: str
    left: int
    step: Callable[[State], State]


def next_job(state: State) -> Job | None:
    fits = training.steps_left([state.model, state.choices.base])
    jobs = (
        Job("Holding rows out", fits, _fit_fold),
        Job("Searching thoroughly", thorough.steps_left(state), thorough.step),
        Job("Comparing models", model_choice.steps_left(state), model_choice.step),
    )
    return next((job for job in jobs if job.left), None)


def go_on(state: State, *_request: object) -> State:
    """The arguments only tell one request from the next."""
    return job.step(state) if (job := next_job(state)) else state


def _fit_fold(state: State) -> State:
    training.step([state.model, state.choices.base])
    return state
