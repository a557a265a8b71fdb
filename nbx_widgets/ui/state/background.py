"""Work that goes on between clicks, a step at a time, so that the screen stays alive."""

from collections.abc import Callable
from typing import NamedTuple

from . import model_choice, thorough, training
from .state import State


class Job(NamedTuple):
    title: str
    left: int
    step: Callable[[State], State]


def next_job(state: State) -> Job | None:
    folds = training.folds_to_fit([state.model, state.choices.base])
    jobs = (
        Job("Holding rows out", len(folds), _fit_fold),
        Job("Searching thoroughly", thorough.steps_left(state), thorough.step),
        Job("Comparing models", model_choice.steps_left(state), model_choice.step),
    )
    return next((job for job in jobs if job.left), None)


def go_on(state: State, *_request: object) -> State:
    """The arguments only tell one request from the next."""
    return job.step(state) if (job := next_job(state)) else state


def _fit_fold(state: State) -> State:
    training.fit_one_fold([state.model, state.choices.base])
    return state
