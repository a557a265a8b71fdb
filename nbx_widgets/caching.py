"""A cache for answers about an immutable object, which lasts as long as that object."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


def weak_cache(function: Callable[[Subject], Answer]) -> Callable[[Subject], Answer]:
    """Cache by the argument. An answer must not refer to it, or neither would ever be freed."""
    answers: WeakKeyDictionary[Subject, Answer] = WeakKeyDictionary()

    @wraps(function)
    def cached(subject: Subject) -> Answer:
        if subject not in answers:
            answers[subject] = function(subject)
        return answers[subject]

    return cached
