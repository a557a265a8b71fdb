"""Running a function on each partition. The only module that speaks to Dask."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

import dask.base
import dask.dataframe
from dask.delayed import delayed

DaskFrame: TypeAlias = dask.dataframe.DataFrame
Task: TypeAlias = Any  # a dask.delayed value

_FAN_IN = 8


def partitions(frame: DaskFrame) -> list[Task]:
    return list(frame.to_delayed())  # type: ignore[no-untyped-call]


def shared(value: object) -> Task:
    """Wrap a value so that it is sent once, however many tasks take it."""
    return delayed(value, traverse=False, pure=False)


def task(function: Callable[..., object], *arguments: object) -> Task:
    return delayed(function, pure=False)(*arguments)


def merged(merge: Callable[..., object], tasks: Sequence[Task]) -> Task:
    """Neighbours are merged on the workers, in order, until one result is left."""
    while len(tasks) > 1:
        tasks = [task(merge, *tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
    return tasks[0]


def compute(tasks: Sequence[Task]) -> list[Any]:
    with _sending():
        return list(dask.base.compute(*tasks))  # type: ignore[no-untyped-call]


class Persisted:
    """Results that stay on a cluster's workers between questions.

    Without a cluster they would all sit in this process, so they are worked out anew each time.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        self._tasks = self._held = tasks
        self._holder: object = None

    def tasks(self) -> Sequence[Task]:
        client = _client()
        if client is not self._holder:
            with _sending():
                self._held = self._tasks if client is None else client.persist(list(self._tasks))
            self._holder = client
        return self._held


def _client() -> Any:
    with suppress(KeyError, ValueError):
        return sys.modules["distributed"].get_client()
    return None


@contextmanager
def _sending() -> Iterator[None]:
    # The vocabulary and the counts go in the graph on purpose: unlike scattered data, they then
    # outlive a worker.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
