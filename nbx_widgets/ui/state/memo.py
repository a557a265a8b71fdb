"""Answers that take time, kept while the model or explanation that they are about is in use."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Answer = TypeVar("Answer")

_MOST = 16
_answers: WeakKeyDictionary[Any, dict[Hashable, Any]] = WeakKeyDictionary()


def remembered(subject: object, question: Hashable, work_out: Callable[[], Answer]) -> Answer:
    """The answer must not refer to `subject`, or neither would ever be freed."""
    known = _answers.setdefault(subject, {})
    if question not in known:
        if len(known) >= _MOST:
            del known[next(iter(known))]
        known[question] = work_out()
    answer: Answer = known[question]
    return answer
